//! Names each mark like a flag on its pole. A name never moves off its line: where names would meet, they take rows.

use std::ops::Range;

use glam::vec2;

use super::scale::Scale;
use super::{Anchor, Figure, Ink, shortened, text_width};
use crate::Lines;
use crate::units::counted;

const SIZE: f32 = 13.0;
const ROW_PITCH: f32 = 15.0;
/// Between a pole and its name, and after the name.
const PADDING: [f32; 2] = [4.0, 6.0];

struct Flag {
    x: f32,
    text: String,
    /// The room that the name takes. It lies to the left of the pole if the right has too little.
    span: Range<f32>,
    /// Counted up from the plot.
    row: usize,
    /// What held at the left edge is named too, but is no mark.
    has_pole: bool,
}

pub(super) struct Flags {
    placed: Vec<Flag>,
    /// Where the marks are whose names found no room.
    unnamed: Vec<f32>,
}

impl Flag {
    fn new(x: f32, label: &str, has_pole: bool, figure_width: f32) -> Self {
        let span_of = |text: &str| text_width(text, SIZE) + PADDING[0] + PADDING[1];
        let text = shortened(label, 0.44 * figure_width, SIZE);
        if x + span_of(&text) <= figure_width {
            return Self { x, span: x..x + span_of(&text), text, row: 0, has_pole };
        }
        let text = format!("{text} ›");
        Self { x, span: x - span_of(&text)..x, text, row: 0, has_pole }
    }

    fn points_left(&self) -> bool {
        self.span.start < self.x
    }

    fn covers(&self, x: f32) -> bool {
        self.span.start < x && x < self.span.end
    }
}

impl Flags {
    /// Where the plot must end for the names to stand right of their poles, as far as a sixth of its width allows.
    pub fn right_end(lines: &Lines, across: &Scale, figure_width: f32) -> f32 {
        let [left, right] = across.ends;
        let ends = lines.marks.iter().map(|mark| {
            let last_x = figure_width - text_width(&mark.label, SIZE) - PADDING[0] - PADDING[1] - 0.1;
            left + (right - left) * (last_x - left) / (across.at(mark.at) - left)
        });
        ends.filter(|&end| end >= right - (right - left) / 6.0).fold(right, f32::min)
    }

    /// In at most `max_height`, but always with one row.
    pub fn place(lines: &Lines, across: &Scale, figure_width: f32, max_height: f32) -> Self {
        let opening = lines.opening.iter().map(|label| Flag::new(across.ends[0], label, false, figure_width));
        let marks = lines.marks.iter().map(|mark| Flag::new(across.at(mark.at), &mark.label, true, figure_width));
        let (leftward, rightward): (Vec<Flag>, Vec<Flag>) = opening.chain(marks).partition(Flag::points_left);
        let (rows, mut flags) =
            (((max_height / ROW_PITCH) as usize).max(1), Self { placed: Vec::new(), unnamed: Vec::new() });
        // In this order a name finds the poles below it already placed, and can stay above them.
        for flag in leftward.into_iter().chain(rightward.into_iter().rev()) {
            // A file may switch in every frame. Where one name found no room, the next on the same spot is not tried.
            if flag.has_pole && flags.unnamed.last().is_some_and(|x| (x - flag.x).abs() < 1.0) {
                flags.unnamed.push(flags.unnamed[flags.unnamed.len() - 1]);
                continue;
            }
            let is_free = |&row: &usize| {
                let mut neighbours = flags.placed.iter().filter(|other| other.row == row);
                neighbours.all(|other| other.span.end <= flag.span.start || flag.span.end <= other.span.start)
            };
            let clear = flags.placed.iter().filter(|other| flag.covers(other.x)).map(|other| other.row + 1).max();
            match (clear.unwrap_or(0)..rows).chain(0..rows).find(is_free) {
                Some(row) => flags.placed.push(Flag { row, ..flag }),
                None => flags.unnamed.extend(flag.has_pole.then_some(flag.x)),
            }
        }
        flags
    }

    /// To follow the name of an axis. Empty if every mark is named.
    pub fn remark(&self) -> String {
        match self.unnamed.len() {
            0 => String::new(),
            count => format!("; no room to name {}", counted(count as u64, "line")),
        }
    }

    pub fn height(&self) -> f32 {
        self.placed.iter().map(|flag| ROW_PITCH * (flag.row + 1) as f32 + 3.0).fold(0.0, f32::max)
    }

    /// The names above the height `top`, and the lines from them down to `bottom`.
    pub fn draw(&self, figure: &mut Figure, top: f32, bottom: f32) {
        let top_of = |flag: &Flag| top - 3.0 - ROW_PITCH * (flag.row + 1) as f32;
        let mut unnamed = self.unnamed.clone();
        unnamed.dedup_by(|a, b| (*a - *b).abs() < 2.0);
        unnamed.into_iter().for_each(|x| figure.line([vec2(x, top), vec2(x, bottom)], 1.0, Ink::Rule));
        for flag in &self.placed {
            let (anchor, x) = match flag.points_left() {
                true => (Anchor::End, flag.x - PADDING[0]),
                false => (Anchor::Start, flag.x + PADDING[0]),
            };
            let ink = if flag.has_pole { Ink::Text } else { Ink::Quiet };
            figure.sized_text(vec2(x, top_of(flag) + ROW_PITCH / 2.0), anchor, SIZE, &flag.text, ink);
            if !flag.has_pole {
                continue;
            }
            // A pole passes behind any name below its own.
            let in_front = self.placed.iter().filter(|other| other.row < flag.row && other.covers(flag.x));
            let mut breaks = Vec::from_iter(in_front.map(top_of));
            breaks.sort_by(f32::total_cmp);
            let mut from = top_of(flag) + 1.0;
            for to in breaks.into_iter().chain([bottom]) {
                if to > from {
                    figure.line([vec2(flag.x, from), vec2(flag.x, to)], 1.0, Ink::Quiet);
                }
                from = to + ROW_PITCH;
            }
        }
    }
}
