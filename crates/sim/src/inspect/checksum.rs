//! Proof that two runs held the same particles, and drew them in the same order.

use std::fmt;

use rayon::prelude::*;
use stridelab_sort::Segments;
use stridelab_store::Store;

use crate::drawing::sink::DrawRecord;
use crate::math::mix;
use crate::particle::Particle;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Checksum(pub u64);

impl fmt::Display for Checksum {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:016x}", self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Checksums {
    pub particles: Checksum,
    pub draw: Checksum,
}

pub fn hash_words(seed: u64, words: &[u32]) -> u64 {
    words
        .as_chunks::<2>()
        .0
        .iter()
        .fold(seed, |hash, &[low, high]| mix(hash ^ (u64::from(high) << 32 | u64::from(low))))
}

pub fn hash_particle(seed: u64, particle: &Particle) -> u64 {
    hash_words(seed, bytemuck::cast_slice(std::slice::from_ref(particle)))
}

/// A sum, so that the order in storage does not matter.
pub fn of_particles(store: &Store<Particle>) -> Checksum {
    let sums = Vec::from_iter(store.chunks())
        .into_par_iter()
        .map(|chunk| chunk.iter().fold(0u64, |sum, (_, particle)| sum.wrapping_add(hash_particle(0, &particle))));
    Checksum(sums.reduce(|| 0, u64::wrapping_add))
}

/// Chains the runs of equal keys, and sums within each, since exact sorts may break ties differently.
pub fn of_drawing(records: &[DrawRecord], keys: Segments, order: &[u32]) -> Checksum {
    Checksum(order.chunk_by(|&a, &b| keys.key(a) == keys.key(b)).fold(0, |chain, ties| {
        mix(ties.iter().fold(chain, |sum, &index| sum.wrapping_add(hash_words(0, &records[index as usize].0))))
    }))
}
