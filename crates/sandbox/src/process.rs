//! A running process and what it prints. Dropping it ends the process and all that it has started.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

/// Only this much is kept of the start of each stream, and of the text files that a program writes.
pub const MAX_TEXT_BYTES: u64 = 16 << 20;

pub struct Process {
    child: Child,
    /// Its standard output and error. They are files and not pipes, so that no reader disturbs a timed program.
    outputs: [File; 2],
    discarded_bytes: u64,
}

impl Process {
    /// The `outputs` must be open for appending, so that they can be cut back while the process writes.
    pub(crate) fn spawn(mut command: Command, outputs: [File; 2]) -> io::Result<Self> {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let child = command.stdout(outputs[0].try_clone()?).stderr(outputs[1].try_clone()?).spawn()?;
        Ok(Self { child, outputs, discarded_bytes: 0 })
    }

    /// Waits for `pause`, and discards the output that is past the limit.
    pub fn poll(&mut self, pause: Duration) -> io::Result<Option<ExitStatus>> {
        std::thread::sleep(pause);
        for output in &self.outputs {
            if let Some(excess @ 1..) = output.metadata()?.len().checked_sub(MAX_TEXT_BYTES) {
                output.set_len(MAX_TEXT_BYTES)?;
                self.discarded_bytes += excess;
            }
        }
        self.child.try_wait()
    }

    pub fn discarded_bytes(&self) -> u64 {
        self.discarded_bytes
    }

    /// Ends the process, and returns the start of its standard output and of its standard error.
    pub fn output(mut self) -> io::Result<[String; 2]> {
        self.end();
        let [output, errors] = self.outputs.each_mut().map(|file| file.rewind().and_then(|()| read_start(file)));
        Ok([output?, errors?])
    }

    fn end(&mut self) {
        crate::kernel::end(&mut self.child);
        _ = self.child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

pub fn read_start(file: &File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.take(MAX_TEXT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
