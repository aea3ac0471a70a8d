//! What the desktop does for the session: files on disk, adapters of its own, and turns at the cores.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stridelab_lab::recording::{Heading, Recorder, Recording, RecordingFiles, Row, Summary};
use stridelab_lab::screen::Screen;
use stridelab_memory::Budget;
use stridelab_report::output::{Ending, OutputFile, WriteError};
use stridelab_sim::settings::Settings;
use stridelab_window::render::GpuError;
use stridelab_window::{Fallible, Host, NamedFile, RecordingSink};
use winit::event_loop::EventLoopProxy;

use super::DesktopOptions;
use super::paint_gate::PaintGate;

pub struct Desktop {
    pub options: DesktopOptions,
    pub paint_gate: PaintGate,
    pub proxy: EventLoopProxy<()>,
}

/// Tries `claim` in the current folder, and then in the user's own. An app that a desktop starts may find itself in
/// the root folder, which is no place for a user's files even where it can be written.
fn in_a_writable_folder<T>(claim: impl Fn(&Path) -> Result<T, WriteError>) -> Result<T, WriteError> {
    let (current, home) = (std::env::current_dir().ok().filter(|it| it.parent().is_some()), std::env::home_dir());
    let folders = [current, home.as_ref().map(|home| home.join("Documents")), home].into_iter().flatten();
    folders.map(|folder| claim(&folder)).find(Result::is_ok).unwrap_or_else(|| claim(&std::env::temp_dir()))
}

/// Makes `stem-N` for the first `N` that is free.
fn new_folder(parent: &Path, stem: &str) -> Result<PathBuf, WriteError> {
    let mut attempts =
        (1..).map(|number| parent.join(format!("{stem}-{number}"))).map(|it| std::fs::create_dir(&it).map(|()| it));
    let is_taken =
        |made: &io::Result<_>| made.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists);
    attempts
        .find(|made| !is_taken(made))
        .expect("a folder holds finitely many")
        .map_err(|error| WriteError::new(parent, error))
}

impl Host for Desktop {
    fn save(&self, stem: &str, extension: &str, bytes: &[u8]) -> Fallible<String> {
        let [file] = in_a_writable_folder(|folder| OutputFile::numbered(folder, stem, [extension]))?;
        Ok(format!("Saved {}", file.save(|out| out.write_all(bytes))?.display()))
    }

    fn save_all(&self, stem: &str, files: &[NamedFile]) -> Fallible<String> {
        let folder = in_a_writable_folder(|parent| new_folder(parent, stem))?;
        for file in files {
            OutputFile::prepare(&folder.join(&file.name))?.save(|out| out.write_all(&file.bytes))?;
        }
        Ok(format!("Saved {} files in {}", files.len(), folder.display()))
    }

    fn record(&self, stem: &str) -> Fallible<Box<dyn RecordingSink>> {
        let files = in_a_writable_folder(|folder| RecordingFiles::numbered(folder, stem))?;
        Ok(Box::new(OnDisk(Recorder::start(files)?)))
    }

    fn open_screen(&self, all_settings: &[Settings], budget: &Budget) -> Result<Screen, GpuError> {
        crate::pictures::open_screen(all_settings, self.options.adapter.as_deref(), budget)
    }

    fn wake(&self) {
        _ = self.proxy.send_event(());
    }

    fn refusal_of(&self, name: &str) -> Option<String> {
        (self.options.refusal_of)(name)
    }

    fn is_interrupted(&self) -> bool {
        (self.options.is_interrupted)()
    }

    fn begin_frame(&self) {
        self.paint_gate.begin_step();
    }

    fn end_frame(&self, has_sent_picture: bool) {
        self.paint_gate.end_step(has_sent_picture);
    }
}

pub struct OnDisk(pub Recorder);

impl RecordingSink for OnDisk {
    fn path(&self) -> &Path {
        self.0.path()
    }

    fn push(&mut self, heading: &Arc<Heading>, row: Row) -> Result<(), WriteError> {
        self.0.push(heading, row)
    }

    fn finish(
        self: Box<Self>,
        frames: &str,
        ending: Ending,
        summarise: &dyn Fn(&Recording) -> Summary,
    ) -> Result<String, WriteError> {
        let replaced = self.0.spared().filter(|_| ending == Ending::Complete);
        let path = replaced.map_or_else(|| self.0.path().to_owned(), |spared| spared.older);
        self.0.finish(ending, summarise)?;
        Ok(format!("Saved {frames} to {}, with a summary beside it", path.display()))
    }
}
