//! The cost of each frame: chosen stages at their own scale, above the whole frame stacked by stage.
//!
//! The sort is most of a frame, and on one scale it would hide what a layout does.

mod choice;
pub mod history;
mod readings;
mod slide;
pub mod spread;
mod stack;

use std::collections::BTreeSet;
use std::ops::Range;

use egui::{Button, RichText, Sense, Ui};
use stridelab_lab::timeline;
use stridelab_report::Lines;
use stridelab_report::units::ms;
use stridelab_sim::cost::Timer;
use stridelab_sim::settings::Renderer;

use self::choice::LineChoice;
use self::history::{Change, History, Sample};
use super::page::figure;
use super::page::zoom::Zoom;
use super::theme::{self, color_of};
use super::{Command, Snapshot};

const SHOWN_FRAMES: i64 = 600;
/// The graph widens to keep a switch in view for this long, with some frames from before it.
const SWITCH_FRAMES: i64 = 2400;
const LEAD_IN_FRAMES: i64 = 120;
const READING_WIDTH: f32 = 270.0;
/// In less, the readings go above the graph and the stages into a menu.
const MIN_ROOMY_WIDTH: f32 = 800.0;
/// In less, the whole frame's graph is left out.
const MIN_HEIGHT_FOR_TWO: f32 = 200.0;

pub struct CostGraph {
    choice: LineChoice,
    held: Option<Held>,
    pub spread_of: Timer,
}

/// A copy of the history to zoom around in while the simulation goes on.
struct Held {
    history: History,
    zoom: Zoom,
}

impl Default for CostGraph {
    fn default() -> Self {
        Self { choice: LineChoice::default(), held: None, spread_of: Timer::Total }
    }
}

fn recent_frames(history: &History) -> Range<i64> {
    let all = history.numbers();
    let earliest = history.marks().iter().find(|mark| mark.number >= all.end - SWITCH_FRAMES);
    let start = earliest.map_or(all.end, |mark| mark.number - LEAD_IN_FRAMES).min(all.end - SHOWN_FRAMES);
    start.max(all.start)..all.end
}

/// In steps, so that an axis does not creep from one frame to the next.
fn stepped(ceiling: f64) -> f64 {
    ((ceiling.max(0.001).log2() * 3.0).ceil() / 3.0).exp2()
}

impl CostGraph {
    pub fn follow(&mut self, history: &History, snapshot: &Snapshot) {
        self.choice.follow(history, snapshot.scene.title());
    }

    /// For as long as the scene with this title runs.
    pub fn show_only(&mut self, timers: BTreeSet<Timer>, scene: &str) {
        self.choice.choose(timers, scene.to_owned());
    }

    pub fn let_go(&mut self) {
        self.held = None;
    }

    fn in_view<'a>(&'a self, live: &'a History) -> (&'a History, Range<i64>) {
        self.held.as_ref().map_or_else(|| (live, recent_frames(live)), |held| (&held.history, held.zoom.frames()))
    }

    /// The legend, whose entries choose the lines.
    pub fn show_controls(&mut self, ui: &mut Ui, history: &History, snapshot: &Snapshot, commands: &mut Vec<Command>) {
        let is_roomy = ui.max_rect().width() >= MIN_ROOMY_WIDTH;
        if ui
            .add(Button::new("Hold").selected(self.held.is_some()))
            .on_hover_text("Stop the graphs; then drag them, or zoom with the wheel")
            .clicked()
        {
            let zoom = Zoom::new(history.numbers(), recent_frames(history));
            self.held = self.held.is_none().then(|| Held { history: history.clone(), zoom });
        }
        figure::show_slide_menu(ui, commands, || {
            let (history, frames) = self.in_view(history);
            slide::document(history, &self.choice.shown(), frames, snapshot).on_a_slide()
        });
        if is_roomy {
            ui.separator();
            (ui.spacing_mut().button_padding.x, ui.spacing_mut().item_spacing.x) = (4.0, 2.0);
            self.show_legend(ui, history);
        } else {
            ui.menu_button("Stages", |ui| self.show_legend(ui, history));
        }
    }

    fn show_legend(&mut self, ui: &mut Ui, history: &History) {
        let is_on_gpu = history.settings().is_some_and(|settings| settings.renderer == Renderer::Gpu);
        let shown = self.choice.shown();
        for timer in Timer::all() {
            let is_shown = shown.contains(&timer);
            if is_shown || history.has(timer) || timer == Timer::GpuDraw && is_on_gpu {
                let button =
                    Button::new(RichText::new(timer.name()).color(color_of(timer))).frame_when_inactive(is_shown);
                if ui.add(button).on_hover_text(timer.about()).clicked() {
                    self.choice.toggle(timer);
                }
            }
        }
    }

    /// With `is_alone`, without the whole frame's graph.
    pub fn show(&mut self, ui: &mut Ui, live: &History, snapshot: &Snapshot, is_alone: bool) {
        let ((history, frames), shown) = (self.in_view(live), self.choice.shown());
        let untimed =
            history.settings().filter(|&was| snapshot.paused && self.held.is_none() && was != snapshot.resolved);
        let untimed = untimed.map(|was| Change::Settings { was: was.into(), now: snapshot.resolved.into() });
        if ui.available_width() >= MIN_ROOMY_WIDTH && !is_alone {
            let side = egui::Panel::right("reading").exact_size(READING_WIDTH).resizable(false);
            side.show_separator_line(false).show(ui, |ui| {
                egui::ScrollArea::vertical().show(ui, |ui| readings::show(ui, history, untimed, shown.clone(), false));
            });
        } else {
            readings::show(ui, history, untimed, shown.clone(), true);
        }

        // A young run grows into the graph from the left.
        let least_end = if self.held.is_some() { frames.end } else { frames.start + LEAD_IN_FRAMES };
        let frames = frames.start..frames.end.max(least_end);
        let lines = timeline::lines(&[history.timeline(shown.clone(), frames.clone())], &shown, &frames);
        let lines = Lines { ceiling: lines.ceiling.map(stepped), ..lines };
        let size = glam::vec2(ui.available_width(), (ui.available_height() - ui.spacing().item_spacing.y).max(60.0));
        let stack = (!is_alone && size.y >= MIN_HEIGHT_FOR_TWO).then(|| stack::of(history, frames));
        let figure = lines.compact(size, stack.as_ref());
        let graph = figure::show(ui, &figure, if self.held.is_some() { Sense::drag() } else { Sense::hover() });
        graph.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "The cost of each frame"));

        let pointed = graph.hover_pos().zip(figure.plot.as_ref());
        let number = pointed.map(|(pointer, plot)| plot.value_at(pointer.x - graph.rect.left()).round() as i64);
        if let Some(sample) = number.and_then(|number| history.within(number..number + 1).next()) {
            graph.clone().on_hover_ui_at_pointer(|ui| show_figures(ui, sample));
        }
        self.held.iter_mut().for_each(|held| held.zoom.follow_pointer(ui, &graph, &figure));
    }
}

fn show_figures(ui: &mut Ui, sample: &Sample) {
    ui.strong(format!("frame {}", sample.number));
    theme::facts(ui, Timer::all().filter_map(|timer| Some((timer.name(), ms(sample.cost.times.ms(timer)?)))));
}
