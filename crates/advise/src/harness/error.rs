//! What can go wrong with a user's code.

use std::io;

use super::system::System;

#[derive(Debug, thiserror::Error)]
pub enum HarnessError {
    #[error("cannot run the compiler `{program}`: {error}. Install it, or name another in ${variable}: {}", System::THIS.advice())]
    NoCompiler { program: String, variable: &'static str, error: io::Error },
    #[error("source code cannot be measured on this system: {}", System::THIS.advice())]
    Unsupported,
    #[error("the compiler wrote no DWARF debug information; {}", System::THIS.advice())]
    NoDwarf,
    #[error("the code does not compile:\n{0}")]
    Compile(String),
    /// The type cannot be stored in columns.
    #[error("{0}")]
    Type(String),
    /// The code crashed, or did not end.
    #[error("{0}")]
    Run(String),
    #[error("cannot read what the compiler wrote: {0}")]
    Unreadable(String),
    #[error("cannot build or start the measuring program: {0}")]
    Io(#[from] io::Error),
    #[error("the folder for temporary files, {} (TMPDIR), cannot be used: {}", std::env::temp_dir().display(), .0.kind())]
    NoTemporaryFolder(io::Error),
    #[error("stopped")]
    Stopped,
}

impl From<gimli::Error> for HarnessError {
    fn from(error: gimli::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}

impl From<object::Error> for HarnessError {
    fn from(error: object::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}

pub type Result<T> = std::result::Result<T, HarnessError>;
