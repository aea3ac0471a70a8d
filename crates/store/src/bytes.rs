//! A store for records that are described at run time, such as a struct that a user typed into a file.

use std::cell::Cell;
use std::ops::Range;

use rayon::prelude::*;

use crate::raw::{RawStore, Span, copy_small};
use crate::{Budget, Error, Handle, LANE_BYTES, Mapping, Place, Schema, SchemaError, Slots, Strategy};

/// As a [`Store`](crate::Store), with each record as its bytes. Methods panic if those are not of the schema's size.
pub struct ByteStore(RawStore);

impl ByteStore {
    /// An empty store. The schema's columns must cover every byte.
    pub fn new(schema: Schema, capacity: usize, strategy: Strategy, budget: &Budget) -> Result<Self, Error> {
        if let Some(gap) = schema.first_gap() {
            return Err(SchemaError::Gap(gap).into());
        }
        RawStore::new(schema, capacity, strategy, budget).map(Self)
    }

    /// How many records there are.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The memory taken from the system, side tables included.
    pub fn committed_bytes(&self) -> usize {
        self.0.committed_bytes()
    }

    /// Where the records lie now.
    #[inline]
    pub fn slots(&self) -> Slots<'_> {
        Slots(&self.0)
    }

    /// As [`Store::insert_many`](crate::Store::insert_many), with the records' bytes end to end.
    pub fn insert_many(&mut self, count: usize, make: impl Fn(usize, &mut [u8]) + Sync) -> Result<(), Error> {
        let record_bytes = self.0.schema.record_bytes();
        // SAFETY: the closure writes every slot of its batch.
        unsafe {
            self.0.insert_many(
                count,
                |len| vec![0; len * record_bytes],
                |buffer, batch| {
                    let records = &mut buffer[..batch.numbers.len() * record_bytes];
                    make(batch.numbers.start, records);
                    for (slot, record) in batch.slots().zip(records.chunks_exact(record_bytes)) {
                        // SAFETY: each part lies inside the record and inside a slot that the batch has to itself.
                        let write = |to, offset, len| copy_small(record.as_ptr().add(offset), to, len);
                        batch.table.each_part(slot, 0..record_bytes, write);
                    }
                },
            )
        }
    }

    /// As [`Store::latest_batch`](crate::Store::latest_batch).
    pub fn latest_batch(&self) -> impl Iterator<Item = Handle> + '_ {
        self.0.latest_batch()
    }

    /// As [`Store::mark_for_removal`](crate::Store::mark_for_removal).
    #[inline]
    pub fn mark_for_removal(&mut self, handle: Handle) {
        self.0.mark(handle);
    }

    /// As [`Store::remove_marked`](crate::Store::remove_marked).
    pub fn remove_marked(&mut self) -> usize {
        self.0.remove_marked()
    }

    /// Copies out a slot below [`Slots::count`].
    pub fn read(&self, slot: usize, record: &mut [u8]) {
        assert_eq!(record.len(), self.0.schema.record_bytes());
        // SAFETY: each part lies inside its block and inside the record, and `&self` keeps writers away.
        let (len, read) = (record.len(), |from: *mut u8, offset, len| unsafe {
            copy_small(from, record.as_mut_ptr().add(offset), len)
        });
        self.0.tables.table.each_part(slot, 0..len, read);
    }

    /// Copies adjacent columns of each slot to their place in a row of plain records, or with `write` from it.
    #[inline(never)]
    pub fn exchange(&mut self, slots: &[usize], columns: Range<usize>, rows: &[Cell<u8>], write: bool) {
        let (table, record_bytes) = (&self.0.tables.table, self.0.schema.record_bytes());
        let place = table.mapping().place_of(columns).expect("the columns are adjacent");
        let visits = slots.iter().zip(rows.chunks_exact(record_bytes)).map(|(&slot, row)| {
            let (stored, plain) = (table.locate(&place, slot), &row[place.record_offset..][..place.bytes]);
            (stored, plain.as_ptr().cast::<u8>().cast_mut())
        });
        // The shorter the loop, the more of its misses overlap, as they do in real code.
        // SAFETY: both places have these bytes; the store is exclusive, and cells may be written.
        let copy = |from, to, bytes| unsafe { copy_small(from, to, bytes) };
        match (write, place.bytes) {
            (false, LANE_BYTES) => visits.for_each(|(stored, plain)| copy(stored, plain, LANE_BYTES)),
            (true, LANE_BYTES) => visits.for_each(|(stored, plain)| copy(plain, stored, LANE_BYTES)),
            (false, bytes) => visits.for_each(|(stored, plain)| copy(stored, plain, bytes)),
            (true, bytes) => visits.for_each(|(stored, plain)| copy(plain, stored, bytes)),
        }
    }

    /// Every chunk, holes included, for rayon's threads.
    pub fn par_chunks(&mut self) -> impl IndexedParallelIterator<Item = ByteChunk<'_>> {
        let raw = &self.0;
        (0..raw.span_count()).into_par_iter().map(|index| ByteChunk(raw.span(index)))
    }
}

/// Exclusive access to consecutive slots of a [`ByteStore`].
pub struct ByteChunk<'a>(Span<'a>);

impl ByteChunk<'_> {
    /// Its place among the store's slots.
    pub fn first_slot(&self) -> usize {
        self.0.first_slot
    }

    /// A multiple of 64, holes included.
    pub fn slots(&self) -> usize {
        self.0.slots()
    }

    /// Where each column lies.
    pub fn mapping(&self) -> &Mapping {
        self.0.table.mapping()
    }

    /// Where the first slot has some adjacent columns. Slot *i* has them [`Place::distance`] further on.
    ///
    /// Those bytes of the chunk's slots may be read and written while the chunk is borrowed exclusively.
    ///
    /// # Panics
    /// Unless the columns are adjacent in this layout.
    pub fn locate(&self, columns: Range<usize>) -> (*mut u8, Place) {
        let place = self.mapping().place_of(columns).expect("the columns are adjacent");
        (self.0.table.locate(&place, self.0.first_slot), place)
    }
}
