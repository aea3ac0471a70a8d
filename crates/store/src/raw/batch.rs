//! Inserting many records at once, on all threads.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::ids::UPDATES_PER_TASK;
use super::{RawStore, SlotTable};
use crate::{Error, Handle};

/// How many records a worker makes at a time: few enough to stay in the first-level cache.
const BATCH_RECORDS: usize = 128;

/// How early a hole's cache lines are asked for.
const HOLES_AHEAD: usize = 12;

/// A few of the records of one `insert_many`, and the slots that they will have. No other batch has those.
pub struct Batch<'a> {
    pub table: &'a SlotTable,
    pub numbers: Range<usize>,
    /// The slots of the first records of the whole insertion.
    holes: &'a [u32],
    /// Where the others follow each other.
    first_fresh_slot: usize,
}

impl Batch<'_> {
    /// The slot of each record, which the table has memory for.
    #[inline(always)]
    pub fn slots(&self) -> impl Iterator<Item = usize> {
        self.numbers.clone().map(|number| {
            self.holes.get(number + HOLES_AHEAD).inspect(|&&ahead| self.table.prefetch(ahead as usize));
            self.holes.get(number).map_or_else(|| self.first_fresh_slot + number - self.holes.len(), |&at| at as usize)
        })
    }
}

impl RawStore {
    /// Inserts `count` records, or none. Each task gets its own `buffer`.
    ///
    /// The records are written into slots that are still dead, and come alive only at the end. So a panic in `write`
    /// inserts nothing.
    ///
    /// # Safety
    /// `write` must write a record into each slot of its batch.
    pub unsafe fn insert_many<B>(
        &mut self,
        count: usize,
        buffer: impl Fn(usize) -> B + Sync,
        write: impl Fn(&mut B, Batch) + Sync,
    ) -> Result<(), Error> {
        self.reserve(count)?;
        self.fresh = 0..0;
        let mut recycled = std::mem::take(&mut self.recycled);
        let (fresh, first_slot) = (self.ids.peek_many(count, &mut recycled), self.len);
        let looked_up: Vec<u32>;
        let (holes, first_fresh_slot) = match &self.tables.look_ups {
            _ if self.tables.is_packed => (&[][..], first_slot),
            None => (&recycled[..], fresh.start),
            Some(look_ups) => {
                looked_up = recycled.iter().map(|&id| look_ups.slot_of[id as usize]).collect();
                (&looked_up[..], fresh.start)
            }
        };
        let (table, batches) = (&self.tables.table, (0..count.div_ceil(BATCH_RECORDS)).into_par_iter());
        batches.with_min_len(4).for_each_init(
            || buffer(BATCH_RECORDS.min(count)),
            |buffer, batch| {
                let numbers = batch * BATCH_RECORDS..count.min((batch + 1) * BATCH_RECORDS);
                write(buffer, Batch { table, numbers, holes, first_fresh_slot });
            },
        );
        (self.recycled, self.fresh) = (recycled, fresh);
        self.bring_alive(count);
        Ok(())
    }

    fn bring_alive(&mut self, count: usize) {
        let Self { recycled, fresh, tables, .. } = self;
        let slots = self.len..self.len + count;
        self.ids.take_many(recycled, fresh.clone());
        self.len = slots.end;
        let Some(look_ups) = tables.look_ups.as_mut().filter(|_| tables.is_packed) else {
            for &id in &*recycled {
                // SAFETY: the id has just been taken.
                let slot = unsafe { tables.slot_of(id) };
                tables.live.set(slot, true);
            }
            return tables.live.fill(fresh.clone(), true);
        };
        let slot_of = look_ups.slot_of.as_atomic();
        let new_ids = look_ups.id_of[slots.clone()].par_iter_mut().enumerate();
        new_ids.with_min_len(UPDATES_PER_TASK).for_each(|(number, id)| {
            *id = recycled.get(number).copied().unwrap_or_else(|| (fresh.start + number - recycled.len()) as u32);
            slot_of[*id as usize].store((slots.start + number) as u32, Relaxed);
        });
        tables.live.fill(slots, true);
    }

    /// The records of the latest [`Self::insert_many`], in order. Meaningful until the next removal.
    pub fn latest_batch(&self) -> impl Iterator<Item = Handle> + '_ {
        let ids = self.recycled.iter().copied().chain(self.fresh.clone().map(|id| id as u32));
        ids.filter_map(|id| self.ids.handle(id))
    }
}
