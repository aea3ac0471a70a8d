//! What a lesson's experiment found, and what that makes of the student's prediction.

use stridelab_measure::Comparison;
use stridelab_report::comparison::facts;
use stridelab_report::units::three_digits;
use stridelab_report::{Block, Document};

use super::Mark;
use super::topics::Guess;
use crate::experiment::{Claim, Experiment, Outcome};

#[derive(Clone)]
pub struct Measurement {
    /// At least one. The student predicts the first.
    pub claims: Vec<Claim>,
    /// The scene of each.
    pub subjects: Vec<String>,
    pub comparison: Comparison,
}

impl Measurement {
    pub fn new(experiment: &Experiment, comparison: Comparison) -> Self {
        let subjects = experiment.claims.iter().map(|claim| experiment.variants[claim.against].scene.title());
        Self { claims: experiment.claims.clone(), subjects: subjects.collect(), comparison }
    }

    /// The first claim, with the student's prediction in place of the experiment's own.
    fn predicted(&self, Guess { label, at_least, at_most }: Guess) -> Claim {
        Claim { says: label.into(), at_least, at_most, ..self.claims[0].clone() }
    }

    /// Also says in a few words what happened.
    pub(super) fn judge(&self, guess: Guess) -> (Mark, String) {
        let speedup = self.claims[0].speedup(&self.comparison);
        let mark = match self.predicted(guess).outcome(speedup) {
            Outcome::Held => Mark::Right,
            Outcome::NotHeld => Mark::Wrong,
            Outcome::Unclear => Mark::Undecided,
        };
        (mark, speedup.map_or("not measured".into(), |it| format!("{}× as fast", three_digits(it.ratio))))
    }

    pub(super) fn blocks(&self, claim: usize, guess: Option<Guess>) -> Vec<Block> {
        let told = match guess.filter(|_| claim == 0) {
            Some(guess) => self.predicted(guess).blocks(&self.comparison),
            None => self.claims[claim].blocks_without_prediction(&self.comparison),
        };
        [vec![Block::Finding(self.claims[claim].says.clone())], told].concat()
    }

    pub(super) fn document(&self, claim: usize, guess: Option<Guess>) -> Document {
        // The facts are those of the two cases that this claim is about.
        let (Claim { case, against, .. }, mut pair) = (&self.claims[claim], self.comparison.clone());
        pair.cases = vec![pair.cases[*against].clone(), pair.cases[*case].clone()];
        pair.subject.clone_from(&self.subjects[claim]);
        let mut blocks = self.blocks(claim, guess);
        blocks.extend(Block::warnings(&pair.warnings).chain([Block::facts(facts(&pair))]));
        Document { title: String::new(), blocks }
    }
}
