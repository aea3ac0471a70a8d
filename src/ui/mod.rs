//! The egui panels. Each reads a [`Snapshot`] and returns [`Command`]s; none holds the app or the simulation.

mod cards;
mod compare_tab;
mod cost_graph;
mod document;
mod history;
mod keys;
mod memory_view;
mod overlay;
mod panel;
mod protocol;
mod readings;
mod sheet;
mod spread;
mod switches;
#[cfg(test)]
mod tests;
mod theme;
mod viewport;

use egui::{Panel, Rect, Ui};
use stridelab_sim::View;
use stridelab_sim::settings::Setting;
use strum::VariantArray;

use self::compare_tab::CompareTab;
use self::cost_graph::CostGraph;
use self::history::History;
use self::memory_view::MemoryView;
use self::overlay::Overlay;
use self::panel::ControlPanel;
pub use self::protocol::{Command, Event, Keepsake, Notice, RecordingState, Snapshot, Task};
use self::sheet::Sheet;
pub use self::theme::apply_theme;
use self::viewport::Viewport;

/// In points.
pub const PANEL_WIDTH: f32 = 330.0;
pub const DOCK_HEIGHT: f32 = 330.0;
const MIN_DOCK_HEIGHT: f32 = 120.0;

#[derive(Clone, Copy, Default, PartialEq, strum::IntoStaticStr, VariantArray)]
enum Tab {
    #[default]
    Cost,
    Spread,
    Memory,
    Compare,
    Experiments,
}

/// What one pass of the interface asks for.
pub struct Response {
    pub commands: Vec<Command>,
    /// Where the scene goes, in whole pixels, and how it is seen. `None` if it is covered or has no room.
    pub scene: Option<(Rect, View)>,
}

#[derive(Default)]
pub struct Interface {
    snapshot: Option<Snapshot>,
    notice: Option<Notice>,
    refused: Option<Setting>,
    task: Option<Task>,
    /// What the user dragged the dock to. A small window squeezes it only for as long as it is small.
    dock_height: Option<f32>,
    max_dock_height: f32,
    history: History,
    panel: ControlPanel,
    tab: Tab,
    graph: CostGraph,
    memory: MemoryView,
    compare: CompareTab,
    sheet: Sheet,
    viewport: Viewport,
}

impl Interface {
    pub fn hear(&mut self, event: Event) {
        match event {
            Event::Snapshot(snapshot) => self.snapshot = Some(*snapshot),
            Event::Notice(notice) => self.notice = Some(notice),
            Event::Refused(setting) => self.refused = Some(setting),
            Event::Task(task) => {
                self.notice.take_if(|_| task.is_some());
                self.task = task;
            }
            Event::Result(document) => self.sheet.show_result(document),
            Event::Overlay { name, recording } => {
                (self.graph.overlay, self.tab) = (Some(Overlay::new(name, *recording, &self.history)), Tab::Cost);
            }
            Event::Restarted => (self.history, self.notice) = (History::default(), None),
            Event::Frame { number, cost, settings } => self.history.push(number, *cost, settings),
            Event::GpuTime { number, time } => self.history.add_gpu_time(number, time),
        }
    }

    pub fn show(&mut self, ui: &mut Ui) -> Response {
        let mut commands = Vec::new();
        let Some(snapshot) = &mut self.snapshot else { return Response { commands, scene: None } };
        if self.task.is_none() {
            keys::read(ui, snapshot, &mut self.refused, &mut commands);
            self.sheet.read_keys(ui);
            let dropped =
                ui.input(|input| input.raw.dropped_files.first().map(|file| file.path().display().to_string()));
            commands.extend(dropped.map(Command::Open));
        }

        Panel::left("controls").exact_size(PANEL_WIDTH).resizable(false).frame(theme::panel_frame()).show(ui, |ui| {
            if self.task.is_some() {
                ui.disable();
            }
            egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                self.panel.show(ui, snapshot, &mut commands);
                ui.separator();
                ui.horizontal(|ui| {
                    if ui.button("Copy the command line").on_hover_text(snapshot.command_line()).clicked() {
                        ui.ctx().copy_text(snapshot.command_line());
                    }
                    if ui.button("Keys (F1)").clicked() {
                        self.sheet.toggle_keys();
                    }
                });
            });
        });
        let max_height = (ui.available_height() * 0.75).max(MIN_DOCK_HEIGHT);
        let height = self.dock_height.unwrap_or(DOCK_HEIGHT).min(max_height);
        // egui would take a squeezed size for the user's choice, so it is told the size whenever the room changes.
        let is_resized = std::mem::replace(&mut self.max_dock_height, max_height) != max_height;
        let heights = if is_resized { height..=height } else { MIN_DOCK_HEIGHT..=max_height };
        let dock = Panel::bottom("dock").resizable(true).default_size(DOCK_HEIGHT).size_range(heights);
        let dock = dock.frame(theme::panel_frame()).show(ui, |ui| {
            ui.take_available_space();
            if self.task.is_some() {
                ui.disable();
            }
            ui.horizontal_wrapped(|ui| {
                Tab::VARIANTS.iter().for_each(|&tab| _ = ui.selectable_value(&mut self.tab, tab, <&str>::from(tab)));
                ui.separator();
                if self.tab == Tab::Cost {
                    self.graph.show_controls(ui, &self.history, &mut commands);
                }
            });
            match self.tab {
                Tab::Cost => self.graph.show(ui, &self.history),
                Tab::Spread => spread::show(ui, &self.history, snapshot, &mut self.graph.spread_of),
                Tab::Memory => self.memory.show(ui, snapshot),
                Tab::Compare => self.compare.show(ui, snapshot, &mut commands),
                Tab::Experiments => self.sheet.show_menu(ui),
            }
        });
        // Any other change of its size is a drag, unless the window is too small to hold it at all.
        if !is_resized && max_height > MIN_DOCK_HEIGHT && (dock.response.rect.height() - height).abs() >= 1.0 {
            self.dock_height = Some(dock.response.rect.height());
        }
        let central = egui::CentralPanel::no_frame().show(ui, |ui| {
            cards::show_notice(ui, &mut self.notice);
            self.task.into_iter().for_each(|task| cards::show_task(ui, task, &mut commands));
            if !self.sheet.is_open() {
                return self.viewport.show(ui, snapshot, &mut commands);
            }
            ui.add_enabled_ui(self.task.is_none(), |ui| self.sheet.show(ui, &mut commands));
            None
        });
        self.refused.take_if(|_| commands.iter().any(|command| matches!(command, Command::Switch(_))));
        Response { commands, scene: central.inner }
    }
}
