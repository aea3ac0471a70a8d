//! The files that a command writes. Each is checked before the work starts, and none may destroy an input, another
//! output, or what another process is writing.

mod claims;
mod draft;
mod file;
mod stream;
mod sync;

use std::io;
use std::path::{Path, PathBuf};

pub use claims::{ClaimError, Claims};
pub use draft::exit_without_drafts;
pub use file::{OutputFile, scratch_file};
pub use stream::{Ending, GrowingFile, Spared};

#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {error}", path.display())]
pub struct WriteError {
    path: PathBuf,
    pub error: io::Error,
}

impl WriteError {
    pub fn new(path: &Path, error: io::Error) -> Self {
        Self { path: path.to_owned(), error }
    }
}
