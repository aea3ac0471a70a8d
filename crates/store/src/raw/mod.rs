//! What every store does, whatever its record's type: ids, slots, growth, removal, migration and reordering.

mod batch;
mod bitmap;
mod column_copy;
mod deletion;
mod estimate;
mod ids;
mod migration;
mod reordering;
mod slots;
mod span;
mod table;
mod tables;

use std::ops::Range;

use stridelab_memory::Budget;

pub(crate) use self::batch::Batch;
pub(crate) use self::bitmap::next_run;
pub use self::bitmap::set_bits;
pub use self::estimate::MemoryEstimate;
use self::ids::Ids;
pub(crate) use self::reordering::Moves;
pub use self::slots::Slots;
pub(crate) use self::span::{Runs, Span};
pub(crate) use self::table::{SlotTable, copy_small};
use self::tables::{SlotOrder, SlotTables};
use crate::{Error, Handle, MAX_RECORDS, Mapping, Schema, Strategy};

pub(crate) struct RawStore {
    pub schema: Schema,
    pub strategy: Strategy,
    pub capacity: usize,
    pub len: usize,
    /// Below this length, an insertion needs no more memory.
    room: usize,
    pub ids: Ids,
    pub tables: SlotTables,
    /// Empty tables with look-ups, left by a reordering for the next.
    spare: Option<Box<SlotTables>>,
    /// False if no slot is marked for removal.
    pub may_have_marks: bool,
    budget: Budget,
    /// The ids of the latest `insert_many`.
    recycled: Vec<u32>,
    fresh: Range<usize>,
    /// Memory for a list of slots to remove, kept from one removal to the next. Its contents mean nothing.
    pub doomed: Vec<u32>,
}

impl RawStore {
    pub fn new(schema: Schema, capacity: usize, strategy: Strategy, budget: &Budget) -> Result<Self, Error> {
        if capacity > MAX_RECORDS {
            return Err(Error::Capacity(capacity));
        }
        let (ids, tables) =
            (Ids::new(&schema, capacity, budget), SlotTables::new(&schema, strategy, capacity, false, budget)?);
        Ok(Self::assemble(schema, capacity, strategy, ids, tables, budget))
    }

    fn assemble(
        schema: Schema,
        capacity: usize,
        strategy: Strategy,
        ids: Ids,
        tables: SlotTables,
        budget: &Budget,
    ) -> Self {
        Self {
            schema,
            strategy,
            capacity,
            len: 0,
            room: 0,
            ids,
            tables,
            spare: None,
            may_have_marks: false,
            budget: budget.clone(),
            recycled: Vec::new(),
            fresh: 0..0,
            doomed: Vec::new(),
        }
    }

    /// On failure the capacity and the records are as they were.
    pub fn raise_capacity(&mut self, capacity: usize) -> Result<(), Error> {
        if capacity > MAX_RECORDS {
            return Err(Error::Capacity(capacity));
        }
        if capacity > self.capacity {
            self.tables.table.raise_limit(capacity);
            if capacity > self.tables.table.max_slots() {
                self.rebuild_tables(self.strategy, capacity.max(self.ids.minted()), SlotOrder::Kept)?;
            }
            (self.capacity, self.spare) = (capacity, None);
        }
        Ok(())
    }

    /// How many more records fit.
    pub fn vacancies(&self) -> usize {
        (self.capacity - self.len).min(self.ids.available())
    }

    /// One more than the highest slot that can hold a record.
    #[inline(always)]
    pub fn extent(&self) -> usize {
        self.tables.extent(self.len, self.ids.minted())
    }

    #[inline(always)]
    pub fn mapping(&self) -> &Mapping {
        self.tables.table.mapping()
    }

    pub fn committed_bytes(&self) -> usize {
        let spare_bytes = self.spare.as_deref().map_or(0, SlotTables::committed_bytes);
        self.tables.committed_bytes() + spare_bytes + self.ids.committed_bytes()
    }

    /// Makes sure that `count` more records can be inserted.
    #[cold]
    pub fn reserve(&mut self, count: usize) -> Result<(), Error> {
        if count > self.vacancies() {
            return Err(Error::Full(self.capacity));
        }
        let ids = self.ids.minted_after(count);
        self.ids.reserve(ids)?;
        if self.tables.extent(self.len + count, ids) > self.tables.table.max_slots() {
            // Retired ids have taken the place of those that the capacity allowed for.
            self.rebuild_tables(self.strategy, ids, SlotOrder::Kept)?;
        }
        self.tables.reserve(self.len + count, ids)?;
        // Every id is in use, free or retired, and a new one is minted only when none is free.
        let ready_ids = self.ids.reserved().min(self.tables.reserved());
        self.room = (self.len + self.vacancies()).min(ready_ids.saturating_sub(self.ids.retired(self.len)));
        Ok(())
    }

    /// Takes an id and a slot, which is live from now on.
    ///
    /// # Safety
    /// The caller must write a record into the slot before anything reads it.
    #[inline(always)]
    pub unsafe fn claim(&mut self) -> Result<(Handle, usize), Error> {
        if self.len >= self.room {
            self.reserve(1)?;
        }
        // SAFETY: room for one more record has been reserved in every table.
        unsafe {
            let handle = self.ids.take();
            let slot = self.tables.occupy(handle.id(), self.len);
            self.len += 1;
            Ok((handle, slot))
        }
    }

    /// A live slot, and so one that the table has memory for.
    #[inline(always)]
    pub fn slot_of(&self, handle: Handle) -> Option<usize> {
        if !self.ids.is_current(handle) {
            return None;
        }
        // SAFETY: the id is in use.
        Some(unsafe { self.tables.slot_of(handle.id()) })
    }

    /// # Safety
    /// The slot must be live.
    #[inline(always)]
    pub unsafe fn handle_of_live(&self, slot: usize) -> Handle {
        // SAFETY: a live slot has an id, which is in use.
        unsafe { self.ids.handle_in_use(self.tables.id_of(slot)) }
    }

    /// Removes every record and keeps the memory.
    pub fn clear(&mut self) {
        let extent = self.extent();
        self.tables.live.fill(0..extent, false);
        self.tables.marked.fill(0..extent, false);
        self.ids.release_all();
        (self.len, self.room, self.may_have_marks) = (0, 0, false);
    }

    /// The id of each slot, if the records have been reordered under `Holes`.
    #[cfg(feature = "serde")]
    pub fn reordered_ids(&self) -> &[u32] {
        let look_ups = self.tables.look_ups.as_ref().filter(|_| !self.tables.is_packed);
        look_ups.map_or(&[], |look_ups| &look_ups.id_of[..self.extent()])
    }

    /// Makes an empty store hold these generations and free ids, with the others live in the order of `live_ids`.
    /// Under `Holes`, `slot_ids` may give the id of each slot.
    ///
    /// # Safety
    /// `live_ids` and `free_ids` must agree with the generations, and `slot_ids` must have each id once. The caller
    /// must write a record into each live slot before any is read.
    #[cfg(feature = "serde")]
    pub unsafe fn restore(
        &mut self,
        generations: &[u32],
        free_ids: &[u32],
        live_ids: &[u32],
        slot_ids: Option<&[u32]>,
    ) -> Result<(), Error> {
        self.ids.restore(generations, free_ids)?;
        let ids = generations.len();
        if ids > self.capacity || slot_ids.is_some() {
            let (capacity, is_reordered) = (self.capacity.max(ids), slot_ids.is_some());
            self.tables = SlotTables::new(&self.schema, self.strategy, capacity, is_reordered, &self.budget)?;
        }
        self.tables.reserve(live_ids.len(), ids)?;
        if let Some((slot_ids, look_ups)) = slot_ids.zip(self.tables.look_ups.as_mut()) {
            look_ups.id_of[..ids].copy_from_slice(slot_ids);
            look_ups.invert(ids);
        }
        for &id in live_ids {
            assert!((id as usize) < generations.len());
            // SAFETY: the tables have room for this many records and ids.
            unsafe { self.tables.occupy(id, self.len) };
            self.len += 1;
        }
        Ok(())
    }
}
