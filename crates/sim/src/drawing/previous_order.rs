//! What the `stable` sort remembers from one frame to the next.
//!
//! Record indices shift with every death, so the order is kept as handles and mapped anew each frame.

use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use stridelab_memory::{Budget, Buffer, MemoryError};
use stridelab_sort::{Engine, Pair};
use stridelab_store::{Handle, Slots};

use crate::drawing::buffers::Extracted;

pub struct PreviousOrder {
    /// The bits of each record's handle, by record index.
    handles: Buffer<u64>,
    /// By id, side by side so that they cost one cache miss: the visible particle's pair and its handle, or zero
    /// once it has been placed.
    by_id: Buffer<u64>,
    order: Buffer<u64>,
    len: usize,
}

impl PreviousOrder {
    pub fn new(expected_slots: usize, budget: &Budget) -> Self {
        let buffer = |per_slot: usize| Buffer::new(per_slot * expected_slots, budget);
        Self { handles: buffer(1), by_id: buffer(2), order: buffer(1), len: 0 }
    }

    pub fn peak_bytes(slots: usize, expected_slots: usize, budget: &Budget) -> usize {
        let bytes = |per_slot: usize| Buffer::<u64>::peak_bytes(per_slot * slots, per_slot * expected_slots, budget);
        2 * bytes(1) + bytes(2)
    }

    /// Makes room for a frame of this many slots and ids.
    pub fn reserve(&mut self, slots: usize, ids: usize) -> Result<(), MemoryError> {
        self.handles.scratch(slots)?;
        self.by_id.grow(2 * ids)?;
        self.order.grow(slots)
    }

    /// Notes whose record is whose. Must come before removal moves the particles.
    pub fn identify(&mut self, slots: Slots, extracted: &Extracted) {
        let (by_id, segments) = (self.by_id.as_atomic(), extracted.segments());
        let chunks = self.handles[..extracted.slots()].par_chunks_mut(extracted.chunk_slots());
        chunks.enumerate().for_each(|(chunk, handles)| {
            extracted.shown_slots(chunk).enumerate().for_each(|(rank, slot)| {
                let handle = slots.handle_at(slot).expect("a shown slot is live");
                let (index, entry) = ((chunk * handles.len() + rank) as u32, 2 * handle.id() as usize);
                handles[rank] = handle.to_bits();
                by_id[entry].store(bytemuck::cast(Pair::new(segments.key(index), index)), Relaxed);
                by_id[entry + 1].store(handle.to_bits(), Relaxed);
            });
        });
    }

    /// Sorts, starting from the survivors in their old order and the newcomers after them.
    pub fn sort(&mut self, engine: &mut Engine, extracted: &Extracted) -> Result<(), MemoryError> {
        let Self { handles, by_id, order, len } = self;
        let segments = extracted.segments();
        let entry_of = |bits: u64| 2 * Handle::from_bits(bits).map_or(0, Handle::id) as usize;
        let sorted = engine.sort_from(segments.len(), |pairs| {
            let mut placed = 0;
            let mut place = |by_id: &mut [u64], handle: u64| {
                if by_id[entry_of(handle) + 1] == handle {
                    by_id[entry_of(handle) + 1] = 0;
                    pairs[placed] = bytemuck::cast(by_id[entry_of(handle)]);
                    placed += 1;
                }
            };
            for (rank, &handle) in order[..*len].iter().enumerate() {
                let ahead = order.get(rank + 32).map_or(0, |&handle| entry_of(handle));
                stridelab_memory::prefetch(by_id.as_ptr().wrapping_add(ahead));
                place(by_id, handle);
            }
            for (first, keys) in segments.iter() {
                handles[first as usize..][..keys.len()].iter().for_each(|&handle| place(by_id, handle));
            }
        })?;
        let remembered = order[..sorted.len()].par_iter_mut().zip(sorted).with_min_len(1 << 14);
        remembered.for_each(|(handle, &index)| *handle = handles[index as usize]);
        *len = sorted.len();
        Ok(())
    }
}
