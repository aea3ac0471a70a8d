//! Writes frames in the Chrome trace format, which Perfetto opens.
//!
//! A frame stands at its real time. Only the lengths of its stages are kept, so they are laid end to end inside it.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use stridelab_report::output::{Ending, GrowingFile, OutputFile, Spared, WriteError};
use stridelab_sim::cost::{Stage, Timer};
use stridelab_sim::settings::Settings;

use super::Row;

pub struct Trace {
    stream: GrowingFile,
    file: BufWriter<File>,
    start: Instant,
    /// The end of the latest frame.
    now: Duration,
    settings: Option<Settings>,
}

/// The format counts in microseconds.
fn micros(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}

impl Trace {
    pub fn start(output: OutputFile) -> Result<Self, WriteError> {
        let (stream, file) = GrowingFile::start(output)?;
        let mut file = BufWriter::new(file);
        let name = json!({ "name": "process_name", "ph": "M", "pid": 1, "args": { "name": "stridelab" } });
        write!(file, "{{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{name}")
            .map_err(|error| WriteError::new(stream.path(), error))?;
        Ok(Self { stream, file, start: Instant::now(), now: Duration::ZERO, settings: None })
    }

    pub fn spared(&self) -> Option<Spared> {
        self.stream.spared()
    }

    pub fn push(&mut self, row: &Row, ended: Instant) -> Result<(), WriteError> {
        let (times, total) = (row.cost.times, row.cost.times.get(Timer::Total).unwrap_or_default());
        let begin = (ended - self.start).saturating_sub(total).max(self.now);
        self.now = begin + total;
        let span = |name: &str, track: u32, at: Duration, length: Duration| {
            let args = json!({ "frame": row.frame });
            json!({ "name": name, "ph": "X", "pid": 1, "tid": track, "ts": micros(at), "dur": micros(length), "args": args })
        };
        let counts = json!({ "live": row.cost.live, "visible": row.cost.visible });
        let counter = json!({ "name": "particles", "ph": "C", "pid": 1, "ts": micros(begin), "args": counts });
        let mut events: Vec<Value> = vec![span("frame", 1, begin, total), counter];

        let earlier = self.settings.replace(row.settings).unwrap_or(row.settings);
        events.extend(row.settings.changes_from(&earlier).map(|change| {
            json!({ "name": format!("{}={change}", change.key()), "ph": "i", "s": "g", "pid": 1, "tid": 1, "ts": micros(begin) })
        }));
        let (migration, mut at) = (Timer::Stage(Stage::Migrate), begin);
        for timer in [migration].into_iter().chain(Timer::stages().filter(|&timer| timer != migration)) {
            events.extend(times.get(timer).map(|length| span(timer.name(), 1, at, length)));
            at += times.get(timer).unwrap_or_default();
        }
        events.extend(times.get(Timer::GpuDraw).map(|length| span(Timer::GpuDraw.name(), 2, self.now, length)));
        events
            .iter()
            .try_for_each(|event| write!(self.file, ",\n{event}"))
            .map_err(|error| WriteError::new(self.stream.path(), error))
    }

    pub fn finish(mut self, ending: Ending) -> Result<(), WriteError> {
        let closed = writeln!(self.file, "\n]}}").and_then(|()| self.file.into_inner().map_err(|it| it.into_error()));
        let file = closed.map_err(|error| WriteError::new(self.stream.path(), error))?;
        self.stream.finish(file, ending).map(drop)
    }
}
