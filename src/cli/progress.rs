//! The progress bar.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use stridelab_input::toml_file::FileError;
use stridelab_measure::Progress;
use stridelab_memory::Budget;
use stridelab_scene::Loading;

use super::Failure;
use super::output::note;
use super::process::is_interrupted;

/// Shows only on a terminal.
pub struct TerminalBar {
    bar: ProgressBar,
    /// Whether each phase gets a line where the bar cannot show.
    names_phases: bool,
}

impl TerminalBar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{msg:10} {bar:30} {pos}/{len}").expect("the template is valid");
        let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        Self { bar, names_phases: false }
    }

    /// For a job whose phases are few and long.
    #[cfg(feature = "cli")]
    pub fn naming_phases() -> Self {
        Self { names_phases: true, ..Self::new() }
    }
}

impl Progress for TerminalBar {
    fn report(&mut self, phase: &'static str, done: u64, of: u64) -> bool {
        if self.names_phases && self.bar.is_hidden() && self.bar.message() != phase {
            note(format_args!("{phase}…"));
        }
        if self.bar.length() != Some(of) || self.bar.message() != phase {
            self.bar.set_length(of);
            self.bar.set_message(phase);
        }
        self.bar.set_position(done);
        !is_interrupted()
    }

    fn forecast(&mut self, total: Duration) {
        let seconds = total.as_secs_f64().ceil();
        self.bar.suspend(|| {
            note(format_args!("This will take about {seconds} s: a verdict needs six rounds at this size."))
        });
    }
}

/// Reads a file that may name point clouds, under a bar. Stopping that is no fault of the file.
pub fn load<T>(budget: &Budget, read: impl FnOnce(&mut Loading) -> Result<T, FileError>) -> Result<T, Failure> {
    let mut bar = TerminalBar::new();
    let progress = &mut |done, of| bar.report("reading", done, of);
    let outcome = read(&mut Loading { budget, progress, built_in: crate::built_in::SCENES });
    outcome.map_err(|error| if is_interrupted() { Failure::Interrupted } else { error.into() })
}
