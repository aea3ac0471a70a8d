//! Describing a user's struct to the store.

mod column;
mod field;
pub mod macro_support;
mod schema;

use bytemuck::Pod;

pub use self::column::Column;
pub use self::field::Field;
pub use self::schema::{ColumnInfo, Schema, SchemaError};
pub(crate) use self::schema::{count_columns, list_columns};

/// A type that a [`Store`](crate::Store) can take apart. It is the bound to use in generic code.
///
/// Get it with [`#[derive(Record)]`](macro@crate::Record). Every [`Record`](trait@Record) has it too.
///
/// # Safety
/// If `MAY_HAVE_PADDING` is true, every byte outside `STORED_FIELDS` must be padding. The type must be `Send`, or
/// else plain data, since chunks go to other threads. The store checks the rest.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a record",
    note = "add `#[derive(Clone, Copy, Record)]` to the struct"
)]
pub unsafe trait Storable: Copy + 'static {
    /// Every field, in any order.
    const STORED_FIELDS: &'static [Field];
    /// Whether the fields may leave gaps.
    const MAY_HAVE_PADDING: bool;
}

/// A struct of plain data without padding, whose fields are listed by [`record!`](crate::record) or by hand.
///
/// [`#[derive(Record)]`](macro@crate::Record) takes many more structs, and needs no list.
///
/// The store checks that the fields cover the struct exactly, so a wrong list is an error and nothing worse.
#[diagnostic::on_unimplemented(
    note = "a derived record need not be plain data, so it implements `Storable`; use that as the bound"
)]
pub trait Record: Pod {
    /// Every field, in any order.
    const FIELDS: &'static [Field];
}

// SAFETY: it claims no padding.
#[diagnostic::do_not_recommend]
unsafe impl<T: Record> Storable for T {
    const STORED_FIELDS: &'static [Field] = T::FIELDS;
    const MAY_HAVE_PADDING: bool = false;
}

/// Implements [`Record`](trait@Record) for a struct of plain data, given its fields. Those after `cold:` are the
/// rarely used ones, which [`Layout::HotCold`](crate::Layout::HotCold) keeps apart.
///
/// ```
/// #[repr(C)]
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// struct Unit {
///     position: [f32; 2],
///     health: f32,
///     name: [u8; 20],
/// }
/// # use stridelab_store as stridelab;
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
        $crate::macro_support::field_of(
            |record: &Self| &record.$name,
            stringify!($name),
            ::core::mem::offset_of!(Self, $name),
        )
    };
}
