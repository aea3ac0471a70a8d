//! One recording, or two against each other: a graph of the whole run to zoom in, and the medians of each stretch.

use std::collections::BTreeSet;
use std::ops::Range;

use egui::{Button, Key, RichText, Sense, Ui};
use stridelab_lab::recording::document::Named;
use stridelab_lab::recording::view;
use stridelab_report::{Chart, Document};
use stridelab_sim::cost::Timer;

use super::zoom::Zoom;
use super::{document, figure};
use crate::ui::{Command, theme};

/// How much of the room the graph takes, so that the tables below it can be noticed.
const GRAPH_SHARE: f32 = 0.72;

pub struct Viewer {
    recordings: Vec<Named>,
    shown: BTreeSet<Timer>,
    zoom: Zoom,
    tables: Document,
    /// With the frames that it shows, or `None` once it is out of date.
    chart: Option<(Range<i64>, Box<Chart>)>,
}

impl Viewer {
    pub fn new(recordings: Vec<Named>) -> Self {
        let (all_frames, tables) = (view::all_frames(&recordings), view::tables(&recordings));
        let shown = view::first_timers(&recordings);
        Self { recordings, shown, zoom: Zoom::new(all_frames.clone(), all_frames), tables, chart: None }
    }

    /// Holds another recording against the first.
    pub fn beside(mut self, other: Named) -> Self {
        self.recordings.splice(1.., [other]);
        Self::new(self.recordings)
    }

    pub fn title(&self) -> &str {
        &self.tables.title
    }

    pub fn show_controls(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let is_free = ui.memory(|memory| memory.focused().is_none());
        let pressed = |ui: &Ui, key| is_free && ui.input(|input| input.key_pressed(key));
        for (label, key, factor) in [("Zoom in", Key::ArrowUp, 2.0), ("Zoom out", Key::ArrowDown, 0.5)] {
            if ui.button(label).on_hover_text(format!("{}, or the wheel", key.name())).clicked() || pressed(ui, key) {
                self.zoom.change(factor, 0.5, 0.0);
            }
        }
        for (_, shift) in [(Key::ArrowLeft, -0.25), (Key::ArrowRight, 0.25)].into_iter().filter(|it| pressed(ui, it.0))
        {
            self.zoom.change(1.0, 0.0, shift);
        }
        figure::show_slide_menu(ui, commands, || {
            view::slide(&self.recordings, &self.shown, &self.zoom.frames()).on_a_slide()
        });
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
                    (self.shown, self.chart) = (&self.shown ^ &[timer].into(), None);
                }
            }
        });
        let frames = self.zoom.frames();
        self.chart.take_if(|(charted, _)| *charted != frames);
        let (_, chart) = self
            .chart
            .get_or_insert_with(|| (frames.clone(), view::chart(&self.recordings, &self.shown, &frames).into()));
        let figure = chart.figure_in(glam::vec2(ui.available_width(), ui.available_height() * GRAPH_SHARE));
        let graph = figure::show(ui, &figure, Sense::drag());
        self.zoom.follow_pointer(ui, &graph, &figure);
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| document::show(ui, &self.tables));
    }
}
