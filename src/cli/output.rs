//! Writing results, so that a failure is a message and never half a file.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::Failure;

/// Prints `result` as JSON, or as `text` has it.
pub fn print<T: serde::Serialize>(result: &T, json: bool, text: impl FnOnce(&T) -> String) -> Result<(), Failure> {
    let text =
        if json { serde_json::to_string(result).expect("results have only text keys") + "\n" } else { text(result) };
    let mut out = std::io::stdout();
    out.write_all(text.as_bytes())
        .and_then(|()| out.flush())
        .map_err(|error| Failure::Other(format!("cannot print the result: {error}")))
}

pub fn note(message: impl std::fmt::Display) {
    _ = writeln!(std::io::stderr(), "{message}");
}

/// A file that is checked before the work starts, and replaces an older one only when it is whole.
pub struct OutputFile {
    path: PathBuf,
    draft: tempfile::NamedTempFile,
}

impl OutputFile {
    pub fn prepare(path: &Path) -> Result<Self, Failure> {
        if path.is_dir() {
            return Err(cannot_write(path, std::io::ErrorKind::IsADirectory.into()));
        }
        // Made as any other file is, where a temporary one would be private.
        let create = |draft: &Path| std::fs::File::create_new(draft);
        let draft = tempfile::Builder::new().make_in(path.parent().unwrap_or(Path::new(".")), create);
        Ok(Self { path: path.to_owned(), draft: draft.map_err(|error| cannot_write(path, error))? })
    }

    pub fn save(mut self, bytes: &[u8]) -> Result<(), Failure> {
        self.draft.write_all(bytes).map_err(|error| cannot_write(&self.path, error))?;
        self.draft.persist(&self.path).map_err(|failure| cannot_write(&self.path, failure.error))?;
        note(format_args!("wrote {}", self.path.display()));
        Ok(())
    }
}

fn cannot_write(path: &Path, error: std::io::Error) -> Failure {
    Failure::Other(format!("cannot write {}: {error}", path.display()))
}
