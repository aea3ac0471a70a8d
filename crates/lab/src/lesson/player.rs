//! Steps a tiny case forwards by acting on it, and backwards by building it again.

use super::board::Board;
use super::question::{Prediction, Question};
use super::slide::Slide;

/// Something that the student can do now, or would be able to.
pub struct Choice {
    pub label: &'static str,
    pub is_possible: bool,
}

/// A step that a lesson suggests.
#[derive(Clone, Copy)]
pub enum Cue<A> {
    Do(A),
    /// The student first predicts what it will do.
    Ask(A),
}

pub trait TinyCase: Default + 'static {
    type Action: Copy;
    /// What the student may do.
    const BUTTONS: &[(Self::Action, &str)];
    const SCRIPT: &[Cue<Self::Action>];

    fn allows(&self, action: Self::Action) -> bool;
    fn act(&mut self, action: Self::Action);
    fn draw(&self, board: &mut Board);
    /// What has just happened, and why. Every fact in it comes from the case as it stands.
    fn caption(&self) -> String;
    /// What to ask before `action`, which turns this case into `after`. `None` if nothing is worth asking here.
    fn question(&self, action: Self::Action, after: &Self) -> Option<Question>;
}

pub trait Steps {
    fn choices(&self) -> Vec<Choice>;
    /// Returns the prediction, if the choice was the answer to a question.
    fn choose(&mut self, choice: usize) -> Option<Prediction>;
    /// These two return false if there is no such step.
    fn forward(&mut self) -> bool;
    fn back(&mut self) -> bool;
    /// The number of the step, and how many the script has.
    fn place(&self) -> [usize; 2];
    fn draw(&self, slide: &mut Slide);
}

#[derive(Clone)]
struct Step<A> {
    action: A,
    /// How much of the script is done after it.
    scripted: usize,
    prediction: Option<Prediction>,
}

pub struct Player<C: TinyCase> {
    case: C,
    done: Vec<Step<C::Action>>,
    /// The step that waits for the student's answer.
    asking: Option<(Step<C::Action>, Question)>,
}

impl<C: TinyCase> Player<C> {
    pub fn start() -> Box<dyn Steps> {
        Box::new(Self { case: C::default(), done: Vec::new(), asking: None })
    }

    fn scripted(&self) -> usize {
        self.done.last().map_or(0, |step| step.scripted)
    }

    fn take(&mut self, step: Step<C::Action>) {
        self.case.act(step.action);
        self.done.push(step);
    }

    fn replayed(&self, more: Option<C::Action>) -> C {
        let mut case = C::default();
        self.done.iter().map(|step| step.action).chain(more).for_each(|action| case.act(action));
        case
    }
}

impl<C: TinyCase> Steps for Player<C> {
    fn choices(&self) -> Vec<Choice> {
        let buttons = C::BUTTONS.iter().filter(|_| self.asking.is_none());
        buttons.map(|&(action, label)| Choice { label, is_possible: self.case.allows(action) }).collect()
    }

    fn choose(&mut self, choice: usize) -> Option<Prediction> {
        if let Some((step, question)) = self.asking.take_if(|(_, question)| choice < question.answers.len()) {
            self.take(Step { prediction: Some(question.answered(choice)), ..step });
            return Some(question.answered(choice));
        }
        let &(action, _) =
            C::BUTTONS.get(choice).filter(|(action, _)| self.asking.is_none() && self.case.allows(*action))?;
        self.take(Step { action, scripted: self.scripted(), prediction: None });
        None
    }

    fn forward(&mut self) -> bool {
        if let Some((step, _)) = self.asking.take() {
            self.take(step);
            return true;
        }
        for (place, &cue) in C::SCRIPT.iter().enumerate().skip(self.scripted()) {
            let (Cue::Do(action) | Cue::Ask(action)) = cue;
            if self.case.allows(action) {
                let step = Step { action, scripted: place + 1, prediction: None };
                match matches!(cue, Cue::Ask(_)).then(|| self.case.question(action, &self.replayed(Some(action)))) {
                    Some(Some(question)) => self.asking = Some((step, question)),
                    _ => self.take(step),
                }
                return true;
            }
        }
        false
    }

    fn back(&mut self) -> bool {
        if self.asking.take().is_some() {
            return true;
        }
        let is_undone = self.done.pop().is_some();
        self.case = self.replayed(None);
        is_undone
    }

    fn place(&self) -> [usize; 2] {
        [self.scripted() + 1, C::SCRIPT.len() + 1]
    }

    fn draw(&self, slide: &mut Slide) {
        let mut board = Board::blank();
        self.case.draw(&mut board);
        slide.board(board);
        match &self.asking {
            Some((_, question)) => slide.question(&question.text, &question.answers),
            None => slide.caption(self.done.last().and_then(|step| step.prediction.as_ref()), &self.case.caption()),
        }
    }
}
