//! A lesson's slide, and the buttons that act on it.

use egui::{Button, Key, Modifiers, Ui};
use stridelab_lab::lesson::{Lesson, Phase};

use super::figure;
use crate::ui::{Command, keys};

/// Back and forward, in the page's top row. Returns whether the student wants to see the scene.
pub fn show_controls(ui: &mut Ui, lesson: &mut Lesson, commands: &mut Vec<Command>) -> bool {
    let is_free = ui.is_enabled() && ui.memory(|memory| memory.focused().is_none());
    let [back, right, enter] =
        [Key::ArrowLeft, Key::ArrowRight, Key::Enter].map(|key| is_free && ui.input(|it| it.key_pressed(key)));
    if ui.add_enabled(lesson.phase != Phase::Predict, Button::new("Back")).on_hover_text("Left").clicked() || back {
        lesson.back();
    }
    let is_last = lesson.phase == Phase::Measure;
    let label = match lesson.is_measured() {
        _ if !is_last => "Next",
        false => "Measure it",
        true => "Watch it run",
    };
    let goes_on =
        ui.add(Button::new(label).selected(true)).on_hover_text("Right, or Enter").clicked() || right || enter;
    if is_last && (goes_on && !lesson.is_measured() || lesson.is_measured() && ui.button("Measure again").clicked()) {
        commands.push(Command::Measure(lesson.topic.name));
    } else if goes_on {
        lesson.forward();
    }
    figure::show_save_menu(ui, commands, || Some(lesson.slide()));
    goes_on && is_last && lesson.is_measured()
}

pub fn show(ui: &mut Ui, lesson: &mut Lesson) {
    let typed = keys::digit(ui, Modifiers::NONE).filter(|_| ui.is_enabled());
    ui.horizontal_wrapped(|ui| {
        for (place, choice) in lesson.choices().into_iter().enumerate() {
            let button =
                ui.add_enabled(choice.is_possible, Button::new(choice.label).shortcut_text((place + 1).to_string()));
            if button.clicked() || typed == Some(place) {
                lesson.choose(place);
                ui.ctx().request_repaint();
                break;
            }
        }
    });
    figure::show_fitted(ui, &lesson.slide(), ui.available_size());
}
