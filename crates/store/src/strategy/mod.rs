//! The choices that a store is built to, and can migrate between.

pub(crate) mod layout;

use std::fmt;
use std::str::FromStr;

use stridelab_memory::Allocation;

use crate::{Error, Layout};

/// What becomes of the slot of a removed record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[derive(strum::Display, strum::EnumString, strum::EnumMessage, strum::VariantArray)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Deletion {
    /// The slot stays empty until it is reused: nothing moves, and sweeps pay for scattered holes.
    #[default]
    Holes,
    /// The last record fills the gap: sweeps stay dense, and a handle takes one more look-up.
    Swap,
    /// Later records move down and keep their order: one early removal moves them all.
    Shift,
}

/// The bytes of records in one block, from 16 KiB to 2 MiB.
///
/// A block holds the largest power of two of records that fits, and at least 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockSize(usize);

impl BlockSize {
    /// Fails outside 16 KiB to 2 MiB.
    pub fn new(bytes: usize) -> Result<Self, Error> {
        if (16 << 10..=2 << 20).contains(&bytes) { Ok(Self(bytes)) } else { Err(Error::BlockSize(bytes.to_string())) }
    }

    /// The size in bytes.
    pub fn bytes(self) -> usize {
        self.0
    }
}

impl Default for BlockSize {
    fn default() -> Self {
        Self(256 << 10)
    }
}

impl fmt::Display for BlockSize {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.0.trailing_zeros() {
            20.. => write!(formatter, "{}MiB", self.0 >> 20),
            10.. => write!(formatter, "{}KiB", self.0 >> 10),
            _ => write!(formatter, "{}", self.0),
        }
    }
}

impl FromStr for BlockSize {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let bytes = text.parse::<bytesize::ByteSize>().ok().and_then(|size| size.as_u64().try_into().ok());
        bytes.and_then(|bytes| Self::new(bytes).ok()).ok_or_else(|| Error::BlockSize(text.to_owned()))
    }
}

/// How a store keeps its records. Every combination works, and none changes what the store holds.
///
/// ```
/// # use stridelab_store as stridelab;
/// use stridelab::{Deletion, Layout, Strategy};
///
/// let dense_columns = Strategy::default().with_layout(Layout::Soa).with_deletion(Deletion::Swap);
/// assert_eq!(dense_columns.layout, Layout::Soa);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Strategy {
    /// How fields are arranged.
    pub layout: Layout,
    /// What removal does.
    pub deletion: Deletion,
    /// Where memory comes from.
    pub allocation: Allocation,
    /// How large a block is.
    pub block_size: BlockSize,
    /// Whether columns are staggered, so that they do not compete for the same cache sets. On by default.
    pub column_padding: bool,
}

impl Default for Strategy {
    fn default() -> Self {
        Self {
            layout: Layout::default(),
            deletion: Deletion::default(),
            allocation: Allocation::default(),
            block_size: BlockSize::default(),
            column_padding: true,
        }
    }
}

impl Strategy {
    /// The same strategy with another layout.
    pub fn with_layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// The same strategy with another deletion.
    pub fn with_deletion(self, deletion: Deletion) -> Self {
        Self { deletion, ..self }
    }

    /// The same strategy with another allocation.
    pub fn with_allocation(self, allocation: Allocation) -> Self {
        Self { allocation, ..self }
    }

    /// The same strategy with another block size.
    pub fn with_block_size(self, block_size: BlockSize) -> Self {
        Self { block_size, ..self }
    }

    /// The same strategy with column padding on or off.
    pub fn with_column_padding(self, column_padding: bool) -> Self {
        Self { column_padding, ..self }
    }
}
