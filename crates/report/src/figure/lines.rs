//! The charts that have two axes: lines with marks, and histograms.

use std::ops::Range;

use glam::{Vec2, vec2};
use stridelab_measure::Bin;

use super::flags::Flags;
use super::plot::Plot;
use super::scale::{Scale, Tick, extent};
use super::{
    Anchor, BODY_TOP, Figure, Ink, LINE_PITCH, MARGIN, Motion, PlotArea, TYPE_SIZE, medians, shortened, text_width,
};
use crate::palette::Color;
use crate::units::bytes;
use crate::{Axes, Lines, Series, Stack};

const LEFT: f32 = 62.0;
const RIGHT_MARGIN: f32 = 24.0;
const TICKS_HEIGHT: f32 = 22.0;
/// The ticks, and the name of the axis below them.
const AXIS_HEIGHT: f32 = 44.0;
const MAX_LEGEND_ROWS: usize = 3;
/// Of the height that they share with the plot.
const MAX_SHARE_OF_FLAGS: f32 = 0.45;

impl Axes {
    /// Of the horizontal and the vertical axis.
    fn names(self) -> [&'static str; 2] {
        match self {
            Self::Frames => ["frame", "ms per frame"],
            Self::AlignedFrames => ["frames since the start of each recording", "ms per frame"],
            Self::WorkingSet(cost) => ["bytes that a frame touches", cost],
            Self::Threads => ["threads", "speed-up"],
        }
    }

    fn ticks(self, across: &Scale) -> Vec<Tick> {
        match self {
            Self::Frames | Self::AlignedFrames | Self::Threads => across.ticks_across(1.0),
            Self::WorkingSet(_) => across.named_ticks(|power| bytes(power.exp2() as u64).replace(".0", "")),
        }
    }
}

impl Lines {
    /// For the window, where little height is left and buttons serve as the legend. `stack` goes below the lines.
    pub fn compact(&self, size: Vec2, stack: Option<&Stack>) -> Figure {
        let mut figure = Figure::blank(size);
        let across = Scale { values: self.extent(), ends: [LEFT, (size.x - 4.0).max(LEFT + 1.0)] };
        let bottom = size.y - TICKS_HEIGHT;
        let flags = Flags::place(self, &across, size.x, MAX_SHARE_OF_FLAGS * bottom);
        let top = flags.height().max(LINE_PITCH);
        let split = if stack.is_some() { top + 0.6 * (bottom - top) } else { bottom };
        let upper = Plot::new(across.clone(), top..split, self.top());
        let lower = stack.map(|stack| Plot::new(across.clone(), split + 6.0..bottom, stack.ceiling));

        for plot in [&upper].into_iter().chain(&lower) {
            plot.shade(&mut figure, &self.warmups);
            plot.draw_grid(&mut figure, 0.0, " ms", 9.0);
        }
        lower.iter().zip(stack).for_each(|(plot, stack)| plot.draw_stack(&mut figure, stack));
        flags.draw(&mut figure, top, bottom);
        self.series.iter().for_each(|series| upper.draw_series(&mut figure, series));
        let name = format!("time of each stage{}", flags.remark());
        for (plot, name) in [(&upper, &*name)].into_iter().chain(lower.iter().zip(["time of the whole frame"])) {
            let (corner, name) = (vec2(LEFT, plot.up.ends[1]), shortened(name, size.x - LEFT - 8.0, 12.0));
            figure.rect(corner, corner + vec2(text_width(&name, 12.0) + 8.0, 15.0), Ink::Paper);
            figure.sized_text(corner + vec2(4.0, 7.5), Anchor::Start, 12.0, &name, Ink::Quiet);
        }
        figure.text(vec2(0.0, bottom + 14.0), Anchor::Start, "frame", Ink::Quiet);
        lower.as_ref().unwrap_or(&upper).draw_ticks(&mut figure, self.axes.ticks(&across), 42.0);
        figure.plot = Some(area(across, top..bottom));
        figure
    }

    fn extent(&self) -> Range<f64> {
        let xs = self.series.iter().flat_map(|series| &series.points).map(|point| point[0]);
        let given = self.across.clone().filter(|across| !across.is_empty());
        given.unwrap_or_else(|| extent(xs.chain(self.marks.iter().map(|mark| mark.at))))
    }

    fn top(&self) -> f64 {
        let highest = self.series.iter().flat_map(|series| &series.points).map(|point| point[1]).fold(0.0, f64::max);
        self.ceiling.filter(|&ceiling| ceiling > 0.0).unwrap_or(1.08 * highest)
    }
}

fn area(Scale { values, ends: [left, right] }: Scale, heights: Range<f32>) -> PlotArea {
    PlotArea { min: vec2(left, heights.start), max: vec2(right, heights.end), across: values }
}

fn scale_across(figure: &Figure, values: Range<f64>) -> Scale {
    Scale { values, ends: [LEFT, (figure.size.x - RIGHT_MARGIN).max(LEFT + 1.0)] }
}

/// The name of the vertical axis, and the legend beside it. Returns the height below them.
fn draw_legend(figure: &mut Figure, axis_name: &str, all: &[Series]) -> f32 {
    let first_x = MARGIN + text_width(axis_name, TYPE_SIZE) + 24.0;
    let (mut at, mut rows) = (vec2(first_x, BODY_TOP + LINE_PITCH / 2.0), 1);
    let right = figure.size.x - MARGIN;
    figure.text(at.with_x(MARGIN), Anchor::Start, axis_name, Ink::Text);
    for (number, series) in all.iter().enumerate() {
        let name = shortened(&series.name, right - first_x - 15.0, TYPE_SIZE);
        let width = text_width(&name, TYPE_SIZE) + 15.0;
        if at.x > first_x && at.x + width > right {
            (at, rows) = (vec2(first_x, at.y + LINE_PITCH), rows + 1);
        }
        if rows > MAX_LEGEND_ROWS {
            figure.text(at, Anchor::Start, &format!("and {} more", all.len() - number), Ink::Quiet);
            break;
        }
        figure.swatch(at, series.color);
        figure.text(at + vec2(15.0, 0.0), Anchor::Start, &name, Ink::Text);
        at.x += width + 16.0;
    }
    at.y + LINE_PITCH
}

fn draw_axis_name(figure: &mut Figure, plot: &Plot, name: &str) {
    let [left, right] = plot.across.ends;
    let at = vec2(left.midpoint(right), plot.up.ends[0] + 33.0);
    figure.text(at, Anchor::Middle, &shortened(name, right - left, TYPE_SIZE), Ink::Quiet);
}

pub(super) fn draw(figure: &mut Figure, lines: &Lines, motion: Motion) {
    let [x_name, y_name] = lines.axes.names();
    let top = draw_legend(figure, y_name, &lines.series);
    // The plot comes first: a table that would crowd it out is left to the result's other tables.
    let table = Some(medians::height(&lines.medians)).filter(|&it| it > 0.0 && it < 0.45 * (figure.size.y - top));
    let (mut across, bottom) =
        (scale_across(figure, lines.extent()), figure.size.y - table.unwrap_or(0.0) - AXIS_HEIGHT);
    if motion == Motion::Still {
        across.ends[1] = Flags::right_end(lines, &across, figure.size.x);
    }
    let flags = Flags::place(lines, &across, figure.size.x, MAX_SHARE_OF_FLAGS * (bottom - top));
    let heights = top + flags.height()..bottom;
    let plot = Plot::new(across.clone(), heights.clone(), lines.top());

    plot.shade(figure, &lines.warmups);
    plot.draw_grid(figure, 0.0, "", 0.0);
    plot.draw_ticks(figure, lines.axes.ticks(&across), 0.0);
    flags.draw(figure, heights.start, bottom);
    lines.series.iter().for_each(|series| plot.draw_series(figure, series));
    let is_cut = lines.series.iter().flat_map(|series| &series.points).any(|point| point[1] > plot.up.values.end);
    let shading = if lines.warmups.is_empty() { "" } else { "; the warm-up is shaded" };
    let spikes = if is_cut { "; dots at the top are off the scale" } else { "" };
    draw_axis_name(figure, &plot, &format!("{x_name}{shading}{spikes}{}", flags.remark()));
    if table.is_some() {
        medians::draw(figure, &lines.medians);
    }
    figure.plot = Some(area(across, heights));
}

pub(super) fn draw_histogram(figure: &mut Figure, bins: &[Bin], color: Color) {
    let top = draw_legend(figure, "frames", &[]);
    let across = scale_across(figure, extent(bins.iter().flat_map(|bin| [bin.low_ms, bin.high_ms])));
    let most = bins.iter().map(|bin| bin.frames).max().unwrap_or(0);
    let plot = Plot::new(across, top..figure.size.y - AXIS_HEIGHT, 1.08 * most as f64);
    plot.draw_grid(figure, 1.0, "", 0.0);
    plot.draw_ticks(figure, plot.across.ticks_across(0.0), 0.0);
    draw_axis_name(figure, &plot, "ms per frame");
    for bin in bins.iter().filter(|bin| bin.frames > 0) {
        figure.rect(plot.at([bin.low_ms, bin.frames as f64]), plot.at([bin.high_ms, 0.0]), Ink::Solid(color));
    }
}
