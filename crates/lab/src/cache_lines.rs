//! Where the first few particles lie under a layout, from the store's own mapping.

use std::collections::BTreeMap;

use stridelab_memory::CACHE_LINE_BYTES;
use stridelab_report::palette::Color;
use stridelab_sim::Particle;
use stridelab_store::{LANE_BYTES, Mapping, Record, Schema, Strategy};

pub const CELLS_PER_LINE: usize = CACHE_LINE_BYTES / LANE_BYTES;
/// So many particles fill whole lines in every layout.
pub const SLOTS: usize = CELLS_PER_LINE;
/// Pale, where the stages' colours are strong, since the window shows both at once.
pub const FIELD_COLORS: [Color; 6] = [
    [0xa5, 0xcd, 0xf8],
    [0x9f, 0xe8, 0xb8],
    [0xff, 0xbf, 0x9a],
    [0xf2, 0xb0, 0xe6],
    [0xf2, 0xea, 0x94],
    [0xdc, 0xdc, 0xdc],
];

/// Four bytes of one particle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LineCell {
    pub slot: usize,
    pub column: usize,
    pub field: usize,
}

#[derive(Clone, Debug)]
pub struct CacheLine {
    pub group: usize,
    /// Bytes from the start of the group's memory.
    pub offset: usize,
    pub cells: [Option<LineCell>; CELLS_PER_LINE],
}

impl CacheLine {
    pub fn is_followed_by(&self, next: &Self) -> bool {
        (next.group, next.offset) == (self.group, self.offset + CACHE_LINE_BYTES)
    }
}

pub fn schema() -> Schema {
    Schema::of::<Particle>().expect("a particle is a record")
}

pub fn mapping(strategy: Strategy) -> Mapping {
    Mapping::new(&schema(), strategy)
}

pub fn field_names() -> impl Iterator<Item = &'static str> {
    Particle::FIELDS.iter().map(|field| field.name())
}

/// The lines that hold the first [`SLOTS`] particles, in the order of their addresses.
pub fn of(mapping: &Mapping) -> Vec<CacheLine> {
    let mut lines = BTreeMap::new();
    for (column, info) in schema().columns().iter().enumerate() {
        for slot in 0..SLOTS {
            let (group, byte) = (mapping.group_of(column), mapping.offset(column, slot));
            let offset = byte - byte % CACHE_LINE_BYTES;
            let line =
                lines.entry((group, offset)).or_insert(CacheLine { group, offset, cells: [None; CELLS_PER_LINE] });
            line.cells[byte % CACHE_LINE_BYTES / LANE_BYTES] = Some(LineCell { slot, column, field: info.field });
        }
    }
    lines.into_values().collect()
}
