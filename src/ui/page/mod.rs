//! The page that covers the scene: a result, an experiment that is yet to run, or the keys.

pub mod document;
pub mod figure;

use egui::{Key, Ui};
use stridelab_lab::experiment::Experiment;
use stridelab_report::{Block, Document, Table};

use super::{Command, Keepsake, keys, theme};
use crate::built_in::{EXPERIMENTS, SCENES};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Keys,
    Introduction,
    Result,
}

pub struct Sheet {
    shown: Option<(Kind, Document)>,
    experiments: Vec<Experiment>,
    /// The experiment that was chosen last.
    chosen: Option<usize>,
}

impl Default for Sheet {
    fn default() -> Self {
        let open = |name| Experiment::open(name, EXPERIMENTS, SCENES).expect("the built-in experiments are valid");
        Self { shown: None, experiments: EXPERIMENTS.iter().map(|file| open(file.name)).collect(), chosen: None }
    }
}

impl Sheet {
    pub fn is_open(&self) -> bool {
        self.shown.is_some()
    }

    pub fn show_result(&mut self, document: Document) {
        self.shown = Some((Kind::Result, document));
    }

    pub fn toggle_keys(&mut self, ui: &Ui) {
        if self.shown.take().is_none_or(|(kind, _)| kind != Kind::Keys) {
            let rows =
                keys::LIST.iter().map(|&(key, action)| vec![keys::for_system(key, ui.ctx().os()), action.into()]);
            let table = Table::new(2, &["key", "does"], rows);
            self.shown = Some((Kind::Keys, Document { title: "Keys".into(), blocks: vec![Block::Table(table)] }));
        }
    }

    /// Adds it to the menu, in place of an earlier reading of the same file.
    pub fn open_experiment(&mut self, experiment: Experiment) {
        self.experiments.retain(|known| known.name != experiment.name);
        self.experiments.push(experiment);
        self.introduce(self.experiments.len() - 1);
    }

    fn introduce(&mut self, index: usize) {
        let title = format!("Experiment {} of {}: {}", index + 1, self.experiments.len(), self.experiments[index].name);
        self.shown =
            Some((Kind::Introduction, Document { title, blocks: self.experiments[index].introduction().into() }));
        self.chosen = Some(index);
    }

    pub fn show_menu(&mut self, ui: &mut Ui) {
        theme::explanation(ui, "Each shows its prediction first. Page Up and Page Down step through them.");
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            for index in 0..self.experiments.len() {
                if ui.selectable_label(self.chosen == Some(index), &self.experiments[index].question).clicked() {
                    self.introduce(index);
                }
            }
        });
    }

    pub fn read_keys(&mut self, ui: &Ui) {
        let (pressed, count) = (|key| ui.input(|input| input.key_pressed(key)), self.experiments.len());
        let [down, up] = [Key::PageDown, Key::PageUp].map(|key| ui.input(|input| input.num_presses(key)));
        if down + up > 0 {
            let from = self.chosen.unwrap_or(if down > 0 { count - 1 } else { 0 });
            self.introduce((from + down + up * (count - 1)) % count);
        } else if pressed(Key::F1) {
            self.toggle_keys(ui);
        } else if pressed(Key::Escape) {
            self.shown = None;
        }
    }

    pub fn show(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let Some((kind, document)) = &self.shown else { return };
        let mut closed = false;
        egui::Frame::new().fill(theme::WELL).inner_margin(12).show(ui, |ui| {
            ui.take_available_space();
            ui.horizontal(|ui| {
                closed = ui.button("Close").on_hover_text("Esc").clicked();
                if let (Kind::Introduction, Some(index)) = (kind, self.chosen) {
                    let entered =
                        ui.input(|input| input.key_pressed(Key::Enter)) && ui.memory(|it| it.focused().is_none());
                    if ui.add(egui::Button::new("Run it").selected(true)).on_hover_text("Enter").clicked() || entered {
                        commands.push(Command::Experiment(self.experiments[index].name.clone()));
                    }
                }
                if *kind == Kind::Result && ui.button("Save as a page").clicked() {
                    commands.push(Command::Save(Keepsake::Page(document.clone())));
                }
                ui.add(egui::Label::new(egui::RichText::new(&document.title).weak()).truncate());
            });
            ui.separator();
            let scroll = egui::ScrollArea::vertical().id_salt(&document.title).auto_shrink(false);
            scroll.show(ui, |ui| document::show(ui, document));
        });
        self.shown.take_if(|_| closed);
    }
}
