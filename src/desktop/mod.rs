//! The window on a desktop: winit's event loop on the main thread, and the session on a thread of its own.
//!
//! So the panel answers while a frame takes half a second, and the simulation and its recording go on while the window
//! is hidden.

mod canvas;
mod dialog;
mod display;
mod fonts;
mod host;
mod icon;
mod paint_gate;
mod shell;
mod thread;
mod window_size;

use stridelab_lab::recording::{RecordingFiles, Summary};
use stridelab_window::{AppError, Options};
use winit::event_loop::EventLoop;

use self::shell::Shell;

/// What only a desktop's window opens with.
pub struct DesktopOptions {
    /// A part of the name of the adapter to use.
    pub adapter: Option<String>,
    pub record: Option<RecordingFiles>,
    pub is_interrupted: fn() -> bool,
    /// Why a file is not for the window, if it is of another command's kind.
    pub refusal_of: fn(&str) -> Option<String>,
}

/// Runs the window until it closes. If the plan has a number of frames, it closes after them and returns their summary.
pub fn open(options: Options, desktop: DesktopOptions) -> Result<Option<Summary>, AppError> {
    let simulation = options.start()?;
    let event_loop = EventLoop::new().map_err(|error| AppError::NoDisplay(reason(error)))?;
    let mut shell = Shell::new(options, desktop, simulation, event_loop.create_proxy());
    let ran = event_loop.run_app(&mut shell).map_err(|error| AppError::Window(reason(error)));
    shell.finish().and_then(|summary| ran.map(|()| summary))
}

/// winit puts its own source location before the reason.
fn reason(error: impl ToString) -> String {
    let text = error.to_string();
    text.split_once(".rs:").and_then(|(_, rest)| rest.split_once(": ")).map_or(&*text, |(_, it)| it).to_owned()
}
