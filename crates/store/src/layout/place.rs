//! The one formula for an address, and how a layout's rule fills in its terms.

use std::ops::Range;

use crate::ColumnInfo;
use crate::strategy::layout::Rule;

/// A slot, as its tile and its lane in that tile.
#[derive(Clone, Copy)]
pub(crate) struct TileLane {
    pub tile: usize,
    pub lane: usize,
}

impl TileLane {
    #[inline(always)]
    pub const fn of(slot: usize, tile_shift: u32) -> Self {
        Self { tile: slot >> tile_shift, lane: slot & ((1 << tile_shift) - 1) }
    }
}

/// Where some adjacent bytes of the record lie, for every slot: a column, or several in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// Which of a block's arrays holds them.
    pub array: usize,
    /// Where they are in the plain record.
    pub record_offset: usize,
    /// How many there are for each slot.
    pub bytes: usize,
    /// Where the array's first slot has them.
    pub start: usize,
    /// A tile has two to this power of slots.
    pub tile_shift: u32,
    /// From one tile to the next.
    pub tile_bytes: usize,
}

impl Place {
    /// Some bytes of each record in a plain array of records.
    pub const fn in_rows(row_bytes: usize, bytes: Range<usize>) -> Self {
        let Range { start, end } = bytes;
        Self { array: 0, record_offset: start, bytes: end - start, start, tile_shift: 0, tile_bytes: row_bytes }
    }

    /// Bytes from the start of the array, for a slot that is counted from there.
    #[inline(always)]
    pub const fn offset(&self, slot: usize) -> usize {
        self.offset_at(TileLane::of(slot, self.tile_shift))
    }

    #[inline(always)]
    pub(crate) const fn offset_at(&self, TileLane { tile, lane }: TileLane) -> usize {
        self.start + tile * self.tile_bytes + lane * self.bytes
    }

    /// Bytes from the first slot of a tile to a later slot.
    #[inline(always)]
    pub const fn distance(&self, slots: usize) -> usize {
        self.offset(slots) - self.start
    }

    /// Whether these bytes of all slots follow each other with nothing between them.
    #[inline(always)]
    pub const fn is_contiguous(&self) -> bool {
        self.tile_bytes == self.bytes << self.tile_shift
    }

    /// The part of `bytes`, a range of the plain record, that lies here. It may be empty.
    #[inline(always)]
    pub(crate) fn overlap(&self, bytes: &Range<usize>) -> Range<usize> {
        bytes.start.max(self.record_offset)..bytes.end.min(self.record_offset + self.bytes)
    }

    /// Both as one, if `next` follows in memory as it does in the record.
    pub(crate) const fn joined(&self, next: &Self) -> Option<Self> {
        let follows = next.start == self.start + self.bytes && next.record_offset == self.record_offset + self.bytes;
        if self.tile_shift == 0 && self.array == next.array && follows {
            Some(Self { bytes: self.bytes + next.bytes, ..*self })
        } else {
            None
        }
    }
}

/// Columns that share memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Array {
    label: usize,
    /// The bytes for each slot.
    pub row_bytes: usize,
}

impl Array {
    pub const EMPTY: Self = Self { label: 0, row_bytes: 0 };
}

/// Places each column, and returns the number of arrays. Both slices must have room for an entry per column.
pub(crate) const fn place_columns(
    columns: &[ColumnInfo],
    record_bytes: usize,
    rule: Rule,
    places: &mut [Place],
    arrays: &mut [Array],
) -> usize {
    let (tile_shift, mut array_count, mut index) = (rule.tile_shift(), 0, 0);
    while index < columns.len() {
        let (column, mut array) = (&columns[index], 0);
        let label = rule.array_label(index, column);
        while array < array_count && arrays[array].label != label {
            array += 1;
        }
        if array == array_count {
            arrays[array] = Array { label, row_bytes: 0 };
            array_count += 1;
        }
        // An array of plain records keeps their padding, so that it can be borrowed. No other array needs any.
        let before_bytes = if rule.is_plain() { column.offset } else { arrays[array].row_bytes };
        arrays[array].row_bytes = if rule.is_plain() { record_bytes } else { before_bytes + column.bytes };
        let (record_offset, bytes, start) = (column.offset, column.bytes, before_bytes << tile_shift);
        places[index] = Place { array, record_offset, bytes, start, tile_shift, tile_bytes: 0 };
        index += 1;
    }
    while index > 0 {
        index -= 1;
        places[index].tile_bytes = arrays[places[index].array].row_bytes << tile_shift;
    }
    array_count
}
