//! Describing a user's struct to the store.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;

use crate::layout::Field;

/// A struct that a [`Store`](crate::Store) can take apart. Implement it with [`record!`](crate::record).
///
/// The store checks that the fields cover the struct exactly, so a wrong list is an error and nothing worse.
pub trait Record: Pod {
    /// Every field, in any order.
    const FIELDS: &'static [Field];
}

/// Lets the macros name a field's type.
pub const fn field_of<T, V>(_select: fn(&T) -> &V, name: &'static str, offset: usize) -> Field {
    Field::of::<V>(name, offset)
}

/// Implements [`Record`] for a struct, given its fields. Those after `cold:` are the rarely used ones, which
/// [`Layout::HotCold`](crate::Layout::HotCold) keeps apart.
///
/// ```
/// #[repr(C)]
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// struct Unit {
///     position: [f32; 2],
///     health: f32,
///     name: [u8; 20],
/// }
/// stridelab::record!(Unit { position, health; cold: name });
/// ```
#[macro_export]
macro_rules! record {
    ($record:ty { $($hot:ident),* $(,)? $(; cold: $($cold:ident),+ $(,)?)? }) => {
        impl $crate::Record for $record {
            const FIELDS: &'static [$crate::Field] = &[
                $($crate::record!(@field $hot),)*
                $($($crate::record!(@field $cold).cold(),)+)?
            ];
        }
    };
    (@field $name:ident) => {
        $crate::store::field_of(|record: &Self| &record.$name, stringify!($name), ::core::mem::offset_of!(Self, $name))
    };
}

/// Names a field of type `V` in the record `T`, for [`ChunkMut`](crate::ChunkMut). Made by [`column_of!`](crate::column_of).
#[derive(Clone, Copy, Debug)]
pub struct Column<T, V> {
    offset: usize,
    types: PhantomData<fn(T) -> V>,
}

impl<T, V> Column<T, V> {
    #[doc(hidden)]
    pub const fn new(_select: fn(&T) -> &V, offset: usize) -> Self {
        Self { offset, types: PhantomData }
    }

    pub(super) fn bytes(&self) -> Range<usize> {
        self.offset..self.offset.saturating_add(size_of::<V>())
    }
}

impl<T, V, const N: usize> Column<T, [V; N]> {
    /// One element of an array field, such as the `x` of a position. The field must be one that
    /// [`Field::of`] splits into columns.
    ///
    /// # Panics
    /// If `index` is past the end of the array.
    pub const fn element(self, index: usize) -> Column<T, V> {
        assert!(index < N, "the array has no such element");
        Column { offset: self.offset + index * size_of::<V>(), types: PhantomData }
    }
}

/// The [`Column`] of a record's field: `column_of!(Unit, health)`.
#[macro_export]
macro_rules! column_of {
    ($record:ty, $field:ident) => {
        $crate::Column::new(|record: &$record| &record.$field, ::core::mem::offset_of!($record, $field))
    };
}
