//! The unit of work: a few thousand consecutive slots inside one block, with their liveness.
//!
//! This is where layout, allocation and deletion meet. Past this point a pass sees only addresses, strides and
//! bits, whatever strategies made them.

use std::ops::Range;

use rayon::prelude::*;

use super::bitmap::next_run;
use super::{Mapping, Table};

/// Exclusive access to consecutive slots.
pub struct Chunk<'a> {
    pub(super) table: &'a Table,
    pub(super) first_slot: usize,
    pub(crate) marks: Marks<'a>,
}

/// Which slots of a chunk hold a record, and which of those are flagged for removal.
pub struct Marks<'a> {
    live: &'a [u64],
    flagged: &'a mut [u64],
}

impl Table {
    /// Cuts the slots that the two bitmaps cover into chunks.
    pub fn chunks<'a>(
        &'a mut self,
        live: &'a [u64],
        flagged: &'a mut [u64],
    ) -> impl ExactSizeIterator<Item = Chunk<'a>> + Send {
        let (table, words) = (&*self, self.mapping().chunk_slots() / 64);
        live.chunks(words).zip(flagged.chunks_mut(words)).enumerate().map(move |marks| table.chunk(marks))
    }

    /// [`Self::chunks`] for the current thread pool.
    pub fn par_chunks<'a>(
        &'a mut self,
        live: &'a [u64],
        flagged: &'a mut [u64],
    ) -> impl IndexedParallelIterator<Item = Chunk<'a>> {
        let (table, words) = (&*self, self.mapping().chunk_slots() / 64);
        live.par_chunks(words).zip(flagged.par_chunks_mut(words)).enumerate().map(move |marks| table.chunk(marks))
    }

    /// Private, because only the callers above, which hold `&mut self`, know that chunks do not overlap.
    fn chunk<'a>(&'a self, (index, (live, flagged)): (usize, (&'a [u64], &'a mut [u64]))) -> Chunk<'a> {
        Chunk { table: self, first_slot: index * self.mapping().chunk_slots(), marks: Marks { live, flagged } }
    }
}

impl Chunk<'_> {
    pub fn first_slot(&self) -> usize {
        self.first_slot
    }

    /// A multiple of 64, holes included.
    #[inline(always)]
    pub fn slots(&self) -> usize {
        self.marks.live.len() * 64
    }

    #[inline(always)]
    pub fn mapping(&self) -> &Mapping {
        self.table.mapping()
    }

    pub fn is_live(&self, slot: usize) -> bool {
        self.marks.live.get(slot / 64).is_some_and(|word| word >> (slot % 64) & 1 == 1)
    }

    /// Whether every slot is a hole.
    pub fn is_vacant(&self) -> bool {
        self.marks.live.iter().all(|&word| word == 0)
    }
}

#[cfg_attr(not(feature = "sim"), allow(dead_code, reason = "only the particle passes work on lanes"))]
impl Marks<'_> {
    /// The next stretch of `within` in which every aligned `group` of slots (8 or 16) holds a record.
    #[inline(always)]
    pub(crate) fn next_run(&self, within: Range<usize>, group: usize) -> Option<Range<usize>> {
        next_run(&self.live[..within.end / 64], within.start, group)
    }

    /// Bit *i* tells whether `slot + i` is live and not flagged, up to the next multiple of 64.
    #[inline(always)]
    pub(crate) fn surviving(&self, slot: usize) -> u32 {
        ((self.live[slot / 64] & !self.flagged[slot / 64]) >> (slot % 64)) as u32
    }

    /// Flags `slot + i` for each bit *i* of `lanes` at which there is a record.
    #[inline(always)]
    pub(crate) fn flag(&mut self, slot: usize, lanes: u32) {
        self.flagged[slot / 64] |= u64::from(lanes) << (slot % 64) & self.live[slot / 64];
    }
}
