//! What a pass is, and what it sees of the records.

use std::ops::Range;

use stridelab_simd::Simd;

/// Some of a record's columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ColumnSet(pub(super) u64);

impl ColumnSet {
    /// No column.
    pub const NONE: Self = Self(0);

    /// These columns.
    pub const fn of(columns: Range<usize>) -> Self {
        Self(((1u128 << columns.end) - (1 << columns.start)) as u64)
    }

    /// The columns of both.
    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether it has every column of `other`.
    pub const fn covers(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }

    /// Its columns, ascending.
    pub fn iter(self) -> impl Iterator<Item = usize> {
        (0..64).filter(move |column| self.0 >> column & 1 == 1)
    }
}

/// Work that is done to one vector of records at a time.
///
/// A vector may hold holes. They are stepped like records, which is cheaper than masking them and does no harm.
pub trait LanePass<T>: Sized {
    /// The columns that it loads. They are prefetched, and loading any other does not compile.
    const READS: ColumnSet;
    /// The columns that it stores.
    const WRITES: ColumnSet;

    /// It and all vector code under it must be `#[inline(always)]`, to be compiled for the instruction set.
    fn step<S: Simd>(&mut self, simd: S, records: &mut impl Lanes<S>);
}

/// One vector of records: [`Simd::LANES`] consecutive slots.
pub trait Lanes<S: Simd> {
    /// The `N` columns from `FIRST` on. Ask for neighbours together: AoS then transposes them in registers.
    fn load<const FIRST: usize, const N: usize>(&self) -> [S::Words; N];

    /// The reverse of [`Self::load`].
    fn store<const FIRST: usize, const N: usize>(&mut self, columns: [S::Words; N]);

    /// The first lane's slot, counted from the start of its chunk.
    fn slot_in_chunk(&self) -> usize;

    /// A bit for each lane that holds a record which is not marked for removal.
    fn mask(&self) -> u32;

    /// Marks the records in these lanes for [`Store::remove_marked`](crate::Store::remove_marked). Holes are ignored.
    fn mark_for_removal(&mut self, lanes: u32);
}
