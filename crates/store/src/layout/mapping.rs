//! A layout applied to a record at run time, apart from any memory.

use std::collections::HashSet;
use std::ops::Range;

use stridelab_memory::CACHE_LINE_BYTES;

use super::Place;
use super::place::{Array, place_columns};
use crate::strategy::layout::TileSize;
use crate::{Grouping, Layout, MAX_CHUNK_SLOTS, Schema, Strategy};

/// A chunk's liveness is a whole number of 64-bit words.
const MIN_BLOCK_SLOTS: usize = 64;
/// An odd number of lines, so that up to 64 columns start on different cache sets.
const STAGGER_BYTES: usize = 5 * CACHE_LINE_BYTES;

/// Arrays that share their blocks: one, or in `SoaBlock` all of them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Group {
    pub row_bytes: usize,
    pub block_bytes: usize,
    pub stagger_bytes: usize,
}

/// Where an array lies in each block.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ArrayHome {
    pub group: usize,
    pub start: usize,
    pub row_bytes: usize,
}

/// The place of every column of every slot, for drawing a layout or working out its memory traffic.
#[derive(Clone, Debug)]
pub struct Mapping {
    layout: Layout,
    pub(crate) block_shift: u32,
    pub(crate) groups: Vec<Group>,
    pub(crate) arrays: Vec<ArrayHome>,
    pub(crate) columns: Vec<Place>,
    /// The columns, joined where they are adjacent.
    pub(crate) pieces: Vec<Place>,
}

impl Mapping {
    /// Where a store of this strategy keeps these columns.
    pub fn new(schema: &Schema, strategy: Strategy) -> Self {
        let (rule, record_bytes, count) = (strategy.layout.rule(), schema.record_bytes(), schema.columns().len());
        let block_shift = (strategy.block_size.bytes() / record_bytes).max(MIN_BLOCK_SLOTS).ilog2();
        let (mut columns, mut rows) = (vec![Place::in_rows(0, 0..0); count], vec![Array::EMPTY; count]);
        let array_count = place_columns(schema.columns(), record_bytes, rule, &mut columns, &mut rows);

        let (mut groups, mut arrays): (Vec<Group>, _) = (Vec::new(), Vec::new());
        for array in &rows[..array_count] {
            if groups.is_empty() || rule.grouping != Grouping::Whole {
                let stagger_bytes = if strategy.column_padding { groups.len() * STAGGER_BYTES % 4096 } else { 0 };
                groups.push(Group { row_bytes: 0, block_bytes: 0, stagger_bytes });
            }
            let number = groups.len() - 1;
            let group = &mut groups[number];
            // Whole columns inside a block are a power of two apart, so they get a line between them: as many
            // as half a percent of the block pays for, since short columns collide less.
            let payload_bytes = group.row_bytes << block_shift;
            let affordable = (group.block_bytes + CACHE_LINE_BYTES - payload_bytes) * 200 <= payload_bytes;
            let start = group.block_bytes + if strategy.column_padding && affordable { CACHE_LINE_BYTES } else { 0 };
            group.block_bytes = start + (array.row_bytes << block_shift);
            group.row_bytes += array.row_bytes;
            arrays.push(ArrayHome { group: number, start, row_bytes: array.row_bytes });
        }

        let mut pieces: Vec<Place> = Vec::new();
        for column in &columns {
            match pieces.last_mut().and_then(|last| Some((last.joined(column)?, last))) {
                Some((joined, last)) => *last = joined,
                None => pieces.push(*column),
            }
        }
        if rule.is_plain() {
            pieces = vec![Place::in_rows(record_bytes, 0..record_bytes)];
        }
        Self { layout: strategy.layout, block_shift, groups, arrays, columns, pieces }
    }

    /// The layout that it applies.
    #[inline(always)]
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The slots in one block: a power of two.
    #[inline(always)]
    pub fn block_slots(&self) -> usize {
        1 << self.block_shift
    }

    /// The slots in one chunk. It divides both a block and [`MAX_CHUNK_SLOTS`].
    #[inline(always)]
    pub fn chunk_slots(&self) -> usize {
        self.block_slots().min(MAX_CHUNK_SLOTS)
    }

    /// How many slots of one column lie side by side.
    pub fn tile_slots(&self) -> usize {
        let rule = self.layout.rule();
        if rule.tile == TileSize::Block { self.block_slots() } else { 1 << rule.tile_shift() }
    }

    /// The bytes that the column's group takes for [`Self::tile_slots`] slots.
    pub fn tile_bytes(&self, column: usize) -> usize {
        self.groups[self.group_of(column)].block_bytes / (self.block_slots() / self.tile_slots())
    }

    /// The row of blocks that holds a column.
    pub fn group_of(&self, column: usize) -> usize {
        self.arrays[self.columns[column].array].group
    }

    /// Bytes from the start of a group's memory to its first block.
    pub fn stagger_bytes(&self, group: usize) -> usize {
        self.groups[group].stagger_bytes
    }

    /// Bytes from the start of the slot's block, in the column's group.
    pub fn offset(&self, column: usize, slot: usize) -> usize {
        let place = &self.columns[column];
        self.arrays[place.array].start + place.offset(slot % self.block_slots())
    }

    /// The place of some columns together, if they lie side by side in memory as they do in the record.
    #[inline]
    pub fn place_of(&self, columns: Range<usize>) -> Option<Place> {
        let (first, rest) = self.columns[columns].split_first()?;
        rest.iter().try_fold(*first, |joined, next| joined.joined(next))
    }

    /// The bytes per slot on the cache lines that a sweep over these columns must fetch.
    pub fn fetched_bytes(&self, columns: impl IntoIterator<Item = usize>) -> f64 {
        self.bytes_on_lines(columns, CACHE_LINE_BYTES)
    }

    pub(super) fn bytes_on_lines(&self, columns: impl IntoIterator<Item = usize>, line_bytes: usize) -> f64 {
        // Every pattern repeats within this many slots, unless a block is shorter.
        let (slots, mut lines) = (line_bytes.min(self.block_slots()), HashSet::new());
        for column in columns {
            for first in (0..slots).map(|slot| self.offset(column, slot)) {
                let touched = first / line_bytes..=(first + self.columns[column].bytes - 1) / line_bytes;
                lines.extend(touched.map(|line| (self.group_of(column), line)));
            }
        }
        (lines.len() * line_bytes) as f64 / slots as f64
    }
}
