//! Forces between particles, at the start of a frame: `grid`, `reorder` and `interact`.
//!
//! `grid.rs` sorts the particles by cell, `packed.rs` copies them in that order, `search.rs` finds the neighbours of each
//! and sums over them, and `flock.rs` and `fluid.rs` say what is summed. `history.rs` has what a fluid remembers. Each sum
//! runs in the grid's order, which follows from the particles alone, so the order in memory changes no bit. Each force
//! has cells as wide as its own radius.

mod cells;
mod disorder;
mod flock;
mod fluid;
mod grid;
mod history;
mod locate;
mod packed;
mod search;
#[cfg(test)]
mod tests;
mod within_cells;

use rayon::prelude::*;
use stridelab_memory::{Budget, Buffer, MemoryError};
use stridelab_scene::{PairKind, Scene};
use stridelab_simd::{Floats, Isa, MAX_LANES, Simd, Words};
use stridelab_store::Store;
use stridelab_store::lanes::{ColumnSet, LanePass, Lanes};

use self::cells::Cells;
use self::disorder::Disorder;
use self::flock::Flock;
use self::fluid::{Fluid, Workspace};
use self::grid::Grid;
pub use self::history::FluidHistory;
pub use self::packed::MAX_INTERACTING;
use self::packed::Packed;
use self::search::{Reach, Search};
use crate::cost::{Stage, Times};
use crate::particle::{Particle, VELOCITY};
use crate::step::physics::Physics;
use crate::substeps::Substeps;

enum Rule {
    Flock(Flock),
    Fluid(Fluid),
}

struct Force {
    rule: Rule,
    cells: Cells,
}

pub struct Neighbours {
    forces: Vec<Force>,
    grid: Grid,
    /// Whether the grid is that of the first force and of the particles as they stand.
    is_grid_fresh: bool,
    disorder: Disorder,
    packed: Packed,
    /// By slot, the three words of a change of velocity. A fluid first has the results of its first search here.
    kicks: Buffer<u32>,
}

impl Neighbours {
    /// `None` for a scene without such forces. `radius_factor` scales their radii.
    pub fn new(
        scene: &Scene,
        radius_factor: f64,
        substeps: Substeps,
        expected_slots: usize,
        budget: &Budget,
    ) -> Option<Self> {
        let forces = scene.pair_forces.iter().map(|force| {
            let radius = force.radius * radius_factor;
            let rule = match force.kind {
                PairKind::Flock(flocking) => Rule::Flock(Flock::new(flocking, radius, radius_factor, substeps)),
                PairKind::Fluid { viscosity } => {
                    Rule::Fluid(Fluid::new(Reach::new(radius), viscosity, substeps, Physics::new(scene).walls))
                }
            };
            Force { rule, cells: Cells::new(radius) }
        });
        (!scene.pair_forces.is_empty()).then(|| Self {
            forces: forces.collect(),
            grid: Grid::new(expected_slots, budget),
            is_grid_fresh: false,
            disorder: Disorder::default(),
            kicks: Buffer::new(kick_words(expected_slots), budget),
            packed: Packed::new(expected_slots, budget),
        })
    }

    pub fn peak_bytes(slots: usize, expected_slots: usize, threads: usize, budget: &Budget) -> usize {
        Grid::peak_bytes(slots, expected_slots, threads, budget)
            + Buffer::<u32>::peak_bytes(kick_words(slots), kick_words(expected_slots), budget)
            + Packed::peak_bytes(slots, expected_slots, budget)
    }

    /// Besides the store: a cell's key and its sort, the packed copy, and a change of velocity.
    pub fn touched_bytes_per_particle() -> usize {
        size_of::<u32>()
            + stridelab_sort::Sort::Radix.touched_bytes_per_key()
            + Packed::BYTES_PER_PARTICLE
            + size_of::<[f32; 3]>()
    }

    /// Takes the memory for a store of up to this many slots.
    pub fn reserve(&mut self, slots: usize) -> Result<(), MemoryError> {
        self.kicks.scratch(kick_words(slots))?;
        self.packed.reserve(slots)?;
        self.grid.reserve(slots)
    }

    /// Sorts the particles by the first force's cells. It changes no particle.
    pub fn build_grid(&mut self, store: &mut Store<Particle>, history: &FluidHistory, isa: Isa) {
        self.grid.build(store, self.forces[0].cells, &|store, slot| history.hash(store, slot), isa);
        self.is_grid_fresh = true;
    }

    /// Rewrites the store in the order of the grid just built, if that pays by now.
    pub fn reorder(&mut self, store: &mut Store<Particle>) -> Result<(), stridelab_store::Error> {
        if self.disorder.calls_for_reordering(self.grid.slots()) {
            store.reorder(self.grid.slots())?;
            self.grid.follow_reordering();
            self.disorder = Disorder::default();
        }
        Ok(())
    }

    /// Changes the velocities by each force in turn. A grid that was just built serves the first; the rest build theirs.
    pub fn interact(
        &mut self,
        store: &mut Store<Particle>,
        history: &mut FluidHistory,
        physics: &Physics,
        isa: Isa,
        times: &mut Times,
    ) {
        let Self { grid, packed, kicks, .. } = self;
        let mut fluids = 0;
        for force in &self.forces {
            if !std::mem::take(&mut self.is_grid_fresh) {
                times.measure(Stage::Grid, || {
                    grid.build(store, force.cells, &|store, slot| history.hash(store, slot), isa)
                });
            }
            times.measure(Stage::Interact, || {
                packed.fill(store, grid.slots(), isa);
                match &force.rule {
                    Rule::Flock(flock) => Search { grid, places: packed.places(), isa }.run(flock, kicks.as_atomic()),
                    Rule::Fluid(fluid) => {
                        let mut work = Workspace { grid, packed, kicks, states: history.of_fluid(fluids, store) };
                        fluid.kick(&mut work, physics, isa);
                        fluids += 1;
                    }
                }
                let chunk_slots = store.slots().mapping().chunk_slots();
                let chunks = store.par_lane_chunks().enumerate();
                chunks.for_each(|(index, mut chunk)| _ = chunk.run(isa, Kick(&kicks[3 * index * chunk_slots..])));
            });
        }
    }
}

/// The last vector is read in rows of four words.
fn kick_words(slots: usize) -> usize {
    3 * slots + MAX_LANES
}

/// Adds to each velocity of a chunk its slot's three words.
struct Kick<'a>(&'a [u32]);

impl LanePass<Particle> for Kick<'_> {
    const READS: ColumnSet = VELOCITY;
    const WRITES: ColumnSet = VELOCITY;

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, particles: &mut impl Lanes<S>) {
        let kick = simd.read_quads(&self.0[3 * particles.slot_in_chunk()..], 3);
        let mut velocity = particles.load::<3, 3>();
        for axis in 0..3 {
            velocity[axis] = (velocity[axis].as_floats() + kick[axis].as_floats()).to_bits();
        }
        particles.store::<3, 3>(velocity);
    }
}
