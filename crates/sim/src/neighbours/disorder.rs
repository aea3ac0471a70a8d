//! When to rewrite the store in the grid's order: once scattered reads have cost as much as rewriting does.
//!
//! That is the usual rule for renting or buying. It counts reads and not time, so a run reorders in the same frames on
//! every machine. In `flock` that is about one frame in ten.

use rayon::prelude::*;

/// Slots that share their cache lines in most layouts.
const SLOTS_PER_GROUP: u32 = 16;
/// The model of a cache: this many recent groups, in this many consecutive ranks.
const RECENT_GROUPS: usize = 256;
const RANKS_PER_SAMPLE: usize = 4096;
/// A rewrite costs about this many misses of that cache for each particle.
const MISSES_PER_REWRITE: f64 = 0.75;

#[derive(Default)]
pub struct Disorder {
    /// For each particle, since the last rewrite, beyond those of a store in order.
    misses: f64,
}

impl Disorder {
    /// Counts the misses of one frame that reads these slots in turn.
    pub fn calls_for_reordering(&mut self, slots: &[u32]) -> bool {
        let misses_in = |sample: &[u32]| {
            let mut recent = [u32::MAX; RECENT_GROUPS];
            let groups = sample.iter().map(|slot| slot / SLOTS_PER_GROUP);
            let misses =
                groups.filter(|&group| std::mem::replace(&mut recent[group as usize % RECENT_GROUPS], group) != group);
            misses.count().saturating_sub(sample.len().div_ceil(SLOTS_PER_GROUP as usize))
        };
        let misses: usize = slots.par_chunks(RANKS_PER_SAMPLE).map(misses_in).sum();
        self.misses += misses as f64 / slots.len().max(1) as f64;
        self.misses >= MISSES_PER_REWRITE
    }
}
