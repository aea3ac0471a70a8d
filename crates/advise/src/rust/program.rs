//! The Rust code that goes at the end of the user's crate. It must compile in every edition.

use std::fmt::Write;

use crate::arrangement::Arrangement;
use crate::shape::RecordShape;
use crate::subject::{PassLoop, Snippet};

#[derive(Default)]
pub struct Appendix {
    pub text: String,
    /// For each snippet, its lines here, and its first line in the struct file.
    snippets: Vec<(std::ops::Range<usize>, usize)>,
}

impl Appendix {
    fn paste(&mut self, before: &str, snippet: &Snippet, after: &str) {
        self.text += before;
        let first = self.text.matches('\n').count();
        self.text += &format!("{}\n{after}\n", snippet.text);
        self.snippets.push((first..first + snippet.text.matches('\n').count() + 1, snippet.line));
    }

    pub fn source_line(&self, line: usize) -> Option<usize> {
        self.snippets.iter().find(|(lines, _)| lines.contains(&line)).map(|(lines, first)| first + line - lines.start)
    }

    /// The user's `main` is kept alive, so that a flag which only it sets is not taken for a constant.
    fn new(record_type: &Snippet) -> Self {
        let mut appendix = Self::default();
        appendix.paste("type AdviseRecord = ", record_type, ";");
        appendix.text +=
            "mod advise_keep { pub fn main() {} pub fn users_main() -> usize { use super::*; main as usize } }\n";
        appendix
    }
}

pub fn for_shape(record_type: &Snippet) -> Appendix {
    let mut appendix = Appendix::new(record_type);
    appendix.text += include_str!("shape.rs.in");
    appendix
}

pub fn sweep_name(layout: usize, pass: usize) -> String {
    format!("advise_sweep_{layout}_{pass}")
}

/// `used` are the members whose digests are logged.
pub fn for_timing(
    record_type: &Snippet,
    passes: &PassLoop,
    shape: &RecordShape,
    used: &[usize],
    layouts: &[Arrangement],
) -> Appendix {
    let mut out = Appendix::new(record_type);
    out.text += "mod advise_user { use super::*; use super::advise_harness::{Index as AdviseIndex, Layout as AdviseLayout, Others as AdviseOthers};\n";
    let at = "let at = |j: usize| advise_origin.wrapping_add(j);";
    out.paste(
        &format!("pub fn setup(i: usize, n: usize, advise_origin: *mut AdviseRecord) -> AdviseRecord {{ {at} "),
        &passes.setup,
        "}",
    );
    out.paste("pub fn reset() { ", &passes.reset, ";}");
    for (number, pass) in passes.list.iter().enumerate() {
        let start = format!(
            "#[inline(always)] pub fn pass{number}<L: AdviseLayout>(p: &mut AdviseRecord, i: usize, n: usize, advise_others: AdviseOthers<L>) {{ \
            let advise_origin = advise_others.origin; {at} "
        );
        // Closures cannot be generic, so these three are reached as methods.
        let text = ["get", "set", "each"].into_iter().fold(pass.code.text.clone(), |text, name| as_method(&text, name));
        out.paste(&start, &Snippet { text, line: pass.code.line }, ";}");
    }
    let digests = used.iter().enumerate().flat_map(|(number, &member)| {
        shape.members[member]
            .numbers
            .iter()
            .map(move |it| format!("({number}, {}, {}, {}),", it.bytes.start, it.bytes.end, it.kind as u8))
    });
    _ = writeln!(
        out.text,
        "}}\nmod advise_harness {{\n{}\nconst COUNT: usize = {}; const FRAMES: usize = {}; const PASSES: usize = {}; const DIGESTS: usize = {};\n\
        const NUMBERS: &[(usize, usize, usize, u8)] = &[{}];",
        include_str!("harness.rs.in"),
        passes.count,
        PassLoop::FRAMES,
        passes.list.len(),
        used.len(),
        String::from_iter(digests)
    );
    layouts.iter().enumerate().for_each(|(number, layout)| write_layout(&mut out.text, number, layout, shape, passes));
    let arms = String::from_iter((0..layouts.len()).map(|number| format!("{number} => run::<Layout{number}>(),")));
    _ = writeln!(out.text, "fn run_layout(number: usize) {{ match number {{ {arms} _ => unreachable!() }} }}\n}}");
    out
}

/// Turns each call `name(` that is no method call, and no path, into a call of our method.
fn as_method(code: &str, name: &str) -> String {
    let call = format!("{name}(");
    let mut pieces = code.split(&call);
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_free = !text.ends_with(|it: char| it.is_alphanumeric() || "_:".contains(it))
            && (!text.trim_end().ends_with('.') || text.ends_with(".."));
        text += &format!("{}{call}{piece}", if is_free { "advise_others." } else { "" });
    }
    text
}

fn write_layout(text: &mut String, number: usize, layout: &Arrangement, shape: &RecordShape, passes: &PassLoop) {
    let (is_plain, tile) = (layout.arrays.is_empty(), layout.tile);
    let tile_bytes = if is_plain { vec![shape.bytes] } else { layout.arrays.iter().map(|it| it.tile_bytes).collect() };
    let copy = |array, start, offset, bytes| {
        format!(
            "copy::<WRITES>(arrays[{array}].add(tile * {} + {start} + lane * {bytes}), plain.add({offset}), {bytes});",
            tile_bytes[array]
        )
    };
    let copies = if is_plain {
        copy(0, 0, 0, shape.bytes)
    } else {
        layout.pieces().map(|(array, it)| copy(array, it.start, it.offset, it.bytes)).collect()
    };
    let count = tile_bytes.len();
    let each = |format: &dyn Fn(usize) -> String| String::from_iter((0..count).map(format));
    let calls = (0..passes.list.len()).map(|pass| {
        let arrays =
            each(&|array| format!("::std::slice::from_raw_parts_mut(arrays[{array}].cast(), Self::bytes({array})),"));
        format!(
            "{pass} => for _ in 0..{} {{ {}(black_box(COUNT), origin, {arrays}) }},",
            passes.list[pass].repeat,
            sweep_name(number, pass)
        )
    });
    _ = writeln!(
        text,
        "#[derive(Clone, Copy)] struct Layout{number};
        impl Layout for Layout{number} {{
            const TILE: usize = {tile}; const IS_PLAIN: bool = {is_plain}; const TILE_BYTES: &'static [usize] = &{tile_bytes:?};
            #[inline(always)] unsafe fn transfer<const WRITES: bool>(arrays: &[*mut u8], tile: usize, lane: usize, plain: *mut u8) {{ {copies} }}
            unsafe fn sweep(pass: usize, arrays: &[*mut u8], origin: *mut Record) {{ match pass {{ {} _ => {{}} }} }}
        }}
        ",
        String::from_iter(calls)
    );
    for (pass, facts) in passes.list.iter().enumerate() {
        _ = writeln!(
            text,
            "#[unsafe(no_mangle)] #[inline(never)] pub unsafe fn {}(n: usize, origin: *mut Record, {}) {{
                let arrays = [{}];
                let others = Others::<Layout{number}> {{ arrays: &arrays, n, origin, layout: ::std::marker::PhantomData }};
                others.sweep({}, #[inline(always)] |p, i| super::advise_user::pass{pass}(p, i, n, others))
            }}",
            sweep_name(number, pass),
            each(&|array| format!("array{array}: &mut [MaybeUninit<u8>],")),
            each(&|array| format!("array{array}.as_mut_ptr().cast::<u8>(),")),
            facts.reaches_others()
        );
    }
}
