//! The progress bar, and Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::Failure;
use crate::memory::Budget;
use crate::progress::Progress;
use crate::scene::Loading;
use crate::toml_file::FileError;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// The first Ctrl-C ends the job after its current frame, with its files whole. A second ends it at once.
pub fn catch_interrupts() {
    // Without a handler, Ctrl-C still ends the program.
    _ = ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Relaxed) {
            std::process::exit(130);
        }
    });
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Relaxed)
}

/// Shows only on a terminal.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{msg:10} {bar:30} {pos}/{len}").expect("the template is valid");
        Self(ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear))
    }
}

impl Progress for Bar {
    fn report(&mut self, phase: &'static str, done: u64, of: u64) -> bool {
        if self.0.length() != Some(of) || self.0.message() != phase {
            self.0.set_length(of);
            self.0.set_message(phase);
        }
        self.0.set_position(done);
        !is_interrupted()
    }
}

/// Reads a file that may name point clouds, under a bar. Stopping that is no fault of the file.
pub fn load<T>(budget: &Budget, read: impl FnOnce(&mut Loading) -> Result<T, FileError>) -> Result<T, Failure> {
    let outcome = read(&mut Loading { budget, progress: &mut Bar::new() });
    outcome.map_err(|error| if is_interrupted() { Failure::Interrupted } else { error.into() })
}
