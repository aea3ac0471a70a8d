//! A mapping joined to memory: whole records in, out and between slots.

use std::ptr;

use bytemuck::Pod;

use super::mapping::Piece;
use super::{LANE_BYTES, Mapping};
use crate::memory::{Allocation, BlockPlan, Blocks, Budget, MemoryError, prefetch};

/// How many slots [`Allocation::Linear`] adds at a time.
const LINEAR_STEP_SLOTS: usize = 1 << 16;

/// The common cases, in which finding a whole record takes one address calculation.
#[derive(Clone, Copy)]
enum Shape {
    /// The plain record.
    Row,
    /// Lanes in one group, a constant step apart.
    Tiled {
        column_step: usize,
    },
    /// Lanes, each in a group of its own.
    Split,
    Pieces,
}

/// Slots that each hold a record. It knows nothing of which are in use.
pub struct Table {
    mapping: Mapping,
    shape: Shape,
    groups: Vec<Blocks>,
    slots: usize,
}

impl Table {
    pub fn new(
        mapping: Mapping,
        allocation: Allocation,
        capacity: usize,
        budget: &Budget,
    ) -> Result<Self, MemoryError> {
        let groups = Self::plans(&mapping, capacity).map(|plan| Blocks::new(allocation, plan, budget));
        let groups = groups.collect::<Result<Vec<_>, _>>()?;
        let columns = &mapping.columns;
        let column_step = columns.get(1).map_or(0, |second| second.start);
        let evenly_spaced = columns.iter().enumerate().all(|(index, column)| column.start == index * column_step);
        let shape = match (mapping.tile_shift, mapping.is_all_lanes()) {
            (0, _) if mapping.pieces.len() == 1 => Shape::Row,
            (1.., true) if groups.len() == 1 && evenly_spaced => Shape::Tiled { column_step },
            (1.., true) if groups.len() == columns.len() => Shape::Split,
            _ => Shape::Pieces,
        };
        Ok(Self { mapping, shape, groups, slots: 0 })
    }

    /// The sizes of each group's blocks.
    pub fn plans(mapping: &Mapping, capacity: usize) -> impl Iterator<Item = BlockPlan> {
        let blocks_for = |slots: usize| slots.div_ceil(mapping.block_slots());
        mapping.groups.iter().map(move |group| BlockPlan {
            block_bytes: group.block_bytes,
            payload_bytes: group.row_bytes * mapping.block_slots(),
            stagger_bytes: group.stagger_bytes,
            most_blocks: blocks_for(capacity),
            linear_step: blocks_for(LINEAR_STEP_SLOTS),
        })
    }

    /// Makes room for at least `slots`, in whole blocks.
    pub fn grow(&mut self, slots: usize) -> Result<(), MemoryError> {
        let blocks = slots.div_ceil(self.mapping.block_slots());
        self.groups.iter_mut().try_for_each(|group| group.grow(blocks))?;
        self.slots = self.slots.max(blocks * self.mapping.block_slots());
        Ok(())
    }

    pub fn slots(&self) -> usize {
        self.slots
    }

    #[inline(always)]
    pub fn mapping(&self) -> &Mapping {
        &self.mapping
    }

    pub fn committed_bytes(&self) -> usize {
        self.groups.iter().map(Blocks::committed_bytes).sum()
    }

    /// One slab of every group, added up.
    pub fn slab_bytes(&self) -> usize {
        self.groups.iter().map(|group| group.plan().slab_bytes()).sum()
    }

    /// Valid for the piece's bytes. Panics if the slot's block does not exist.
    #[inline(always)]
    pub(super) fn locate(&self, piece: &Piece, slot: usize) -> *mut u8 {
        let block = self.groups[piece.group].base(slot >> self.mapping.block_shift);
        block.wrapping_add(self.mapping.offset_of(piece, slot))
    }

    pub fn address(&self, column: usize, slot: usize) -> usize {
        self.locate(&self.mapping.columns[column], slot).addr()
    }

    /// Calls `visit(address, offset in the record, bytes)` for parts that together make up the slot's record.
    ///
    /// `record_bytes` is an argument so that the loops unroll when the caller knows it at compile time.
    #[inline(always)]
    fn each_part(&self, slot: usize, record_bytes: usize, mut visit: impl FnMut(*mut u8, usize, usize)) {
        assert!(record_bytes == self.mapping.record_bytes, "a record has the schema's size");
        let (block, lane) = (slot >> self.mapping.block_shift, slot & (self.mapping.block_slots() - 1));
        match self.shape {
            Shape::Row => visit(self.groups[0].base(block).wrapping_add(lane * record_bytes), 0, record_bytes),
            Shape::Tiled { column_step } => {
                let first = self.locate(&self.mapping.columns[0], slot);
                for column in 0..record_bytes / LANE_BYTES {
                    visit(first.wrapping_add(column * column_step), column * LANE_BYTES, LANE_BYTES);
                }
            }
            Shape::Split => {
                let offset = lane * LANE_BYTES;
                for (column, group) in self.groups[..record_bytes / LANE_BYTES].iter().enumerate() {
                    visit(group.base(block).wrapping_add(offset), column * LANE_BYTES, LANE_BYTES);
                }
            }
            Shape::Pieces => {
                for piece in &self.mapping.pieces {
                    visit(self.locate(piece, slot), piece.record_offset, piece.bytes);
                }
            }
        }
    }

    /// Copies a slot into a plain record.
    #[inline(always)]
    pub fn read(&self, slot: usize, record: &mut [u8]) {
        let to = record.as_mut_ptr();
        // SAFETY: each part lies inside its block and inside a record of the checked size. Whoever writes through
        // a shared reference must keep readers away from that slot.
        self.each_part(slot, record.len(), |from, offset, bytes| unsafe { copy_small(from, to.add(offset), bytes) });
    }

    /// [`Self::read`] into registers. A record put together in memory cannot be loaded whole until its parts have been
    /// stored, and that wait keeps the cache misses of successive look-ups from overlapping.
    #[inline(always)]
    pub fn get<T: Pod>(&self, slot: usize) -> T {
        #[inline(never)]
        fn through_memory<T: Pod>(table: &Table, slot: usize) -> T {
            let mut record = T::zeroed();
            table.read(slot, bytemuck::bytes_of_mut(&mut record));
            record
        }
        if matches!(self.shape, Shape::Pieces) {
            return through_memory(self, slot);
        }
        let mut record = T::zeroed();
        let to = ptr::from_mut(&mut record).cast::<u8>();
        // SAFETY: as in `read`; any bytes make a `Pod`.
        self.each_part(slot, size_of::<T>(), |from, offset, bytes| unsafe {
            ptr::copy_nonoverlapping(from, to.add(offset), bytes);
        });
        record
    }

    #[inline(always)]
    pub fn write(&mut self, slot: usize, record: &[u8]) {
        // SAFETY: `&mut self` excludes every other access.
        unsafe { self.write_shared(slot, record) }
    }

    /// # Safety
    /// Nothing else may read or write this slot meanwhile.
    #[inline(always)]
    pub unsafe fn write_shared(&self, slot: usize, record: &[u8]) {
        let from = record.as_ptr();
        // SAFETY: the bounds hold as in `read`, and the caller has the slot to itself.
        self.each_part(slot, record.len(), |to, offset, bytes| unsafe { copy_small(from.add(offset), to, bytes) });
    }

    /// Copies the 64 slots from `64 * word` on, a column at a time, out of a table of the same schema.
    ///
    /// # Safety
    /// Nothing else may write these slots of `source`, or read or write them here, meanwhile.
    pub(crate) unsafe fn copy_word(&self, source: &Self, word: usize) {
        assert_eq!(self.mapping.columns.len(), source.mapping.columns.len());
        for (to, from) in self.mapping.columns.iter().zip(&source.mapping.columns) {
            assert_eq!(to.bytes, from.bytes);
            let (target, origin) = (self.locate(to, word * 64), source.locate(from, word * 64));
            // Every layout has one stride within eight aligned slots, and one from each sixteen to the next.
            let stride = |mapping: &Mapping, piece: &Piece| mapping.offset_of(piece, 1) - piece.start;
            let (to_stride, from_stride) = (stride(&self.mapping, to), stride(&source.mapping, from));
            let steps = |mapping: &Mapping, piece| [8, 16].map(|slot| mapping.offset_of(piece, slot) - piece.start);
            let (to_steps, from_steps) = (steps(&self.mapping, to), steps(&source.mapping, from));
            for eight in 0..8 {
                let target = target.wrapping_add(eight % 2 * to_steps[0] + eight / 2 * to_steps[1]);
                let origin = origin.wrapping_add(eight % 2 * from_steps[0] + eight / 2 * from_steps[1]);
                // A column at a time is not an order that the hardware's prefetchers follow.
                prefetch(origin.wrapping_add(4 * from_steps[1]));
                prefetch(target.wrapping_add(4 * to_steps[1]));
                // SAFETY: a block is a multiple of 64 slots, so these lie in the blocks that `locate` found.
                let copy = |lane: usize, bytes| unsafe {
                    copy_small(origin.add(lane * from_stride), target.add(lane * to_stride), bytes);
                };
                match (to.bytes, to_stride, from_stride) {
                    (LANE_BYTES, LANE_BYTES, LANE_BYTES) => copy(0, 8 * LANE_BYTES),
                    (LANE_BYTES, ..) => (0..8).for_each(|lane| copy(lane, LANE_BYTES)),
                    (bytes, ..) => (0..8).for_each(|lane| copy(lane, bytes)),
                }
            }
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, slot: usize) {
        self.each_part(slot, self.mapping.record_bytes, |first, _, bytes| {
            prefetch(first);
            if bytes > LANE_BYTES {
                prefetch(first.wrapping_add(bytes - 1));
            }
        });
    }

    pub fn record_bytes(&self) -> usize {
        self.mapping.record_bytes
    }

    /// Ranges of pieces that share no cache line with each other, and so suit separate threads.
    pub fn independent_pieces(&self) -> Vec<std::ops::Range<usize>> {
        let whole_columns = self.mapping.tile_shift == self.mapping.block_shift;
        let together = |a: &Piece, b: &Piece| a.group == b.group && !whole_columns;
        let lengths = self.mapping.pieces.chunk_by(together).map(<[Piece]>::len);
        lengths.scan(0, |first, len| Some(std::mem::replace(first, *first + len)..*first)).collect()
    }

    /// How many parts [`Self::slide`] can move independently.
    pub fn piece_count(&self) -> usize {
        self.mapping.pieces.len()
    }

    /// Moves some pieces of `len` consecutive records from slot `from` down to slot `to`. The ranges may overlap.
    ///
    /// # Safety
    /// Nothing else may read or write these pieces of the slots in either range meanwhile.
    pub unsafe fn slide(&self, pieces: std::ops::Range<usize>, mut from: usize, mut to: usize, mut len: usize) {
        let (tile, block) = (1 << self.mapping.tile_shift, self.mapping.block_slots());
        let pieces = &self.mapping.pieces[pieces];
        while len > 0 {
            let step = len.min(block - from % block).min(block - to % block);
            for piece in pieces {
                let (source, target) = (self.locate(piece, from), self.locate(piece, to));
                if tile == block || piece.tile_bytes == piece.bytes * tile {
                    // SAFETY: the piece is contiguous within a block, and `step` stays inside both blocks.
                    unsafe { ptr::copy(source, target, step * piece.bytes) };
                    continue;
                }
                let source_block = source.wrapping_sub(self.mapping.offset_of(piece, from));
                let target_block = target.wrapping_sub(self.mapping.offset_of(piece, to));
                for index in 0..step {
                    let source = source_block.wrapping_add(self.mapping.offset_of(piece, from + index));
                    let target = target_block.wrapping_add(self.mapping.offset_of(piece, to + index));
                    // SAFETY: `step` keeps both slots inside their blocks.
                    unsafe { copy_small(source, target, piece.bytes) };
                }
            }
            (from, to, len) = (from + step, to + step, len - step);
        }
    }
}

/// A copy that makes no call for the sizes that fields usually have.
///
/// # Safety
/// As for [`ptr::copy`].
#[inline(always)]
pub(super) unsafe fn copy_small(from: *const u8, to: *mut u8, bytes: usize) {
    /// Copies `N..=2N` bytes as two blocks of `N`, which may overlap.
    #[inline(always)]
    unsafe fn both_ends<const N: usize>(from: *const u8, to: *mut u8, bytes: usize) {
        // SAFETY: both blocks lie within `bytes`, and byte arrays need no alignment.
        unsafe {
            let (head, tail) = (from.cast::<[u8; N]>().read(), from.add(bytes - N).cast::<[u8; N]>().read());
            to.cast::<[u8; N]>().write(head);
            to.add(bytes - N).cast::<[u8; N]>().write(tail);
        }
    }
    // SAFETY: each arm copies exactly `bytes`.
    unsafe {
        match bytes {
            4 => ptr::copy(from, to, 4),
            1 => ptr::copy(from, to, 1),
            2 => ptr::copy(from, to, 2),
            8..16 => both_ends::<8>(from, to, bytes),
            16..32 => both_ends::<16>(from, to, bytes),
            32..=64 => both_ends::<32>(from, to, bytes),
            _ => ptr::copy(from, to, bytes),
        }
    }
}
