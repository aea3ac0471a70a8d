//! The side table that all deletions share: each id's generation, and the ring of free ids.
//!
//! A generation is odd while its id is in use. An id whose generation would wrap is retired: it stays zero and out
//! of the ring for ever, and a new id takes its place. New ids are minted only while the ring is empty, so the ring can
//! grow without moving.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use stridelab_memory::{Budget, Buffer, MemoryError, prefetch};

use super::estimate::side_table_len;
use crate::{Handle, Schema};

/// Fewer scattered updates than this are not worth a task.
pub const UPDATES_PER_TASK: usize = 1024;
/// Leaves room to round up to any block.
pub const MAX_IDS: usize = (u32::MAX - (4 << 20)) as usize;

pub struct Ids {
    generations: Buffer<u32>,
    /// First in, first out over `..minted`. An array, not links, so that a batch is a slice and no pointer chase.
    ring: Buffer<u32>,
    head: usize,
    free: usize,
    minted: usize,
}

impl Ids {
    pub fn new(schema: &Schema, capacity: usize, budget: &Budget) -> Self {
        let expected = side_table_len(schema, capacity, budget);
        let [generations, ring] = std::array::from_fn(|_| Buffer::new(expected, budget));
        Self { generations, ring, head: 0, free: 0, minted: 0 }
    }

    pub fn duplicate(&self, schema: &Schema, capacity: usize, budget: &Budget) -> Result<Self, MemoryError> {
        let mut copy = Self::new(schema, capacity, budget);
        copy.restore(self.generations(), &self.free_ids(usize::MAX).concat())?;
        Ok(copy)
    }

    /// `free_ids` must be distinct, and those of the even generations other than zero.
    pub fn restore(&mut self, generations: &[u32], free_ids: &[u32]) -> Result<(), MemoryError> {
        assert!(generations.len() <= MAX_IDS && free_ids.len() <= generations.len());
        self.reserve(generations.len())?;
        self.generations[..generations.len()].copy_from_slice(generations);
        self.ring[..free_ids.len()].copy_from_slice(free_ids);
        (self.head, self.free, self.minted) = (0, free_ids.len(), generations.len());
        Ok(())
    }

    /// Of every id so far.
    pub fn generations(&self) -> &[u32] {
        &self.generations[..self.minted]
    }

    /// The next `count` free ids, or all there are, before and after the ring wraps.
    pub fn free_ids(&self, count: usize) -> [&[u32]; 2] {
        let count = count.min(self.free);
        let before_wrap = count.min(self.minted - self.head);
        [&self.ring[self.head..][..before_wrap], &self.ring[..count - before_wrap]]
    }

    /// The ids whose generations pass a test, ascending.
    pub fn with(&self, test: fn(u32) -> bool) -> impl Iterator<Item = u32> {
        self.generations().iter().zip(0..).filter_map(move |(&generation, id)| test(generation).then_some(id))
    }

    /// Bit *i* tells whether id `first + i` is in use.
    pub fn in_use(&self, first: usize) -> u64 {
        let generations = self.generations[first..self.minted.min(first + 64)].iter().enumerate();
        generations.fold(0, |word, (bit, &generation)| word | u64::from(generation % 2) << bit)
    }

    /// One more than the highest id ever used.
    #[inline(always)]
    pub fn minted(&self) -> usize {
        self.minted
    }

    pub fn minted_after(&self, count: usize) -> usize {
        self.minted + count.saturating_sub(self.free)
    }

    /// How many more ids can be handed out.
    pub fn available(&self) -> usize {
        self.free + MAX_IDS - self.minted
    }

    pub fn retired(&self, in_use: usize) -> usize {
        self.minted - self.free - in_use
    }

    /// Makes room for this many ids in all.
    pub fn reserve(&mut self, ids: usize) -> Result<(), MemoryError> {
        self.generations.grow(ids)?;
        self.ring.grow(ids)
    }

    pub fn reserved(&self) -> usize {
        self.generations.len().min(self.ring.len())
    }

    #[inline(always)]
    pub fn is_current(&self, handle: Handle) -> bool {
        self.generations.get(handle.id() as usize) == Some(&handle.generation())
    }

    #[inline(always)]
    pub fn handle(&self, id: u32) -> Option<Handle> {
        Handle::new(id, *self.generations.get(id as usize)?)
    }

    /// With no check, so that a loop which ignores the handle does not pay for it.
    ///
    /// # Safety
    /// The id must be in use.
    #[inline(always)]
    pub unsafe fn handle_in_use(&self, id: u32) -> Handle {
        // SAFETY: an id in use has been minted.
        Handle::with_odd_generation(id, unsafe { *self.generations.get_unchecked(id as usize) })
    }

    #[inline(always)]
    pub fn prefetch(&self, handle: Handle) {
        prefetch(self.generations.as_ptr().wrapping_add(handle.id() as usize));
    }

    #[inline(always)]
    fn wrap(&self, position: usize) -> usize {
        if position >= self.minted { position - self.minted } else { position }
    }

    /// # Safety
    /// An id must be free, or room for a new one must have been reserved.
    #[inline(always)]
    pub unsafe fn take(&mut self) -> Handle {
        let id = if self.free > 0 {
            // SAFETY: the head is below `minted`.
            let id = unsafe { *self.ring.get_unchecked(self.head) };
            (self.head, self.free) = (self.wrap(self.head + 1), self.free - 1);
            id
        } else {
            self.minted += 1;
            self.minted as u32 - 1
        };
        // SAFETY: the id is below `minted`.
        let generation = unsafe { self.generations.get_unchecked_mut(id as usize) };
        *generation += 1;
        Handle::with_odd_generation(id, *generation)
    }

    /// The next `count` ids, without taking them: as many as possible from the ring, into `recycled`, and the
    /// returned new ones.
    pub fn peek_many(&self, count: usize, recycled: &mut Vec<u32>) -> Range<usize> {
        recycled.clear();
        self.free_ids(count).into_iter().for_each(|ids| recycled.extend_from_slice(ids));
        self.minted..self.minted_after(count)
    }

    /// Takes the ids that [`Self::peek_many`] gave.
    pub fn take_many(&mut self, recycled: &[u32], fresh: Range<usize>) {
        (self.head, self.free) = (self.wrap(self.head + recycled.len()), self.free - recycled.len());
        self.bump(recycled);
        self.minted = fresh.end;
        self.generations[fresh].fill(1);
    }

    /// Frees an id, or retires it and returns false.
    ///
    /// # Safety
    /// The id must be in use.
    #[inline(always)]
    pub unsafe fn release(&mut self, id: u32) -> bool {
        // SAFETY: an id in use has been minted.
        let generation = unsafe { self.generations.get_unchecked_mut(id as usize) };
        *generation = generation.wrapping_add(1);
        let is_reusable = *generation != 0;
        if is_reusable {
            let tail = self.wrap(self.head + self.free);
            // SAFETY: this id was not free, so the tail is below `minted`.
            unsafe { *self.ring.get_unchecked_mut(tail) = id };
            self.free += 1;
        }
        is_reusable
    }

    /// Frees distinct ids that are in use.
    pub fn release_many(&mut self, ids: &[u32]) {
        if self.bump(ids) {
            for &id in ids {
                if self.generations[id as usize] != 0 {
                    self.push(id);
                }
            }
            return;
        }
        let tail = self.wrap(self.head + self.free);
        let (before_wrap, after_wrap) = ids.split_at(ids.len().min(self.minted - tail));
        self.ring[tail..][..before_wrap.len()].copy_from_slice(before_wrap);
        self.ring[..after_wrap.len()].copy_from_slice(after_wrap);
        self.free += ids.len();
    }

    /// Frees every id, and queues them lowest first so that a refill is as dense as a new store.
    pub fn release_all(&mut self) {
        (self.head, self.free) = (0, 0);
        for id in 0..self.minted as u32 {
            let generation = &mut self.generations[id as usize];
            *generation = generation.wrapping_add(*generation % 2);
            if *generation != 0 {
                self.push(id);
            }
        }
    }

    #[inline(always)]
    fn push(&mut self, id: u32) {
        let tail = self.wrap(self.head + self.free);
        self.ring[tail] = id;
        self.free += 1;
    }

    /// Advances the generations of distinct ids, and tells whether any wrapped.
    fn bump(&mut self, ids: &[u32]) -> bool {
        let generations = self.generations.as_atomic();
        let bump_all = |ids: &[u32]| {
            ids.iter().fold(false, |wrapped, &id| {
                let next = generations[id as usize].load(Relaxed).wrapping_add(1);
                generations[id as usize].store(next, Relaxed);
                wrapped | (next == 0)
            })
        };
        ids.par_chunks(UPDATES_PER_TASK).with_min_len(4).map(bump_all).reduce(|| false, |a, b| a | b)
    }

    pub fn committed_bytes(&self) -> usize {
        self.generations.committed_bytes() + self.ring.committed_bytes()
    }

    #[cfg(test)]
    pub fn set_generation(&mut self, id: u32, generation: u32) {
        self.generations[id as usize] = generation;
    }
}
