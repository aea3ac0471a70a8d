//! Runs a user's compiler and program so that they change none of the user's files, and leave no process behind.
//!
//! The kernel enforces both, so it does not matter which calls a program makes. It guards against accidents and not
//! against hostile code: a program may still read any file, and use the network.

mod copy;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "macos.rs")]
mod kernel;
mod process;
mod view;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use self::kernel::Confinement;
pub use self::process::Process;
pub use self::view::FolderView;

/// A temporary folder, and processes that can write nowhere else.
pub struct Sandbox {
    folder: PathBuf,
    /// A shell that deletes the folder once its input closes, and so however this process ends.
    janitor: Child,
    confinement: Option<Confinement>,
}

/// What a process may change besides the sandbox's folder.
#[derive(Clone, Default)]
pub struct Rights {
    caches: Vec<PathBuf>,
    /// Whether it needs `chmod`, which Landlock cannot limit to some files.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    sets_modes: bool,
    /// Folders that seem writable. The changes go to the `overlay_folders`.
    overlays: Vec<PathBuf>,
}

impl Rights {
    /// For a tool that downloads into `caches`, and runs programs that it has linked.
    pub fn of_package_manager(caches: impl IntoIterator<Item = PathBuf>) -> Self {
        let caches = caches.into_iter().filter_map(|cache| cache.canonicalize().ok()).collect();
        Self { caches, sets_modes: true, overlays: Vec::new() }
    }
}

impl Sandbox {
    /// Its processes are not confined until [`Self::confine`] has succeeded.
    pub fn new() -> io::Result<Self> {
        const CLEAN_UP: &str = r#"read line; chmod -R u+rwX "$0"; rm -rf "$0" || { sleep 1; rm -rf "$0"; }"#;
        let temporary = tempfile::Builder::new().prefix("stridelab-").tempdir()?;
        let (folder, mut janitor) = (temporary.path().canonicalize()?, Command::new("/bin/sh"));
        janitor.args(["-c", CLEAN_UP]).arg(&folder).current_dir("/");
        janitor.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut janitor, 0);
        let janitor = janitor.spawn()?;
        _ = temporary.keep();
        Ok(Self { folder, janitor, confinement: None })
    }

    /// Takes the first way of confining that works on this system. Returns false if none does.
    pub fn confine(&mut self) -> bool {
        Confinement::ALL.into_iter().any(|confinement| {
            self.confinement = Some(confinement);
            self.can_start(&Rights::default())
        })
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.join(name)
    }

    /// Starts a compiler or the like. Both its streams go to its standard output.
    pub fn start_tool(&self, mut command: Command, rights: &Rights) -> io::Result<Process> {
        command.env("TMPDIR", &self.folder);
        let output = self.new_output()?;
        self.start(command, rights, Stdio::null(), [output.try_clone()?, output])
    }

    fn new_output(&self) -> io::Result<File> {
        Ok(tempfile::Builder::new().append(true).tempfile_in(&self.folder)?.into_file())
    }

    fn start(&self, mut command: Command, rights: &Rights, input: Stdio, outputs: [File; 2]) -> io::Result<Process> {
        command = kernel::prepare(command, self.confinement, &self.folder, rights)?;
        command.stdin(input);
        Process::spawn(command, outputs)
    }

    fn can_start(&self, rights: &Rights) -> bool {
        let trial = || -> io::Result<bool> {
            let (mut command, outputs) = (Command::new("/bin/sh"), [self.new_output()?, self.new_output()?]);
            command.args(["-c", ":"]).current_dir("/");
            let mut process = self.start(command, rights, Stdio::null(), outputs)?;
            loop {
                if let Some(status) = process.poll(Duration::from_millis(1))? {
                    return Ok(status.success());
                }
            }
        };
        trial().unwrap_or(false)
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // Waiting closes its input first.
        _ = self.janitor.wait();
    }
}
