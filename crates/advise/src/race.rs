//! Times the layouts in interleaved rounds. A lap is one run of the user's program, for a few frames.

use std::time::Duration;

use serde::Serialize;
use stridelab_measure::{Case, CaseSettings, Comparison, Lap, Laps, Machine, Progress, Ratio, Stat, Verdict, median};
use stridelab_memory::Budget;
use stridelab_report::units::{ms, names};

use crate::arrangement::{Arrangement, Candidate};
use crate::choice::leaders;
use crate::engine::{Engine, Executable, Survey};
use crate::error::{AdviseError, Advised, refusal};
use crate::judge::{Difference, Unsteady, rule};
use crate::native::Rewriter;
use crate::process::{GoOn, printable};
use crate::runner::{Orders, Runner, Transcript};
use crate::rust::PassBuilder;
use crate::subject::{Language, Subject, TOTAL, Work};

/// A layout must lead by this factor to be worth a rewrite.
pub const MARGIN: f64 = 1.05;
/// However few seconds are asked for, the rounds that a verdict needs may take this long.
const LEAST_DURATION: Duration = Duration::from_secs(5);
/// Laps are made so long that about this many rounds fit.
const PLANNED_ROUNDS: f64 = 9.0;
/// Frames whose times differ by more than this factor get a warning.
const UNEVEN: f64 = 3.0;
/// Calls that are shorter than this cannot be told from reading the clock.
const BRIEFEST_MS: f64 = 0.000_5;

pub struct Race {
    pub subject: Subject,
    /// Whether the caches are emptied before each timed call.
    pub is_cold: bool,
    pub duration: Duration,
    /// The longest that a call, or the code between two, may take.
    pub timeout: Duration,
    /// For OpenMP.
    pub threads: Option<usize>,
    /// A layout that must take part.
    pub wanted: Option<Candidate>,
}

#[derive(Serialize)]
pub struct Advice {
    #[serde(flatten)]
    pub comparison: Comparison,
    pub count: u64,
    /// `None` if the intervals cannot tell.
    pub best: Option<Candidate>,
    /// The layouts that lead the user's array, and tie with the fastest.
    pub leaders: Vec<Candidate>,
    #[serde(flatten)]
    pub(crate) record: crate::outline::RecordFacts,
    pub(crate) passes: Vec<StageFacts>,
    #[serde(skip)]
    pub(crate) arrangements: Vec<Arrangement>,
    #[serde(skip)]
    pub(crate) survey: Survey,
    #[serde(skip)]
    pub(crate) subject: Subject,
}

#[derive(Serialize)]
pub struct StageFacts {
    pub name: String,
    pub uses: Vec<String>,
    /// The layouts in which the compiler vectorised a loop of it.
    pub vectorised: Vec<Candidate>,
}

/// Judges runs, and remembers what it has learnt from them.
struct Referee<'a> {
    runner: &'a Runner,
    survey: Survey,
    stage_names: Vec<String>,
    unsteady: Unsteady,
    rounds_differently: bool,
}

impl Referee<'_> {
    /// Why `found` is wrong. Before it blames a layout, it runs the `unchanged` program once more.
    fn objection(
        &mut self,
        unchanged: &Executable,
        expected: &Transcript,
        found: &Transcript,
        go_on: GoOn,
    ) -> Advised<Option<String>> {
        if found.failure.is_some() {
            return Ok(found.failure.clone());
        }
        if !rule(expected, found, &self.unsteady).differences.is_empty() {
            let again = self.runner.run(unchanged, Orders::frames(expected.log.frames().count()), go_on)?;
            self.unsteady.learn(expected, &again);
        }
        let ruling = rule(expected, found, &self.unsteady);
        self.rounds_differently |= ruling.rounds_differently;
        let stage = |call: usize| expected.log.calls.get(call).map_or("", |it| &self.stage_names[it.stage]);
        Ok(ruling.differences.first().map(|difference| match difference {
            Difference::Course { call } => format!("the program took another course at call {}", call + 1),
            &Difference::Member { call, digest } => {
                let member = &self.survey.shape.members[self.survey.used()[digest]].name;
                format!("`{member}` differs from the unchanged program's after call {}, of `{}`", call + 1, stage(call))
            }
            Difference::Output { line, expected, found } => {
                printable(&format!("line {} of the output is `{found:.80}`, and not `{expected:.80}`", line + 1))
            }
        }))
    }

    fn warnings(&self) -> impl Iterator<Item = String> {
        let members =
            names(self.unsteady.digests.iter().map(|&it| &self.survey.shape.members[self.survey.used()[it]].name));
        let unsteady = if self.unsteady.has_another_course { "the course of the run".into() } else { members };
        let unsteady = (!unsteady.is_empty()).then(|| {
            format!("Two runs of the unchanged program differ in {unsteady}, so the layouts were not compared in that.")
        });
        let rounding = "Some runs round differently, as they may with fused multiply-adds, -ffast-math or threads. They \
                        agreed to four digits in the first call that differed, and were not compared after it.";
        unsteady.into_iter().chain(self.rounds_differently.then(|| rounding.to_owned()))
    }
}

impl Race {
    pub fn run(self, budget: &Budget, progress: &mut dyn Progress) -> Advised<Advice> {
        // How this program was built says nothing of the one that is timed.
        let (subject, machine) = (&self.subject, Machine { debug_build: false, ..Machine::probe() });
        let (duration, stage_names) = (self.duration.max(LEAST_DURATION), subject.stage_names());
        let runner = Runner::new(&subject.directory, stage_names.clone(), self.timeout, self.threads)?;
        let flush_bytes = if self.is_cold { machine.cache_flush_bytes(self.threads.unwrap_or(1)) } else { 0 };
        let admit =
            |count, bytes: usize| budget.admit(count, "records", |count| 2 * count * bytes as u64 + flush_bytes as u64);
        let mut engine: Box<dyn Engine> = match subject.language {
            Language::Rust => Box::new(PassBuilder::new(subject, &runner, progress)?),
            _ => Box::new(Rewriter::new(subject, &runner, self.threads.is_some(), &admit, duration / 8, progress)?),
        };
        let survey = engine.survey().clone();
        admit(survey.records as u64, survey.shape.bytes)?;
        let mut arrangements = self.arrangements(&survey)?;
        let mut executables = engine.build(&arrangements[..2], &mut || progress.report("compiling", 1, 3))?;
        let mut referee =
            Referee { runner: &runner, survey, stage_names, unsteady: Unsteady::default(), rounds_differently: false };

        // One long run of the unchanged program and of one layout, which is guarded. They also tell what a lap costs.
        let go_on = &mut || progress.report("checking", 0, 1);
        let is_generated = !matches!(subject.work, Work::Program(_));
        let long = Orders::frames(referee.survey.frames);
        let long = Orders { patience: if is_generated { long.patience } else { duration / 8 }, ..long };
        let unchanged = runner.run(&executables[0], long, go_on)?;
        let guarded = Orders { frames: unchanged.log.frames().count(), is_guarded: true, ..long };
        let guarded = runner.attempt(&executables[1], guarded, go_on)?;
        if let Some(objection) = referee.objection(&executables[0], &unchanged, &guarded, go_on)? {
            let suspects = referee.survey.suspects.iter().take(10).map(|it| format!("\n  {}: {}", it.line, it.text));
            let suspects = String::from_iter(suspects.filter(|_| !objection.contains(", at ")));
            let lead = if suspects.is_empty() { "" } else { ". These lines may be the cause:" };
            return refusal(format!("in `{}`, {objection}{lead}{suspects}", arrangements[1].candidate));
        }
        let flush = Duration::from_secs_f64(flush_bytes as f64 / 1e10);
        let plan = Plan::new(&unchanged, &guarded, flush, duration, arrangements.len(), is_generated);
        let left_out = Vec::from_iter(arrangements.drain(plan.layouts..).map(|it| it.candidate));
        executables.extend(engine.build(&arrangements[2..], &mut || progress.report("compiling", 2, 3))?);

        let orders = Orders { flush_bytes, ..Orders::frames(plan.frames) };
        let (mut expected, mut objections) = (None, vec![None; executables.len()]);
        let laps = Laps::interleave_within(
            executables.len(),
            self.duration,
            duration.mul_f64(1.25),
            progress,
            |case, go_on| {
                if objections[case].is_some() {
                    return Ok(Lap::default());
                }
                let found = runner.attempt(&executables[case], orders, go_on)?;
                objections[case] =
                    referee.objection(&executables[0], expected.as_ref().unwrap_or(&unchanged), &found, go_on)?;
                if case == 0 {
                    objections[0].clone().map_or(Ok(()), refusal)?;
                    expected.get_or_insert_with(|| found.clone());
                }
                Ok::<_, AdviseError>(lap_of(&found, referee.stage_names.len()))
            },
        )?;
        let mut entries = Vec::from_iter(
            arrangements.into_iter().zip(executables).zip(laps.ok_or(AdviseError::Stopped)?.0).zip(objections),
        );
        entries.sort_by_key(|(((arrangement, _), _), _)| arrangement.candidate);

        let brevity = brevity(&unchanged);
        let doubts = brevity.clone().into_iter().chain(unevenness(&unchanged, plan.frames));
        let mut warnings = Vec::from_iter(doubts.chain(referee.warnings()));
        if !left_out.is_empty() {
            let seconds = plan.seconds_for_all;
            warnings.push(format!("There was no time for {}. `--seconds {seconds}` takes them in.", names(&left_out)));
        }
        let (mut arrangements, mut executables, mut laps) = (Vec::new(), Vec::new(), Laps::default());
        for (((arrangement, executable), rounds), objection) in entries {
            if let Some(objection) = objection {
                warnings.push(format!("`{}` has no verdict: {objection}.", arrangement.candidate));
                continue;
            }
            arrangements.push(arrangement);
            executables.push(executable);
            laps.0.push(rounds);
        }
        let is_complete = left_out.is_empty() && arrangements.len() == plan.layouts;
        let expected = expected.unwrap_or(unchanged);
        let mut comparison = self.comparison(&machine, &referee, &arrangements, &expected, laps);
        comparison.warnings.extend(warnings);
        let (survey, stage_names) = (referee.survey, referee.stage_names);
        let passes = stage_names.into_iter().enumerate().map(|(stage, name)| {
            let built = arrangements.iter().zip(&executables).filter(|(_, it)| it.is_vectorised[stage]);
            let uses = survey.uses[stage].iter().map(|&member| survey.shape.members[member].name.clone());
            StageFacts { name, uses: uses.collect(), vectorised: built.map(|(it, _)| it.candidate).collect() }
        });
        let passes = passes.collect();
        let ratios = arrangements
            .iter()
            .zip(&comparison.cases)
            .filter_map(|(it, case)| Some((it.candidate, case.total().ratio?)));
        let ratios = Vec::from_iter(ratios.skip(1));
        let leaders = leaders(ratios.iter().copied().filter(|(_, ratio)| ratio.verdict == Verdict::Faster), MARGIN);
        let none_leads =
            comparison.rounds >= Ratio::MIN_ROUNDS && ratios.iter().all(|(_, ratio)| ratio.low * MARGIN >= 1.0);
        let best = leaders.first().copied().or((is_complete && none_leads).then_some(Candidate::Aos));
        let best = best.filter(|_| brevity.is_none());
        let (count, record) =
            (comparison.cases[0].live, crate::outline::RecordFacts::new(&survey.shape, &survey.compiler));
        Ok(Advice { comparison, count, best, leaders, record, passes, arrangements, survey, subject: subject.clone() })
    }

    /// The user's array first, and the wanted layout second.
    fn arrangements(&self, survey: &Survey) -> Advised<Vec<Arrangement>> {
        let mut all = Arrangement::distinct(&survey.candidates, &survey.shape, &survey.usages);
        if let Some(wanted) = self.wanted.filter(|&wanted| wanted != Candidate::Aos) {
            if !survey.candidates.contains(&wanted) {
                return refusal(format!(
                    "our store has no `{wanted}`; for Rust there are {}",
                    names(&survey.candidates)
                ));
            }
            let wanted = Arrangement::new(wanted, &survey.shape, &survey.usages);
            all.retain(|other| other.arrays != wanted.arrays);
            all.insert(1, wanted);
        }
        if all.len() < 2 || all[1].arrays.is_empty() {
            return refusal(format!(
                "`{}` has no two fields that could lie apart, so every layout is your array",
                survey.shape.name
            ));
        }
        Ok(all)
    }

    fn comparison(
        &self,
        machine: &Machine,
        referee: &Referee,
        arrangements: &[Arrangement],
        expected: &Transcript,
        laps: Laps,
    ) -> Comparison {
        let calls = &expected.log.calls;
        let checksum =
            calls.last().into_iter().flat_map(|call| &call.digests).fold(0u64, |sum, it| sum.rotate_left(7) ^ it.hash);
        let live = calls.iter().map(|call| call.records).max().unwrap_or(0);
        let cases = arrangements.iter().map(|arrangement| {
            let (label, tile) = (arrangement.candidate.to_string(), arrangement.tile as u64);
            let moved = arrangement
                .arrays
                .iter()
                .map(|array| live.div_ceil(tile) * array.tile_bytes as u64)
                .reduce(|a, b| a + b);
            let committed_bytes = moved.unwrap_or(live * referee.survey.shape.bytes as u64);
            let settings = CaseSettings(vec![
                ("layout", label.clone()),
                ("cache", if self.is_cold { "cold" } else { "warm" }.into()),
            ]);
            let checksum = format!("{checksum:016x}");
            Case {
                label,
                settings,
                checksum,
                live,
                committed_bytes,
                working_set_bytes: committed_bytes,
                ..Case::default()
            }
        });
        let names = Vec::from_iter(referee.stage_names.iter().map(String::as_str).chain([TOTAL]));
        Comparison::new(&self.subject.name, machine, Stat::Mean, &names, cases.collect(), laps)
    }
}

/// How much fits into the time.
struct Plan {
    frames: usize,
    layouts: usize,
    seconds_for_all: u64,
}

impl Plan {
    fn new(
        unchanged: &Transcript,
        moved: &Transcript,
        flush: Duration,
        duration: Duration,
        layouts: usize,
        is_whole: bool,
    ) -> Self {
        let known = unchanged.log.frames().count();
        let calls_per_frame = unchanged.log.calls.len() as f64 / known as f64;
        // The log's span ends where the last call starts.
        let [unchanged, moved] = [unchanged, moved].map(|run| {
            let running = run.log.span.as_secs_f64() + run.log.calls.last().map_or(0.0, |call| call.ms / 1e3);
            [(run.took.as_secs_f64() - running).max(0.0), running / run.log.frames().count().max(1) as f64]
        });
        let set_up = unchanged[0].midpoint(moved[0]) + 6.0 * flush.as_secs_f64();
        let frame = unchanged[1].midpoint(moved[1]) + calls_per_frame * flush.as_secs_f64();
        let lap = duration.as_secs_f64() / (PLANNED_ROUNDS * layouts as f64);
        let frames = if is_whole { known } else { (((lap - set_up) / frame) as usize).clamp(1, known) };
        let one_layout = Ratio::MIN_ROUNDS as f64 * (set_up + frames as f64 * frame);
        let fitting = ((duration.as_secs_f64() / one_layout) as usize).clamp(2, layouts);
        Self { frames, layouts: fitting, seconds_for_all: (1.2 * one_layout * layouts as f64).ceil() as u64 }
    }
}

/// Each frame's time in each stage, and in all.
fn lap_of(run: &Transcript, stages: usize) -> Lap {
    let frames = run.log.frames().map(|calls| {
        let mut times = vec![None; stages + 1];
        calls
            .iter()
            .for_each(|call| [call.stage, stages].into_iter().for_each(|at| *times[at].get_or_insert(0.0) += call.ms));
        times
    });
    Lap(frames.collect())
}

/// A warning, if the frames of the unchanged program differ greatly in cost.
fn unevenness(run: &Transcript, timed_frames: usize) -> Option<String> {
    let times = Vec::from_iter(run.log.frames().map(|calls| calls.iter().map(|call| call.ms).sum::<f64>()));
    // Among many frames, the slowest few may only have been interrupted.
    let mut sorted = times.clone();
    sorted.sort_by(f64::total_cmp);
    let (least, most) = (sorted[sorted.len() / 10], sorted[sorted.len() - 1 - sorted.len() / 10]);
    (most > UNEVEN * least && most > 0.05).then(|| {
        format!(
            "The timed calls differ greatly in cost: {} frames took from {} to {}. The figures are means over the first \
            {timed_frames}, whose median took {}; more --seconds times more of them.",
            times.len(),
            ms(least),
            ms(most),
            ms(median(times.iter().take(timed_frames).copied()).unwrap_or_default())
        )
    })
}

/// A warning, if the calls are too short to be timed one by one.
fn brevity(run: &Transcript) -> Option<String> {
    let typical =
        median(run.log.frames().map(|calls| calls.iter().map(|call| call.ms).sum::<f64>() / calls.len() as f64))?;
    (typical < BRIEFEST_MS).then(|| {
        format!(
            "A call takes only {:.0} ns, which is too short to time. Name the function that loops over such calls.",
            1e6 * typical
        )
    })
}
