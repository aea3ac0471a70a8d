//! What the macros expand to. There is no need to call any of it.

use std::marker::PhantomData;

use super::{Column, Field, Record};

/// For [`column_of!`](crate::column_of).
///
/// # Safety
/// Every `T` must hold a `V` at `offset`, which the caller may read and write.
pub const unsafe fn column_at<T, V>(_select: fn(&mut T) -> *mut V, offset: usize) -> Column<T, V> {
    // SAFETY: the caller's promise is the one needed.
    unsafe { Column::at(offset) }
}

/// A field of a derived record. `nested` is [`Probe::NESTED`] of its type.
pub const fn derived_field<V>(name: &'static str, offset: usize, nested: &'static [Field]) -> Field {
    let field = Field::of::<V>(name, offset).with_nested(nested);
    // A vector of doubles splits as one of floats does. A type that is aligned further is a SIMD register already.
    if align_of::<V>() == 8 { field.split_into(8) } else { field }
}

/// `Probe::<V>::NESTED` has the fields of `V` if it is a record, and otherwise falls back to [`NotARecord`].
pub struct Probe<V>(PhantomData<V>);

impl<V: Record> Probe<V> {
    /// The fields of a record that is nested in another.
    pub const NESTED: &'static [Field] = V::FIELDS;
}

/// See [`Probe`].
pub trait NotARecord {
    /// None.
    const NESTED: &'static [Field] = &[];
}

impl<V> NotARecord for Probe<V> {}
