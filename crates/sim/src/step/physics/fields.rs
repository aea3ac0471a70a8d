//! Wind, vortices and turbulence, each as the change of velocity in one substep.

use glam::DVec3;
use stridelab_scene::STEPS_PER_SECOND;
use stridelab_simd::{Floats, Simd, Vec3};

use crate::math::{across, mix, narrow3, sin_cos, unit_of};
use crate::substeps::Substeps;

#[derive(Clone, Copy, Debug)]
pub struct Wind {
    pub velocity: [f32; 3],
    pub share: f32,
}

/// At a distance r from the axis, each part is divided by r² + radius²; `around` and `inward` are also times r.
#[derive(Clone, Copy, Debug)]
pub struct Vortex {
    pub position: [f32; 3],
    pub axis: [f32; 3],
    pub radius_squared: f32,
    pub around: f32,
    pub inward: f32,
    pub along: f32,
}

impl Vortex {
    #[inline(always)]
    pub fn kick<S: Simd>(&self, simd: S, position: Vec3<S>) -> Vec3<S> {
        let axis = Vec3::splat(simd, self.axis);
        let outward = (position - Vec3::splat(simd, self.position)).across(axis);
        let parts = axis.cross(outward) * simd.float(self.around) - outward * simd.float(self.inward)
            + axis * simd.float(self.along);
        parts * (simd.float(1.0) / (outward.dot(outward) + simd.float(self.radius_squared)))
    }
}

/// A plane wave that pushes at right angles to its own direction. Whatever its profile, that has no divergence, and
/// neither has a sum of them.
#[derive(Clone, Copy, Debug)]
pub struct Wave {
    /// In cycles a metre.
    number: [f32; 3],
    push: [f32; 3],
    /// In cycles.
    phase: f32,
    first_phase: f64,
    cycles_per_step: f64,
}

/// Each has three waves, at right angles to each other. Their lengths share no period.
const OCTAVES: [f64; 4] = [1.0, 0.61, 0.337, 0.173];
/// Of the profile in [`Wave::kick`].
const PROFILE_RMS: f64 = 0.091_287_092_917_527_68;

impl Wave {
    /// Waves whose sum has a root mean square of `strength`. Each `seed` turns them another way.
    pub fn turbulence(seed: u64, strength: f64, scale: f64, period: f64, substeps: Substeps) -> Vec<Self> {
        let mut draws = (0..).map(|draw| unit_of(mix(mix(seed) ^ draw)));
        let mut draw = || draws.next().unwrap_or_default();
        // Each wave's energy is in proportion to its length.
        let unit = strength / (3.0 * OCTAVES.iter().sum::<f64>()).sqrt() / PROFILE_RMS / substeps.per_second();
        let mut waves = Vec::new();
        for length in OCTAVES {
            let first = DVec3::new(draw(), draw(), draw()) - 0.5;
            let first = first / first.length();
            let [second, third] = across(first);
            for direction in [first, second, third] {
                let ([right, up], (sine, cosine)) = (across(direction), sin_cos(180.0 * draw()));
                waves.push(Self {
                    number: narrow3(direction / (scale * length)),
                    push: narrow3((right * cosine + up * sine) * unit * length.sqrt()),
                    phase: 0.0,
                    first_phase: draw(),
                    cycles_per_step: (0.6 + 0.8 * draw()) / (period * length.sqrt() * STEPS_PER_SECOND),
                });
            }
        }
        waves
    }

    pub fn set_step(&mut self, step: u32) {
        self.phase = (self.first_phase + self.cycles_per_step * f64::from(step)).fract() as f32;
    }

    #[inline(always)]
    pub fn kick<S: Simd>(&self, simd: S, position: Vec3<S>) -> Vec3<S> {
        let cycles = position.dot(Vec3::splat(simd, self.number)) + simd.float(self.phase);
        // Adding and taking away 1.5 × 2²³ rounds to a whole number.
        let rounder = simd.float(12_582_912.0);
        let within = cycles - (cycles + rounder - rounder);
        // Two parabolas that stand in for a sine.
        Vec3::splat(simd, self.push) * (within - (within + within) * within.abs())
    }
}
