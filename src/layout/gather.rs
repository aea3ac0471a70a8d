//! One field of a chunk as a plain array: in place where the layout keeps it so, and by copy where it does not.

use std::ops::Range;

use bytemuck::Pod;

use super::mapping::Piece;
use super::table::copy_small;
use super::{Chunk, LANE_BYTES};

impl Chunk<'_> {
    /// The columns that make up exactly these bytes of the record, if there are such.
    pub(crate) fn columns_of(&self, bytes: Range<usize>) -> Option<Range<usize>> {
        let columns = &self.mapping().columns;
        let first = columns.iter().position(|column| column.record_offset == bytes.start)?;
        let last = columns.iter().position(|column| column.record_offset + column.bytes == bytes.end)?;
        (first <= last).then_some(first..last + 1)
    }

    /// The columns as one piece, if they lie side by side in memory. Panics unless they are as wide as `V`.
    fn joined<V>(&self, columns: Range<usize>) -> Option<Piece> {
        let bytes: usize = self.mapping().columns[columns.clone()].iter().map(|column| column.bytes).sum();
        assert_eq!(bytes, size_of::<V>());
        self.mapping().joined(columns)
    }

    /// The chunk's own memory, if it holds these columns as an aligned array of `V`.
    pub(crate) fn contiguous<V: Pod>(&self, columns: Range<usize>) -> Option<*mut [V]> {
        let piece = self.joined::<V>(columns)?;
        let tile = 1 << self.mapping().tile_shift;
        let packed = tile >= self.mapping().chunk_slots() || piece.tile_bytes == piece.bytes * tile;
        let start = self.table.locate(&piece, self.first_slot).cast::<V>();
        (packed && start.is_aligned()).then(|| std::ptr::slice_from_raw_parts_mut(start, self.slots()))
    }

    /// Calls `copy(address, offset in an array of V, bytes)` for parts that together make up that array.
    #[inline(always)]
    fn each_part<V>(&self, columns: Range<usize>, copy: impl Fn(*mut u8, usize, usize)) {
        let mapping = self.mapping();
        let tile = (1 << mapping.tile_shift).min(self.slots());
        let tiles = |piece: Piece| {
            let start = self.table.locate(&piece, self.first_slot);
            (0..self.slots() / tile).map(move |index| (index * tile, start.wrapping_add(index * piece.tile_bytes)))
        };
        let width = size_of::<V>();
        if let Some(piece) = self.joined::<V>(columns.clone()) {
            match tile {
                1 => tiles(piece).for_each(|(slot, address)| copy(address, slot * width, width)),
                8 => tiles(piece).for_each(|(slot, address)| copy(address, slot * width, 8 * width)),
                _ => tiles(piece).for_each(|(slot, address)| copy(address, slot * width, tile * width)),
            }
            return;
        }
        let first_offset = mapping.columns[columns.start].record_offset;
        for &column in &mapping.columns[columns] {
            for (slot, address) in tiles(column) {
                let offset = slot * width + column.record_offset - first_offset;
                let lanes = |bytes| {
                    (0..tile).for_each(|lane| copy(address.wrapping_add(lane * bytes), offset + lane * width, bytes));
                };
                if column.bytes == LANE_BYTES { lanes(LANE_BYTES) } else { lanes(column.bytes) }
            }
        }
    }

    /// Copies the columns out, a value per slot.
    ///
    /// # Safety
    /// No mutable reference into these columns may be in use.
    pub(crate) unsafe fn gather<V: Pod>(&self, columns: Range<usize>) -> Vec<V> {
        let mut values = Vec::<V>::with_capacity(self.slots());
        let to = values.as_mut_ptr().cast::<u8>();
        // SAFETY: the parts lie inside this chunk and cover every byte of the values, which are plain data.
        unsafe {
            self.each_part::<V>(columns, |from, offset, bytes| copy_small(from, to.add(offset), bytes));
            values.set_len(self.slots());
        }
        values
    }

    /// The reverse of [`Self::gather`].
    ///
    /// # Safety
    /// No reference into these columns may be in use.
    pub(crate) unsafe fn scatter<V: Pod>(&self, columns: Range<usize>, values: &[V]) {
        let from = values[..self.slots()].as_ptr().cast::<u8>();
        // SAFETY: the parts lie inside this chunk, which is exclusive, and inside the values.
        self.each_part::<V>(columns, |to, offset, bytes| unsafe { copy_small(from.add(offset), to, bytes) });
    }
}
