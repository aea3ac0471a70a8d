//! A private copy of the user's folder. It is made once, and after each run only what the run changed is copied again.
//!
//! The copy lies at the folder's own path below a root. Each folder on the way has links to all else that the real one
//! holds, so that `../data` is found too.

use std::collections::{HashMap, VecDeque};
use std::fs::{self, File, FileType, Metadata, Permissions};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::process::{MAX_TEXT_BYTES, read_start};

/// What is past these limits is linked to. Shallow files are copied first.
const MAX_BYTES: u64 = 1 << 30;
const MAX_ENTRIES: usize = 50_000;

enum Entry {
    Folder,
    File,
    Link(PathBuf),
}

/// Changes with every write, since a copy is given its original's time.
#[derive(PartialEq)]
struct Stamp(FileType, Permissions, Option<(u64, SystemTime)>);

impl Stamp {
    fn of(facts: &Metadata) -> Self {
        let contents = facts.modified().ok().filter(|_| !facts.is_dir()).map(|time| (facts.len(), time));
        Self(facts.file_type(), facts.permissions(), contents)
    }
}

pub struct PrivateCopy {
    root: PathBuf,
    /// By the original's path. A folder comes before what it holds.
    entries: Vec<(PathBuf, Entry)>,
    /// By the copy's path.
    stamps: HashMap<PathBuf, Stamp>,
    pub first_not_copied: Option<PathBuf>,
}

impl PrivateCopy {
    pub fn empty(root: PathBuf) -> Self {
        Self { root, entries: Vec::new(), stamps: HashMap::new(), first_not_copied: None }
    }

    fn twin(&self, original: &Path) -> PathBuf {
        self.root.join(original.strip_prefix("/").unwrap_or(original))
    }

    /// Lists what [`Self::fill`] will copy, and returns where `folder` will be. The `sandbox` may lie inside it.
    pub fn include(&mut self, folder: &Path, sandbox: &Path) -> PathBuf {
        let mut waiting = VecDeque::from_iter(Vec::from_iter(folder.ancestors()).into_iter().rev().map(PathBuf::from));
        self.entries.extend(waiting.iter().skip(1).map(|path| (path.clone(), Entry::Folder)));
        let mut bytes_left = MAX_BYTES;
        while let Some(parent) = waiting.pop_front() {
            let children = fs::read_dir(&parent).into_iter().flatten().flatten();
            let mut children = Vec::from_iter(children.filter_map(|it| Some((it.path(), it.metadata().ok()?))));
            children.sort_by_key(|(_, facts)| facts.len());
            for (path, facts) in children.into_iter().filter(|(path, _)| !folder.starts_with(path)) {
                let is_wanted = path.starts_with(folder) && path != sandbox && !path.ends_with(".git");
                let fits = self.entries.len() < MAX_ENTRIES && (facts.is_dir() || facts.len() <= bytes_left);
                let entry = if is_wanted && facts.is_symlink() {
                    Entry::Link(fs::read_link(&path).unwrap_or(path.clone()))
                } else if is_wanted && fits && facts.is_dir() {
                    waiting.push_back(path.clone());
                    Entry::Folder
                } else if is_wanted && fits && facts.is_file() {
                    bytes_left -= facts.len();
                    Entry::File
                } else {
                    if is_wanted && !fits {
                        self.first_not_copied.get_or_insert(path.clone());
                    }
                    Entry::Link(path.clone())
                };
                self.entries.push((path, entry));
            }
        }
        self.twin(folder)
    }

    /// Copies what is missing.
    pub fn fill(&mut self) -> io::Result<()> {
        for (original, entry) in &self.entries {
            let twin = self.twin(original);
            if twin.symlink_metadata().is_ok() {
                continue;
            }
            match entry {
                Entry::Folder => fs::create_dir(&twin)?,
                Entry::Link(target) => symlink(target, &twin)?,
                Entry::File => match File::open(original).and_then(|file| file.metadata()?.modified()) {
                    Ok(time) => fs::copy(original, &twin).and_then(|_| File::open(&twin)?.set_modified(time))?,
                    // The program could not read it either.
                    Err(_) => symlink(original, &twin)?,
                },
            }
            self.stamps.insert(twin.clone(), Stamp::of(&twin.symlink_metadata()?));
        }
        Ok(())
    }

    pub fn is_unchanged(&self, path: &Path, facts: &Metadata) -> bool {
        self.stamps.get(path) == Some(&Stamp::of(facts))
    }
}

/// Removes all below `folder` that `stays` does not keep, and appends the text files among that to `text`.
pub fn remove_changes(folder: &Path, stays: &dyn Fn(&Path, &Metadata) -> bool, text: &mut String) -> io::Result<()> {
    let mut paths = Vec::from_iter(fs::read_dir(folder)?.flatten().map(|entry| entry.path()));
    paths.sort();
    for path in paths {
        let facts = path.symlink_metadata()?;
        match (stays(&path, &facts), facts.is_dir()) {
            (true, true) => remove_changes(&path, stays, text)?,
            (true, false) => {}
            (false, true) => {
                // An overlay leaves a folder that nobody may enter.
                #[cfg(unix)]
                fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
                remove_changes(&path, &|_, _| false, text)?;
                fs::remove_dir(&path)?;
            }
            (false, false) => {
                if facts.is_file() && (text.len() as u64) < MAX_TEXT_BYTES {
                    let contents = File::open(&path).and_then(|file| read_start(&file));
                    text.extend(contents.ok().filter(|it| !it.contains(['\0', '\u{fffd}'])));
                }
                fs::remove_file(&path)?;
            }
        }
    }
    Ok(())
}
