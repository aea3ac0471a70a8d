//! Says why a run is wrong, once it has ruled out what differs between runs of the unchanged program too.

use stridelab_report::units::counted;

use crate::backend::{Backend, Executable, Survey};
use crate::error::Advised;
use crate::judge::{Difference, Unsteady, rule};
use crate::process::{GoOn, printable};
use crate::runner::{Orders, Runner, Transcript};

pub struct Referee<'a> {
    runner: &'a Runner,
    survey: &'a Survey,
    unchanged: Executable,
    has_scrambled: bool,
    unsteady: Unsteady,
    rounds_differently: bool,
}

impl<'a> Referee<'a> {
    pub fn new(runner: &'a Runner, survey: &'a Survey, unchanged: Executable) -> Self {
        Self {
            runner,
            survey,
            unchanged,
            has_scrambled: false,
            unsteady: Unsteady::default(),
            rounds_differently: false,
        }
    }

    fn member(&self, digest: usize) -> &str {
        &self.survey.shape.members[self.survey.used()[digest]].name
    }

    pub fn objection(
        &mut self,
        backend: &dyn Backend,
        expected: &Transcript,
        found: &Transcript,
        go_on: GoOn,
    ) -> Advised<Option<String>> {
        if found.failure.is_some() {
            return Ok(found.failure.clone());
        }
        let differs = |unsteady: &Unsteady| !rule(expected, found, unsteady).differences.is_empty();
        let again = Orders::new(expected.log.skip, expected.log.frames().count());
        if differs(&self.unsteady) {
            self.unsteady.learn(expected, &self.runner.run(&self.unchanged, again, go_on)?);
        }
        // Small junk in a float would pass for rounding.
        if (differs(&self.unsteady) || rule(expected, found, &self.unsteady).rounds_differently)
            && !std::mem::replace(&mut self.has_scrambled, true)
            && let Some(scrambled) = backend.build_scrambled(self.survey, go_on)
        {
            let run = self.runner.attempt(&scrambled, Orders { scrambles_heap: true, ..again }, go_on)?;
            run.failure.is_none().then(|| self.unsteady.learn(expected, &run));
        }
        let ruling = rule(expected, found, &self.unsteady);
        self.rounds_differently |= ruling.rounds_differently;
        let stage = |call: usize| expected.log.calls.get(call).map_or("", |it| &self.runner.stage_names[it.stage]);
        Ok(match ruling.differences.first() {
            Some(Difference::Course { call }) => Some(format!("the program took another course at call {}", call + 1)),
            Some(&Difference::Member { call, digest }) => Some(format!(
                "`{}` differs from the unchanged program's after call {}, of `{}`",
                self.member(digest),
                call + 1,
                stage(call)
            )),
            Some(Difference::Output { line, expected, found }) => {
                Some(printable(&format!("line {} of the output is `{found:.80}`, and not `{expected:.80}`", line + 1)))
            }
            None if ruling.has_compared => None,
            None => Some(format!(
                "no used field could be compared, so there is no verdict. {}",
                self.unsteadiness().map_or("None of them holds a number".into(), |it| format!(
                    "{it}: fix the program's seeds, and initialise its records"
                ))
            )),
        })
    }

    fn unsteadiness(&self) -> Option<String> {
        let Unsteady { digests, lines, course } = &self.unsteady;
        let members = digests.iter().map(|&it| format!("`{}`", self.member(it)));
        let lines = (!lines.is_empty()).then(|| format!("{} of output", counted(lines.len() as u64, "line")));
        let all =
            Vec::from_iter(members.chain(lines).chain(course.map(|call| format!("all from call {} on", call + 1))));
        (!all.is_empty()).then(|| format!("Two runs of the unchanged program differ in {}", all.join(", ")))
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let unsteady = self.unsteadiness().map(|it| format!("{it}. The layouts were not compared in that."));
        let rounding = "Some runs round differently, as they may with fused multiply-adds, -ffast-math or threads. They \
                        agreed to four digits in the first call that differed, and were not compared after it.";
        unsteady.into_iter().chain(self.rounds_differently.then(|| rounding.to_owned()))
    }
}
