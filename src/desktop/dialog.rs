//! Asks which file to open.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

const NO_DIALOG: &str = "No file dialog could be opened. Install zenity or an XDG desktop portal, or else drop the file on the \
                         window, or name it on the command line.";

/// rfd answers a dialog that could not open as it does one that was cancelled, and only logs the difference.
struct DialogLog(AtomicBool);

static DIALOG_LOG: DialogLog = DialogLog(AtomicBool::new(false));

impl log::Log for DialogLog {
    fn enabled(&self, about: &log::Metadata) -> bool {
        about.target().starts_with("rfd")
    }

    fn log(&self, record: &log::Record) {
        self.0.fetch_or(self.enabled(record.metadata()), Relaxed);
    }

    fn flush(&self) {}
}

/// Call it on the main thread, as macOS demands. The answer is awaited on another, so the window goes on.
pub fn browse(answer: impl FnOnce(Result<&Path, &'static str>) + Send + 'static) {
    _ = log::set_logger(&DIALOG_LOG);
    log::set_max_level(log::LevelFilter::Error);
    let kinds = ["toml", "ply", "csv", "TOML", "PLY", "CSV"];
    let dialog =
        rfd::AsyncFileDialog::new().add_filter("Scenes, point clouds, experiments and recordings", &kinds).pick_file();
    std::thread::spawn(move || match (pollster::block_on(dialog), DIALOG_LOG.0.swap(false, Relaxed)) {
        (Some(file), _) => answer(Ok(file.path())),
        (None, true) => answer(Err(NO_DIALOG)),
        (None, false) => {}
    });
}
