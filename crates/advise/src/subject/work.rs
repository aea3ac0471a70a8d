//! The two ways to say which of the user's code is timed.

use std::path::{Path, PathBuf};

use stridelab_input::toml_file::{Entry, Parsed};

use super::values::{self, MAX_STAGES, Snippet, code, snippet, stage_name};

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub functions: Vec<TimedFunction>,
    /// For its `main`.
    pub arguments: Vec<String>,
    /// The file that it gets as its standard input.
    pub input: Option<PathBuf>,
    /// How many frames come before the timed ones, if the user says so.
    pub skip: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct TimedFunction {
    pub name: String,
    /// Expressions at the top of the function.
    pub array: Snippet,
    pub length: Option<Snippet>,
}

impl Program {
    pub(super) const KEYS: [&str; 6] = ["function", "array", "length", "skip", "arguments", "input"];

    pub(super) fn read(root: Entry, directory: &Path) -> Parsed<Self> {
        let (entry, mut functions) = (root.required("function")?, Vec::<TimedFunction>::new());
        let names = entry.one_or_many();
        if !(1..=MAX_STAGES).contains(&names.len()) {
            return Err(entry.must_be(format!("1 to {MAX_STAGES} functions")));
        }
        for (index, &name) in names.iter().enumerate() {
            let of_this = |values: Entry<'_>, read: &dyn Fn(Entry) -> Parsed<Snippet>| match values.items() {
                Some(items) if items.len() == names.len() => read(items[index]),
                Some(_) => Err(values.must_be("one expression, or one for each function")),
                None => read(values),
            };
            let length = root
                .get("length")
                .map(|it| of_this(it, &|it| Ok(Snippet { text: it.as_typed().into(), line: it.first_line_of_text() })));
            functions.push(TimedFunction {
                name: stage_name(name, functions.iter().map(|it| &*it.name))?.trim().trim_end_matches("()").to_owned(),
                array: of_this(root.required("array")?, &|it| {
                    code(it, "a container of records, or a pointer to them")
                })?,
                length: length.transpose()?.filter(|it| !it.text.trim().is_empty()),
            });
        }
        let input = root.or("input", None, |entry| Ok(Some(directory.join(values::file(entry, directory)?))))?;
        let skip = root.or("skip", None, |entry| Ok(Some(entry.whole(0..=100_000)? as usize)))?;
        Ok(Self { skip, functions, arguments: root.or("arguments", Vec::new(), values::words)?, input })
    }
}

#[derive(Clone, Debug)]
pub struct PassLoop {
    pub count: usize,
    /// An expression that makes record `i` of `n`.
    pub setup: Snippet,
    /// Statements that run before the first frame.
    pub reset: Snippet,
    pub list: Vec<Pass>,
}

#[derive(Clone, Debug)]
pub struct Pass {
    pub name: String,
    /// Runs for each record `p`, at index `i` of `n`.
    pub code: Snippet,
    /// Sweeps per frame.
    pub repeat: usize,
}

impl Pass {
    pub fn reaches_others(&self) -> bool {
        ["get", "set", "each", "at"].into_iter().any(|word| self.code.mentions(word))
    }
}

impl PassLoop {
    pub(super) const KEYS: [&str; 4] = ["count", "setup", "reset", "pass"];
    /// How many frames a generated program runs.
    pub const FRAMES: usize = 3;

    pub(super) fn read(name: &str, root: Entry) -> Parsed<Self> {
        let setup = code(root.required("setup")?, "an expression that makes record `i` of `n`")?;
        let mut list = Vec::<Pass>::new();
        root.each("pass", MAX_STAGES, |table| {
            let name = stage_name(
                table.table(&["name", "code", "repeat"])?.required("name")?,
                list.iter().map(|it| &*it.name),
            )?;
            let code = code(table.required("code")?, "what your loop does with each record `p`")?;
            list.push(Pass { name, code, repeat: values::repeat(table)? });
            Ok(())
        })?;
        if list.is_empty() {
            return Err(values::no_passes(name));
        }
        Ok(Self { count: values::count(root)?, setup, reset: root.or("reset", Snippet::default(), snippet)?, list })
    }
}
