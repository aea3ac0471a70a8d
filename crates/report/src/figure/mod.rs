//! Lays a chart out as plain shapes. The window, SVG and PNG all paint the same shapes, so they agree.
//!
//! Only `system_fonts` reads files, and only a PNG and the window ask it to.
//!
//! Lengths are in points from the top left. Later shapes cover earlier ones, so grid lines come first.

mod bars;
mod flags;
mod lines;
mod medians;
mod picture;
mod plot;
mod png;
mod scale;
mod slide;
mod svg;
mod system_fonts;
#[cfg(test)]
mod tests;
mod text;

use std::ops::Range;
use std::sync::Arc;

use glam::{Vec2, vec2};

pub use self::picture::Picture;
pub use self::png::Fonts;
pub use self::system_fonts::{SystemFont, system_font_for};
pub use self::text::{code_width, text_width};
use self::text::{shortened, wrapped};
use super::palette::Color;
use super::{Body, Chart};

/// The width of a chart on a page.
const PAGE_WIDTH: f32 = 960.0;
const TYPE_SIZE: f32 = 14.0;
const LINE_PITCH: f32 = 18.0;
const MARGIN: f32 = 10.0;

/// A colour. The first five depend on the paper.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ink {
    Text,
    Quiet,
    Rule,
    Paper,
    /// A little off the paper.
    Shade,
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
            Self::Paper => [0xff; 3],
            Self::Shade => [0xee, 0xf0, 0xf4],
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
    /// Rectangles that touch, each by two corners. They are painted as one shape, so that no seams show.
    Columns(Vec<[Vec2; 2]>),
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
    /// One line in a fixed-width font, which starts at `at` and is centred on its height.
    Code {
        at: Vec2,
        size: f32,
        text: String,
    },
    Picture {
        min: Vec2,
        max: Vec2,
        picture: Arc<Picture>,
    },
}

impl Primitive {
    /// Scales it about the origin, and then shifts it.
    pub fn transform(&mut self, scale: f32, shift: Vec2) {
        let place = |point: &mut Vec2| *point = *point * scale + shift;
        match self {
            Self::Rect { min, max } | Self::Picture { min, max, .. } => [min, max].into_iter().for_each(place),
            Self::Columns(columns) => columns.iter_mut().flatten().for_each(place),
            Self::Line { points, .. } => points.iter_mut().for_each(place),
            Self::Dot { centre, .. } => place(centre),
            Self::Text { at, size, .. } | Self::Code { at, size, .. } => {
                place(at);
                *size *= scale;
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    pub size: Vec2,
    pub shapes: Vec<(Primitive, Ink)>,
    /// Where its lines are plotted, if it has any.
    pub plot: Option<PlotArea>,
}

/// Tells what a pointer points at.
#[derive(Clone, Debug, PartialEq)]
pub struct PlotArea {
    pub min: Vec2,
    pub max: Vec2,
    /// The values at its left and right edges.
    pub across: Range<f64>,
}

impl PlotArea {
    pub fn value_at(&self, x: f32) -> f64 {
        let share = f64::from((x - self.min.x) / (self.max.x - self.min.x));
        self.across.start + share * (self.across.end - self.across.start)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Motion {
    /// The plot may end early, to leave the last marks room for their names.
    Still,
    Moving,
}

impl Chart {
    /// As high as it needs to be.
    pub fn figure(&self, width: f32) -> Figure {
        let height = match &self.body {
            Body::Bars { bars, .. } => bars::height(bars),
            Body::Lines(lines) => 380.0 + medians::height(&lines.medians),
            Body::Histogram(..) => 360.0,
        };
        self.laid_out(vec2(width, height), Motion::Still)
    }

    /// For a chart that is zoomed and dragged, whose plot must keep its width.
    pub fn figure_in(&self, size: Vec2) -> Figure {
        self.laid_out(size, Motion::Moving)
    }

    fn laid_out(&self, size: Vec2, motion: Motion) -> Figure {
        let mut figure = Figure::blank(size);
        let title = shortened(&self.title, size.x - 2.0 * MARGIN, 17.0);
        figure.sized_text(vec2(MARGIN, 15.0), Anchor::Start, 17.0, &title, Ink::Text);
        match &self.body {
            Body::Lines(lines) => lines::draw(&mut figure, lines, motion),
            Body::Histogram(bins, color) => lines::draw_histogram(&mut figure, bins, *color),
            Body::Bars { unit, bars } => bars::draw(&mut figure, *unit, bars),
        }
        figure
    }

    pub fn on_a_page(&self) -> Figure {
        self.figure(PAGE_WIDTH)
    }
}

/// Below the title.
const BODY_TOP: f32 = 32.0;

impl Figure {
    pub fn blank(size: Vec2) -> Self {
        Self { size, shapes: Vec::new(), plot: None }
    }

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
        // XML forbids some characters, and shows a run of spaces as one.
        let is_space = |letter: char| letter.is_control() || matches!(letter, ' ' | '\u{fffe}' | '\u{ffff}');
        let text = Vec::from_iter(text.split(is_space).filter(|word| !word.is_empty())).join(" ");
        if !text.is_empty() {
            self.shapes.push((Primitive::Text { at, anchor, size, text }, ink));
        }
    }

    pub fn outline(&mut self, min: Vec2, max: Vec2, ink: Ink) {
        self.line([min, vec2(max.x, min.y), max, vec2(min.x, max.y), min], 1.0, ink);
    }

    /// `line` keeps its indent.
    pub fn code(&mut self, at: Vec2, size: f32, line: &str, ink: Ink) {
        let indent = code_width(&line[..line.len() - line.trim_start().len()], size);
        let text = Vec::from_iter(line.split_whitespace()).join(" ");
        self.shapes.push((Primitive::Code { at: at + vec2(indent, 0.0), size, text }, ink));
    }

    /// A square of a line's colour, to stand before its name.
    fn swatch(&mut self, left: Vec2, color: Color) {
        self.rect(left - vec2(0.0, 5.0), left + vec2(10.0, 5.0), Ink::Solid(color));
    }
}
