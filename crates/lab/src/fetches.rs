//! The cache lines that some work fetches under a layout, as the Memory tab and the lesson on layouts draw them.

use std::ops::Range;

use glam::{Vec2, vec2};
use stridelab_report::figure::{Anchor, Figure, Ink};
use stridelab_store::{LANE_BYTES, Mapping};

use crate::cache_lines::{self, CELLS_PER_LINE, CacheLine, FIELD_COLORS, LineCell};
use crate::layouts;
use crate::listing::CodeLine;

pub const LINE_PITCH: f32 = 18.0;
pub const CODE_PITCH: f32 = 13.5;
const CODE_SIZE: f32 = 12.0;

pub struct Fetches {
    pub mapping: Mapping,
    pub lines: Vec<CacheLine>,
    /// What the work reads: these columns of every particle, or of only one.
    columns: Vec<usize>,
    slot: Option<usize>,
}

/// A cell as it was drawn.
pub struct DrawnCell {
    pub cell: LineCell,
    /// From the start of its array.
    pub byte: usize,
    pub min: Vec2,
    pub max: Vec2,
    /// Its places among the figure's shapes.
    pub shapes: Range<usize>,
}

impl Fetches {
    /// Of a loop over every particle.
    pub fn of_sweep(mapping: Mapping, columns: impl IntoIterator<Item = usize>) -> Self {
        Self { lines: cache_lines::of(&mapping), mapping, columns: columns.into_iter().collect(), slot: None }
    }

    /// Of reading one particle whole.
    pub fn of_lookup(mapping: Mapping, slot: usize) -> Self {
        Self { slot: Some(slot), ..Self::of_sweep(mapping, 0..cache_lines::schema().columns().len()) }
    }

    fn uses(&self, cell: &LineCell) -> bool {
        self.columns.contains(&cell.column) && self.slot.is_none_or(|slot| slot == cell.slot)
    }

    fn fetches(&self, line: &CacheLine) -> bool {
        line.cells.iter().flatten().any(|cell| self.uses(cell))
    }

    pub fn fetched_lines(&self) -> usize {
        self.lines.iter().filter(|line| self.fetches(line)).count()
    }

    pub fn used_bytes(&self) -> usize {
        LANE_BYTES * self.lines.iter().flat_map(|line| line.cells).flatten().filter(|cell| self.uses(cell)).count()
    }

    pub fn headline(&self) -> String {
        format!(
            "{}: {} of {} lines fetched",
            layouts::name(self.mapping.layout()),
            self.fetched_lines(),
            self.lines.len()
        )
    }

    /// A row for each line. Cells that are used are solid, the others are faded, and a line that is fetched is outlined.
    pub fn draw(&self, figure: &mut Figure, corner: Vec2, width: f32) -> Vec<DrawnCell> {
        let (size, mut drawn) = (vec2((width - 6.0) / CELLS_PER_LINE as f32, LINE_PITCH - 5.0), Vec::new());
        for (row, line) in self.lines.iter().enumerate() {
            let left = corner + vec2(2.0, 2.0 + LINE_PITCH * row as f32);
            for (place, cell) in line.cells.iter().enumerate().filter_map(|(place, cell)| Some((place, (*cell)?))) {
                // A gap is where one particle's bytes end and another's begin.
                let starts_particle = place > 0 && line.cells[place - 1].is_none_or(|before| before.slot != cell.slot);
                let min = left + vec2(size.x * place as f32 + if starts_particle { 2.0 } else { 0.0 }, 0.0);
                let (max, color, first) =
                    (left + size * vec2(place as f32 + 1.0, 1.0), FIELD_COLORS[cell.field], figure.shapes.len());
                let (fill, ink) = if self.uses(&cell) {
                    (Ink::Solid(color), Ink::Solid([0; 3]))
                } else {
                    (Ink::Wash(color), Ink::Quiet)
                };
                figure.rect(min, max, fill);
                figure.sized_text((min + max) / 2.0, Anchor::Middle, 10.5, &cell.slot.to_string(), ink);
                drawn.push(DrawnCell {
                    cell,
                    byte: line.offset + place * LANE_BYTES,
                    min,
                    max,
                    shapes: first..figure.shapes.len(),
                });
            }
            if self.fetches(line) {
                figure.outline(left - 1.0, left + size * vec2(CELLS_PER_LINE as f32, 1.0) + 1.0, Ink::Text);
            }
        }
        drawn
    }
}

/// Each field's declaration has the colour of its cells. Returns the height below the last line.
pub fn draw_code(figure: &mut Figure, corner: Vec2, lines: &[CodeLine]) -> f32 {
    for (row, line) in lines.iter().enumerate() {
        let ink = line.field.map_or(Ink::Text, |field| Ink::Solid(FIELD_COLORS[field]));
        figure.code(corner + vec2(0.0, CODE_PITCH * (row as f32 + 0.5)), CODE_SIZE, &line.text, ink);
    }
    corner.y + CODE_PITCH * lines.len() as f32
}
