//! Reynolds's three rules: keep apart from the neighbours, match their velocity, and make for their centre.
//!
//! A neighbour at a distance r weighs 1 − r²/radius². Alignment and cohesion follow the weighted mean. Separation adds
//! up, so it grows with the crowd and sets the flock's density.

use stridelab_scene::{Flocking, STEPS_PER_SECOND};
use stridelab_simd::{Floats, Mask, Simd, Vec3};

use super::search::{FIXED_POINT_ONE, Interaction, Reach, Seen};
use crate::math::narrow;
use crate::step::physics::kept_in_a_step;

/// The greatest value of q(1 − q²)², which is how one neighbour's push varies with its distance q in radii.
const PEAK_PUSH: f64 = 0.286_216_701_119_973;
/// Of its difference from the cruising speed, a bird keeps this share after a second.
const SPEED_DIFFERENCE_KEPT: f64 = 0.2;

pub struct Flock {
    reach: Reach,
    /// Alignment and cohesion share one sum: of a velocity times the first and an offset times the second.
    mixture: [f32; 2],
    /// From the sums to radii per step.
    steering: f32,
    separation: f32,
    /// In radii per step, and the share of the difference from it that is lost in a step.
    cruise: Option<[f32; 2]>,
}

impl Flock {
    /// `factor` scales the radius. Separation and cohesion are scaled against it, so that the flock keeps its volume.
    pub fn new(Flocking { separation, alignment, cohesion, speed }: Flocking, radius: f64, factor: f64) -> Self {
        let (radius, reach) = (radius * factor, Reach::new(radius * factor));
        let per_step = |acceleration: f64| acceleration / (radius * STEPS_PER_SECOND * STEPS_PER_SECOND);
        let (alignment, cohesion) = (1.0 - kept_in_a_step(1.0 - alignment), per_step(cohesion / factor));
        let steering = alignment.max(cohesion).max(1e-12);
        let cruise = |speed: f64| [speed / (radius * STEPS_PER_SECOND), 1.0 - kept_in_a_step(SPEED_DIFFERENCE_KEPT)];
        Self {
            reach,
            mixture: [alignment / steering, cohesion / steering / f64::from(reach.radius)].map(narrow),
            steering: narrow(steering),
            separation: narrow(per_step(separation / factor) / PEAK_PUSH),
            cruise: speed.map(|speed| cruise(speed).map(narrow)),
        }
    }
}

impl Interaction<6, 7, 3> for Flock {
    fn reach(&self) -> Reach {
        self.reach
    }

    #[inline(always)]
    fn terms<S: Simd>(&self, simd: S, own: &Seen<S>, other: &Seen<S>, distance_squared: S::Floats) -> [S::Floats; 7] {
        let (offset, radius) = (other.position - own.position, self.reach.radius);
        let room = (simd.float(radius * radius) - distance_squared).at_least(simd.float(0.0));
        let weight = room * simd.float(FIXED_POINT_ONE / (radius * radius));
        let steer =
            other.velocity * (weight * simd.float(self.mixture[0])) + offset * (weight * simd.float(self.mixture[1]));
        let push = offset * (weight * weight * simd.float(1.0 / (FIXED_POINT_ONE * radius)));
        [weight, steer.x, steer.y, steer.z, push.x, push.y, push.z]
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, own: &Seen<S>, sums: [S::Floats; 7]) -> [S::Floats; 3] {
        let ([weight, x, y, z, push_x, push_y, push_z], zero) = (sums, simd.float(0.0));
        let steer = Vec3::<S> { x, y, z } - own.velocity * (weight * simd.float(self.mixture[0]));
        // Only a particle that does not act, in a crowded cell, can weigh less than itself.
        let mut kick = steer * (simd.float(self.steering) / weight.at_least(simd.float(1.0)))
            - Vec3 { x: push_x, y: push_y, z: push_z } * simd.float(self.separation);
        if let Some([cruise, share]) = self.cruise {
            let speed = own.velocity.dot(own.velocity).sqrt();
            let gain = (simd.float(cruise) / speed - simd.float(1.0)) * simd.float(share);
            kick = kick + own.velocity * simd.float(1e-9).lt(speed).select(gain, zero);
        }
        let Vec3 { x, y, z } = kick * simd.float(self.reach.speed_unit);
        [x, y, z]
    }
}
