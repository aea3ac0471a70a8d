//! Draws a chart with plotters, as SVG or as pixels. `report.css` knows the three neutral colours.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::units::{change, tick};
use super::{Axis, Bar, Body, Chart, Mark, Series, palette};
use crate::measure::Bin;

const INK: RGBColor = RGBColor(0x1c, 0x20, 0x27);
const RULE: RGBColor = RGBColor(0xdd, 0xe1, 0xe7);
const WIDTH: i32 = 960;
const BAR_PITCH: i32 = 22;
/// More labels than this would only cover each other.
const MAX_MARK_LABELS: usize = 24;

type Drawn<B, T = ()> = Result<T, DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;
type Plot<'a, B> = ChartContext<'a, B, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

impl Chart {
    fn size(&self) -> (u32, u32) {
        let height = if let Body::Bars(bars) = &self.body { 80 + BAR_PITCH * bars.len() as i32 } else { 340 };
        (WIDTH as u32, height as u32)
    }

    pub fn to_svg(&self) -> String {
        let mut svg = String::new();
        self.draw(SVGBackend::with_string(&mut svg, self.size())).expect("a string takes any drawing");
        svg
    }

    /// The width, the height and the sRGB pixels.
    #[cfg(feature = "pixels")]
    pub fn to_pixels(&self) -> (stridelab_sim::Size, Vec<[u8; 3]>) {
        let (width, height) = self.size();
        let mut pixels = vec![[0; 3]; (width * height) as usize];
        self.draw(BitMapBackend::with_buffer(pixels.as_flattened_mut(), (width, height))).expect("the buffer fits");
        (stridelab_sim::Size { width, height }, pixels)
    }

    fn draw<B: DrawingBackend>(&self, backend: B) -> Drawn<B> {
        // With the bitmap backend built in, plotters measures all text with a font that it must be given.
        #[cfg(feature = "pixels")]
        let _ = plotters::style::register_font("sans-serif", FontStyle::Normal, epaint_default_fonts::UBUNTU_LIGHT);
        let area = backend.into_drawing_area();
        area.fill(&WHITE)?;
        area.draw_text(&self.title, &text(19, HPos::Left), (4, 12))?;
        match &self.body {
            Body::Lines { axis, series, marks } => draw_lines(&area, *axis, series, marks)?,
            Body::Histogram(bins, color) => draw_histogram(&area, bins, *color)?,
            Body::Bars(bars) => draw_bars(&area, bars)?,
        }
        area.present()
    }
}

fn text(size: u32, side: HPos) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&INK).pos(Pos::new(side, VPos::Center))
}

fn rgb([red, green, blue]: palette::Color) -> RGBColor {
    RGBColor(red, green, blue)
}

/// From the least to the greatest, and never empty.
fn extent(values: impl Iterator<Item = f64> + Clone) -> Range<f64> {
    let low = values.clone().reduce(f64::min).unwrap_or(0.0);
    low..values.fold(low + 1e-4 + low.abs() * 1e-6, f64::max)
}

fn axes<'a, B: DrawingBackend>(
    area: &'a DrawingArea<B, Shift>,
    across: Range<f64>,
    top: f64,
    [x_label, y_label]: [&dyn Fn(&f64) -> String; 2],
) -> Drawn<B, Plot<'a, B>> {
    let mut builder = ChartBuilder::on(area);
    builder.margin_top(36).margin_right(150).x_label_area_size(30).y_label_area_size(76);
    let mut plot = builder.build_cartesian_2d(across, 0.0..top.max(1e-4) * 1.12)?;
    let mut mesh = plot.configure_mesh();
    mesh.disable_x_mesh().max_light_lines(0).bold_line_style(RULE).axis_style(RULE).x_labels(8).y_labels(6);
    mesh.label_style(text(15, HPos::Left)).x_label_formatter(x_label).y_label_formatter(y_label).draw()?;
    Ok(plot)
}

fn draw_lines<B: DrawingBackend>(area: &DrawingArea<B, Shift>, axis: Axis, all: &[Series], marks: &[Mark]) -> Drawn<B> {
    let points = all.iter().flat_map(|series| &series.points);
    let across = extent(points.clone().map(|point| point[0]).chain(marks.iter().map(|mark| mark.at)));
    let top = extent(points.map(|point| point[1])).end;
    let mut plot = axes(area, across, top, [&|x| axis.label(*x), &|time| format!("{} {}", tick(*time), axis.unit())])?;
    for (series, row) in all.iter().zip(0..) {
        let (line, style) = (series.points.iter().map(|&[x, y]| (x, y)), rgb(series.color).filled());
        let dots = if series.points.len() < 40 { 3 } else { 0 };
        plot.draw_series(LineSeries::new(line, style.stroke_width(if dots > 0 { 2 } else { 1 })).point_size(dots))?;
        let (x, y) = (WIDTH - 140, 44 + 20 * row);
        area.draw(&Rectangle::new([(x, y - 5), (x + 10, y + 5)], style))?;
        area.draw_text(&series.name, &text(15, HPos::Left), (x + 16, y))?;
    }
    // Marks closer than a pixel are one line.
    let mut previous = None;
    for (index, mark) in marks.iter().enumerate() {
        let (x, bottom) = plot.backend_coord(&(mark.at, 0.0));
        if previous.replace(x) != Some(x) {
            area.draw(&PathElement::new([(x, 34), (x, bottom)], INK.mix(0.55)))?;
        }
        if marks.len() <= MAX_MARK_LABELS {
            area.draw_text(&mark.label, &text(15, HPos::Left), (x + 4, 42 + 16 * (index % 3) as i32))?;
        }
    }
    Ok(())
}

fn draw_histogram<B: DrawingBackend>(area: &DrawingArea<B, Shift>, bins: &[Bin], color: palette::Color) -> Drawn<B> {
    let across = extent(bins.iter().flat_map(|bin| [bin.low_ms, bin.high_ms]));
    let top = extent(bins.iter().map(|bin| bin.frames as f64)).end;
    let mut plot = axes(area, across, top, [&|time| format!("{} ms", tick(*time)), &|frames| tick(*frames)])?;
    let bar = |bin: &Bin| Rectangle::new([(bin.low_ms, 0.0), (bin.high_ms, bin.frames as f64)], rgb(color).filled());
    plot.draw_series(bins.iter().filter(|bin| bin.frames > 0).map(bar)).map(drop)
}

fn draw_bars<B: DrawingBackend>(area: &DrawingArea<B, Shift>, bars: &[Bar]) -> Drawn<B> {
    let longest = bars.iter().map(|bar| bar.label.chars().count()).max().unwrap_or(0) as i32;
    let (left, right, span) = ((20 + 7 * longest).min(WIDTH / 2), WIDTH - 130, Bar::span(bars));
    let x =
        |ratio: f64| left + (f64::from(right - left) * (ratio.log2() - span.start) / (span.end - span.start)) as i32;
    let bottom = 40 + BAR_PITCH * bars.len() as i32;
    // Powers of two, as many as have room; close to 1, steps of a tenth.
    let step = ((span.end - span.start) / 8.0).ceil() as usize;
    let powers = (-64..=64).filter(|power| power % step as i32 == 0).map(|power| 2f64.powi(power));
    let tenths = (6..15).filter(|_| span.end - span.start < 1.5).map(|tenths| f64::from(tenths) / 10.0);
    for ratio in powers.chain(tenths.filter(|&ratio| ratio != 1.0)).filter(|ratio| span.contains(&ratio.log2())) {
        area.draw(&PathElement::new([(x(ratio), 36), (x(ratio), bottom + 4)], if ratio == 1.0 { INK } else { RULE }))?;
        area.draw_text(&format!("{}×", tick(ratio)), &text(15, HPos::Center), (x(ratio), bottom + 18))?;
    }
    for (bar, y) in bars.iter().zip((40 + BAR_PITCH / 2..).step_by(BAR_PITCH as usize)) {
        let (low, high) = (x(bar.ratio.low), x(bar.ratio.high));
        area.draw(&Rectangle::new([(x(1.0), y - 7), (x(bar.ratio.ratio), y + 7)], rgb(bar.color()).filled()))?;
        area.draw(&PathElement::new(
            [(low, y - 4), (low, y + 4), (low, y), (high, y), (high, y - 4), (high, y + 4)],
            INK,
        ))?;
        area.draw_text(&bar.label, &text(15, HPos::Right), (left - 8, y))?;
        area.draw_text(&change(bar.ratio), &text(15, HPos::Left), (right + 8, y))?;
    }
    Ok(())
}
