//! The egui panels. Each reads a [`Snapshot`] and returns [`Command`]s; none holds the app or the simulation.

mod compare;
mod cost;
mod keys;
mod memory;
mod page;
mod panel;
mod picture;
mod presentation;
mod protocol;
mod status;
#[cfg(test)]
mod tests;
mod theme;

use egui::{Panel, Rect, Ui};
use stridelab_sim::View;
use stridelab_sim::cost::Timer;
use stridelab_sim::settings::Setting;
use strum::{EnumMessage, VariantArray};

use self::compare::CompareTab;
use self::cost::history::{Change, History, Sample};
use self::cost::{CostGraph, spread};
use self::memory::MemoryView;
use self::page::Sheet;
use self::panel::ControlPanel;
use self::picture::{Viewport, cards};
use self::presentation::Presentation;
pub use self::protocol::{Adjustment, Command, Event, Keepsake, Notice, RecordingState, SlideFormat, Snapshot, Task};
use self::status::Status;
pub use self::theme::apply_theme;

/// In points.
pub const PANEL_WIDTH: f32 = 330.0;
pub const DOCK_HEIGHT: f32 = 330.0;
const MIN_PANEL_WIDTH: f32 = 250.0;
const MIN_DOCK_HEIGHT: f32 = 120.0;
/// In a lower window, a page takes the dock's room too.
const MIN_HEIGHT_FOR_PAGE_AND_DOCK: f32 = 900.0;
const HINTS: [&str; 2] = [
    "Try this: stir the particles with the right mouse button, or with the Stir tool. Then press 2 for AoS and 3 for SoA, \
     and watch what age costs in the graph.",
    "Press L for the lessons, which show why. For your own program, run “stridelab advise” in a terminal.",
];

#[derive(Clone, Copy, Default, PartialEq, strum::IntoStaticStr, EnumMessage, VariantArray)]
enum Tab {
    /// What each frame cost, stage by stage.
    #[default]
    Cost,
    /// Why: the struct, the loop and the cache lines of two layouts, side by side.
    Memory,
    /// How much the frames vary, and how close each sweep is to the speed of memory.
    Spread,
    /// A fair comparison of settings, with 95% intervals.
    Compare,
    /// How each mechanism works, and claims from textbooks, tested on this machine.
    Lessons,
}

/// What one pass of the interface asks for.
pub struct Response {
    pub commands: Vec<Command>,
    /// Where the scene goes, in whole pixels, and how it is seen. `None` if it is covered or has no room.
    pub scene: Option<(Rect, View)>,
}

#[derive(Default)]
pub struct Interface {
    /// How often a new picture reaches the screen.
    pub pictures_per_second: Option<f64>,
    /// On a page, makes the link that stands for a command.
    pub link_for: Option<fn(&str) -> String>,
    snapshot: Option<Snapshot>,
    problem: Option<String>,
    status: Status,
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
    presentation: Presentation,
    /// How many of the hints have been acted on or dismissed.
    hints_done: usize,
}

impl Interface {
    pub fn hear(&mut self, event: Event) {
        match event {
            Event::Snapshot(snapshot) => self.snapshot = Some(*snapshot),
            Event::Notice(Notice::Problem(text)) => self.problem = Some(text),
            Event::Notice(Notice::Done(text)) => (self.problem, self.status) = (None, Status::of(text)),
            Event::Refused(setting) => self.refused = Some(setting),
            Event::Task(task) => {
                self.problem.take_if(|_| task.is_some());
                self.task = task;
            }
            Event::Result(document) => self.sheet.show_result(document),
            Event::Measured(lesson, measurement) => {
                let timers = Timer::all().filter(|timer| measurement.claims[0].stages.contains(&timer.index()));
                self.graph.show_only(timers.collect(), &measurement.subjects[0]);
                self.tab = Tab::Cost;
                self.sheet.take_measurement(lesson, *measurement);
            }
            Event::Recording(recording) => self.sheet.open_recording(*recording),
            Event::Restarted => {
                (self.history, self.problem) = (History::default(), None);
                self.graph.let_go();
            }
            Event::Reloaded => {
                self.problem = None;
                self.history.announce(Change::Reload);
            }
            Event::Adjusted(adjustment) => self.history.announce(Change::Scene(adjustment)),
            Event::Touched(gesture) => self.history.announce_gesture(gesture),
            Event::Experiment(experiment) => self.sheet.open_experiment(*experiment),
            Event::Frame { number, is_warmup, cost, settings } => {
                self.history.push(Sample { number, is_warmup, cost: *cost }, settings);
            }
            Event::GpuTime { number, time } => self.history.add_gpu_time(number, time),
        }
    }

    pub fn open_lesson(&mut self, name: &str) {
        (self.tab, self.hints_done) = (Tab::Lessons, HINTS.len());
        self.sheet.choose_lesson(name);
    }

    /// A built-in one.
    pub fn open_experiment(&mut self, name: &str) {
        (self.tab, self.hints_done) = (Tab::Lessons, HINTS.len());
        self.sheet.choose_experiment(name);
    }

    pub fn show(&mut self, ui: &mut Ui) -> Response {
        let mut commands = Vec::new();
        let Some(mut snapshot) = self.snapshot.take() else { return Response { commands, scene: None } };
        if self.task.is_none() {
            self.read_input(ui, &mut snapshot, &mut commands);
        }
        if self.tab == Tab::Spread && self.task.is_none() && std::mem::take(&mut snapshot.awaits_bandwidth) {
            commands.push(Command::MeasureBandwidth);
        }
        self.presentation.keep_zoom(ui.ctx());
        self.graph.follow(&self.history, &snapshot);
        let is_page_alone =
            self.sheet.wants_all_room() || self.sheet.is_open() && ui.available_height() < MIN_HEIGHT_FOR_PAGE_AND_DOCK;
        if !self.presentation.is_on() {
            self.show_panel(ui, &snapshot, &mut commands);
            if !is_page_alone {
                self.show_dock(ui, &snapshot, &mut commands);
            }
        } else if self.status.is_current(ui) {
            Panel::bottom("status").resizable(false).frame(theme::panel_frame()).show(ui, |ui| self.status.show(ui));
        }
        if self.presentation.is_on() && !self.sheet.is_open() {
            let graph = Panel::bottom("presented").exact_size(0.42 * ui.available_height()).resizable(false);
            graph.frame(theme::panel_frame()).show(ui, |ui| self.graph.show(ui, &self.history, &snapshot, true));
        }
        let central = egui::CentralPanel::no_frame().show(ui, |ui| self.show_centre(ui, &snapshot, &mut commands));
        self.refused.take_if(|_| commands.iter().any(|command| matches!(command, Command::Switch(_))));
        let has_switched = self.history.marks().iter().any(|mark| !matches!(mark.change, Change::Touch { .. }));
        self.hints_done = self.hints_done.max(usize::from(has_switched));
        if central.inner.is_none() {
            self.viewport.tools.let_go(&mut commands);
        }
        self.snapshot = Some(snapshot);
        Response { commands, scene: central.inner }
    }

    fn read_input(&mut self, ui: &Ui, snapshot: &mut Snapshot, commands: &mut Vec<Command>) {
        let pressed = |key| ui.input(|input| input.key_pressed(key)) && !ui.ctx().text_edit_focused();
        // A lesson takes the digits for itself.
        if !self.sheet.is_lesson() {
            keys::read(ui, snapshot, &mut self.refused, commands);
        }
        // Each Esc undoes one thing.
        match pressed(egui::Key::Escape) {
            true if self.sheet.is_open() => self.sheet.close(),
            true if self.presentation.is_on() => self.presentation.toggle(ui.ctx()),
            true => commands.push(Command::Unfollow),
            false => {}
        }
        if pressed(egui::Key::F5) {
            self.presentation.toggle(ui.ctx());
        }
        if pressed(egui::Key::L) {
            (self.tab, self.hints_done) = (Tab::Lessons, HINTS.len());
            self.sheet.resume_lessons();
        }
        if let Some(&tab) = keys::digit(ui, egui::Modifiers::COMMAND).and_then(|place| Tab::VARIANTS.get(place)) {
            self.tab = tab;
            self.sheet.close();
        }
        self.viewport.shows_guides ^= pressed(egui::Key::G);
        if pressed(egui::Key::H) {
            self.viewport.tools.take_next();
        }
        self.sheet.read_keys(ui);
        let dropped = ui.input(|input| Vec::from_iter(input.raw.dropped_files.iter().map(|it| it.path().to_owned())));
        commands.extend(dropped.iter().take(2).map(|path| Command::Open(path.display().to_string())));
    }

    fn show_panel(&mut self, ui: &mut Ui, snapshot: &Snapshot, commands: &mut Vec<Command>) {
        let width = (0.3 * ui.available_width()).clamp(MIN_PANEL_WIDTH, PANEL_WIDTH).round();
        Panel::left("controls").exact_size(width).resizable(false).frame(theme::panel_frame()).show(ui, |ui| {
            if self.task.is_some() {
                ui.disable();
            }
            let footer = Panel::bottom("footer")
                .resizable(false)
                .frame(egui::Frame::new().inner_margin(egui::Margin { top: 6, ..Default::default() }));
            footer.show(ui, |ui| {
                if self.status.is_current(ui) {
                    self.status.show(ui);
                }
                ui.horizontal(|ui| {
                    if ui.button("Present").on_hover_text("F5: full screen and large type, for a projector").clicked() {
                        self.presentation.toggle(ui.ctx());
                    }
                    let text = || self.link_for.map_or(snapshot.command_line(), |link| link(&snapshot.command_line()));
                    let button = ui.button(if self.link_for.is_some() { "Copy link" } else { "Copy command" });
                    if button.on_hover_ui(|ui| _ = ui.label(text())).clicked() {
                        ui.ctx().copy_text(text());
                    }
                    if ui.button("Keys").on_hover_text("F1").clicked() {
                        self.sheet.toggle_keys(ui);
                    }
                });
            });
            egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                self.panel.show(ui, snapshot, &mut self.viewport.shows_guides, commands);
                theme::scroll_to_focus(ui);
            });
        });
    }

    fn show_dock(&mut self, ui: &mut Ui, snapshot: &Snapshot, commands: &mut Vec<Command>) {
        // The graph leaves half of a small window to the picture. The other tabs are what is being looked at.
        let share = if self.tab == Tab::Cost && self.dock_height.is_none() { 0.52 } else { 0.75 };
        let max_height = (ui.available_height() * share).round().max(MIN_DOCK_HEIGHT);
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
            let shown = self.tab;
            ui.horizontal_wrapped(|ui| {
                for (&tab, number) in Tab::VARIANTS.iter().zip(1..) {
                    let label = ui.selectable_value(&mut self.tab, tab, <&str>::from(tab));
                    let key = keys::for_system(&format!("Ctrl and {number}"), ui.ctx().os());
                    label.on_hover_text(format!("{}\n{key}", tab.get_documentation().unwrap_or_default()));
                }
                ui.separator();
                match shown {
                    Tab::Cost => self.graph.show_controls(ui, &self.history, snapshot, commands),
                    Tab::Memory => self.memory.show_controls(ui, snapshot),
                    _ => {}
                }
            });
            match shown {
                Tab::Cost => self.graph.show(ui, &self.history, snapshot, false),
                Tab::Spread => spread::show(ui, &self.history, snapshot, &mut self.graph.spread_of),
                Tab::Memory => self.memory.show(ui, snapshot),
                Tab::Compare => {
                    egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                        self.compare.show(ui, snapshot, commands);
                        self.sheet.show_results(ui);
                    });
                }
                Tab::Lessons => self.sheet.show_menu(ui, commands),
            }
        });
        // Any other change of its size is a drag, unless the window is too small to hold it at all.
        if !is_resized && max_height > MIN_DOCK_HEIGHT && (dock.response.rect.height() - height).abs() >= 1.0 {
            self.dock_height = Some(dock.response.rect.height());
        }
    }

    fn show_centre(&mut self, ui: &mut Ui, snapshot: &Snapshot, commands: &mut Vec<Command>) -> Option<(Rect, View)> {
        cards::show_problem(ui, &mut self.problem);
        self.task.into_iter().for_each(|task| cards::show_task(ui, task, commands));
        if self.sheet.is_open() {
            ui.add_enabled_ui(self.task.is_none(), |ui| self.sheet.show(ui, commands));
            return None;
        }
        if self.presentation.is_on() {
            cards::show_title(ui, snapshot);
        } else if let Some(hint) = HINTS.get(self.hints_done).filter(|_| snapshot.followed.is_none()) {
            self.hints_done += usize::from(cards::show_hint(ui, hint));
        }
        self.viewport.show(ui, snapshot, self.pictures_per_second, commands)
    }
}
