//! Every layout at one count, in interleaved rounds.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde::Serialize;
use stridelab_lab::SettingTexts;
use stridelab_measure::{Case, Comparison, Lap, Laps, Machine, Progress, Ratio, Stat};
use stridelab_memory::Budget;
use stridelab_sim::Checksum;
use stridelab_sim::settings::{Cache, Key};

use super::mismatch::Mismatch;
use super::{Measure, MeasureError};
use crate::harness::{Build, GoOn, HarnessError, Language, LapOrder, Layout, Step, Worker, WorkerOptions};
use crate::{TOTAL, choice};

const FRAMES_PER_LAP: usize = 3;
/// A smaller difference is not worth a rewrite.
pub const MARGIN: f64 = 1.05;
/// With a warm cache, a pass is repeated until it takes about this long, since reading the clock takes time too.
const LEAST_PASS_MS: f64 = 0.02;
const MAX_REPEATS: f64 = 64.0;

/// The comparison of the layouts at one count, with the user's own array first.
#[derive(Serialize)]
pub struct Contest {
    #[serde(flatten)]
    pub comparison: Comparison,
    pub count: usize,
    /// The easiest of the leaders to adopt, or else `aos`.
    pub best: Layout,
    /// Those that clearly beat `aos`, and are within the margin of the fastest.
    pub leaders: Vec<Layout>,
    #[serde(skip)]
    pub layouts: Vec<Layout>,
    /// Those that did not always end with the records of `aos`. They have no ratio.
    #[serde(skip)]
    pub differing: BTreeSet<Layout>,
    /// The time of the fewest rounds that give a verdict.
    #[serde(skip)]
    least_time: Duration,
}

impl Contest {
    pub fn time_ms(&self, case: usize, stage: usize) -> f64 {
        self.comparison.cases[case].stages[stage].finding.as_ref().map_or(0.0, |finding| finding.stat_ms)
    }

    pub fn ratio(&self, case: usize, stage: usize) -> Option<Ratio> {
        self.comparison.cases[case].stages[stage].finding.as_ref()?.ratio
    }

    pub fn case_of(&self, layout: Layout) -> usize {
        self.layouts.iter().position(|&other| other == layout).expect("it took part")
    }

    /// About how long a contest at `growth` times the last count would take. All-pairs loops grow faster than that.
    pub(super) fn time_for_the_next(earlier: &[Self], growth: f64) -> Duration {
        let frame_ms = |contest: &Self| contest.time_ms(0, contest.comparison.total()).max(1e-9);
        match earlier {
            [] => Duration::ZERO,
            [only] => only.least_time.mul_f64(growth),
            [.., before, last] => last.least_time.mul_f64((frame_ms(last) / frame_ms(before)).clamp(growth, 1e3)),
        }
    }
}

/// A worker that holds the records at one count.
pub(super) struct Session<'a> {
    job: &'a Measure,
    build: &'a Build,
    machine: &'a Machine,
    worker: Worker<'a>,
    count: usize,
    cache: Cache,
    /// How many times each pass runs for one reading of the clock.
    repeats: usize,
    /// Of the first lap in the user's own array.
    expected: Option<u64>,
    differing: BTreeSet<Layout>,
}

impl<'a> Session<'a> {
    pub fn start(
        job: &'a Measure,
        build: &'a Build,
        machine: &'a Machine,
        count: usize,
        cache: Cache,
        budget: &Budget,
        progress: &mut dyn Progress,
    ) -> Result<Self, MeasureError> {
        let flush_bytes = if cache == Cache::Cold { machine.cache_flush_bytes(1) } else { 0 };
        budget.admit(count as u64, "records", |count| (build.worker_bytes(count as usize) + flush_bytes) as u64)?;
        let options = WorkerOptions { executable: job.worker.clone(), count, flush_bytes, time_limit: job.time_limit };
        let go_on = &mut || progress.report("setting up", 0, 1);
        let worker = Worker::start(build, options, go_on)?;
        let mut session =
            Self { job, build, machine, worker, count, cache, repeats: 1, expected: None, differing: BTreeSet::new() };
        if cache == Cache::Warm {
            // Announcing the passes would slow them, so the first lap only makes sure that they end.
            session.worker.lap(&session.order(Layout::Aos, true), go_on)?;
            let frames = session.worker.lap(&session.order(Layout::Aos, false), go_on)?.times_ms;
            let pass_ms = frames[FRAMES_PER_LAP - 1].iter().sum::<f64>() / frames[0].len() as f64;
            session.repeats = (LEAST_PASS_MS / pass_ms).clamp(1.0, MAX_REPEATS) as usize;
        }
        session.lap(Layout::Aos, true, go_on)?;
        Ok(session)
    }

    fn order(&self, layout: Layout, is_watched: bool) -> LapOrder {
        let passes = self.build.harness.program.passes.iter().enumerate();
        let steps = passes.map(|(pass, it)| Step { pass, sweeps: it.repeat * self.repeats }).collect();
        LapOrder { layout, steps, frames: FRAMES_PER_LAP, is_watched }
    }

    fn lap(&mut self, layout: Layout, is_watched: bool, go_on: GoOn) -> Result<(Lap, Checksum), HarnessError> {
        let result = self.worker.lap(&self.order(layout, is_watched), go_on)?;
        if *self.expected.get_or_insert(result.checksum) != result.checksum {
            self.differing.insert(layout);
        }
        let frame = |times: &Vec<f64>| {
            let passes = times.iter().map(|time| time / self.repeats as f64);
            passes.clone().chain([passes.sum()]).map(Some).collect()
        };
        Ok((Lap(result.times_ms.iter().map(frame).collect()), Checksum(result.checksum)))
    }

    fn layouts(&self) -> Vec<Layout> {
        self.build.storages.iter().map(|storage| storage.layout).collect()
    }

    /// Runs each layout once, in a way that tells which pass is at fault if one fails.
    pub fn check(&mut self, progress: &mut dyn Progress) -> Result<(), HarnessError> {
        let layouts = self.layouts();
        for (&layout, done) in layouts.iter().zip(0..) {
            self.lap(layout, true, &mut || progress.report("checking", done, layouts.len() as u64))?;
        }
        Ok(())
    }

    /// How each layout that has differed so far differs. If `aos` did, the others say nothing more.
    pub fn mismatches(&mut self, progress: &mut dyn Progress) -> Result<Vec<Mismatch>, HarnessError> {
        let wanted = if self.differing.contains(&Layout::Aos) { 1 } else { usize::MAX };
        let layouts = Vec::from_iter(self.differing.iter().copied().take(wanted));
        let explain = |layout| {
            let difference =
                self.worker.compare(&self.order(layout, false), &mut || progress.report("checking", 0, 1))?;
            Ok(Mismatch::new(layout, &difference, self.build))
        };
        layouts.into_iter().map(explain).collect()
    }

    pub fn race(&mut self, duration: Duration, progress: &mut dyn Progress) -> Result<Contest, MeasureError> {
        let (layouts, start) = (self.layouts(), Instant::now());
        let mut cases = vec![Case::default(); layouts.len()];
        let laps = Laps::interleave(layouts.len(), duration, progress, |case, go_on| {
            let (lap, checksum) = self.lap(layouts[case], false, go_on)?;
            cases[case] = self.describe(case, checksum);
            Ok::<_, HarnessError>(lap)
        })?;
        let laps = laps.ok_or(HarnessError::Stopped)?;
        let least_time = start.elapsed().mul_f64(Ratio::MIN_ROUNDS as f64 / laps.rounds() as f64);
        let program = &self.build.harness.program;
        let stages = Vec::from_iter(program.passes.iter().map(|pass| &*pass.name).chain([TOTAL]));
        let mut comparison = Comparison::new(&self.job.subject.name, self.machine, Stat::P50, &stages, cases, laps);
        for (case, layout) in comparison.cases.iter_mut().zip(&layouts) {
            if self.differing.contains(layout) || self.differing.contains(&Layout::Aos) {
                case.stages.iter_mut().filter_map(|stage| stage.finding.as_mut()).for_each(|found| found.ratio = None);
            }
        }
        // A Rust program adopts our store, which has no tiles of four.
        let can_adopt = |layout| program.language != Language::Rust || layout != Layout::Aosoa4;
        let ratios =
            layouts.iter().zip(&comparison.cases).filter_map(|(&layout, case)| Some((layout, case.total().ratio?)));
        let leaders = choice::leaders(ratios.filter(|&(layout, _)| can_adopt(layout)), MARGIN);
        let best = leaders.first().copied().unwrap_or(Layout::Aos);
        Ok(Contest {
            comparison,
            count: self.count,
            best,
            leaders,
            layouts,
            differing: self.differing.clone(),
            least_time,
        })
    }

    fn describe(&self, case: usize, checksum: Checksum) -> Case {
        let storage = &self.build.storages[case];
        let settings = [
            (Key::Layout, storage.layout.to_string()),
            (Key::Threads, "1".into()),
            (Key::Cache, self.cache.to_string()),
        ];
        let bytes = storage.bytes(self.count) as u64;
        Case {
            label: storage.layout.to_string(),
            settings: SettingTexts(settings.into()).into(),
            count: None,
            checksum: checksum.to_string(),
            live: self.count as u64,
            committed_bytes: bytes,
            working_set_bytes: bytes,
            touched_bytes: None,
            stages: Vec::new(),
        }
    }
}
