//! One field of a record, and how it splits into columns.

use crate::LANE_BYTES;

/// A longer array stays in one piece: a column per element would scatter it for no gain.
const MAX_COLUMNS_PER_FIELD: usize = 16;

/// One field of a record. The derive makes these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    name: &'static str,
    pub(super) offset: usize,
    pub(super) bytes: usize,
    /// The width of each of its columns, unless it is a record itself.
    pub(super) column_bytes: usize,
    /// Its own fields, if it is a record.
    pub(super) nested: &'static [Field],
    /// Fields of one group share an array under `HotCold`. The hot group is 0.
    pub(super) hot_cold_group: usize,
}

impl Field {
    /// A field of type `V`, `offset` bytes into its record.
    ///
    /// If `V` is aligned to four bytes and at most 64 long, each four bytes of it become a column. Any other type
    /// is one column.
    pub const fn of<V>(name: &'static str, offset: usize) -> Self {
        Self::sized(name, offset, size_of::<V>(), align_of::<V>())
    }

    /// The same, for a type that is known only at run time.
    pub const fn sized(name: &'static str, offset: usize, bytes: usize, align: usize) -> Self {
        let whole = Self { name, offset, bytes, column_bytes: bytes, nested: &[], hot_cold_group: 0 };
        if align == LANE_BYTES { whole.split_into(LANE_BYTES) } else { whole }
    }

    /// Makes each `column_bytes` of the field a column, as the derive does with eight for a vector of doubles. A field
    /// that this does not divide into at most 16 columns stays as it was.
    pub const fn split_into(self, column_bytes: usize) -> Self {
        let is_short = column_bytes > 0 && self.bytes / column_bytes <= MAX_COLUMNS_PER_FIELD;
        if is_short && self.bytes.is_multiple_of(column_bytes) { Self { column_bytes, ..self } } else { self }
    }

    pub(super) const fn with_nested(self, nested: &'static [Field]) -> Self {
        Self { nested, ..self }
    }

    /// Marks the field as rarely used, for [`Layout::HotCold`](crate::Layout::HotCold).
    pub const fn cold(self) -> Self {
        self.in_group(1)
    }

    /// Under [`Layout::HotCold`](crate::Layout::HotCold), fields of one group share an array. Hot is 0 and cold is 1.
    pub const fn in_group(self, hot_cold_group: usize) -> Self {
        Self { hot_cold_group, ..self }
    }

    /// The field's name.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// The bytes in each of its columns, unless it is a record itself.
    pub const fn column_bytes(&self) -> usize {
        self.column_bytes
    }
}
