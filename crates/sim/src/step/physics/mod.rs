//! A scene's forces and colliders, folded into the constants of one step.
//!
//! Gravity, drag, attractors and walls are the plain physics. The rest is compiled only into the `RICH` form of a
//! pass, so a scene without it pays nothing.

mod colliders;
mod fields;

use glam::DVec3;
use stridelab_scene::{Force, STEPS_PER_SECOND, Scene, Solid};
use stridelab_simd::{Floats, Simd, Vec3, Words};

use self::colliders::Ball;
pub use self::colliders::Wall;
use self::fields::{Vortex, Wave, Wind};
use crate::math::{narrow, narrow3, root};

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

impl Attractor {
    #[inline(always)]
    fn kick<S: Simd>(&self, simd: S, position: Vec3<S>) -> Vec3<S> {
        let towards = Vec3::splat(simd, self.position) - position;
        // Floats that are not negative compare as their bits do.
        let softest = simd.float(SOFTENING_RADIUS * SOFTENING_RADIUS).to_bits();
        let distance_squared = towards.dot(towards).to_bits().max(softest).as_floats();
        towards * (simd.float(self.kick) / (distance_squared * distance_squared.sqrt()))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Physics {
    /// The change of velocity in one step.
    pub gravity: [f32; 3],
    /// The share of velocity kept in one step.
    pub retained: f32,
    pub attractors: Vec<Attractor>,
    pub walls: Vec<Wall>,
    vortices: Vec<Vortex>,
    waves: Vec<Wave>,
    winds: Vec<Wind>,
    balls: Vec<Ball>,
}

/// The share kept in one step of something that keeps this share in a second.
pub fn kept_in_a_step(share: f64) -> f64 {
    root(share, STEPS_PER_SECOND as u32)
}

impl Physics {
    pub fn new(scene: &Scene) -> Self {
        Self::with_more(scene, &[])
    }

    pub(crate) fn with_more(scene: &Scene, more: &[Force]) -> Self {
        let (mut physics, mut gravity, mut retained) = (Self::default(), DVec3::ZERO, 1.0);
        for (force, number) in scene.forces.iter().chain(more).zip(0..) {
            match *force {
                Force::Gravity { acceleration } => gravity += acceleration,
                Force::Drag { strength } => retained *= 1.0 - strength,
                Force::Attractor { position, strength } => physics
                    .attractors
                    .push(Attractor { position: narrow3(position), kick: narrow(strength / STEPS_PER_SECOND) }),
                Force::Wind { velocity, strength } => physics
                    .winds
                    .push(Wind { velocity: narrow3(velocity), share: narrow(1.0 - kept_in_a_step(1.0 - strength)) }),
                Force::Vortex { position, axis, radius, strength, pull, lift } => physics.vortices.push(Vortex {
                    position: narrow3(position),
                    axis: narrow3(axis),
                    radius_squared: narrow(radius * radius),
                    around: narrow(2.0 * radius * strength / STEPS_PER_SECOND),
                    inward: narrow(2.0 * radius * pull / STEPS_PER_SECOND),
                    along: narrow(radius * radius * lift / STEPS_PER_SECOND),
                }),
                Force::Turbulence { strength, scale, period } => {
                    physics.waves.extend(Wave::turbulence(number, strength, scale, period));
                }
            }
        }
        for collider in &scene.colliders {
            match collider.solid {
                Solid::Plane { point, normal } => physics.walls.push(Wall::new(point, normal, collider.contact)),
                Solid::Sphere { position, radius } => physics.balls.push(Ball::new(position, radius, collider.contact)),
            }
        }
        Self { gravity: narrow3(gravity / STEPS_PER_SECOND), retained: narrow(kept_in_a_step(retained)), ..physics }
    }

    pub(crate) fn is_rich(&self) -> bool {
        self.vortices.len() + self.waves.len() + self.winds.len() + self.balls.len() > 0
            || self.walls.iter().any(|wall| wall.friction > 0.0)
    }

    /// Brings what changes with time to this step.
    pub(crate) fn set_step(&mut self, step: u32) {
        self.waves.iter_mut().for_each(|wave| wave.set_step(step));
    }

    /// Adds what the attractors do in one step.
    #[inline(always)]
    pub(crate) fn attract<S: Simd>(&self, simd: S, position: Vec3<S>, mut velocity: Vec3<S>) -> Vec3<S> {
        // Four at a time, so that their square roots and divisions overlap.
        let (fours, rest) = self.attractors.as_chunks::<4>();
        for [a, b, c, d] in fours {
            let kicks =
                [a.kick(simd, position), b.kick(simd, position), c.kick(simd, position), d.kick(simd, position)];
            velocity = velocity + kicks[0] + kicks[1] + kicks[2] + kicks[3];
        }
        for attractor in rest {
            velocity = velocity + attractor.kick(simd, position);
        }
        velocity
    }

    /// The velocity one step later.
    #[inline(always)]
    pub(crate) fn accelerate<S: Simd, const RICH: bool>(
        &self,
        simd: S,
        position: Vec3<S>,
        velocity: Vec3<S>,
    ) -> Vec3<S> {
        let mut velocity = self.attract(simd, position, velocity + Vec3::splat(simd, self.gravity));
        if RICH {
            for vortex in &self.vortices {
                velocity = velocity + vortex.kick(simd, position);
            }
            for wave in &self.waves {
                velocity = velocity + wave.kick(simd, position);
            }
            for wind in &self.winds {
                velocity = velocity + (Vec3::splat(simd, wind.velocity) - velocity) * simd.float(wind.share);
            }
        }
        (velocity * simd.float(self.retained)).flush(simd, SLOWEST)
    }

    /// One step of semi-implicit Euler, then the colliders. Returns a bit for each lane that one of them kills.
    #[inline(always)]
    pub(crate) fn advance<S: Simd, const RICH: bool>(&self, simd: S, motion: &mut Motion<S>) -> u32 {
        let (start, mut killed) = (motion.position, 0);
        motion.velocity = self.accelerate::<S, RICH>(simd, start, motion.velocity);
        motion.position = start + motion.velocity * simd.float(STEP_SECONDS);
        if RICH {
            for ball in &self.balls {
                killed |= ball.collide(simd, start, motion);
            }
        }
        for wall in &self.walls {
            killed |= wall.collide::<S, RICH>(simd, motion);
        }
        killed
    }
}

pub(crate) struct Motion<S: Simd> {
    pub position: Vec3<S>,
    pub velocity: Vec3<S>,
}
