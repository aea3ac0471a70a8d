//! Times the layouts in interleaved rounds. A lap is one run of the user's program, for a few frames.

use std::time::Duration;

use serde::Serialize;
use stridelab_measure::{Case, CaseSettings, Comparison, Lap, Laps, Machine, Progress, Ratio, Stat};
use stridelab_memory::Budget;
use stridelab_report::units::names;

use crate::arrangement::{Arrangement, Candidate};
use crate::backend::{Backend, Executable, Remarks, Survey};
use crate::choice::{MARGIN, leaders};
use crate::error::{AdviseError, Advised, refusal};
use crate::log::Log;
use crate::native::Rewriter;
use crate::outline::RecordFacts;
use crate::plan::{Plan, brevity, unevenness};
use crate::process::{GoOn, open_sandbox};
use crate::referee::Referee;
use crate::runner::{Orders, Runner};
use crate::rust::PassBuilder;
use crate::stretch::Stretch;
use crate::subject::{Language, Subject, TOTAL, Work};

/// An interval whose ends differ by this factor is blamed on the machine.
const WIDE: f64 = 1.15;
/// However few seconds are asked for, the probe run may take this long, and so may the rounds that a verdict needs.
const LEAST_DURATION: Duration = Duration::from_secs(5);

pub struct Race {
    pub subject: Subject,
    /// Whether the caches are emptied before each timed call.
    pub is_cold: bool,
    pub duration: Duration,
    /// The longest that a call, or the code between two, may take.
    pub timeout: Duration,
    /// For OpenMP.
    pub threads: Option<usize>,
    /// False lets the compiler and the program write wherever the user can.
    pub is_confined: bool,
    /// Whether the tiled layouts take part. Loops that were not written for them seldom suit them.
    pub times_tiles: bool,
    /// A layout that must take part.
    pub wanted: Option<Candidate>,
}

#[derive(Serialize)]
pub struct Advice {
    #[serde(flatten)]
    pub comparison: Comparison,
    /// The most records in a timed frame.
    pub count: u64,
    #[serde(flatten)]
    pub(crate) stretch: Stretch,
    /// `None` if the intervals cannot tell.
    pub best: Option<Candidate>,
    /// Why there is no best.
    pub doubt: Option<&'static str>,
    /// The layouts that lead the user's array, and tie with the fastest.
    pub leaders: Vec<Candidate>,
    #[serde(flatten)]
    pub(crate) record: RecordFacts,
    pub(crate) passes: Vec<StageFacts>,
    #[serde(skip)]
    pub(crate) arrangements: Vec<Arrangement>,
    /// The one with which a frame starts.
    #[serde(skip)]
    pub(crate) first_stage: String,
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

impl Race {
    pub fn run(self, budget: &Budget, progress: &mut dyn Progress) -> Advised<Advice> {
        // How this program was built says nothing of the one that is timed.
        let (subject, machine) = (&self.subject, Machine { debug_build: false, ..Machine::probe() });
        let (duration, stage_names) = (self.duration.max(LEAST_DURATION), subject.stage_names());
        let runner = Runner::new(subject, open_sandbox(self.is_confined)?, self.timeout, self.threads)?;
        let flush_bytes = if self.is_cold { machine.cache_flush_bytes(self.threads.unwrap_or(1)) } else { 0 };
        let admit =
            |count, bytes: usize| budget.admit(count, "records", |count| 2 * count * bytes as u64 + flush_bytes as u64);
        let mut backend: Box<dyn Backend> = match subject.language {
            Language::Rust => Box::new(PassBuilder::new(subject, &runner.sandbox, progress)?),
            _ => Box::new(Rewriter::new(subject, &runner, &admit, LEAST_DURATION.max(duration / 3), progress)?),
        };
        let survey = backend.survey()?;
        admit(survey.records as u64, survey.shape.bytes)?;
        let mut arrangements = self.arrangements(&survey)?;
        let mut executables = backend.build(&survey, &arrangements[..2], &mut || progress.report("compiling", 1, 3))?;
        let (mut referee, stretch) = (Referee::new(&runner, &survey, executables[0].clone()), survey.stretch);

        // One long run of the unchanged program and of one layout, which is guarded. They also tell what a lap costs.
        let go_on = &mut || progress.report("checking", 0, 1);
        let is_generated = !matches!(subject.work, Work::Program(_));
        let long = Orders::new(stretch.skip, stretch.frames);
        let long = Orders { patience: if is_generated { long.patience } else { duration / 8 }, ..long };
        let unchanged = runner.run(&executables[0], long, go_on)?;
        let guarded = Orders { frames: unchanged.log.frames().count(), is_guarded: true, ..long };
        let guarded = runner.attempt(&executables[1], guarded, go_on)?;
        if let Some(objection) = referee.objection(&*backend, &unchanged, &guarded, go_on)? {
            let Remarks { suspects, unread, .. } = &survey.remarks;
            let suspects = suspects
                .iter()
                .filter(|it| !objection.contains(", at ") || objection.contains(&format!("{}.", it.line)));
            let refusal = AdviseError::Refused(format!("in `{}`, {objection}", arrangements[1].candidate));
            return Err(refusal.with_causes(unread.iter().chain(suspects)));
        }
        if survey.remarks.names_no_field {
            let reason = "the timed code touches none of the array's records; check `function` and `array`";
            return Err(AdviseError::Refused(reason.into()).with_causes(&survey.remarks.unread));
        }
        let plan = Plan::new([&unchanged, &guarded], flush_bytes, duration, arrangements.len(), is_generated);
        let left_out = Vec::from_iter(arrangements.drain(plan.layouts..).map(|it| it.candidate));
        executables.extend(backend.build(&survey, &arrangements[2..], &mut || progress.report("compiling", 2, 3))?);
        let mut built = Vec::from_iter(arrangements.into_iter().zip(executables));
        built.sort_by_key(|(arrangement, _)| arrangement.candidate);

        let orders = Orders { flush_bytes, ..Orders::new(stretch.skip, plan.frames) };
        let (mut expected, mut objections, mut logs) =
            (None, vec![None; built.len()], vec![Log::default(); built.len()]);
        let lap = |case: usize, go_on: GoOn| -> Advised<Lap> {
            if objections[case].is_some() {
                return Ok(Lap::default());
            }
            let found = runner.attempt(&built[case].1, orders, go_on)?;
            objections[case] = referee.objection(&*backend, expected.as_ref().unwrap_or(&unchanged), &found, go_on)?;
            if case == 0 {
                objections[0].clone().map_or(Ok(()), refusal)?;
                expected.get_or_insert_with(|| found.clone());
            }
            logs[case] = found.log;
            Ok(logs[case].lap(stage_names.len()))
        };
        let laps = Laps::interleave_within(plan.layouts, self.duration, plan.limit, progress, lap)?;
        let mut laps = laps.ok_or(AdviseError::Stopped)?;

        let brevity = brevity(&unchanged.log);
        let doubts = brevity.clone().into_iter().chain(unevenness(&unchanged.log, plan.frames));
        let mut warnings = Vec::from_iter(doubts.chain(referee.warnings()));
        warnings.extend(runner.view.borrow().first_not_copied().map(|path| {
            format!(
                "The folder is too large to copy whole. From {} on, the program found read-only links.",
                path.display()
            )
        }));
        if !left_out.is_empty() {
            let seconds = plan.seconds_for_all;
            warnings.push(format!("There was no time for {}. `--seconds {seconds}` takes them in.", names(&left_out)));
        }
        for (case, objection) in objections.into_iter().enumerate().rev() {
            let Some(objection) = objection else { continue };
            warnings.push(format!("`{}` has no verdict: {objection}.", built.remove(case).0.candidate));
            laps.0.remove(case);
            logs.remove(case);
        }
        let cases = self.cases(&built, &survey, &logs);
        let stages = Vec::from_iter(stage_names.iter().map(String::as_str).chain([TOTAL]));
        let mut comparison = Comparison::new(&subject.name, &machine, Stat::Mean, &stages, cases, laps);
        comparison.warnings.extend(warnings);
        let first_stage = stage_names[unchanged.log.calls[0].stage].clone();
        let passes = Vec::from_iter(stage_names.into_iter().enumerate().map(|(stage, name)| {
            let vectorised = built.iter().filter(|(_, it)| it.is_vectorised[stage]).map(|(it, _)| it.candidate);
            let uses = survey.uses[stage].iter().map(|&member| survey.shape.members[member].name.clone());
            StageFacts { name, uses: uses.collect(), vectorised: vectorised.collect() }
        }));
        let arrangements = Vec::from_iter(built.into_iter().map(|(arrangement, _)| arrangement));
        let rivals = arrangements.iter().zip(&comparison.cases).skip(1);
        let mut ratios = rivals.filter_map(|(it, case)| Some((it.candidate, case.total().ratio?)));
        let leaders = leaders(ratios.clone().filter(|_| brevity.is_none()));
        let doubt = match ratios.find(|(_, ratio)| ratio.low * MARGIN < 1.0) {
            _ if !leaders.is_empty() => None,
            _ if brevity.is_some() => Some("the calls are too short to time"),
            _ if comparison.rounds < Ratio::MIN_ROUNDS => {
                Some("there was time for too few rounds. More --seconds may decide it")
            }
            Some((_, ratio)) if ratio.high < WIDE * ratio.low => {
                Some("the gain is too near the least that is worth a rewrite. More --seconds may decide it")
            }
            Some(_) => {
                Some("the machine was too busy or unsteady. More --seconds, or a quieter machine, may decide it")
            }
            None if !left_out.is_empty() || arrangements.len() < plan.layouts => {
                Some("no layout that was timed leads your array, but not every layout was timed")
            }
            None => None,
        };
        let best = doubt.is_none().then(|| leaders.first().copied().unwrap_or(Candidate::Aos));
        let (count, record) = (comparison.cases[0].live, RecordFacts::new(&survey.shape, &survey.compiler));
        Ok(Advice {
            comparison,
            count,
            stretch,
            first_stage,
            best,
            doubt,
            leaders,
            record,
            passes,
            arrangements,
            survey,
            subject: subject.clone(),
        })
    }

    /// The user's array first, and the wanted layout second.
    fn arrangements(&self, survey: &Survey) -> Advised<Vec<Arrangement>> {
        let candidates =
            Vec::from_iter(survey.candidates.iter().copied().filter(|it| self.times_tiles || it.tile() == 1));
        let mut all = Arrangement::distinct(&candidates, &survey.shape, &survey.usages);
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

    fn cases(&self, built: &[(Arrangement, Executable)], survey: &Survey, logs: &[Log]) -> Vec<Case> {
        let live = logs[0].frames().flatten().map(|call| call.records).max().unwrap_or(0);
        let cache = if self.is_cold { "cold" } else { "warm" };
        let cases = built.iter().zip(logs).map(|((Arrangement { candidate, tile, arrays }, _), log)| {
            let digests = log.calls.last().into_iter().flat_map(|call| &call.digests);
            let checksum = format!("{:016x}", digests.fold(0u64, |sum, it| sum.rotate_left(7) ^ it.hash));
            let moved =
                arrays.iter().map(|array| live.div_ceil(*tile as u64) * array.tile_bytes as u64).reduce(|a, b| a + b);
            let (label, bytes) = (candidate.to_string(), moved.unwrap_or(live * survey.shape.bytes as u64));
            let settings = CaseSettings(vec![("layout", label.clone()), ("cache", cache.into())]);
            let case = Case { label, settings, checksum, live, ..Case::default() };
            Case { committed_bytes: bytes, working_set_bytes: bytes, ..case }
        });
        cases.collect()
    }
}
