//! A chunk's fields as plain slices of its live records, in any layout.

use std::cell::{Ref, RefCell, RefMut};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};

use super::Store;
use super::iter::Iter;
use crate::raw::{Span, copy_small};
use crate::{Column, Handle, LayoutType, Record, Switchable};

impl<T: Record, L: LayoutType> Store<T, L> {
    /// The records a chunk at a time, to read. Every chunk has a record, and chunks may be sent to other threads.
    pub fn chunks(&self) -> impl Iterator<Item = Chunk<'_, T, L>> {
        self.raw.spans().map(|span| Chunk { store: self, span })
    }

    /// The same, for loops that change whole columns.
    pub fn chunks_mut(&mut self) -> impl Iterator<Item = ChunkMut<'_, T>> + Send {
        let columns = self.raw.schema.columns().len();
        let chunk = move |span| ChunkMut {
            span,
            len: span.live_count(),
            borrows: vec![RefCell::new(()); columns],
            record: PhantomData,
        };
        self.raw.spans().map(chunk)
    }
}

/// The records among up to 4,096 consecutive slots of a [`Store`], to read.
pub struct Chunk<'a, T, L = Switchable> {
    store: &'a Store<T, L>,
    span: Span<'a>,
}

#[allow(clippy::len_without_is_empty, reason = "a chunk is never empty")]
impl<'a, T: Record, L: LayoutType> Chunk<'a, T, L> {
    /// How many records it has.
    pub fn len(&self) -> usize {
        self.span.live_count()
    }

    /// As [`Store::iter`], in the order of the slices.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Handle, T)> + use<'a, T, L> {
        let live = &self.store.slots().live_mask()[..(self.span.first_slot + self.span.slots()) / 64];
        Iter::new(self.store, self.span.first_slot, live, self.len())
    }

    /// A field of each record. [`ChunkMut`] says when that is a copy.
    pub fn column<V: Copy>(&self, column: Column<T, V>) -> ColumnRef<'a, V> {
        // SAFETY: the store is borrowed, which keeps writers away, and a column names a field.
        ColumnRef { values: unsafe { Values::new(self.span, column.bytes()) }, _borrows: Vec::new() }
    }
}

/// The records among up to 4,096 consecutive slots of a [`Store`], whose fields can be borrowed as slices.
///
/// A slice has an element for each live record, and none for a hole. It is the store's own memory if the chunk's
/// records have no hole between them and the layout keeps that field contiguous: a single number, or one element of a
/// vector, in `Soa` and `SoaBlock`; a whole field in `SoaField`. Otherwise it is a copy, which is written back when
/// dropped. So a whole `Vec3` is copied in `Soa`, which keeps x, y and z apart. [`Store::for_each`] never copies.
pub struct ChunkMut<'a, T> {
    span: Span<'a>,
    len: usize,
    /// One for each column, so that fields can be borrowed side by side.
    borrows: Vec<RefCell<()>>,
    record: PhantomData<&'a mut T>,
}

#[allow(clippy::len_without_is_empty, reason = "a chunk is never empty")]
impl<T: Record> ChunkMut<'_, T> {
    /// How many records it has, which is the length of every slice.
    pub fn len(&self) -> usize {
        self.len
    }

    /// The borrow flags of the columns that share a byte with this field.
    fn flags_of(&self, bytes: Range<usize>) -> impl Iterator<Item = &RefCell<()>> {
        let columns = self.span.table.mapping().columns.iter().zip(&self.borrows);
        columns.filter(move |(place, _)| !place.overlap(&bytes).is_empty()).map(|(_, flag)| flag)
    }

    /// Borrows a field to read.
    ///
    /// # Panics
    /// If any part of its columns is borrowed for writing.
    pub fn column<V: Copy>(&self, column: Column<T, V>) -> ColumnRef<'_, V> {
        let borrows = self.flags_of(column.bytes()).map(RefCell::borrow).collect();
        // SAFETY: the borrows keep writers away from these columns, and a column names a field.
        ColumnRef { values: unsafe { Values::new(self.span, column.bytes()) }, _borrows: borrows }
    }

    /// Borrows a field to change.
    ///
    /// # Panics
    /// If any part of its columns is already borrowed.
    pub fn column_mut<V: Copy>(&self, column: Column<T, V>) -> ColumnMut<'_, V> {
        let borrows = self.flags_of(column.bytes()).map(RefCell::borrow_mut).collect();
        // SAFETY: the borrows keep everyone else away from these columns, and a column names a field.
        let values = unsafe { Values::new(self.span, column.bytes()) };
        ColumnMut { values, span: self.span, bytes: column.bytes(), _borrows: borrows }
    }
}

/// Calls `copy(address, offset in an array of fields, length)` for the parts of a field of the span's live records.
#[inline(always)]
fn each_part(span: Span, bytes: Range<usize>, copy: impl Fn(*mut u8, usize, usize)) {
    for piece in span.table.mapping().pieces.iter().filter(|piece| !piece.overlap(&bytes).is_empty()) {
        let (part, width, mut rank) = (piece.overlap(&bytes), bytes.len(), 0);
        let first = span.table.locate(piece, span.first_slot).wrapping_add(part.start - piece.record_offset);
        // A field that is exactly the piece lies in a tile as it does in the array.
        let together = match (part.len() == width && piece.bytes == width, piece.is_contiguous()) {
            (false, _) => 1,
            (true, false) => 1 << piece.tile_shift,
            (true, true) => crate::MAX_CHUNK_SLOTS,
        };
        for mut run in span.runs() {
            while !run.is_empty() {
                let count = run.len().min(together - (run.start & (together - 1)));
                copy(
                    first.wrapping_add(piece.distance(run.start)),
                    rank * width + part.start - bytes.start,
                    count * part.len(),
                );
                (run.start, rank) = (run.start + count, rank + count);
            }
        }
    }
}

/// A pointer rather than a reference, which would have to stay valid after its borrow flag is released.
enum Values<V> {
    InPlace(*mut [V]),
    Copied(Vec<V>),
}

impl<V: Copy> Values<V> {
    /// # Safety
    /// Each record must have a `V` at `bytes`. No one else may write them for as long as the caller keeps the values.
    unsafe fn new(span: Span, bytes: Range<usize>) -> Self {
        if let Some(values) = Self::in_place(span, &bytes) {
            return Self::InPlace(values);
        }
        let mut values = Vec::<V>::with_capacity(span.live_count());
        let to = values.as_mut_ptr().cast::<u8>();
        // SAFETY: the parts lie in live slots, and cover all of the values but their padding.
        unsafe {
            each_part(span, bytes, |from, offset, len| copy_small(from, to.add(offset), len));
            values.set_len(span.live_count());
        }
        Self::Copied(values)
    }

    /// The span's own memory, if it holds this field of its records as an aligned array.
    fn in_place(span: Span, bytes: &Range<usize>) -> Option<*mut [V]> {
        let mut pieces = span.table.mapping().pieces.iter();
        let piece =
            pieces.find(|it| (it.record_offset, it.bytes) == (bytes.start, bytes.len()) && it.is_contiguous())?;
        let mut runs = span.runs();
        let run = runs.next().filter(|_| runs.next().is_none())?;
        let start = span.table.locate(piece, span.first_slot + run.start).cast::<V>();
        start.is_aligned().then(|| std::ptr::slice_from_raw_parts_mut(start, run.len()))
    }

    fn as_slice(&self) -> &[V] {
        match self {
            // SAFETY: the guard that owns this value holds the borrow of these columns.
            Self::InPlace(values) => unsafe { &**values },
            Self::Copied(values) => values,
        }
    }
}

/// A field of a chunk, as a slice.
pub struct ColumnRef<'a, V: Copy> {
    values: Values<V>,
    _borrows: Vec<Ref<'a, ()>>,
}

impl<V: Copy> Deref for ColumnRef<'_, V> {
    type Target = [V];

    fn deref(&self) -> &[V] {
        self.values.as_slice()
    }
}

/// A field of a chunk, as a mutable slice.
pub struct ColumnMut<'a, V: Copy> {
    values: Values<V>,
    span: Span<'a>,
    bytes: Range<usize>,
    _borrows: Vec<RefMut<'a, ()>>,
}

impl<V: Copy> Deref for ColumnMut<'_, V> {
    type Target = [V];

    fn deref(&self) -> &[V] {
        self.values.as_slice()
    }
}

impl<V: Copy> DerefMut for ColumnMut<'_, V> {
    fn deref_mut(&mut self) -> &mut [V] {
        match &mut self.values {
            // SAFETY: this guard holds the only borrow of these columns.
            Values::InPlace(values) => unsafe { &mut **values },
            Values::Copied(values) => values,
        }
    }
}

impl<V: Copy> Drop for ColumnMut<'_, V> {
    fn drop(&mut self) {
        if let Values::Copied(values) = &self.values {
            let from = values.as_ptr().cast::<u8>();
            // SAFETY: this guard still holds the only borrow of these columns, and has a value for each record.
            each_part(self.span, self.bytes.clone(), |to, offset, len| unsafe {
                copy_small(from.add(offset), to, len)
            });
        }
    }
}
