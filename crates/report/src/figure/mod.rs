//! Lays a chart out as plain shapes. The window, SVG and PNG all paint the same shapes, so they agree.
//!
//! Lengths are in points from the top left. Later shapes cover earlier ones, so grid lines come first.

mod bars;
mod labels;
mod lines;
mod pixels;
mod scale;
mod slide;
mod svg;
#[cfg(test)]
mod tests;

use glam::{Vec2, vec2};

pub use self::labels::{LabelSpan, keep_apart};
pub use self::scale::round_values;
use super::palette::Color;
use super::{Body, Chart};

/// The width of a chart on a page.
const PAGE_WIDTH: f32 = 960.0;
/// To the left and the right of the plot, in a chart with two axes.
pub const PLOT_MARGINS: [f32; 2] = [62.0, 30.0];
const TYPE_SIZE: f32 = 14.0;
const LINE_PITCH: f32 = 18.0;
const MARGIN: f32 = 10.0;

/// A colour. The first three depend on the paper.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ink {
    Text,
    Quiet,
    Rule,
    Solid(Color),
    /// What lies behind it shows through.
    Wash(Color),
}

impl Ink {
    pub const WASH_OPACITY: f32 = 0.28;

    /// On white paper.
    fn color(self) -> Color {
        match self {
            Self::Text => [0x1c, 0x20, 0x27],
            Self::Quiet => [0x5b, 0x64, 0x72],
            Self::Rule => [0xdd, 0xe1, 0xe7],
            Self::Solid(color) | Self::Wash(color) => color,
        }
    }
}

/// Which part of a text stands at its position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Primitive {
    Rect {
        min: Vec2,
        max: Vec2,
    },
    Line {
        points: Vec<Vec2>,
        width: f32,
    },
    Dot {
        centre: Vec2,
        radius: f32,
    },
    /// One line, centred on the height of `at`.
    Text {
        at: Vec2,
        anchor: Anchor,
        size: f32,
        text: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    pub size: Vec2,
    pub shapes: Vec<(Primitive, Ink)>,
}

impl Chart {
    /// As high as it needs to be.
    pub fn figure(&self, width: f32) -> Figure {
        let height = if let Body::Bars { bars, .. } = &self.body { bars::height(bars) } else { 360.0 };
        self.figure_in(vec2(width, height))
    }

    pub fn figure_in(&self, size: Vec2) -> Figure {
        let mut figure = Figure { size, shapes: Vec::new() };
        let title = shortened(&self.title, size.x - 2.0 * MARGIN, 17.0);
        figure.sized_text(vec2(MARGIN, 15.0), Anchor::Start, 17.0, &title, Ink::Text);
        match &self.body {
            Body::Lines(lines) => lines::draw(&mut figure, lines),
            Body::Histogram(bins, color) => lines::draw_histogram(&mut figure, bins, *color),
            Body::Bars { unit, bars } => bars::draw(&mut figure, unit, bars),
        }
        figure
    }

    pub fn on_a_page(&self) -> Figure {
        self.figure(PAGE_WIDTH)
    }
}

/// Below the title.
const BODY_TOP: f32 = 32.0;

/// A little more than the usual sans-serif fonts need, since the reader's font is not known.
fn text_width(text: &str, size: f32) -> f32 {
    text.chars().count() as f32 * 0.56 * size
}

fn shortened(text: &str, width: f32, size: f32) -> String {
    let room = (width / text_width("x", size) + 0.01) as usize;
    if text.chars().count() <= room { text.into() } else { text.chars().take(room.max(1) - 1).chain(['…']).collect() }
}

impl Figure {
    pub fn rect(&mut self, min: Vec2, max: Vec2, ink: Ink) {
        self.shapes.push((Primitive::Rect { min, max }, ink));
    }

    pub fn line(&mut self, points: impl IntoIterator<Item = Vec2>, width: f32, ink: Ink) {
        self.shapes.push((Primitive::Line { points: points.into_iter().collect(), width }, ink));
    }

    pub fn text(&mut self, at: Vec2, anchor: Anchor, text: &str, ink: Ink) {
        self.sized_text(at, anchor, TYPE_SIZE, text, ink);
    }

    pub fn sized_text(&mut self, at: Vec2, anchor: Anchor, size: f32, text: &str, ink: Ink) {
        // XML allows no control characters.
        self.shapes.push((Primitive::Text { at, anchor, size, text: text.replace(char::is_control, " ") }, ink));
    }
}
