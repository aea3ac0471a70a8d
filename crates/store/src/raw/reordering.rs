//! Putting the records in a listed order.
//!
//! They are copied into spare tables, which then change places with those in use. The old ones are kept for the next
//! time, since touching new memory would cost several times what the copy does.

use rayon::prelude::*;

use super::migration::fill;
use super::tables::SlotTables;
use super::{RawStore, SlotTable, Slots, set_bits};
use crate::Error;

const SLOTS_PER_TASK: usize = 4096;

/// Some records on their way to consecutive slots. No other batch has those, and nothing writes the source meanwhile.
pub struct Moves<'a> {
    pub source: &'a SlotTable,
    /// Live slots of the source.
    pub from: &'a [u32],
    /// It has the source's layout, and memory for the slots.
    pub target: &'a SlotTable,
    pub first_slot: usize,
}

impl RawStore {
    /// Has `copy` move the record in `slots[i]` to slot `i`. Keeps every handle and mark. On failure nothing has changed.
    ///
    /// # Safety
    /// `copy` must write a record into each target slot of its [`Moves`], and nothing else.
    pub unsafe fn reorder(&mut self, slots: &[u32], copy: impl Fn(Moves) + Sync) -> Result<(), Error> {
        self.check_order(slots)?;
        let (minted, extent) = (self.ids.minted(), self.extent());
        let mut new = match self.spare.take().filter(|spare| spare.table.max_slots() >= extent) {
            Some(spare) => *spare,
            None => SlotTables::new(&self.schema, self.strategy, self.capacity.max(minted), true, &self.budget)?,
        };
        new.reserve(self.len, minted)?;
        let look_ups = new.look_ups.as_mut().expect("spare tables have look-ups");
        let (ids, holes) = look_ups.id_of[..extent].split_at_mut(self.len);
        let tasks = ids.par_chunks_mut(SLOTS_PER_TASK).zip(slots.par_chunks(SLOTS_PER_TASK)).enumerate();
        tasks.for_each(|(task, (ids, from))| {
            // SAFETY: the slots are live.
            fill(ids, from.iter().map(|&slot| unsafe { self.tables.id_of(slot as usize) }));
            copy(Moves { source: &self.tables.table, from, target: &new.table, first_slot: task * SLOTS_PER_TASK });
        });
        // In the order of their reuse, so that births fill the holes from the first on. Retired ids come last.
        let free = self.ids.free_ids(usize::MAX).into_iter().flatten().copied();
        fill(holes, free.chain(self.ids.with(|generation| generation == 0)));
        look_ups.invert(extent);
        new.live.fill(0..self.len, true);

        let (marked, mut old) = (self.marked_handles(), std::mem::replace(&mut self.tables, new));
        marked.into_iter().for_each(|handle| self.mark(handle));
        old.live.fill(0..extent, false);
        old.marked.fill(0..extent, false);
        old.add_look_ups(&self.budget);
        (self.spare, self.room) = (Some(Box::new(old)), 0);
        Ok(())
    }

    fn check_order(&self, slots: &[u32]) -> Result<(), Error> {
        let mut unlisted = Slots(self).live_mask().to_vec();
        let mut take = |slot: usize| {
            let (word, bit) = (unlisted.get_mut(slot / 64), 1 << (slot % 64));
            word.is_some_and(|word| std::mem::replace(word, *word & !bit) & bit != 0)
        };
        let stray = slots.iter().map(|&slot| slot as usize).find(|&slot| !take(slot));
        stray.or_else(|| set_bits(&unlisted).next()).map_or(Ok(()), |slot| Err(Error::Order(slot)))
    }
}
