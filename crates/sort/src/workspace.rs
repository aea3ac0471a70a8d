//! The buffers that every sort works in.

use std::sync::atomic::Ordering::Relaxed;

use stridelab_memory::{Buffer, prefetch};

use super::counting;
use super::segments::Partition;

pub(super) struct Workspace {
    pub order: Buffer<u32>,
    pub pairs: Buffer<u64>,
    pub spare: Buffer<u64>,
    pub counts: Vec<u32>,
    pub samples: Vec<u32>,
}

impl Workspace {
    /// Makes the order with a single counting pass.
    pub fn count_into_order(&mut self, input: Partition, digits: usize, digit: impl Fn(u32) -> usize + Sync + Copy) {
        let order = self.order.as_atomic();
        counting::pass(&input, digits, digit, &mut self.counts, move |position, pair| {
            prefetch(order.as_ptr().wrapping_add(position + 16));
            order[position].store(pair.index(), Relaxed);
        });
    }
}
