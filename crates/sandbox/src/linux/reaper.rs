//! A process between us and each command, which ends all the command's descendants.
//!
//! It is a subreaper, so a descendant that is orphaned becomes its child, even after `setsid`. It acts when the command
//! ends, when we tell it to, and when we die by any signal. Then it ends as the command did.

use std::fs::File;
use std::io::{self, Read};
use std::process::Child;
use std::ptr::null_mut;

use libc::{SIGKILL, SIGTERM, c_int, pid_t};

use super::{checked, open};

/// So that a program which writes without end cannot fill the disk with one file.
const MAX_FILE_BYTES: libc::rlim_t = 1 << 31;

/// Call it after `fork`. It returns in a new child, and the calling process becomes that child's reaper.
pub fn fork_below_reaper(owner: u32) -> io::Result<()> {
    // SAFETY: this process has one thread. Each pointer is to a local of the type that its call expects, or to a text
    // that ends in a zero, and zero bytes are a valid `sigset_t` and `rlimit`.
    unsafe {
        let (mut all, mut before, mut limit): (_, _, libc::rlimit) = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::sigprocmask(libc::SIG_BLOCK, &all, &mut before);
        checked(libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1))?;
        checked(libc::prctl(libc::PR_SET_PDEATHSIG, SIGTERM))?;
        // Under our name, `killall -9` would end the reaper with us.
        libc::prctl(libc::PR_SET_NAME, c"advise-reaper".as_ptr());
        if libc::getppid() as u32 != owner {
            libc::_exit(1);
        }
        for (resource, most) in [(libc::RLIMIT_CORE, 0), (libc::RLIMIT_FSIZE, MAX_FILE_BYTES)] {
            libc::getrlimit(resource, &mut limit);
            libc::setrlimit(resource, &libc::rlimit { rlim_cur: limit.rlim_cur.min(most), ..limit });
        }
        match checked(libc::fork())? {
            0 => {
                libc::setpgid(0, 0);
                libc::prctl(libc::PR_SET_PDEATHSIG, SIGKILL);
                checked(libc::sigprocmask(libc::SIG_SETMASK, &before, null_mut())).map(drop)
            }
            command => reap(command, &all),
        }
    }
}

fn reap(command: pid_t, signals: &libc::sigset_t) -> ! {
    // SAFETY: as above. This never returns, so no owner of a descriptor that it closes will use that again.
    unsafe {
        // `spawn` waits until one of these is closed.
        (0..1024).for_each(|file| _ = libc::close(file));
        let (mut status, mut last): (Option<c_int>, c_int) = (None, 0);
        while status.is_none() && libc::sigwaitinfo(signals, null_mut()) != SIGTERM {
            while let ended @ 1.. = libc::waitpid(-1, &mut last, libc::WNOHANG) {
                status = status.or((ended == command).then_some(last));
            }
        }
        libc::killpg(command, SIGKILL);
        while let Some(child) = first_child() {
            libc::kill(child, SIGKILL);
            libc::waitpid(child, &mut last, 0);
        }
        let status = status.unwrap_or(SIGKILL);
        if libc::WIFSIGNALED(status) {
            libc::signal(libc::WTERMSIG(status), libc::SIG_DFL);
            libc::sigprocmask(libc::SIG_UNBLOCK, signals, null_mut());
            libc::raise(libc::WTERMSIG(status));
        }
        libc::_exit(libc::WEXITSTATUS(status))
    }
}

fn first_child() -> Option<pid_t> {
    let mut text = [0; 16];
    let len = File::from(open(c"/proc/thread-self/children", libc::O_RDONLY).ok()?).read(&mut text).ok()?;
    str::from_utf8(&text[..len]).ok()?.split_once(' ')?.0.parse().ok()
}

pub fn end(reaper: &mut Child) {
    if let Ok(None) = reaper.try_wait() {
        // SAFETY: the call takes no pointer. The id is still the reaper's, since nobody has waited for that.
        unsafe { libc::kill(reaper.id() as pid_t, SIGTERM) };
    }
}
