//! How the process meets signals and the limits of its shell.
#![allow(unsafe_code)]

use std::sync::OnceLock;
use std::time::{Duration, Instant};

static INTERRUPTED_AT: OnceLock<Instant> = OnceLock::new();
/// `timeout` and a closing terminal send their signal twice. A second one this soon is the same request.
const ECHO: Duration = Duration::from_millis(250);

/// Call it before any thread is started.
///
/// Ctrl-C, SIGTERM or SIGHUP ends the job after its current frame, with its files whole. A second ends it at once.
pub fn set_up() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if stridelab_measure::address_limit_bytes().is_some() {
        // Each thread's own arena would take 64 MiB of the addresses that the budget counts on.
        // SAFETY: no other thread is allocating yet.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
    // A write past `ulimit -f` then fails with an error, which gets a message.
    #[cfg(unix)]
    ignore(libc::SIGXFSZ);
    #[cfg(unix)]
    let is_under_nohup = ignore(libc::SIGHUP);
    // Without a handler, Ctrl-C still ends the program.
    _ = ctrlc::set_handler(|| {
        if INTERRUPTED_AT.get_or_init(Instant::now).elapsed() > ECHO {
            stridelab_report::output::exit_without_drafts(130);
        }
    });
    #[cfg(unix)]
    if is_under_nohup {
        ignore(libc::SIGHUP);
    }
}

/// Returns whether the signal was ignored already.
#[cfg(unix)]
fn ignore(signal: libc::c_int) -> bool {
    // SAFETY: ignoring a signal installs no handler, so no code of ours runs in one.
    unsafe { libc::signal(signal, libc::SIG_IGN) == libc::SIG_IGN }
}

pub fn is_interrupted() -> bool {
    INTERRUPTED_AT.get().is_some()
}
