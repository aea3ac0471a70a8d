//! How large a run is, and the memory that it will need.

use super::particle::Particle;
use super::sink::DrawRecord;
use super::{SimError, expiry, previous_order};
use crate::memory::{Allocation, Need};
use crate::scene::{STEPS_PER_SECOND, Scene};
use crate::settings::{Expiry, Settings};
use crate::sort::Sort;
use crate::store::{Deletion, MOST_RECORDS};

/// A record, its generation and its place in the free ring.
pub const STORED_BYTES: usize = size_of::<Particle>() + 8;

#[derive(Clone, Copy)]
pub struct Sizing {
    /// The factor on every rate and burst.
    pub scale: f64,
    pub population: u64,
    pub capacity: usize,
}

impl Sizing {
    pub fn new(scene: &Scene, settings: &Settings) -> Result<Self, SimError> {
        let scale = settings.particles.0.map_or(1.0, |particles| particles as f64 / scene.population());
        if !scale.is_finite() {
            return Err(SimError::NothingToScale);
        }
        let population = scene.population() * scale;
        let births: f64 = scene.emitters.iter().map(|emitter| (emitter.rate * scale / STEPS_PER_SECOND).ceil()).sum();
        let natural_capacity = ((population * 1.05).round() + births).min(MOST_RECORDS as f64);
        let capacity = settings.capacity.0.map_or(natural_capacity as usize, |capacity| capacity as usize);
        Ok(Self { scale, population: population.round() as u64, capacity })
    }

    /// How many slots the per-frame buffers reserve addresses for. They move if a run outgrows that.
    pub fn expected_slots(&self) -> usize {
        self.capacity.min(self.population.saturating_mul(2) as usize).next_multiple_of(4096)
    }

    pub fn need(&self, settings: &Settings) -> Need {
        let when = |condition: bool, bytes: usize| if condition { bytes } else { 0 };
        // Beside a stored particle, its key and its draw record.
        let bytes_each = STORED_BYTES
            + 4
            + size_of::<DrawRecord>()
            + settings.sort.bytes_per_key()
            + when(settings.deletion != Deletion::Holes, 8)
            + when(settings.sort == Sort::Stable, previous_order::BYTES_PER_PARTICLE)
            + when(settings.expiry != Expiry::Scan, expiry::BYTES_PER_ENTRY);
        let (count, slots) = (self.population.min(self.capacity as u64), self.capacity as u64);
        if settings.allocation != Allocation::Fixed {
            return Need { count, noun: "particles", bytes_each, other_bytes: 0 };
        }
        let beside_records = (count * (bytes_each - size_of::<Particle>()) as u64).div_ceil(slots.max(1)) as usize;
        Need { count: slots, noun: "fixed slots", bytes_each: size_of::<Particle>() + beside_records, other_bytes: 0 }
    }
}
