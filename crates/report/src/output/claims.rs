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

struct ClaimedFile {
    path: PathBuf,
    identity: Identity,
    is_input: bool,
}

/// The files that one command uses.
pub struct Claims(Vec<ClaimedFile>);

impl Claims {
    /// For a command that reads these files, and prints its result.
    pub fn new<'a>(inputs: impl IntoIterator<Item = &'a Path>) -> Self {
        let input =
            |path: &Path| Some(ClaimedFile { path: path.to_owned(), identity: Identity::of(path)?, is_input: true });
        let printed = Handle::stdout().ok().map(Identity::Existing);
        let printed = printed.map(|identity| ClaimedFile { path: "standard output".into(), identity, is_input: false });
        Self(inputs.into_iter().filter_map(input).chain(printed).collect())
    }

    /// Checks one more output. Nothing is changed on disk until the file is used.
    pub fn output(&mut self, path: &Path) -> Result<OutputFile, ClaimError> {
        if let Some(identity) = Identity::of(path) {
            let output = path.to_owned();
            match self.0.iter().find(|claim| claim.identity == identity) {
                Some(ClaimedFile { path, is_input: true, .. }) => {
                    return Err(ClaimError::Input { output, input: path.clone() });
                }
                Some(ClaimedFile { path, .. }) => return Err(ClaimError::Twice(path.clone(), output)),
                None => self.0.push(ClaimedFile { path: output, identity, is_input: false }),
            }
        }
        Ok(OutputFile::prepare(path)?)
    }
}
