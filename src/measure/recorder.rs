//! Writes a recording as it is made, on a thread of its own and in constant memory.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, channel, sync_channel};
use std::thread::JoinHandle;
use std::time::Duration;

use super::recording::COUNTS;
use super::{FORMAT, Heading, Recording, RecordingError, Row, Summary};
use crate::cost::Timer;
use crate::settings::Key;

/// The writer wakes on a timer and not for each row, so that it seldom takes a core from a timed stage.
const FLUSH_PERIOD: Duration = Duration::from_millis(250);
const MOST_WAITING_ROWS: usize = 4096;

type Entry = (Arc<Heading>, Row);

pub struct Recorder {
    path: PathBuf,
    rows: SyncSender<Entry>,
    /// Wakes the writer early. Dropping it makes the writer finish.
    wake: std::sync::mpsc::Sender<()>,
    writer: Option<JoinHandle<io::Result<()>>>,
}

impl Recorder {
    /// Replaces any file at `path`.
    pub fn create(path: &Path) -> Result<Self, RecordingError> {
        File::create(path).and_then(|file| Self::start(path, file)).map_err(|error| write_error(path, error))
    }

    /// Takes the first `stem-N.csv` in `folder` that overwrites neither a recording nor a summary.
    pub fn create_numbered(folder: &Path, stem: &str) -> Result<Self, RecordingError> {
        for number in 1.. {
            let path = folder.join(format!("{stem}-{number}.csv"));
            if summary_path(&path).exists() {
                continue;
            }
            match OpenOptions::new().write(true).create_new(true).open(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                file => {
                    return file.and_then(|file| Self::start(&path, file)).map_err(|error| write_error(&path, error));
                }
            }
        }
        unreachable!("a folder holds finitely many files")
    }

    fn start(path: &Path, file: File) -> io::Result<Self> {
        let mut csv = csv::Writer::from_writer(file);
        let counts = ["frame"].into_iter().chain(COUNTS).map(String::from);
        let times = Timer::all().map(|timer| format!("{}_ms", timer.name()));
        let rest = Key::all().map(Key::column).chain(["format", "scene", "warmup", "machine"]).map(String::from);
        csv.write_record(counts.chain(times).chain(rest))?;
        csv.flush()?;
        let ((rows, waiting), (wake, woken)) = (sync_channel(MOST_WAITING_ROWS), channel());
        let writer =
            std::thread::Builder::new().name("recorder".into()).spawn(move || write_rows(csv, &waiting, &woken))?;
        Ok(Self { path: path.to_owned(), rows, wake, writer: Some(writer) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Waits only if the disk has fallen thousands of rows behind.
    pub fn push(&mut self, heading: &Arc<Heading>, row: Row) -> Result<(), RecordingError> {
        let sent = self.rows.try_send((heading.clone(), row)).is_ok()
            || self.wake.send(()).is_ok() && self.rows.send((heading.clone(), row)).is_ok();
        if sent { Ok(()) } else { join(self.writer.take(), &self.path) }
    }

    /// Writes the last rows, and then the summary that `summarise` makes of the whole file.
    pub fn finish(self, summarise: impl FnOnce(&Recording) -> Summary) -> Result<Summary, RecordingError> {
        let Self { path, wake, writer, .. } = self;
        drop(wake);
        join(writer, &path)?;
        let (summary, summary_path) = (summarise(&Recording::read(&path)?), summary_path(&path));
        let json = serde_json::to_string_pretty(&summary).expect("a summary has only text keys");
        std::fs::write(&summary_path, json + "\n").map_err(|error| write_error(&summary_path, error))?;
        Ok(summary)
    }
}

fn summary_path(recording: &Path) -> PathBuf {
    recording.with_extension("summary.json")
}

pub(super) fn write_error(path: &Path, error: io::Error) -> RecordingError {
    RecordingError::Write { path: path.to_owned(), error }
}

fn join(writer: Option<JoinHandle<io::Result<()>>>, path: &Path) -> Result<(), RecordingError> {
    let outcome =
        writer.and_then(|writer| writer.join().ok()).unwrap_or(Err(io::Error::other("an earlier write failed")));
    outcome.map_err(|error| write_error(path, error))
}

fn write_rows(mut csv: csv::Writer<File>, waiting: &Receiver<Entry>, woken: &Receiver<()>) -> io::Result<()> {
    loop {
        let is_last = woken.recv_timeout(FLUSH_PERIOD) == Err(RecvTimeoutError::Disconnected);
        for (heading, row) in waiting.try_iter() {
            let counts = [row.frame].into_iter().chain(row.counts()).map(|count| count.to_string());
            let times =
                Timer::all().map(|timer| row.cost.times.ms(timer).map(|ms| format!("{ms:.6}")).unwrap_or_default());
            let settings = row.settings.iter().map(|setting| setting.to_string());
            let warmup = heading.warmup.map(|frames| frames.to_string()).unwrap_or_default();
            let rest =
                [FORMAT.to_string(), as_text(heading.scene.as_deref()), warmup, as_text(heading.machine.as_deref())];
            csv.write_record(counts.chain(times).chain(settings).chain(rest))?;
        }
        csv.flush()?;
        if is_last {
            return Ok(());
        }
    }
}

/// A leading apostrophe keeps a spreadsheet from running a name as a formula. The reader takes it off.
fn as_text(text: Option<&str>) -> String {
    let text = text.unwrap_or_default();
    if text.starts_with(['=', '+', '-', '@', '\'', '\t', '\r', ' ']) { format!("'{text}") } else { text.to_owned() }
}
