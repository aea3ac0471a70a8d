//! The untyped store, and what it does for one record at a time.

use std::ops::Range;

use rayon::prelude::*;

use super::ids::Ids;
use super::slots::Slots;
use super::{Error, Handle, Strategy};
use crate::layout::{Chunk, Mapping, Schema, set_bits};
use crate::memory::Budget;

/// Ids and slots are 32 bits, with room to round up to a block.
pub const MOST_RECORDS: usize = 4_000_000_000;

/// Records of a run-time [`Schema`]. Methods that take a record's bytes panic unless they have the schema's size.
pub struct RawStore {
    pub(super) schema: Schema,
    pub(super) strategy: Strategy,
    pub(super) len: usize,
    pub(super) ids: Ids,
    pub(super) slots: Slots,
    pub(super) budget: Budget,
    /// The ids of the latest `insert_many`.
    pub(super) recycled: Vec<u32>,
    pub(super) fresh: Range<usize>,
    /// Scratch for `remove_flagged`.
    pub(super) doomed: Vec<u32>,
}

impl RawStore {
    pub fn new(schema: Schema, capacity: usize, strategy: Strategy, budget: &Budget) -> Result<Self, Error> {
        if capacity > MOST_RECORDS {
            return Err(Error::Capacity(capacity));
        }
        let slots = Slots::new(&schema, strategy, capacity, budget)?;
        let ids = Ids::new(&schema, capacity, budget);
        Ok(Self::assemble(schema, strategy, ids, slots, budget))
    }

    pub(super) fn assemble(schema: Schema, strategy: Strategy, ids: Ids, slots: Slots, budget: &Budget) -> Self {
        let (recycled, doomed) = (Vec::new(), Vec::new());
        Self { schema, strategy, len: 0, ids, slots, budget: budget.clone(), recycled, fresh: 0..0, doomed }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn capacity(&self) -> usize {
        self.ids.capacity
    }

    /// How many more records fit.
    pub fn vacancies(&self) -> usize {
        self.ids.vacancies()
    }

    /// One more than the highest id so far.
    pub fn id_count(&self) -> usize {
        self.ids.minted()
    }

    /// One more than the highest slot that can hold a record.
    #[inline]
    pub fn extent(&self) -> usize {
        self.slots.extent(self.len, self.ids.minted())
    }

    /// The extent after `count` more insertions.
    pub fn extent_after(&self, count: usize) -> usize {
        self.slots.extent(self.len + count, self.ids.minted_after(count))
    }

    /// The same for [`Self::id_count`].
    pub fn id_count_after(&self, count: usize) -> usize {
        self.ids.minted_after(count)
    }

    pub fn strategy(&self) -> Strategy {
        self.strategy
    }

    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    pub fn mapping(&self) -> &Mapping {
        self.slots.table.mapping()
    }

    pub fn committed_bytes(&self) -> usize {
        self.slots.committed_bytes() + self.ids.committed_bytes()
    }

    /// One slab of every group, added up: the most that `blocks` commits ahead of need.
    pub fn slab_bytes(&self) -> usize {
        self.slots.table.slab_bytes()
    }

    /// Makes sure that `count` more records can be inserted.
    #[inline]
    pub fn reserve(&mut self, count: usize) -> Result<(), Error> {
        if count > self.ids.vacancies() {
            return Err(Error::Full(self.capacity()));
        }
        self.ids.reserve(count)?;
        Ok(self.slots.reserve(self.len + count, self.ids.minted_after(count))?)
    }

    #[inline(always)]
    pub fn insert(&mut self, record: &[u8]) -> Result<Handle, Error> {
        self.reserve(1)?;
        let handle = self.ids.take();
        let id = handle.id() as usize;
        let slot = if self.slots.dense.is_some() { self.len } else { id };
        self.slots.assign(id, slot);
        self.slots.live.set(slot, true);
        self.len += 1;
        self.slots.table.write(slot, record);
        Ok(handle)
    }

    #[inline(always)]
    pub fn slot(&self, handle: Handle) -> Option<usize> {
        self.ids.is_current(handle).then(|| self.slots.slot_of(handle.id() as usize))
    }

    /// Warms the cache for resolving a handle.
    #[inline(always)]
    pub fn prefetch_handle(&self, handle: Handle) {
        self.ids.prefetch(handle);
    }

    /// The live record that has this id.
    pub fn holder_of(&self, id: u32) -> Option<Handle> {
        self.ids.handle(id as usize)
    }

    /// The id of the record in a live slot.
    #[inline(always)]
    pub fn id_at(&self, slot: usize) -> usize {
        self.slots.id_of(slot)
    }

    #[inline(always)]
    pub fn handle_at(&self, slot: usize) -> Option<Handle> {
        if slot < self.extent() { self.ids.handle(self.id_at(slot)) } else { None }
    }

    /// Copies out a slot below [`Self::extent`].
    #[inline(always)]
    pub fn read(&self, slot: usize, record: &mut [u8]) {
        self.slots.table.read(slot, record);
    }

    #[inline(always)]
    pub fn write(&mut self, slot: usize, record: &[u8]) {
        self.slots.table.write(slot, record);
    }

    /// Copies adjacent columns of each slot to their place in a row of plain records, or with `write` from it.
    #[cfg(feature = "cli")]
    #[inline(always)]
    pub(crate) fn exchange(
        &mut self,
        slots: &[usize],
        columns: Range<usize>,
        rows: &[std::cell::Cell<u8>],
        write: bool,
    ) {
        self.slots.table.exchange(slots, columns, rows, write);
    }

    pub fn address(&self, column: usize, slot: usize) -> usize {
        self.slots.table.address(column, slot)
    }

    /// A bit for each slot of the extent.
    pub fn live_words(&self) -> &[u64] {
        self.slots.live.words(self.extent())
    }

    pub fn live_slots(&self) -> impl Iterator<Item = usize> + '_ {
        set_bits(self.live_words())
    }

    pub fn chunks(&mut self) -> impl ExactSizeIterator<Item = Chunk<'_>> + Send {
        let extent = self.extent();
        let Slots { table, live, flagged, .. } = &mut self.slots;
        table.chunks(live.words(extent), flagged.words_mut(extent))
    }

    pub fn par_chunks(&mut self) -> impl IndexedParallelIterator<Item = Chunk<'_>> {
        let extent = self.extent();
        let Slots { table, live, flagged, .. } = &mut self.slots;
        table.par_chunks(live.words(extent), flagged.words_mut(extent))
    }

    /// Removes every record and keeps the memory.
    pub fn clear(&mut self) {
        let extent = self.extent();
        self.slots.live.fill(0..extent, false);
        self.slots.flagged.fill(0..extent, false);
        self.ids.release_all();
        self.len = 0;
    }
}
