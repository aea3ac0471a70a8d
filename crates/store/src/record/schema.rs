//! A record as a list of columns. The same `const` functions make the list at compile time and at run time.

use super::{Field, Record};

const MAX_RECORD_BYTES: usize = 64 << 10;

/// The smallest part of a record that a layout may place by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ColumnInfo {
    /// Its place in the plain record.
    pub offset: usize,
    /// Its width.
    pub bytes: usize,
    /// Which of the record's own fields it is part of, in the order in which they were listed.
    pub field: usize,
    /// See [`Field::in_group`].
    pub hot_cold_group: usize,
}

impl ColumnInfo {
    pub(crate) const EMPTY: Self = Self { offset: 0, bytes: 0, field: 0, hot_cold_group: 0 };
}

/// Why a list of fields does not describe a record.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SchemaError {
    /// The record is empty or too large.
    #[error("a record must have 1 to {MAX_RECORD_BYTES} bytes, but this one has {0}")]
    Size(usize),
    /// This field overlaps another, or reaches past the record.
    #[error("the field `{0}` overlaps another or reaches past the end of the record")]
    Overlap(&'static str),
}

pub(crate) const fn count_columns(fields: &[Field]) -> usize {
    let [field, rest @ ..] = fields else { return 0 };
    if !rest.is_empty() {
        // By halves, since the compiler allows little depth.
        let (left, right) = fields.split_at(fields.len() / 2);
        return count_columns(left) + count_columns(right);
    }
    match field.nested {
        [] if field.bytes == 0 => 0,
        [] => field.bytes / field.column_bytes,
        nested => count_columns(nested),
    }
}

/// Fills `columns`, which must have room for [`count_columns`], in order of offset.
pub(crate) const fn list_columns(fields: &[Field], columns: &mut [ColumnInfo]) {
    let (mut index, mut len) = (0, 0);
    while index < fields.len() {
        len = insert_columns(&fields[index], ColumnInfo { field: index, ..ColumnInfo::EMPTY }, columns, len);
        index += 1;
    }
}

/// Adds the columns of a field of the record that starts at `outer`, and returns the new length.
const fn insert_columns(field: &Field, outer: ColumnInfo, columns: &mut [ColumnInfo], mut len: usize) -> usize {
    let hot_cold_group = if outer.hot_cold_group == 0 { field.hot_cold_group } else { outer.hot_cold_group };
    let offset = outer.offset.saturating_add(field.offset);
    let first = ColumnInfo { offset, bytes: field.column_bytes, field: outer.field, hot_cold_group };
    let mut index = 0;
    while index < field.nested.len() {
        len = insert_columns(&field.nested[index], first, columns, len);
        index += 1;
    }
    let mut done_bytes = 0;
    while field.nested.is_empty() && done_bytes < field.bytes {
        let (column, mut place) = (ColumnInfo { offset: offset.saturating_add(done_bytes), ..first }, len);
        while place > 0 && columns[place - 1].offset > column.offset {
            columns[place] = columns[place - 1];
            place -= 1;
        }
        columns[place] = column;
        (len, done_bytes) = (len + 1, done_bytes + field.column_bytes);
    }
    len
}

/// A record's columns, in order of offset. No two overlap, and only padding lies between them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schema {
    record_bytes: usize,
    columns: Vec<ColumnInfo>,
}

impl Schema {
    /// For a record type.
    pub fn of<T: Record>() -> Result<Self, SchemaError> {
        Self::new(size_of::<T>(), T::FIELDS)
    }

    pub(crate) fn new(record_bytes: usize, fields: &[Field]) -> Result<Self, SchemaError> {
        if !(1..=MAX_RECORD_BYTES).contains(&record_bytes) {
            return Err(SchemaError::Size(record_bytes));
        }
        let mut columns = vec![ColumnInfo::EMPTY; count_columns(fields)];
        list_columns(fields, &mut columns);
        let mut covered = 0;
        for column in &columns {
            if column.offset < covered || column.offset.saturating_add(column.bytes) > record_bytes {
                return Err(SchemaError::Overlap(fields[column.field].name()));
            }
            covered = column.offset + column.bytes;
        }
        if columns.is_empty() { Err(SchemaError::Size(0)) } else { Ok(Self { record_bytes, columns }) }
    }

    /// The size of the plain record, padding included.
    pub fn record_bytes(&self) -> usize {
        self.record_bytes
    }

    /// In order of offset.
    pub fn columns(&self) -> &[ColumnInfo] {
        &self.columns
    }
}
