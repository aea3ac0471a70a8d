//! Confinement on Linux. It is set up between `fork` and `exec`, where nothing may allocate, so all is prepared before.
#![allow(unsafe_code)]

mod mounts;
mod reaper;

use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

use self::mounts::Mounts;
pub use self::reaper::end;
use crate::Rights;

/// The first version that governs truncation, from Linux 6.2.
const LANDLOCK: ABI = ABI::V3;
const WRITABLE_DEVICES: [&CStr; 3] = [c"/dev/null", c"/dev/zero", c"/dev/full"];

#[derive(Clone, Copy, PartialEq)]
pub enum Confinement {
    /// A mount namespace in which all is read-only, and Landlock too if there is that.
    Mounts,
    /// Landlock, and a filter for the calls that it does not govern. It needs no namespace.
    Landlock,
}

impl Confinement {
    pub const ALL: [Self; 2] = [Self::Mounts, Self::Landlock];
}

pub fn overlays_for(folder: &Path, confinement: Option<Confinement>) -> Vec<PathBuf> {
    if confinement == Some(Confinement::Mounts) { mounts::overlays_for(folder) } else { Vec::new() }
}

pub fn prepare(mut command: Command, way: Option<Confinement>, sandbox: &Path, rights: &Rights) -> io::Result<Command> {
    let mounts = (way == Some(Confinement::Mounts)).then(|| Mounts::new(&command, sandbox, rights)).transpose()?;
    let filter = (way == Some(Confinement::Landlock) && !rights.sets_modes)
        .then(metadata_filter)
        .transpose()
        .map_err(io::Error::other)?;
    let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let mut ruleset = match (way, ruleset.handle_access(AccessFs::from_write(LANDLOCK)).and_then(Ruleset::create)) {
        (Some(Confinement::Landlock), Err(error)) => return Err(io::Error::other(error)),
        (way, ruleset) => way.and(ruleset.ok()),
    };
    let folders = rights.caches.iter().chain(&rights.overlays).map(PathBuf::as_path).chain([sandbox]);
    let (folders, owner) = (Vec::from_iter(folders.map(c_path)), std::process::id());
    let set_up = move || {
        reaper::fork_below_reaper(owner)?;
        mounts.iter().try_for_each(Mounts::enter)?;
        ruleset.take().map_or(Ok(()), |ruleset| restrict(ruleset, &folders))?;
        filter.iter().try_for_each(|filter| seccompiler::apply_filter(filter).map_err(|_| io::Error::last_os_error()))
    };
    // SAFETY: `set_up` makes only system calls. It takes no lock, and neither allocates nor frees.
    unsafe { command.pre_exec(set_up) };
    Ok(command)
}

/// The folders are opened only now, since a rule for a folder does not hold for what is then mounted on it.
fn restrict(mut ruleset: RulesetCreated, folders: &[CString]) -> io::Result<()> {
    let folders = folders.iter().map(|path| (&**path, AccessFs::from_write(LANDLOCK)));
    for (path, access) in folders.chain(WRITABLE_DEVICES.map(|path| (path, AccessFs::WriteFile.into()))) {
        let Ok(file) = open(path, libc::O_PATH) else { continue };
        ruleset = ruleset.add_rule(PathBeneath::new(file, access)).map_err(|_| io::Error::last_os_error())?;
    }
    ruleset.restrict_self().map(drop).map_err(|_| io::Error::last_os_error())
}

/// Landlock lets a file's owner, times and attributes be changed. This makes those calls succeed and do nothing.
fn metadata_filter() -> Result<BpfProgram, seccompiler::BackendError> {
    use libc::*;
    /// `fchmodat2`, `setxattrat`, `removexattrat` and `file_setattr`, which have one number on every architecture.
    const NEWER: [c_long; 4] = [452, 463, 466, 469];
    let mut calls = vec![SYS_fchmod, SYS_fchmodat, SYS_fchown, SYS_fchownat, SYS_utimensat];
    calls.extend([SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr]);
    #[cfg(target_arch = "x86_64")]
    calls.extend([SYS_chmod, SYS_chown, SYS_lchown, SYS_utime, SYS_utimes, SYS_futimesat]);
    let rules = calls.into_iter().chain(NEWER).map(|call| (call, Vec::new())).collect();
    SeccompFilter::new(rules, SeccompAction::Allow, SeccompAction::Errno(0), std::env::consts::ARCH.try_into()?)?
        .try_into()
}

fn c_path(path: &Path) -> CString {
    CString::new(path.as_os_str().as_encoded_bytes()).unwrap_or_default()
}

fn checked<T: Default + PartialOrd>(result: T) -> io::Result<T> {
    if result < T::default() { Err(io::Error::last_os_error()) } else { Ok(result) }
}

fn open(path: &CStr, flags: libc::c_int) -> io::Result<OwnedFd> {
    // SAFETY: the path ends in a zero, and nothing else owns the new descriptor.
    unsafe { checked(libc::open(path.as_ptr(), flags | libc::O_CLOEXEC)).map(|file| OwnedFd::from_raw_fd(file)) }
}
