//! The parent's end of a worker: it asks, waits, and turns a crash or a hang into a message.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, PipeReader, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use super::WORKER_ARGUMENT;
use super::protocol::{Activity, Difference, LapOrder, LapResult, REPLY_PREFIX, Reply, Request, Start};
use crate::harness::error::{HarnessError, Result};
use crate::harness::harness::Build;
use crate::harness::process::{GoOn, POLL_PERIOD, ProcessGroup, printable};
use crate::harness::storage::Layout;

/// How much of what the user's code printed last goes into an error.
const KEPT_LINES: usize = 6;
const KEPT_LINE_CHARS: usize = 300;
const MAX_LINE_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub struct WorkerOptions {
    /// A program that serves when given [`WORKER_ARGUMENT`].
    pub executable: PathBuf,
    pub count: usize,
    /// Read before each frame, to empty the caches.
    pub flush_bytes: usize,
    /// The longest that `setup`, or one pass of one frame, may take.
    pub time_limit: Duration,
}

enum Line {
    Reply(Reply),
    Printed(String),
}

enum Failure {
    Crashed(Activity, HarnessError),
    Other(HarnessError),
}

impl From<Failure> for HarnessError {
    fn from(failure: Failure) -> Self {
        let (Failure::Crashed(_, error) | Failure::Other(error)) = failure;
        error
    }
}

pub struct Worker<'a> {
    build: &'a Build,
    options: WorkerOptions,
    process: ProcessGroup,
    lines: Receiver<Line>,
    printed: VecDeque<String>,
}

fn forward(output: PipeReader, lines: &SyncSender<Line>) {
    let (mut output, mut bytes) = (BufReader::new(output), Vec::new());
    while (&mut output).take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes).is_ok_and(|read| read > 0) {
        let text = String::from_utf8_lossy(&bytes);
        let reply = text.strip_prefix(REPLY_PREFIX).and_then(|json| serde_json::from_str(json).ok());
        let printed = || Line::Printed(printable(&format!("{:.KEPT_LINE_CHARS$}", text.trim_end())));
        if lines.send(reply.map_or_else(printed, Line::Reply)).is_err() {
            return;
        }
        bytes.clear();
    }
}

impl Build {
    fn container_bytes(&self, count: usize) -> usize {
        self.storages.iter().map(|storage| storage.reserved_bytes(count)).max().unwrap_or(0)
    }

    /// What a worker allocates at most, beside its flush buffer and whatever the user's code does.
    pub fn worker_bytes(&self, count: usize) -> usize {
        3 * count * self.harness.shape.bytes + self.container_bytes(count)
    }
}

impl<'a> Worker<'a> {
    /// Starts the process and has it make the records.
    pub fn start(build: &'a Build, options: WorkerOptions, go_on: GoOn) -> Result<Self> {
        let mut command = Command::new(&options.executable);
        command.arg(WORKER_ARGUMENT).current_dir(&build.harness.program.directory).env("RUST_BACKTRACE", "0");
        let (process, output) = ProcessGroup::spawn(command, Stdio::piped())?;
        let (sender, lines) = mpsc::sync_channel(256);
        std::thread::spawn(move || forward(output, &sender));
        let start = Start {
            library: build.library.clone(),
            folder: build.harness.folder().to_owned(),
            shape: build.harness.shape.clone(),
            count: options.count,
            container_bytes: build.container_bytes(options.count),
            flush_bytes: options.flush_bytes,
        };
        let mut worker = Self { build, options, process, lines, printed: VecDeque::new() };
        worker.ask(&Request::Start(start), None, go_on)?;
        Ok(worker)
    }

    /// After an error the worker is of no further use.
    pub fn lap(&mut self, order: &LapOrder, go_on: GoOn) -> Result<LapResult> {
        match self.ask(&Request::Lap { order: order.clone(), is_guarded: true }, Some(order), go_on) {
            Ok(Reply::Lap(result)) => Ok(result),
            Ok(_) => unreachable!("a lap is answered with its result"),
            Err(Failure::Crashed(activity, error)) if order.layout != Layout::Aos => {
                // The guard on the user's own array was the cause if the lap survives without it.
                let mut again = Self::start(self.build, self.options.clone(), go_on)?;
                let unguarded = Request::Lap { order: order.clone(), is_guarded: false };
                again.ask(&unguarded, Some(order), go_on).map_err(|_| error)?;
                Err(HarnessError::Run(format!(
                    "{} follows a pointer to a record. In another layout no record is at that address, so it would \
                    read the old array. Copy the record out with `get(pointer)`, use the copy, and if you change it, \
                    put it back with `set(pointer, copy)`",
                    self.describe(activity)
                )))
            }
            Err(failure) => Err(failure.into()),
        }
    }

    /// Runs a lap in the user's own array and in `order`'s layout, which may be that array again.
    pub fn compare(&mut self, order: &LapOrder, go_on: GoOn) -> Result<Difference> {
        match self.ask(&Request::Compare(order.clone()), Some(order), go_on)? {
            Reply::Compared(difference) => Ok(difference),
            _ => unreachable!("a comparison is answered with its result"),
        }
    }

    fn describe(&self, activity: Activity) -> String {
        match activity {
            Activity::Loading => "the initialisation of the source's globals".into(),
            Activity::Setup => "`setup`".into(),
            Activity::Reset => "`reset`".into(),
            Activity::Pass(pass) => self
                .build
                .harness
                .program
                .passes
                .get(pass)
                .map_or("a pass".into(), |it| format!("the pass `{}`", it.name)),
            Activity::Passes => "a pass".into(),
            Activity::Copying => "copying the records".into(),
        }
    }

    fn ask(&mut self, request: &Request, order: Option<&LapOrder>, go_on: GoOn) -> std::result::Result<Reply, Failure> {
        let line =
            serde_json::to_string(request).map_err(|error| Failure::Other(std::io::Error::from(error).into()))?;
        // If the worker has died, the loop below says how.
        _ = self.process.stdin().write_all((line + "\n").as_bytes());
        let (mut activity, mut since) = (Activity::Copying, Instant::now());
        loop {
            match self.lines.recv_timeout(POLL_PERIOD) {
                Ok(Line::Reply(Reply::Doing(next))) => (activity, since) = (next, Instant::now()),
                Ok(Line::Reply(Reply::Failed(message))) => {
                    return Err(Failure::Other(HarnessError::Run(format!("cannot run the built code: {message}"))));
                }
                Ok(Line::Reply(reply)) => return Ok(reply),
                Ok(Line::Printed(text)) => {
                    self.printed.extend((!text.is_empty()).then_some(text));
                    self.printed.drain(..self.printed.len().saturating_sub(KEPT_LINES));
                }
                Err(silence) => {
                    if let Some(status) = self.process.status().map_err(|error| Failure::Other(error.into()))? {
                        let place = order.map(|order| format!(" in `{}`", order.layout)).unwrap_or_default();
                        let printed: String = self.printed.iter().map(|line| format!("\n    {line}")).collect();
                        let intro = if printed.is_empty() { "" } else { ". It printed:" };
                        let (who, count) = (self.describe(activity), self.options.count);
                        let message = format!("{who} crashed{place}, with {count} records ({status}){intro}{printed}");
                        return Err(Failure::Crashed(activity, HarnessError::Run(message)));
                    }
                    if silence == RecvTimeoutError::Disconnected {
                        std::thread::sleep(POLL_PERIOD / 5);
                    }
                }
            }
            let limits = match (activity, order) {
                (Activity::Copying, _) => u32::MAX,
                (Activity::Passes, Some(order)) => (order.frames * order.steps.len()) as u32,
                _ => 1,
            };
            if since.elapsed() > self.options.time_limit.saturating_mul(limits) {
                return Err(Failure::Other(HarnessError::Run(format!(
                    "{} did not finish {} records within {} s. If it is no endless loop, lower `count` or raise --timeout",
                    self.describe(activity),
                    self.options.count,
                    self.options.time_limit.as_secs_f64()
                ))));
            }
            if !go_on() {
                return Err(Failure::Other(HarnessError::Stopped));
            }
        }
    }
}
