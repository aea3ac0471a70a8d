//! The values that every kind of struct file has.

use std::path::{Path, PathBuf};

use stridelab_input::toml_file::{Entry, FileError, Parsed};

/// The stage that is the sum of the others.
pub const TOTAL: &str = "total";
pub const MAX_STAGES: usize = 64;
const MAX_COUNT: u64 = 400_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cpp,
    Rust,
}

impl Language {
    pub const SOURCE_KINDS: &str = "a .c, .cpp or .rs file, a header, a compile_commands.json or a Cargo.toml";

    /// C++ if there is both C and C++. `None` if some file is no source.
    pub fn of_all(sources: &[PathBuf]) -> Option<Self> {
        Option::<Vec<_>>::from_iter(sources.iter().map(|it| Self::of(it)))?.into_iter().max_by_key(|&it| it as u8)
    }

    /// By the file's name. A `.h` file is taken for C++, and so is a list of compile commands until it is read.
    pub fn of(source: &Path) -> Option<Self> {
        if source.file_name()?.eq_ignore_ascii_case("Cargo.toml") {
            return Some(Self::Rust);
        }
        match source.extension()?.to_str()? {
            // To compilers, a capital `.C` is C++.
            "c" => Some(Self::C),
            other => match &*other.to_ascii_lowercase() {
                "c" | "cc" | "cpp" | "cxx" | "c++" | "h" | "hh" | "hpp" | "hxx" | "inl" | "json" => Some(Self::Cpp),
                "rs" => Some(Self::Rust),
                _ => None,
            },
        }
    }
}

/// Code from a struct file.
#[derive(Clone, Debug, Default)]
pub struct Snippet {
    pub text: String,
    /// The line of the file on which it starts, from 1.
    pub line: usize,
}

impl Snippet {
    pub fn mentions(&self, word: &str) -> bool {
        self.text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|found| found == word)
    }
}

pub fn snippet(entry: Entry) -> Parsed<Snippet> {
    Ok(Snippet { text: entry.quoted()?.replace("\r\n", "\n"), line: entry.first_line_of_text() })
}

/// A snippet that is not empty.
pub fn code(entry: Entry, meaning: &str) -> Parsed<Snippet> {
    Some(snippet(entry)?).filter(|code| !code.text.trim().is_empty()).ok_or_else(|| entry.must_be(meaning))
}

/// A list of arguments, or one text that is split as a shell would.
pub fn words(entry: Entry) -> Parsed<Vec<String>> {
    match entry.items() {
        Some(items) => Ok(items.into_iter().map(|item| item.as_typed().to_owned()).collect()),
        None => shlex::split(entry.as_typed()).ok_or_else(|| entry.must_be("words whose quotes are closed")),
    }
}

/// The path of a file that exists, from `directory`.
pub fn file(entry: Entry, directory: &Path) -> Parsed<PathBuf> {
    let path = PathBuf::from(entry.quoted()?.trim());
    match directory.join(&path).metadata() {
        Ok(found) if found.is_file() => Ok(path),
        Ok(_) => Err(entry.must_be("a file")),
        Err(error) => Err(entry.error(format!("cannot read {}: {error}", directory.join(path).display()))),
    }
}

pub fn count(root: Entry) -> Parsed<usize> {
    Ok(root.required("count")?.whole(1..=MAX_COUNT)? as usize)
}

pub fn repeat(pass: Entry) -> Parsed<usize> {
    Ok(pass.or("repeat", 1, |repeat| repeat.whole(1..=1000))? as usize)
}

pub fn stage_name<'a>(entry: Entry, mut taken: impl Iterator<Item = &'a str>) -> Parsed<String> {
    match entry.quoted()? {
        text if text.trim().is_empty() || text == TOTAL || taken.any(|other| other == text) => {
            Err(entry.must_be(format!("a word that no other stage has, and not `{TOTAL}`")))
        }
        text => Ok(text.to_owned()),
    }
}

pub fn no_passes(name: &str) -> FileError {
    FileError::new(name, "a struct needs a `[[pass]]`: the best layout depends on its use".into())
}
