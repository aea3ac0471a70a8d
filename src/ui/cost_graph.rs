//! The cost of each frame: chosen stages at their own scale, above the whole frame stacked by stage.
//!
//! The sort is most of a frame, and on one scale it would hide what a layout does.

use std::collections::BTreeSet;
use std::ops::Range;

use egui::{Align2, Button, RichText, Ui};
use egui_plot::{Bar, BarChart, Line, MarkerShape, Plot, PlotPoint, PlotUi, Points, Text, VLine};

use super::history::{History, Mark, Sample};
use super::theme::{self, color_of};
use crate::cost::{Stage, Timer};
use crate::measure::percentile;
use crate::report::units::{ms, speed, tick};
use crate::settings::Setting;

const SHOWN_FRAMES: i64 = 600;
const READING_WIDTH: f32 = 270.0;

pub struct CostGraph {
    shown: BTreeSet<Timer>,
    /// A copy of the history to zoom around in while the simulation goes on.
    held: Option<History>,
    pub spread_of: Timer,
}

impl Default for CostGraph {
    fn default() -> Self {
        Self { shown: [Stage::Age.into(), Stage::Move.into()].into(), held: None, spread_of: Timer::Total }
    }
}

impl CostGraph {
    /// The legend, whose entries choose the lines.
    pub fn show_controls(&mut self, ui: &mut Ui, history: &History) {
        if ui
            .add(Button::new("Hold").selected(self.held.is_some()))
            .on_hover_text("Stop the graphs; then drag, or zoom with Ctrl and the wheel")
            .clicked()
        {
            self.held = self.held.is_none().then(|| history.clone());
        }
        ui.separator();
        for timer in Timer::all() {
            let is_shown = self.shown.contains(&timer);
            let text = RichText::new(timer.name()).color(color_of(timer));
            if ui.add(Button::new(text).frame_when_inactive(is_shown)).clicked() && !self.shown.remove(&timer) {
                self.shown.insert(timer);
            }
        }
    }

    pub fn show(&self, ui: &mut Ui, live: &History) {
        let history = self.held.as_ref().unwrap_or(live);
        let mut timers = self.shown.clone();
        timers.extend(history.marks().last().and_then(Mark::stage).map(Timer::Stage));
        let width = READING_WIDTH.min(ui.available_width() / 2.0);
        egui::Panel::right("reading").exact_size(width).resizable(false).show_separator_line(false).show(ui, |ui| {
            egui::ScrollArea::vertical().show(ui, |ui| show_readings(ui, history, timers));
        });

        let numbers = history.numbers();
        let start = numbers.start.max(numbers.end - SHOWN_FRAMES);
        let recent = start..start + SHOWN_FRAMES;
        let height = (ui.available_height() - ui.spacing().item_spacing.y).max(40.0);
        self.plot(ui, "stages", height * 0.62, history, &recent, |plot, frames| {
            let top =
                self.shown.iter().map(|&timer| scale_for(history.within(frames.clone()), timer)).fold(0.001, f64::max);
            self.shown.iter().for_each(|&timer| draw_line(plot, history.within(frames.clone()), timer, top));
            for mark in history.marks().iter().filter(|mark| frames.contains(&mark.number)) {
                let label =
                    RichText::new(format!(" {}", Setting::label(mark.changes.clone()))).size(14.0).color(theme::BRIGHT);
                plot.text(Text::new("", PlotPoint::new(mark.number as f64, top), label).anchor(Align2::LEFT_TOP));
            }
            top
        });
        self.plot(ui, "frame", height * 0.38, history, &recent, |plot, frames| {
            draw_stack(plot, history.within(frames.clone()));
            scale_for(history.within(frames), Timer::Total)
        });
    }

    /// `draw` gets the frames in view, and returns the top of its scale.
    fn plot(
        &self,
        ui: &mut Ui,
        id: &str,
        height: f32,
        history: &History,
        recent: &Range<i64>,
        draw: impl FnOnce(&mut PlotUi, Range<i64>) -> f64,
    ) {
        let movable = [self.held.is_some(), false];
        let plot = Plot::new(id)
            .height(height)
            .show_axes([id == "frame", true])
            .show_grid([false, true])
            .grid_spacing(18.0..=200.0)
            .y_axis_min_width(58.0)
            .y_axis_formatter(|mark, _| format!("{} ms", tick(mark.value)))
            .allow_drag(movable)
            .allow_zoom(movable)
            .allow_scroll(movable)
            .allow_axis_zoom_drag(movable)
            .allow_boxed_zoom(false)
            .allow_double_click_reset(false)
            .link_axis(egui::Id::unique("cost"), [true, false])
            .show_x(false)
            .show_y(false);
        let shown = plot.show(ui, |plot| {
            let bounds = plot.plot_bounds();
            let frames = match self.held {
                Some(_) => bounds.min()[0].floor() as i64..bounds.max()[0].ceil() as i64,
                None => {
                    plot.set_plot_bounds_x(recent.start as f64..=recent.end as f64);
                    recent.clone()
                }
            };
            let top = draw(plot, frames);
            plot.set_plot_bounds_y(0.0..=top);
            history
                .marks()
                .iter()
                .for_each(|mark| plot.vline(VLine::new("", mark.number as f64).color(theme::BRIGHT).width(1.0)));
            plot.pointer_coordinate().map(|pointer| pointer.x.round() as i64)
        });
        if let Some(sample) = shown.inner.and_then(|number| history.within(number..number + 1).next()) {
            shown.response.on_hover_ui_at_pointer(|ui| show_figures(ui, sample));
        }
    }
}

/// A scale that the usual frames fill. A migration, or a rare spike, goes off the top and is marked there.
fn scale_for<'a>(samples: impl Iterator<Item = &'a Sample>, timer: Timer) -> f64 {
    let is_usual = |sample: &&Sample| timer == Stage::Migrate.into() || sample.cost.times.get(Stage::Migrate).is_none();
    let mut times: Vec<f64> = samples.filter(is_usual).filter_map(|sample| sample.cost.times.ms(timer)).collect();
    // In steps, so that the axis does not creep.
    percentile(&mut times, 95).map_or(0.001, |usual| (((usual.max(0.001) * 1.25).log2() * 3.0).ceil() / 3.0).exp2())
}

fn draw_line<'a>(plot: &mut PlotUi, samples: impl Iterator<Item = &'a Sample>, timer: Timer, top: f64) {
    let points: Vec<[f64; 2]> =
        samples.filter_map(|sample| Some([sample.number as f64, sample.cost.times.ms(timer)?])).collect();
    let spikes: Vec<[f64; 2]> =
        points.iter().filter(|[_, time]| *time > top).map(|&[number, _]| [number, top * 0.98]).collect();
    plot.points(Points::new("", spikes).shape(MarkerShape::Up).radius(3.5).color(color_of(timer)));
    if matches!(timer, Timer::GpuDraw | Timer::Stage(Stage::Migrate | Stage::Upload)) {
        // These run in some frames only.
        return plot.points(Points::new(timer.name(), points).radius(2.0).color(color_of(timer)));
    }
    for unbroken in points.chunk_by(|before, after| after[0] == before[0] + 1.0) {
        plot.line(Line::new(timer.name(), unbroken.to_vec()).color(color_of(timer)).width(1.5));
    }
}

fn draw_stack<'a>(plot: &mut PlotUi, samples: impl Iterator<Item = &'a Sample>) {
    let bars = samples.flat_map(|sample| {
        let stages = Timer::stages().filter_map(|timer| Some((timer, sample.cost.times.ms(timer)?)));
        stages.scan(0.0, |base, (timer, time)| {
            let bar = Bar::new(sample.number as f64, time).base_offset(std::mem::replace(base, *base + time));
            Some(bar.width(1.0).fill(color_of(timer)).stroke(egui::Stroke::NONE))
        })
    });
    plot.bar_chart(BarChart::new("", bars.collect()).allow_hover(false));
}

fn show_figures(ui: &mut Ui, sample: &Sample) {
    ui.strong(format!("frame {}", sample.number));
    theme::facts(
        ui,
        "figures",
        Timer::all().filter_map(|timer| Some((timer.name(), ms(sample.cost.times.ms(timer)?)))),
    );
}

fn show_readings(ui: &mut Ui, history: &History, mut timers: BTreeSet<Timer>) {
    match history.marks().last() {
        Some(mark) => {
            ui.label(format!("{}, was {}", Setting::label(mark.changes.clone()), Setting::label(mark.replaced.clone())))
        }
        None => ui.label("Switch something to compare."),
    };
    timers.insert(Timer::Total);
    for timer in timers {
        let reading = history.reading(timer);
        let now = reading.now_ms.map_or("none".to_owned(), ms);
        ui.add_space(2.0);
        ui.label(RichText::new(format!("{} {now}", timer.name())).size(27.0).color(if timer == Timer::Total {
            theme::BRIGHT
        } else {
            color_of(timer)
        }));
        if let Some(before_ms) = reading.before_ms {
            let change = match reading.now_ms.map(|now_ms| now_ms / before_ms) {
                Some(ratio) if !(1.0 / 1.1..=1.1).contains(&ratio) => format!(": {}", speed(ratio)),
                _ => String::new(),
            };
            ui.add_space(-6.0);
            ui.label(RichText::new(format!("was {}{change}", ms(before_ms))).size(17.0));
        }
    }
    theme::explanation(ui, "Medians of up to 120 frames, one after the other, so drift shows too.");
}
