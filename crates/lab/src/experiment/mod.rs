//! A comparison with a question, and claims that its figures bear out or not.

mod claim;
mod file;

use std::time::Duration;

use serde::Serialize;
use stridelab_measure::{Comparison, Progress, Stat};
use stridelab_memory::Budget;
use stridelab_report::units::bytes;
use stridelab_report::{Block, Document, Table, comparison};
use stridelab_sim::Size;

pub use self::claim::{Claim, Judgement, Outcome, Quantity};
use crate::compare::{Compare, CompareError, Variant};
use crate::screen::Screen;

#[derive(Clone, Debug)]
pub struct Experiment {
    pub name: String,
    pub question: String,
    pub prediction: String,
    frames: u64,
    pub variants: Vec<Variant>,
    pub claims: Vec<Claim>,
}

#[derive(Serialize)]
pub struct Results {
    pub question: String,
    pub prediction: String,
    pub claims: Vec<Judgement>,
    #[serde(flatten)]
    pub comparison: Comparison,
}

impl Experiment {
    pub fn run(
        &self,
        duration: Duration,
        screen: Option<Screen>,
        budget: &Budget,
        progress: &mut dyn Progress,
    ) -> Result<Results, CompareError> {
        self.job(duration).run(None, screen, budget, progress).map(|comparison| self.judge(comparison))
    }

    /// The comparison that tests its claims.
    pub fn job(&self, duration: Duration) -> Compare {
        Compare {
            variants: self.variants.clone(),
            frames: self.frames,
            stat: Stat::P50,
            duration,
            size: Size::default(),
        }
    }

    pub fn judge(&self, comparison: Comparison) -> Results {
        let claims = self.claims.iter().map(|claim| claim.judge(&comparison)).collect();
        Results { question: self.question.clone(), prediction: self.prediction.clone(), claims, comparison }
    }

    /// The question and the prediction.
    pub fn introduction(&self) -> [Block; 2] {
        [Block::Finding(self.question.clone()), Block::Text(format!("The usual claim: {}", self.prediction))]
    }

    pub fn document(&self, results: &Results, command: String) -> Document {
        let comparison = &results.comparison;
        let verdicts = self.claims.iter().flat_map(|claim| claim.blocks(comparison));
        let claimed = comparison.stages().filter(|stage| self.claims.iter().any(|claim| claim.stages.contains(stage)));
        let [question, prediction] = self.introduction();
        let mut blocks = vec![question];
        blocks.extend(verdicts.chain([prediction]).chain(Block::warnings(&comparison.warnings)));
        blocks.extend([Block::Heading("Every case".into()), Block::Table(comparison::table(comparison, claimed))]);
        if self.claims.iter().any(|claim| claim.quantity == Quantity::CopiedBytes) {
            let rows = comparison.cases.iter().map(|case| vec![case.label.clone(), bytes(case.copied_bytes)]);
            blocks.push(Block::Table(Table::new(1, &["case", "copied to grow"], rows)));
        }
        blocks.extend(comparison::method(comparison).into_iter().chain(Block::how_to_repeat(command)));
        Document { title: format!("stridelab experiment: {}", self.name), blocks }
    }
}

#[cfg(test)]
mod tests {
    use stridelab_input::toml_file::BuiltIn;

    use stridelab_measure::Ratio;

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
    fn a_verdict_names_the_winner_first_and_a_larger_win_is_no_defeat() {
        use stridelab_measure::{Case, Lap, Laps, Machine};
        let verdict = |soa_ms: f64| {
            let mut claim = Experiment::parse("e", FILE, SCENES).unwrap().claims.remove(0);
            (claim.stages, claim.why) = (vec![0], "Because.".into());
            let laps = Laps([8.0, soa_ms].map(|time| vec![Lap(vec![vec![Some(time)]]); 6]).into());
            let cases = ["aos", "soa"].map(|label| Case { label: label.into(), ..Case::default() }).into();
            let blocks = claim.blocks(&Comparison::new("", &Machine::probe(), Stat::P50, &["total"], cases, laps));
            Document { title: String::new(), blocks }.to_text().replace('\n', " ")
        };
        assert!(verdict(1.0).starts_with("`soa` is 8.00× as fast as `aos` `soa` does better than predicted."));
        assert!(verdict(4.0).contains("That is as predicted.") && verdict(4.0).ends_with("Because. "));
        assert!(verdict(16.0).starts_with("`aos` is 2.00× as fast as `soa` `soa` does worse than predicted."));
        assert!(verdict(8.0).contains("are level"));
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
