//! The side table that all deletions share: each id's generation, and the ring of free ids.
//!
//! A generation is odd while its id is in use. An id whose generation would wrap is retired: it stays even and out
//! of the ring for ever. New ids are minted only while the ring is empty, so the ring can grow without moving.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::Handle;
use super::estimate::side_table_len;
use crate::layout::Schema;
use crate::memory::{Budget, Buffer, MemoryError};

/// Fewer scattered updates than this are not worth a task.
pub(super) const UPDATES_A_TASK: usize = 1024;

pub(super) struct Ids {
    generations: Buffer<u32>,
    /// First in, first out over `..minted`. An array, not links, so that a batch is a slice and no pointer chase.
    ring: Buffer<u32>,
    head: usize,
    free: usize,
    minted: usize,
    pub capacity: usize,
}

impl Ids {
    pub fn new(schema: &Schema, capacity: usize, budget: &Budget) -> Self {
        let expected = side_table_len(schema, capacity, budget);
        let [generations, ring] = std::array::from_fn(|_| Buffer::new(expected, budget));
        Self { generations, ring, head: 0, free: 0, minted: 0, capacity }
    }

    pub fn duplicate(&self, schema: &Schema, budget: &Budget) -> Result<Self, MemoryError> {
        let mut copy =
            Self { head: self.head, free: self.free, minted: self.minted, ..Self::new(schema, self.capacity, budget) };
        copy.reserve(0)?;
        copy.generations[..self.minted].copy_from_slice(&self.generations[..self.minted]);
        copy.ring[..self.minted].copy_from_slice(&self.ring[..self.minted]);
        Ok(copy)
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

    /// How many more ids can be handed out.
    #[inline]
    pub fn vacancies(&self) -> usize {
        self.free + self.capacity - self.minted
    }

    #[inline]
    pub fn minted_after(&self, count: usize) -> usize {
        self.minted + count.saturating_sub(self.free)
    }

    /// Makes sure that the next `count` ids can be taken.
    #[inline]
    pub fn reserve(&mut self, count: usize) -> Result<(), MemoryError> {
        let minted = self.minted_after(count);
        self.generations.grow(minted)?;
        self.ring.grow(minted)
    }

    #[inline(always)]
    pub fn is_current(&self, handle: Handle) -> bool {
        self.generations.get(handle.id() as usize) == Some(&handle.generation())
    }

    #[inline(always)]
    pub fn handle(&self, id: usize) -> Option<Handle> {
        Handle::new(id as u32, *self.generations.get(id)?)
    }

    #[inline(always)]
    pub fn prefetch(&self, handle: Handle) {
        crate::memory::prefetch(self.generations.as_ptr().wrapping_add(handle.id() as usize));
    }

    #[inline(always)]
    fn wrap(&self, position: usize) -> usize {
        if position >= self.minted { position - self.minted } else { position }
    }

    #[inline]
    pub fn take(&mut self) -> Handle {
        let id = if self.free > 0 {
            let id = self.ring[self.head];
            (self.head, self.free) = (self.wrap(self.head + 1), self.free - 1);
            id as usize
        } else {
            self.minted += 1;
            self.minted - 1
        };
        self.generations[id] += 1;
        self.handle(id).expect("a free id has an even generation")
    }

    /// Takes `count` ids: as many as possible from the ring, into `recycled`, and the returned new ones.
    pub fn take_many(&mut self, count: usize, recycled: &mut Vec<u32>) -> Range<usize> {
        let reused = count.min(self.free);
        let before_wrap = reused.min(self.minted - self.head);
        recycled.clear();
        recycled.extend_from_slice(&self.ring[self.head..][..before_wrap]);
        recycled.extend_from_slice(&self.ring[..reused - before_wrap]);
        (self.head, self.free) = (self.wrap(self.head + reused), self.free - reused);
        self.bump(recycled);

        let fresh = self.minted..self.minted + count - reused;
        self.minted = fresh.end;
        self.generations[fresh.clone()].fill(1);
        fresh
    }

    #[inline]
    pub fn release(&mut self, id: u32) {
        let generation = &mut self.generations[id as usize];
        *generation = generation.wrapping_add(1);
        if *generation != 0 {
            self.push(id);
        }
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
            match self.generations[id as usize] {
                0 => {}
                generation if generation % 2 == 1 => self.release(id),
                _ => self.push(id),
            }
        }
    }

    #[inline]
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
        ids.par_chunks(UPDATES_A_TASK).map(bump_all).reduce(|| false, |a, b| a | b)
    }

    pub fn committed_bytes(&self) -> usize {
        self.generations.committed_bytes() + self.ring.committed_bytes()
    }

    #[cfg(test)]
    pub fn set_generation(&mut self, id: u32, generation: u32) {
        self.generations[id as usize] = generation;
    }
}
