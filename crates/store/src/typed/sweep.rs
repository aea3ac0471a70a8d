//! Runs a plain closure over a chunk: load the record, call the closure, store the record.
//!
//! Once the closure is inlined, a column that it does not change is loaded only to be stored again, and the optimiser
//! removes both. It may do so only if it knows that the arrays do not overlap, and Rust can say that only of a
//! function's parameters. Hence a function with a parameter for each array.

use std::mem::MaybeUninit;

use super::access::{Bases, read, write};
use crate::layout::fixed::ColumnAddresses;
use crate::raw::{Runs, Span};
use crate::{Layout, Record, StaticLayout};

type ArrayBytes<'a> = &'a mut [MaybeUninit<u8>];

/// What a loop knows of the chunk that it is in.
#[derive(Clone, Copy)]
pub(super) struct Current<'a> {
    pub layout: Layout,
    pub slot: usize,
    /// While the loop runs, the chunk may be reached only through these. `None` if it goes through the table.
    pub bases: Option<&'a Bases>,
}

macro_rules! define_sweep {
    (; $($index:literal $array:ident)+) => {
        /// # Safety
        /// As for [`update`]; the arrays must be those of the span whose `runs` these are.
        #[inline]
        #[allow(clippy::too_many_arguments)]
        unsafe fn sweep_arrays<T: Record, S: StaticLayout>(
            first_slot: usize,
            runs: Runs,
            visit: &mut impl FnMut(&mut T, Current),
            $($array: ArrayBytes,)+
        ) {
            let bases: Bases = [$($array.as_mut_ptr().cast(),)+];
            ColumnAddresses::<T, S>::fold_slots(runs, (), #[inline(always)] |(), slot, at| {
                // SAFETY: the slot is live, and inside arrays that this function has to itself.
                unsafe {
                    let mut record = ColumnAddresses::<T, S>::load(&bases, at);
                    visit(&mut record, Current { layout: S::LAYOUT, slot: first_slot + slot, bases: Some(&bases) });
                    ColumnAddresses::<T, S>::store(&bases, at, record);
                }
            });
        }

        /// # Safety
        /// As for [`update`], and `T` must not be too wide to unroll.
        #[inline(always)]
        unsafe fn sweep<T: Record, S: StaticLayout>(span: Span, visit: &mut impl FnMut(&mut T, Current)) {
            // SAFETY: the arrays are disjoint, and the caller has the span's part of each to itself.
            unsafe {
                let bases = ColumnAddresses::<T, S>::bases(&span);
                let arrays = &ColumnAddresses::<T, S>::ADDRESSES.arrays;
                sweep_arrays::<T, S>(span.first_slot, span.runs(), visit, $(
                    &mut *std::ptr::slice_from_raw_parts_mut(bases[$index].cast(), span.slots() * arrays[$index].row_bytes),
                )+)
            }
        }
    };
}

with_unrolled_numbers!(define_sweep!());

/// Lets `visit` change each live record of a span. With `READS_OTHERS` it gets a copy, so that it may read any slot.
///
/// # Safety
/// The table must hold `T` at the addresses of `S`, and nothing else may touch the span meanwhile.
#[inline(always)]
pub(super) unsafe fn update<T: Record, S: StaticLayout, const READS_OTHERS: bool>(
    fixed: S,
    span: Span,
    visit: &mut impl FnMut(&mut T, Current),
) {
    let current = |slot| Current { layout: S::LAYOUT, slot: span.first_slot + slot, bases: None };
    // SAFETY: the slots are live, and the caller has them to itself. Plain records are aligned, as their block is.
    unsafe {
        if const { ColumnAddresses::<T, S>::IS_PLAIN && !READS_OTHERS } {
            let records = ColumnAddresses::<T, S>::bases(&span)[0].cast::<T>();
            for run in span.runs() {
                update_plain(
                    std::slice::from_raw_parts_mut(records.add(run.start), run.len()),
                    current(run.start),
                    visit,
                );
            }
        } else if const { ColumnAddresses::<T, S>::COLUMNS > 0 } {
            sweep::<T, S>(span, visit);
        } else {
            for current in span.runs().flatten().map(current) {
                let mut record = read::<T, T, S>(fixed, span.table, current.slot, 0);
                visit(&mut record, current);
                write::<T, T, S>(fixed, span.table, current.slot, 0, record);
            }
        }
    }
}

/// A function of its own, so that the records are known not to overlap what the closure has captured.
#[inline]
fn update_plain<T>(records: &mut [T], first: Current, visit: &mut impl FnMut(&mut T, Current)) {
    for (index, record) in records.iter_mut().enumerate() {
        visit(record, Current { slot: first.slot + index, ..first });
    }
}

/// Folds over copies of the records in `runs`, which must be live slots of the span.
///
/// # Safety
/// The table must hold `T` at the addresses of `S`, and nothing may write the span meanwhile.
#[inline(always)]
pub(super) unsafe fn fold<T: Record, S: StaticLayout, B>(
    fixed: S,
    span: Span,
    runs: Runs,
    first: B,
    visit: &mut impl FnMut(B, usize, T) -> B,
) -> B {
    // SAFETY: the slots are live, and nothing writes them.
    unsafe {
        if const { ColumnAddresses::<T, S>::COLUMNS == 0 } {
            let slots = runs.flatten().map(|slot| span.first_slot + slot);
            return slots.fold(first, |folded, slot| visit(folded, slot, read::<T, T, S>(fixed, span.table, slot, 0)));
        }
        let bases = ColumnAddresses::<T, S>::bases(&span);
        ColumnAddresses::<T, S>::fold_slots(
            runs,
            first,
            #[inline(always)]
            |folded, slot, at| visit(folded, span.first_slot + slot, ColumnAddresses::<T, S>::load(&bases, at)),
        )
    }
}
