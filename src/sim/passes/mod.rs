//! The passes. Each is written once, for any instruction set and any layout.

mod extract;

pub use self::extract::{Extract, Output, Staged};
use super::looks::Shading;
use super::particle::Part;
use super::physics::{Motion, Physics, STEP_SECONDS};
use super::sweep::{Lanes, Pass};
use crate::layout::Pattern;
use crate::simd::{Floats, Mask, Simd, Vec3, Words};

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

#[derive(Clone, Copy)]
pub struct Move<'a, const RICH: bool>(pub &'a Physics);

impl<const RICH: bool> Move<'_, RICH> {
    /// Returns the new position.
    #[inline(always)]
    fn advance<S: Simd, P: Pattern>(self, simd: S, particles: &mut Lanes<S, P>) -> Vec3<S> {
        let (position, velocity) = particles.motion();
        let mut motion = Motion { position, velocity };
        particles.flag(self.0.advance::<S, RICH>(simd, &mut motion));
        let Motion { mut position, mut velocity } = motion;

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

impl<const RICH: bool> Pass for Move<'_, RICH> {
    const READS: &'static [Part] = &[Part::Motion];
    const WRITES: &'static [Part] = &[Part::Motion];

    #[inline(always)]
    fn step<S: Simd, P: Pattern>(&mut self, simd: S, particles: &mut Lanes<S, P>) {
        self.advance(simd, particles);
    }
}

/// Age, move and extract in one sweep.
pub struct Fused<'a, 'o, L, const RICH: bool>(pub Move<'a, RICH>, pub Extract<'a, 'o, L>);

impl<L: Shading, const RICH: bool> Pass for Fused<'_, '_, L, RICH> {
    const READS: &'static [Part] =
        if RICH { &[Part::Motion, Part::Age, Part::Death, Part::Look] } else { &[Part::Motion, Part::Age, Part::Look] };
    const WRITES: &'static [Part] = &[Part::Motion, Part::Age];

    #[inline(always)]
    fn step<S: Simd, P: Pattern>(&mut self, simd: S, particles: &mut Lanes<S, P>) {
        Age.step(simd, particles);
        let position = self.0.advance(simd, particles);
        self.1.emit(simd, position, particles);
    }
}
