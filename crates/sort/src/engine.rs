//! The choice of sort, and the buffers that all of them reuse.

use stridelab_memory::{Budget, Buffer, Lease, MemoryError};
use stridelab_simd::Isa;

use super::radix::Radix;
use super::segments::Cut;
use super::workspace::Workspace;
use super::{Pair, Segments, baselines};

/// How the particles are put in back-to-front order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[derive(strum::Display, strum::EnumString, strum::EnumMessage, strum::VariantArray)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Sort {
    /// Splits the keys into buckets that fit the cache and finishes each there: exact, and the fastest that is.
    #[default]
    Radix,
    /// Four counting passes of eight bits: exact, but each pass goes through main memory.
    RadixTextbook,
    /// One counting pass over quantised depth: inexact, so close neighbours may be drawn in the wrong order.
    RadixCoarse,
    /// An insertion and merge sort that starts from the previous frame's order: exact, and quick only while little changes.
    Stable,
    /// The standard library's quicksort, or rayon's on several threads: exact, and what most code uses.
    Unstable,
    /// Heapsort on one thread: exact, and a cache miss at every level.
    Heap,
    /// No sort: particles are drawn in storage order, and blending shows it.
    None,
}

impl Sort {
    /// Whether the keys come out in ascending order.
    pub fn is_exact(self) -> bool {
        !matches!(self, Self::RadixCoarse | Self::None)
    }

    /// About how much memory it reads or writes besides the keys: the order, and its working space.
    pub fn touched_bytes_per_key(self) -> usize {
        let pairs = match self {
            Self::None | Self::RadixCoarse => 0,
            Self::Radix | Self::Unstable | Self::Heap => 1,
            Self::RadixTextbook | Self::Stable => 2,
        };
        size_of::<u32>() + pairs * size_of::<Pair>()
    }

    /// The lengths of [`Workspace::pairs`] and [`Workspace::spare`] that are enough for any `keys` keys.
    fn pair_lens(self, keys: usize) -> [usize; 2] {
        match self {
            Self::None | Self::RadixCoarse => [0, 0],
            Self::Radix | Self::Stable | Self::Unstable | Self::Heap => [keys, 0],
            Self::RadixTextbook => [keys, keys],
        }
    }

    /// What a merge sort allocates for itself.
    fn merge_bytes(self, keys: usize) -> usize {
        if self == Self::Stable { keys * size_of::<Pair>() } else { 0 }
    }
}

/// Sorts on the current rayon pool. Once its buffers have grown, `radix` allocates nothing.
pub struct Engine {
    space: Workspace,
    radix: Radix,
    cuts: Vec<Cut>,
    len: usize,
    reserved_keys: usize,
    /// Covers the buffer that a merge sort allocates for itself.
    merge_buffer: Lease,
}

impl Engine {
    /// Reserves addresses, but no memory, for `expected_keys`.
    pub fn new(expected_keys: usize, budget: &Budget) -> Self {
        let pairs = || Buffer::new(expected_keys, budget);
        let order = Buffer::new(expected_keys, budget);
        let space = Workspace { order, pairs: pairs(), spare: pairs(), counts: Vec::new(), samples: Vec::new() };
        let (radix, merge_buffer) = (Radix::new(expected_keys, budget), budget.lease());
        Self { space, radix, cuts: Vec::new(), len: 0, reserved_keys: 0, merge_buffer }
    }

    /// The most that [`Self::reserve`] takes from `budget`, in an engine that was made for `expected_keys`.
    pub fn peak_bytes(sort: Sort, keys: usize, expected_keys: usize, threads: usize, budget: &Budget) -> usize {
        let pair_bytes = |len| Buffer::<u64>::peak_bytes(len, expected_keys, budget);
        Buffer::<u32>::peak_bytes(keys, expected_keys, budget)
            + sort.pair_lens(keys).map(pair_bytes).iter().sum::<usize>()
            + sort.merge_bytes(keys)
            + if sort == Sort::Radix { Radix::peak_bytes(keys, expected_keys, threads, budget) } else { 0 }
    }

    /// Makes sure that no sort of up to `keys` keys, on the current pool, can fail. Forgets the latest order.
    pub fn reserve(&mut self, sort: Sort, keys: usize) -> Result<(), MemoryError> {
        self.len = 0;
        if keys > self.reserved_keys {
            self.release_optional_memory();
        }
        let threads = rayon::current_num_threads();
        let [pairs, spare] = sort.pair_lens(keys);
        self.space.order.scratch(keys)?;
        self.space.pairs.scratch(pairs)?;
        self.space.spare.scratch(spare)?;
        self.merge_buffer.cover(sort.merge_bytes(keys))?;
        if sort == Sort::Radix {
            self.radix.reserve(keys, threads)?;
        }
        self.reserved_keys = self.reserved_keys.max(keys);
        Ok(())
    }

    /// Gives back what the radix sort takes, beyond [`Self::peak_bytes`], for keys that crowd into narrow clusters.
    pub fn release_optional_memory(&mut self) {
        self.radix.release_spare();
    }

    /// Orders the keys. [`Sort::Stable`] starts from the input's order; see [`Self::sort_from`].
    pub fn sort(&mut self, sort: Sort, isa: Isa, input: Segments) -> Result<&[u32], MemoryError> {
        self.reserve(sort, input.len())?;
        let (space, parts) = (&mut self.space, input.partition(&mut self.cuts));
        match sort {
            _ if input.is_empty() => {}
            Sort::Radix => self.radix.sort(isa, parts, space)?,
            Sort::RadixTextbook => baselines::textbook(parts, space)?,
            Sort::RadixCoarse => baselines::coarse(parts, space),
            Sort::Stable => baselines::comparing(parts, space, baselines::merge)?,
            Sort::Unstable => baselines::comparing(parts, space, baselines::unstable)?,
            Sort::Heap => baselines::comparing(parts, space, baselines::heap)?,
            Sort::None => parts.map_into(&mut space.order[..input.len()], |_, index| index),
        }
        self.len = input.len();
        Ok(self.order())
    }

    /// [`Sort::Stable`] from an order that the caller guesses: `guess` fills in all `len` pairs.
    pub fn sort_from(&mut self, len: usize, guess: impl FnOnce(&mut [Pair])) -> Result<&[u32], MemoryError> {
        self.reserve(Sort::Stable, len)?;
        let order = self.space.order.scratch(len)?;
        let pairs = bytemuck::cast_slice_mut(self.space.pairs.scratch(len)?);
        guess(pairs);
        baselines::merge(pairs);
        baselines::take_indices(pairs, order);
        self.len = len;
        Ok(self.order())
    }

    /// The result of the latest sort.
    pub fn order(&self) -> &[u32] {
        &self.space.order[..self.len]
    }
}
