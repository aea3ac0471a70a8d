//! Changing strategy while the records live on.
//!
//! Records that keep their slots are copied column by column, and the others through their plain form, so no code is
//! written for a pair of layouts. The new slots are built beside the old and take their place only when complete.

use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::ids::UPDATES_A_TASK;
use super::slots::Slots;
use super::{Error, RawStore, Strategy};
use crate::layout::set_bits;

/// With this many records among 64 slots, copying the holes too is cheaper than picking the records out.
const FEWEST_FOR_COLUMNS: u32 = 16;

impl RawStore {
    /// Keeps every handle. On failure nothing has changed. Flags are dropped.
    pub fn migrate(&mut self, strategy: Strategy) -> Result<(), Error> {
        if strategy != self.strategy {
            self.slots = self.copy_slots(strategy)?;
            self.strategy = strategy;
        }
        Ok(())
    }

    /// An equal store in newly allocated memory, in which the same handles resolve.
    pub fn duplicate(&self, strategy: Strategy) -> Result<Self, Error> {
        let slots = self.copy_slots(strategy)?;
        let ids = self.ids.duplicate(&self.schema, &self.budget)?;
        Ok(Self { len: self.len, ..Self::assemble(self.schema.clone(), strategy, ids, slots, &self.budget) })
    }

    fn copy_slots(&self, strategy: Strategy) -> Result<Slots, Error> {
        let mut new = Slots::new(&self.schema, strategy, self.capacity(), &self.budget)?;
        new.reserve(self.len, self.ids.minted())?;
        self.place_ids(&mut new);

        let (old, extent) = (&self.slots, new.extent(self.len, self.ids.minted()));
        let words = new.table.mapping().chunk_slots() / 64;
        let none_moves = if old.dense.is_some() { new.dense.is_some() } else { extent == self.extent() };
        let buffer = || vec![0; self.schema.record_bytes()];
        new.live.words(extent).par_chunks(words).enumerate().for_each_init(buffer, |record, (chunk, live)| {
            for (word, live) in (chunk * words..).zip(live.chunks(1)) {
                if none_moves && live[0].count_ones() >= FEWEST_FOR_COLUMNS {
                    // SAFETY: each word belongs to one task, and nothing else knows of the new table yet.
                    unsafe { new.table.copy_word(&old.table, word) };
                    continue;
                }
                for slot in set_bits(live).map(|bit| word * 64 + bit) {
                    old.table.read(old.slot_of(new.id_of(slot)), record);
                    // SAFETY: as above.
                    unsafe { new.table.write_shared(slot, record) };
                }
            }
        });
        Ok(new)
    }

    /// Decides each record's new slot: its id under holes, and otherwise its rank in the old order.
    fn place_ids(&self, new: &mut Slots) {
        let Some(dense) = &mut new.dense else {
            let words = new.live.words_mut(self.ids.minted()).par_iter_mut().enumerate();
            return words.with_min_len(UPDATES_A_TASK).for_each(|(index, word)| *word = self.ids.in_use(index * 64));
        };
        self.live_slots().enumerate().for_each(|(rank, slot)| dense.id_of[rank] = self.id_at(slot) as u32);
        let slot_of = dense.slot_of.as_atomic();
        let ids = dense.id_of[..self.len].par_iter().enumerate().with_min_len(UPDATES_A_TASK);
        ids.for_each(|(slot, &id)| slot_of[id as usize].store(slot as u32, Relaxed));
        new.live.fill(0..self.len, true);
    }
}
