//! The names of a numbered sequence of pictures.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// A file name around `%d`, `%4d` or `%04d`. As in ffmpeg, either of the last two pads with zeros.
#[derive(Clone)]
pub struct Pattern {
    folder: PathBuf,
    before: String,
    digits: usize,
    after: String,
}

impl Pattern {
    pub fn of(path: &Path) -> Option<Self> {
        let (folder, name) = (path.parent()?, path.file_name()?.to_str()?);
        name.match_indices('%').find_map(|(at, _)| {
            let (width, after) = name[at + 1..].split_once('d')?;
            let digits = format!("0{width}").parse::<u8>().ok()?.into();
            Some(Self { folder: folder.to_owned(), before: name[..at].to_owned(), digits, after: after.to_owned() })
        })
    }

    /// As a user would type it.
    pub fn path(&self) -> PathBuf {
        let width = if self.digits > 0 { format!("0{}", self.digits) } else { String::new() };
        self.folder.join(format!("{}%{width}d{}", self.before, self.after))
    }

    pub fn nth(&self, number: u64) -> PathBuf {
        self.folder.join(format!("{}{number:0digits$}{}", self.before, self.after, digits = self.digits))
    }

    /// Of the files in its folder that have one of its names.
    pub fn existing_numbers(&self) -> BTreeSet<u64> {
        let entries = std::fs::read_dir(Path::new(".").join(&self.folder)).into_iter().flatten().flatten();
        let numbers = entries.filter_map(|entry| {
            let name = entry.file_name();
            let number = name.to_str()?.strip_prefix(&self.before)?.strip_suffix(&self.after)?.parse().ok()?;
            (self.nth(number) == self.folder.join(&name)).then_some(number)
        });
        numbers.collect()
    }

    /// Other names in the same folder, none of which is taken.
    pub fn partial(&self) -> Self {
        let mut others =
            (1..).map(|number| Self { before: format!("partial-{number}-{}", self.before), ..self.clone() });
        others.find(|other| other.existing_numbers().is_empty()).expect("a folder holds finitely many files")
    }
}
