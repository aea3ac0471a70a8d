//! The arithmetic of a layout, apart from any memory.
//!
//! In its group's block, column *c* of slot *i* starts at
//! `i / L * tile_bytes + column_offset * L + i % L * column_bytes`, where *L* is the tile.

use std::ops::Range;

use super::rules::{Grouping, Tile};
use super::{LANE_BYTES, Layout, Schema};
use crate::memory::CACHE_LINE_BYTES;

/// A chunk's liveness is a whole number of 64-bit words.
const FEWEST_BLOCK_SLOTS: usize = 64;
/// Small enough to share work evenly and stay in the second-level cache, large enough to hide the dispatch.
const MOST_CHUNK_SLOTS: usize = 4096;
/// An odd number of lines, so that up to 64 columns start on different cache sets.
const STAGGER_BYTES: usize = 5 * CACHE_LINE_BYTES;

/// The choices that decide where bytes go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiling {
    pub layout: Layout,
    /// The most that one block's records may take, over all groups.
    pub block_bytes: usize,
    pub column_padding: bool,
}

/// How lanes best get from memory into registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Each column of a chunk is contiguous.
    Columns,
    Tiles8,
    Tiles16,
    /// Rows of many columns, transposed in registers.
    Rows,
    /// As `Rows`, but transposed into a buffer first.
    Scratch,
    /// Rows of one field each.
    Fields,
}

/// Bytes that are adjacent both in the plain record and in a group: a column, or several in a row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    pub group: usize,
    pub record_offset: usize,
    pub bytes: usize,
    /// Where slot 0 of a block keeps it.
    pub start: usize,
    pub tile_bytes: usize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Group {
    pub row_bytes: usize,
    pub block_bytes: usize,
    pub stagger_bytes: usize,
}

/// The place of every column of every slot.
#[derive(Clone, Debug)]
pub struct Mapping {
    pub(super) record_bytes: usize,
    pub(super) block_shift: u32,
    pub(super) tile_shift: u32,
    pub(super) groups: Vec<Group>,
    pub(super) columns: Vec<Piece>,
    /// The columns, merged where they are adjacent.
    pub(super) pieces: Vec<Piece>,
    access: Access,
}

impl Mapping {
    pub fn new(schema: &Schema, tiling: Tiling) -> Self {
        let rule = tiling.layout.rule();
        let block_shift = (tiling.block_bytes / schema.record_bytes()).max(FEWEST_BLOCK_SLOTS).ilog2();
        let (tile_shift, access) = match (rule.tile, rule.grouping) {
            (Tile::One, _) if rule.through_scratch => (0, Access::Scratch),
            (Tile::One, Grouping::ByField | Grouping::ByColumn) => (0, Access::Fields),
            (Tile::One, _) => (0, Access::Rows),
            (Tile::Eight, _) => (3, Access::Tiles8),
            (Tile::Sixteen, _) => (4, Access::Tiles16),
            (Tile::Block, _) => (block_shift, Access::Columns),
        };
        let spaced = tiling.column_padding && access == Access::Columns;

        let mut labels = Vec::new();
        let mut groups: Vec<Group> = Vec::new();
        let mut tile_bytes: Vec<usize> = Vec::new();
        let mut columns = Vec::new();
        for (index, column) in schema.columns().iter().enumerate() {
            let label = rule.grouping.label(index, column);
            let group = labels.iter().rposition(|&known| known == label).unwrap_or_else(|| {
                let stagger_bytes = if tiling.column_padding { groups.len() * STAGGER_BYTES % 4096 } else { 0 };
                groups.push(Group { row_bytes: 0, block_bytes: 0, stagger_bytes });
                tile_bytes.push(0);
                labels.push(label);
                labels.len() - 1
            });
            // Whole columns inside a block are a power of two apart, so they get a line between them: as many
            // as half a percent of the block pays for, since short columns collide less.
            let payload_bytes = groups[group].row_bytes << tile_shift;
            let affordable = (tile_bytes[group] + CACHE_LINE_BYTES - payload_bytes) * 200 <= payload_bytes;
            let start = tile_bytes[group] + if spaced && affordable { CACHE_LINE_BYTES } else { 0 };
            tile_bytes[group] = start + (column.bytes << tile_shift);
            groups[group].row_bytes += column.bytes;
            groups[group].block_bytes = tile_bytes[group] << (block_shift - tile_shift);
            columns.push(Piece { group, record_offset: column.offset, bytes: column.bytes, start, tile_bytes: 0 });
        }
        columns.iter_mut().for_each(|column| column.tile_bytes = tile_bytes[column.group]);

        let mut pieces: Vec<Piece> = Vec::new();
        for column in &columns {
            match pieces.last_mut() {
                Some(last) if tile_shift == 0 && last.group == column.group => last.bytes += column.bytes,
                _ => pieces.push(*column),
            }
        }
        Self { record_bytes: schema.record_bytes(), block_shift, tile_shift, groups, columns, pieces, access }
    }

    pub fn access(&self) -> Access {
        self.access
    }

    #[inline(always)]
    pub fn block_slots(&self) -> usize {
        1 << self.block_shift
    }

    #[inline(always)]
    pub fn chunk_slots(&self) -> usize {
        self.block_slots().min(MOST_CHUNK_SLOTS)
    }

    pub fn group_count(&self) -> usize {
        self.groups.len()
    }

    pub fn group_of(&self, column: usize) -> usize {
        self.columns[column].group
    }

    /// Bytes from the start of a group's memory to its first block.
    pub fn stagger_bytes(&self, group: usize) -> usize {
        self.groups[group].stagger_bytes
    }

    /// Bytes from the start of the slot's block, in the column's group.
    pub fn offset(&self, column: usize, slot: usize) -> usize {
        self.offset_of(&self.columns[column], slot)
    }

    #[inline(always)]
    pub(super) fn offset_of(&self, piece: &Piece, slot: usize) -> usize {
        let slot = slot & (self.block_slots() - 1);
        let lane = slot & ((1 << self.tile_shift) - 1);
        piece.start + (slot >> self.tile_shift) * piece.tile_bytes + lane * piece.bytes
    }

    pub(super) fn is_all_lanes(&self) -> bool {
        self.columns.iter().all(|column| column.bytes == LANE_BYTES)
    }

    /// How many slots of one column lie side by side.
    pub fn tile_slots(&self) -> usize {
        1 << self.tile_shift
    }

    /// The bytes of one tile of the column's group.
    pub fn tile_bytes(&self, column: usize) -> usize {
        self.columns[column].tile_bytes
    }

    /// Some columns as one piece, if they lie side by side in memory as they do in the record.
    #[inline(always)]
    pub(super) fn joined(&self, columns: Range<usize>) -> Option<Piece> {
        let [first, .., last] = &self.columns[columns.clone()] else { return self.columns[columns].first().copied() };
        let distance = last.record_offset - first.record_offset;
        let one_row = self.tile_shift == 0 && first.group == last.group && last.start == first.start + distance;
        one_row.then_some(Piece { bytes: distance + last.bytes, ..*first })
    }

    pub fn are_adjacent(&self, columns: Range<usize>) -> bool {
        self.joined(columns).is_some()
    }

    /// The bytes per slot on the cache lines that a sweep over these columns must fetch.
    pub fn fetched_bytes(&self, columns: impl IntoIterator<Item = usize>) -> f64 {
        self.bytes_on_lines(columns, |_| 0)
    }

    /// The same for slots that are visited one by one, far apart.
    pub fn fetched_bytes_at_random(&self, columns: impl IntoIterator<Item = usize>) -> f64 {
        self.bytes_on_lines(columns, |slot| slot)
    }

    /// Slots of one `visit` share the lines that they fetch.
    fn bytes_on_lines(&self, columns: impl IntoIterator<Item = usize>, visit: fn(usize) -> usize) -> f64 {
        // Every pattern repeats within this many slots.
        const SLOTS: usize = CACHE_LINE_BYTES;
        let mut lines = std::collections::HashSet::new();
        for column in columns.into_iter().map(|column| &self.columns[column]) {
            for (slot, first) in (0..SLOTS).map(|slot| (slot, self.offset_of(column, slot))) {
                let touched = first / CACHE_LINE_BYTES..=(first + column.bytes - 1) / CACHE_LINE_BYTES;
                lines.extend(touched.map(|line| (visit(slot), column.group, line)));
            }
        }
        (lines.len() * CACHE_LINE_BYTES) as f64 / SLOTS as f64
    }
}
