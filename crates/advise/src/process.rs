//! Runs compilers and other tools in the sandbox.

use std::io;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use stridelab_sandbox::{Rights, Sandbox};

use crate::error::{AdviseError, Advised};

/// Called often during a long wait. Returns whether to go on.
pub type GoOn<'a> = &'a mut dyn FnMut() -> bool;

pub fn open_sandbox(is_confined: bool) -> Advised<Arc<Sandbox>> {
    if cfg!(windows) {
        return Err(AdviseError::Unsupported);
    }
    let mut sandbox = Sandbox::new().map_err(AdviseError::NoTemporaryFolder)?;
    if is_confined && !sandbox.confine() { Err(AdviseError::CannotConfine) } else { Ok(Arc::new(sandbox)) }
}

/// What a tool printed, on either stream.
pub struct Printed {
    pub succeeded: bool,
    pub text: String,
}

/// Runs the commands, as many at once as there are cores.
pub fn run_all(
    sandbox: &Sandbox,
    rights: &Rights,
    commands: impl IntoIterator<Item = Command>,
    go_on: GoOn,
) -> Advised<Vec<Printed>> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let (mut waiting, mut running, mut finished) = (commands.into_iter().enumerate(), Vec::new(), Vec::new());
    loop {
        for (number, mut command) in waiting.by_ref().take(cores - running.len()) {
            // Messages are read in English, and ccache could not write its cache.
            command.env("LC_ALL", "C").env("CCACHE_DISABLE", "1");
            let program = command.get_program().to_string_lossy().into_owned();
            let missing = |error: io::Error| AdviseError::NoCompiler { program, error };
            running.push((number, sandbox.start_tool(command, rights).map_err(missing)?));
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
                let (number, process) = running.swap_remove(place);
                let [text, _] = process.output()?;
                finished.push((number, Printed { succeeded: status.success(), text }));
            }
        }
    }
}

/// Output of another program, without the codes that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace('\r', "").replace(|letter: char| letter.is_control() && !matches!(letter, '\n' | '\t'), "\u{fffd}")
}
