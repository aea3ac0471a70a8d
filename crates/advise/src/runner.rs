//! Runs a timed program once, and says why it failed.

use std::cell::RefCell;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use stridelab_sandbox::{FolderView, Process, Rights, Sandbox};

use crate::backend::Executable;
use crate::error::{AdviseError, Advised, refusal};
use crate::log::{LastWord, Log};
use crate::process::{GoOn, printable, run_all};
use crate::subject::{Subject, Work};

const MAX_PAUSE: Duration = Duration::from_millis(20);
/// A program that prints this much without starting or ending a timed call is ended.
const MAX_PRINTED_BYTES: u64 = 256 << 20;

const ONLY_RELATIVE: &str = "\nIt ran in a copy of its folder, and could write only there, by relative paths. If it must \
                             write elsewhere, give --unconfined.";

/// How to run.
#[derive(Clone, Copy, Default)]
pub struct Orders {
    /// How many frames come before the timed ones.
    pub skip: usize,
    pub frames: usize,
    /// It stops at the first frame that starts this long after the first timed one.
    pub patience: Duration,
    /// It is ended inside a call this long after its first call began.
    pub cut_off: Duration,
    /// How much to read before each call, to empty the caches.
    pub flush_bytes: usize,
    /// Whether to protect the user's array.
    pub is_guarded: bool,
    /// Whether glibc is to fill each allocation with a pattern.
    pub scrambles_heap: bool,
}

impl Orders {
    pub fn new(skip: usize, frames: usize) -> Self {
        Self { skip, frames, patience: Duration::from_secs(1 << 30), cut_off: Duration::MAX, ..Self::default() }
    }
}

/// What one run left behind.
#[derive(Clone)]
pub struct Transcript {
    pub log: Log,
    /// Its standard output, and then the text files that it wrote.
    pub output: String,
    pub took: Duration,
    /// Why it did not end well.
    pub failure: Option<String>,
}

pub struct Runner {
    pub sandbox: Arc<Sandbox>,
    pub view: RefCell<FolderView>,
    /// The user's folder, as an absolute path.
    directory: PathBuf,
    pub stage_names: Vec<String>,
    timeout: Duration,
    pub threads: Option<usize>,
}

impl Runner {
    pub fn new(subject: &Subject, sandbox: Arc<Sandbox>, timeout: Duration, threads: Option<usize>) -> Advised<Self> {
        let (directory, reads_files) = (subject.directory.canonicalize()?, !matches!(subject.work, Work::Model(_)));
        let view = FolderView::new(&sandbox, reads_files.then_some(&directory))?.into();
        Ok(Self { sandbox, view, directory, stage_names: subject.stage_names(), timeout, threads })
    }

    /// A path in the temporary folder.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.sandbox.path(name)
    }

    /// As [`Self::attempt`], but a failure is an error.
    pub fn run(&self, executable: &Executable, orders: Orders, go_on: GoOn) -> Advised<Transcript> {
        let transcript = self.attempt(executable, orders, go_on)?;
        transcript.failure.clone().map_or(Ok(transcript), refusal)
    }

    pub fn attempt(&self, executable: &Executable, orders: Orders, go_on: GoOn) -> Advised<Transcript> {
        let (log, start) = (self.path("log"), Instant::now());
        File::create(&log)?;
        // A confined linker may not have been able to do this.
        #[cfg(unix)]
        fs::set_permissions(&executable.path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        let input = executable.input.as_ref().map_or(Ok(Stdio::null()), |path| File::open(path).map(Stdio::from))?;
        let mut command = Command::new(&executable.path);
        // Each layout has a file of its own, and a program may print its name.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::arg0(&mut command, "./program");
        command.args(&executable.arguments).env("LD_BIND_NOW", "1");
        command.env("ADVISE_LOG", &log).env("ADVISE_PROBE", self.path("probe-file"));
        let counts = [
            ("SKIP", orders.skip),
            ("FRAMES", orders.frames),
            ("FLUSH", orders.flush_bytes),
            ("GUARD", orders.is_guarded.into()),
        ];
        command.envs(counts.map(|(name, count)| (format!("ADVISE_{name}"), count.to_string())));
        command.env("ADVISE_NANOSECONDS", orders.patience.as_nanos().to_string());
        command.envs(orders.scrambles_heap.then_some(("MALLOC_PERTURB_", "77")));
        command.envs(self.threads.map(|threads| ("OMP_NUM_THREADS", threads.to_string())));

        let mut process = self.view.borrow_mut().start(command, input)?;
        let status = self.await_end(&mut process, &log, orders.cut_off, go_on)?;
        let [mut output, errors] = process.output()?;
        output += &self.view.borrow_mut().take_written_text()?;
        let log = Log::parse(&fs::read_to_string(log)?, orders.skip);
        let (place, seconds) = (self.place_of(&log), self.timeout.as_secs_f64());
        let failure = match status {
            Ok(status) => self.failure(status, &log, executable, &errors, go_on)?,
            Err(Waited::CutOff) => None,
            Err(Waited::TimedOut) => {
                Some(format!("{place} did not end within {seconds} s; if it is only slow, raise --timeout"))
            }
            Err(Waited::Flooded) => {
                Some(format!("{place} printed more than {} MiB; make it print less", MAX_PRINTED_BYTES >> 20))
            }
        };
        Ok(Transcript { log, output, took: start.elapsed(), failure })
    }

    /// Adds up its own pauses and not the clock, so that time spent suspended does not count.
    fn await_end(
        &self,
        process: &mut Process,
        log: &Path,
        cut_off: Duration,
        go_on: GoOn,
    ) -> Advised<Result<ExitStatus, Waited>> {
        let (mut pause, mut logged_bytes, mut printed_before) = (Duration::from_millis(1), 0, 0);
        let (mut silent, mut timed) = (Duration::ZERO, Duration::ZERO);
        loop {
            if let Some(status) = process.poll(pause)? {
                return Ok(Ok(status));
            }
            let has_logged = std::mem::replace(&mut logged_bytes, log.metadata()?.len()) != logged_bytes;
            silent = if has_logged { Duration::ZERO } else { silent + pause };
            printed_before = if has_logged { process.discarded_bytes() } else { printed_before };
            timed += if logged_bytes > 0 { pause } else { Duration::ZERO };
            pause = MAX_PAUSE.min(pause.mul_f64(1.2));
            match () {
                _ if !go_on() => return Err(AdviseError::Stopped),
                _ if timed > cut_off => return Ok(Err(Waited::CutOff)),
                _ if silent > self.timeout => return Ok(Err(Waited::TimedOut)),
                _ if process.discarded_bytes() > printed_before + MAX_PRINTED_BYTES => return Ok(Err(Waited::Flooded)),
                _ => {}
            }
        }
    }

    fn place_of(&self, log: &Log) -> String {
        match log.unfinished {
            Some(stage) => format!("`{}`", self.stage_names[stage]),
            None if log.calls.is_empty() => "the program's set-up".into(),
            None => "the code between the timed calls".into(),
        }
    }

    fn failure(
        &self,
        status: ExitStatus,
        log: &Log,
        executable: &Executable,
        errors: &str,
        go_on: GoOn,
    ) -> Advised<Option<String>> {
        let place = self.place_of(log);
        let start = log.unfinished.and_then(|stage| executable.stage_lines.get(stage));
        let start = start.map(|line| format!(", at {line},")).unwrap_or_default();
        let at =
            self.line_of(&log.addresses, executable, go_on)?.map(|line| format!(", at {line}")).unwrap_or_default();
        let lines = Vec::from_iter(errors.lines().filter(|line| !line.trim().is_empty()));
        let said = String::from_iter(lines[lines.len().saturating_sub(8)..].iter().map(|it| format!("\n  {it:.300}")));
        let said = said + if self.view.borrow().is_copy() { ONLY_RELATIVE } else { "" };
        let lacked_memory = ["bad_alloc", "memory allocation of"].iter().any(|sign| errors.contains(sign));
        #[cfg(unix)]
        let lacked_memory = lacked_memory || std::os::unix::process::ExitStatusExt::signal(&status) == Some(9);
        let problem = match log.last_word {
            word if lacked_memory || word == Some(LastWord::Memory) => {
                format!("{place} ran out of memory; try fewer records")
            }
            Some(LastWord::Missed) => format!(
                "{place} reaches the records' bytes without naming a field{at}. That cannot be rewritten: use the field by \
                its name there, or copy the record out first"
            ),
            Some(LastWord::Threads) => {
                format!("{place}{start} runs on several threads at once; name the function that starts them")
            }
            Some(LastWord::Unbounded) => {
                format!("in {place}{start} `array` is a pointer to no block of its own; give `length`")
            }
            Some(LastWord::Unmovable) => format!(
                "in {place}{start} `array` has fewer records than `length` says, or is constant. Its records must be \
                writable, since they are moved"
            ),
            Some(LastWord::Limit) => {
                format!("{place} has more records than in the first run; the program must do the same each time")
            }
            Some(LastWord::Crashed) => format!("{place} crashed{at}{said}"),
            _ if status.code().is_none() => format!("{place} crashed ({status}){said}"),
            _ if log.unfinished.is_some() && !status.success() => format!("{place} failed ({status}){said}"),
            _ if log.calls.is_empty() => {
                format!("the program ended ({status}) without a whole call of a timed function{said}")
            }
            _ if log.frames().next().is_none() => {
                format!(
                    "the program ended after {} frames, but {} are skipped; set a lower `skip`",
                    log.all_frames().count(),
                    log.skip
                )
            }
            _ => return Ok(None),
        };
        Ok(Some(printable(&problem)))
    }

    /// The innermost of these addresses that is in the user's own code.
    fn line_of(&self, addresses: &[u64], executable: &Executable, go_on: GoOn) -> Advised<Option<String>> {
        if addresses.is_empty() {
            return Ok(None);
        }
        let mut command = Command::new("addr2line");
        command.arg("-ie").arg(&executable.path).args(addresses.iter().map(|address| format!("{address:x}")));
        let Ok(printed) = run_all(&self.sandbox, &Rights::default(), [command], go_on) else { return Ok(None) };
        let lines = printed[0].text.lines().filter_map(|line| line.split(" (discriminator").next());
        let mut own = lines.filter(|line| {
            let is_foreign = line.starts_with("/usr/") || line.contains("/include/c++/") || line.contains("<advise>");
            !(is_foreign || line.contains('?') || line.ends_with(":0") || Path::new(line).starts_with(self.path("")))
        });
        Ok(own
            .next()
            .map(|line| Path::new(line).strip_prefix(&self.directory).unwrap_or(line.as_ref()).display().to_string()))
    }
}

/// Why a program was ended.
enum Waited {
    CutOff,
    TimedOut,
    Flooded,
}
