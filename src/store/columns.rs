//! A chunk's fields as plain slices, in any layout.

use std::cell::{Ref, RefCell, RefMut};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};

use bytemuck::Pod;

use super::{Column, Record};
use crate::layout::Chunk;

/// Up to 4,096 consecutive slots of a [`Store`](crate::Store), whose fields can be borrowed as slices.
///
/// A slice is the store's own memory where the layout keeps that field contiguous: single numbers and
/// [elements](Column::element) in `Soa` and `SoaBlock`, whole fields in `SoaField`. Otherwise it is a copy, which is
/// written back when dropped.
///
/// Slices have an element for every slot, holes included. A hole holds zeroes or an old record, and writing to it
/// does no harm, so most loops need not ask [`Self::is_live`].
pub struct ChunkMut<'a, T> {
    chunk: Chunk<'a>,
    /// One for each column, so that fields can be borrowed side by side.
    borrows: Vec<RefCell<()>>,
    record: PhantomData<T>,
}

impl<'a, T: Record> ChunkMut<'a, T> {
    pub(super) fn new(chunk: Chunk<'a>, columns: usize) -> Self {
        Self { chunk, borrows: vec![RefCell::new(()); columns], record: PhantomData }
    }

    /// The length of every slice, holes included.
    pub fn slots(&self) -> usize {
        self.chunk.slots()
    }

    /// Whether element `index` of the slices belongs to a record.
    pub fn is_live(&self, index: usize) -> bool {
        self.chunk.is_live(index)
    }

    fn columns_of<V>(&self, column: Column<T, V>) -> Range<usize> {
        self.chunk.columns_of(column.bytes()).expect("only fields, and elements of short 4-byte arrays, are columns")
    }

    /// Borrows a field to read.
    ///
    /// # Panics
    /// If the field is borrowed for writing, or is an element of an array that is not split into columns.
    pub fn column<V: Pod>(&self, column: Column<T, V>) -> ColumnRef<'_, V> {
        let columns = self.columns_of(column);
        let borrows = self.borrows[columns.clone()].iter().map(RefCell::borrow).collect();
        // SAFETY: the borrows keep writers away from these columns.
        ColumnRef { values: unsafe { Values::new(&self.chunk, columns) }, _borrows: borrows }
    }

    /// Borrows a field to change.
    ///
    /// # Panics
    /// If the field is already borrowed, or is an element of an array that is not split into columns.
    pub fn column_mut<V: Pod>(&self, column: Column<T, V>) -> ColumnMut<'_, V> {
        let columns = self.columns_of(column);
        let borrows = self.borrows[columns.clone()].iter().map(RefCell::borrow_mut).collect();
        // SAFETY: the borrows keep everyone else away from these columns.
        let values = unsafe { Values::new(&self.chunk, columns.clone()) };
        ColumnMut { values, chunk: &self.chunk, columns, _borrows: borrows }
    }
}

/// A pointer rather than a reference, which would have to stay valid after its borrow flag is released.
enum Values<V> {
    InPlace(*mut [V]),
    Copied(Vec<V>),
}

impl<V: Pod> Values<V> {
    /// # Safety
    /// The caller must hold a borrow of the columns for as long as it keeps the values.
    unsafe fn new(chunk: &Chunk, columns: Range<usize>) -> Self {
        match chunk.contiguous(columns.clone()) {
            Some(values) => Self::InPlace(values),
            // SAFETY: any borrow excludes a mutable reference held by someone else.
            None => Self::Copied(unsafe { chunk.gather(columns) }),
        }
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
pub struct ColumnRef<'a, V: Pod> {
    values: Values<V>,
    _borrows: Vec<Ref<'a, ()>>,
}

impl<V: Pod> Deref for ColumnRef<'_, V> {
    type Target = [V];

    fn deref(&self) -> &[V] {
        self.values.as_slice()
    }
}

/// A field of a chunk, as a mutable slice.
pub struct ColumnMut<'a, V: Pod> {
    values: Values<V>,
    chunk: &'a Chunk<'a>,
    columns: Range<usize>,
    _borrows: Vec<RefMut<'a, ()>>,
}

impl<V: Pod> Deref for ColumnMut<'_, V> {
    type Target = [V];

    fn deref(&self) -> &[V] {
        self.values.as_slice()
    }
}

impl<V: Pod> DerefMut for ColumnMut<'_, V> {
    fn deref_mut(&mut self) -> &mut [V] {
        match &mut self.values {
            // SAFETY: this guard holds the only borrow of these columns.
            Values::InPlace(values) => unsafe { &mut **values },
            Values::Copied(values) => values,
        }
    }
}

impl<V: Pod> Drop for ColumnMut<'_, V> {
    fn drop(&mut self) {
        if let Values::Copied(values) = &self.values {
            // SAFETY: this guard still holds the only borrow of these columns.
            unsafe { self.chunk.scatter(self.columns.clone(), values) };
        }
    }
}
