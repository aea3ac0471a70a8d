//! The page that covers the scene: a lesson, an experiment, a result, a recording, or the keys.

pub mod document;
pub mod figure;
mod lesson;
mod viewer;
pub mod zoom;

use egui::{Key, Ui};
use stridelab_lab::experiment::{Claim, Experiment};
use stridelab_lab::lesson::{Lesson, TOPICS};
use stridelab_lab::recording::document::Named;
use stridelab_measure::Comparison;
use stridelab_report::{Block, Document, Table};

use self::viewer::Viewer;
use super::{Command, Keepsake, keys, theme};
use crate::built_in::{EXPERIMENTS, SCENES};

pub enum Page {
    Keys(Document),
    /// Of the experiment with this name.
    Introduction(Document, String),
    Result(Document),
    Lesson(Box<Lesson>),
    Recordings(Viewer),
}

pub struct Sheet {
    pub page: Option<Page>,
    /// They follow the lessons, in one list.
    experiments: Vec<Experiment>,
    /// The place in that list which was chosen last.
    chosen: Option<usize>,
}

impl Default for Sheet {
    fn default() -> Self {
        let open = |name| Experiment::open(name, EXPERIMENTS, SCENES).expect("the built-in experiments are valid");
        Self { page: None, experiments: EXPERIMENTS.iter().map(|file| open(file.name)).collect(), chosen: None }
    }
}

impl Sheet {
    pub fn is_open(&self) -> bool {
        self.page.is_some()
    }

    pub fn is_lesson(&self) -> bool {
        matches!(self.page, Some(Page::Lesson(_)))
    }

    pub fn wants_all_room(&self) -> bool {
        matches!(self.page, Some(Page::Recordings(_)))
    }

    pub fn close(&mut self) {
        self.page = None;
    }

    pub fn show_result(&mut self, document: Document) {
        self.page = Some(Page::Result(document));
    }

    pub fn take_measurement(&mut self, claim: Claim, comparison: Comparison) {
        if let Some(Page::Lesson(lesson)) = &mut self.page {
            lesson.take_result(claim, comparison);
        }
    }

    /// While one is shown, this one is held against it.
    pub fn open_recording(&mut self, recording: Named) {
        self.page = Some(Page::Recordings(match self.page.take() {
            Some(Page::Recordings(viewer)) => viewer.beside(recording),
            _ => Viewer::new(vec![recording]),
        }));
    }

    pub fn toggle_keys(&mut self, ui: &Ui) {
        if !matches!(self.page.take(), Some(Page::Keys(_))) {
            let rows =
                keys::LIST.iter().map(|&(key, action)| vec![keys::for_system(key, ui.ctx().os()), action.into()]);
            let table = Table::new(2, &["key", "does"], rows);
            self.page = Some(Page::Keys(Document { title: "Keys".into(), blocks: vec![Block::Table(table)] }));
        }
    }

    /// Adds it to the list, in place of an earlier reading of the same file.
    pub fn open_experiment(&mut self, experiment: Experiment) {
        self.experiments.retain(|known| known.name != experiment.name);
        self.experiments.push(experiment);
        self.choose(self.count() - 1);
    }

    pub fn choose_lesson(&mut self, name: &str) {
        TOPICS.iter().position(|topic| topic.name == name).into_iter().for_each(|place| self.choose(place));
    }

    pub fn choose_experiment(&mut self, name: &str) {
        let place = self.experiments.iter().position(|experiment| experiment.name == name);
        place.into_iter().for_each(|place| self.choose(TOPICS.len() + place));
    }

    pub fn resume_lessons(&mut self) {
        if !self.is_lesson() {
            self.choose(self.chosen.unwrap_or(0));
        }
    }

    fn count(&self) -> usize {
        TOPICS.len() + self.experiments.len()
    }

    fn choose(&mut self, place: usize) {
        self.chosen = Some(place);
        self.page = Some(match TOPICS.get(place) {
            Some(topic) => Page::Lesson(Box::new(Lesson::new(topic))),
            None => {
                let experiment = &self.experiments[place - TOPICS.len()];
                let title = format!("{} of {}: the experiment {}", place + 1, self.count(), experiment.name);
                Page::Introduction(
                    Document { title, blocks: experiment.introduction().into() },
                    experiment.name.clone(),
                )
            }
        });
    }

    pub fn show_menu(&mut self, ui: &mut Ui) {
        let about = "A lesson lets you predict, step through a tiny case, and measure. An experiment tests a textbook's claim. \
                     Page Up and Page Down go through the list.";
        theme::explanation(ui, about);
        let lessons = TOPICS.iter().map(|topic| format!("{}: {}", topic.title, topic.summary));
        let labels =
            Vec::from_iter(lessons.chain(self.experiments.iter().map(|it| format!("Experiment: {}", it.question))));
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            for (place, label) in labels.into_iter().enumerate() {
                if ui.selectable_label(self.chosen == Some(place), label).clicked() {
                    self.choose(place);
                }
            }
            theme::scroll_to_focus(ui);
        });
    }

    pub fn read_keys(&mut self, ui: &Ui) {
        let ([down, up], count) =
            ([Key::PageDown, Key::PageUp].map(|key| ui.input(|it| it.num_presses(key))), self.count());
        if down + up > 0 {
            let from = self.chosen.unwrap_or(if down > 0 { count - 1 } else { 0 });
            self.choose((from + down + up * (count - 1)) % count);
        } else if ui.input(|input| input.key_pressed(Key::F1)) {
            self.toggle_keys(ui);
        }
    }

    pub fn show(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let Some(page) = &mut self.page else { return };
        let mut is_closed = false;
        egui::Frame::new().fill(theme::WELL).inner_margin(10).show(ui, |ui| {
            ui.take_available_space();
            ui.horizontal(|ui| {
                is_closed = ui.button("Close").on_hover_text("Esc").clicked() | page.show_controls(ui, commands)
            });
            match page {
                Page::Lesson(shown) => lesson::show(ui, shown),
                Page::Recordings(viewer) => viewer.show(ui),
                Page::Keys(shown) | Page::Introduction(shown, _) | Page::Result(shown) => {
                    ui.separator();
                    let scroll = egui::ScrollArea::vertical().id_salt(&shown.title).auto_shrink(false);
                    scroll.show(ui, |ui| document::show(ui, shown));
                }
            }
        });
        self.page.take_if(|_| is_closed);
    }
}

impl Page {
    /// Its buttons and its title. Returns whether it asks to be closed.
    fn show_controls(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) -> bool {
        let title = match self {
            Self::Lesson(shown) => return lesson::show_controls(ui, shown, commands),
            Self::Recordings(viewer) => {
                viewer.show_controls(ui, commands);
                viewer.title()
            }
            Self::Introduction(document, name) => {
                let entered = ui.input(|input| input.key_pressed(Key::Enter)) && ui.memory(|it| it.focused().is_none());
                if ui.add(egui::Button::new("Run it").selected(true)).on_hover_text("Enter").clicked()
                    || entered && ui.is_enabled()
                {
                    commands.push(Command::Experiment(name.clone()));
                }
                &document.title
            }
            Self::Result(document) => {
                if ui.button("Save as a page").clicked() {
                    commands.push(Command::Save(Keepsake::Page(document.clone())));
                }
                if document.blocks.iter().any(|block| matches!(block, Block::Chart(_))) {
                    figure::show_save_menu(ui, commands, || document.on_a_slide());
                }
                &document.title
            }
            Self::Keys(document) => &document.title,
        };
        ui.add(egui::Label::new(egui::RichText::new(title).weak()).truncate());
        false
    }
}
