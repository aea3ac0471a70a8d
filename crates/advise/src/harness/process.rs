//! Child processes that cannot outlive their owner, and take their own children with them.

use std::io::{self, PipeReader, Read};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::time::Duration;

use super::error::{HarnessError, Result};

/// Called often during a long wait. Returns whether to go on.
pub type GoOn<'a> = &'a mut dyn FnMut() -> bool;

pub const POLL_PERIOD: Duration = Duration::from_millis(50);
/// More messages than this from one compiler are dropped.
const MAX_OUTPUT_BYTES: u64 = 16 << 20;

pub struct ProcessGroup(Child);

impl ProcessGroup {
    /// Returns the process, and its standard output and error as one stream.
    pub fn spawn(mut command: Command, stdin: Stdio) -> io::Result<(Self, PipeReader)> {
        let (output, writer) = io::pipe()?;
        command.stdin(stdin).stdout(writer.try_clone()?).stderr(writer);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        Ok((Self(command.spawn()?), output))
    }

    pub fn stdin(&mut self) -> &mut ChildStdin {
        self.0.stdin.as_mut().expect("it was started with a pipe")
    }

    pub fn status(&mut self) -> io::Result<Option<ExitStatus>> {
        self.0.try_wait()
    }

    /// Waits for the end. Returns whether it succeeded, and all that it printed.
    pub fn finish(mut self, mut output: PipeReader, go_on: GoOn) -> Result<(bool, String)> {
        let reader = std::thread::spawn(move || {
            let mut bytes = Vec::new();
            (&mut output).take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
            io::copy(&mut output, &mut io::sink()).map(|_| String::from_utf8_lossy(&bytes).into_owned())
        });
        loop {
            if let Some(status) = self.status()?.filter(|_| reader.is_finished()) {
                return Ok((status.success(), reader.join().expect("reading does not panic")?));
            }
            if !go_on() {
                return Err(HarnessError::Stopped);
            }
            std::thread::sleep(POLL_PERIOD / 5);
        }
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

/// Output of another program, without the codes that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace('\r', "").replace(|letter: char| letter.is_control() && !matches!(letter, '\n' | '\t'), "\u{fffd}")
}
