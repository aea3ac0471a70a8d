//! A mapping joined to memory. It moves records as bytes, and knows nothing of which slots are in use.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;

use stridelab_memory::{Allocation, BlockPlan, Blocks, Budget, MemoryError, prefetch};

use crate::{LANE_BYTES, MAX_RECORDS, Mapping, Place};

/// How many slots [`Allocation::Linear`] adds at a time.
const LINEAR_STEP_SLOTS: usize = 1 << 16;

pub struct SlotTable {
    mapping: Mapping,
    groups: Vec<Blocks>,
    /// For each block, where each of its arrays would start if it held the slots of all earlier blocks too. So an
    /// address follows from a slot's own number, with no remainder to take.
    bases: Vec<*mut u8>,
    slots: usize,
}

// SAFETY: `bases` point into `groups`, which the table owns. Whoever writes through a shared table keeps others away.
unsafe impl Send for SlotTable {}
// SAFETY: as above.
unsafe impl Sync for SlotTable {}

impl SlotTable {
    pub fn new(
        mapping: Mapping,
        allocation: Allocation,
        capacity: usize,
        budget: &Budget,
    ) -> Result<Self, MemoryError> {
        let groups = Self::plans(&mapping, capacity).map(|plan| Blocks::new(allocation, plan, budget));
        Ok(Self { groups: groups.collect::<Result<_, _>>()?, mapping, bases: Vec::new(), slots: 0 })
    }

    /// The sizes of each group's blocks.
    pub fn plans(mapping: &Mapping, capacity: usize) -> impl Iterator<Item = BlockPlan> {
        let blocks_for = |slots: usize| slots.div_ceil(mapping.block_slots());
        mapping.groups.iter().map(move |group| BlockPlan {
            block_bytes: group.block_bytes,
            payload_bytes: group.row_bytes * mapping.block_slots(),
            stagger_bytes: group.stagger_bytes,
            max_blocks: blocks_for(capacity),
            linear_step: blocks_for(LINEAR_STEP_SLOTS),
            starts_small: capacity >= MAX_RECORDS,
        })
    }

    /// Makes room for at least `slots`, in whole blocks.
    pub fn grow(&mut self, slots: usize) -> Result<(), MemoryError> {
        let Self { mapping, groups, bases, .. } = self;
        let blocks = slots.div_ceil(mapping.block_slots());
        let grown = groups.iter_mut().try_for_each(|group| group.grow(blocks));
        if grown.is_ok() {
            self.slots = self.slots.max(blocks * mapping.block_slots());
        }
        let (mapping, groups) = (&*mapping, &*groups);
        let bases_of = |block: usize| {
            mapping.arrays.iter().map(move |home| {
                let earlier_bytes = block * mapping.block_slots() * home.row_bytes;
                groups[home.group].base(block).wrapping_add(home.start).wrapping_sub(earlier_bytes)
            })
        };
        // A group may have moved, even if a later one could not grow.
        if !bases.is_empty() && !bases_of(0).eq(bases[..mapping.arrays.len()].iter().copied()) {
            bases.clear();
        }
        let missing = bases.len() / mapping.arrays.len()..self.slots >> mapping.block_shift;
        bases.extend(missing.flat_map(bases_of));
        grown
    }

    /// Raises [`Self::max_slots`] to at least `slots`, if the allocation can do that without a new table.
    pub fn raise_limit(&mut self, slots: usize) {
        let blocks = slots.div_ceil(self.mapping.block_slots());
        self.groups.iter_mut().for_each(|group| group.raise_limit(blocks));
    }

    /// How many slots are ready for use.
    #[inline(always)]
    pub fn slots(&self) -> usize {
        self.slots
    }

    /// As [`Self::slots`], with the memory that was taken ahead of need.
    pub fn allocated_slots(&self) -> usize {
        self.groups.iter().map(Blocks::allocated).min().unwrap_or(0) * self.mapping.block_slots()
    }

    /// How many slots it can grow to.
    pub fn max_slots(&self) -> usize {
        self.groups[0].plan().max_blocks * self.mapping.block_slots()
    }

    #[inline(always)]
    pub fn mapping(&self) -> &Mapping {
        &self.mapping
    }

    pub fn copied_bytes(&self) -> usize {
        self.groups.iter().map(Blocks::copied_bytes).sum()
    }

    pub fn committed_bytes(&self) -> usize {
        self.groups.iter().map(Blocks::committed_bytes).sum()
    }

    /// For each array of the slot's block, the address to which [`Place::offset`] of the slot adds, wrapping.
    ///
    /// # Safety
    /// `slot` must be below [`Self::slots`], and `array_count` must be the mapping's.
    #[inline(always)]
    pub unsafe fn block_of(&self, slot: usize, array_count: usize) -> &[*mut u8] {
        debug_assert!(slot < self.slots && array_count == self.mapping.arrays.len());
        let block = slot >> self.mapping.block_shift;
        // SAFETY: every block below `slots` has its bases.
        unsafe { self.bases.get_unchecked(block * array_count..(block + 1) * array_count) }
    }

    /// Valid for the bytes of `place`, which must come from the mapping. Panics if the slot's block does not exist.
    #[inline(always)]
    pub fn locate(&self, place: &Place, slot: usize) -> *mut u8 {
        let base = self.bases[(slot >> self.mapping.block_shift) * self.mapping.arrays.len() + place.array];
        base.wrapping_add(place.offset(slot))
    }

    /// Calls `visit(address, offset from the start of bytes, length)` for the parts of `bytes` of the slot's record.
    #[inline(always)]
    pub fn each_part(&self, slot: usize, bytes: Range<usize>, mut visit: impl FnMut(*mut u8, usize, usize)) {
        for piece in &self.mapping.pieces {
            let part = piece.overlap(&bytes);
            if part.start < part.end {
                let address = self.locate(piece, slot).wrapping_add(part.start - piece.record_offset);
                visit(address, part.start - bytes.start, part.end - part.start);
            }
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, slot: usize) {
        for piece in &self.mapping.pieces {
            let first = self.locate(piece, slot);
            prefetch(first);
            if piece.bytes > LANE_BYTES {
                prefetch(first.wrapping_add(piece.bytes - 1));
            }
        }
    }

    /// Copies a record out of this table, or out of another with the same schema.
    ///
    /// # Safety
    /// Nothing else may write `from` in `source`, or read or write `to` here, meanwhile.
    #[inline]
    pub unsafe fn copy_record(&self, source: &Self, from: usize, to: usize) {
        let (own, theirs) = (&self.mapping, &source.mapping);
        let is_alike = own.layout() == theirs.layout();
        let (targets, origins) = if is_alike { (&own.pieces, &theirs.pieces) } else { (&own.columns, &theirs.columns) };
        for (target, origin) in targets.iter().zip(origins) {
            // SAFETY: the two places hold the same bytes of the record, and the caller has both slots to itself.
            unsafe { copy_small(source.locate(origin, from), self.locate(target, to), target.bytes) };
        }
    }

    /// Moves one array's part of `len` consecutive records from slot `from` down to slot `to`. They may overlap.
    ///
    /// # Safety
    /// Nothing else may read or write this array's part of the slots in either range meanwhile.
    pub unsafe fn slide(&self, pieces: &[Place], mut from: usize, mut to: usize, mut len: usize) {
        let block = self.mapping.block_slots();
        while len > 0 {
            let step = len.min(block - from % block).min(block - to % block);
            for piece in pieces {
                let (source, target) = (self.locate(piece, from), self.locate(piece, to));
                if piece.is_contiguous() {
                    // SAFETY: the piece is contiguous within a block, and `step` stays inside both blocks.
                    unsafe { ptr::copy(source, target, step * piece.bytes) };
                    continue;
                }
                let [source, target] =
                    [(source, from), (target, to)].map(|(at, slot)| at.wrapping_sub(piece.offset(slot)));
                for index in 0..step {
                    let source = source.wrapping_add(piece.offset(from + index));
                    // SAFETY: `step` keeps both slots inside their blocks.
                    unsafe { copy_small(source, target.wrapping_add(piece.offset(to + index)), piece.bytes) };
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
pub unsafe fn copy_small(from: *const u8, to: *mut u8, bytes: usize) {
    /// Copies `N..=2N` bytes as two blocks of `N`, which may overlap.
    #[inline(always)]
    unsafe fn both_ends<const N: usize>(from: *const u8, to: *mut u8, bytes: usize) {
        // SAFETY: both blocks lie within `bytes`, need no alignment, and may hold anything.
        unsafe {
            let [head, tail] = [from, from.add(bytes - N)].map(|at| at.cast::<MaybeUninit<[u8; N]>>().read());
            to.cast::<MaybeUninit<[u8; N]>>().write(head);
            to.add(bytes - N).cast::<MaybeUninit<[u8; N]>>().write(tail);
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
