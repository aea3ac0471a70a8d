//! The lessons with all that the student has done in them, and the slide and buttons of the one that is open.

use egui::{Button, Key, Modifiers, Rect, Sense, Stroke, StrokeKind, TextEdit, Ui};
use stridelab_lab::class::hand_in;
use stridelab_lab::lesson::{Lesson, Measurement, Phase, Slide, TOPICS};

use super::figure;
use crate::ui::{Command, Keepsake, SlideFormat, keys, theme};

const GLIDE_SECONDS: f64 = 0.6;

/// Where the student wants to go from a lesson.
#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    ToScene,
    Onward,
    Backward,
}

/// A slide, and the one that its records glide from.
struct Shown {
    lesson: usize,
    slide: Slide,
    earlier: Option<Slide>,
    since: f64,
}

pub struct Lessons {
    pub all: Vec<Lesson>,
    student: String,
    shown: Option<Shown>,
    /// Whether the lesson has changed since its slide was made.
    is_stale: bool,
}

impl Default for Lessons {
    fn default() -> Self {
        Self { all: TOPICS.iter().map(Lesson::new).collect(), student: String::new(), shown: None, is_stale: false }
    }
}

impl Lessons {
    pub fn take_measurement(&mut self, name: &str, measurement: Measurement) {
        if let Some(lesson) = self.all.iter_mut().find(|lesson| lesson.topic.name == name) {
            lesson.take_measurement(measurement);
        }
        self.is_stale = true;
    }

    /// Back and forward, in the page's top row.
    pub fn show_controls(&mut self, ui: &mut Ui, place: usize, commands: &mut Vec<Command>) -> Option<Exit> {
        let (lesson, has_focus, mut exit) =
            (&mut self.all[place], ui.memory(|memory| memory.focused().is_some()), None);
        // A clicker sends the page keys, which no widget needs. The others belong to whatever has the focus.
        let presses = |page_key, others: &[Key]| {
            let keys = others.iter().copied().filter(|_| !has_focus).chain([page_key]);
            ui.input(|input| keys.map(|key| input.num_presses(key)).sum::<usize>()) * usize::from(ui.is_enabled())
        };
        let (mut backs, mut nexts) =
            (presses(Key::PageUp, &[Key::ArrowLeft]), presses(Key::PageDown, &[Key::ArrowRight, Key::Enter]));
        backs += usize::from(ui.button("Back").on_hover_text("Left, or Page Up").clicked());
        let label = match lesson.phase {
            _ if lesson.awaits_measurement() => "Measure it",
            Phase::Rule => "Next lesson",
            _ => "Next",
        };
        nexts += usize::from(
            ui.add(Button::new(label).selected(true)).on_hover_text("Right, Enter, or Page Down").clicked(),
        );
        self.is_stale |= backs + nexts > 0;
        if !(0..backs).all(|_| lesson.back()) {
            exit = Some(Exit::Backward);
        }
        for _ in 0..nexts {
            if lesson.awaits_measurement() {
                commands.push(Command::Measure(lesson.topic.name));
                break;
            } else if !lesson.forward() {
                exit = Some(Exit::Onward);
            }
        }
        if lesson.awaits_measurement() && ui.button("Skip it").clicked() {
            self.is_stale = lesson.forward();
        } else if lesson.measurement.is_some() && matches!(lesson.phase, Phase::Measure(_) | Phase::Rule) {
            commands.extend(ui.button("Measure again").clicked().then_some(Command::Measure(lesson.topic.name)));
            exit = exit.or(ui
                .button("Watch it run")
                .on_hover_text("L comes back here.")
                .clicked()
                .then_some(Exit::ToScene));
        }
        figure::show_slide_menu(ui, commands, || Some(lesson.slide().figure));
        let all = |format: SlideFormat| {
            Some(Keepsake::Slides { name: lesson.topic.name, format, slides: lesson.all_slides() })
        };
        figure::show_save_menu(ui, "Save all slides", commands, all);
        exit
    }

    pub fn show_hand_in(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        ui.add(TextEdit::singleline(&mut self.student).hint_text("Your name").char_limit(100).desired_width(160.0));
        let has_work = self.all.iter().any(Lesson::has_work);
        let button = ui.add_enabled(has_work, Button::new("Hand in"));
        let about = "Saves one page with your predictions, results and machine, for every lesson that you have done.";
        if button.on_hover_text(about).on_disabled_hover_text("Predict or measure something first.").clicked() {
            commands.extend(hand_in(&self.student, &self.all).map(Keepsake::HandIn).map(Command::Save));
        }
    }

    pub fn show(&mut self, ui: &mut Ui, place: usize, commands: &mut Vec<Command>) {
        let mut chosen = keys::digit(ui, Modifiers::NONE).filter(|_| ui.is_enabled());
        ui.horizontal_wrapped(|ui| {
            // So that the slide keeps its place where there are no buttons.
            ui.set_min_height(ui.spacing().interact_size.y + 2.0 * ui.spacing().button_padding.y);
            for (number, choice) in self.all[place].choices().into_iter().enumerate() {
                let button = Button::new(choice.label).shortcut_text((number + 1).to_string());
                chosen = chosen.or(ui.add_enabled(choice.is_possible, button).clicked().then_some(number));
            }
            if self.all[place].phase == Phase::Rule {
                self.show_hand_in(ui, commands);
            }
        });
        if let Some(choice) = chosen.or(self.show_slide(ui, place)) {
            self.all[place].choose(choice);
            self.is_stale = true;
            ui.ctx().request_repaint();
        }
    }

    /// Returns the answer that was clicked.
    fn show_slide(&mut self, ui: &mut Ui, lesson: usize) -> Option<usize> {
        let (now, is_stale) = (ui.input(|input| input.time), std::mem::take(&mut self.is_stale));
        let Shown { slide, earlier, since, .. } = match self.shown.take().filter(|shown| shown.lesson == lesson) {
            Some(shown) if !is_stale => self.shown.insert(shown),
            old => self.shown.insert(Shown {
                lesson,
                slide: self.all[lesson].slide(),
                earlier: old.map(|it| it.slide),
                since: now,
            }),
        };
        let share = ((now - *since) / GLIDE_SECONDS) as f32;
        earlier.take_if(|_| share >= 1.0);
        let gliding = earlier.as_ref().map(|earlier| slide.gliding_from(earlier, share * share * (3.0 - 2.0 * share)));
        if gliding.is_some() {
            ui.ctx().request_repaint();
        }
        let area = figure::show_fitted(ui, gliding.as_ref().unwrap_or(&slide.figure), ui.available_size());
        let place = |point: glam::Vec2| area.min + (point * area.width() / slide.figure.size.x).to_array().into();
        let responses = slide.answers.iter().enumerate().map(|(number, answer)| {
            let response = ui.interact(
                Rect::from_min_max(place(answer.min), place(answer.max)),
                ui.scope_id().with(number),
                Sense::click(),
            );
            response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, &answer.label));
            if response.hovered() || response.has_focus() {
                ui.painter().rect_stroke(response.rect, 0, Stroke::new(2.0, theme::BRIGHT), StrokeKind::Inside);
            }
            response.on_hover_cursor(egui::CursorIcon::PointingHand)
        });
        Vec::from_iter(responses).iter().position(egui::Response::clicked)
    }
}
