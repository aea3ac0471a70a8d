//! Naming one field of a record.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

/// Names a field of type `V` in the record `T`. Made by [`column_of!`](crate::column_of).
pub struct Column<T, V> {
    offset: usize,
    types: PhantomData<Exactly<(T, V)>>,
}

/// Invariant, or a field could be read or written as a type with another lifetime.
type Exactly<T> = fn(T) -> T;

impl<T, V> Column<T, V> {
    /// # Safety
    /// Every `T` must hold a `V` at `offset`.
    pub(super) const unsafe fn at(offset: usize) -> Self {
        Self { offset, types: PhantomData }
    }

    #[inline(always)]
    pub(crate) const fn bytes(self) -> Range<usize> {
        self.offset..self.offset + size_of::<V>()
    }
}

impl<T, V, const N: usize> Column<T, [V; N]> {
    /// One element of an array field, such as the `x` of a position.
    ///
    /// # Panics
    /// If `index` is past the end of the array.
    #[inline(always)]
    pub const fn element(self, index: usize) -> Column<T, V> {
        assert!(index < N, "the array has no such element");
        // SAFETY: the array is inside the record, and the element inside the array.
        unsafe { Column::at(self.offset + index * size_of::<V>()) }
    }
}

impl<T, V> Clone for Column<T, V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, V> Copy for Column<T, V> {}

impl<T, V> fmt::Debug for Column<T, V> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Column").field(&self.bytes()).finish()
    }
}

/// The [`Column`] of a record's field: `column_of!(Unit, health)`, or `column_of!(Unit, position.x)`.
#[macro_export]
macro_rules! column_of {
    ($record:ty, $($field:tt).+) => {{
        // The reference refuses a union's field. The pointer is mutable, so it has exactly the field's type.
        let select = |record: &mut $record| {
            _ = &record.$($field).+;
            &raw mut record.$($field).+
        };
        let offset = ::core::mem::offset_of!($record, $($field).+);
        // SAFETY: the type and the offset are those of one field, which is visible here.
        unsafe { $crate::macro_support::column_at::<_, _>(select, offset) }
    }};
}
