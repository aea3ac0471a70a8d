//! Confinement by `sandbox-exec`. A system that lacks it fails the trial, and so cannot confine.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use crate::Rights;

#[derive(Clone, Copy)]
pub struct Confinement;

impl Confinement {
    pub const ALL: [Self; 1] = [Self];
}

pub fn overlays_for(_: &Path, _: Option<Confinement>) -> Vec<PathBuf> {
    Vec::new()
}

pub fn prepare(command: Command, way: Option<Confinement>, sandbox: &Path, rights: &Rights) -> io::Result<Command> {
    if way.is_none() {
        return Ok(command);
    }
    let mut wrapper = Command::new("/usr/bin/sandbox-exec");
    let mut profile =
        "(version 1) (allow default) (deny file-write*) (allow file-write-data (subpath \"/dev\"))".to_owned();
    // Paths are parameters, so that none is read as part of the profile.
    for (number, folder) in
        rights.caches.iter().chain(&rights.overlays).map(PathBuf::as_path).chain([sandbox]).enumerate()
    {
        profile += &format!(" (allow file-write* (subpath (param \"W{number}\")))");
        wrapper.arg("-D").arg(OsString::from_iter([format!("W{number}=").as_ref(), folder.as_os_str()]));
    }
    wrapper.args(["-p", &profile]).arg(command.get_program()).args(command.get_args());
    wrapper.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    wrapper.current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
    Ok(wrapper)
}

/// Ends its process group. A descendant that has left the group cannot be found here.
pub fn end(child: &mut Child) {
    #[cfg(unix)]
    #[allow(unsafe_code)]
    // SAFETY: the call takes no pointer.
    unsafe {
        libc::killpg(child.id() as libc::pid_t, libc::SIGKILL)
    };
    _ = child.kill();
}
