//! The bulk array: insertion, removal, weak handles and live migration.
//!
//! [`RawStore`] does the work on untyped records; [`Store`] is its typed face. A record has an *id*, fixed for its
//! life, and a *slot*, where it lies now. Ids and their generations outlast every migration. Slots, and all that is
//! indexed by them, are rebuilt.
#![allow(unsafe_code)]

mod batch;
mod columns;
mod deletion;
mod error;
mod estimate;
mod handle;
mod ids;
mod migration;
mod raw;
mod record;
mod slots;
mod strategy;
#[cfg(test)]
mod tests;
mod typed;

pub use columns::{ChunkMut, ColumnMut, ColumnRef};
pub use error::Error;
pub use estimate::MemoryEstimate;
pub use handle::Handle;
pub use raw::{MOST_RECORDS, RawStore};
pub use record::{Column, Record, field_of};
pub use strategy::{BlockSize, Deletion, Strategy};
pub use typed::Store;
