//! Plain closures over every live record.

use rayon::prelude::*;

use super::sweep::{self, Current};
use super::{Others, Store};
use crate::raw::{RawStore, Span, set_bits};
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

    /// [`Self::for_each_with_others`], for only those records that `pick` is true of.
    ///
    /// Where few are picked, this is faster than an `if` in the closure: the test runs over a chunk first, in a loop with
    /// no branch to mispredict.
    #[inline]
    pub fn for_each_where(&mut self, mut pick: impl FnMut(&T) -> bool, mut change: impl FnMut(&mut T, Others<T, L>)) {
        let (store, mut picks) = (&*self, Picks::new());
        for span in store.raw.spans() {
            // SAFETY: as in `for_each_with_others`; the span is this store's, and only live slots are picked.
            unsafe {
                let live = picks.of(
                    store,
                    span,
                    #[inline(always)]
                    |_, record| pick(record),
                );
                Self::update_span::<true>(Span { live, packed_len: None, ..span }, &mut |record, current| {
                    change(record, Others::new(store, current))
                });
            }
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
        let mut picks = Picks::new();
        for span in self.raw.spans() {
            // SAFETY: the span is this store's.
            let dropped = unsafe {
                picks.of(
                    self,
                    span,
                    #[inline(always)]
                    |handle, record| !keep(handle, record),
                )
            };
            set_bits(dropped).for_each(|slot| doomed.push((span.first_slot + slot) as u32));
        }
        // SAFETY: spans and their bits ascend, and only live slots are picked.
        unsafe { self.raw.remove_slots(&doomed) };
        self.raw.doomed = doomed;
    }
}

/// Which records of a chunk pass a test.
struct Picks {
    /// A byte for each slot, so that the loop has no branch and can be vectorised. Zero between chunks.
    bytes: [u8; MAX_CHUNK_SLOTS],
    bits: [u64; MAX_CHUNK_SLOTS / 64],
}

impl Picks {
    #[inline(always)]
    fn new() -> Self {
        Self { bytes: [0; _], bits: [0; _] }
    }

    /// A bit for each slot of the span.
    ///
    /// # Safety
    /// The span must be the store's.
    #[inline(always)]
    unsafe fn of<T: Record, L: LayoutType>(
        &mut self,
        store: &Store<T, L>,
        span: Span,
        mut test: impl FnMut(Handle, &T) -> bool,
    ) -> &[u64] {
        let (bytes, bits) = (&mut self.bytes[..span.slots()], &mut self.bits[..span.live.len()]);
        // SAFETY: the runs are the span's, and a loop visits only the live slots of its span.
        unsafe {
            store.fold_span(
                span,
                span.runs(),
                (),
                #[inline(always)]
                |(), slot, record| {
                    let passes = test(store.raw.handle_of_live(slot), &record);
                    *bytes.get_unchecked_mut(slot - span.first_slot) = u8::from(passes);
                },
            );
        }
        for (word, bytes) in bits.iter_mut().zip(bytes.as_chunks_mut::<64>().0) {
            // The product has the lowest bit of each of eight bytes in its highest byte.
            let pack = |eight: &mut [u8; 8]| {
                u64::from_le_bytes(std::mem::take(eight)).wrapping_mul(0x0102_0408_1020_4080) >> 56
            };
            *word = bytes.as_chunks_mut().0.iter_mut().rfold(0, |word, eight| word << 8 | pack(eight));
        }
        bits
    }
}
