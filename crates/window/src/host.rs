//! What a session needs of the desktop or the page that runs it.

use std::path::Path;
use std::sync::Arc;

use stridelab_lab::recording::{Heading, Recording, Row, Summary};
use stridelab_lab::screen::Screen;
use stridelab_memory::Budget;
use stridelab_report::output::{Ending, WriteError};
use stridelab_sim::settings::Settings;

use crate::render::GpuError;
use crate::ui::Event;

pub type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

pub struct NamedFile {
    pub name: String,
    pub bytes: Vec<u8>,
}

pub trait Host: Send {
    /// Hands the user a new file whose name starts with `stem`. Returns a sentence that says where it went.
    fn save(&self, stem: &str, extension: &str, bytes: &[u8]) -> Fallible<String>;

    /// The same for files that belong together, which go into a new folder or an archive.
    fn save_all(&self, stem: &str, files: &[NamedFile]) -> Fallible<String>;

    /// The same for a recording, which grows frame by frame.
    fn record(&self, stem: &str) -> Fallible<Box<dyn RecordingSink>>;

    /// A place to draw under these settings, apart from the window.
    fn open_screen(&self, all_settings: &[Settings], budget: &Budget) -> Result<Screen, GpuError>;

    /// The settings that a picture of the scene is saved under.
    fn screenshot_settings(&self, running: Settings) -> Settings {
        running
    }

    /// Sees each event on its way to the panels.
    fn notice(&self, _event: &Event) {}

    /// A batch of events is waiting for the front.
    fn wake(&self) {}

    /// Why this file is not for the window, if the host knows it as another kind.
    fn refusal_of(&self, _name: &str) -> Option<String> {
        None
    }

    /// Whether the user has asked from outside the window for it to end.
    fn is_interrupted(&self) -> bool {
        false
    }

    /// These two enclose the timed part of each frame.
    fn begin_frame(&self) {}
    fn end_frame(&self, _has_sent_picture: bool) {}
}

/// Where the rows of one recording go.
pub trait RecordingSink: Send {
    fn path(&self) -> &Path;

    fn push(&mut self, heading: &Arc<Heading>, row: Row) -> Result<(), WriteError>;

    /// Returns a sentence that says where the `frames`, as in "20 frames", went.
    fn finish(
        self: Box<Self>,
        frames: &str,
        ending: Ending,
        summarise: &dyn Fn(&Recording) -> Summary,
    ) -> Result<String, WriteError>;
}
