//! Reads whole particles through handles, as game code that keeps references to them would.

use rayon::prelude::*;
use stridelab_memory::{Budget, Buffer, MemoryError};
use stridelab_store::{Handle, Store, set_bits};

use crate::math::mix;
use crate::particle::Particle;

pub struct Watchers {
    /// The bits of a handle to a random particle, or zero.
    handles: Buffer<u64>,
    count: usize,
}

impl Watchers {
    pub fn new(count: usize, budget: &Budget) -> Result<Self, MemoryError> {
        let mut handles = Buffer::new(count, budget);
        handles.grow(count)?;
        Ok(Self { handles, count })
    }

    /// Reads every watcher's particle. One whose particle has died picks another.
    pub fn look(&mut self, store: &Store<Particle>, step: u32) {
        self.handles[..self.count].par_chunks_mut(1024).enumerate().for_each(|(task, handles)| {
            for (index, bits) in handles.iter_mut().enumerate() {
                let particle = Handle::from_bits(*bits).and_then(|handle| store.get(handle)).or_else(|| {
                    let handle = pick(store, mix(u64::from(step) << 32 | (task * 1024 + index) as u64))?;
                    *bits = handle.to_bits();
                    store.get(handle)
                });
                std::hint::black_box(&particle);
            }
        });
    }
}

/// The first live particle from a random slot on.
fn pick(store: &Store<Particle>, random: u64) -> Option<Handle> {
    if store.is_empty() {
        return None;
    }
    let slots = store.slots();
    let slot = (random % slots.count() as u64) as usize;
    slots.handle_at(slot).or_else(|| {
        let later = set_bits(&slots.live_mask()[slot / 64..]).map(|bit| slot / 64 * 64 + bit);
        slots.handle_at(later.filter(|&later| later > slot).chain(slots.live()).next()?)
    })
}
