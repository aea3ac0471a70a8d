//! A file that is written as the work goes on, such as a recording.
//!
//! It may be cut short at any moment. So if an older file has its name, it grows under another name beside that, and
//! takes its place only once the job is complete.

use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};

use super::sync::sync;
use super::{OutputFile, WriteError};

/// How a job ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Complete,
    /// It was interrupted, or it failed.
    CutShort,
}

/// An older file, and the unfinished one that did not replace it.
#[derive(Clone, Debug)]
pub struct Spared {
    pub older: PathBuf,
    pub partial: PathBuf,
}

impl fmt::Display for Spared {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "{} was left as it was; the unfinished result is {}",
            self.older.display(),
            self.partial.display()
        )
    }
}

pub struct GrowingFile {
    path: PathBuf,
    /// What it replaces once it is complete.
    older: Option<OutputFile>,
}

impl GrowingFile {
    /// Also returns the file to write, which stays locked until it is closed.
    pub fn start(output: OutputFile) -> Result<(Self, File), WriteError> {
        match output.has_older_contents() {
            true => Self::start_in_place_of(output.own_partial()?, Some(output)),
            false => Self::start_in_place_of(output, None),
        }
    }

    /// The same, under a name that the caller has chosen.
    pub fn start_in_place_of(file: OutputFile, older: Option<OutputFile>) -> Result<(Self, File), WriteError> {
        Ok((Self { path: file.path().to_owned(), older }, file.open_emptied()?))
    }

    /// Where it is being written.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What there will be to say if it is cut short.
    pub fn spared(&self) -> Option<Spared> {
        self.older.as_ref().map(|older| Spared { older: older.path().to_owned(), partial: self.path.clone() })
    }

    /// Closes the file, and returns where it is now.
    pub fn finish(self, file: File, ending: Ending) -> Result<PathBuf, WriteError> {
        sync(&file).map_err(|error| WriteError::new(&self.path, error))?;
        drop(file);
        match self.older.filter(|_| ending == Ending::Complete) {
            Some(older) => older.adopt(&self.path),
            None => Ok(self.path),
        }
    }
}
