//! Reading other records in the middle of a loop that changes them.

use std::mem::MaybeUninit;

use super::Store;
use super::access::{Arrays, Bases};
use super::sweep::Current;
use crate::layout::TileLane;
use crate::layout::fixed::ColumnAddresses;
use crate::{Column, Handle, LayoutType, Record, StaticLayout, Switchable};

/// The rest of the store, inside [`Store::for_each_with_others`].
#[derive(Clone, Copy)]
pub struct Others<'a, T, L = Switchable> {
    store: &'a Store<T, L>,
    current: Current<'a>,
}

/// The loop's own arrays for a slot of its chunk, which it has borrowed, and otherwise those of the slot's block.
#[derive(Clone, Copy)]
struct Either<'a> {
    is_in_chunk: bool,
    chunk: &'a Bases,
    block: &'a [*mut u8],
}

impl Arrays for Either<'_> {
    #[inline(always)]
    unsafe fn address(self, array: usize, offset: usize) -> *mut u8 {
        std::hint::select_unpredictable(self.is_in_chunk, self.chunk[array], self.block[array]).wrapping_add(offset)
    }
}

impl<'a, T: Record, L: LayoutType> Others<'a, T, L> {
    /// # Safety
    /// `current` must come from a loop over `store` that works on a copy of each record.
    #[inline(always)]
    pub(super) unsafe fn new(store: &'a Store<T, L>, current: Current<'a>) -> Self {
        Self { store, current }
    }

    /// The handle of the record that the loop is at.
    #[inline(always)]
    pub fn own_handle(&self) -> Handle {
        // SAFETY: a loop visits only live slots.
        unsafe { self.store.raw.handle_of_live(self.current.slot) }
    }

    /// As [`Store::contains`].
    #[inline(always)]
    pub fn contains(&self, handle: Handle) -> bool {
        self.store.contains(handle)
    }

    /// As [`Store::get`].
    #[inline(always)]
    pub fn get(&self, handle: Handle) -> Option<T> {
        // SAFETY: a record lies at its own start.
        unsafe { self.read(handle, 0) }
    }

    /// As [`Store::get_field`].
    #[inline(always)]
    pub fn get_field<V: Copy>(&self, handle: Handle, column: Column<T, V>) -> Option<V> {
        // SAFETY: a column names a field.
        unsafe { self.read(handle, column.bytes().start) }
    }

    /// # Safety
    /// Every `T` must have a `V` at `offset`.
    #[inline(always)]
    unsafe fn read<V>(&self, handle: Handle, offset: usize) -> Option<V> {
        let slot = self.store.raw.slot_of(handle)?;
        // SAFETY: the slot is live and the layout is the loop's. The loop writes only between calls of its closure.
        Some(unsafe {
            match self.current.bases {
                Some(chunk) => {
                    with_static_layout!(L, self.current.layout, |fixed| self.read_beside(fixed, chunk, slot, offset))
                }
                None => self.store.read(slot, offset),
            }
        })
    }

    #[inline(always)]
    unsafe fn read_beside<V, S: StaticLayout>(&self, _: S, chunk: &Bases, slot: usize, offset: usize) -> V {
        let table = &self.store.raw.tables.table;
        let (chunk_slots, mut value) = (table.mapping().chunk_slots(), MaybeUninit::<V>::uninit());
        let is_in_chunk = (slot ^ self.current.slot) < chunk_slots;
        // SAFETY: a loop has bases only for a record that is unrolled; the caller vouches for the slot and the field.
        unsafe {
            let block = table.block_of(slot, ColumnAddresses::<T, S>::ARRAYS);
            let at = TileLane::of(
                if is_in_chunk { slot & (chunk_slots - 1) } else { slot },
                ColumnAddresses::<T, S>::TILE_SHIFT,
            );
            let (arrays, bytes) = (Either { is_in_chunk, chunk, block }, offset..offset + size_of::<V>());
            ColumnAddresses::<T, S>::copy_columns::<false>(arrays, at, bytes, value.as_mut_ptr().cast());
            value.assume_init()
        }
    }
}
