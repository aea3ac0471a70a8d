//! How large a run is, and the memory that it will need.

use stridelab_memory::{Budget, Buffer};
use stridelab_scene::{Contact, STEPS_PER_SECOND, Scene};
use stridelab_simd::Isa;
use stridelab_sort::{Engine, Sort};
use stridelab_store::{Deletion, MAX_RECORDS, MemoryEstimate, Schema};

use crate::SimError;
use crate::drawing::buffers::Extracted;
use crate::drawing::previous_order::PreviousOrder;
use crate::drawing::sink::DrawRecord;
use crate::light::Lighting;
use crate::math::cube_root;
use crate::neighbours::{FluidHistory, MAX_INTERACTING, Neighbours};
use crate::particle::Particle;
use crate::settings::{Capacity, Expiry, Order, Particles, Settings};
use crate::step::expiry;
use crate::substeps::Substeps;

/// The addresses that a worker's stack takes.
const STACK_BYTES: usize = 2 << 20;

/// The share by which a population is expected to stray, however large it is.
const MARGIN: f64 = 1.05;

#[derive(Clone, Copy)]
pub struct Sizing {
    /// The factor on every rate and burst.
    pub scale: f64,
    /// The factor on the radius of a flock or a fluid, which keeps each particle's number of neighbours.
    pub radius_factor: f64,
    pub population: u64,
    /// The store's capacity at the start. Under `capacity=auto` it is raised if the run outgrows it.
    pub capacity: usize,
    /// The most slots that the run is expected to use, in whole chunks. Buffers reserve addresses for so many, and move
    /// if it uses more.
    pub expected_slots: usize,
    /// The most particles that it could ever have, however long it ran.
    ceiling: f64,
}

/// The most particles alive within so many seconds, with a margin for ups and downs and for the births of one step.
fn peak_population(scene: &Scene, scale: f64, seconds: f64) -> usize {
    let population = scene.population_after(seconds) * scale;
    let births: f64 = scene.emitters.iter().map(|it| (it.mean_rate() * scale / STEPS_PER_SECOND).ceil()).sum();
    // Lives are random, so a small population strays by more than its margin.
    (((population * MARGIN).round() + births + 6.0 * population.sqrt()) as usize).min(MAX_RECORDS)
}

impl Sizing {
    /// For a run of `frames` after its warm-up.
    pub fn new(scene: &Scene, settings: &Settings, frames: u64) -> Result<Self, SimError> {
        let scale = settings.particles.0.map_or(1.0, |particles| particles as f64 / scene.population());
        if !scale.is_finite() {
            return Err(SimError::NothingToScale);
        }
        let seconds = (frames as f64 + f64::from(scene.warmup)) / STEPS_PER_SECOND;
        // Nobody can tell beforehand how many of an endless emitter's particles a killing collider leaves.
        let kills = scene.colliders.iter().any(|collider| collider.contact == Contact::Kill);
        let foreseen_seconds = if kills && settings.capacity.0.is_none() { 0.0 } else { seconds };
        let peak = peak_population(scene, scale, foreseen_seconds);
        let capacity = settings.capacity.0.map_or(peak, |capacity| capacity as usize);
        let limit = settings.capacity.0.map_or(f64::INFINITY, |capacity| capacity as f64);
        let sizing = Self {
            scale,
            radius_factor: cube_root(1.0 / scale).min(1e6),
            population: (scene.population() * scale).round() as u64,
            capacity,
            expected_slots: capacity.min(peak).next_multiple_of(4096),
            ceiling: (scene.population_after(1e9) * scale).min(limit),
        };
        let most = (scene.population_after(foreseen_seconds) * scale).min(limit) as u64;
        if !scene.pair_forces.is_empty() && most > MAX_INTERACTING {
            return Err(SimError::TooManyInteracting { reached: most, most: MAX_INTERACTING });
        }
        Substeps::needed(scene, sizing.radius_factor, sizing.load(most as usize))?;
        Ok(sizing)
    }

    /// How many particles a fluid must bear the weight of while so many are alive. That is the whole population, which
    /// only an endless emitter can outgrow. Then it doubles, so that the substeps seldom change.
    pub fn load(&self, live: usize) -> f64 {
        let mut load = (self.population as f64 * MARGIN).max(1.0);
        while load < live as f64 {
            load *= 2.0;
        }
        load.min(self.ceiling)
    }

    pub fn neighbours(&self, scene: &Scene, substeps: Substeps, budget: &Budget) -> Option<Neighbours> {
        Neighbours::new(scene, self.radius_factor, substeps, self.expected_slots, budget)
    }
}

/// Upper bounds on what one simulation takes from the budget.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    /// The most that the store uses.
    pub slots: u64,
    pub store: MemoryEstimate,
    /// The schedule of deaths and the handles that are looked up. A switch builds new ones beside the old.
    pub bookkeeping_bytes: u64,
    /// Keys, draw records, the sort's buffers, the neighbours' grid, the light's, and the second copy of a reordered store.
    pub frame_bytes: u64,
}

impl Footprint {
    /// For a run of at most `frames` after its warm-up.
    pub fn new(scene: &Scene, settings: &Settings, frames: u64, budget: &Budget) -> Result<Self, SimError> {
        let Sizing { scale, capacity, expected_slots: slots, .. } = Sizing::new(scene, settings, frames)?;
        let threads = settings.threads.count();
        let schema = Schema::of::<Particle>().expect("a particle is a record");
        let when = |condition: bool, bytes: usize| if condition { bytes } else { 0 };
        // A particle that is killed early stays in the schedule, so the capacity does not bound that.
        let scheduled = peak_population(scene, scale, 0.0).next_multiple_of(4096);
        let bookkeeping = when(settings.expiry != Expiry::Scan, scheduled * expiry::BYTES_PER_ENTRY)
            + Buffer::<u64>::peak_bytes(settings.lookups.0, settings.lookups.0, budget);
        let interacts = !scene.pair_forces.is_empty();
        let reorders = interacts && settings.order == Order::Cell;
        // A reordered store has the look-up tables of `Swap`.
        let strategy = if reorders { settings.strategy().with_deletion(Deletion::Swap) } else { settings.strategy() };
        let store = MemoryEstimate::new(&schema, capacity, strategy, slots, budget);
        let frame = Extracted::peak_bytes(slots, slots, budget)
            + Buffer::<DrawRecord>::peak_bytes(slots, slots, budget)
            + Engine::peak_bytes(settings.sort, slots, slots, threads, budget)
            + when(settings.sort == Sort::Stable, PreviousOrder::peak_bytes(slots, slots, budget))
            + when(interacts, Neighbours::peak_bytes(slots, slots, threads, budget))
            + FluidHistory::peak_bytes(scene, slots, budget)
            + Lighting::peak_bytes(scene, settings, budget)
            + when(reorders, store.migrated_bytes as usize)
            + when(budget.counts_addresses(), threads * STACK_BYTES);
        Ok(Self { slots: slots as u64, store, bookkeeping_bytes: bookkeeping as u64, frame_bytes: frame as u64 })
    }

    pub fn bytes(&self) -> u64 {
        self.store.peak_bytes + self.bookkeeping_bytes + self.frame_bytes
    }
}

/// A scene, and the settings that it is to run with.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub scene: &'a Scene,
    pub settings: Settings,
}

/// Refuses a job that cannot start or that memory cannot hold, and says how many particles would fit.
///
/// The job runs each of `setups` for at most `frames` after its warm-up. `bytes` gives its peak, from their footprints.
pub fn admit(
    setups: &[Setup],
    frames: u64,
    budget: &Budget,
    bytes: impl Fn(&[Footprint]) -> u64,
) -> Result<(), SimError> {
    let mut populations = Vec::new();
    for Setup { scene, settings } in setups {
        Isa::new(settings.kernel)?;
        populations.push(Sizing::new(scene, settings, frames)?.population);
    }
    let bytes_after = |change: &dyn Fn(&mut Settings, u64)| {
        let footprints = setups.iter().zip(&populations).map(|(&Setup { scene, mut settings }, &population)| {
            change(&mut settings, population);
            Footprint::new(scene, &settings, frames, budget)
        });
        footprints.collect::<Result<Vec<_>, _>>().map_or(u64::MAX, |footprints| bytes(&footprints))
    };
    let by_particles = budget.admit(populations.iter().copied().max().unwrap_or(0), "particles", |most| {
        bytes_after(&|settings, population| {
            if population > most {
                settings.particles = Particles(Some(most));
            }
        })
    });
    let capacity = setups.iter().filter_map(|setup| setup.settings.capacity.0).max();
    Ok(match (by_particles, capacity) {
        // Fewer particles do not help where the whole capacity is allocated.
        (Err(refusal), Some(capacity)) if refusal.fitting == 0 => budget.admit(capacity, "slots of capacity", |most| {
            bytes_after(&|settings, _| settings.capacity = Capacity(settings.capacity.0.map(|given| given.min(most))))
        }),
        (outcome, _) => outcome,
    }?)
}
