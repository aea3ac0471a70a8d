//! Changing strategy while the records live on.
//!
//! Every record goes through its plain form, so no code is written for a pair of layouts. The new slots are built
//! beside the old and take their place only when complete.

use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::ids::UPDATES_A_TASK;
use super::slots::Slots;
use super::{Error, RawStore, Strategy};
use crate::layout::set_bits;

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
        let ids = self.ids.duplicate(&self.budget)?;
        Ok(Self { len: self.len, ..Self::assemble(self.schema.clone(), strategy, ids, slots, &self.budget) })
    }

    fn copy_slots(&self, strategy: Strategy) -> Result<Slots, Error> {
        let mut new = Slots::new(&self.schema, strategy, self.capacity(), &self.budget)?;
        new.reserve(self.len, self.ids.minted())?;
        self.place_ids(&mut new);

        let (old, extent) = (&self.slots, new.extent(self.len, self.ids.minted()));
        let words = new.table.mapping().chunk_slots() / 64;
        let buffer = || vec![0; self.schema.record_bytes()];
        new.live.words(extent).par_chunks(words).enumerate().for_each_init(buffer, |record, (chunk, live)| {
            set_bits(live).map(|bit| chunk * words * 64 + bit).for_each(|slot| {
                old.table.read(old.slot_of(new.id_of(slot)), record);
                // SAFETY: each slot belongs to one task, and nothing else knows of the new table yet.
                unsafe { new.table.write_shared(slot, record) };
            });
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
