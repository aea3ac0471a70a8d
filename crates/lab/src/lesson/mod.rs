//! Lessons. Each takes one idea through four parts: predict, try a tiny case, measure it on a million, and keep a rule.
//!
//! A tiny case runs on the real store or sort, through what any user of the library has. Every step is a slide.

mod board;
mod deletion;
mod growth;
mod handles;
mod lanes;
mod layouts;
mod measurement;
mod player;
mod question;
mod radix;
mod slide;
mod split_picture;
#[cfg(test)]
mod tests;
mod topics;

use stridelab_report::figure::Figure;

pub use self::measurement::Measurement;
pub use self::player::Choice;
use self::player::Steps;
pub use self::question::{Mark, Prediction};
pub use self::slide::Slide;
pub use self::topics::{TOPICS, Topic};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    /// Only where the topic opens with one.
    Picture,
    Predict,
    Try,
    /// At this claim of the measurement, or before there is one.
    Measure(usize),
    Rule,
}

pub struct Lesson {
    pub topic: &'static Topic,
    pub phase: Phase,
    /// Which of the topic's guesses the student chose before measuring.
    guess: Option<usize>,
    steps: Box<dyn Steps>,
    /// The first answer to each question of the tiny case.
    answered: Vec<Prediction>,
    pub measurement: Option<Measurement>,
}

impl Lesson {
    pub fn new(topic: &'static Topic) -> Self {
        Self {
            topic,
            phase: topic.first_phase(),
            guess: None,
            steps: (topic.start)(),
            answered: Vec::new(),
            measurement: None,
        }
    }

    /// What the student can do to the tiny case. While a question is asked, the slide has the answers instead.
    pub fn choices(&self) -> Vec<Choice> {
        if self.phase == Phase::Try { self.steps.choices() } else { Vec::new() }
    }

    /// Takes one of [`Self::choices`], or one of the slide's answers. Any other number does nothing.
    pub fn choose(&mut self, choice: usize) {
        match self.phase {
            Phase::Predict if choice < self.topic.guesses.len() => {
                // Once the answer has been seen, it is no prediction.
                self.guess = if self.measurement.is_none() { Some(choice) } else { self.guess };
                self.phase = Phase::Try;
            }
            Phase::Try => {
                let is_new = |new: &Prediction| self.answered.iter().all(|old| old.question != new.question);
                let prediction = self.steps.choose(choice).filter(is_new);
                self.answered.extend(prediction);
            }
            _ => {}
        }
    }

    fn last_claim(&self) -> usize {
        self.measurement.as_ref().map_or(0, |measurement| measurement.claims.len() - 1)
    }

    /// Takes the step that the lesson suggests. Returns false at its end.
    pub fn forward(&mut self) -> bool {
        self.phase = match self.phase {
            Phase::Picture => Phase::Predict,
            Phase::Predict => Phase::Try,
            Phase::Try if self.steps.forward() => Phase::Try,
            Phase::Try => Phase::Measure(0),
            Phase::Measure(claim) if claim < self.last_claim() => Phase::Measure(claim + 1),
            Phase::Measure(_) => Phase::Rule,
            Phase::Rule => return false,
        };
        true
    }

    /// Returns false at its start.
    pub fn back(&mut self) -> bool {
        self.phase = match self.phase {
            Phase::Predict if self.topic.first_phase() == Phase::Picture => Phase::Picture,
            Phase::Picture | Phase::Predict => return false,
            Phase::Try if self.steps.back() => Phase::Try,
            Phase::Try => Phase::Predict,
            Phase::Measure(0) => Phase::Try,
            Phase::Measure(claim) => Phase::Measure(claim - 1),
            Phase::Rule => Phase::Measure(self.last_claim()),
        };
        true
    }

    pub fn awaits_measurement(&self) -> bool {
        self.phase == Phase::Measure(0) && self.measurement.is_none()
    }

    pub fn take_measurement(&mut self, measurement: Measurement) {
        (self.measurement, self.phase) = (Some(measurement), Phase::Measure(0));
    }

    fn guess(&self) -> Option<topics::Guess> {
        self.guess.map(|guess| self.topic.guesses[guess])
    }

    /// The prediction of the measurement, with what became of it.
    fn speed_prediction(&self) -> Option<Prediction> {
        let guess = self.guess()?;
        let (mark, happened) =
            self.measurement.as_ref().map_or((Mark::Undecided, "not measured".into()), |it| it.judge(guess));
        Some(Prediction { question: self.topic.question.into(), predicted: guess.label.into(), happened, mark })
    }

    pub fn predictions(&self) -> Vec<Prediction> {
        self.speed_prediction().into_iter().chain(self.answered.iter().cloned()).collect()
    }

    /// Whether anything has been predicted or measured, and so can be handed in.
    pub fn has_work(&self) -> bool {
        self.measurement.is_some() || !self.predictions().is_empty()
    }

    /// The result of each claim of the measurement, in words and charts.
    pub fn results(&self) -> impl Iterator<Item = Vec<stridelab_report::Block>> {
        self.measurement.iter().flat_map(|it| (0..it.claims.len()).map(|claim| it.blocks(claim, self.guess())))
    }

    pub fn slide(&self) -> Slide {
        let (topic, mut slide) = (self.topic, Slide::blank());
        let place = match (self.phase, &self.measurement) {
            (Phase::Try, _) => Some(self.steps.place()),
            (Phase::Measure(claim), Some(measurement)) => Some([claim + 1, measurement.claims.len()]),
            _ => None,
        };
        slide.head(topic.title, self.phase, place);
        match (self.phase, &self.measurement) {
            (Phase::Picture, _) => split_picture::draw(&mut slide),
            (Phase::Predict, _) => {
                let top = slide.paragraphs(&[topic.idea, topic.question]);
                slide.answers_in_rows(top, topic.guesses.map(|guess| guess.label), self.guess);
            }
            (Phase::Try, _) => self.steps.draw(&mut slide),
            (Phase::Measure(_), None) => {
                let guess = self.guess().map(|guess| format!("You predicted: {}.", guess.label.to_lowercase()));
                let method = "Now the cases run on this machine with a million particles. They take turns for some seconds, so \
                              that a slow moment cannot favour one of them.";
                slide.paragraphs(&Vec::from_iter([topic.question].into_iter().chain(guess.as_deref()).chain([method])));
            }
            (Phase::Measure(claim), Some(measurement)) => slide.result(
                measurement.document(claim, self.guess()),
                self.speed_prediction().filter(|_| claim == 0).as_ref(),
            ),
            (Phase::Rule, _) => slide.rule(topic.rule),
        }
        slide
    }

    /// Every step that the lesson suggests, with its questions unanswered, and with the measurement if there is one.
    pub fn all_slides(&self) -> Vec<Figure> {
        let mut lesson = Self { measurement: self.measurement.clone(), ..Self::new(self.topic) };
        let mut slides = vec![lesson.slide().figure];
        while lesson.forward() {
            slides.push(lesson.slide().figure);
        }
        slides
    }
}
