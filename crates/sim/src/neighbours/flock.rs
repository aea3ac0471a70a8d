//! Reynolds's three rules: keep apart from the neighbours, match their velocity, and make for their centre.
//!
//! A neighbour at a distance r weighs 1 − r²/radius². Alignment and cohesion follow the weighted mean. Separation adds
//! up, so it grows with the crowd and sets the flock's density.

use stridelab_scene::Flocking;
use stridelab_simd::{Floats, Mask, Simd, Vec3};

use super::packed::Seen;
use super::search::{Interaction, Reach};
use crate::math::narrow;
use crate::substeps::Substeps;

/// The greatest value of q(1 − q²)², which is how one neighbour's push varies with its distance q in radii.
const PEAK_PUSH: f64 = 0.286_216_701_119_973;
/// Of its difference from the cruising speed, a bird keeps this share after a second.
const SPEED_DIFFERENCE_KEPT: f64 = 0.2;

/// Each rule's factor turns the halved differences of [`Seen`] into a change of velocity in one substep.
#[derive(Clone, Copy)]
pub struct Flock {
    reach: Reach,
    alignment: f32,
    cohesion: f32,
    separation: f32,
    cruise: Option<Cruise>,
}

#[derive(Clone, Copy)]
struct Cruise {
    half_speed: f32,
    /// Twice the share of the difference from that speed which is lost in a substep.
    gain: f32,
}

impl Flock {
    /// The radius has been scaled by `factor`. Separation and cohesion are scaled against it, so that the flock keeps
    /// its volume.
    pub fn new(flocking: Flocking, radius: f64, factor: f64, substeps: Substeps) -> Self {
        let per_radius = |acceleration: f64| narrow(2.0 * acceleration / (factor * radius * substeps.per_second()));
        let losing = |kept: f64| narrow(2.0 * (1.0 - substeps.share_kept(kept)));
        let cruise = |speed: f64| Cruise { half_speed: narrow(speed / 2.0), gain: losing(SPEED_DIFFERENCE_KEPT) };
        Self {
            reach: Reach::new(radius),
            alignment: if flocking.alignment > 0.0 { losing(1.0 - flocking.alignment) } else { 0.0 },
            cohesion: per_radius(flocking.cohesion),
            separation: per_radius(flocking.separation / PEAK_PUSH),
            cruise: flocking.speed.map(cruise),
        }
    }
}

impl Interaction<7, 3> for Flock {
    const COLUMNS: usize = 6;

    fn reach(&self) -> Reach {
        self.reach
    }

    /// Alignment sums differences of velocity, so birds that share one keep it exactly, however slow it is.
    #[inline(always)]
    fn terms<S: Simd>(&self, simd: S, own: &Seen<S>, other: &Seen<S>, distance_squared: S::Floats) -> [S::Floats; 7] {
        let (offset, radius) = (other.position - own.position, self.reach.radius);
        let room = (simd.float(radius * radius) - distance_squared).at_least(simd.float(0.0));
        let weight = room * simd.float(1.0 / (radius * radius));
        let weighted = offset * weight;
        let steer = (other.velocity - own.velocity) * (weight * simd.float(self.alignment))
            + weighted * simd.float(self.cohesion);
        let push = weighted * weight;
        [weight, steer.x, steer.y, steer.z, push.x, push.y, push.z]
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, own: &Seen<S>, sums: [S::Floats; 7]) -> [S::Floats; 3] {
        let ([weight, x, y, z, push_x, push_y, push_z], one) = (sums, simd.float(1.0));
        // Only a particle that does not act, in a crowded cell, can weigh less than itself.
        let mut kick = Vec3::<S> { x, y, z } * (one / weight.at_least(one))
            - Vec3 { x: push_x, y: push_y, z: push_z } * simd.float(self.separation);
        if let Some(Cruise { half_speed, gain }) = self.cruise {
            let speed = own.velocity.dot(own.velocity).sqrt();
            let gain = (simd.float(half_speed) / speed - one) * simd.float(gain);
            kick = kick + own.velocity * simd.float(1e-18).lt(speed).select(gain, simd.float(0.0));
        }
        [kick.x, kick.y, kick.z]
    }
}
