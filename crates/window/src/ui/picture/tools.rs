//! What a drag over the picture does: it orbits, or it touches the particles.

use egui::{Align2, Button, PointerButton, Pos2, Rect, Response, Stroke, Ui};
use stridelab_sim::{Gesture, Touch};
use strum::{EnumMessage, VariantArray};

use super::cards;
use crate::ui::{Command, theme};

#[derive(Default)]
pub struct Tools {
    /// What the left button and a finger do. Without one they orbit.
    chosen: Option<Gesture>,
    /// What the session was last told.
    sent: Option<Touch>,
}

fn all() -> impl Iterator<Item = Option<Gesture>> + Clone {
    [None].into_iter().chain(Gesture::VARIANTS.iter().copied().map(Some))
}

impl Tools {
    pub fn take_next(&mut self) {
        self.chosen = all().skip_while(|&tool| tool != self.chosen).nth(1).flatten();
    }

    pub fn show_buttons(&mut self, ui: &Ui) {
        cards::float(ui, "tools", Align2::RIGHT_BOTTOM, 52.0, |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            for tool in all() {
                let (label, about) = match tool {
                    None => ("Orbit".into(), "Circles the camera. The right button stirs meanwhile."),
                    Some(gesture) => (format!("{gesture:?}"), gesture.get_documentation().unwrap_or_default()),
                };
                let button =
                    ui.add_sized([ui.available_width(), 22.0], Button::new(label).selected(tool == self.chosen));
                if button.on_hover_text(format!("{about}\nH takes the next tool.")).clicked() {
                    self.chosen = tool;
                }
            }
        });
    }

    /// Whether a drag or a click of the left button is the tool's, and not the camera's.
    pub fn has_left_button(&self, ui: &Ui) -> bool {
        self.chosen.is_some() && !ui.input(|input| input.modifiers.shift || input.multi_touch().is_some())
    }

    /// `response` is the picture's, which has these `pixels` of the window.
    pub fn follow(&mut self, ui: &Ui, response: &Response, pixels: Rect, commands: &mut Vec<Command>) {
        let is_down =
            |button| response.is_pointer_button_down_on() && ui.input(|input| input.pointer.button_down(button));
        let is_held = is_down(PointerButton::Secondary) || is_down(PointerButton::Primary) && self.has_left_button(ui);
        let (gesture, scale) = (self.chosen.unwrap_or_default(), ui.pixels_per_point());
        let held_at = response.interact_pointer_pos().filter(|_| is_held);
        if let Some(centre) = held_at.or(response.hover_pos().filter(|_| self.chosen.is_some())) {
            let stroke = Stroke::new(1.0, theme::BRIGHT.gamma_multiply(if is_held { 0.6 } else { 0.3 }));
            ui.painter_at(response.rect).circle_stroke(centre, gesture.reach() * response.rect.height(), stroke);
        }
        let pixel_of = |place: Pos2| (place * scale - pixels.min).into();
        self.send(held_at.map(|place| Touch { gesture, pixel: pixel_of(place) }), commands);
    }

    pub fn let_go(&mut self, commands: &mut Vec<Command>) {
        self.send(None, commands);
    }

    fn send(&mut self, touch: Option<Touch>, commands: &mut Vec<Command>) {
        if std::mem::replace(&mut self.sent, touch) != touch {
            commands.push(Command::Touch(touch));
        }
    }
}
