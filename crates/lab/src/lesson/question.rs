//! What a student is asked before a step, and what became of the answer.

use serde::{Deserialize, Serialize};
use stridelab_report::units::counted;

#[derive(Clone, Debug)]
pub struct Question {
    pub text: String,
    pub answers: [String; 3],
    pub right: usize,
}

impl Question {
    /// `happened` is what the step really does. `None` unless the answers differ, and it is one of them.
    pub fn new<T: ToString + PartialEq>(text: impl ToString, answers: [T; 3], happened: T) -> Option<Self> {
        let [a, b, c] = &answers;
        let right = answers.iter().position(|answer| *answer == happened).filter(|_| a != b && b != c && a != c)?;
        Some(Self { text: text.to_string(), answers: answers.map(|answer| answer.to_string()), right })
    }

    /// Each number gets its noun, so that it cannot be taken for the key that chooses it.
    pub fn how_many(text: impl ToString, noun: &str, answers: [usize; 3], happened: usize) -> Option<Self> {
        let answer = |number: usize| counted(number as u64, noun);
        Self::new(text, answers.map(answer), answer(happened))
    }

    pub fn answered(&self, answer: usize) -> Prediction {
        let [predicted, happened] = [answer, self.right].map(|place| self.answers[place].clone());
        Prediction {
            question: self.text.clone(),
            predicted,
            happened,
            mark: if answer == self.right { Mark::Right } else { Mark::Wrong },
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Right,
    Wrong,
    /// It was not measured, or the interval reaches both into the prediction and out of it.
    Undecided,
}

impl Mark {
    pub fn word(self) -> &'static str {
        match self {
            Self::Right => "Right",
            Self::Wrong => "Wrong",
            Self::Undecided => "Undecided",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prediction {
    pub question: String,
    pub predicted: String,
    pub happened: String,
    pub mark: Mark,
}
