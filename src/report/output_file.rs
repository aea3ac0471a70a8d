//! A file that is checked before the work starts, and replaces an older one only when it is whole.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {error}", path.display())]
pub struct WriteError {
    path: PathBuf,
    error: io::Error,
}

pub struct OutputFile {
    path: PathBuf,
    draft: tempfile::NamedTempFile,
}

impl OutputFile {
    pub fn prepare(path: &Path) -> Result<Self, WriteError> {
        // Made as any other file is, where a temporary one would be private.
        let create = |draft: &Path| {
            if path.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { File::create_new(draft) }
        };
        let draft = tempfile::Builder::new().make_in(path.parent().unwrap_or(Path::new(".")), create);
        Ok(Self { path: path.to_owned(), draft: draft.map_err(|error| WriteError { path: path.to_owned(), error })? })
    }

    /// The first `stem-N.extension` in the current folder that does not exist.
    pub fn numbered(stem: &str, extension: &str) -> Result<Self, WriteError> {
        let paths = (1..).map(|number| PathBuf::from(format!("{stem}-{number}.{extension}")));
        let path = { paths }.find(|path| !path.exists()).expect("a folder holds finitely many files");
        Self::prepare(&std::path::absolute(&path).unwrap_or(path))
    }

    pub fn save(self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<PathBuf, WriteError> {
        let Self { path, draft } = self;
        let mut out = BufWriter::new(draft.as_file());
        let written = write(&mut out).and_then(|()| out.flush());
        drop(out);
        match written.and_then(|()| draft.persist(&path).map_err(|failure| failure.error)) {
            Ok(_) => Ok(path),
            Err(error) => Err(WriteError { path, error }),
        }
    }
}
