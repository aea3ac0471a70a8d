//! Lessons. Each takes one idea through three parts: predict, step through a tiny case, and measure it on a million.
//!
//! A tiny case runs on the real store or sort, through what any user of the library has. Every step is a slide.

mod cells;
mod deletion;
mod growth;
mod handles;
mod layouts;
mod player;
mod radix;
mod topics;

use stridelab_measure::Comparison;
use stridelab_report::comparison::facts;
use stridelab_report::figure::{Figure, Ink};
use stridelab_report::{Block, Document};

pub use self::deletion::DeletionCase;
pub use self::growth::GrowthCase;
pub use self::handles::{Answer, HandleCase};
pub use self::layouts::LayoutCase;
pub use self::player::Choice;
use self::player::{Player, Steps, TinyCase};
pub use self::radix::RadixCase;
pub use self::topics::{Guess, TOPICS, Topic};
use crate::experiment::Claim;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Predict,
    Try,
    Measure,
}

pub struct Lesson {
    pub topic: &'static Topic,
    pub phase: Phase,
    guess: Option<Guess>,
    steps: Box<dyn Steps>,
    /// The claim of the topic's experiment, and the figures for it.
    result: Option<(Claim, Comparison)>,
}

impl Lesson {
    pub fn new(topic: &'static Topic) -> Self {
        Self { topic, phase: Phase::Predict, guess: None, steps: (topic.start)(), result: None }
    }

    /// The tiny case as it stands, if it is of this kind.
    pub fn case<C: TinyCase>(&self) -> Option<&C> {
        (&*self.steps as &dyn std::any::Any).downcast_ref::<Player<C>>().map(|player| &player.case)
    }

    pub fn choices(&self) -> Vec<Choice> {
        match self.phase {
            Phase::Predict => {
                self.topic.guesses.iter().map(|guess| Choice { label: guess.label, is_possible: true }).collect()
            }
            Phase::Try => self.steps.choices(),
            Phase::Measure => Vec::new(),
        }
    }

    /// Takes one of [`Self::choices`].
    pub fn choose(&mut self, choice: usize) {
        match self.phase {
            Phase::Predict => (self.guess, self.phase) = (Some(self.topic.guesses[choice]), Phase::Try),
            _ => self.steps.choose(choice),
        }
    }

    /// Takes the step that the lesson suggests.
    pub fn forward(&mut self) {
        self.phase = if self.phase == Phase::Predict || self.phase == Phase::Try && self.steps.forward() {
            Phase::Try
        } else {
            Phase::Measure
        };
    }

    pub fn back(&mut self) {
        self.phase = if self.phase == Phase::Measure || self.phase == Phase::Try && self.steps.back() {
            Phase::Try
        } else {
            Phase::Predict
        };
    }

    pub fn is_measured(&self) -> bool {
        self.result.is_some()
    }

    pub fn take_result(&mut self, claim: Claim, comparison: Comparison) {
        (self.result, self.phase) = (Some((claim, comparison)), Phase::Measure);
    }

    pub fn slide(&self) -> Figure {
        let (Topic { title, idea, question, .. }, mut slide) = (self.topic, Figure::blank_slide());
        let guess = self.guess.map(|guess| format!("You predicted: {}.", guess.label.to_lowercase()));
        let (part, paragraphs) = match (self.phase, &self.result) {
            (Phase::Try, _) => {
                self.steps.draw(title, &mut slide);
                return slide;
            }
            (Phase::Measure, Some((claim, comparison))) => return self.result_slide(claim, comparison),
            (Phase::Predict, _) => {
                let guesses =
                    self.topic.guesses.iter().zip(1..).map(|(guess, number)| format!("{number}.  {}", guess.label));
                ("predict", [idea, question].map(|it| it.to_string()).into_iter().chain(guesses).collect())
            }
            (Phase::Measure, None) => {
                let method = "Both cases now run on this machine, in turns, for a few seconds.".to_owned();
                (
                    "measure it on a million",
                    Vec::from_iter([question.to_string()].into_iter().chain(guess).chain([method])),
                )
            }
        };
        let mut top = slide.paragraph(10.0, 26.0, &format!("{title}: {part}"), Ink::Text);
        for text in paragraphs {
            top = slide.paragraph(top + 16.0, 20.0, &text, Ink::Text);
        }
        slide
    }

    /// Judges the student's prediction in place of the experiment's own.
    fn result_slide(&self, claim: &Claim, comparison: &Comparison) -> Figure {
        let with_guess =
            |Guess { label, at_least, at_most }| Claim { says: label.into(), at_least, at_most, ..claim.clone() };
        let mut blocks = vec![Block::Finding(self.topic.question.into())];
        blocks.extend(self.guess.map_or(claim.clone(), with_guess).blocks(comparison));
        blocks.extend(Block::warnings(&comparison.warnings).chain([Block::facts(facts(comparison))]));
        Document { title: String::new(), blocks }.on_a_slide().unwrap_or_else(Figure::blank_slide)
    }
}
