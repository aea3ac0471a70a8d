//! The store behind `stridelab`: many records of one type, in a layout that you choose.
//!
//! Depend on `stridelab`, which re-exports what is supported and has the guide.
//!
//! A record has an *id*, fixed for its life, and a *slot*, where it lies now. Ids and their generations outlast every
//! migration. Slots, and all that is indexed by them, are rebuilt.
//!
//! The store's memory may hold uninitialised bytes, since a record may have padding. So records move only as untyped
//! bytes, and a hole is only ever read through a field that is plain data.
#![allow(unsafe_code)]
#![warn(missing_docs)]

#[macro_use]
mod layout;

mod error;
mod handle;
pub mod lanes;
mod limits;
mod raw;
mod record;
mod strategy;
mod typed;

pub use error::Error;
pub use handle::Handle;
pub use layout::fixed::{Aos, Aosoa8, Aosoa16, HotCold, LayoutType, Soa, SoaBlock, SoaField, StaticLayout, Switchable};
pub use layout::{Mapping, Place};
pub use limits::{LANE_BYTES, MAX_CHUNK_SLOTS, MAX_RECORDS};
pub use raw::{MemoryEstimate, Slots, set_bits};
pub use record::{Column, ColumnInfo, Field, Record, Schema, SchemaError, macro_support};
pub use strategy::layout::{Grouping, Layout};
pub use strategy::{BlockSize, Deletion, Strategy};
pub use stridelab_derive::Record;
pub use stridelab_memory::{Allocation, Budget, MemoryError};
pub use typed::{Chunk, ChunkMut, ColumnMut, ColumnRef, Others, RecordMut, Store, Tile};
