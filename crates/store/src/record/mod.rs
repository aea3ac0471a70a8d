//! Describing a user's struct to the store.

mod column;
mod field;
pub mod macro_support;
mod schema;

pub use self::column::Column;
pub use self::field::Field;
pub use self::schema::{ColumnInfo, Schema, SchemaError};
pub(crate) use self::schema::{count_columns, list_columns};

/// A type that a [`Store`](crate::Store) can take apart. Get it with [`#[derive(Record)]`](macro@crate::Record).
///
/// # Safety
/// Every byte outside `FIELDS` must be padding, and the type must be `Send`, since chunks go to other threads. The
/// store checks the rest.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a record",
    note = "add `#[derive(Clone, Copy, Record)]` to the struct"
)]
pub unsafe trait Record: Copy + 'static {
    /// Every field, in any order.
    const FIELDS: &'static [Field];
}
