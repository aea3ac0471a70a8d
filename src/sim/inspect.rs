//! Looking into a running simulation: one particle through its handle, or the store's blocks.

use rayon::prelude::*;

use super::{Particle, Simulation};
use crate::store::Handle;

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
}

impl Simulation {
    /// The particle nearest to a pixel of the view, if one is within `reach` pixels.
    pub fn pick(&self, pixel: [f32; 2], reach: f32) -> Option<Handle> {
        let store = self.store.raw();
        let distance_to = |slot: usize| {
            let handle = store.handle_at(slot)?;
            let distance = glam::Vec2::from(self.view.project(self.store.at(slot).position)?).distance(pixel.into());
            // Distances are not negative, so they compare as their bits do.
            (distance <= reach).then_some((distance.to_bits(), handle))
        };
        self.pool
            .install(|| (0..store.extent()).into_par_iter().filter_map(distance_to).min())
            .map(|(_, handle)| handle)
    }

    pub fn follow(&self, handle: Handle) -> Followed {
        let store = self.store.raw();
        match store.slot(handle) {
            Some(slot) => {
                Followed::Live { handle, slot, address: store.address(0, slot), particle: self.store.at(slot) }
            }
            None => Followed::Stale { handle, successor: store.holder_of(handle.id()) },
        }
    }

    /// Live counts for at most `most_cells` stretches of whole blocks.
    pub fn occupation(&self, most_cells: usize) -> Occupation {
        let store = self.store.raw();
        let block_slots = store.mapping().block_slots();
        let blocks_per_cell = store.extent().div_ceil(block_slots).div_ceil(most_cells).max(1);
        let cells = store.live_words().chunks(blocks_per_cell * block_slots / 64);
        let live = cells.map(|words| words.iter().map(|word| word.count_ones() as usize).sum()).collect();
        Occupation { block_slots, blocks_per_cell, live, extent: store.extent() }
    }
}
