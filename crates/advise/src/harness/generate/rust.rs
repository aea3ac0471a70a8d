//! The three libraries, for Rust.

use std::fmt::Write;

use super::{Container, Generated, Generator, SnippetFile, fill, pieces, rust_adoption, used, written};
use crate::harness::program::{Program, Snippet};
use crate::harness::shape::{Column, PROBE, Shape, Word};
use crate::harness::storage::{Layout, PAGE_BYTES, STAGGER_BYTES};
use crate::harness::uses::{IN_PLACE, Mark, in_place_symbol};

const OTHERS: &str = "stridelab_others";
const EXPORT: &str = "#[unsafe(no_mangle)] unsafe extern \"C\" fn";

pub struct Rust {
    pub program: Program,
    /// If the user's code is a library, and not the root of the generated crate.
    pub crate_name: Option<String>,
}

fn column_type(column: &Column) -> String {
    let word = match column.word {
        Word::F32 => "f32".into(),
        Word::F64 => "f64".into(),
        Word::Pointer => "*const u8".into(),
        // The payload of an enum need not be initialised.
        Word::Signed(bytes) | Word::Unsigned(bytes) => format!("MaybeUninit<u{}>", 8 * bytes),
    };
    if column.words > 1 { format!("[{word}; {}]", column.words) } else { word }
}

/// Turns calls of `get`, `set`, `at` and `each` into method calls. As closures, they could not take both pointers and indices.
fn with_methods(code: &str) -> String {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut text = String::new();
    for (start, letter) in code.char_indices() {
        let (before, rest) = code.split_at(start);
        let is_call = ["get", "set", "at", "each"]
            .iter()
            .any(|name| rest.strip_prefix(name).is_some_and(|rest| rest.trim_start().starts_with('(')));
        let is_qualified = || {
            let before = before.trim_end();
            before.ends_with('.') && !before.ends_with("..") || before.ends_with("::") || before.ends_with("fn")
        };
        if is_call && !before.ends_with(is_word) && !is_qualified() {
            _ = write!(text, "{OTHERS}.");
        }
        text.push(letter);
    }
    text
}

impl Rust {
    /// Puts a snippet in a file, and returns the code that includes it.
    fn quote(files: &mut Vec<SnippetFile>, snippet: &Snippet, [open, close]: [&str; 2]) -> String {
        let (name, blank) = (format!("stridelab_snippet_{}.rs", files.len()), "\n".repeat(snippet.lines_before));
        let text = format!("{blank}{open}{}\n{close}", with_methods(snippet.text.trim_end()));
        let include = format!("::core::include!(::core::concat!(::core::env!(\"STRIDELAB_SNIPPETS\"), \"/{name}\"))");
        files.push(SnippetFile { name, text, as_written: blank + &snippet.text });
        include
    }

    /// The user's code, and then `rest` in a module of its own.
    fn library(&self, with_code: bool, rest: &str) -> Generated {
        let (mut snippets, mut functions) = (Vec::new(), String::new());
        let record_type =
            Self::quote(&mut snippets, &self.program.record_type, ["pub(crate) type StridelabRecord = ", ";"]);
        if with_code {
            let others = format!("{OTHERS}: super::stridelab_prelude::Others");
            let setup = Self::quote(&mut snippets, &self.program.setup, ["{", "}"]);
            let reset = Self::quote(&mut snippets, &self.program.reset, ["{", ";}"]);
            _ = writeln!(
                functions,
                "pub(crate) fn stridelab_setup(i: usize, n: usize, {others}<()>) -> StridelabRecord {{ {setup} }}"
            );
            _ = writeln!(functions, "pub(crate) fn stridelab_reset() {{ {reset} }}");
            for (index, pass) in self.program.passes.iter().enumerate() {
                _ = writeln!(
                    functions,
                    "#[inline(always)] pub(crate) fn stridelab_pass_{index}(p: &mut StridelabRecord, i: usize, n: usize, \
                    {others}<impl super::stridelab_prelude::Access>) {{ {} }}",
                    Self::quote(&mut snippets, &pass.code, ["{", ";}"])
                );
            }
        }
        let root = self.crate_name.as_ref().map_or("super".into(), |name| format!("::r#{name}"));
        let values = [("root", &*root), ("type", &record_type), ("functions", &functions)];
        let prelude = fill(include_str!("prelude.rs.in"), &values);
        Generated {
            main: format!("{prelude}\nmod stridelab_main {{\nuse super::stridelab_prelude::*;\n{rest}}}\n"),
            snippets,
        }
    }

    fn container(container: &Container) -> String {
        let Container { shape, storage, uses, .. } = container;
        let (layout, lanes) = (storage.layout, storage.layout.lanes());
        let (mut text, mut starts, mut places) =
            (String::new(), String::new(), vec![String::new(); shape.columns.len()]);
        for (index, array) in storage.arrays.iter().enumerate() {
            let bytes = array.element_bytes;
            _ = writeln!(text, "type Element{index} = [MaybeUninit<u8>; {bytes}];");
            _ = writeln!(
                starts,
                "{{ let start = end.next_multiple_of({PAGE_BYTES}) + {}; end = start + n.div_ceil({lanes}) * {bytes}; \
                memory.add(start).cast() }},",
                index * STAGGER_BYTES % PAGE_BYTES
            );
            for placed in &array.columns {
                let lane = format!("cast::<{}>().add(lane).cast::<u8>()", column_type(&shape.columns[placed.column]));
                places[placed.column] = format!("self.{index}.add(row).cast::<u8>().add({}).{lane}", placed.offset);
            }
        }
        let each_array = |item: &dyn Fn(usize) -> String| (0..storage.arrays.len()).map(item).collect::<String>();
        let load = |index: usize| {
            let column = &shape.columns[index];
            format!("copy::<{}>({}, record.add({}));\n", column_type(column), places[index], column.offset)
        };
        let store = |index: usize| {
            let column = &shape.columns[index];
            format!("copy::<{}>(record.add({}), {});\n", column_type(column), column.offset, places[index])
        };
        let method = |name: &str, body: String| {
            format!("#[inline(always)] unsafe fn {name}(self, row: usize, lane: usize, record: *mut u8) {{\n{body}}}\n")
        };
        let (row_and_lane, all) = (format!("j / {lanes}, j % {lanes}"), 0..shape.columns.len());
        let transfer = "(memory: *mut u8, n: usize, first: usize, count: usize, records: *mut Record) { \
            let arrays = Arrays::new(memory, n); for j in first..first + count";
        _ = writeln!(
            text,
            "#[derive(Clone, Copy)] pub(crate) struct Arrays({});\n\
            impl Arrays {{\n\
            pub(crate) unsafe fn new(memory: *mut u8, n: usize) -> Self {{ let mut end = 0usize; Self({starts}) }}\n\
            {}{}}}\n\
            {EXPORT} {}{transfer} {{ arrays.write({row_and_lane}, core::hint::black_box(records.add(j - first)).cast()) }} }}\n\
            {EXPORT} {}{transfer} {{ arrays.read({row_and_lane}, core::hint::black_box(records.add(j - first)).cast()) }} }}",
            each_array(&|index| format!("pub *mut Element{index}, ")),
            method("read", all.clone().map(load).collect()),
            method("write", all.map(store).collect()),
            layout.symbol("put"),
            layout.symbol("take"),
        );
        for (pass, usage) in uses.iter().enumerate() {
            let in_own = usage.set_in_own().filter(|_| layout != Layout::Aos).map(|column| {
                let (column, offset) = (&shape.columns[column], shape.columns[column].offset);
                format!(
                    "if j == self.i {{ copy::<{}>(record.add({offset}), self.p.add({offset})) }}\n",
                    column_type(column)
                )
            });
            let (record, write_back) = match layout {
                Layout::Aos => ("let p = arrays.0.add(row).cast::<u8>();".to_owned(), String::new()),
                _ => (
                    format!(
                        "let mut slot = MaybeUninit::<Record>::uninit(); let p = slot.as_mut_ptr().cast::<u8>(); \
                        arrays.read_own_{pass}(row, lane, p);"
                    ),
                    format!("arrays.write_own_{pass}(row, lane, p);"),
                ),
            };
            // Slices as parameters tell LLVM that the arrays do not overlap.
            _ = writeln!(
                text,
                "impl Arrays {{\n{}{}{}}}\n\
                #[derive(Clone, Copy)] struct Pass{pass} {{ arrays: Arrays, p: *mut u8, i: usize }}\n\
                impl Access for Pass{pass} {{\n\
                #[inline(always)] unsafe fn read(self, row: usize, lane: usize, record: *mut u8) {{ self.arrays.read(row, lane, record) }}\n\
                const LANES: usize = {lanes};\n\
                #[inline(always)] unsafe fn write(self, j: usize, record: *const u8) {{\n\
                self.arrays.write_other_{pass}({row_and_lane}, record.cast_mut());\n{}}}\n}}\n\
                #[inline(always)] unsafe fn visit_{pass}(arrays: Arrays, row: usize, lane: usize, n: usize, origin: *mut Record) {{\n\
                let i = row * {lanes} + lane; {record}\n\
                user::stridelab_pass_{pass}(&mut *p.cast(), i, n, Others {{ access: Pass{pass} {{ arrays, p, i }}, origin, count: n }});\n\
                {write_back} }}\n\
                #[inline(never)] unsafe fn sweep_{pass}(n: usize, origin: *mut Record, {}) {{\n\
                let arrays = Arrays({});\n\
                for row in 0..n / {lanes} {{ for lane in 0..{lanes} {{ visit_{pass}(arrays, row, lane, n, origin) }} }}\n\
                for lane in 0..n % {lanes} {{ visit_{pass}(arrays, n / {lanes}, lane, n, origin) }}\n}}\n\
                {EXPORT} {}(memory: *mut u8, n: usize, origin: *mut Record) {{\n\
                let arrays = Arrays::new(memory, n); sweep_{pass}(n, origin, {}) }}",
                method(&format!("read_own_{pass}"), used(&usage.own).map(load).collect()),
                method(&format!("write_own_{pass}"), written(&usage.own).map(store).collect()),
                method(&format!("write_other_{pass}"), written(&usage.others).map(store).collect()),
                in_own.collect::<String>(),
                each_array(&|index| format!("array{index}: &mut [Element{index}], ")),
                each_array(&|index| format!("array{index}.as_mut_ptr(), ")),
                layout.pass_symbol(pass),
                each_array(&|index| format!("core::slice::from_raw_parts_mut(arrays.{index}, n.div_ceil({lanes})), ")),
            );
        }
        format!("pub(crate) mod Stridelab{layout:?} {{\nuse super::*;\n{text}}}\n")
    }
}

/// Statements that load record `j` from the symbols of `read`, and others that touch those of `written` for each
/// column that then differs.
fn marked_accesses(shape: &Shape, pass: usize, read: Mark, written: Mark) -> [String; 3] {
    let [mut declarations, mut loads, mut compares] = [const { String::new() }; 3];
    for (index, column) in shape.columns.iter().enumerate() {
        let (source, flag) = (read.symbol(pass, index), written.symbol(pass, index));
        _ = writeln!(declarations, "unsafe extern \"C\" {{ static {source}: [u8; 0]; static mut {flag}: u32; }}");
        for (offset, bytes) in pieces(column) {
            let from = format!("(&raw const {source}).cast::<u8>().wrapping_add(j * {} + {offset})", column.bytes());
            let (to, word) = (format!("record.add({})", column.offset + offset), format!("u{}", 8 * bytes));
            _ = writeln!(loads, "copy::<{word}>({from}, {to});");
            let [old, now] = [from, to].map(|place| format!("{place}.cast::<{word}>().read_unaligned()"));
            _ = writeln!(compares, "if {old} != {now} {{ {flag} = 1 }}");
        }
    }
    [declarations, loads, compares]
}

impl Generator for Rust {
    fn probe(&self) -> Generated {
        let probe = format!("#[repr(C)] struct {PROBE} {{ first: u8, record: Record }}");
        self.library(false, &format!("{probe}\n{EXPORT} stridelab_probe(probe: &{PROBE}) -> u8 {{ probe.first }}\n"))
    }

    fn marks(&self, shape: &Shape) -> Generated {
        let mut text = "const _: () = assert!(!core::mem::needs_drop::<Record>(), \
            \"the record, or one of its fields, implements Drop and so cannot be moved as bytes\");\n"
            .to_owned();
        _ = writeln!(
            text,
            "static mut {IN_PLACE}: MaybeUninit<Record> = MaybeUninit::uninit();\n\
            {EXPORT} stridelab_escape() -> *mut u8 {{ (&raw mut {IN_PLACE}).cast() }}"
        );
        for pass in 0..self.program.passes.len() {
            let [own, load, compare] = marked_accesses(shape, pass, Mark::OwnRead, Mark::OwnWritten);
            let [others, read, write] = marked_accesses(shape, pass, Mark::OtherRead, Mark::OtherWritten);
            _ = writeln!(
                text,
                "{own}{others}#[derive(Clone, Copy)] struct Marks{pass};\nimpl Access for Marks{pass} {{\n\
                #[inline(always)] unsafe fn read(self, j: usize, _: usize, record: *mut u8) {{\n{read}}}\nconst LANES: usize = 1;\n\
                #[inline(always)] unsafe fn write(self, j: usize, record: *const u8) {{\n{write}}}\n}}\n\
                {EXPORT} stridelab_marks_{pass}(j: usize, n: usize, origin: *mut Record) {{\n\
                let mut slot = MaybeUninit::<Record>::uninit(); let record = slot.as_mut_ptr().cast::<u8>();\n{load}\
                user::stridelab_pass_{pass}(&mut *record.cast(), j, n, Others {{ access: Marks{pass}, origin, count: n }});\n\
                {compare}}}\n\
                {EXPORT} {}(j: usize, n: usize, origin: *mut Record) {{\n\
                user::stridelab_pass_{pass}(&mut *(&raw mut {IN_PLACE}).cast(), j, n, Others {{ access: Marks{pass}, origin, count: n }}) }}",
                in_place_symbol(pass)
            );
        }
        self.library(true, &text)
    }

    fn containers(&self, containers: &[Container]) -> Generated {
        let common = format!(
            "{EXPORT} stridelab_setup(records: *mut Record, n: usize) {{ for i in 0..n {{\n\
            records.add(i).write(user::stridelab_setup(i, n, Others {{ access: (), origin: records, count: n }})) }} }}\n\
            {EXPORT} stridelab_reset() {{ user::stridelab_reset() }}\n"
        );
        self.library(true, &(common + &containers.iter().map(Self::container).collect::<String>()))
    }

    fn adoption(&self, container: &Container) -> String {
        rust_adoption::text(&self.program, container)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_free_calls_become_methods() {
        let code = "set(get (j).next, map.get(k)); for x in 0..get(1).n { forget(Cell::get(c), at, é(1)) }";
        let expected = "O.set(O.get (j).next, map.get(k)); for x in 0..O.get(1).n { forget(Cell::get(c), at, é(1)) }";
        assert_eq!(super::with_methods(code).replace(super::OTHERS, "O"), expected);
    }
}
