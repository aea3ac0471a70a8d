//! The page that covers the scene: a lesson, an experiment, a result, a recording, or the keys.

pub mod document;
pub mod figure;
mod lesson;
mod viewer;
pub mod zoom;

use egui::{Key, Ui};
use stridelab_lab::experiment::Experiment;
use stridelab_lab::lesson::{Measurement, TOPICS};
use stridelab_lab::recording::document::Named;
use stridelab_report::{Block, Document, Table};

use self::lesson::{Exit, Lessons};
use self::viewer::Viewer;
use super::{Command, Keepsake, keys, theme};
use crate::built_in::{EXPERIMENTS, SCENES};

/// How many earlier results are kept.
const MAX_RESULTS: usize = 100;

pub enum Page {
    Keys(Document),
    /// Of the experiment with this name.
    Introduction(Document, String),
    Result(Document),
    /// By its place among the topics.
    Lesson(usize),
    Recordings(Viewer),
}

pub struct Sheet {
    pub page: Option<Page>,
    pub lessons: Lessons,
    /// Of comparisons and experiments, the oldest first.
    results: Vec<Document>,
    /// They follow the lessons, in one list.
    experiments: Vec<Experiment>,
    /// The place in that list which was chosen last.
    chosen: Option<usize>,
}

impl Default for Sheet {
    fn default() -> Self {
        let open = |name| Experiment::open(name, EXPERIMENTS, SCENES).expect("the built-in experiments are valid");
        let experiments = EXPERIMENTS.iter().map(|file| open(file.name)).collect();
        Self { page: None, lessons: Lessons::default(), results: Vec::new(), experiments, chosen: None }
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
        self.results.drain(..(self.results.len() + 1).saturating_sub(MAX_RESULTS));
        self.results.push(document.clone());
        self.page = Some(Page::Result(document));
    }

    pub fn take_measurement(&mut self, lesson: &str, measurement: Measurement) {
        self.lessons.take_measurement(lesson, measurement);
    }

    /// The way back to each result, the latest first.
    pub fn show_results(&mut self, ui: &mut Ui) {
        if !self.results.is_empty() {
            theme::heading(ui, "Results so far");
        }
        for (number, result) in self.results.iter().enumerate().rev() {
            let finding =
                result.blocks.iter().find_map(|block| if let Block::Finding(text) = block { Some(text) } else { None });
            let label = format!("{}. {}", number + 1, finding.unwrap_or(&result.title).replace('`', ""));
            if ui.add(egui::Button::selectable(false, label).truncate()).clicked() {
                self.page = Some(Page::Result(result.clone()));
            }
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
        self.page = Some(match place.checked_sub(TOPICS.len()) {
            None => Page::Lesson(place),
            Some(experiment) => {
                let experiment = &self.experiments[experiment];
                let title = format!("{} of {}: the experiment {}", place + 1, self.count(), experiment.name);
                Page::Introduction(
                    Document { title, blocks: experiment.introduction().into() },
                    experiment.name.clone(),
                )
            }
        });
    }

    pub fn show_menu(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        ui.horizontal_wrapped(|ui| {
            self.lessons.show_hand_in(ui, commands);
            theme::explanation(
                ui,
                "A lesson lets you predict, try a tiny case, and measure. An experiment tests a textbook's claim.",
            );
        });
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
            self.show_results(ui);
            theme::scroll_to_focus(ui);
        });
    }

    pub fn read_keys(&mut self, ui: &Ui) {
        // In a lesson these step through its slides.
        let pressed = |key| !self.is_lesson() && ui.input_mut(|input| input.consume_key(egui::Modifiers::NONE, key));
        if let Some(exit) =
            [(Key::PageDown, Exit::Onward), (Key::PageUp, Exit::Backward)].into_iter().find(|it| pressed(it.0))
        {
            // With no page open, they come back to where the lecture was.
            if self.is_open() { self.leave(exit.1) } else { self.resume_lessons() }
        } else if ui.input(|input| input.key_pressed(Key::F1)) {
            self.toggle_keys(ui);
        }
    }

    fn leave(&mut self, exit: Exit) {
        match (exit, self.chosen) {
            (Exit::ToScene, _) => self.close(),
            (Exit::Onward, Some(chosen)) => self.choose((chosen + 1) % self.count()),
            (Exit::Backward, Some(chosen)) => self.choose(chosen.saturating_sub(1)),
            (_, None) => self.choose(0),
        }
    }

    pub fn show(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let Some(page) = &mut self.page else { return };
        let mut exit = None;
        egui::Frame::new().fill(theme::WELL).inner_margin(10).show(ui, |ui| {
            ui.take_available_space();
            ui.horizontal(|ui| {
                exit = ui.button("Close").on_hover_text("Esc").clicked().then_some(Exit::ToScene);
                match page {
                    Page::Lesson(place) => exit = exit.or(self.lessons.show_controls(ui, *place, commands)),
                    _ => page.show_controls(ui, commands),
                }
            });
            match page {
                Page::Lesson(place) => self.lessons.show(ui, *place, commands),
                Page::Recordings(viewer) => viewer.show(ui),
                Page::Keys(shown) | Page::Introduction(shown, _) | Page::Result(shown) => {
                    ui.separator();
                    let scroll = egui::ScrollArea::vertical().id_salt(&shown.title).auto_shrink(false);
                    scroll.show(ui, |ui| document::show(ui, shown));
                }
            }
        });
        if let Some(exit) = exit {
            self.leave(exit);
            ui.ctx().request_repaint();
        }
    }
}

impl Page {
    /// Its buttons and its title. A lesson has its own.
    fn show_controls(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let title = match self {
            Self::Lesson(_) => return,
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
                    figure::show_slide_menu(ui, commands, || document.on_a_slide());
                }
                &document.title
            }
            Self::Keys(document) => &document.title,
        };
        ui.add(egui::Label::new(egui::RichText::new(title).weak()).truncate());
    }
}
