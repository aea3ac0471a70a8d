//! Where column *c* of slot *i* lives, and the views through which passes reach it.
//!
//! A [`Schema`] cuts a record into columns. A [`Layout`] parts the columns into groups, each with its own memory,
//! and tiles each group; the result is a [`Mapping`]. A table joins a mapping to memory, and is worked on a
//! [`Chunk`] at a time.
#![allow(unsafe_code)]

mod bitmap;
mod chunk;
mod gather;
mod mapping;
mod rules;
mod schema;
#[cfg(feature = "sim")]
mod span;
#[cfg(feature = "cli")]
mod strided;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use bitmap::{Bitmap, set_bits};
pub use chunk::Chunk;
#[cfg(feature = "sim")]
pub(crate) use chunk::Marks;
pub use mapping::{Access, Mapping, Tiling};
pub use rules::Layout;
pub use schema::{ColumnInfo, Field, Schema, SchemaError};
#[cfg(feature = "sim")]
pub(crate) use span::{Pattern, Scratch, Span, View, pattern};
pub(crate) use table::Table;
#[cfg(feature = "cli")]
pub(crate) use {
    rules::{Grouping, Tile},
    schema::is_split_into_lanes,
    strided::{MOST_STRIP_VECTORS, Strided, Use, strip_slots, strip_vectors},
};

/// Columns of this width are loaded as SIMD lanes; others are opaque bytes.
pub const LANE_BYTES: usize = 4;
