//! What a store can refuse.

use stridelab_memory::MemoryError;

use crate::{MAX_RECORDS, SchemaError};

/// Why a store refused. Whatever it held before is unchanged.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The store already holds as many records as its capacity, which is given.
    #[error("the store is full: its capacity is {0} records")]
    Full(usize),
    /// More records were asked for than a handle can number.
    #[error("a capacity of {0} records is past the limit of {MAX_RECORDS}")]
    Capacity(usize),
    /// This text or number is no [`BlockSize`](crate::BlockSize).
    #[error("`{0}` is not a block size from 16KiB to 2MiB")]
    BlockSize(String),
    /// The list for [`Store::reorder`](crate::Store::reorder) has this slot twice, lacks it, or names it though it is
    /// no record's.
    #[error("an order must list each record's slot once, and no other; slot {0} breaks that")]
    Order(usize),
    /// The [`Record`](trait@crate::Record) implementation is wrong.
    #[error(transparent)]
    Schema(#[from] SchemaError),
    /// There was not enough memory.
    #[error(transparent)]
    Memory(#[from] MemoryError),
}
