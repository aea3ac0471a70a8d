//! A file that is written beside its target, and then takes its place or is deleted.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

/// Every draft that exists now.
static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn paths() -> MutexGuard<'static, Vec<PathBuf>> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ends the process at once, from any thread, and leaves no draft behind.
pub fn exit_without_drafts(status: i32) -> ! {
    // The lock stays held, so no other thread can begin a draft.
    let paths = paths();
    paths.iter().for_each(|path| _ = std::fs::remove_file(path));
    std::process::exit(status)
}

/// A draft's entry in [`PATHS`].
struct Listed(PathBuf);

impl Drop for Listed {
    fn drop(&mut self) {
        paths().retain(|path| *path != self.0);
    }
}

pub(super) struct Draft {
    /// It comes first, so that it is deleted while it is still listed.
    file: NamedTempFile,
    _listed: Listed,
}

impl Draft {
    pub fn new_in(folder: &Path) -> io::Result<Self> {
        let mut paths = paths();
        // Made as any other file is, where a temporary one would be private.
        let file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        paths.push(file.path().to_owned());
        Ok(Self { _listed: Listed(file.path().to_owned()), file })
    }

    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    pub fn replace(self, target: &Path) -> io::Result<()> {
        Ok(self.file.persist(target).map(drop)?)
    }

    /// Fails if `target` exists.
    pub fn keep_as_new(self, target: &Path) -> io::Result<()> {
        match self.file.persist_noclobber(target) {
            Ok(_) => Ok(()),
            Err(refusal) if refusal.error.kind() == ErrorKind::AlreadyExists => Err(refusal.error),
            // A network share may have neither an exclusive rename nor hard links, so the name is claimed first.
            Err(refusal) => {
                File::create_new(target).map(drop).and_then(|()| Ok(refusal.file.persist(target).map(drop)?))
            }
        }
    }
}
