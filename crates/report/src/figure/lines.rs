//! The charts that have two axes: lines with marks, and histograms.

use std::ops::Range;

use glam::{Vec2, vec2};
use stridelab_measure::Bin;

use super::scale::{Scale, extent, multiples, round_values};
use super::{
    Anchor, BODY_TOP, Figure, Ink, LINE_PITCH, LabelSpan, MARGIN, Primitive, TYPE_SIZE, keep_apart, shortened,
    text_width,
};
use crate::palette::Color;
use crate::units::{bytes, ms, tick};
use crate::{Axes, Lines, Mark, Median, Series};

const LEFT: f32 = super::PLOT_MARGINS[0];
const RIGHT_MARGIN: f32 = super::PLOT_MARGINS[1];
const BOTTOM_MARGIN: f32 = 48.0;
/// A series with fewer points gets a dot for each.
const MAX_DOTS: usize = 40;
const MAX_LABEL_WIDTH: f32 = 300.0;

impl Axes {
    /// Of the horizontal and the vertical axis.
    fn names(self) -> [&'static str; 2] {
        match self {
            Self::Frames => ["frame", "ms per frame"],
            Self::WorkingSet(cost) => ["bytes that a frame touches", cost],
            Self::Records => ["records", "ns per record"],
            Self::Threads => ["threads", "speed-up"],
        }
    }

    fn ticks(self, across: &Scale) -> Vec<(f64, String)> {
        let (range, steps) = (&across.values, across.room_for(80.0));
        let whole = |unit: f64| multiples(range, unit * ((range.end - range.start) / unit / f64::from(steps)).ceil());
        let named = |values: Vec<f64>, name: fn(f64) -> String| values.into_iter().map(|it| (it, name(it))).collect();
        match self {
            Self::Frames => {
                named(round_values(range, steps).into_iter().filter(|it| it.fract() == 0.0).collect(), tick)
            }
            Self::Threads => named(whole(1.0), tick),
            Self::WorkingSet(_) => named(whole(1.0), |power| bytes(power.exp2() as u64).replace(".0", "")),
            Self::Records => {
                named(whole(10f64.log2()), |power| stridelab_input::short_count(power.exp2().round() as u64))
            }
        }
    }
}

struct Plot {
    across: Scale,
    up: Scale,
}

impl Plot {
    /// Fills the figure from `top_y` down.
    fn new(figure: &Figure, top_y: f32, across: Range<f64>, top: f64) -> Self {
        let bottom = (figure.size.y - BOTTOM_MARGIN).max(top_y + 1.0);
        Self {
            across: Scale { values: across, ends: [LEFT, figure.size.x - RIGHT_MARGIN] },
            up: Scale { values: 0.0..top.max(1e-4), ends: [bottom, top_y] },
        }
    }

    fn at(&self, [x, y]: [f64; 2]) -> Vec2 {
        vec2(self.across.at(x), self.up.at(y))
    }

    fn draw_axes(&self, figure: &mut Figure, ticks: Vec<(f64, String)>, name: &str) {
        let ([left, right], bottom) = (self.across.ends, self.up.ends[0]);
        for value in round_values(&self.up.values, self.up.room_for(28.0)) {
            let (y, ink) = (self.up.at(value), if value == 0.0 { Ink::Quiet } else { Ink::Rule });
            figure.line([vec2(left, y), vec2(right, y)], 1.0, ink);
            figure.text(vec2(left - 7.0, y), Anchor::End, &tick(value), Ink::Quiet);
        }
        for (value, label) in ticks {
            let x = self.across.at(value);
            figure.line([vec2(x, bottom), vec2(x, bottom + 5.0)], 1.0, Ink::Quiet);
            figure.text(vec2(x, bottom + 15.0), Anchor::Middle, &label, Ink::Quiet);
        }
        figure.text(vec2(left.midpoint(right), bottom + 35.0), Anchor::Middle, name, Ink::Text);
    }
}

/// The name of the vertical axis, and the legend beside it. Returns the height below them.
fn draw_legend(figure: &mut Figure, axis_name: &str, all: &[Series]) -> f32 {
    let first_x = MARGIN + text_width(axis_name, TYPE_SIZE) + 24.0;
    let mut at = vec2(first_x, BODY_TOP + LINE_PITCH / 2.0);
    figure.text(at.with_x(MARGIN), Anchor::Start, axis_name, Ink::Text);
    for series in all {
        let name = shortened(&series.name, MAX_LABEL_WIDTH, TYPE_SIZE);
        let width = text_width(&name, TYPE_SIZE) + 28.0;
        if at.x > first_x && at.x + width > figure.size.x {
            at = vec2(first_x, at.y + LINE_PITCH);
        }
        figure.rect(at - vec2(0.0, 5.0), at + vec2(10.0, 5.0), Ink::Solid(series.color));
        figure.text(at + vec2(15.0, 0.0), Anchor::Start, &name, Ink::Quiet);
        at.x += width;
    }
    at.y + LINE_PITCH
}

pub(super) fn draw(figure: &mut Figure, Lines { axes, series: all, marks, ceiling, across }: &Lines) {
    let [x_name, y_name] = axes.names();
    let labels_top = draw_legend(figure, y_name, all);
    let label_rows = marks.iter().map(|mark| 1.5 + mark.medians.len() as f32).fold(0.0, f32::max);
    let points = all.iter().flat_map(|series| &series.points);
    let xs = points.clone().map(|point| point[0]).chain(marks.iter().map(|mark| mark.at));
    let across = across.clone().unwrap_or_else(|| extent(xs));
    let top = ceiling.unwrap_or(extent(points.map(|point| point[1])).end * 1.08);
    let plot = Plot::new(figure, labels_top + label_rows * LINE_PITCH, across, top);
    plot.draw_axes(figure, axes.ticks(&plot.across), x_name);
    draw_marks(figure, &plot, marks, labels_top);

    for Series { color, points, .. } in all {
        let (ink, is_sparse) = (Ink::Solid(*color), points.len() < MAX_DOTS);
        figure.line(points.iter().map(|&point| plot.at(point)), if is_sparse { 2.0 } else { 1.2 }, ink);
        let dots = points.iter().filter(|point| is_sparse || point[1] > top);
        figure.shapes.extend(dots.map(|&point| (Primitive::Dot { centre: plot.at(point), radius: 3.0 }, ink)));
    }
}

fn draw_marks(figure: &mut Figure, plot: &Plot, marks: &[Mark], labels_top: f32) {
    let text_of = |median: &Median| format!("{} {}", median.name, ms(median.ms));
    let spans = marks.iter().map(|mark| {
        let widths = mark.medians.iter().map(|median| text_width(&text_of(median), TYPE_SIZE) + 14.0);
        let width = widths.fold(text_width(&mark.label, TYPE_SIZE).min(MAX_LABEL_WIDTH), f32::max) + 12.0;
        LabelSpan { start: plot.across.at(mark.at), width }
    });
    let spans: Vec<LabelSpan> = spans.collect();
    let ([bottom, top], mut previous_x) = (plot.up.ends, f32::MIN);
    for ((mark, span), start) in marks.iter().zip(&spans).zip(keep_apart(&spans, LEFT..figure.size.x)) {
        // Marks closer than a point are one line.
        if span.start >= previous_x + 1.0 {
            figure.line([vec2(span.start, top), vec2(span.start, bottom)], 1.0, Ink::Quiet);
            previous_x = span.start;
        }
        let Some(x) = start else { continue };
        figure.line([vec2(x, labels_top), vec2(x, top - 8.0), vec2(span.start, top)], 1.0, Ink::Quiet);
        let mut at = vec2(x + 5.0, labels_top + LINE_PITCH / 2.0);
        figure.text(at, Anchor::Start, &shortened(&mark.label, MAX_LABEL_WIDTH, TYPE_SIZE), Ink::Text);
        for median in &mark.medians {
            at.y += LINE_PITCH;
            figure.rect(at - vec2(0.0, 4.0), at + vec2(8.0, 4.0), Ink::Solid(median.color));
            figure.text(at + vec2(13.0, 0.0), Anchor::Start, &text_of(median), Ink::Text);
        }
    }
}

pub(super) fn draw_histogram(figure: &mut Figure, bins: &[Bin], color: Color) {
    let top_y = draw_legend(figure, "frames", &[]);
    let across = extent(bins.iter().flat_map(|bin| [bin.low_ms, bin.high_ms]));
    let plot = Plot::new(figure, top_y, across, extent(bins.iter().map(|bin| bin.frames as f64)).end * 1.08);
    let ticks = round_values(&plot.across.values, plot.across.room_for(56.0)).into_iter().map(|it| (it, tick(it)));
    plot.draw_axes(figure, ticks.collect(), "ms per frame");
    for bin in bins.iter().filter(|bin| bin.frames > 0) {
        figure.rect(plot.at([bin.low_ms, bin.frames as f64]), plot.at([bin.high_ms, 0.0]), Ink::Solid(color));
    }
}
