//! Chooses the buckets from a sample, so that they fill equally however the keys are distributed.

use std::ops::Range;

use crate::sample::{BOUND_SAMPLES, Cells};

pub const MAX_BUCKETS: usize = 2048;
const SAMPLES_PER_BUCKET: usize = 32;
/// Every `u16` is a cell, so that looking one up needs no bounds check.
pub const MAX_CELLS: usize = 1 << 16;
/// Up to this many keys are one bucket.
const MIN_KEYS_TO_SPLIT: usize = 1 << 13;

/// Maps each cell to a bucket. A later cell never has an earlier bucket.
#[derive(Default)]
pub struct BucketPlan {
    bucket_of: Vec<u16>,
    buckets: usize,
    cells: Cells,
}

impl BucketPlan {
    /// More buckets slow the split, and larger ones the finish; the square root balances them.
    pub fn buckets_for(keys: usize) -> usize {
        if keys <= MIN_KEYS_TO_SPLIT { 1 } else { (keys.isqrt() / 4).min(MAX_BUCKETS) }
    }

    pub fn samples_for(keys: usize) -> usize {
        match Self::buckets_for(keys) {
            1 => SAMPLES_PER_BUCKET,
            buckets => (buckets * SAMPLES_PER_BUCKET).max(BOUND_SAMPLES),
        }
    }

    pub fn draw_up(&mut self, keys: usize, samples: &[u32]) {
        self.buckets = Self::buckets_for(keys);
        self.bucket_of.resize(MAX_CELLS, 0);
        // Few cells leave the first-level cache to the split. Keys that crowd into some of them need more.
        for extra_bits in [4, 7] {
            self.cells = Cells::around(samples, (self.buckets.ilog2() + extra_bits).min(MAX_CELLS.ilog2()));
            if usize::from(self.count(samples)) <= 3 * SAMPLES_PER_BUCKET {
                break;
            }
        }
        let table = &mut self.bucket_of[..self.cells.count()];
        let (mut samples_before, scale) = (0, (self.buckets << 32) / (samples.len() + 1));
        for cell in table {
            let count = usize::from(*cell);
            // A cell goes to the bucket that holds its middle key, so a crowded cell does not overfill its neighbour's.
            *cell = (((samples_before + count / 2) * scale) >> 32) as u16;
            samples_before += count;
        }
    }

    /// Fills the table with each cell's count of samples, and returns the greatest.
    fn count(&mut self, samples: &[u32]) -> u16 {
        let (cells, counts) = (self.cells, &mut self.bucket_of[..self.cells.count()]);
        counts.fill(0);
        // There are at most 2¹⁶ samples, so saturating loses at most one.
        samples.iter().for_each(|&key| counts[cells.of(key)] = counts[cells.of(key)].saturating_add(1));
        counts.iter().copied().max().unwrap_or(0)
    }

    pub fn cells(&self) -> Cells {
        self.cells
    }

    /// The keys that go to a bucket, unless it takes the outliers at one end.
    pub fn keys_of(&self, bucket: usize) -> Option<Range<u32>> {
        let table = &self.bucket_of[..self.cells.count()];
        let first_cell = |bucket: usize| table.partition_point(|&other| usize::from(other) < bucket);
        self.cells.keys_in(first_cell(bucket)..first_cell(bucket + 1))
    }

    pub fn buckets(&self) -> usize {
        self.buckets
    }

    /// For [`Self::cells`], each entry is below [`Self::buckets`].
    #[inline(always)]
    pub fn table(&self) -> &[u16; MAX_CELLS] {
        self.bucket_of.first_chunk().expect("the plan has been drawn up")
    }
}
