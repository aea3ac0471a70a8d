//! Keeps to a draw limit by leaving out the same particles in every frame, so that the picture does not flicker.

use rayon::prelude::*;
use stridelab_store::Slots;

use crate::drawing::buffers::Extracted;

#[derive(Default)]
pub struct Thinning {
    /// A bit for each record index.
    kept: Vec<u64>,
    order: Vec<u32>,
}

impl Thinning {
    /// Chooses about `share` of the records by their ids, which no switch changes. Must come before removal.
    pub fn choose(&mut self, slots: Slots, extracted: &Extracted, share: f64) {
        let threshold = (share * f64::from(u32::MAX)) as u32;
        self.kept.clear();
        self.kept.resize(extracted.slots() / 64, 0);
        self.kept.par_chunks_mut(extracted.chunk_slots() / 64).enumerate().for_each(|(chunk, kept)| {
            extracted.shown_slots(chunk).enumerate().for_each(|(rank, slot)| {
                // Multiples of the golden ratio spread any run of ids evenly.
                let chosen =
                    slots.handle_at(slot).is_some_and(|handle| handle.id().wrapping_mul(0x9e37_79b9) < threshold);
                kept[rank / 64] |= u64::from(chosen) << (rank % 64);
            });
        });
    }

    /// The chosen records of `order`, and no more than `limit` of them.
    pub fn apply(&mut self, order: &[u32], limit: usize) -> &[u32] {
        let kept = &self.kept;
        self.order.clear();
        self.order.par_extend(order.par_iter().filter(|&&index| kept[index as usize / 64] >> (index % 64) & 1 == 1));
        &self.order[self.order.len().saturating_sub(limit)..]
    }
}
