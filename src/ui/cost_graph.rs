//! The cost of each frame: chosen stages at their own scale, above the whole frame stacked by stage.
//!
//! The sort is most of a frame, and on one scale it would hide what a layout does.

use std::collections::BTreeSet;
use std::ops::Range;

use egui::{Align2, Button, RichText, Ui};
use egui_plot::{Bar, BarChart, GridMark, Line, MarkerShape, Plot, PlotPoint, PlotUi, Points, Text, VLine};
use stridelab_lab::measure::percentile;
use stridelab_lab::report::units::{ms, tick};
use stridelab_lab::report::{self, Chart, Series};
use stridelab_sim::cost::{Stage, Timer};
use stridelab_sim::settings::Setting;

use super::history::{History, Sample, SwitchMark};
use super::overlay::Overlay;
use super::theme::{self, color_of};
use super::{Command, Keepsake, readings};

pub const SHOWN_FRAMES: i64 = 600;
const READING_WIDTH: f32 = 270.0;

pub struct CostGraph {
    shown: BTreeSet<Timer>,
    /// A copy of the history to zoom around in while the simulation goes on.
    held: Option<History>,
    pub overlay: Option<Overlay>,
    pub spread_of: Timer,
}

impl Default for CostGraph {
    fn default() -> Self {
        Self {
            shown: [Stage::Age.into(), Stage::Move.into()].into(),
            held: None,
            overlay: None,
            spread_of: Timer::Total,
        }
    }
}

impl CostGraph {
    /// The legend, whose entries choose the lines.
    pub fn show_controls(&mut self, ui: &mut Ui, history: &History, commands: &mut Vec<Command>) {
        if ui
            .add(Button::new("Hold").selected(self.held.is_some()))
            .on_hover_text("Stop the graphs; then drag, or zoom with Ctrl and the wheel")
            .clicked()
        {
            self.held = self.held.is_none().then(|| history.clone());
        }
        ui.menu_button("More", |ui| {
            let chart = || self.chart(self.held.as_ref().unwrap_or(history));
            if ui.button("Save as SVG").clicked() {
                commands.push(Command::Save(Keepsake::Svg(chart())));
            }
            if ui.button("Save as PNG").clicked() {
                commands.push(Command::Save(Keepsake::Png(chart())));
            }
            if ui.button("Lay a recording over it…").clicked() {
                commands.push(Command::Browse);
            }
        });
        self.overlay.take_if(|overlay| ui.button(format!("Remove {}", overlay.name)).clicked());
        ui.separator();
        (ui.spacing_mut().button_padding.x, ui.spacing_mut().item_spacing.x) = (4.0, 2.0);
        for timer in Timer::all() {
            let is_shown = self.shown.contains(&timer);
            let text = RichText::new(timer.name()).color(color_of(timer));
            if ui.add(Button::new(text).frame_when_inactive(is_shown)).clicked() && !self.shown.remove(&timer) {
                self.shown.insert(timer);
            }
        }
    }

    /// The chosen lines over all the frames that are kept.
    fn chart(&self, history: &History) -> Chart {
        let series = self.shown.iter().map(|&timer| {
            let samples = history.within(history.numbers());
            Series::of_timer(timer, samples.filter_map(|it| Some([it.number as f64, it.cost.times.ms(timer)?])))
        });
        let marks = history.marks().iter().filter(|mark| history.numbers().contains(&mark.number));
        let marks =
            marks.map(|mark| report::Mark { at: mark.number as f64, label: Setting::label(mark.changes.clone()) });
        Chart::of_frames("The cost of each frame", series.collect(), marks.collect())
    }

    pub fn show(&self, ui: &mut Ui, live: &History) {
        let history = self.held.as_ref().unwrap_or(live);
        let mut timers = self.shown.clone();
        timers.extend(history.marks().last().and_then(SwitchMark::stage).map(Timer::Stage));
        let width = READING_WIDTH.min(ui.available_width() / 2.0);
        egui::Panel::right("reading").exact_size(width).resizable(false).show_separator_line(false).show(ui, |ui| {
            egui::ScrollArea::vertical().show(ui, |ui| readings::show(ui, history, timers));
        });

        let numbers = history.numbers();
        let start = numbers.start.max(numbers.end - SHOWN_FRAMES);
        let recent = start..start + SHOWN_FRAMES;
        let height = (ui.available_height() - ui.spacing().item_spacing.y).max(40.0);
        self.plot(ui, "stages", height * 0.62, history, &recent, |plot, frames| {
            let live_tops = self.shown.iter().map(|&timer| scale_for(history.within(frames.clone()), timer));
            let overlaid =
                self.overlay.iter().flat_map(|overlay| self.shown.iter().map(move |&timer| (overlay, timer)));
            let overlaid_tops = overlaid.map(|(overlay, timer)| scale_over(overlay.draw(plot, frames.clone(), timer)));
            let top = live_tops.chain(overlaid_tops).fold(0.001, f64::max);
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
            let overlaid =
                self.overlay.iter().map(|overlay| scale_over(overlay.draw(plot, frames.clone(), Timer::Total)));
            overlaid.fold(scale_for(history.within(frames.clone()), Timer::Total), f64::max)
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
            .y_grid_spacer(|grid| rulings(grid.bounds.1, height / 40.0))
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

/// About `wanted` round values below `top`. A label at the very top would run into the plot above.
fn rulings(top: f64, wanted: f32) -> Vec<GridMark> {
    let least = top.max(1e-6) / f64::from(wanted.max(2.0));
    let decade = 10f64.powf(least.log10().floor());
    let step = decade * [1.0, 2.0, 3.0, 5.0].into_iter().find(|factor| factor * decade >= 0.8 * least).unwrap_or(10.0);
    let values = (0..).map(|count| step * f64::from(count)).take_while(|&value| value <= 0.9 * top);
    values.map(|value| GridMark { value, step_size: top }).collect()
}

/// A scale that the usual frames fill. A migration, or a rare spike, goes off the top and is marked there.
fn scale_for<'a>(samples: impl Iterator<Item = &'a Sample>, timer: Timer) -> f64 {
    let is_usual = |sample: &&Sample| timer == Stage::Migrate.into() || sample.cost.times.get(Stage::Migrate).is_none();
    scale_over(samples.filter(is_usual).filter_map(|sample| sample.cost.times.ms(timer)).collect())
}

fn scale_over(mut times: Vec<f64>) -> f64 {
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
    theme::facts(ui, Timer::all().filter_map(|timer| Some((timer.name(), ms(sample.cost.times.ms(timer)?)))));
}
