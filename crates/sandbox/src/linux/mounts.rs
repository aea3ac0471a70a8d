//! A mount namespace in which only the sandbox and the overlays can be written. It needs Linux 5.12.

use std::ffi::{CStr, CString};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{c_path, checked, open};
use crate::Rights;
use crate::view::overlay_folders;

/// Programs write to these by name, as `tmpfile` and `shm_open` do.
const SHARED_FOLDERS: [&str; 2] = ["/tmp", "/dev/shm"];

pub struct Mounts {
    sandbox: CString,
    /// Each folder, and the options of its overlay.
    overlays: Vec<(CString, CString)>,
    caches: Vec<CString>,
    directory: CString,
    /// The files that map our user and group to themselves, and their contents.
    identity: [(&'static CStr, String); 3],
}

fn own_ids() -> (u32, u32) {
    // SAFETY: these calls take no argument, and cannot fail.
    unsafe { (libc::geteuid(), libc::getegid()) }
}

/// The folders to put overlays on, so that a program in `folder` can write wherever it is likely to.
///
/// None if `folder` cannot have one: an overlay hides the mounts below it, and cannot copy what another user owns.
pub fn overlays_for(folder: &Path) -> Vec<PathBuf> {
    let mounts = String::from_utf8_lossy(&fs::read("/proc/self/mounts").unwrap_or_default()).into_owned();
    let points = Vec::from_iter(mounts.lines().filter_map(|it| Some(it.split(' ').nth(1)?.replace("\\040", " "))));
    let is_whole = |path: &Path| points.iter().map(Path::new).all(|point| point == path || !point.starts_with(path));
    let is_ours = |path: &Path| path.metadata().is_ok_and(|it| [0, it.uid()].contains(&own_ids().0));
    let shared = SHARED_FOLDERS.map(Path::new).into_iter().filter(|path| path.is_dir() && is_whole(path));
    let fits = |path: &&Path| is_ours(path) && is_whole(path) || shared.clone().any(|it| it == *path);
    let Some(top) = folder.ancestors().take_while(fits).last() else { return Vec::new() };
    shared.clone().filter(|path| !top.starts_with(path)).chain([top]).map(PathBuf::from).collect()
}

impl Mounts {
    pub fn new(command: &Command, sandbox: &Path, rights: &Rights) -> io::Result<Self> {
        let overlays = rights.overlays.iter().enumerate().map(|(number, folder)| {
            let lower = folder.to_string_lossy().replace('\\', "\\\\").replace(',', "\\,").replace(':', "\\:");
            let [upper, work] = overlay_folders(number);
            // `volatile` spares a sync of the whole disk at the end of each run.
            let options = format!("lowerdir={lower},upperdir={upper},workdir={work},userxattr,volatile");
            (c_path(folder), c_path(options.as_ref()))
        });
        let (user, group) = own_ids();
        Ok(Self {
            sandbox: c_path(sandbox),
            overlays: overlays.collect(),
            caches: rights.caches.iter().map(|path| c_path(path)).collect(),
            directory: c_path(&std::path::absolute(command.get_current_dir().unwrap_or(Path::new(".")))?),
            identity: [
                (c"/proc/self/setgroups", "deny".into()),
                (c"/proc/self/uid_map", format!("{user} {user} 1")),
                (c"/proc/self/gid_map", format!("{group} {group} 1")),
            ],
        })
    }

    pub fn enter(&self) -> io::Result<()> {
        // SAFETY: the call takes no pointer, and this process has one thread.
        let unshare = |flags| checked(unsafe { libc::unshare(flags) });
        // Root needs no user namespace, in which it could not read other users' files.
        if unshare(libc::CLONE_NEWNS).is_err() {
            unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNS)?;
            for (path, text) in &self.identity {
                File::from(open(path, libc::O_WRONLY)?).write_all(text.as_bytes())?;
            }
        }
        // This comes first, so that no later mount is seen outside.
        mount(c"", c"/", c"", libc::MS_REC | libc::MS_PRIVATE, c"")?;
        // An overlay may cover the sandbox's path, so from here on the sandbox is reached as the current folder.
        change_folder(&self.sandbox)?;
        self.overlays.iter().try_for_each(|(folder, options)| mount(c"overlay", folder, c"overlay", 0, options))?;
        mount(c".", &self.sandbox, c"", libc::MS_BIND, c"")?;
        self.caches.iter().try_for_each(|cache| mount(cache, cache, c"", libc::MS_BIND, c""))?;
        change_attributes(c"/", libc::AT_RECURSIVE, [libc::MOUNT_ATTR_RDONLY, 0])?;
        for folder in self.overlays.iter().map(|(folder, _)| folder).chain(&self.caches).chain([&self.sandbox]) {
            change_attributes(folder, 0, [0, libc::MOUNT_ATTR_RDONLY])?;
        }
        change_folder(&self.directory)
    }
}

fn change_folder(path: &CStr) -> io::Result<()> {
    // SAFETY: the path ends in a zero.
    checked(unsafe { libc::chdir(path.as_ptr()) }).map(drop)
}

fn mount(source: &CStr, target: &CStr, kind: &CStr, flags: libc::c_ulong, options: &CStr) -> io::Result<()> {
    // SAFETY: each text ends in a zero.
    checked(unsafe { libc::mount(source.as_ptr(), target.as_ptr(), kind.as_ptr(), flags, options.as_ptr().cast()) })
        .map(drop)
}

fn change_attributes(path: &CStr, flags: libc::c_int, [attr_set, attr_clr]: [u64; 2]) -> io::Result<()> {
    let change = libc::mount_attr { attr_set, attr_clr, propagation: 0, userns_fd: 0 };
    let (call, bytes) = (libc::SYS_mount_setattr, size_of_val(&change));
    // SAFETY: the path ends in a zero, and `change` has the size that is given.
    checked(unsafe { libc::syscall(call, libc::AT_FDCWD, path.as_ptr(), flags, &raw const change, bytes) }).map(drop)
}
