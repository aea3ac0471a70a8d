//! Plain closures over every live record.

use rayon::prelude::*;

use super::sweep::{self, Current};
use super::{Others, Store};
use crate::raw::{RawStore, Span};
use crate::{Handle, LayoutType, MAX_CHUNK_SLOTS, Record};

impl<T: Record, L: LayoutType> Store<T, L> {
    /// # Safety
    /// The span must be this store's, and nothing else may touch it meanwhile.
    #[inline(always)]
    unsafe fn update_span<const READS_OTHERS: bool>(span: Span, visit: &mut impl FnMut(&mut T, Current)) {
        with_static_layout!(L, span.table.mapping().layout(), |fixed| {
            // SAFETY: the table holds `T` in this layout.
            unsafe { sweep::update::<T, _, READS_OTHERS>(fixed, span, visit) }
        })
    }

    /// # Safety
    /// `raw` must be this store's, and borrowed from it exclusively.
    #[inline(always)]
    unsafe fn update_all<const READS_OTHERS: bool>(raw: &RawStore, mut visit: impl FnMut(&mut T, Current)) {
        for index in 0..raw.span_count() {
            // SAFETY: the caller has the whole store to itself.
            unsafe { Self::update_span::<READS_OTHERS>(raw.span(index), &mut visit) }
        }
    }

    /// Calls `change` on every record, in the order of their slots.
    ///
    /// Where the closure is inlined, only the columns that it uses are touched, and the loop is vectorised as one
    /// written for the layout would be. A function that takes the record and is not inlined makes it copy the whole.
    #[inline]
    pub fn for_each(&mut self, mut change: impl FnMut(&mut T)) {
        // SAFETY: `&mut self` keeps everyone else away.
        unsafe {
            Self::update_all::<false>(
                &self.raw,
                #[inline(always)]
                |record, _| change(record),
            )
        }
    }

    /// [`Self::for_each`], with each record's handle.
    #[inline]
    pub fn for_each_with_handle(&mut self, mut change: impl FnMut(Handle, &mut T)) {
        let raw = &self.raw;
        // SAFETY: `&mut self` keeps everyone else away, and a loop visits only live slots.
        unsafe {
            Self::update_all::<false>(
                raw,
                #[inline(always)]
                |record, current| change(raw.handle_of_live(current.slot), record),
            );
        }
    }

    /// [`Self::for_each`], while reading other records through their handles.
    ///
    /// Records that the loop has passed show their changes. The current one shows as it was before this call.
    #[inline]
    pub fn for_each_with_others(&mut self, mut change: impl FnMut(&mut T, Others<T, L>)) {
        let store = &*self;
        // SAFETY: `&mut self` keeps everyone else away, and `Others` reads this chunk only as `current` allows.
        unsafe {
            Self::update_all::<true>(
                &store.raw,
                #[inline(always)]
                |record, current| change(record, Others::new(store, current)),
            );
        }
    }

    /// [`Self::for_each`] on rayon's threads, in no particular order.
    pub fn par_for_each(&mut self, change: impl Fn(&mut T) + Sync)
    where
        T: Send,
    {
        let raw = &self.raw;
        (0..raw.span_count()).into_par_iter().for_each(|index| {
            // SAFETY: `&mut self` keeps everyone else away, and each span goes to one task.
            unsafe { Self::update_span::<false>(raw.span(index), &mut |record, _| change(record)) }
        });
    }

    /// Removes every record for which `keep` is false. Under [`Shift`](crate::Deletion::Shift) they share one
    /// compaction. If `keep` panics, none is removed.
    #[inline]
    pub fn retain(&mut self, mut keep: impl FnMut(Handle, &T) -> bool) {
        let mut doomed = std::mem::take(&mut self.raw.doomed);
        doomed.clear();
        // A byte for each slot, so that the loop has no branch and can be vectorised.
        let mut drops = [0u8; MAX_CHUNK_SLOTS];
        for span in self.raw.spans() {
            let drops = &mut drops[..span.slots()];
            // SAFETY: the span and its runs are this store's, and a loop visits only the live slots of its span.
            unsafe {
                self.fold_span(
                    span,
                    span.runs(),
                    (),
                    #[inline(always)]
                    |(), slot, record| {
                        let is_kept = keep(self.raw.handle_of_live(slot), &record);
                        *drops.get_unchecked_mut(slot - span.first_slot) = u8::from(!is_kept);
                    },
                );
            }
            for (first, eight) in (span.first_slot..).step_by(8).zip(drops.as_chunks_mut::<8>().0) {
                let mut bits = u64::from_le_bytes(std::mem::take(eight));
                while bits != 0 {
                    doomed.push(first as u32 + bits.trailing_zeros() / 8);
                    bits &= bits - 1;
                }
            }
        }
        self.raw.doomed = doomed;
        self.raw.remove_doomed();
    }
}
