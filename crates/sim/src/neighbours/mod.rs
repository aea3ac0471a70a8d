//! Forces between particles, at the start of a frame: `grid`, `reorder` and `interact`.
//!
//! `grid.rs` sorts the particles by cell, `search.rs` finds the neighbours of each and sums over them, and `flock.rs`
//! and `fluid.rs` say what is summed. Every sum is in fixed point, so the order of the neighbours changes no bit.

mod cells;
mod disorder;
mod flock;
mod fluid;
mod grid;
mod search;
#[cfg(test)]
mod tests;

use rayon::prelude::*;
use stridelab_memory::{Budget, Buffer, MemoryError};
use stridelab_scene::{PairKind, Scene};
use stridelab_simd::{Floats, Isa, MAX_LANES, Simd, Words};
use stridelab_store::Store;
use stridelab_store::lanes::{ColumnSet, LanePass, Lanes};

use self::disorder::Disorder;
use self::flock::Flock;
use self::fluid::{Density, Pressure};
use self::grid::Grid;
use self::search::Search;
use crate::drawing::buffers::Extracted;
use crate::math::root;
use crate::particle::{Particle, VELOCITY};
use crate::sizing::Sizing;
use crate::step::physics::Physics;

enum Force {
    Flock(Flock),
    Fluid(Density, Pressure),
}

pub struct Neighbours {
    forces: Vec<Force>,
    grid: Grid,
    disorder: Disorder,
    /// By slot: the three words of a change of velocity, and the one of a fluid's density.
    kicks: Buffer<u32>,
    densities: Buffer<u32>,
}

/// With `scale` times the particles, this factor on a radius keeps the number of neighbours.
fn radius_factor(scale: f64) -> f64 {
    if scale >= 1.0 { root(1.0 / scale, 3) } else { 1.0 / root(scale, 3).max(1e-6) }
}

impl Neighbours {
    /// `None` for a scene without such forces.
    pub fn new(scene: &Scene, sizing: &Sizing, budget: &Budget) -> Option<Self> {
        let (factor, expected_slots) = (radius_factor(sizing.scale), sizing.expected_slots);
        let largest_radius = scene.pair_forces.iter().map(|force| force.radius * factor).reduce(f64::max)?;
        let forces = scene.pair_forces.iter().map(|force| match force.kind {
            PairKind::Flock(flocking) => Force::Flock(Flock::new(flocking, force.radius, factor)),
            PairKind::Fluid { viscosity } => {
                let (radius, walls) = (force.radius * factor, Physics::new(scene).walls);
                Force::Fluid(Density::new(radius, &walls), Pressure::new(radius, viscosity, &walls))
            }
        });
        Some(Self {
            forces: forces.collect(),
            grid: Grid::new(largest_radius, expected_slots, budget),
            disorder: Disorder::default(),
            kicks: Buffer::new(kick_words(expected_slots), budget),
            densities: Buffer::new(expected_slots, budget),
        })
    }

    pub fn peak_bytes(slots: usize, expected_slots: usize, threads: usize, budget: &Budget) -> usize {
        Grid::peak_bytes(slots, expected_slots, threads, budget)
            + Buffer::<u32>::peak_bytes(kick_words(slots), kick_words(expected_slots), budget)
            + Buffer::<u32>::peak_bytes(slots, expected_slots, budget)
    }

    /// Besides the store: a cell's key and its sort, and a change of velocity.
    pub fn touched_bytes_per_particle() -> usize {
        size_of::<u32>() + stridelab_sort::Sort::Radix.touched_bytes_per_key() + size_of::<[f32; 3]>()
    }

    /// Sorts the particles by cell, and takes the memory for [`Self::interact`]. It changes no particle.
    pub fn build_grid(&mut self, store: &Store<Particle>, isa: Isa) -> Result<(), MemoryError> {
        let slots = Extracted::slots_for(store, 0);
        self.kicks.scratch(kick_words(slots))?;
        self.densities.scratch(slots)?;
        self.grid.build(store, isa)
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

    /// Changes the velocities by each force in turn. No particle may have moved since the grid was built.
    pub fn interact(&mut self, store: &mut Store<Particle>, isa: Isa) {
        for force in &self.forces {
            let search = Search { store, grid: &self.grid, isa, densities: &[] };
            match force {
                Force::Flock(flock) => search.run(flock, self.kicks.as_atomic()),
                Force::Fluid(density, pressure) => {
                    search.run(density, self.densities.as_atomic());
                    Search { densities: &self.densities, ..search }.run(pressure, self.kicks.as_atomic());
                }
            }
            let chunk_slots = store.slots().mapping().chunk_slots();
            let chunks = store.par_lane_chunks().enumerate();
            chunks.for_each(|(index, mut chunk)| _ = chunk.run(isa, Kick(&self.kicks[3 * index * chunk_slots..])));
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
