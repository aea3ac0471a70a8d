//! Changing strategy while the records live on.
//!
//! Records are copied column by column, so no code is written for a pair of layouts. The new tables are built beside
//! the old and take their place only when complete.

use rayon::prelude::*;

use super::column_copy::ColumnCopy;
use super::ids::UPDATES_PER_TASK;
use super::tables::{SlotOrder, SlotTables};
use super::{RawStore, Slots, set_bits};
use crate::{Error, Strategy};

/// With this many records among 64 slots, copying the holes too is cheaper than picking the records out.
const MIN_LIVE_FOR_COLUMNS: u32 = 16;

impl RawStore {
    /// Keeps every handle and mark. On failure nothing has changed.
    pub fn migrate(&mut self, strategy: Strategy) -> Result<(), Error> {
        if strategy == self.strategy {
            Ok(())
        } else {
            self.rebuild_tables(strategy, self.ids.minted(), SlotOrder::Kept)
        }
    }

    pub fn reorder_by_id(&mut self) -> Result<(), Error> {
        if self.tables.look_ups.is_none() {
            return Ok(());
        }
        self.rebuild_tables(self.strategy, self.ids.minted(), SlotOrder::ById)
    }

    /// Moves the records into new tables that can grow to hold at least `ids` ids.
    pub(super) fn rebuild_tables(&mut self, strategy: Strategy, ids: usize, order: SlotOrder) -> Result<(), Error> {
        self.spare = None;
        let (tables, marked) = (self.copy_tables(strategy, ids, order)?, self.marked_handles());
        (self.tables, self.strategy, self.room) = (tables, strategy, 0);
        marked.into_iter().for_each(|handle| self.mark(handle));
        Ok(())
    }

    /// An equal store in newly allocated memory, in which the same handles resolve.
    pub fn duplicate(&self, strategy: Strategy) -> Result<Self, Error> {
        let tables = self.copy_tables(strategy, self.ids.minted(), SlotOrder::Kept)?;
        let ids = self.ids.duplicate(&self.schema, self.capacity, &self.budget)?;
        let empty = Self::assemble(self.schema.clone(), self.capacity, strategy, ids, tables, &self.budget);
        let mut copy = Self { len: self.len, ..empty };
        self.marked_handles().into_iter().for_each(|handle| copy.mark(handle));
        Ok(copy)
    }

    fn copy_tables(&self, strategy: Strategy, ids: usize, order: SlotOrder) -> Result<SlotTables, Error> {
        let old = &self.tables;
        let is_reordered = order == SlotOrder::Kept && !old.is_packed && old.look_ups.is_some();
        let mut new = SlotTables::new(&self.schema, strategy, self.capacity.max(ids), is_reordered, &self.budget)?;
        new.reserve(self.len, self.ids.minted())?;
        self.place_ids(&mut new, order);

        let extent = new.extent(self.len, self.ids.minted());
        let words = new.table.mapping().chunk_slots() / 64;
        let keeps_slots = if old.is_packed { new.is_packed } else { extent == self.extent() };
        let none_moves = keeps_slots && order == SlotOrder::Kept;
        let columns = ColumnCopy::new(&old.table, &new.table);
        new.live.words(extent).par_chunks(words).enumerate().for_each(|(chunk, live)| {
            for (word, live) in (chunk * words..).zip(live.chunks(1)) {
                if none_moves && live[0].count_ones() >= MIN_LIVE_FOR_COLUMNS {
                    // SAFETY: both tables have our schema, each word belongs to one task, and nothing else knows of the new table yet.
                    unsafe { columns.copy_word(word) };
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

    /// Decides each record's new slot: its id where there are no look-ups, and otherwise its rank in the order.
    fn place_ids(&self, new: &mut SlotTables, order: SlotOrder) {
        let (old, minted) = (&self.tables, self.ids.minted());
        let Some(look_ups) = &mut new.look_ups else {
            let words = new.live.words_mut(minted).par_iter_mut().enumerate();
            return words.with_min_len(UPDATES_PER_TASK).for_each(|(index, word)| *word = self.ids.in_use(index * 64));
        };
        let id_of = &mut look_ups.id_of[..if new.is_packed { self.len } else { minted }];
        // SAFETY: it is asked only for slots below the extent.
        let old_id = |slot: usize| unsafe { old.id_of(slot) };
        new.live.fill(0..self.len, true);
        match order {
            SlotOrder::Kept if new.is_packed => fill(id_of, Slots(self).live().map(old_id)),
            SlotOrder::Kept => {
                fill(id_of, (0..minted).map(old_id));
                new.live.words_mut(minted).copy_from_slice(old.live.words(minted));
            }
            SlotOrder::ById => fill(id_of, self.ids.with(|generation| generation % 2 == 1)),
        }
        let count = id_of.len();
        look_ups.invert(count);
    }
}

pub(super) fn fill(targets: &mut [u32], ids: impl Iterator<Item = u32>) {
    targets.iter_mut().zip(ids).for_each(|(target, id)| *target = id);
}
