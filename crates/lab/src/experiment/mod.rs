//! A comparison with a question, and claims that its figures bear out or not.

mod file;

use std::time::Duration;

use serde::Serialize;
use stridelab_measure::{Comparison, Progress, Ratio, Stat, median};
use stridelab_memory::Budget;
use stridelab_report::units::{interval, three_digits, tick};
use stridelab_report::{Bar, Block, Chart, Document, Outcome, comparison};
use stridelab_sim::Size;

use crate::compare::{Compare, CompareError, Variant};
use crate::screen::Screen;

#[derive(Clone, Debug)]
pub struct Experiment {
    pub name: String,
    pub question: String,
    pub prediction: String,
    frames: u64,
    pub variants: Vec<Variant>,
    claims: Vec<Claim>,
}

/// How many times as fast one case is as another, in the sum of some stages.
#[derive(Clone, Debug)]
struct Claim {
    says: String,
    stages: Vec<usize>,
    stat: Stat,
    case: usize,
    against: usize,
    at_least: Option<f64>,
    at_most: Option<f64>,
}

#[derive(Serialize)]
pub struct Judgement {
    pub says: String,
    pub case: String,
    pub against: String,
    pub at_least: Option<f64>,
    pub at_most: Option<f64>,
    /// The time of `against` over that of `case`, with its 95% interval. `None` if the stage did not run.
    pub speedup: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub outcome: Outcome,
}

#[derive(Serialize)]
pub struct Results {
    pub question: String,
    pub prediction: String,
    pub claims: Vec<Judgement>,
    #[serde(flatten)]
    pub comparison: Comparison,
}

impl Claim {
    fn speedup(&self, comparison: &Comparison) -> Option<Ratio> {
        comparison.laps.ratio(self.against, self.case, &self.stages, self.stat)
    }

    /// It holds if the whole interval is inside its bounds, and fails if none of it is.
    fn outcome(&self, speedup: Option<Ratio>) -> Outcome {
        let (least, most) = (self.at_least.unwrap_or(0.0), self.at_most.unwrap_or(f64::INFINITY));
        match speedup {
            Some(Ratio { low, high, .. }) if least <= low && high <= most => Outcome::Held,
            Some(Ratio { low, high, .. }) if high < least || most < low => Outcome::NotHeld,
            _ => Outcome::Unclear,
        }
    }

    /// Both cases' times, with the range in which the claim expects that of `case`.
    fn chart(&self, comparison: &Comparison) -> Option<Chart> {
        let bar = |case: usize| {
            let time = median(comparison.laps.by_round(case, &self.stages, self.stat).flatten())?;
            Some(Bar::plain(&comparison.cases[case].label, time))
        };
        let (base, ratio) =
            (bar(self.against)?, comparison.laps.ratio(self.case, self.against, &self.stages, self.stat)?);
        let predicted = base.time / self.at_most.unwrap_or(f64::INFINITY)..base.time / self.at_least.unwrap_or(0.0);
        let claimed = Bar { predicted: Some(predicted), ..bar(self.case)?.against(base.time, ratio) };
        let stages: Vec<&str> = self.stages.iter().map(|&stage| comparison.stage_name(stage)).collect();
        let frame = if self.stat == Stat::P50 { String::new() } else { format!(", {} of a round's frames", self.stat) };
        Some(Chart::of_times(format!("The time of {}{frame}", stages.join(" + ")), [base, claimed]))
    }

    fn bounds(&self) -> String {
        match [self.at_least, self.at_most].map(|bound| bound.map(tick)) {
            [Some(least), Some(most)] => format!("{least}× to {most}×"),
            [Some(least), None] => format!("{least}× or more"),
            [None, most] => format!("{}× or less", most.unwrap_or_default()),
        }
    }
}

impl Experiment {
    pub fn run(
        &self,
        duration: Duration,
        screen: Option<Screen>,
        budget: &Budget,
        progress: &mut dyn Progress,
    ) -> Result<Results, CompareError> {
        let job = Compare {
            variants: self.variants.clone(),
            frames: self.frames,
            stat: Stat::P50,
            duration,
            size: Size::default(),
        };
        let comparison = job.run(None, screen, budget, progress)?;
        let judge = |claim: &Claim| {
            let speedup = claim.speedup(&comparison);
            Judgement {
                says: claim.says.clone(),
                case: self.variants[claim.case].label.clone(),
                against: self.variants[claim.against].label.clone(),
                at_least: claim.at_least,
                at_most: claim.at_most,
                speedup: speedup.map(|speedup| speedup.ratio),
                low: speedup.map(|speedup| speedup.low),
                high: speedup.map(|speedup| speedup.high),
                outcome: claim.outcome(speedup),
            }
        };
        let claims = self.claims.iter().map(judge).collect();
        Ok(Results { question: self.question.clone(), prediction: self.prediction.clone(), claims, comparison })
    }

    /// The question and the prediction.
    pub fn introduction(&self) -> [Block; 2] {
        [Block::Finding(self.question.clone()), Block::Text(format!("The usual claim: {}", self.prediction))]
    }

    pub fn document(&self, results: &Results, command: String) -> Document {
        let comparison = &results.comparison;
        let verdicts = self.claims.iter().zip(&results.claims).flat_map(|(claim, judgement)| {
            let measured = claim.speedup(comparison).map_or("it did not run".into(), |speedup| {
                format!("measured {}× as fast ({})", three_digits(speedup.ratio), interval(speedup))
            });
            let text = format!("{}. Predicted {}; {measured}.", claim.says.trim_end_matches('.'), claim.bounds());
            [Block::Verdict(judgement.outcome, text)].into_iter().chain(claim.chart(comparison).map(Block::Chart))
        });
        let claimed = comparison.stages().filter(|stage| self.claims.iter().any(|claim| claim.stages.contains(stage)));
        let [question, prediction] = self.introduction();
        let mut blocks = vec![question];
        blocks.extend(verdicts.chain([prediction]).chain(Block::warnings(&comparison.warnings)));
        blocks.extend([Block::Heading("Every case".into()), Block::Table(comparison::table(comparison, claimed))]);
        blocks.extend(comparison::method(comparison).into_iter().chain(Block::how_to_repeat(command)));
        Document { title: format!("stridelab experiment: {}", self.name), blocks }
    }
}

#[cfg(test)]
mod tests {
    use stridelab_input::toml_file::BuiltIn;

    use super::*;

    const SCENES: &[BuiltIn] = &[BuiltIn { name: "fountain", text: "[[emitter]]\nrate = 9" }];
    const FILE: &str = "question = 'q'\nprediction = 'p'\nthreads = 1\n[[case]]\nlayout = 'aos'\n[[case]]\nlayout = 'soa'\n\
                        [[claim]]\nsays = 's'\ncase = 'soa'\nagainst = 'aos'\nat_least = 2\nat_most = 4";

    #[test]
    fn a_claim_is_judged_by_the_whole_interval() {
        let claim = &Experiment::parse("e", FILE, SCENES).unwrap().claims[0];
        let outcome = |(low, high)| {
            claim.outcome(Some(Ratio { ratio: 3.0, low, high, verdict: stridelab_measure::Verdict::Slower }))
        };
        let outcomes = [(2.0, 4.0), (1.9, 3.0), (3.0, 4.1), (1.0, 9.0), (1.0, 1.9), (4.1, 5.0)].map(outcome);
        use Outcome::*;
        assert_eq!(outcomes, [Held, Unclear, Unclear, Unclear, NotHeld, NotHeld]);
        assert_eq!(claim.outcome(None), Unclear);
    }

    #[test]
    fn errors_name_their_line() {
        let cases = [
            ("threads = 1", "threads = 0", "line 3: `0` is not a value of `threads`"),
            ("threads = 1", "scene = 'drfit'", "line 3: drfit: this is no built-in scene"),
            ("layout = 'soa'", "layout = 'aos'", "line 6: this case needs a `name`"),
            ("case = 'soa'", "case = 'soaa'", "line 10: unknown case `soaa`; did you mean `soa`?"),
            ("at_most = 4", "at_most = 1", "line 8: `at_least` is above `at_most`"),
            ("at_most = 4", "stage = 'mvoe'", "line 13: unknown stage `mvoe`; did you mean `move`?"),
        ];
        for (from, to, expected) in cases {
            let error = Experiment::parse("e", &FILE.replace(from, to), SCENES).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }
}
