//! A record as a list of columns, known only at run time.

use super::LANE_BYTES;

/// A longer array stays in one piece: a column per element would scatter it for no gain.
const MOST_LANES_IN_A_FIELD: usize = 16;
const MOST_RECORD_BYTES: usize = 64 << 10;

pub(crate) const fn is_split_into_lanes(bytes: usize, align: usize) -> bool {
    align == LANE_BYTES && bytes <= MOST_LANES_IN_A_FIELD * LANE_BYTES
}

/// One field of a record. [`record!`](crate::record) makes these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    name: &'static str,
    offset: usize,
    bytes: usize,
    lanes: bool,
    /// Fields of one warmth share memory under `HotCold`.
    warmth: usize,
}

impl Field {
    /// A field of type `V`, `offset` bytes into its record.
    ///
    /// If `V` is aligned to four bytes and at most 64 long, each four bytes of it become a column. Any other type
    /// is one column.
    pub const fn of<V>(name: &'static str, offset: usize) -> Self {
        Self::shaped(name, offset, size_of::<V>(), align_of::<V>(), 0)
    }

    pub(crate) const fn shaped(name: &'static str, offset: usize, bytes: usize, align: usize, warmth: usize) -> Self {
        Self { name, offset, bytes, lanes: is_split_into_lanes(bytes, align), warmth }
    }

    /// Marks the field as rarely used, for [`Layout::HotCold`](crate::Layout::HotCold).
    pub const fn cold(self) -> Self {
        Self { warmth: 1, ..self }
    }

    /// The field's name.
    pub const fn name(&self) -> &'static str {
        self.name
    }
}

/// The smallest part of a record that a layout may place by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ColumnInfo {
    /// Its place in the plain record.
    pub offset: usize,
    pub bytes: usize,
    /// An index into [`Schema::fields`].
    pub field: usize,
    pub warmth: usize,
}

/// Why a list of fields does not describe a record.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SchemaError {
    /// The record is empty or too large.
    #[error("a record must have 1 to {MOST_RECORD_BYTES} bytes, but this one has {0}")]
    Size(usize),
    /// This field overlaps another, or reaches past the record.
    #[error("the field `{0}` overlaps another or reaches past the end of the record")]
    Overlap(&'static str),
    /// No field covers the byte at this offset.
    #[error("no field covers byte {0} of the record; list every field")]
    Gap(usize),
}

/// Columns in record order, which cover every byte of the record exactly once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schema {
    record_bytes: usize,
    fields: Vec<Field>,
    columns: Vec<ColumnInfo>,
}

impl Schema {
    pub fn new(record_bytes: usize, fields: &[Field]) -> Result<Self, SchemaError> {
        if !(1..=MOST_RECORD_BYTES).contains(&record_bytes) {
            return Err(SchemaError::Size(record_bytes));
        }
        let mut fields: Vec<Field> = fields.iter().copied().filter(|field| field.bytes > 0).collect();
        fields.sort_by_key(|field| field.offset);
        let mut columns = Vec::new();
        let mut covered = 0;
        for (index, field) in fields.iter().enumerate() {
            if field.offset < covered || field.offset.saturating_add(field.bytes) > record_bytes {
                return Err(SchemaError::Overlap(field.name));
            }
            if field.offset > covered {
                return Err(SchemaError::Gap(covered));
            }
            covered += field.bytes;
            let bytes = if field.lanes { LANE_BYTES } else { field.bytes };
            let offsets = (field.offset..covered).step_by(bytes);
            columns.extend(offsets.map(|offset| ColumnInfo { offset, bytes, field: index, warmth: field.warmth }));
        }
        if covered < record_bytes {
            return Err(SchemaError::Gap(covered));
        }
        Ok(Self { record_bytes, fields, columns })
    }

    pub fn record_bytes(&self) -> usize {
        self.record_bytes
    }

    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    pub fn columns(&self) -> &[ColumnInfo] {
        &self.columns
    }
}
