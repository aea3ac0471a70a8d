//! How large a run is, and the memory that it will need.

use stridelab_memory::{Budget, Buffer};
use stridelab_scene::{STEPS_PER_SECOND, Scene};
use stridelab_simd::Isa;
use stridelab_sort::{Engine, Sort};
use stridelab_store::{Deletion, MAX_RECORDS, MemoryEstimate, Schema};

use crate::SimError;
use crate::drawing::buffers::Extracted;
use crate::drawing::previous_order::PreviousOrder;
use crate::drawing::sink::DrawRecord;
use crate::math::cube_root;
use crate::neighbours::{MAX_INTERACTING, Neighbours};
use crate::particle::Particle;
use crate::settings::{Capacity, Expiry, Order, Particles, Settings};
use crate::step::expiry;
use crate::substeps::Substeps;

/// The addresses that a worker's stack takes.
const STACK_BYTES: usize = 2 << 20;

#[derive(Clone, Copy)]
pub struct Sizing {
    /// The factor on every rate and burst.
    pub scale: f64,
    /// The factor on the radius of a flock or a fluid, which keeps each particle's number of neighbours.
    pub radius_factor: f64,
    pub substeps: Substeps,
    pub population: u64,
    pub capacity: usize,
    /// How many slots the per-frame buffers reserve addresses for. They move if a run outgrows that.
    pub expected_slots: usize,
}

/// A population, with a margin for its ups and downs and for the births of one step.
fn with_margin(scene: &Scene, population: f64, scale: f64) -> f64 {
    let births: f64 = scene.emitters.iter().map(|emitter| (emitter.rate * scale / STEPS_PER_SECOND).ceil()).sum();
    (population * 1.05).round() + births
}

/// The most slots that a run uses within `frames` after its warm-up, in whole chunks.
fn peak_slots(scene: &Scene, scale: f64, capacity: usize, frames: u64) -> usize {
    let population = scene.population_after((frames + u64::from(scene.warmup)) as f64 / STEPS_PER_SECOND) * scale;
    // Lives are random, so a small population strays by more than its margin.
    let peak = with_margin(scene, population, scale) + 6.0 * population.sqrt();
    capacity.min(peak as usize).next_multiple_of(4096)
}

impl Sizing {
    pub fn neighbours(&self, scene: &Scene, budget: &Budget) -> Option<Neighbours> {
        Neighbours::new(scene, self.radius_factor, self.substeps, self.expected_slots, budget)
    }

    pub fn new(scene: &Scene, settings: &Settings) -> Result<Self, SimError> {
        let scale = settings.particles.0.map_or(1.0, |particles| particles as f64 / scene.population());
        if !scale.is_finite() {
            return Err(SimError::NothingToScale);
        }
        let population = scene.population() * scale;
        let natural_capacity = with_margin(scene, population, scale).min(MAX_RECORDS as f64);
        let capacity = settings.capacity.0.map_or(natural_capacity as usize, |capacity| capacity as usize);
        let expected_slots = peak_slots(scene, scale, capacity, 0);
        let radius_factor = cube_root(1.0 / scale).min(1e6);
        // An endless emitter fills the capacity.
        let most = (scene.population_after(1e9) * scale).min(capacity as f64);
        if !scene.pair_forces.is_empty() && most > MAX_INTERACTING as f64 {
            return Err(SimError::TooManyInteracting { reached: most as u64, most: MAX_INTERACTING });
        }
        let substeps = Substeps::needed(scene, radius_factor, most)?;
        Ok(Self { scale, radius_factor, substeps, population: population.round() as u64, capacity, expected_slots })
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
    /// Keys, draw records, the sort's buffers, the grid, and the second copy of a reordered store.
    pub frame_bytes: u64,
}

impl Footprint {
    /// For a run of at most `frames` after its warm-up.
    pub fn new(scene: &Scene, settings: &Settings, frames: u64, budget: &Budget) -> Result<Self, SimError> {
        let Sizing { scale, capacity, expected_slots, .. } = Sizing::new(scene, settings)?;
        let (slots, threads) = (peak_slots(scene, scale, capacity, frames), settings.threads.count());
        let schema = Schema::of::<Particle>().expect("a particle is a record");
        let when = |condition: bool, bytes: usize| if condition { bytes } else { 0 };
        // A particle that is killed early stays in the schedule, so the capacity does not bound that.
        let scheduled = peak_slots(scene, scale, MAX_RECORDS, frames);
        let bookkeeping = when(settings.expiry != Expiry::Scan, scheduled * expiry::BYTES_PER_ENTRY)
            + Buffer::<u64>::peak_bytes(settings.lookups.0, settings.lookups.0, budget);
        let interacts = !scene.pair_forces.is_empty();
        let reorders = interacts && settings.order == Order::Cell;
        // A reordered store has the look-up tables of `Swap`.
        let strategy = if reorders { settings.strategy().with_deletion(Deletion::Swap) } else { settings.strategy() };
        let store = MemoryEstimate::new(&schema, capacity, strategy, slots, budget);
        let frame = Extracted::peak_bytes(slots, expected_slots, budget)
            + Buffer::<DrawRecord>::peak_bytes(slots, expected_slots, budget)
            + Engine::peak_bytes(settings.sort, slots, expected_slots, threads, budget)
            + when(settings.sort == Sort::Stable, PreviousOrder::peak_bytes(slots, expected_slots, budget))
            + when(interacts, Neighbours::peak_bytes(slots, expected_slots, threads, budget))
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
        populations.push(Sizing::new(scene, settings)?.population);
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
