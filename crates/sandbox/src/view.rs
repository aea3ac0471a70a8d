//! The user's folder as a program sees it: as it is at the start of every run, and writable.
//!
//! An overlay mount gives that without copying. Where there can be none, the program runs in a private copy.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use crate::copy::{PrivateCopy, remove_changes};
use crate::process::Process;
use crate::{Rights, Sandbox, kernel};

pub struct FolderView {
    sandbox: Arc<Sandbox>,
    /// Where the program starts.
    directory: PathBuf,
    rights: Rights,
    /// Empty if there are overlays.
    copy: PrivateCopy,
}

/// These are in the sandbox's folder. What the program writes to the first is compared between runs.
const WRITTEN: &str = "written";
const SCRATCH: &str = "scratch";

/// Where an overlay keeps its changes, and its work folder, from the sandbox's folder.
pub fn overlay_folders(number: usize) -> [String; 2] {
    [WRITTEN, SCRATCH].map(|parent| format!("{parent}/overlay{number}"))
}

impl FolderView {
    /// `folder` is canonical. Without one, the program runs in an empty folder.
    pub fn new(sandbox: &Arc<Sandbox>, folder: Option<&Path>) -> io::Result<Self> {
        let copy = PrivateCopy::empty(sandbox.path(WRITTEN));
        let mut view =
            Self { sandbox: sandbox.clone(), directory: sandbox.path(WRITTEN), rights: Rights::default(), copy };
        let Some(folder) = folder else { return Ok(view) };
        (view.directory, view.rights.overlays) = (folder.into(), kernel::overlays_for(folder, sandbox.confinement));
        view.restore()?;
        if view.rights.overlays.is_empty() || !sandbox.can_start(&view.rights) {
            view.rights.overlays.clear();
            view.directory = view.copy.include(folder, &sandbox.folder);
        }
        view.take_written_text()?;
        Ok(view)
    }

    /// Whether the program runs in a copy, so that an absolute path leads to a file that it cannot write.
    pub fn is_copy(&self) -> bool {
        self.rights.overlays.is_empty() && self.sandbox.confinement.is_some()
    }

    /// The first file or folder that was too much to copy. The program finds a link to it, and cannot write there.
    pub fn first_not_copied(&self) -> Option<&Path> {
        self.copy.first_not_copied.as_deref()
    }

    fn restore(&mut self) -> io::Result<()> {
        let overlays = (0..self.rights.overlays.len()).flat_map(overlay_folders);
        for folder in overlays.chain([WRITTEN, SCRATCH].map(String::from)) {
            fs::create_dir_all(self.sandbox.path(folder))?;
        }
        self.copy.fill()
    }

    /// Call [`Self::take_written_text`] after each run.
    pub fn start(&mut self, mut command: Command, input: Stdio) -> io::Result<Process> {
        self.restore()?;
        command.current_dir(&self.directory).env("PWD", &self.directory).env("TMPDIR", self.sandbox.path(SCRATCH));
        let outputs = [self.sandbox.new_output()?, self.sandbox.new_output()?];
        self.sandbox.start(command, &self.rights, input, outputs)
    }

    /// Undoes what the last run wrote. Returns the contents of the text files among that, in the order of their paths.
    pub fn take_written_text(&mut self) -> io::Result<String> {
        let mut text = String::new();
        remove_changes(&self.sandbox.path(WRITTEN), &|path, facts| self.copy.is_unchanged(path, facts), &mut text)?;
        remove_changes(&self.sandbox.path(SCRATCH), &|_, _| false, &mut String::new())?;
        Ok(text)
    }
}
