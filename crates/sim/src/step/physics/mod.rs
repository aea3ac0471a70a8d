//! A scene's forces and colliders, folded into the constants of one substep.
//!
//! Gravity, drag, attractors and walls are the plain physics. The rest is compiled only into the `RICH` form of a
//! pass, so a scene without it pays nothing.

mod colliders;
mod escape;
mod fields;

use glam::DVec3;
use stridelab_scene::{Force, STEPS_PER_SECOND, Scene, Solid};
use stridelab_simd::{Floats, MAX_LANES, Simd, Vec3, Words};

use self::colliders::{Ball, Chord, Contacts};
pub use self::colliders::{Motion, Wall};
use self::escape::{Solids, Step};
use self::fields::{Vortex, Wave, Wind};
use crate::math::{narrow, narrow3};
use crate::substeps::{SOFTENING_RADIUS, Substeps};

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
    balls: Vec<Ball>,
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

    /// One step of semi-implicit Euler, then the colliders, which leave none of the lanes in `live` inside them.
    /// Returns a bit for each lane that they kill.
    #[inline(always)]
    pub(crate) fn advance<S: Simd, const RICH: bool>(&self, simd: S, live: u32, motion: &mut Motion<S>) -> u32 {
        let (start, mut contacts) = (motion.position, Contacts::default());
        motion.velocity = self.accelerate::<S, RICH>(simd, start, motion.velocity);
        motion.position = start + motion.velocity * simd.float(self.step_seconds);
        let balls = if RICH { &self.balls[..] } else { &[] };
        if !balls.is_empty() {
            let chord = Chord::new(simd, start, motion.position);
            for ball in balls {
                ball.collide(simd, self.step_seconds, chord, motion, &mut contacts);
            }
        }
        let is_alone = self.walls.len() + balls.len() == 1;
        for wall in &self.walls {
            wall.collide::<S, RICH>(simd, self.step_seconds, is_alone, motion, &mut contacts);
        }
        let suspect = contacts.suspect & live & !contacts.killed;
        if suspect == 0 {
            return contacts.killed;
        }

        let (mut stuck, chord) = (0, Chord::new(simd, start, motion.position));
        for ball in balls {
            stuck |= ball.blocks(simd, chord, motion.position);
        }
        for wall in &self.walls {
            stuck |= wall.holds(simd, motion.position);
        }
        if stuck & suspect != 0 {
            let mut lanes = [spill(simd, start), spill(simd, motion.position), spill(simd, motion.velocity)];
            contacts.killed |= self.free(stuck & suspect, &mut lanes);
            (motion.position, motion.velocity) = (reload(simd, &lanes[1]), reload(simd, &lanes[2]));
        }
        contacts.killed
    }

    /// Frees the lanes in `stuck`, and returns those of them that are killed.
    #[cold]
    fn free(&self, stuck: u32, [starts, ends, velocities]: &mut [Spilled; 3]) -> u32 {
        let (solids, mut killed) = (Solids { walls: &self.walls, balls: &self.balls }, 0);
        for lane in (0..MAX_LANES).filter(|lane| stuck >> lane & 1 == 1) {
            let read = |axes: &Spilled| DVec3::from(axes.each_ref().map(|axis| f32::from_bits(axis[lane]).into()));
            let step = Step { start: read(starts), end: read(ends), velocity: read(velocities) };
            let Some(freed) = step.end.is_finite().then(|| solids.free(step)).flatten() else {
                killed |= 1 << lane;
                continue;
            };
            for (axes, vector) in [(&mut *ends, freed.end), (&mut *velocities, freed.velocity)] {
                axes.iter_mut().zip(narrow3(vector)).for_each(|(axis, value)| axis[lane] = value.to_bits());
            }
        }
        killed
    }
}

/// A vector in each lane, in memory.
type Spilled = [[u32; MAX_LANES]; 3];

#[inline(always)]
fn spill<S: Simd>(simd: S, vector: Vec3<S>) -> Spilled {
    let mut axes = [[0; MAX_LANES]; 3];
    for (axis, values) in axes.iter_mut().zip([vector.x, vector.y, vector.z]) {
        simd.write(axis, values.to_bits());
    }
    axes
}

#[inline(always)]
fn reload<S: Simd>(simd: S, [x, y, z]: &Spilled) -> Vec3<S> {
    Vec3 { x: simd.read(x).as_floats(), y: simd.read(y).as_floats(), z: simd.read(z).as_floats() }
}
