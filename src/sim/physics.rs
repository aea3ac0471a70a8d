//! A scene's forces and colliders, folded into the constants of one step.

use glam::DVec3;

use super::math::{narrow, narrow3, root};
use crate::scene::{Contact, Force, STEPS_PER_SECOND, Scene};
use crate::simd::{Floats, Simd, Vec3, Words};

pub const STEP_SECONDS: f32 = (1.0 / STEPS_PER_SECOND) as f32;
/// Inside this radius an attractor's pull falls to zero, as inside a ball of even density.
pub const SOFTENING_RADIUS: f32 = 0.5;
/// Slower than this is at rest. Drag would otherwise end in subnormal numbers, which some CPUs handle very slowly.
const SLOWEST: f32 = 1e-18;

#[derive(Clone, Copy, Debug)]
pub struct Attractor {
    pub position: [f32; 3],
    /// The change of velocity in one step, 1 m away.
    pub kick: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct Wall {
    pub normal: [f32; 3],
    /// The surface's distance from the origin, along the normal.
    pub offset: f32,
    /// One plus the bounce, or `None` for a wall that kills.
    pub rebound: Option<f32>,
}

#[derive(Clone, Debug)]
pub struct Physics {
    /// The change of velocity in one step.
    pub gravity: [f32; 3],
    /// The share of velocity kept in one step.
    pub retained: f32,
    pub attractors: Vec<Attractor>,
    pub walls: Vec<Wall>,
}

impl Physics {
    pub fn new(scene: &Scene) -> Self {
        let (mut gravity, mut retained, mut attractors) = (DVec3::ZERO, 1.0, Vec::new());
        for force in &scene.forces {
            match *force {
                Force::Gravity { acceleration } => gravity += acceleration,
                Force::Drag { strength } => retained *= 1.0 - strength,
                Force::Attractor { position, strength } => {
                    attractors
                        .push(Attractor { position: narrow3(position), kick: narrow(strength / STEPS_PER_SECOND) });
                }
            }
        }
        let walls = scene.colliders.iter().map(|plane| Wall {
            normal: narrow3(plane.normal),
            offset: narrow(plane.normal.dot(plane.point)),
            rebound: match plane.contact {
                Contact::Bounce(bounce) => Some(narrow(1.0 + bounce)),
                Contact::Kill => None,
            },
        });
        Self {
            gravity: narrow3(gravity / STEPS_PER_SECOND),
            retained: narrow(root(retained, STEPS_PER_SECOND as u32)),
            attractors,
            walls: walls.collect(),
        }
    }

    /// The velocity one step later.
    #[inline(always)]
    pub(super) fn accelerate<S: Simd>(&self, simd: S, position: Vec3<S>, velocity: Vec3<S>) -> Vec3<S> {
        let mut velocity = velocity + Vec3::splat(simd, self.gravity);
        for attractor in &self.attractors {
            let towards = Vec3::splat(simd, attractor.position) - position;
            // Floats that are not negative compare as their bits do.
            let softest = simd.float(SOFTENING_RADIUS * SOFTENING_RADIUS).to_bits();
            let distance_squared = towards.dot(towards).to_bits().max(softest).as_floats();
            velocity = velocity + towards * (simd.float(attractor.kick) / (distance_squared * distance_squared.sqrt()));
        }
        (velocity * simd.float(self.retained)).flush(simd, SLOWEST)
    }
}
