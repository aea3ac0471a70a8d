//! One output file. Writing it keeps what its path is: a link stays a link, a pipe a pipe, and a file keeps its mode.

use std::fs::{File, Metadata, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::WriteError;
use super::draft::Draft;
use super::sync::{sync, where_supported};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// What stood at the path when it was checked.
enum Found {
    Nothing,
    /// The same, and whatever appears there meanwhile is someone else's.
    Reserved,
    /// Open, and locked against other runs.
    File(File),
    /// A pipe or a device. It is opened only to write, since that waits for a reader.
    GrowingFile,
}

/// A path that has been checked, and not yet written.
pub struct OutputFile {
    /// As the user gave it.
    path: PathBuf,
    /// Where its links lead.
    target: PathBuf,
    found: Found,
    /// Of the file that is replaced, for its mode and owner.
    replaced: Option<Metadata>,
}

impl OutputFile {
    /// Finds out now whether the path can be written.
    pub fn prepare(path: &Path) -> Result<Self, WriteError> {
        Self::check(path).map_err(|error| WriteError::new(path, error))
    }

    fn check(path: &Path) -> io::Result<Self> {
        let (found, replaced) = match path.metadata() {
            Ok(it) if it.is_dir() => return Err(ErrorKind::IsADirectory.into()),
            Ok(it) if !it.is_file() => (Found::GrowingFile, None),
            // The system would let root write it.
            Ok(it) if it.permissions().readonly() => return Err(io::Error::other("the file is read-only")),
            Ok(it) => (Found::File(open_locked(path, false)?), Some(it)),
            Err(error) if error.kind() == ErrorKind::NotFound => (Found::Nothing, None),
            Err(error) => return Err(error),
        };
        let target = if matches!(found, Found::GrowingFile) { path.to_owned() } else { follow_links(path)? };
        let file = Self { path: path.to_owned(), target, found, replaced };
        if matches!(file.found, Found::Nothing) {
            file.draft()?;
        }
        Ok(file)
    }

    /// In `folder`, the files `stem-N.extension` for the first `N` at which none of them exists.
    pub fn numbered<const N: usize>(folder: &Path, stem: &str, extensions: [&str; N]) -> Result<[Self; N], WriteError> {
        let mut sets = (1..).map(|number| extensions.map(|it| folder.join(format!("{stem}-{number}.{it}"))));
        let is_free = |paths: &[PathBuf; N]| paths.iter().all(|path| path.symlink_metadata().is_err());
        let paths = sets.find(is_free).expect("a folder holds finitely many files");
        Self::prepare(&paths[0])?;
        Ok(paths.map(|path| Self { target: path.clone(), path, found: Found::Reserved, replaced: None }))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether writing it would replace something.
    pub fn has_older_contents(&self) -> bool {
        matches!(self.found, Found::File(_)) && self.replaced.as_ref().is_some_and(|older| older.len() > 0)
    }

    /// Beside it, the files `stem.partial-N.extension`, for a result that must not replace it. They get its mode.
    pub fn partial<const N: usize>(&self, extensions: [&str; N]) -> Result<[Self; N], WriteError> {
        let stem = format!("{}.partial", self.path.file_stem().unwrap_or_default().display());
        let files = Self::numbered(self.path.parent().unwrap_or(Path::new("")), &stem, extensions)
            .or_else(|error| Self::numbered(&std::env::temp_dir(), &stem, extensions).map_err(|_| error))?;
        Ok(files.map(|file| Self { replaced: self.replaced.clone(), ..file }))
    }

    /// The same for one file, with its own extension.
    pub fn own_partial(&self) -> Result<Self, WriteError> {
        self.partial([&self.path.extension().unwrap_or_default().to_string_lossy()]).map(|[file]| file)
    }

    /// Empties the file, to write it as the work goes on. It stays locked until it is closed.
    pub(super) fn open_emptied(self) -> Result<File, WriteError> {
        let emptied = |file: File| file.set_len(0).map(|()| file);
        let with_older_mode = |file: File| match &self.replaced {
            Some(older) => where_supported(file.set_permissions(older.permissions())).map(|()| file),
            None => Ok(file),
        };
        match self.found {
            Found::Nothing => open_locked(&self.target, false).and_then(emptied),
            Found::Reserved => open_locked(&self.target, true).and_then(with_older_mode),
            Found::File(file) => emptied(file),
            Found::GrowingFile => OpenOptions::new().write(true).open(&self.target),
        }
        .map_err(|error| WriteError::new(&self.path, error))
    }

    /// Takes over the contents of a finished file, which is then deleted.
    pub fn adopt(self, finished: &Path) -> Result<PathBuf, WriteError> {
        let path = self.save(|out| io::copy(&mut File::open(finished)?, out).map(drop))?;
        std::fs::remove_file(finished).map_err(|error| WriteError::new(finished, error))?;
        Ok(path)
    }

    /// Takes an older file's contents away now, because they would no longer be true.
    pub fn discard_contents(&mut self) -> Result<(), WriteError> {
        let Found::File(file) = &self.found else { return Ok(()) };
        if self.has_other_names() || std::fs::remove_file(&self.target).is_err() {
            return file.set_len(0).map_err(|error| WriteError::new(&self.path, error));
        }
        self.found = Found::Nothing;
        Ok(())
    }

    /// Writes the file in one go, and returns its path. An older one is replaced only once the new one is whole.
    pub fn save(self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<PathBuf, WriteError> {
        let path = self.path.clone();
        self.replace(write).map_err(|error| WriteError::new(&path, error)).map(|()| path)
    }

    fn replace(self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let fill = |file: &File| {
            let mut out = BufWriter::new(file);
            write(&mut out).and_then(|()| out.flush())
        };
        let draft = match (&self.found, self.has_other_names()) {
            (Found::GrowingFile, _) => return fill(&OpenOptions::new().write(true).open(&self.target)?),
            (Found::File(_), true) => None,
            (Found::File(_), false) => self.draft().ok(),
            _ => Some(self.draft()?),
        };
        match (draft, self.found) {
            // A rename would part the file from its hard links, or its folder takes no new file.
            (None, Found::File(mut file)) => {
                let mut draft = scratch_file()?;
                fill(&draft).and_then(|()| draft.rewind())?;
                overwrite(&mut file, &mut draft)
            }
            (draft, found) => {
                let draft = draft.expect("only an existing file goes without one");
                fill(draft.file()).and_then(|()| sync(draft.file()))?;
                let may_replace = !matches!(found, Found::Reserved);
                // Windows cannot replace a file that is open.
                drop(found);
                if may_replace { draft.replace(&self.target) } else { draft.keep_as_new(&self.target) }
            }
        }
    }

    /// An empty file beside the target, which is deleted unless it is kept.
    fn draft(&self) -> io::Result<Draft> {
        let folder = self.target.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."));
        let draft = Draft::new_in(folder)?;
        if let Some(replaced) = &self.replaced {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                if matches!(self.found, Found::File(_) | Found::Nothing) {
                    where_supported(fchown(draft.file(), Some(replaced.uid()), Some(replaced.gid())))?;
                }
            }
            where_supported(draft.file().set_permissions(replaced.permissions()))?;
        }
        Ok(draft)
    }

    fn has_other_names(&self) -> bool {
        #[cfg(unix)]
        return self.replaced.as_ref().is_some_and(|it| std::os::unix::fs::MetadataExt::nlink(it) > 1);
        #[cfg(not(unix))]
        false
    }
}

/// A temporary file without a name. If none can be made, the error names the folder.
pub fn scratch_file() -> io::Result<File> {
    tempfile::tempfile().map_err(|error| {
        let folder = std::env::temp_dir();
        io::Error::other(format!(
            "the folder for temporary files, {} (TMPDIR), cannot be used: {error}",
            folder.display()
        ))
    })
}

/// Copies `draft` over `file`. What makes the file longer goes first, so that a full disk leaves the older contents.
fn overwrite(file: &mut File, draft: &mut File) -> io::Result<()> {
    let (older_bytes, bytes) = (file.metadata()?.len(), draft.metadata()?.len());
    let mut copy = |start: u64, end: u64| {
        draft.seek(SeekFrom::Start(start)).and(file.seek(SeekFrom::Start(start)))?;
        let copied = io::copy(&mut Read::take(&mut *draft, end.saturating_sub(start)), file).and_then(|_| sync(file));
        copied.inspect_err(|_| _ = file.set_len(older_bytes))
    };
    copy(older_bytes, bytes).and_then(|()| copy(0, older_bytes.min(bytes)))?;
    file.set_len(bytes).and_then(|()| sync(file))
}

/// Opens a file to write, and keeps other runs, but no reader, away from it.
fn open_locked(path: &Path, must_be_new: bool) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.write(true).create(true).create_new(must_be_new);
    // A lock on Windows would keep readers out too. 1 is `FILE_SHARE_READ`.
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, 1);
    let file = options.open(path)?;
    // Any other error means that the file system has no locks.
    if cfg!(unix) && matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock)) {
        return Err(io::Error::other("another run is writing it"));
    }
    Ok(file)
}

/// The absolute path at the end of any links, where a file need not exist yet.
pub(super) fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let Some((folder, name)) = path.parent().zip(path.file_name()) else { break };
        let folder = folder.canonicalize()?;
        match path.read_link() {
            Ok(target) => path = folder.join(target),
            Err(_) => return Ok(folder.join(name)),
        }
    }
    Err(io::Error::other("the path does not lead to a file"))
}
