//! Reading every live record, with its handle.

use super::{Store, sweep};
use crate::raw::{Runs, Span};
use crate::{Handle, LayoutType, Record};

impl<T: Record, L: LayoutType> Store<T, L> {
    /// A copy of every record with its handle, in the order of their slots.
    ///
    /// `for_each`, `fold`, `sum` and their like run it as fast as [`Self::for_each`]. A `for` loop takes one record at
    /// a time.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Handle, T)> + '_ {
        Iter::new(self, 0, self.slots().live_mask(), self.len())
    }

    /// # Safety
    /// The span must be this store's, and the runs that span's.
    #[inline(always)]
    pub(super) unsafe fn fold_span<B>(
        &self,
        span: Span,
        runs: Runs,
        first: B,
        mut visit: impl FnMut(B, usize, T) -> B,
    ) -> B {
        with_static_layout!(L, span.table.mapping().layout(), |fixed| {
            // SAFETY: the table holds `T` in this layout, and `&self` keeps writers away.
            unsafe { sweep::fold(fixed, span, runs, first, &mut visit) }
        })
    }
}

pub(super) struct Iter<'a, T, L> {
    store: &'a Store<T, L>,
    /// The store's liveness, up to the end of a chunk.
    live: &'a [u64],
    word: usize,
    /// What is left of that word.
    bits: u64,
    len: usize,
}

impl<'a, T: Record, L: LayoutType> Iter<'a, T, L> {
    /// Over the `len` records from the start of a chunk to the end of `live`.
    #[inline(always)]
    pub fn new(store: &'a Store<T, L>, first_slot: usize, live: &'a [u64], len: usize) -> Self {
        Self { store, live, word: first_slot / 64, bits: live.get(first_slot / 64).copied().unwrap_or(0), len }
    }
}

impl<T: Record, L: LayoutType> Iterator for Iter<'_, T, L> {
    type Item = (Handle, T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        while self.bits == 0 {
            self.bits = *self.live.get(self.word + 1)?;
            self.word += 1;
        }
        let slot = self.word * 64 + self.bits.trailing_zeros() as usize;
        (self.bits, self.len) = (self.bits & (self.bits - 1), self.len - 1);
        // SAFETY: the slot is live.
        Some(unsafe { (self.store.raw.handle_of_live(slot), self.store.read(slot, 0)) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len, Some(self.len))
    }

    #[inline]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, mut folded: B, mut visit: F) -> B {
        let (raw, next_slot) = (&self.store.raw, self.word * 64 + self.bits.trailing_zeros() as usize);
        let chunk_slots = raw.mapping().chunk_slots();
        for span in (next_slot / chunk_slots..(self.live.len() * 64).div_ceil(chunk_slots)).map(|index| raw.span(index))
        {
            let mut runs = span.runs();
            runs.from = next_slot.saturating_sub(span.first_slot);
            // SAFETY: the span and its runs are this store's, and a loop visits only live slots.
            folded = unsafe {
                self.store.fold_span(
                    span,
                    runs,
                    folded,
                    #[inline(always)]
                    |folded, slot, record| visit(folded, (raw.handle_of_live(slot), record)),
                )
            };
        }
        folded
    }
}

impl<T: Record, L: LayoutType> ExactSizeIterator for Iter<'_, T, L> {}
