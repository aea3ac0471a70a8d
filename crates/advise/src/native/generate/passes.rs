//! The C or C++ around a struct file's `setup` and passes.

use std::fmt::Write;
use std::path::Path;

use crate::error::{Advised, refusal};
use crate::native::flatten::line_directive;
use crate::subject::{Language, PassLoop, Snippet, Subject};

/// Each is defined only if the code mentions it, since not every record can be copied.
const CPP_HELPERS: [(&str, &str); 4] = [
    ("at", "inline advise_user_record* at(size_t j) { return &advise_records[j]; }"),
    ("get", "inline advise_user_record get(const advise_user_record* other) { return *other; }
        template <class J, class = decltype(J() % 2)> advise_user_record get(J j) { return get(&advise_records[size_t(j)]); }"),
    ("set", "inline void set(const advise_user_record* other, const advise_user_record& copy) { *const_cast<advise_user_record*>(other) = copy; }
        template <class J, class = decltype(J() % 2)> void set(J j, const advise_user_record& copy) { set(&advise_records[size_t(j)], copy); }"),
    ("each", "template <class F> inline void each(F visit) {
        for (size_t j = 0; j < advise_count; j++) visit(static_cast<const advise_user_record&>(advise_records[j]), j); }"),
];
const C_HELPERS: [(&str, &str); 4] = [
    ("at", "#define at(j) (&advise_records[j])"),
    ("get", "#define get(j) (*ADVISE_POINTER(j))"),
    ("set", "#define set(j, copy) (*ADVISE_POINTER(j) = (copy))"),
    (
        "each",
        "#define each(other, j, ...) \
        for (size_t j = 0; j < advise_count; j++) { const advise_user_record *other = &advise_records[j]; __VA_ARGS__; }",
    ),
];
const C_POINTER: &str = "#define ADVISE_POINTER(j) _Generic((j), advise_user_record *: (j), \
    const advise_user_record *: (advise_user_record *)(size_t)(j), default: &advise_records[(size_t)(j)])";

pub fn text(subject: &Subject, passes: &PassLoop, own_path: &Path) -> Advised<String> {
    let (is_c, source) = (subject.language == Language::C, subject.directory.canonicalize()?.join(&subject.sources[0]));
    let source = source.to_string_lossy();
    if source.contains(['"', '\n']) {
        return refusal(format!("{source} cannot be included, since its name has a quotation mark or a line break"));
    }
    // Each part of our own text gets lines of its own, so that no two sites share one.
    let mut own_line = 0;
    let mut pasted = |snippet: &Snippet| {
        own_line += 1000;
        format!(
            "{}{}{}",
            line_directive(snippet.line.max(1), &subject.file_name()),
            snippet.text,
            line_directive(own_line, &own_path.to_string_lossy())
        )
    };
    let mut text = format!(
        "#define main advise_users_main\n#include \"{source}\"\n#undef main\n#include <stdlib.h>\n#include <string.h>\n{}\
        typedef {} advise_user_record;\nstatic advise_user_record *advise_records;\nstatic size_t advise_count;\n",
        if is_c { "" } else { "#include <new>\n" },
        pasted(&subject.record_type)
    );
    text += if is_c { C_POINTER } else { "namespace advise_passes {" };
    let snippets = Vec::from_iter(passes.list.iter().map(|pass| &pass.code).chain([&passes.setup, &passes.reset]));
    for (name, helper) in if is_c { C_HELPERS } else { CPP_HELPERS } {
        text.extend(snippets.iter().any(|it| it.mentions(name)).then(|| format!("\n{helper}")));
    }
    let construct = if is_c { "advise_records[i] = (" } else { "new (advise_records + i) advise_user_record(" };
    _ = write!(
        text,
        "\nstatic void advise_set_up(size_t n) {{
            size_t align = __alignof__(advise_user_record) < 64 ? 64 : __alignof__(advise_user_record);
            size_t bytes = (n * sizeof(advise_user_record) + align - 1) / align * align;
            advise_records = (advise_user_record *)memset(aligned_alloc(align, bytes), 0, bytes);
            advise_count = n;
            for (size_t i = 0; i < n; i++) {construct}{});
            srand(1);
            {};
        }}\n",
        pasted(&passes.setup),
        pasted(&passes.reset)
    );
    let (parameter, argument) = if is_c { ("*p", "&records[i]") } else { ("&p", "records[i]") };
    for (stage, pass) in passes.list.iter().enumerate() {
        _ = writeln!(
            text,
            "static inline __attribute__((always_inline)) void advise_visit{stage}(advise_user_record {parameter}, size_t i, size_t n) {{
                do {{{};}} while (0);
            }}
            static __attribute__((noinline)) void advise_stage{stage}(advise_user_record *records, size_t n) {{
                for (int sweep = 0; sweep < {}; sweep++) {{
                    for (size_t i = 0; i < n; i++) advise_visit{stage}({argument}, i, n);
                    __asm__ volatile(\"\" ::: \"memory\");
                }}
            }}",
            pasted(&pass.code),
            pass.repeat
        );
    }
    Ok(text + if is_c { "" } else { "}\nusing namespace advise_passes;" })
}
