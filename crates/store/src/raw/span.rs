//! The unit of work: a few thousand consecutive slots inside one block, with their liveness.
//!
//! This is where layout, allocation and deletion meet. Past this point a loop sees only addresses and bits, whatever
//! strategies made them.

use std::ops::Range;

use super::{RawStore, SlotTable};

/// A chunk's slots. It grants no access by itself: its holder must know who else has the table.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub table: &'a SlotTable,
    pub first_slot: usize,
    pub live: &'a [u64],
    /// How many slots are live, if they are known to be the first ones.
    pub packed_len: Option<usize>,
}

impl<'a> Span<'a> {
    /// A multiple of 64, holes included.
    #[inline(always)]
    pub fn slots(&self) -> usize {
        self.live.len() * 64
    }

    pub fn live_count(&self) -> usize {
        self.packed_len.unwrap_or_else(|| self.live.iter().map(|word| word.count_ones() as usize).sum())
    }

    #[inline]
    pub fn is_vacant(&self) -> bool {
        self.live.iter().all(|&word| word == 0)
    }

    /// The stretches of live slots, counted from the span's first.
    #[inline(always)]
    pub fn runs(&self) -> Runs<'a> {
        Runs { live: self.live, from: 0, packed_len: self.packed_len }
    }
}

#[derive(Clone)]
pub struct Runs<'a> {
    live: &'a [u64],
    /// The slots before this one are passed over.
    pub from: usize,
    packed_len: Option<usize>,
}

impl Runs<'_> {
    /// The first bit from `from` on that is set, once all are flipped by `flip`.
    #[inline(always)]
    fn next_bit(&self, from: usize, flip: u64) -> Option<usize> {
        let mut index = from / 64;
        let mut word = (self.live.get(index)? ^ flip) & u64::MAX << (from % 64);
        while word == 0 {
            index += 1;
            word = self.live.get(index)? ^ flip;
        }
        Some(index * 64 + word.trailing_zeros() as usize)
    }
}

impl Iterator for Runs<'_> {
    type Item = Range<usize>;

    #[inline(always)]
    fn next(&mut self) -> Option<Range<usize>> {
        let run = match self.packed_len {
            Some(len) => Some(self.from..len).filter(|run| run.start < run.end)?,
            None => {
                let start = self.next_bit(self.from, 0)?;
                start..self.next_bit(start, u64::MAX).unwrap_or(self.live.len() * 64)
            }
        };
        self.from = run.end;
        Some(run)
    }
}

impl RawStore {
    #[inline]
    pub fn span_count(&self) -> usize {
        self.extent().div_ceil(self.mapping().chunk_slots())
    }

    #[inline]
    pub fn span(&self, index: usize) -> Span<'_> {
        let (extent, first_slot) = (self.extent(), index * self.mapping().chunk_slots());
        let end = extent.min(first_slot + self.mapping().chunk_slots());
        let (table, live) = (&self.tables.table, &self.tables.live.words(end)[first_slot / 64..]);
        Span { table, first_slot, live, packed_len: (self.len == extent).then(|| end - first_slot) }
    }

    /// The spans that hold a record.
    #[inline]
    pub fn spans(&self) -> impl Iterator<Item = Span<'_>> + Send {
        (0..self.span_count()).map(|index| self.span(index)).filter(|span| !span.is_vacant())
    }
}
