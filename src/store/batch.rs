//! Inserting many records at once, on all threads.

use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::{Error, Handle, RawStore};

/// How many records a worker makes at a time: few enough to stay in the first-level cache.
const BATCH_RECORDS: usize = 128;

impl RawStore {
    /// Inserts `count` records, or none.
    ///
    /// `make(first, records)` fills in plain records from number `first` on. `records` is aligned to 16 bytes.
    pub fn insert_many(&mut self, count: usize, make: impl Fn(usize, &mut [u8]) + Sync) -> Result<(), Error> {
        self.reserve(count)?;
        self.fresh = self.ids.take_many(count, &mut self.recycled);
        let (recycled, fresh, first_slot) = (&self.recycled[..], self.fresh.clone(), self.len);
        let id_of =
            |index: usize| recycled.get(index).map_or_else(|| fresh.start + index - recycled.len(), |&id| id as usize);
        self.len += count;

        let is_dense = self.slots.dense.is_some();
        if let Some(dense) = &mut self.slots.dense {
            let slot_of = dense.slot_of.as_atomic();
            let new_ids = dense.id_of[first_slot..self.len].par_iter_mut().enumerate();
            new_ids.with_min_len(super::ids::UPDATES_A_TASK).for_each(|(index, id)| {
                *id = id_of(index) as u32;
                slot_of[*id as usize].store((first_slot + index) as u32, Relaxed);
            });
            self.slots.live.fill(first_slot..self.len, true);
        } else {
            recycled.iter().for_each(|&id| self.slots.live.set(id as usize, true));
            self.slots.live.fill(fresh.clone(), true);
        }

        let (table, record_bytes) = (&self.slots.table, self.schema.record_bytes());
        let slot_of = |index| if is_dense { first_slot + index } else { id_of(index) };
        let buffer = || vec![0u128; BATCH_RECORDS * record_bytes / 16];
        (0..count.div_ceil(BATCH_RECORDS)).into_par_iter().with_min_len(4).for_each_init(buffer, |buffer, batch| {
            let indices = batch * BATCH_RECORDS..count.min((batch + 1) * BATCH_RECORDS);
            let records = &mut bytemuck::cast_slice_mut::<_, u8>(buffer)[..indices.len() * record_bytes];
            make(indices.start, records);
            let scattered = if is_dense { 0 } else { indices.end.min(recycled.len()) };
            for (index, record) in indices.zip(records.chunks_exact(record_bytes)) {
                if index + 4 < scattered {
                    table.prefetch(slot_of(index + 4));
                }
                // SAFETY: each index has a slot of its own, and `&mut self` keeps everyone else away.
                unsafe { table.write_shared(slot_of(index), record) };
            }
        });
        Ok(())
    }

    /// The records of the latest [`Self::insert_many`], in order. Meaningful until the next removal.
    pub fn latest_batch(&self) -> impl Iterator<Item = Handle> + '_ {
        let ids = self.recycled.iter().map(|&id| id as usize).chain(self.fresh.clone());
        ids.filter_map(|id| self.ids.handle(id))
    }
}
