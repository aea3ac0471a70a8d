//! The user's code, and where each piece of it was written.

use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Language {
    #[strum(to_string = "c")]
    C,
    #[strum(to_string = "c++")]
    Cpp,
    #[strum(to_string = "rust")]
    Rust,
}

impl Language {
    /// By the file's name. A `.h` file is taken for C++.
    pub fn of(source: &Path) -> Option<Self> {
        if is_manifest(source) {
            return Some(Self::Rust);
        }
        match source.extension()?.to_str()? {
            // To compilers, a capital `.C` is C++.
            "c" => Some(Self::C),
            other => match &*other.to_ascii_lowercase() {
                "c" | "cc" | "cpp" | "cxx" | "c++" | "h" | "hh" | "hpp" | "hxx" | "inl" => Some(Self::Cpp),
                "rs" => Some(Self::Rust),
                _ => None,
            },
        }
    }
}

pub(crate) fn is_manifest(source: &Path) -> bool {
    source.file_name().is_some_and(|name| name.eq_ignore_ascii_case("Cargo.toml"))
}

/// Code from a struct file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snippet {
    pub text: String,
    /// How many lines of the file come before it.
    pub lines_before: usize,
    /// How many characters of its first line come before it.
    pub columns_before: usize,
}

impl From<&str> for Snippet {
    fn from(text: &str) -> Self {
        Self { text: text.to_owned(), ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    pub name: String,
    /// Runs for each record `p`, at index `i` of `n`.
    pub code: Snippet,
    /// Sweeps per frame.
    pub repeat: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    /// Where the compiler and the code run. Paths in `source` and `flags` start here.
    pub directory: PathBuf,
    /// What errors call the file that the snippets are from.
    pub file_name: String,
    pub source: PathBuf,
    pub language: Language,
    pub record_type: Snippet,
    pub flags: Vec<String>,
    /// An expression that makes record `i` of `n`.
    pub setup: Snippet,
    /// Statements that restore what the passes change outside the records.
    pub reset: Snippet,
    pub passes: Vec<Pass>,
}

impl Program {
    pub fn source_path(&self) -> PathBuf {
        self.directory.join(&self.source)
    }
}
