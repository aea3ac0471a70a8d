//! The board that a tiny case is drawn on, with rows of boxes.

use std::ops::Range;

use glam::{Vec2, vec2};
use stridelab_report::figure::{Anchor, Figure, Ink, text_width};
use stridelab_report::palette::{Color, GREEN, ORANGE, SKY};
use stridelab_store::{Deletion, Layout, Record, Store, Strategy};

pub const PLAIN: Color = SKY;
pub const MOVED: Color = ORANGE;
pub const NEW: Color = GREEN;

pub struct Board {
    pub figure: Figure,
    pub movers: Vec<Mover>,
}

/// Shapes that glide from where the step before had those of the same name.
pub struct Mover {
    /// Which row or store it is in, and which record it is.
    pub name: [usize; 2],
    pub place: Vec2,
    pub shapes: Range<usize>,
}

impl Board {
    pub fn blank() -> Self {
        Self { figure: Figure::blank(vec2(800.0, 372.0)), movers: Vec::new() }
    }

    /// What `draw` adds is one record, at `place`.
    pub fn mover(&mut self, name: [usize; 2], place: Vec2, draw: impl FnOnce(&mut Figure)) {
        let first = self.figure.shapes.len();
        draw(&mut self.figure);
        self.movers.push(Mover { name, place, shapes: first..self.figure.shapes.len() });
    }

    /// A large name at the left edge, and small words behind it.
    pub fn heading(&mut self, height: f32, name: &str, remark: &str) {
        self.figure.sized_text(vec2(12.0, height), Anchor::Start, 18.0, name, Ink::Text);
        self.figure.text(vec2(24.0 + text_width(name, 18.0), height + 1.0), Anchor::Start, remark, Ink::Quiet);
    }
}

/// A record that is known by a letter.
#[derive(Clone, Copy, Debug, PartialEq, Record)]
#[record(crate = stridelab_store)]
pub struct Letter(pub char);

impl Letter {
    pub const COUNT: usize = 50;

    pub fn nth(number: usize) -> Self {
        // In a caption, these would read as words.
        let mut letters = ('A'..='Z').chain('a'..='z').filter(|letter| !matches!(letter, 'I' | 'a'));
        Self(letters.nth(number).expect("there are letters left"))
    }

    /// A store that holds the first `count` letters.
    pub fn store(count: usize, capacity: usize, deletion: Deletion) -> Store<Self> {
        let strategy = Strategy::default().with_layout(Layout::Aos).with_deletion(deletion);
        let mut store = Store::new(capacity, strategy).expect("a tiny store fits");
        (0..count).for_each(|number| _ = store.insert(Self::nth(number)).expect("a tiny store fits"));
        store
    }
}

#[derive(Clone, Copy)]
pub struct CellRow {
    /// Of the first cell.
    pub corner: Vec2,
    /// From one cell to the next, and a cell's height.
    pub pitch: Vec2,
}

impl CellRow {
    pub fn new(left: f32, top: f32, pitch: f32, height: f32) -> Self {
        Self { corner: vec2(left, top), pitch: vec2(pitch, height) }
    }

    /// The point of a cell that lies `down` of the way from its top to its bottom, in the middle.
    pub fn at(self, cell: usize, down: f32) -> Vec2 {
        self.corner + self.pitch * vec2(cell as f32 + 0.5, down) - vec2(1.0, 0.0)
    }

    /// With no colour the cell is empty.
    pub fn cell(self, slide: &mut Figure, cell: usize, color: Option<Color>, size: f32, text: &str) {
        let min = self.corner + vec2(self.pitch.x * cell as f32, 0.0);
        let max = min + self.pitch - vec2(3.0, 0.0);
        color.into_iter().for_each(|color| slide.rect(min, max, Ink::Wash(color)));
        slide.outline(min, max, color.map_or(Ink::Quiet, Ink::Solid));
        slide.sized_text(self.at(cell, 0.5), Anchor::Middle, size, text, Ink::Text);
    }

    /// Small words in line with a cell.
    pub fn note(self, slide: &mut Figure, cell: usize, down: f32, text: impl ToString) {
        slide.sized_text(self.at(cell, down), Anchor::Middle, 12.0, &text.to_string(), Ink::Quiet);
    }

    /// Words to the left of the row.
    pub fn name(self, slide: &mut Figure, down: f32, text: &str) {
        slide.text(self.corner + vec2(-8.0, self.pitch.y * down), Anchor::End, text, Ink::Quiet);
    }
}

/// A line through these points, with a head at the last.
pub fn arrow(slide: &mut Figure, points: &[Vec2], color: Color) {
    let &[.., before, tip] = points else { return };
    let back = (before - tip).normalize_or_zero() * 6.0;
    slide.line(points.iter().copied(), 1.5, Ink::Solid(color));
    slide.line([tip + back + back.perp() / 2.0, tip, tip + back - back.perp() / 2.0], 1.5, Ink::Solid(color));
}

/// What each colour means, at the top right.
pub fn legend(slide: &mut Figure, entries: &[(Color, &str)]) {
    let mut left = slide.size.x;
    for &(color, text) in entries.iter().rev() {
        left -= 34.0 + text_width(text, 14.0);
        CellRow::new(left, 10.0, 17.0, 14.0).cell(slide, 0, Some(color), 1.0, "");
        slide.text(vec2(left + 20.0, 17.0), Anchor::Start, text, Ink::Quiet);
    }
}
