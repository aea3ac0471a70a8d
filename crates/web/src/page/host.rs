//! What the browser does for the session: files are downloads, and only the window draws on a GPU.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stridelab_lab::recording::{Heading, Recording, Row, RowWriter, Summary};
use stridelab_lab::screen::Screen;
use stridelab_memory::Budget;
use stridelab_report::output::{Ending, WriteError};
use stridelab_sim::settings::{Renderer, Settings};
use stridelab_window::render::GpuError;
use stridelab_window::ui::{Event, Notice, Task};
use stridelab_window::{Fallible, Host, NamedFile, RecordingSink};

use super::browser;

/// A recording is held in memory until it ends. This is over three hours of frames.
const MAX_RECORDING_BYTES: usize = 256 << 20;

pub struct Browser {
    /// Why no GPU draws apart from the window.
    pub lack_of_gpu: String,
}

impl Host for Browser {
    fn save(&self, stem: &str, extension: &str, bytes: &[u8]) -> Fallible<String> {
        let name = format!("{stem}.{extension}");
        browser::download(&name, bytes);
        Ok(format!("Downloaded {name}"))
    }

    /// A page may start only one download unasked.
    fn save_all(&self, stem: &str, files: &[NamedFile]) -> Fallible<String> {
        let mut archive = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
        for file in files {
            archive.start_file(&file.name, zip::write::SimpleFileOptions::default())?;
            archive.write_all(&file.bytes)?;
        }
        self.save(stem, "zip", &archive.finish()?.into_inner())
    }

    fn record(&self, stem: &str) -> Fallible<Box<dyn RecordingSink>> {
        browser::set_unsaved(true);
        Ok(Box::new(Download { name: format!("{stem}.csv").into(), rows: RowWriter::start(Vec::new())? }))
    }

    fn open_screen(&self, all_settings: &[Settings], budget: &Budget) -> Result<Screen, GpuError> {
        match all_settings.iter().any(|settings| settings.renderer == Renderer::Gpu) {
            true => Err(GpuError::Unavailable(self.lack_of_gpu.clone())),
            false => Ok(Screen::on_cpu(budget)),
        }
    }

    fn screenshot_settings(&self, running: Settings) -> Settings {
        Settings { renderer: Renderer::Cpu, ..running }
    }

    fn notice(&self, event: &Event) {
        match event {
            Event::Notice(Notice::Done(text) | Notice::Problem(text)) => browser::announce(text),
            Event::Task(Some(Task { phase: "starting", .. })) => browser::announce("Working…"),
            Event::Result(document) => browser::announce(&format!("Finished: {}", document.title)),
            Event::Measured(..) => browser::announce("The lesson has been measured."),
            Event::Recording(_) => browser::announce("The recording is open."),
            _ => {}
        }
    }
}

struct Download {
    name: PathBuf,
    rows: RowWriter<Vec<u8>>,
}

impl Download {
    fn hand_over(&mut self) -> Result<(), WriteError> {
        self.rows.flush().map_err(|error| WriteError::new(&self.name, error))?;
        browser::download(&self.name.to_string_lossy(), self.rows.written());
        browser::set_unsaved(false);
        Ok(())
    }
}

impl RecordingSink for Download {
    fn path(&self) -> &Path {
        &self.name
    }

    fn push(&mut self, heading: &Arc<Heading>, row: Row) -> Result<(), WriteError> {
        if self.rows.written().len() > MAX_RECORDING_BYTES {
            self.hand_over()?;
            let full = io::Error::other("a page holds no longer recording; the frames so far have been downloaded");
            return Err(WriteError::new(&self.name, full));
        }
        self.rows.push(heading, &row).map_err(|error| WriteError::new(&self.name, error))
    }

    /// A second download would need the user's leave, so there is no summary. `stridelab report` makes one.
    fn finish(
        mut self: Box<Self>,
        frames: &str,
        _: Ending,
        _: &dyn Fn(&Recording) -> Summary,
    ) -> Result<String, WriteError> {
        self.hand_over().map(|()| format!("Downloaded {frames} as {}", self.name.display()))
    }
}
