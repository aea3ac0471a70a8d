//! How large a run is, and whether it can fit before any of it is allocated.

use super::particle::Particle;
use super::sink::DrawRecord;
use super::{SimError, expiry, previous_order};
use crate::memory::{Allocation, Budget};
use crate::scene::{STEPS_PER_SECOND, Scene};
use crate::settings::{Expiry, Settings};
use crate::sort::Sort;
use crate::store::{Deletion, MOST_RECORDS};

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

    /// Refuses settings that could not hold the population. What passes is still held to the budget as it grows.
    pub fn check(&self, settings: &Settings, budget: &Budget) -> Result<(), SimError> {
        let when = |condition: bool, bytes: usize| if condition { bytes } else { 0 };
        // A record, its generation and its place in the free ring; then a key and a draw record.
        let per_particle = size_of::<Particle>()
            + 8
            + 4
            + size_of::<DrawRecord>()
            + settings.sort.bytes_per_key()
            + when(settings.deletion != Deletion::Holes, 8)
            + when(settings.sort == Sort::Stable, previous_order::BYTES_PER_PARTICLE)
            + when(settings.expiry != Expiry::Scan, expiry::BYTES_PER_ENTRY);
        let particles = self.population.min(self.capacity as u64);
        let unused_slots = when(settings.allocation == Allocation::Fixed, self.capacity - particles as usize);
        let needed_bytes = particles * per_particle as u64 + (unused_slots * size_of::<Particle>()) as u64;
        let limit_bytes = budget.limit_bytes() as u64;
        if needed_bytes <= limit_bytes {
            return Ok(());
        }
        // Slabs and buffers are committed ahead of need: allow for that, and keep two digits.
        let usable_bytes = (limit_bytes - (limit_bytes / 2).min(40 << 20)) / 10 * 9;
        let fitting = usable_bytes / per_particle as u64;
        let unit = 10u64.pow(fitting.max(10).ilog10() - 1);
        Err(SimError::TooMany {
            count: particles,
            noun: "particles",
            needed_bytes,
            limit_bytes,
            fitting: fitting / unit * unit,
        })
    }
}
