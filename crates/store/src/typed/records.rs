//! Records going in and out, one at a time through a handle or many at once.

use std::ops::{Deref, DerefMut};

use super::Store;
use super::access::{prefetch_after, read, write};
use crate::raw::Batch;
use crate::{Column, Error, Handle, LayoutType, Record, Switchable};

impl<T: Record, L: LayoutType> Store<T, L> {
    /// # Safety
    /// The slot must hold a record or have held one, and every `T` must have a `V` at `offset`.
    #[inline(always)]
    pub(super) unsafe fn read<V>(&self, slot: usize, offset: usize) -> V {
        let table = &self.raw.tables.table;
        // SAFETY: the table holds `T` in this layout, and `&self` keeps writers away.
        with_static_layout!(L, table.mapping().layout(), |fixed| unsafe { read::<T, V, _>(fixed, table, slot, offset) })
    }

    /// # Safety
    /// As for [`Self::read`].
    #[inline(always)]
    pub(super) unsafe fn write<V: Copy>(&mut self, slot: usize, offset: usize, value: V) {
        let table = &self.raw.tables.table;
        // SAFETY: the table holds `T` in this layout, and `&mut self` keeps everyone else away.
        with_static_layout!(L, table.mapping().layout(), |fixed| unsafe {
            write::<T, V, _>(fixed, table, slot, offset, value)
        })
    }

    /// Adds a record. Fails if the store is full or memory has run out.
    #[inline(always)]
    pub fn insert(&mut self, record: T) -> Result<Handle, Error> {
        // SAFETY: the record is written below, and nothing in between can panic.
        let (handle, slot) = unsafe { self.raw.claim()? };
        let table = &self.raw.tables.table;
        // SAFETY: the table holds `T` in this layout, the slot has just become live, and `&mut self` keeps others away.
        with_static_layout!(L, table.mapping().layout(), |fixed| unsafe {
            prefetch_after::<T, _>(fixed, table, slot);
            write::<T, T, _>(fixed, table, slot, 0, record);
        });
        Ok(handle)
    }

    /// Adds `count` records, on rayon's threads. After an error or a panic it has added none.
    ///
    /// `make(first, records)` must overwrite `records` with those from number `first` on. They come in batches that
    /// stay in the cache, and hold `blank` or earlier records. [`Self::latest_batch`] has their handles.
    pub fn insert_many(&mut self, count: usize, blank: T, make: impl Fn(usize, &mut [T]) + Sync) -> Result<(), Error>
    where
        T: Send + Sync,
    {
        let fill = |buffer: &mut Vec<T>, batch: Batch| {
            let records = &mut buffer[..batch.numbers.len()];
            make(batch.numbers.start, records);
            with_static_layout!(L, batch.table.mapping().layout(), |fixed| for (slot, &record) in
                batch.slots().zip(&*records)
            {
                // SAFETY: the table holds `T` in this layout, and the batch has its slots to itself.
                unsafe { write::<T, T, _>(fixed, batch.table, slot, 0, record) }
            })
        };
        // SAFETY: `fill` writes every slot of its batch.
        unsafe { self.raw.insert_many(count, |len| vec![blank; len], fill) }
    }

    /// The handles of the latest [`Self::insert_many`], in order, if nothing has been removed since. A copy has none.
    pub fn latest_batch(&self) -> impl Iterator<Item = Handle> + '_ {
        self.raw.latest_batch()
    }

    /// Whether the handle's record is still there.
    #[inline]
    pub fn contains(&self, handle: Handle) -> bool {
        self.raw.ids.is_current(handle)
    }

    /// A copy of the record, or `None` if it has been removed.
    #[inline(always)]
    pub fn get(&self, handle: Handle) -> Option<T> {
        let slot = self.raw.slot_of(handle)?;
        // SAFETY: the slot is live.
        Some(unsafe { self.read(slot, 0) })
    }

    /// A copy of the record in one of the [slots](Self::slots), or `None` for a hole.
    #[inline]
    pub fn get_at(&self, slot: usize) -> Option<T> {
        let is_live = slot < self.raw.extent() && self.raw.tables.live.get(slot);
        // SAFETY: the slot is live.
        is_live.then(|| unsafe { self.read(slot, 0) })
    }

    /// The record, to change. It is a copy, which is written back whole when dropped.
    #[inline(always)]
    pub fn get_mut(&mut self, handle: Handle) -> Option<RecordMut<'_, T, L>> {
        let slot = self.raw.slot_of(handle)?;
        // SAFETY: the slot is live.
        Some(RecordMut { record: unsafe { self.read(slot, 0) }, slot, store: self })
    }

    /// Changes a record and returns what `change` does, or `None` if the record has been removed.
    #[inline]
    pub fn update<R>(&mut self, handle: Handle, change: impl FnOnce(&mut T) -> R) -> Option<R> {
        let mut stored = self.get_mut(handle)?;
        // A copy of its own, so that a panic leaves the record as it was.
        let mut record = *stored;
        let result = change(&mut record);
        *stored = record;
        Some(result)
    }

    /// One field of a record, touching no other: `units.get_field(handle, column_of!(Unit, health))`.
    #[inline(always)]
    pub fn get_field<V: Copy>(&self, handle: Handle, column: Column<T, V>) -> Option<V> {
        let slot = self.raw.slot_of(handle)?;
        // SAFETY: the slot is live, and a column names a field.
        Some(unsafe { self.read(slot, column.bytes().start) })
    }

    /// Changes one field of a record, touching no other, and returns whether the record is still there.
    #[inline(always)]
    pub fn set_field<V: Copy>(&mut self, handle: Handle, column: Column<T, V>, value: V) -> bool {
        let Some(slot) = self.raw.slot_of(handle) else { return false };
        // SAFETY: the slot is live, and a column names a field.
        unsafe { self.write(slot, column.bytes().start, value) };
        true
    }

    /// Takes a record out. Its handle will never resolve again.
    #[inline(always)]
    pub fn remove(&mut self, handle: Handle) -> Option<T> {
        if !self.raw.ids.is_current(handle) {
            return None;
        }
        // SAFETY: the id is in use, and without look-ups it is its own slot. The hole keeps the record. Reading that
        // last, and in one place, keeps this code short, so that the cache misses of successive removals overlap.
        unsafe {
            let hole = match self.raw.tables.look_ups {
                Some(_) => self.remove_through_look_ups(handle.id()),
                None => self.raw.leave_hole(handle.id(), handle.id() as usize),
            };
            Some(self.read(hole, 0))
        }
    }

    /// Returns a slot that is no longer live, and holds the record.
    ///
    /// # Safety
    /// The id must be in use.
    #[inline(never)]
    unsafe fn remove_through_look_ups(&mut self, id: u32) -> usize {
        // SAFETY: the slot is live, and each call is made under its own deletions. Closing a gap empties the last slot.
        unsafe {
            let slot = self.raw.tables.slot_of(id);
            if !self.raw.tables.is_packed {
                return self.raw.leave_hole(id, slot);
            }
            let record: T = self.read(slot, 0);
            self.raw.close_gap(slot);
            self.write(self.raw.len, 0, record);
            self.raw.len
        }
    }

    /// Marks a record for [`Self::remove_marked`]. Until then it is there like any other. A stale handle is ignored.
    #[inline]
    pub fn mark_for_removal(&mut self, handle: Handle) {
        self.raw.mark(handle);
    }

    /// Removes all the marked records at once, on rayon's threads, and returns how many there were.
    pub fn remove_marked(&mut self) -> usize {
        self.raw.remove_marked()
    }
}

/// A record that is being changed. See [`Store::get_mut`].
pub struct RecordMut<'a, T: Record, L: LayoutType = Switchable> {
    record: T,
    slot: usize,
    store: &'a mut Store<T, L>,
}

impl<T: Record, L: LayoutType> Deref for RecordMut<'_, T, L> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.record
    }
}

impl<T: Record, L: LayoutType> DerefMut for RecordMut<'_, T, L> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.record
    }
}

impl<T: Record, L: LayoutType> Drop for RecordMut<'_, T, L> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the slot was live, and the store has been borrowed since.
        unsafe { self.store.write(self.slot, 0, self.record) }
    }
}
