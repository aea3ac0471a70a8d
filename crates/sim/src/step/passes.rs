//! The passes. Each is written once, for any instruction set and any layout.

use stridelab_simd::{Floats, Mask, Simd, Vec3, Words};
use stridelab_store::lanes::{ColumnSet, LanePass, Lanes};

use crate::particle::{AGE, DEATH, MOTION, Particle, ParticleLanes};
use crate::step::physics::{Motion, Physics, STEP_SECONDS};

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

#[derive(Clone, Copy)]
pub struct Move<'a, const RICH: bool>(pub &'a Physics);

impl<const RICH: bool> Move<'_, RICH> {
    /// Returns the new position.
    #[inline(always)]
    pub fn advance<S: Simd>(self, simd: S, particles: &mut impl Lanes<S>) -> Vec3<S> {
        let (position, velocity) = particles.motion();
        let mut motion = Motion { position, velocity };
        let killed = self.0.advance::<S, RICH>(simd, particles.mask(), &mut motion);
        particles.mark_for_removal(killed);
        let Motion { mut position, mut velocity } = motion;

        let finite = (position.x + position.y + position.z).abs().lt(simd.float(f32::INFINITY));
        if finite.bits() != S::ALL {
            particles.mark_for_removal(finite.bits() ^ S::ALL);
            // The slot will be stepped as a hole, so it must hold harmless numbers.
            let origin = Vec3::splat(simd, [0.0; 3]);
            (position, velocity) = (Vec3::select(finite, position, origin), Vec3::select(finite, velocity, origin));
        }
        particles.set_motion(position, velocity);
        position
    }
}

impl<const RICH: bool> LanePass<Particle> for Move<'_, RICH> {
    const READS: ColumnSet = MOTION;
    const WRITES: ColumnSet = MOTION;

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, particles: &mut impl Lanes<S>) {
        self.advance(simd, particles);
    }
}
