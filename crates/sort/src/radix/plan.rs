//! Chooses the buckets from a sample of the keys.
//!
//! An *even* plan cuts their range into equal cells, each of which is a bucket. A key then needs no look-up, and only
//! its low bits have to be kept. Keys that are sparse, or crowd into a few cells, get a *balanced* plan: finer cells,
//! and a table that maps them to equally filled buckets.

use std::ops::Range;

use crate::sample::{BOUND_SAMPLES, Cells};

pub const MAX_BUCKETS: usize = 4096;
const MAX_BALANCED_BUCKETS: usize = 2048;
const SAMPLES_PER_BUCKET: usize = 32;
/// Every `u16` is a cell, so that looking one up needs no bounds check.
const MAX_CELLS: usize = 1 << 16;
/// Up to this many keys are one bucket.
const MIN_KEYS_TO_SPLIT: usize = 1 << 13;
/// The counters of so wide a cell stay in the first-level cache.
const MAX_EVEN_WIDTH_BITS: u32 = 14;
/// In a range that is wider than this many times their number, keys are too sparse for an even plan.
const MAX_EVEN_SPARSENESS: usize = 128;
/// The largest bucket that a finisher keeps room for.
pub const CACHED_KEYS: usize = 1 << 17;
/// `u16::MAX`, minus a margin for sampling error.
const MAX_EVEN_KEYS: usize = 60_000;
/// At most one key in this many may lie in a cell with more keys than that, since such cells sort more slowly.
const CROWDED_SHARE: usize = 6;
/// The first and the last cell take the outliers, and may hold one key in this many.
const OUTLIER_SHARE: usize = 64;

/// Maps each cell to a bucket. A later cell never has an earlier bucket.
#[derive(Default)]
pub struct BucketPlan {
    bucket_of: Vec<u16>,
    buckets: usize,
    cells: Cells,
    is_even: bool,
}

impl BucketPlan {
    /// More buckets slow the split, and larger ones the finish; the square root balances them.
    fn balanced_buckets(keys: usize) -> usize {
        if keys <= MIN_KEYS_TO_SPLIT { 1 } else { (keys.isqrt() / 4).min(MAX_BALANCED_BUCKETS) }
    }

    /// A full bucket then has about 60 of them.
    pub fn samples_for_even(keys: usize) -> usize {
        if keys <= MIN_KEYS_TO_SPLIT { SAMPLES_PER_BUCKET } else { (keys / 1000).clamp(BOUND_SAMPLES, 1 << 16) }
    }

    pub fn samples_for_balanced(keys: usize) -> usize {
        (Self::balanced_buckets(keys) * SAMPLES_PER_BUCKET).max(Self::samples_for_even(keys))
    }

    /// Returns whether the keys suit an even plan.
    pub fn try_even(&mut self, keys: usize, samples: &[u32]) -> bool {
        self.bucket_of.resize(MAX_CELLS, 0);
        self.is_even = true;
        let values = Cells::around(samples, u32::BITS);
        if keys <= MIN_KEYS_TO_SPLIT || values.count() > MAX_EVEN_SPARSENESS.saturating_mul(keys) {
            return false;
        }
        let widths = (0..=MAX_EVEN_WIDTH_BITS).rev().map(|bits| values.coarsened(bits));
        widths.take_while(|cells| cells.count() <= MAX_BUCKETS).any(|cells| {
            (self.cells, self.buckets) = (cells, cells.count());
            let keys_in = |samples_in: u16| (u64::from(samples_in) * keys as u64 / samples.len() as u64) as usize;
            let &[first, ref inner @ .., last] = self.count(samples) else { return false };
            let crowded: usize = inner.iter().map(|&it| keys_in(it)).filter(|&it| it > MAX_EVEN_KEYS).sum();
            crowded <= keys / CROWDED_SHARE && keys_in(first.max(last)) <= keys / OUTLIER_SHARE
        })
    }

    /// Follows a [`Self::try_even`] that failed.
    pub fn balance(&mut self, keys: usize, samples: &[u32]) {
        (self.buckets, self.is_even) = (Self::balanced_buckets(keys), false);
        // Few cells leave the first-level cache to the split. Keys that crowd into some of them need more.
        for extra_bits in [4, 7] {
            self.cells = Cells::around(samples, (self.buckets.ilog2() + extra_bits).min(MAX_CELLS.ilog2()));
            if self.count(samples).iter().all(|&count| usize::from(count) <= 3 * SAMPLES_PER_BUCKET) {
                break;
            }
        }
        let table = &mut self.bucket_of[..self.cells.count()];
        let (mut samples_before, scale) = (0, ((self.buckets as u64) << 32) / (samples.len() as u64 + 1));
        for cell in table {
            let count = u64::from(*cell);
            // A cell goes to the bucket that holds its middle key, so a crowded cell does not overfill its neighbour's.
            *cell = (((samples_before + count / 2) * scale) >> 32) as u16;
            samples_before += count;
        }
    }

    /// Fills the table with each cell's count of samples.
    fn count(&mut self, samples: &[u32]) -> &[u16] {
        let (cells, counts) = (self.cells, &mut self.bucket_of[..self.cells.count()]);
        counts.fill(0);
        // There are at most 2¹⁶ samples, so saturating loses at most one.
        samples.iter().for_each(|&key| counts[cells.of(key)] = counts[cells.of(key)].saturating_add(1));
        counts
    }

    pub fn cells(&self) -> Cells {
        self.cells
    }

    /// The keys that go to some buckets of an even plan, unless they take the outliers at one end or are over 2¹⁶.
    pub fn keys_of(&self, buckets: Range<usize>) -> Option<Range<u32>> {
        self.is_even.then(|| self.cells.keys_in(buckets))?.filter(|keys| keys.len() <= 1 << 16)
    }

    pub fn buckets(&self) -> usize {
        self.buckets
    }

    /// Of a balanced plan. For [`Self::cells`], each entry is below [`Self::buckets`].
    #[inline(always)]
    pub fn table(&self) -> &[u16; MAX_CELLS] {
        self.bucket_of.first_chunk().expect("the plan has been drawn up")
    }
}
