//! Writes a recording as it is made, on a thread of its own, and its summary at the end.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, channel, sync_channel};
use std::thread::JoinHandle;
use std::time::Duration;

use stridelab_report::output::{ClaimError, Claims, Ending, GrowingFile, OutputFile, Spared, WriteError};

use super::{Heading, Recording, Row, RowWriter, Summary};

/// The writer wakes on a timer and not for each row, so that it seldom takes a core from a timed stage.
const FLUSH_PERIOD: Duration = Duration::from_millis(250);
const MAX_WAITING_ROWS: usize = 4096;

type QueuedRow = (Arc<Heading>, Row);

const SUMMARY_EXTENSION: &str = "summary.json";

/// Where a recording and its summary will go.
pub struct RecordingFiles {
    csv: OutputFile,
    summary: OutputFile,
}

impl RecordingFiles {
    pub fn claim(path: &Path, claims: &mut Claims) -> Result<Self, ClaimError> {
        Ok(Self { csv: claims.output(path)?, summary: claims.output(&path.with_extension(SUMMARY_EXTENSION))? })
    }

    /// The first `stem-N.csv` in `folder` that overwrites neither a recording nor a summary.
    pub fn numbered(folder: &Path, stem: &str) -> Result<Self, WriteError> {
        OutputFile::numbered(folder, stem, ["csv", SUMMARY_EXTENSION]).map(|[csv, summary]| Self { csv, summary })
    }
}

/// What the writer hands back: the file, and the rows' times.
struct Written {
    file: File,
    recording: Recording,
}

pub struct Recorder {
    stream: GrowingFile,
    summary: OutputFile,
    /// Where the summary goes if the recording does not replace an older one after all.
    partial_summary: Option<OutputFile>,
    rows: SyncSender<QueuedRow>,
    /// Wakes the writer early. Dropping it makes the writer finish.
    wake: std::sync::mpsc::Sender<()>,
    writer: Option<JoinHandle<io::Result<Written>>>,
}

impl Recorder {
    /// However it ends, no summary is left beside rows that are not its own.
    pub fn start(RecordingFiles { csv, mut summary }: RecordingFiles) -> Result<Self, WriteError> {
        let ((stream, file), partial_summary) = if csv.has_older_contents() {
            let [partial, partial_summary] = csv.partial(["csv", SUMMARY_EXTENSION])?;
            (GrowingFile::start_in_place_of(partial, Some(csv))?, Some(partial_summary))
        } else {
            summary.discard_contents()?;
            (GrowingFile::start(csv)?, None)
        };
        let ((rows, waiting), (wake, woken)) = (sync_channel(MAX_WAITING_ROWS), channel());
        let writer = RowWriter::start(file)
            .and_then(|csv| {
                std::thread::Builder::new().name("recorder".into()).spawn(move || write_rows(csv, &waiting, &woken))
            })
            .map_err(|error| WriteError::new(stream.path(), error))?;
        Ok(Self { stream, summary, partial_summary, rows, wake, writer: Some(writer) })
    }

    pub fn path(&self) -> &Path {
        self.stream.path()
    }

    pub fn spared(&self) -> Option<Spared> {
        self.stream.spared()
    }

    /// Waits only if the disk has fallen thousands of rows behind.
    pub fn push(&mut self, heading: &Arc<Heading>, row: Row) -> Result<(), WriteError> {
        let sent = self.rows.try_send((heading.clone(), row)).is_ok()
            || self.wake.send(()).is_ok() && self.rows.send((heading.clone(), row)).is_ok();
        if sent { Ok(()) } else { join(self.writer.take(), self.stream.path()).map(drop) }
    }

    /// Writes the last rows, and then the summary that `summarise` makes of them all.
    pub fn finish(self, ending: Ending, summarise: impl FnOnce(&Recording) -> Summary) -> Result<Summary, WriteError> {
        let Self { stream, summary: mut file, partial_summary, wake, writer, .. } = self;
        drop(wake);
        let written = join(writer, stream.path())?;
        match partial_summary.filter(|_| ending == Ending::CutShort) {
            Some(partial) => file = partial,
            None => file.discard_contents()?,
        }
        stream.finish(written.file, ending)?;
        let summary = summarise(&written.recording);
        file.save(|out| writeln!(out, "{}", serde_json::to_string_pretty(&summary)?))?;
        Ok(summary)
    }
}

fn join(writer: Option<JoinHandle<io::Result<Written>>>, path: &Path) -> Result<Written, WriteError> {
    let outcome =
        writer.and_then(|writer| writer.join().ok()).unwrap_or(Err(io::Error::other("an earlier write failed")));
    outcome.map_err(|error| WriteError::new(path, error))
}

fn write_rows(mut csv: RowWriter<File>, waiting: &Receiver<QueuedRow>, woken: &Receiver<()>) -> io::Result<Written> {
    let mut recording = Recording::default();
    loop {
        let is_last = woken.recv_timeout(FLUSH_PERIOD) == Err(RecvTimeoutError::Disconnected);
        for (heading, row) in waiting.try_iter() {
            csv.push(&heading, &row)?;
            recording.push(&row);
        }
        csv.flush()?;
        if is_last {
            return Ok(Written { file: csv.into_inner()?, recording });
        }
    }
}
