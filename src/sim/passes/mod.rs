//! The passes. Each is written once, for any instruction set and any layout.

mod extract;

pub use self::extract::{Extract, Output, Staged};
use super::particle::Part;
use super::physics::{Physics, STEP_SECONDS};
use super::sweep::{Lanes, Pass};
use crate::cost::Stage;
use crate::layout::Pattern;
use crate::simd::{Floats, Mask, Simd, Vec3, Words};

/// The parts of a particle that a stage's sweep reads, and those it writes.
pub fn parts_of(stage: Stage) -> Option<[&'static [Part]; 2]> {
    match stage {
        Stage::Expire => Some([Expire::READS, Expire::WRITES]),
        Stage::Age => Some([Age::READS, Age::WRITES]),
        Stage::Move => Some([Move::READS, Move::WRITES]),
        Stage::Extract => Some([Extract::READS, Extract::WRITES]),
        _ => None,
    }
}

/// Flags the particles whose step has come.
#[derive(Clone, Copy)]
pub struct Expire {
    pub step: u32,
}

impl Pass for Expire {
    const READS: &'static [Part] = &[Part::Death];
    const WRITES: &'static [Part] = &[];

    #[inline(always)]
    fn step<S: Simd, P: Pattern>(&mut self, simd: S, particles: &mut Lanes<S, P>) {
        particles.flag(particles.death().eq(simd.word(self.step)).bits());
    }
}

#[derive(Clone, Copy)]
pub struct Age;

impl Pass for Age {
    const READS: &'static [Part] = &[Part::Age];
    const WRITES: &'static [Part] = &[Part::Age];

    #[inline(always)]
    fn step<S: Simd, P: Pattern>(&mut self, simd: S, particles: &mut Lanes<S, P>) {
        particles.set_age(particles.age() + simd.float(STEP_SECONDS));
    }
}

/// One step of semi-implicit Euler, then the walls.
#[derive(Clone, Copy)]
pub struct Move<'a>(pub &'a Physics);

impl Move<'_> {
    /// Returns the new position.
    #[inline(always)]
    fn advance<S: Simd, P: Pattern>(self, simd: S, particles: &mut Lanes<S, P>) -> Vec3<S> {
        let zero = simd.float(0.0);
        let (mut position, mut velocity) = particles.motion();
        velocity = self.0.accelerate(simd, position, velocity);
        position = position + velocity * simd.float(STEP_SECONDS);

        // A wall is solid all the way back, so no speed carries a particle through it.
        for wall in &self.0.walls {
            let normal = Vec3::splat(simd, wall.normal);
            let (height, approach) = (normal.dot(position) - simd.float(wall.offset), normal.dot(velocity));
            let hit = height.lt(zero) & approach.lt(zero);
            match wall.rebound {
                Some(rebound) => {
                    let rebound = hit.select(simd.float(rebound), zero);
                    position = position - normal * (height * rebound);
                    velocity = velocity - normal * (approach * rebound);
                }
                None => particles.flag(hit.bits()),
            }
        }

        let finite = (position.x + position.y + position.z).abs().lt(simd.float(f32::INFINITY));
        if finite.bits() != S::ALL {
            particles.flag(finite.bits() ^ S::ALL);
            // The slot will be stepped as a hole, so it must hold harmless numbers.
            let origin = Vec3::splat(simd, [0.0; 3]);
            (position, velocity) = (Vec3::select(finite, position, origin), Vec3::select(finite, velocity, origin));
        }
        particles.set_motion(position, velocity);
        position
    }
}

impl Pass for Move<'_> {
    const READS: &'static [Part] = &[Part::Motion];
    const WRITES: &'static [Part] = &[Part::Motion];

    #[inline(always)]
    fn step<S: Simd, P: Pattern>(&mut self, simd: S, particles: &mut Lanes<S, P>) {
        self.advance(simd, particles);
    }
}

/// Age, move and extract in one sweep.
pub struct Fused<'a, 'o>(pub Move<'a>, pub Extract<'a, 'o>);

impl Pass for Fused<'_, '_> {
    const READS: &'static [Part] = &[Part::Motion, Part::Age, Part::Look];
    const WRITES: &'static [Part] = &[Part::Motion, Part::Age];

    #[inline(always)]
    fn step<S: Simd, P: Pattern>(&mut self, simd: S, particles: &mut Lanes<S, P>) {
        Age.step(simd, particles);
        let position = self.0.advance(simd, particles);
        self.1.emit(simd, position, particles);
    }
}
