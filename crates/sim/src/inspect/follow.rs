//! Looking into a running simulation: one particle through its handle, or the store's blocks.

use rayon::prelude::*;
use stridelab_store::Handle;

use crate::{Particle, Simulation};

/// What a handle leads to now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Followed {
    /// `address` is that of the first column.
    Live { handle: Handle, slot: usize, address: usize, particle: Particle },
    /// `successor` is the particle that has the same id now.
    Stale { handle: Handle, successor: Option<Handle> },
}

/// How full the store's blocks are.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Occupation {
    pub block_slots: usize,
    /// How many blocks each entry of `live` covers.
    pub blocks_per_cell: usize,
    pub live: Vec<usize>,
    /// Slots up to the high-water mark, holes included.
    pub extent: usize,
    /// Slots that have memory.
    pub allocated: usize,
}

impl Simulation {
    /// The particle nearest to a pixel of the view, if one is within `reach` pixels.
    pub fn pick(&self, pixel: [f32; 2], reach: f32) -> Option<Handle> {
        let distance_to = |(handle, particle): (Handle, Particle)| {
            let distance = glam::Vec2::from(self.view.project(particle.position)?).distance(pixel.into());
            // Distances are not negative, so they compare as their bits do.
            (distance <= reach).then_some((distance.to_bits(), handle))
        };
        let chunks = Vec::from_iter(self.store.chunks()).into_par_iter();
        let nearest = self.pool.install(|| chunks.filter_map(|chunk| chunk.iter().filter_map(distance_to).min()).min());
        nearest.map(|(_, handle)| handle)
    }

    pub fn follow(&self, handle: Handle) -> Followed {
        let slots = self.store.slots();
        match slots.slot_of(handle).zip(self.store.get(handle)) {
            Some((slot, particle)) => Followed::Live { handle, slot, address: slots.address(0, slot), particle },
            None => Followed::Stale { handle, successor: slots.handle_with_id(handle.id()) },
        }
    }

    /// Live counts for at most `max_cells` stretches of whole blocks.
    pub fn occupation(&self, max_cells: usize) -> Occupation {
        let slots = self.store.slots();
        let block_slots = slots.mapping().block_slots();
        let blocks_per_cell = slots.count().div_ceil(block_slots).div_ceil(max_cells).max(1);
        let cells = slots.live_mask().chunks(blocks_per_cell * block_slots / 64);
        let live = cells.map(|words| words.iter().map(|word| word.count_ones() as usize).sum()).collect();
        Occupation { block_slots, blocks_per_cell, live, extent: slots.count(), allocated: slots.allocated() }
    }
}
