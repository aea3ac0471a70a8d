//! The struct file that names source code: its keys, their defaults and their limits.

use std::path::{Path, PathBuf};

use stridelab_input::toml_file::Entry;

use crate::harness::{Language, Pass, Program, Snippet};
use crate::{MAX_PASSES, Read, TOTAL, no_passes, read_count, read_repeat};

pub const KEYS: [&str; 8] = ["source", "language", "type", "count", "flags", "setup", "reset", "pass"];
pub const SOURCE_KINDS: &str = "a .c, .cpp or .rs file, a header, or a library's Cargo.toml";

#[derive(Clone, Debug, PartialEq)]
pub struct SourceFile {
    pub name: String,
    pub count: usize,
    pub program: Program,
}

impl SourceFile {
    pub(crate) fn read(name: &str, root: Entry) -> Read<Self> {
        let path = Path::new(name);
        let directory = path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
        let entry = root.required("source")?;
        let source = PathBuf::from(entry.quoted()?.trim());
        let language = match root.get("language") {
            Some(language) => {
                [Language::C, Language::Cpp, Language::Rust][language.place_among("language", &["c", "c++", "rust"])?]
            }
            None => Language::of(&source).ok_or_else(|| entry.must_be(SOURCE_KINDS))?,
        };
        let mut program = Program {
            directory: directory.to_owned(),
            file_name: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            source,
            language,
            record_type: code(root, "type", "the name of your struct")?,
            flags: root.or("flags", Vec::new(), flags)?,
            setup: code(root, "setup", "an expression that makes record `i` of `n`")?,
            reset: root.or("reset", Snippet::default(), snippet)?,
            passes: Vec::new(),
        };
        root.each("pass", MAX_PASSES, |table| {
            let name = table.table(&["name", "code", "repeat"])?.required("name")?;
            let text = name.quoted()?;
            if text.trim().is_empty() || text == TOTAL || program.passes.iter().any(|pass| pass.name == text) {
                return Err(name.must_be(format!("a word that no other pass has, and not `{TOTAL}`")));
            }
            let code = code(table, "code", "what your loop does with each record `p`")?;
            program.passes.push(Pass { name: text.to_owned(), code, repeat: read_repeat(table)? });
            Ok(())
        })?;
        if program.passes.is_empty() {
            return Err(no_passes(name));
        }
        let count = read_count(root)?;
        match program.source_path().metadata() {
            Ok(found) if found.is_file() => Ok(Self { name: name.to_owned(), count, program }),
            Ok(_) => Err(entry.must_be(SOURCE_KINDS)),
            Err(error) => Err(entry.error(format!("cannot read {}: {error}", program.source_path().display()))),
        }
    }
}

fn snippet(entry: Entry) -> Read<Snippet> {
    let (text, start) = (entry.quoted()?.replace("\r\n", "\n"), entry.start_of_text());
    Ok(Snippet { text, lines_before: start.lines_before, columns_before: start.columns_before })
}

fn code(table: Entry, key: &'static str, meaning: &str) -> Read<Snippet> {
    let entry = table.required(key)?;
    Some(snippet(entry)?).filter(|code| !code.text.trim().is_empty()).ok_or_else(|| entry.must_be(meaning))
}

/// A list of arguments, or one text that is split as a shell would.
fn flags(entry: Entry) -> Read<Vec<String>> {
    match entry.items() {
        Some(items) => items.into_iter().map(|item| Ok(item.quoted()?.to_owned())).collect(),
        None => shlex::split(entry.quoted()?).ok_or_else(|| entry.must_be("flags whose quotes are closed")),
    }
}
