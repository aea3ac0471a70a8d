//! The cost of each frame: chosen stages at their own scale, above the whole frame stacked by stage.
//!
//! The sort is most of a frame, and on one scale it would hide what a layout does.

pub mod history;
pub mod readings;
pub mod slide;
pub mod spread;

use std::collections::BTreeSet;
use std::ops::Range;

use egui::{Align2, Button, FontId, RichText, Ui, pos2};
use egui_plot::{FilledArea, GridMark, HLine, Line, MarkerShape, Plot, PlotTransform, PlotUi, Points, VLine};
use stridelab_measure::percentile;
use stridelab_report::figure::{LabelSpan, keep_apart, round_values};
use stridelab_report::units::{ms, tick};
use stridelab_sim::cost::{Stage, Timer};
use stridelab_sim::settings::Renderer;

use self::history::{History, Sample};
use super::page::figure;
use super::theme::{self, color_of};
use super::{Command, Snapshot, keys};

const SHOWN_FRAMES: i64 = 600;
const READING_WIDTH: f32 = 270.0;
/// In less, the readings go above the graph and the stages into a menu.
const MIN_ROOMY_WIDTH: f32 = 800.0;
/// In less, the whole frame's graph is left out.
const MIN_HEIGHT_FOR_TWO: f32 = 200.0;
const LABELS_HEIGHT: f32 = 18.0;

pub struct CostGraph {
    shown: BTreeSet<Timer>,
    /// A copy of the history to zoom around in while the simulation goes on.
    held: Option<History>,
    /// The frame of the latest switch, and the line that was added for it.
    followed: (i64, Option<Timer>),
    /// The axes as they were last painted.
    in_view: (Range<i64>, f64),
    pub spread_of: Timer,
}

struct Place {
    id: &'static str,
    height: f32,
    /// Of the vertical axis.
    name: &'static str,
    /// The lowest plot names the frames.
    is_lowest: bool,
}

impl Default for CostGraph {
    fn default() -> Self {
        Self {
            shown: [Stage::Age.into(), Stage::Move.into()].into(),
            held: None,
            followed: (i64::MIN, None),
            in_view: (0..1, 1.0),
            spread_of: Timer::Total,
        }
    }
}

impl CostGraph {
    /// Adds the line of the stage in which the latest switch shows, in place of that for the switch before.
    pub fn follow(&mut self, history: &History) {
        if let Some(mark) = history.marks().last().filter(|mark| mark.number != self.followed.0) {
            self.shown.retain(|&timer| Some(timer) != self.followed.1);
            self.followed = (mark.number, mark.change.stage().map(Timer::Stage).filter(|&it| self.shown.insert(it)));
        }
    }

    pub fn show_only(&mut self, timers: impl Iterator<Item = Timer>) {
        (self.shown, self.followed.1, self.held) = (timers.collect(), None, None);
    }

    /// The legend, whose entries choose the lines.
    pub fn show_controls(&mut self, ui: &mut Ui, history: &History, snapshot: &Snapshot, commands: &mut Vec<Command>) {
        let is_roomy = ui.max_rect().width() >= MIN_ROOMY_WIDTH;
        if ui
            .add(Button::new("Hold").selected(self.held.is_some()))
            .on_hover_text(keys::for_system(
                "Stop the graphs; then drag, or zoom with Ctrl and the wheel",
                ui.ctx().os(),
            ))
            .clicked()
        {
            self.held = self.held.is_none().then(|| history.clone());
        }
        figure::show_save_menu(ui, commands, || {
            let chart = slide::chart(
                self.held.as_ref().unwrap_or(history),
                &self.shown,
                &self.in_view,
                &snapshot.scene.title(),
            );
            Some(chart.on_a_slide(&snapshot.machine))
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
        for timer in Timer::all() {
            let is_shown = self.shown.contains(&timer);
            if is_shown || history.has(timer) || timer == Timer::GpuDraw && is_on_gpu {
                let button =
                    Button::new(RichText::new(timer.name()).color(color_of(timer))).frame_when_inactive(is_shown);
                if ui.add(button).on_hover_text(timer.about()).clicked() && !self.shown.remove(&timer) {
                    self.shown.insert(timer);
                }
            }
        }
    }

    /// With `is_alone`, without the whole frame's graph.
    pub fn show(&mut self, ui: &mut Ui, live: &History, is_alone: bool) {
        let (history, timers) = (self.held.as_ref().unwrap_or(live), self.shown.clone());
        if ui.available_width() >= MIN_ROOMY_WIDTH && !is_alone {
            let side = egui::Panel::right("reading").exact_size(READING_WIDTH).resizable(false);
            side.show_separator_line(false).show(ui, |ui| {
                egui::ScrollArea::vertical().show(ui, |ui| readings::show(ui, history, timers, false));
            });
        } else {
            readings::show(ui, history, timers, true);
        }

        let numbers = history.numbers();
        let start = numbers.start.max(numbers.end - SHOWN_FRAMES);
        let (recent, mut in_view) = (start..start + SHOWN_FRAMES, self.in_view.clone());
        ui.add_space(LABELS_HEIGHT);
        let height = (ui.available_height() - ui.spacing().item_spacing.y).max(40.0);
        let has_two = !is_alone && height >= MIN_HEIGHT_FOR_TWO;
        let share = if has_two { 0.6 } else { 1.0 };
        let place = Place { id: "stages", height: height * share, name: "time of each stage", is_lowest: !has_two };
        let scale = |frames: Range<i64>| {
            self.shown.iter().map(|&it| scale_for(history.within(frames.clone()), it)).fold(0.001, f64::max)
        };
        let transform = self.plot(ui, place, history, &recent, scale, |plot, frames, top| {
            self.shown.iter().for_each(|&timer| draw_line(plot, history.within(frames.clone()), timer, top));
            in_view = (frames, top);
        });
        label_marks(ui, history, &transform);
        if has_two {
            let place = Place { id: "frame", height: height * 0.4, name: "time of the whole frame", is_lowest: true };
            let scale = |frames| scale_for(history.within(frames), Timer::Total);
            self.plot(ui, place, history, &recent, scale, |plot, frames, _| draw_stack(plot, history.within(frames)));
        }
        self.in_view = in_view;
    }

    /// `scale` gets the frames in view and returns the top of the scale; `draw` gets both.
    fn plot(
        &self,
        ui: &mut Ui,
        Place { id, height, name, is_lowest }: Place,
        history: &History,
        recent: &Range<i64>,
        scale: impl FnOnce(Range<i64>) -> f64,
        draw: impl FnOnce(&mut PlotUi, Range<i64>, f64),
    ) -> PlotTransform {
        let movable = [self.held.is_some(), false];
        let plot = Plot::new(id)
            .id(egui::Id::unique(id))
            .height(height)
            .min_size(egui::Vec2::splat(20.0))
            .show_axes([is_lowest, true])
            // egui_plot would draw its grid over the data.
            .show_grid(false)
            .grid_spacing(18.0..=200.0)
            .y_axis_min_width(58.0)
            .y_grid_spacer(|grid| {
                let marks = rulings(grid.bounds.1, height).into_iter();
                marks.map(|value| GridMark { value, step_size: grid.bounds.1 * 100.0 }).collect()
            })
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
            let top = scale(frames.clone());
            rulings(top, height)
                .into_iter()
                .for_each(|time| plot.hline(HLine::new("", time).color(theme::RULE).width(1.0)));
            draw(plot, frames, top);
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
        let (area, font) = (*shown.transform.frame(), FontId::proportional(13.0));
        let label = ui.painter().layout_no_wrap(name.into(), font.clone(), theme::QUIET);
        ui.painter().rect_filled(
            egui::Rect::from_min_size(area.min, label.size() + egui::vec2(8.0, 2.0)),
            0,
            theme::WELL,
        );
        ui.painter().galley(area.min + egui::vec2(4.0, 1.0), label, theme::QUIET);
        if is_lowest {
            ui.painter().text(
                area.left_bottom() + egui::vec2(-20.0, 3.0),
                Align2::RIGHT_TOP,
                "frame",
                font,
                theme::QUIET,
            );
        }
        shown.transform
    }
}

/// Round times for a plot of this height. A label at the very top would run into what is above.
fn rulings(top: f64, height: f32) -> Vec<f64> {
    round_values(&(0.0..0.92 * top), (height / 24.0).max(2.5))
}

/// Names each switch above the plot, moved aside as far as it needs to be read.
fn label_marks(ui: &Ui, history: &History, transform: &PlotTransform) {
    let (area, painter) = (transform.frame(), ui.painter());
    let marks = history.marks().iter().map(|mark| (transform.position_from_point_x(mark.number as f64), mark));
    let labels = marks
        .filter(|&(x, _)| area.x_range().contains(x))
        .map(|(x, mark)| (x, painter.layout_no_wrap(mark.change.label(), FontId::proportional(14.0), theme::BRIGHT)));
    let labels: Vec<_> = labels.collect();
    let spans = Vec::from_iter(labels.iter().map(|(x, label)| LabelSpan { start: *x, width: label.size().x + 12.0 }));
    for ((x, label), start) in labels.into_iter().zip(keep_apart(&spans, area.left()..area.right())) {
        let Some(start) = start else { continue };
        let foot = pos2(start, area.top() - 4.0);
        painter.line(vec![pos2(start, area.top() - LABELS_HEIGHT), foot, pos2(x, area.top())], (1.0, theme::BRIGHT));
        painter.galley(
            Align2::LEFT_BOTTOM.anchor_size(foot + egui::vec2(4.0, 1.0), label.size()).min,
            label,
            theme::BRIGHT,
        );
    }
}

/// A scale that the usual frames fill. A migration, or a rare spike, goes off the top and is marked there.
fn scale_for<'a>(samples: impl Iterator<Item = &'a Sample>, timer: Timer) -> f64 {
    let is_usual = |sample: &&Sample| timer == Stage::Migrate.into() || sample.cost.times.get(Stage::Migrate).is_none();
    let mut times = Vec::from_iter(samples.filter(is_usual).filter_map(|sample| sample.cost.times.ms(timer)));
    // In steps, so that the axis does not creep.
    percentile(&mut times, 95).map_or(0.001, |usual| (((usual.max(0.001) * 1.25).log2() * 3.0).ceil() / 3.0).exp2())
}

fn draw_line<'a>(plot: &mut PlotUi, samples: impl Iterator<Item = &'a Sample>, timer: Timer, top: f64) {
    // In pixels, since a zoomed line would be wider than the gap between two frames.
    let width = 1.5 / plot.ctx().pixels_per_point();
    let points: Vec<[f64; 2]> =
        samples.filter_map(|sample| Some([sample.number as f64, sample.cost.times.ms(timer)?])).collect();
    let spikes: Vec<[f64; 2]> =
        points.iter().filter(|[_, time]| *time > top).map(|&[number, _]| [number, top * 0.98]).collect();
    plot.points(Points::new("", spikes).shape(MarkerShape::Up).radius(2.3 * width).color(color_of(timer)));
    if matches!(timer, Timer::GpuDraw | Timer::Stage(Stage::Migrate | Stage::Upload)) {
        // These run in some frames only.
        return plot.points(Points::new(timer.name(), points).radius(2.0).color(color_of(timer)));
    }
    for unbroken in points.chunk_by(|before, after| after[0] == before[0] + 1.0) {
        plot.line(Line::new(timer.name(), unbroken.to_vec()).color(color_of(timer)).width(width));
    }
}

/// One mesh for each stage. Thousands of bars would cost most of a paint, and their soft edges would show as stripes.
fn draw_stack<'a>(plot: &mut PlotUi, samples: impl Iterator<Item = &'a Sample> + Clone) {
    let edges = Vec::from_iter(samples.clone().flat_map(|sample| [-0.5, 0.5].map(|side| sample.number as f64 + side)));
    let mut bottoms = vec![0.0; edges.len()];
    for timer in Timer::stages() {
        let times = samples.clone().flat_map(|sample| [sample.cost.times.ms(timer).unwrap_or(0.0); 2]);
        let tops = Vec::from_iter(bottoms.iter().zip(times).map(|(bottom, time)| bottom + time));
        if tops != bottoms {
            plot.add(FilledArea::new("", &edges, &bottoms, &tops).fill_color(color_of(timer)).allow_hover(false));
        }
        bottoms = tops;
    }
}

fn show_figures(ui: &mut Ui, sample: &Sample) {
    ui.strong(format!("frame {}", sample.number));
    theme::facts(ui, Timer::all().filter_map(|timer| Some((timer.name(), ms(sample.cost.times.ms(timer)?)))));
}
