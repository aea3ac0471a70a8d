//! Changing strategy while the records live on.
//!
//! Records are copied column by column, so no code is written for a pair of layouts. The new tables are built beside
//! the old and take their place only when complete.

use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::ids::UPDATES_PER_TASK;
use super::tables::SlotTables;
use super::{RawStore, Slots, set_bits};
use crate::{Error, Strategy};

/// With this many records among 64 slots, copying the holes too is cheaper than picking the records out.
const MIN_LIVE_FOR_COLUMNS: u32 = 16;

impl RawStore {
    /// Keeps every handle and mark. On failure nothing has changed.
    pub fn migrate(&mut self, strategy: Strategy) -> Result<(), Error> {
        if strategy == self.strategy { Ok(()) } else { self.rebuild_tables(strategy, self.ids.minted()) }
    }

    /// Moves the records into new tables that can grow to hold at least `ids` ids.
    pub(super) fn rebuild_tables(&mut self, strategy: Strategy, ids: usize) -> Result<(), Error> {
        let (tables, marked) = (self.copy_tables(strategy, ids)?, self.marked_handles());
        (self.tables, self.strategy, self.room) = (tables, strategy, 0);
        marked.into_iter().for_each(|handle| self.mark(handle));
        Ok(())
    }

    /// An equal store in newly allocated memory, in which the same handles resolve.
    pub fn duplicate(&self, strategy: Strategy) -> Result<Self, Error> {
        let tables = self.copy_tables(strategy, self.ids.minted())?;
        let ids = self.ids.duplicate(&self.schema, self.capacity, &self.budget)?;
        let empty = Self::assemble(self.schema.clone(), self.capacity, strategy, ids, tables, &self.budget);
        let mut copy = Self { len: self.len, ..empty };
        self.marked_handles().into_iter().for_each(|handle| copy.mark(handle));
        Ok(copy)
    }

    fn copy_tables(&self, strategy: Strategy, ids: usize) -> Result<SlotTables, Error> {
        let mut new = SlotTables::new(&self.schema, strategy, self.capacity.max(ids), &self.budget)?;
        new.reserve(self.len, self.ids.minted())?;
        self.place_ids(&mut new);

        let (old, extent) = (&self.tables, new.extent(self.len, self.ids.minted()));
        let words = new.table.mapping().chunk_slots() / 64;
        let none_moves = if old.dense.is_some() { new.dense.is_some() } else { extent == self.extent() };
        new.live.words(extent).par_chunks(words).enumerate().for_each(|(chunk, live)| {
            for (word, live) in (chunk * words..).zip(live.chunks(1)) {
                if none_moves && live[0].count_ones() >= MIN_LIVE_FOR_COLUMNS {
                    // SAFETY: each word belongs to one task, and nothing else knows of the new table yet.
                    unsafe { new.table.copy_word(&old.table, word) };
                    continue;
                }
                for slot in set_bits(live).map(|bit| word * 64 + bit) {
                    // SAFETY: as above; the slot is live, so its id is in use.
                    unsafe { new.table.copy_record(&old.table, old.slot_of(new.id_of(slot)), slot) };
                }
            }
        });
        Ok(new)
    }

    /// Decides each record's new slot: its id under holes, and otherwise its rank in the old order.
    fn place_ids(&self, new: &mut SlotTables) {
        let Some(dense) = &mut new.dense else {
            let words = new.live.words_mut(self.ids.minted()).par_iter_mut().enumerate();
            return words.with_min_len(UPDATES_PER_TASK).for_each(|(index, word)| *word = self.ids.in_use(index * 64));
        };
        // SAFETY: the slots are live.
        let old_ids = Slots(self).live().map(|slot| unsafe { self.tables.id_of(slot) });
        old_ids.enumerate().for_each(|(rank, id)| dense.id_of[rank] = id);
        let slot_of = dense.slot_of.as_atomic();
        let ids = dense.id_of[..self.len].par_iter().enumerate().with_min_len(UPDATES_PER_TASK);
        ids.for_each(|(slot, &id)| slot_of[id as usize].store(slot as u32, Relaxed));
        new.live.fill(0..self.len, true);
    }
}
