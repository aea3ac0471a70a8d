//! Steps a tiny case forwards by acting on it, and backwards by building it again.

use std::any::Any;

use stridelab_report::figure::{Figure, Ink};

/// Something that the student can do now, or would be able to.
pub struct Choice {
    pub label: &'static str,
    pub is_possible: bool,
}

/// Below this height a slide has its caption.
const CAPTION_TOP: f32 = 378.0;

pub trait TinyCase: Default + 'static {
    type Action: Copy;
    /// What the student may do.
    const BUTTONS: &[(Self::Action, &str)];
    /// What the lesson suggests, in order.
    const SCRIPT: &[Self::Action];

    fn allows(&self, action: Self::Action) -> bool;
    fn act(&mut self, action: Self::Action);
    fn draw(&self, slide: &mut Figure);
    /// What has just happened.
    fn caption(&self) -> String;
}

pub trait Steps: Any {
    fn choices(&self) -> Vec<Choice>;
    fn choose(&mut self, choice: usize);
    /// These two return false if there is no such step.
    fn forward(&mut self) -> bool;
    fn back(&mut self) -> bool;
    fn draw(&self, title: &str, slide: &mut Figure);
}

pub struct Player<C: TinyCase> {
    pub case: C,
    /// Each action so far, and how much of the script was done after it.
    done: Vec<(C::Action, usize)>,
}

impl<C: TinyCase> Player<C> {
    pub fn start() -> Box<dyn Steps> {
        Box::new(Self { case: C::default(), done: Vec::new() })
    }

    fn scripted(&self) -> usize {
        self.done.last().map_or(0, |&(_, scripted)| scripted)
    }

    fn act(&mut self, action: C::Action, scripted: usize) {
        self.case.act(action);
        self.done.push((action, scripted));
    }
}

impl<C: TinyCase> Steps for Player<C> {
    fn choices(&self) -> Vec<Choice> {
        C::BUTTONS.iter().map(|&(action, label)| Choice { label, is_possible: self.case.allows(action) }).collect()
    }

    fn choose(&mut self, choice: usize) {
        let (action, _) = C::BUTTONS[choice];
        if self.case.allows(action) {
            self.act(action, self.scripted());
        }
    }

    fn forward(&mut self) -> bool {
        let next = (self.scripted()..C::SCRIPT.len()).find(|&step| self.case.allows(C::SCRIPT[step]));
        next.map(|step| self.act(C::SCRIPT[step], step + 1)).is_some()
    }

    fn back(&mut self) -> bool {
        let is_undone = self.done.pop().is_some();
        self.case = C::default();
        self.done.iter().for_each(|&(action, _)| self.case.act(action));
        is_undone
    }

    fn draw(&self, title: &str, slide: &mut Figure) {
        slide.paragraph(4.0, 20.0, &format!("{title}: step {}", self.done.len() + 1), Ink::Text);
        self.case.draw(slide);
        slide.paragraph(CAPTION_TOP, 16.0, &self.case.caption(), Ink::Text);
    }
}
