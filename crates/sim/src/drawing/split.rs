//! Shows what the sort is for: the left half of the picture keeps its order, and the right is drawn in storage order.

use glam::Vec3;
use rayon::prelude::*;
use stridelab_memory::{Budget, Buffer, MemoryError};
use stridelab_store::set_bits;

use crate::{DrawRecord, View};

pub struct Split {
    /// These two have a bit for each record index.
    is_right: Buffer<u64>,
    is_drawn: Buffer<u64>,
    order: Buffer<u32>,
}

impl Split {
    pub fn new(expected_slots: usize, budget: &Budget) -> Self {
        let bits = || Buffer::new(expected_slots / 64, budget);
        Self { is_right: bits(), is_drawn: bits(), order: Buffer::new(expected_slots, budget) }
    }

    pub fn reserve(&mut self, slots: usize) -> Result<(), MemoryError> {
        self.is_right.scratch(slots / 64)?;
        self.is_drawn.scratch(slots / 64)?;
        self.order.scratch(slots).map(drop)
    }

    /// Rearranges `sorted`. A particle belongs to the half that has its centre. Room must have been reserved.
    pub fn apply(&mut self, sorted: &[u32], records: &[DrawRecord], view: &View) -> &[u32] {
        let words = records.len() / 64;
        let (is_right, is_drawn) = (&mut self.is_right[..words], &mut self.is_drawn[..words]);
        is_right.par_iter_mut().zip(records.par_chunks(64)).with_min_len(64).for_each(|(word, records)| {
            let bits = records.iter().map(|&DrawRecord([x, y, z, _])| {
                let offset = Vec3::from([x, y, z].map(f32::from_bits)) - Vec3::from(view.eye);
                u64::from(offset.dot(view.right.into()) > 0.0)
            });
            *word = bits.rev().fold(0, |word, bit| word << 1 | bit);
        });
        is_drawn.fill(0);
        let (order, mut left_len) = (&mut self.order[..sorted.len()], 0);
        for &index in sorted {
            let (word, bit) = (index as usize / 64, 1 << (index % 64));
            is_drawn[word] |= bit;
            order[left_len] = index;
            left_len += usize::from(is_right[word] & bit == 0);
        }
        is_right.iter_mut().zip(is_drawn).for_each(|(right, drawn)| *right &= *drawn);
        order[left_len..].iter_mut().zip(set_bits(is_right)).for_each(|(place, index)| *place = index as u32);
        order
    }
}
