//! The passes. Each is written once, for any instruction set and any layout.

use stridelab_simd::{Isa, Mask, Simd, Words};
use stridelab_store::lanes::{ColumnSet, LanePass, Lanes};

use crate::particle::{AGE, DEATH, MOTION, Particle, ParticleLanes};
use crate::step::physics::{Physics, STEP_SECONDS};

/// Marks the particles whose step has come.
#[derive(Clone, Copy)]
pub struct Expire {
    pub step: u32,
}

impl LanePass<Particle> for Expire {
    const READS: ColumnSet = DEATH;
    const WRITES: ColumnSet = ColumnSet::NONE;

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, particles: &mut impl Lanes<S>) {
        particles.mark_for_removal(particles.death().eq(simd.word(self.step)).bits());
    }
}

#[derive(Clone, Copy)]
pub struct Age;

impl LanePass<Particle> for Age {
    const READS: ColumnSet = AGE;
    const WRITES: ColumnSet = AGE;

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, particles: &mut impl Lanes<S>) {
        particles.set_age(particles.age() + simd.float(STEP_SECONDS));
    }
}

/// For a scene that is not [batched](Physics::is_batched). The instruction set is the one that the pass runs on.
#[derive(Clone, Copy)]
pub struct Move<'a, const RICH: bool>(pub &'a Physics, pub Isa);

impl<const RICH: bool> LanePass<Particle> for Move<'_, RICH> {
    const READS: ColumnSet = MOTION;
    const WRITES: ColumnSet = MOTION;

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, particles: &mut impl Lanes<S>) {
        self.0.advance::<S, RICH>(simd, self.1, particles);
    }
}
