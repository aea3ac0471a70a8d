//! The deletion strategies, for one record and for all flagged records at once.

use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::ids::UPDATES_A_TASK;
use super::slots::{Dense, Slots};
use super::{Deletion, Handle, RawStore};
use crate::layout::set_bits;

/// How many words of the flag bitmap one task scans.
const WORDS_A_TASK: usize = 1024;

impl RawStore {
    /// Removes the record in a live slot. No record may be flagged.
    #[inline]
    pub(super) fn remove_at(&mut self, slot: usize) {
        self.ids.release(self.slots.id_of(slot) as u32);
        self.len -= 1;
        if self.strategy.deletion == Deletion::Holes {
            self.slots.live.set(slot, false);
            return;
        }
        let last = self.len;
        self.slots.live.set(last, false);
        let first_mover = if self.strategy.deletion == Deletion::Swap { last.max(slot + 1) } else { slot + 1 };
        let movers = last + 1 - first_mover;
        // SAFETY: `&mut self` excludes every other access.
        unsafe { self.slots.table.slide(0..self.slots.table.piece_count(), first_mover, slot, movers) };
        for offset in 0..movers {
            self.slots.assign(self.slots.id_of(first_mover + offset), slot + offset);
        }
    }

    /// Marks a record for [`Self::remove_flagged`], unless the handle is stale.
    #[inline]
    pub fn flag(&mut self, handle: Handle) {
        if let Some(slot) = self.slot(handle) {
            self.slots.flagged.set(slot, true);
        }
    }

    /// Removes the flagged records, and frees their ids in ascending order of slot.
    pub fn remove_flagged(&mut self) -> usize {
        let extent = self.extent();
        let flagged = self.slots.flagged.words(extent).par_chunks(WORDS_A_TASK);
        let count_bits = |words: &[u64]| words.iter().map(|word| word.count_ones() as usize).sum();
        let counts: Vec<usize> = flagged.clone().map(count_bits).collect();
        let count = counts.iter().sum();
        if count == 0 {
            return 0;
        }

        self.doomed.resize(count, 0);
        let doomed = &mut self.doomed[..];
        let mut rest = &mut *doomed;
        let lists: Vec<_> = counts.iter().filter_map(|&count| rest.split_off_mut(..count)).collect();
        flagged.zip(lists).enumerate().for_each(|(task, (words, list))| {
            let slots = set_bits(words).map(|bit| (task * WORDS_A_TASK * 64 + bit) as u32);
            slots.enumerate().for_each(|(index, slot)| list[index] = slot);
        });

        let (old_len, new_len) = (self.len, self.len - count);
        match &self.slots.dense {
            None => self.ids.release_many(doomed),
            Some(dense) => {
                let ids = doomed.par_iter().with_min_len(UPDATES_A_TASK).map(|&slot| dense.id_of[slot as usize]);
                self.ids.release_many(&ids.collect::<Vec<_>>());
                if self.strategy.deletion == Deletion::Swap {
                    self.slots.fill_from_the_end(doomed, new_len, old_len);
                } else {
                    self.slots.close_up(doomed, old_len);
                }
                self.slots.live.fill(new_len..old_len, false);
            }
        }
        self.slots.clear_flags(extent);
        self.len = new_len;
        count
    }
}

impl Slots {
    /// Under holes this also empties the flagged slots; the other deletions have refilled them.
    fn clear_flags(&mut self, extent: usize) {
        let leave_holes = self.dense.is_none();
        let live = self.live.words_mut(extent).par_chunks_mut(WORDS_A_TASK);
        live.zip(self.flagged.words_mut(extent).par_chunks_mut(WORDS_A_TASK)).for_each(|(live, flagged)| {
            if leave_holes {
                live.iter_mut().zip(&*flagged).for_each(|(live, flagged)| *live &= !flagged);
            }
            flagged.fill(0);
        });
    }

    /// Moves the survivors past `new_len`, last first, into the gaps before it.
    fn fill_from_the_end(&mut self, doomed: &[u32], new_len: usize, old_len: usize) {
        let Self { table, flagged, dense: Some(dense), .. } = self else { unreachable!("swap is dense") };
        let (id_of, slot_of) = (dense.id_of.as_atomic(), dense.slot_of.as_atomic());
        let movers: Vec<u32> =
            (new_len..old_len).rev().filter(|&slot| !flagged.get(slot)).map(|slot| slot as u32).collect();
        let table = &*table;
        let buffer = || vec![0; table.record_bytes()];
        doomed.par_iter().zip(&movers).with_min_len(UPDATES_A_TASK / 4).for_each_init(
            buffer,
            |record, (&gap, &mover)| {
                table.read(mover as usize, record);
                // SAFETY: gaps are distinct and below `new_len`; all that is read meanwhile is at or above it.
                unsafe { table.write_shared(gap as usize, record) };
                let id = id_of[mover as usize].load(Relaxed);
                id_of[gap as usize].store(id, Relaxed);
                slot_of[id as usize].store(gap, Relaxed);
            },
        );
    }

    /// Slides each stretch of survivors down over the gaps, in one pass.
    ///
    /// A stretch cannot move before the one below it has, so threads share the work by group, not by slot.
    fn close_up(&mut self, doomed: &[u32], old_len: usize) {
        let Self { table, dense: Some(Dense { id_of, slot_of }), .. } = self else { unreachable!("shift is dense") };
        let stretches = || {
            doomed.iter().enumerate().map(|(gaps_below, &gap)| {
                let end = doomed.get(gaps_below + 1).map_or(old_len, |&next| next as usize);
                (gap as usize + 1..end, gap as usize - gaps_below)
            })
        };
        let table = &*table;
        let move_records = || {
            table.independent_pieces().into_par_iter().for_each(|pieces| {
                for (from, to) in stretches() {
                    // SAFETY: each task has pieces of its own, and `&mut self` keeps everyone else away.
                    unsafe { table.slide(pieces.clone(), from.start, to, from.len()) };
                }
            });
        };
        let move_ids = || {
            stretches().for_each(|(from, to)| id_of.copy_within(from, to));
            let (first, slot_of) = (doomed[0] as usize, slot_of.as_atomic());
            let moved = id_of[first..old_len - doomed.len()].par_iter().enumerate().with_min_len(UPDATES_A_TASK);
            moved.for_each(|(index, &id)| slot_of[id as usize].store((first + index) as u32, Relaxed));
        };
        rayon::join(move_records, move_ids);
    }
}
