//! The deletion strategies, for one record and for many at once.

use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::ids::UPDATES_PER_TASK;
use super::tables::{LookUps, SlotTables};
use super::{RawStore, Slots, set_bits};
use crate::{Deletion, Handle};

/// How many words of the marks one task scans.
const WORDS_PER_TASK: usize = 1024;

impl RawStore {
    /// # Safety
    /// The id must be in use, and the caller must empty its slot.
    #[inline(always)]
    unsafe fn release(&mut self, id: u32) {
        // SAFETY: the id is in use.
        if !unsafe { self.ids.release(id) } {
            self.room = 0;
        }
        self.len -= 1;
    }

    /// Removes one record under `Holes`, and returns its slot.
    ///
    /// # Safety
    /// The slot must be live and have this id, and the deletion must be `Holes`.
    #[inline(always)]
    pub unsafe fn leave_hole(&mut self, id: u32, slot: usize) -> usize {
        // SAFETY: a live slot's id is in use, and the bitmaps cover every live slot.
        unsafe {
            self.release(id);
            self.tables.live.set_unchecked(slot, false);
            if self.may_have_marks {
                self.tables.marked.set_unchecked(slot, false);
            }
        }
        slot
    }

    /// Removes one record under `Swap` or `Shift`. Any other that moves takes its mark along.
    ///
    /// # Safety
    /// The slot must be live, and the deletion one of those.
    pub unsafe fn close_gap(&mut self, gap: usize) {
        // SAFETY: a live slot's id is in use.
        unsafe { self.release(self.tables.id_of(gap)) };
        let SlotTables { table, live, marked, look_ups: Some(look_ups), .. } = &mut self.tables else {
            unreachable!("packed records have look-ups")
        };
        let last = self.len;
        let movers = if self.strategy.deletion == Deletion::Swap { last.max(gap + 1) } else { gap + 1 }..last + 1;
        // SAFETY: `&mut self` excludes every other access.
        unsafe {
            match movers.len() {
                1 => table.copy_record(table, last, gap),
                count => table.slide(&table.mapping().pieces, movers.start, gap, count),
            }
        }
        for (from, to) in movers.zip(gap..) {
            let id = look_ups.id_of[from];
            (look_ups.id_of[to], look_ups.slot_of[id as usize]) = (id, to as u32);
            if self.may_have_marks {
                marked.set(to, marked.get(from));
            }
        }
        live.set(last, false);
        marked.set(last, false);
    }

    /// Marks a record for [`Self::remove_marked`], unless the handle is stale.
    #[inline]
    pub fn mark(&mut self, handle: Handle) {
        if let Some(slot) = self.slot_of(handle) {
            self.tables.marked.set(slot, true);
            self.may_have_marks = true;
        }
    }

    /// The marked records, to mark again after their slots have changed.
    pub fn marked_handles(&self) -> Vec<Handle> {
        let marked = self.tables.marked.words(if self.may_have_marks { self.extent() } else { 0 });
        set_bits(marked).filter_map(|slot| Slots(self).handle_at(slot)).collect()
    }

    /// Removes the marked records, and frees their ids in ascending order of slot.
    pub fn remove_marked(&mut self) -> usize {
        let extent = if std::mem::take(&mut self.may_have_marks) { self.extent() } else { return 0 };
        let marked = self.tables.marked.words(extent).par_chunks(WORDS_PER_TASK);
        let count_bits = |words: &[u64]| words.iter().map(|word| word.count_ones() as usize).sum();
        let counts: Vec<usize> = marked.clone().map(count_bits).collect();
        let count = counts.iter().sum();
        if count == 0 {
            return 0;
        }

        let mut doomed = std::mem::take(&mut self.doomed);
        doomed.resize(count, 0);
        let mut rest = &mut doomed[..];
        let lists: Vec<_> = counts.iter().filter_map(|&count| rest.split_off_mut(..count)).collect();
        marked.zip(lists).enumerate().for_each(|(task, (words, list))| {
            let slots = set_bits(words).map(|bit| (task * WORDS_PER_TASK * 64 + bit) as u32);
            slots.enumerate().for_each(|(index, slot)| list[index] = slot);
        });
        // SAFETY: only live slots are marked, and these are listed in ascending order.
        unsafe { self.release_slots(&doomed) };
        self.doomed = doomed;

        let SlotTables { live, marked, is_packed, .. } = &mut self.tables;
        let (live, leaves_holes) = (live.words_mut(extent).par_chunks_mut(WORDS_PER_TASK), !*is_packed);
        live.zip(marked.words_mut(extent).par_chunks_mut(WORDS_PER_TASK)).for_each(|(live, marked)| {
            if leaves_holes {
                live.iter_mut().zip(&*marked).for_each(|(live, marked)| *live &= !marked);
            }
            marked.fill(0);
        });
        count
    }

    /// Removes the records in these slots. The others keep their marks.
    ///
    /// # Safety
    /// The slots must be live, and in strictly ascending order.
    pub unsafe fn remove_slots(&mut self, doomed: &[u32]) {
        if doomed.is_empty() {
            return;
        }
        let (marked, extent) = (self.marked_handles(), self.extent());
        // SAFETY: the caller vouches for the slots.
        unsafe { self.release_slots(doomed) };
        if !self.tables.is_packed {
            doomed.iter().for_each(|&slot| self.tables.live.set(slot as usize, false));
        }
        if !marked.is_empty() {
            self.tables.marked.fill(0..extent, false);
            marked.into_iter().for_each(|handle| self.mark(handle));
        }
    }

    /// Frees the ids of `doomed`, and closes their gaps unless they are to be holes.
    ///
    /// # Safety
    /// There must be a slot, and all must be live and in strictly ascending order. The caller must clear the live bits
    /// of holes.
    unsafe fn release_slots(&mut self, doomed: &[u32]) {
        debug_assert!(doomed.is_sorted_by(|a, b| a < b) && doomed.iter().all(|&it| self.tables.live.get(it as usize)));
        let old_len = self.len;
        (self.len, self.room) = (old_len - doomed.len(), 0);
        let Some(look_ups) = &self.tables.look_ups else { return self.ids.release_many(doomed) };
        let ids = doomed.par_iter().with_min_len(UPDATES_PER_TASK).map(|&slot| look_ups.id_of[slot as usize]);
        self.ids.release_many(&ids.collect::<Vec<_>>());
        match self.strategy.deletion {
            Deletion::Holes => return,
            // SAFETY: the slots ascend, and live ones are below the length since the records are packed.
            Deletion::Swap => unsafe { self.tables.fill_from_the_end(doomed, old_len) },
            // SAFETY: as above.
            Deletion::Shift => unsafe { self.tables.close_up(doomed, old_len) },
        }
        self.tables.live.fill(self.len..old_len, false);
    }
}

impl SlotTables {
    /// Moves the survivors past the new length, last first, into the gaps before it.
    ///
    /// # Safety
    /// `doomed` must ascend strictly, and stay below `old_len`.
    unsafe fn fill_from_the_end(&mut self, doomed: &[u32], old_len: usize) {
        let Self { table, look_ups: Some(look_ups), .. } = self else { unreachable!("swap has look-ups") };
        let (table, id_of, slot_of) = (&*table, look_ups.id_of.as_atomic(), look_ups.slot_of.as_atomic());
        let (tail, mut last_doomed) = ((old_len - doomed.len()) as u32..old_len as u32, doomed.iter().rev().peekable());
        let movers: Vec<u32> = tail.rev().filter(|slot| last_doomed.next_if_eq(&slot).is_none()).collect();
        doomed.par_iter().zip(&movers).with_min_len(UPDATES_PER_TASK / 4).for_each(|(&gap, &mover)| {
            // SAFETY: gaps are distinct and below the new length; all that is read meanwhile is at or above it.
            unsafe { table.copy_record(table, mover as usize, gap as usize) };
            let id = id_of[mover as usize].load(Relaxed);
            id_of[gap as usize].store(id, Relaxed);
            slot_of[id as usize].store(gap, Relaxed);
        });
    }

    /// Slides each stretch of survivors down over the gaps, in one pass.
    ///
    /// A stretch cannot move before the one below it has, so threads share the work by array, not by slot.
    ///
    /// # Safety
    /// As for [`Self::fill_from_the_end`].
    unsafe fn close_up(&mut self, doomed: &[u32], old_len: usize) {
        let Self { table, look_ups: Some(LookUps { id_of, slot_of, .. }), .. } = self else {
            unreachable!("shift has look-ups")
        };
        let stretches = || {
            doomed.iter().enumerate().map(|(gaps_below, &gap)| {
                let end = doomed.get(gaps_below + 1).map_or(old_len, |&next| next as usize);
                (gap as usize + 1..end, gap as usize - gaps_below)
            })
        };
        let table = &*table;
        let move_records = || {
            table.mapping().pieces.par_chunk_by(|a, b| a.array == b.array).for_each(|pieces| {
                for (from, to) in stretches() {
                    // SAFETY: each task has pieces of its own, and `&mut self` keeps everyone else away.
                    unsafe { table.slide(pieces, from.start, to, from.len()) };
                }
            });
        };
        let move_ids = || {
            stretches().for_each(|(from, to)| id_of.copy_within(from, to));
            let (first, slot_of) = (doomed[0] as usize, slot_of.as_atomic());
            let moved = id_of[first..old_len - doomed.len()].par_iter().enumerate().with_min_len(UPDATES_PER_TASK);
            moved.for_each(|(index, &id)| slot_of[id as usize].store((first + index) as u32, Relaxed));
        };
        rayon::join(move_records, move_ids);
    }
}
