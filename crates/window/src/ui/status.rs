//! A sentence such as "Saved …". It has a place of its own, so it covers nothing, and it goes away by itself.

use std::time::Duration;

use egui::Ui;

use super::theme;

const SECONDS: f64 = 8.0;

#[derive(Default)]
pub struct Status {
    text: String,
    /// On egui's clock, from when it was first shown.
    until: Option<f64>,
}

impl Status {
    pub fn of(text: String) -> Self {
        Self { text, until: None }
    }

    pub fn is_current(&self, ui: &Ui) -> bool {
        !self.text.is_empty() && self.until.is_none_or(|until| ui.input(|input| input.time) < until)
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let (now, label) = (ui.input(|input| input.time), egui::RichText::new(&self.text).color(theme::BRIGHT));
        let is_read = ui.add(egui::Label::new(label).wrap().selectable(true)).hovered();
        self.until.take_if(|_| is_read);
        let until = *self.until.get_or_insert(now + SECONDS);
        ui.ctx().request_repaint_after(Duration::from_secs_f64((until - now).max(0.0)));
    }
}
