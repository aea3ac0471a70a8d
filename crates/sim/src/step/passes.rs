//! The passes. Each is written once, for any instruction set and any layout.

use stridelab_simd::{Floats, Mask, Simd, Vec3, Words};
use stridelab_store::lanes::{ColumnSet, LanePass, Lanes};

use crate::drawing::extract::Extract;
use crate::drawing::looks::Shading;
use crate::particle::{AGE, DEATH, LOOK, MOTION, Particle, ParticleLanes};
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
    fn advance<S: Simd>(self, simd: S, particles: &mut impl Lanes<S>) -> Vec3<S> {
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

/// Age, move and extract in one sweep.
pub struct Fused<'a, 'o, L, const RICH: bool>(pub Move<'a, RICH>, pub Extract<'a, 'o, L>);

impl<L: Shading, const RICH: bool> LanePass<Particle> for Fused<'_, '_, L, RICH> {
    const READS: ColumnSet = if RICH { MOTION.and(AGE).and(DEATH).and(LOOK) } else { MOTION.and(AGE).and(LOOK) };
    const WRITES: ColumnSet = MOTION.and(AGE);

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, particles: &mut impl Lanes<S>) {
        Age.step(simd, particles);
        let position = self.0.advance(simd, particles);
        self.1.emit(simd, position, particles);
    }
}

/// Another pass, and before it in the same sweep the scan for deaths, if there is one.
pub struct Expiring<P>(pub Option<Expire>, pub P);

impl<P: LanePass<Particle>> LanePass<Particle> for Expiring<P> {
    const READS: ColumnSet = P::READS.and(DEATH);
    const WRITES: ColumnSet = P::WRITES;

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, particles: &mut impl Lanes<S>) {
        if let Some(expire) = &mut self.0 {
            expire.step(simd, particles);
        }
        self.1.step(simd, particles);
    }
}
