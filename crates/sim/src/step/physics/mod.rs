//! A scene's forces and colliders, folded into the constants of one substep.
//!
//! Gravity, drag, attractors and walls are the plain physics. The rest is compiled only into the `RICH` form of a
//! pass, so a scene without it pays nothing. Balls and lively colliders take another way, in `batch.rs`.

mod batch;
mod colliders;
mod crease;
mod escape;
mod fields;
mod touch;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use glam::DVec3;
use stridelab_scene::{Force, STEPS_PER_SECOND, Scene, Solid};
use stridelab_simd::{Floats, Isa, Mask, Simd, Vec3, Words};
use stridelab_store::lanes::Lanes;

pub use self::colliders::Wall;
use self::colliders::{Ball, Chord, Contacts, Motion, is_lively};
use self::fields::{Vortex, Wave, Wind};
use self::touch::Cone;
pub use self::touch::{Gesture, Touch};
use crate::View;
use crate::math::{narrow, narrow3};
use crate::particle::ParticleLanes;
use crate::substeps::{SOFTENING_RADIUS, Substeps, attractor_potential};

pub const STEP_SECONDS: f32 = (1.0 / STEPS_PER_SECOND) as f32;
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

/// A count that any thread can add to. A copy starts from zero.
#[derive(Debug, Default)]
pub(crate) struct Tally(AtomicU64);

impl Tally {
    fn add_one(&self) {
        self.0.fetch_add(1, Relaxed);
    }

    pub fn take(&mut self) -> u64 {
        std::mem::take(self.0.get_mut())
    }
}

impl Clone for Tally {
    fn clone(&self) -> Self {
        Self::default()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Physics {
    /// The length of a substep, which is what "step" means below.
    pub(crate) step_seconds: f32,
    /// The change of velocity in one step.
    pub gravity: [f32; 3],
    /// The share of velocity kept in one step.
    pub retained: f32,
    pub attractors: Vec<Attractor>,
    pub walls: Vec<Wall>,
    vortices: Vec<Vortex>,
    waves: Vec<Wave>,
    winds: Vec<Wind>,
    /// Only while the pointer touches the particles.
    cone: Option<Cone>,
    balls: Vec<Ball>,
    /// The particles that were marked for removal because the colliders leave no room.
    pub(crate) without_room: Tally,
}

impl Physics {
    /// For whole steps, which any scene without a fluid takes.
    pub fn new(scene: &Scene) -> Self {
        Self::with_more(scene, &[], Substeps::ONE)
    }

    pub(crate) fn with_more(scene: &Scene, more: &[Force], substeps: Substeps) -> Self {
        let rate = substeps.per_second();
        let (mut physics, mut gravity, mut retained) = (Self::default(), DVec3::ZERO, 1.0);
        for (force, number) in scene.forces.iter().chain(more).zip(0..) {
            match *force {
                Force::Gravity { acceleration } => gravity += acceleration,
                Force::Drag { strength } => retained *= 1.0 - strength,
                Force::Attractor { position, strength } => {
                    physics.attractors.push(Attractor { position: narrow3(position), kick: narrow(strength / rate) })
                }
                Force::Wind { velocity, strength } => physics.winds.push(Wind {
                    velocity: narrow3(velocity),
                    share: narrow(1.0 - substeps.share_kept(1.0 - strength)),
                }),
                Force::Vortex { position, axis, radius, strength, pull, lift } => physics.vortices.push(Vortex {
                    position: narrow3(position),
                    axis: narrow3(axis),
                    radius_squared: narrow(radius * radius),
                    around: narrow(2.0 * radius * strength / rate),
                    inward: narrow(2.0 * radius * pull / rate),
                    along: narrow(radius * radius * lift / rate),
                }),
                Force::Turbulence { strength, scale, period } => {
                    physics.waves.extend(Wave::turbulence(number, strength, scale, period, substeps));
                }
            }
        }
        for collider in &scene.colliders {
            match collider.solid {
                Solid::Plane { point, normal } => physics.walls.push(Wall::new(point, normal, collider.contact)),
                Solid::Sphere { position, radius } => physics.balls.push(Ball::new(position, radius, collider.contact)),
            }
        }
        let (gravity, retained) = (narrow3(gravity / rate), narrow(substeps.share_kept(retained)));
        Self { step_seconds: narrow(1.0 / rate), gravity, retained, ..physics }
    }

    pub(crate) fn is_rich(&self) -> bool {
        self.vortices.len() + self.waves.len() + self.winds.len() > 0
            || self.cone.is_some()
            || self.is_batched()
            || self.walls.iter().any(|wall| wall.friction > 0.0)
    }

    /// Whether the step is [`Self::advance_batch`].
    pub(crate) fn is_batched(&self) -> bool {
        !self.balls.is_empty() || self.walls.iter().any(|wall| is_lively(wall.rebound))
    }

    /// Brings what changes with time to this step.
    pub(crate) fn set_step(&mut self, step: u32) {
        self.waves.iter_mut().for_each(|wave| wave.set_step(step));
    }

    /// Brings the pointer's force to this step.
    pub(crate) fn set_touch(&mut self, touch: Option<Touch>, view: &View, substeps: Substeps) {
        self.cone = touch.map(|touch| Cone::new(touch, view, self.cone, substeps));
    }

    /// Adds what the attractors do in one step.
    #[inline(always)]
    pub(crate) fn attract<S: Simd>(&self, simd: S, position: Vec3<S>, mut velocity: Vec3<S>) -> Vec3<S> {
        if S::LANES == 1 && self.attractors.is_empty() {
            return velocity;
        }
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

    /// The change of velocity in one step by the forces that have a potential: gravity and the attractors.
    #[inline(always)]
    fn pull<S: Simd>(&self, simd: S, position: Vec3<S>) -> Vec3<S> {
        self.attract(simd, position, Vec3::splat(simd, self.gravity))
    }

    /// A particle's kinetic and potential energy in J/kg, in the form that the step conserves.
    #[inline]
    pub(crate) fn energy(&self, position: DVec3, velocity: DVec3) -> f64 {
        let mut pull = glam::Vec3::from(self.gravity).as_dvec3();
        let mut potential = -pull.dot(position);
        for attractor in &self.attractors {
            let (towards, kick) =
                (glam::Vec3::from(attractor.position).as_dvec3() - position, f64::from(attractor.kick));
            let softened = towards.length().max(SOFTENING_RADIUS.into());
            pull += towards * (kick / (softened * softened * softened));
            potential += kick * attractor_potential(towards.length());
        }
        (velocity + pull / 2.0).length_squared() / 2.0 + potential / f64::from(self.step_seconds)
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
            if let Some(cone) = &self.cone {
                velocity = cone.act(simd, position, velocity);
            }
        }
        (velocity * simd.float(self.retained)).flush(simd, SLOWEST)
    }

    /// One step of semi-implicit Euler.
    #[inline(always)]
    fn fly<S: Simd, const RICH: bool>(&self, simd: S, start: Vec3<S>, velocity: Vec3<S>) -> Motion<S> {
        let velocity = self.accelerate::<S, RICH>(simd, start, velocity);
        Motion { position: start + velocity * simd.float(self.step_seconds), velocity }
    }

    /// Moves particles by one step in a scene that is not batched, and returns their new positions.
    #[inline(always)]
    pub(crate) fn advance<S: Simd, const RICH: bool>(
        &self,
        simd: S,
        isa: Isa,
        particles: &mut impl Lanes<S>,
    ) -> Vec3<S> {
        let (start, velocity) = particles.motion();
        let (mut motion, mut contacts) = (self.fly::<S, RICH>(simd, start, velocity), Contacts::default());
        // One lane branches where a vector must select.
        if S::LANES == 1 && self.walls.iter().all(|wall| wall.hides(simd, motion.position) == 0) {
            return set_motion_if_finite(simd, particles, motion);
        }
        for wall in &self.walls {
            wall.collide::<S, RICH>(simd, self.step_seconds, self.walls.len() == 1, &mut motion, &mut contacts);
        }
        if contacts.suspect != 0 {
            let suspect = contacts.suspect & particles.mask() & !contacts.killed;
            let stuck = suspect & self.stuck(simd, &[], start, motion.position);
            if stuck != 0 {
                // Loaded again, so that the usual way through need not keep it in registers.
                let start = Motion { position: start, velocity: particles.motion().1 };
                contacts.killed |= self.free(simd, isa, stuck, start, &mut motion);
            }
        }
        particles.mark_for_removal(contacts.killed);
        set_motion_if_finite(simd, particles, motion)
    }

    /// The lanes whose step ends inside a collider, or passes through a ball.
    #[inline(always)]
    fn stuck<S: Simd>(&self, simd: S, balls: &[Ball], start: Vec3<S>, end: Vec3<S>) -> u32 {
        let (mut stuck, chord) = (0, Chord::new(simd, start, end));
        for ball in balls {
            stuck |= ball.blocks(simd, chord, end);
        }
        for wall in &self.walls {
            stuck |= wall.holds(simd, end);
        }
        stuck
    }
}

/// Stores the motion, and marks the particles that have left the range of floats. Returns the positions stored.
#[inline(always)]
fn set_motion_if_finite<S: Simd>(simd: S, particles: &mut impl Lanes<S>, motion: Motion<S>) -> Vec3<S> {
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
