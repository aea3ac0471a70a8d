//! The egui panels. Each reads a [`Snapshot`] and returns [`Command`]s; none holds the app or the simulation.

mod cost_graph;
mod followed;
mod history;
mod memory_view;
mod panel;
mod protocol;
mod spread;
mod switches;
mod theme;
mod viewport;

use egui::{Panel, Rect, Ui};
use strum::VariantArray;

use self::cost_graph::CostGraph;
use self::history::History;
use self::memory_view::MemoryView;
use self::panel::ControlPanel;
pub use self::protocol::{Command, Event, Notice, RecordingState, Snapshot};
pub use self::theme::apply_theme;
use self::viewport::Viewport;
use crate::sim::View;

/// In points.
pub const PANEL_WIDTH: f32 = 330.0;
pub const DOCK_HEIGHT: f32 = 330.0;

#[derive(Clone, Copy, Default, PartialEq, strum::IntoStaticStr, VariantArray)]
enum Tab {
    #[default]
    Cost,
    Spread,
    Memory,
}

/// What one pass of the interface asks for.
pub struct Response {
    pub commands: Vec<Command>,
    /// Where the scene goes, in whole pixels, and how it is seen. `None` if the panels leave no room.
    pub scene: Option<(Rect, View)>,
}

#[derive(Default)]
pub struct Interface {
    snapshot: Option<Snapshot>,
    notice: Option<Notice>,
    history: History,
    panel: ControlPanel,
    tab: Tab,
    graph: CostGraph,
    memory: MemoryView,
    viewport: Viewport,
}

impl Interface {
    pub fn hear(&mut self, event: Event) {
        match event {
            Event::Snapshot(snapshot) => self.snapshot = Some(*snapshot),
            Event::Notice(notice) => self.notice = Some(notice),
            Event::Restarted => self.history = History::default(),
            Event::Frame { number, cost, settings } => self.history.push(number, *cost, settings),
            Event::GpuTime { number, time } => self.history.add_gpu_time(number, time),
        }
    }

    pub fn show(&mut self, ui: &mut Ui) -> Response {
        let mut commands = Vec::new();
        let Some(snapshot) = &self.snapshot else { return Response { commands, scene: None } };
        switches::read_keys(ui, snapshot, &mut commands);

        Panel::left("controls").exact_size(PANEL_WIDTH).resizable(false).frame(theme::panel_frame()).show(ui, |ui| {
            egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.panel.show(ui, snapshot, &mut commands));
        });
        let heights = 120.0..=(ui.available_height() * 0.75).max(120.0);
        let dock = Panel::bottom("dock").resizable(true).default_size(DOCK_HEIGHT).size_range(heights);
        dock.frame(theme::panel_frame()).show(ui, |ui| {
            ui.take_available_space();
            ui.horizontal_wrapped(|ui| {
                Tab::VARIANTS.iter().for_each(|&tab| _ = ui.selectable_value(&mut self.tab, tab, <&str>::from(tab)));
                ui.separator();
                if self.tab == Tab::Cost {
                    self.graph.show_controls(ui, &self.history);
                }
            });
            match self.tab {
                Tab::Cost => self.graph.show(ui, &self.history),
                Tab::Spread => spread::show(ui, &self.history, snapshot, &mut self.graph.spread_of),
                Tab::Memory => self.memory.show(ui, snapshot),
            }
        });
        let central = egui::CentralPanel::no_frame().show(ui, |ui| {
            let scene = self.viewport.show(ui, snapshot, &mut commands);
            viewport::show_notice(ui, &mut self.notice);
            scene
        });
        Response { commands, scene: central.inner }
    }
}
