//! Child processes that cannot outlive their owner, and take their own children with them.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use crate::error::{AdviseError, Advised};

/// Called often during a long wait. Returns whether to go on.
pub type GoOn<'a> = &'a mut dyn FnMut() -> bool;

const MAX_OUTPUT_BYTES: u64 = 16 << 20;

pub struct ProcessGroup(Child);

impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        #[cfg(target_os = "linux")]
        #[allow(unsafe_code)]
        // SAFETY: the closure makes one system call, and allocates nothing.
        unsafe {
            use rustix::process::{Signal, set_parent_process_death_signal};
            let end_with_us = || Ok(set_parent_process_death_signal(Some(Signal::KILL))?);
            std::os::unix::process::CommandExt::pre_exec(command, end_with_us);
        }
        command.spawn().map(Self)
    }

    /// Waits for a moment at most.
    pub fn poll(&mut self, pause: Duration) -> io::Result<Option<ExitStatus>> {
        std::thread::sleep(pause);
        self.0.try_wait()
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process_group};
            _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        }
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// What a tool printed, on either stream.
pub struct Printed {
    pub succeeded: bool,
    pub text: String,
}

/// Runs the commands, as many at once as there are cores. `missing` describes one that cannot be started.
pub fn run_all(
    commands: impl IntoIterator<Item = Command>,
    missing: impl Fn(io::Error) -> AdviseError,
    go_on: GoOn,
) -> Advised<Vec<Printed>> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let (mut waiting, mut running, mut finished) = (commands.into_iter().enumerate(), Vec::new(), Vec::new());
    loop {
        for (number, mut command) in waiting.by_ref().take(cores - running.len()) {
            let output = tempfile::tempfile().map_err(AdviseError::NoTemporaryFolder)?;
            command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output.try_clone()?);
            running.push((number, ProcessGroup::spawn(&mut command).map_err(&missing)?, output));
        }
        if running.is_empty() {
            finished.sort_by_key(|&(number, _)| number);
            return Ok(finished.into_iter().map(|(_, printed)| printed).collect());
        }
        if !go_on() {
            return Err(AdviseError::Stopped);
        }
        for place in (0..running.len()).rev() {
            if let Some(status) = running[place].1.poll(Duration::from_millis(2))? {
                let (number, _, mut output) = running.swap_remove(place);
                output.rewind()?;
                finished.push((number, Printed { succeeded: status.success(), text: read_start(output)? }));
            }
        }
    }
}

/// As much of a file as is worth comparing or showing.
pub fn read_start(file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Output of another program, without the codes that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace('\r', "").replace(|letter: char| letter.is_control() && !matches!(letter, '\n' | '\t'), "\u{fffd}")
}
