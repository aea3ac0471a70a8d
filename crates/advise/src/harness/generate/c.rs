//! The three libraries, for C and C++.

use std::fmt::Write;

use super::c_header::{Header, is_aligned_float, word_type};
use super::{Container, Generated, Generator, fill, identifiers, pieces};
use crate::harness::error::{HarnessError, Result};
use crate::harness::program::{Language, Program, Snippet};
use crate::harness::shape::{PROBE, Shape};
use crate::harness::storage::Layout;
use crate::harness::uses::{Access, IN_PLACE, Mark, in_place_symbol};

pub struct C {
    program: Program,
    /// The source file, as `#include` names it.
    include: String,
}

impl C {
    pub fn new(program: &Program) -> Result<Self> {
        let path = std::path::absolute(program.source_path())?;
        let include = path.to_str().filter(|path| !path.contains(['"', '\n', '\r'])).ok_or_else(|| {
            HarnessError::Compile(format!("`#include` cannot name {path:?}; rename the file or its folder"))
        })?;
        Ok(Self { program: program.clone(), include: include.to_owned() })
    }

    fn is_cpp(&self) -> bool {
        self.program.language == Language::Cpp
    }

    /// The user's code between two pieces of ours, all at its place in the struct file.
    fn quote(&self, before: &str, snippet: &Snippet, after: &str) -> String {
        let escape = |byte: u8| match byte {
            b' '..=b'~' if !matches!(byte, b'"' | b'\\' | b'?') => char::from(byte).to_string(),
            _ => format!("\\{byte:03o}"),
        };
        let file: String = self.program.file_name.bytes().map(escape).collect();
        let (first, text) = (snippet.lines_before + 1, snippet.text.trim_end());
        let (last, indent) = (first + text.matches('\n').count(), " ".repeat(snippet.columns_before));
        let line = |number| format!("\n#line {number} \"{file}\"\n");
        format!(
            "{}{before}{}{indent}{text}\n{}{after}\n#line 1 \"stridelab_generated\"\n",
            line(first),
            line(first),
            line(last)
        )
    }

    fn prelude(&self) -> String {
        // C would take an unknown name after `typedef` for the one that is being declared.
        let (before, after) = match self.is_cpp() {
            true => ("using StridelabRecord =", ";"),
            false => ("typedef __typeof__(*(", "*)0) StridelabRecord;"),
        };
        let alias = self.quote(before, &self.program.record_type, after);
        fill(include_str!("prelude.h"), &[("source", &self.include), ("type", &alias)])
    }

    /// Defines a pass's code, with `get` and `set` by these two bodies.
    fn pass(&self, access: &str, pass: usize, lanes: usize, read: &str, write: &str) -> String {
        let code = self.quote("", &self.program.passes[pass].code, "STRIDELAB_END");
        let (define, undefine) = match self.is_cpp() {
            true => Default::default(),
            false => (
                format!(
                    "#define get(j) STRIDELAB_GET({access}, j)\n#define set(j, ...) STRIDELAB_SET({access}, j, __VA_ARGS__)\n\
                    #define at(j) STRIDELAB_AT(j)\n#define each(other, j, ...) STRIDELAB_EACH({access}, \
                    const StridelabRecord* other = &stridelab_other.record; const size_t j = stridelab_j; __VA_ARGS__)\n"
                ),
                "#undef get\n#undef set\n#undef at\n#undef each\n",
            ),
        };
        format!(
            "enum {{ {access}_lanes = {lanes} }};\n\
            static STRIDELAB_INLINE void {access}_read(StridelabContext context, size_t row, size_t lane, StridelabRecord* record) {{\n\
            {read}}}\n\
            static STRIDELAB_INLINE void {access}_write(StridelabContext context, size_t j, const StridelabRecord* record) {{\n\
            {write}}}\n\
            {define}STRIDELAB_BEGIN({access}){code}{undefine}"
        )
    }

    fn setup_and_reset(&self) -> String {
        let reset = self.quote("", &self.program.reset, "; }");
        let setup = match self.is_cpp() {
            true => {
                "auto at = [=](size_t j) { return stridelab_records + j; };".to_owned()
                    + &self.quote("::new ((void*)at(i)) StridelabRecord(", &self.program.setup, ");")
            }
            false => {
                "\n#define at(j) (stridelab_records + (j))".to_owned()
                    + &self.quote("const StridelabRecord stridelab_new = (", &self.program.setup, ");")
                    + "memcpy(at(i), &stridelab_new, sizeof stridelab_new);\n#undef at\n"
            }
        };
        format!(
            "STRIDELAB_EXPORT void stridelab_setup(StridelabRecord* stridelab_records, const size_t n) {{\n\
            for (size_t stridelab_i = 0; stridelab_i < n; stridelab_i++) {{ const size_t i = stridelab_i; {setup} }} }}\n\
            STRIDELAB_EXPORT void stridelab_reset(void) {{ srand(1); {reset}"
        )
    }

    fn container(&self, container: &Container) -> String {
        let layout = container.storage.layout;
        let header = Header { container, program: &self.program, name: format!("Stridelab{layout:?}") };
        let (store, mut text) = (&header.name, header.text());
        for (function, statement) in [
            ("put", format!("{store}_write(&store, first + k, records + k, {store}_all)")),
            ("take", format!("{store}_read(&store, first + k, records + k)")),
        ] {
            // These are not timed, and vectorising them would take most of the build.
            _ = writeln!(
                text,
                "STRIDELAB_EXPORT void {}(void* memory, size_t n, size_t first, size_t count, StridelabRecord* records) {{\n\
                const {store} store = {store}_in(memory, n);\n\
                for (size_t k = 0; k < count; k++) {{ {statement}; __asm__ volatile(\"\"); }}\n}}",
                layout.symbol(function)
            );
        }
        for (pass, (lists, usage)) in header.column_lists().iter().zip(container.uses).enumerate() {
            let access = format!("{store}_pass_{pass}");
            let read = format!("{store}_read_at((const {store}*)context.store, row, lane, record, {store}_all);\n");
            let mut write = String::new();
            if usage.others.contains(&Access::Written) {
                _ = writeln!(write, "{store}_write((const {store}*)context.store, j, record, {});", lists.others);
            }
            for column in usage.set_in_own().filter(|_| layout != Layout::Aos) {
                let (offset, bytes) = (container.shape.columns[column].offset, container.shape.columns[column].bytes());
                let copy = format!("memmove((char*)context.p + {offset}, (const char*)record + {offset}, {bytes})");
                _ = writeln!(write, "if (j == context.i) {copy};");
            }
            text += &self.pass(&access, pass, layout.lanes(), &read, &write);
            let run = format!(
                "StridelabContext context = {{all, all->origin, p, i, all->count}}; STRIDELAB_RUN({access}, context);"
            );
            let (own, symbol) = (&lists.own, layout.pass_symbol(pass));
            let (definitions, sweep) = match self.is_cpp() {
                true => (
                    String::new(),
                    format!(
                        "{store}_for_each<{own}>(store, [](StridelabRecord& record, size_t i, const {store}& store) \
                        {store}_FLATTEN {{ StridelabRecord* p = &record; const {store}* all = &store; {run} }})"
                    ),
                ),
                false => (
                    format!(
                        "{store}_INLINE void {access}_visit(StridelabRecord* p, size_t i, const {store}* all, void* unused) \
                        {{ {run} }}\n{store}_DEFINE_LOOP({access}_loop, {access}_visit, {own})\n"
                    ),
                    format!("{access}_loop(&store, 0)"),
                ),
            };
            _ = writeln!(
                text,
                "{definitions}STRIDELAB_EXPORT void {symbol}(void* memory, size_t n, const char* origin) {{\n\
                {store} store = {store}_in(memory, n);\nstore.origin = origin;\n{sweep};\n}}"
            );
        }
        text
    }
}

/// Statements that load record `j` from the symbols of `read`, and others that touch those of `written` for each
/// column that then differs.
fn marked_accesses(shape: &Shape, pass: usize, read: Mark, written: Mark) -> [String; 3] {
    let [mut declarations, mut loads, mut compares] = [const { String::new() }; 3];
    for (index, column) in shape.columns.iter().enumerate() {
        let (source, flag) = (read.symbol(pass, index), written.symbol(pass, index));
        _ = writeln!(declarations, "STRIDELAB_IMPORT const char {source}[]; STRIDELAB_IMPORT int {flag};");
        for (offset, bytes) in pieces(column) {
            let from = format!("{source} + j * {} + {offset}", column.bytes());
            let to = format!("(char*)record + {}", column.offset + offset);
            let word = word_type(column.word);
            _ = match is_aligned_float(shape, column) {
                true => {
                    writeln!(loads, "{{ {word} value; memcpy(&value, {from}, {bytes}); *({word}*)({to}) = value; }}")
                }
                false => writeln!(loads, "memcpy({to}, {from}, {bytes});"),
            };
            let pair =
                format!("uint{}_t old, now; memcpy(&old, {from}, {bytes}); memcpy(&now, {to}, {bytes});", 8 * bytes);
            _ = writeln!(compares, "{{ {pair} if (old != now) {flag} = 1; }}");
        }
    }
    [declarations, loads, compares]
}

impl Generator for C {
    fn probe(&self) -> Generated {
        let probe = format!("struct {PROBE} {{ char first; StridelabRecord record; }};");
        let main =
            format!("{}{probe}\nSTRIDELAB_EXPORT void stridelab_probe(struct {PROBE}* probe) {{}}\n", self.prelude());
        Generated { main, ..Generated::default() }
    }

    fn marks(&self, shape: &Shape) -> Generated {
        let mut main = self.prelude() + &self.setup_and_reset();
        _ = writeln!(
            main,
            "static StridelabSlot {IN_PLACE};\nSTRIDELAB_EXPORT void* stridelab_escape(void) {{ return &{IN_PLACE}; }}"
        );
        for pass in 0..self.program.passes.len() {
            let [own, load, compare] = marked_accesses(shape, pass, Mark::OwnRead, Mark::OwnWritten);
            let [others, read, write] = marked_accesses(shape, pass, Mark::OtherRead, Mark::OtherWritten);
            let access = format!("StridelabMarks{pass}");
            _ = writeln!(
                main,
                "{own}{others}{}\
                STRIDELAB_EXPORT __attribute__((flatten)) void stridelab_marks_{pass}(size_t j, size_t n, const char* origin) {{\n\
                StridelabSlot slot;\nStridelabRecord* record = &slot.record;\n{load}\
                StridelabContext context = {{0, origin, record, j, n}};\nSTRIDELAB_RUN({access}, context);\n{compare}}}\n\
                STRIDELAB_EXPORT __attribute__((flatten)) void {}(size_t j, size_t n, const char* origin) {{\n\
                StridelabContext context = {{0, origin, &{IN_PLACE}.record, j, n}};\nSTRIDELAB_RUN({access}, context);\n}}",
                self.pass(&access, pass, 1, &format!("size_t j = row;\n{read}"), &write),
                in_place_symbol(pass)
            );
        }
        Generated { main, ..Generated::default() }
    }

    fn containers(&self, containers: &[Container]) -> Generated {
        let each = containers.iter().map(|container| self.container(container));
        Generated { main: self.prelude() + &self.setup_and_reset() + &each.collect::<String>(), ..Generated::default() }
    }

    fn adoption(&self, container: &Container) -> String {
        let type_name = self.program.record_type.text.trim().trim_start_matches("struct ");
        let name = identifiers([type_name].into_iter()).remove(0) + "Store";
        Header { container, program: &self.program, name }.text()
    }
}
