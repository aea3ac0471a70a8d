//! The window's dealings with files: choosing one, noticing that one has changed, and saving.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant, SystemTime};

use stridelab_input::toml_file::has_extension;
use stridelab_report::output::{OutputFile, WriteError};
use stridelab_sim::Simulation;

use super::tasks::Fallible;
use crate::pictures::{open_screen, write_png, write_slide};
use crate::ui::Keepsake;

const LOOK_PERIOD: Duration = Duration::from_millis(250);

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

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    modified: SystemTime,
    bytes: u64,
}

/// Looks at a path and not at a file, since editors often save by replacing it.
pub struct SceneWatch {
    pub name: String,
    loaded: Option<Stamp>,
    latest: Option<Stamp>,
    looked: Instant,
}

impl SceneWatch {
    /// `None` unless `name` is a scene file.
    pub fn new(name: &str) -> Option<Self> {
        let stamp = Self::stamp(name);
        has_extension(name, "toml").then(|| Self {
            name: name.to_owned(),
            loaded: stamp,
            latest: stamp,
            looked: Instant::now(),
        })
    }

    fn stamp(name: &str) -> Option<Stamp> {
        let facts = std::fs::metadata(name).ok()?;
        Some(Stamp { modified: facts.modified().ok()?, bytes: facts.len() })
    }

    /// True once for each change, when two looks in a row have found the same, so that the save is over.
    pub fn has_changed(&mut self) -> bool {
        if self.looked.elapsed() < LOOK_PERIOD {
            return false;
        }
        self.looked = Instant::now();
        let earlier = std::mem::replace(&mut self.latest, Self::stamp(&self.name));
        self.latest.is_some()
            && self.latest == earlier
            && std::mem::replace(&mut self.loaded, self.latest) != self.latest
    }
}

/// The start of the names of files that are saved from this simulation.
pub fn stem(simulation: &Simulation) -> String {
    format!("stridelab-{}", Path::new(&simulation.scene().name).file_stem().unwrap_or_default().display())
}

/// Tries `claim` in the current folder, and then in the user's own. An app that a desktop starts may find itself in
/// the root folder, which is no place for a user's files even where it can be written.
pub fn in_a_writable_folder<T>(claim: impl Fn(&Path) -> Result<T, WriteError>) -> Result<T, WriteError> {
    let (current, home) = (std::env::current_dir().ok().filter(|it| it.parent().is_some()), std::env::home_dir());
    let folders = [current, home.as_ref().map(|home| home.join("Documents")), home].into_iter().flatten();
    folders.map(|folder| claim(&folder)).find(Result::is_ok).unwrap_or_else(|| claim(&std::env::temp_dir()))
}

pub fn save(keepsake: Keepsake, simulation: &mut Simulation, adapter: Option<&str>) -> Fallible<PathBuf> {
    let (suffix, extension, bytes) = match keepsake {
        Keepsake::Screenshot => ("", "png", screenshot(simulation, adapter)?),
        Keepsake::Scene => ("", "toml", simulation.scene().to_text()?.into_bytes()),
        Keepsake::Svg(slide) => ("-slide", "svg", slide.to_svg().into_bytes()),
        Keepsake::Png(slide) => ("-slide", "png", bytes_of(|out| write_slide(&slide, out))?),
        Keepsake::Page(document) => ("-result", "html", document.to_html(stridelab_lab::timers::about).into_bytes()),
    };
    let [file] =
        in_a_writable_folder(|folder| OutputFile::numbered(folder, &(stem(simulation) + suffix), [extension]))?;
    Ok(file.save(|out| out.write_all(&bytes))?)
}

fn bytes_of(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> Fallible<Vec<u8>> {
    let mut bytes = Vec::new();
    write(&mut bytes)?;
    Ok(bytes)
}

/// On a screen of its own, so that the window's queue and draw limit stay out of it.
fn screenshot(simulation: &mut Simulation, adapter: Option<&str>) -> Fallible<Vec<u8>> {
    let mut screen = open_screen(&[simulation.resolved_settings()], adapter, simulation.budget())?;
    simulation.redraw(&mut screen)?;
    let image = screen.read()?.ok_or("nothing was drawn")?;
    bytes_of(|out| write_png(image, out))
}
