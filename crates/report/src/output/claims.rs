//! Keeps a command's outputs apart from its inputs and from each other, whatever names or links lead to them.

use std::path::{Path, PathBuf};

use same_file::Handle;

use super::file::follow_links;
use super::{OutputFile, WriteError};

#[derive(Debug, thiserror::Error)]
pub enum ClaimError {
    #[error("the output {} would overwrite its own input, {}", .output.display(), .input.display())]
    Input { output: PathBuf, input: PathBuf },
    #[error("two outputs, {} and {}, would be the same file", .0.display(), .1.display())]
    Twice(PathBuf, PathBuf),
    #[error(transparent)]
    Write(#[from] WriteError),
}

/// Equal for any two paths to one file.
#[derive(PartialEq)]
enum Identity {
    Existing(Handle),
    /// Where the file will be made.
    New(PathBuf),
}

impl Identity {
    /// `None` for a pipe or a device, which has no contents to lose, and for a path that leads nowhere.
    fn of(path: &Path) -> Option<Self> {
        match path.metadata() {
            Ok(found) => found.is_file().then(|| Handle::from_path(path).ok().map(Self::Existing))?,
            Err(_) => follow_links(path).ok().map(Self::New),
        }
    }
}

/// The files that one command uses.
///
/// It keeps paths, and opens them only to compare them, since Windows cannot replace a file that is open.
pub struct Claims {
    inputs: Vec<PathBuf>,
    outputs: Vec<PathBuf>,
}

impl Claims {
    /// For a command that reads these files, and prints its result.
    pub fn new<'a>(inputs: impl IntoIterator<Item = &'a Path>) -> Self {
        Self { inputs: inputs.into_iter().map(Path::to_owned).collect(), outputs: Vec::new() }
    }

    /// Checks one more output. Nothing is changed on disk until the file is used.
    pub fn output(&mut self, path: &Path) -> Result<OutputFile, ClaimError> {
        if let identity @ Some(_) = Identity::of(path) {
            let same_among = |paths: &[PathBuf]| paths.iter().find(|other| Identity::of(other) == identity).cloned();
            let printed = || Handle::stdout().ok().map(Identity::Existing) == identity;
            if let Some(input) = same_among(&self.inputs) {
                return Err(ClaimError::Input { output: path.to_owned(), input });
            }
            if let Some(other) = same_among(&self.outputs).or_else(|| printed().then(|| "standard output".into())) {
                return Err(ClaimError::Twice(other, path.to_owned()));
            }
            self.outputs.push(path.to_owned());
        }
        Ok(OutputFile::prepare(path)?)
    }
}
