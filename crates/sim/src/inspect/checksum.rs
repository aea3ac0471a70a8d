//! Proof that two runs held the same particles, and drew them in the same order.

use std::fmt;

use rayon::prelude::*;
use stridelab_sort::Segments;
use stridelab_store::Store;

use crate::drawing::sink::DrawRecord;
use crate::math::{hash_words, mix};
use crate::particle::Particle;
use crate::{ColorBy, NoSink, SimError, Simulation};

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

impl Simulation {
    pub fn checksum(&self) -> Checksum {
        self.pool.install(|| of_particles(&self.store))
    }

    /// Staging memory cannot be read, so this extracts and sorts once more, into CPU memory, in the scene's colours
    /// and unlit.
    pub fn checksums(&mut self) -> Result<Checksums, SimError> {
        let color_by = std::mem::replace(&mut self.color_by, ColorBy::Scene);
        let lighting = self.lighting.take();
        let redrawn = self.redraw(&mut NoSink);
        (self.color_by, self.lighting) = (color_by, lighting);
        redrawn?;
        let draw = of_drawing(&self.cpu_records, self.extracted.segments(), self.ordering.engine.order());
        Ok(Checksums { particles: self.checksum(), draw })
    }
}

/// A sum, so that the order in storage does not matter.
fn of_particles(store: &Store<Particle>) -> Checksum {
    let sums = Vec::from_iter(store.chunks())
        .into_par_iter()
        .map(|chunk| chunk.iter().fold(0u64, |sum, (_, particle)| sum.wrapping_add(particle.hash(0))));
    Checksum(sums.reduce(|| 0, u64::wrapping_add))
}

/// Chains the runs of equal keys, and sums within each, since exact sorts may break ties differently.
fn of_drawing(records: &[DrawRecord], keys: Segments, order: &[u32]) -> Checksum {
    Checksum(order.chunk_by(|&a, &b| keys.key(a) == keys.key(b)).fold(0, |chain, ties| {
        mix(ties.iter().fold(chain, |sum, &index| sum.wrapping_add(hash_words(0, &records[index as usize].0))))
    }))
}
