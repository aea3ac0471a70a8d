//! One recording, or two against each other: a graph of the whole run to zoom in, and the medians of each stretch.

use std::collections::BTreeSet;
use std::ops::Range;

use egui::{Button, Key, RichText, Sense, Ui};
use stridelab_lab::recording::document::Named;
use stridelab_lab::recording::view;
use stridelab_report::Document;
use stridelab_report::figure::{Figure, PLOT_MARGINS};
use stridelab_sim::cost::Timer;

use super::{document, figure};
use crate::ui::{Command, theme};

const MIN_FRAMES: f64 = 8.0;
/// How much of the room the graph takes, so that the tables below it can be noticed.
const GRAPH_SHARE: f32 = 0.72;

pub struct Viewer {
    recordings: Vec<Named>,
    shown: BTreeSet<Timer>,
    all_frames: Range<f64>,
    pub frames: Range<f64>,
    tables: Document,
    /// `None` once it is out of date. It is also what is saved.
    slide: Option<Figure>,
}

impl Viewer {
    pub fn new(recordings: Vec<Named>) -> Self {
        let (all_frames, tables) = (view::all_frames(&recordings), view::tables(&recordings));
        let shown = view::first_timers(&recordings);
        Self { recordings, shown, frames: all_frames.clone(), all_frames, tables, slide: None }
    }

    /// Holds another recording against the first.
    pub fn beside(mut self, other: Named) -> Self {
        self.recordings.splice(1.., [other]);
        Self::new(self.recordings)
    }

    pub fn title(&self) -> &str {
        &self.tables.title
    }

    /// Keeps the frame at `share` of the width in place, and then moves by a share of the width.
    fn zoom(&mut self, factor: f64, share: f64, shift: f64) {
        let (was, whole) = (self.frames.end - self.frames.start, self.all_frames.end - self.all_frames.start);
        let width = (was / factor).max(MIN_FRAMES).min(whole);
        let start = self.frames.start + share * (was - width) + shift * width;
        let start = start.min(self.all_frames.end - width).max(self.all_frames.start);
        (self.frames, self.slide) = (start..start + width, None);
    }

    pub fn show_controls(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let is_free = ui.memory(|memory| memory.focused().is_none());
        let pressed = |ui: &Ui, key| is_free && ui.input(|input| input.key_pressed(key));
        for (label, key, factor) in [("Zoom in", Key::ArrowUp, 2.0), ("Zoom out", Key::ArrowDown, 0.5)] {
            if ui.button(label).on_hover_text(format!("{}, or the wheel", key.name())).clicked() || pressed(ui, key) {
                self.zoom(factor, 0.5, 0.0);
            }
        }
        for (_, shift) in [(Key::ArrowLeft, -0.25), (Key::ArrowRight, 0.25)].into_iter().filter(|it| pressed(ui, it.0))
        {
            self.zoom(1.0, 0.0, shift);
        }
        figure::show_save_menu(ui, commands, || self.slide.clone());
        if ui.button("Against another…").on_hover_text("O, or drop a second recording on the window").clicked() {
            commands.push(Command::Browse);
        }
    }

    pub fn show(&mut self, ui: &mut Ui) {
        ui.horizontal_wrapped(|ui| {
            for timer in Timer::all().filter(|&timer| self.recordings.iter().any(|it| it.p50_ms(timer).is_some())) {
                let button = Button::new(RichText::new(timer.name()).color(theme::color_of(timer)));
                if ui
                    .add(button.frame_when_inactive(self.shown.contains(&timer)))
                    .on_hover_text(timer.about())
                    .clicked()
                {
                    (self.shown, self.slide) = (&self.shown ^ &[timer].into(), None);
                }
            }
        });
        let slide = self.slide.get_or_insert_with(|| {
            view::chart(&self.recordings, &self.shown, &self.frames).on_a_slide(&view::machines(&self.recordings))
        });
        let room = ui.available_size() * egui::vec2(1.0, GRAPH_SHARE);
        let graph = figure::show_fitted(ui, slide, room, Sense::drag());
        let [left, right] = PLOT_MARGINS.map(|margin| margin * graph.rect.width() / slide.size.x);
        let (left, width) = (graph.rect.left() + left, graph.rect.width() - left - right);
        let factor = ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y / 200.0).exp());
        if let Some(pointer) = graph.hover_pos().filter(|_| factor != 1.0 || graph.drag_delta().x != 0.0) {
            self.zoom(factor.into(), ((pointer.x - left) / width).into(), (-graph.drag_delta().x / width).into());
            ui.ctx().request_repaint();
        }
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| document::show(ui, &self.tables));
    }
}
