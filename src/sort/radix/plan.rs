//! Chooses the buckets from a sample, so that they fill equally however the keys are distributed.

use crate::sort::sample::{BOUND_SAMPLES, Cells};

pub const MOST_BUCKETS: usize = 2048;
const SAMPLES_A_BUCKET: usize = 32;
const CELL_BITS: u32 = 14;
pub const MOST_CELLS: usize = 1 << CELL_BITS;
/// Up to this many keys are one bucket.
const FEWEST_KEYS_TO_SPLIT: usize = 1 << 13;

/// Maps each cell to a bucket. A later cell never has an earlier bucket.
#[derive(Default)]
pub struct Plan {
    bucket_of: Vec<u16>,
    buckets: usize,
}

impl Plan {
    /// More buckets slow the split, and larger ones the finish; the square root balances them.
    fn buckets_for(keys: usize) -> usize {
        if keys <= FEWEST_KEYS_TO_SPLIT { 1 } else { (keys.isqrt() / 4).min(MOST_BUCKETS) }
    }

    pub fn samples_for(keys: usize) -> usize {
        match Self::buckets_for(keys) {
            1 => SAMPLES_A_BUCKET,
            buckets => (buckets * SAMPLES_A_BUCKET).max(BOUND_SAMPLES),
        }
    }

    pub fn draw_up(&mut self, keys: usize, samples: &[u32]) -> Cells {
        self.buckets = Self::buckets_for(keys);
        let cells = Cells::around(samples, (self.buckets.ilog2() + 6).min(CELL_BITS));
        // Holds each cell's count of samples first. They are at most 2¹⁶, and saturating loses at most one.
        self.bucket_of.resize(MOST_CELLS, 0);
        let table = &mut self.bucket_of[..cells.count()];
        table.fill(0);
        samples.iter().for_each(|&key| table[cells.of(key)] = table[cells.of(key)].saturating_add(1));
        let (mut samples_before, scale) = (0, (self.buckets << 32) / (samples.len() + 1));
        for cell in table {
            let count = usize::from(*cell);
            // By its middle, so that a crowded cell gets a bucket to itself.
            *cell = (((samples_before + count / 2) * scale) >> 32) as u16;
            samples_before += count;
        }
        cells
    }

    pub fn buckets(&self) -> usize {
        self.buckets
    }

    /// For the cells that `draw_up` returned, each entry is below [`Self::buckets`].
    #[inline(always)]
    pub fn table(&self) -> &[u16; MOST_CELLS] {
        self.bucket_of.first_chunk().expect("the plan has been drawn up")
    }
}
