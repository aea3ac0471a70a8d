//! The user's own loops, compiled by the user's own compiler in each layout, and timed.

mod contest;
mod document;
mod file;
mod mismatch;
mod outline;
mod passes;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::Serialize;
use stridelab_measure::{Machine, Progress};
use stridelab_memory::{Budget, TooMany};
use stridelab_sim::settings::Cache;

pub use self::contest::Contest;
use self::contest::Session;
pub use self::file::{KEYS, SOURCE_KINDS, SourceFile};
use self::mismatch::{Cause, Mismatch};
pub use self::outline::Outline;
use self::outline::RecordFacts;
use self::passes::PassFacts;
use crate::harness::{Build, Harness, HarnessError, Language, Layout};

/// The first of the other counts fills half of a typical L1 cache.
const FIRST_BYTES: usize = 16 << 10;
const GROWTH: usize = 4;
/// The other counts together may take this many times `--seconds`.
const OTHER_COUNTS_SHARE: f64 = 1.5;
const NO_FMA: &str = "-ffp-contract=off";

#[derive(Debug, thiserror::Error)]
pub enum MeasureError {
    #[error(transparent)]
    Harness(#[from] HarnessError),
    #[error(transparent)]
    TooMany(#[from] TooMany),
}

pub struct Measure {
    pub subject: SourceFile,
    pub cache: Cache,
    pub duration: Duration,
    /// The longest that `setup`, or one pass of one frame, may take.
    pub time_limit: Duration,
    /// A program that serves as a [worker](crate::harness::serve).
    pub worker: PathBuf,
}

#[derive(Serialize)]
pub struct Measurement {
    #[serde(flatten)]
    pub contest: Contest,
    /// From L1 towards memory, with a warm cache.
    pub other_counts: Vec<Contest>,
    /// Why those end before they reach memory.
    #[serde(skip)]
    left_out: Option<String>,
    compiler: String,
    #[serde(flatten)]
    record: RecordFacts,
    passes: Vec<PassFacts>,
    mismatches: Vec<Mismatch>,
    /// Fused multiply-adds made the layouts differ, so the code was compiled again without them.
    #[serde(skip)]
    dropped_fma: bool,
    #[serde(skip)]
    build: Build,
}

/// Names the phase, and keeps the short contests from each announcing how long they will take.
struct OtherCounts<'a>(&'a mut dyn Progress);

impl Progress for OtherCounts<'_> {
    fn report(&mut self, _: &'static str, done: u64, of: u64) -> bool {
        self.0.report("more counts", done, of)
    }
}

impl Measure {
    pub fn run(&self, budget: &Budget, progress: &mut dyn Progress) -> Result<Measurement, MeasureError> {
        let (count, machine) = (self.subject.count, Machine::probe());
        let harness = Harness::new(self.subject.program.clone(), &mut || progress.report("compiling", 0, 2))?;
        // The worker needs more, but this refuses the hopeless before the long build.
        budget.admit(count as u64, "records", |count| 4 * count * harness.shape.bytes as u64)?;
        let compile = |harness: Harness, progress: &mut dyn Progress| {
            harness.build(|_, _| String::new(), &mut || progress.report("compiling", 1, 2))
        };
        let (mut build, mut dropped_fma) = (compile(harness, progress)?, false);
        let (contest, mismatches) = loop {
            let mut session = Session::start(self, &build, &machine, count, self.cache, budget, progress)?;
            session.check(progress)?;
            let mut mismatches = session.mismatches(progress)?;
            let program = &build.harness.program;
            let may_fuse =
                program.language != Language::Rust && !program.flags.iter().any(|it| it.starts_with("-ffp-contract"));
            if may_fuse && mismatches.iter().any(|it| it.cause != Cause::OutsideState) {
                drop(session);
                build.harness.program.flags.push(NO_FMA.into());
                (build, dropped_fma) = (compile(build.harness, progress)?, true);
                continue;
            }
            let contest = session.race(self.duration, progress)?;
            if contest.differing.len() > mismatches.len() {
                mismatches = session.mismatches(progress)?;
            }
            break (contest, mismatches);
        };
        let mut measurement = Measurement {
            contest,
            other_counts: Vec::new(),
            left_out: None,
            compiler: build.harness.compiler(),
            record: RecordFacts::new(&build.harness),
            passes: PassFacts::of_all(&build)?,
            mismatches,
            dropped_fma,
            build,
        };
        if measurement.has_a_verdict() {
            self.add_other_counts(&mut measurement, &machine, budget, progress)?;
        }
        Ok(measurement)
    }

    fn add_other_counts(
        &self,
        measurement: &mut Measurement,
        machine: &Machine,
        budget: &Budget,
        progress: &mut dyn Progress,
    ) -> Result<(), MeasureError> {
        let Measurement { build, other_counts, left_out, .. } = measurement;
        let progress = &mut OtherCounts(progress);
        let (record_bytes, memory_bytes) = (build.harness.shape.bytes, machine.cache_flush_bytes(1));
        // The user's own count stands for memory, if it is that large.
        let own_bytes = self.subject.count * record_bytes;
        let end_bytes =
            if own_bytes >= memory_bytes { own_bytes.min(8 * memory_bytes) / 2 } else { GROWTH * memory_bytes };
        let sizes = std::iter::successors(Some(FIRST_BYTES), |bytes| Some(bytes * GROWTH));
        let (start, allowed) = (Instant::now(), self.duration.mul_f64(OTHER_COUNTS_SHARE));
        for count in
            sizes.take_while(|&bytes| bytes < end_bytes).map(|bytes| (bytes / record_bytes).next_multiple_of(16))
        {
            if other_counts.last().is_some_and(|last| last.count == count) {
                continue;
            }
            let needed = Contest::time_for_the_next(other_counts, GROWTH as f64);
            if needed > allowed.saturating_sub(start.elapsed()) {
                let enough = (start.elapsed() + needed).as_secs_f64() / OTHER_COUNTS_SHARE;
                *left_out = Some(format!(
                    "More counts would take too long. `--seconds {}` adds the next.",
                    enough.ceil() + 1.0
                ));
                break;
            }
            let session = Session::start(self, build, machine, count, Cache::Warm, budget, progress);
            match session.and_then(|mut session| session.race(self.duration / 40, progress)) {
                Ok(contest) => other_counts.push(contest),
                Err(error @ MeasureError::Harness(HarnessError::Stopped)) => return Err(error),
                // The code may need a least count, so a larger one may still work.
                Err(error) => *left_out = Some(format!("A count was left out: {error}")),
            }
        }
        Ok(())
    }
}

impl Measurement {
    /// False if no layout reliably ends with the records of the user's own array.
    pub fn has_a_verdict(&self) -> bool {
        let Contest { differing, layouts, .. } = &self.contest;
        !differing.contains(&Layout::Aos) && differing.len() + 1 < layouts.len()
    }

    /// What the user needs to adopt the best layout.
    pub fn adoption(&self) -> Result<String, HarnessError> {
        let best = self.build.storages.iter().find(|storage| storage.layout == self.contest.best);
        self.build.adoption(best.expect("the best layout took part"))
    }
}
