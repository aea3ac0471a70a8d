//! Frees the particles that one collider's response has left inside another, a vector at a time.
//!
//! That happens in a narrow V, at the tip of a funnel and in the crease between two spheres. Particles come to rest in
//! just such places, and are then stuck anew in every step, so this must be nearly as fast as the step itself.
//!
//! A particle that struck hard first gets a few more bounces. Then it goes to the nearest point outside the three
//! colliders that it is deepest in. What is stuck even then goes to `escape.rs`. Last, it pays from its speed for any
//! height that it has gained. No lane's result depends on another lane.

use glam::DVec3;
use stridelab_simd::{Floats, Isa, Job, MAX_LANES, Mask, Simd, Vec3, Words};

use super::Physics;
use super::colliders::{Chord, Clearance, Motion, mask_of};
use super::escape::{Loss, Solids, Step};
use crate::math::narrow3;

/// How many more times each wall may bounce a particle.
const MORE_ROUNDS: usize = 3;
/// A contact that changes the velocity by less than the forces do in so many steps is a resting one, and has no bounce.
const RESTING_STEPS: f32 = 3.0;

/// A vector in each lane, in memory.
type Spilled = [[u32; MAX_LANES]; 3];

#[inline(always)]
fn spill<S: Simd>(simd: S, motion: &Motion<S>) -> [Spilled; 2] {
    let mut spilled = [[[0; MAX_LANES]; 3]; 2];
    for (axes, vector) in spilled.iter_mut().zip([motion.position, motion.velocity]) {
        for (axis, values) in axes.iter_mut().zip([vector.x, vector.y, vector.z]) {
            simd.write(axis, values.to_bits());
        }
    }
    spilled
}

#[inline(always)]
fn reload<S: Simd>(simd: S, [position, velocity]: &[Spilled; 2]) -> Motion<S> {
    Motion { position: reload_vector(simd, position), velocity: reload_vector(simd, velocity) }
}

#[inline(always)]
fn reload_vector<S: Simd>(simd: S, [x, y, z]: &Spilled) -> Vec3<S> {
    Vec3 { x: simd.read(x).as_floats(), y: simd.read(y).as_floats(), z: simd.read(z).as_floats() }
}

impl Physics {
    /// Frees the lanes in `stuck`, whose step went from `start` to `end`. Returns those of them that are to be removed.
    ///
    /// `isa` must be that of `simd`.
    #[inline(always)]
    pub(super) fn free<S: Simd>(&self, simd: S, isa: Isa, stuck: u32, start: Motion<S>, end: &mut Motion<S>) -> u32 {
        let mut spilled = spill(simd, end);
        let removed =
            run_out_of_line(isa, Free { physics: self, stuck, start: &spill(simd, &start), end: &mut spilled });
        *end = reload(simd, &spilled);
        removed
    }
}

/// So the job is compiled once for each instruction set, and not into every layout's sweep.
#[cold]
#[inline(never)]
fn run_out_of_line(isa: Isa, job: Free) -> u32 {
    isa.run(job)
}

struct Free<'a> {
    physics: &'a Physics,
    stuck: u32,
    start: &'a [Spilled; 2],
    end: &'a mut [Spilled; 2],
}

impl Job for Free<'_> {
    type Output = u32;

    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) -> u32 {
        let (physics, start, mut end) = (self.physics, reload(simd, self.start), reload(simd, self.end));
        let flight = physics.fly::<S, true>(simd, start.position, start.velocity);
        let (kick, impulse) = (flight.velocity - start.velocity, end.velocity - flight.velocity);
        let resting = kick.dot(kick) * simd.float(RESTING_STEPS * RESTING_STEPS);
        let mut came_from_outside = self.stuck;
        for wall in &physics.walls {
            came_from_outside &= !wall.holds(simd, start.position);
        }
        for ball in &physics.balls {
            came_from_outside &= !ball.holds(simd, start.position);
        }

        let struck_hard = came_from_outside & resting.lt(impulse.dot(impulse)).bits();
        let mut removed = bounce_again(simd, physics, struck_hard, &mut end);
        let mut settled = Motion { ..end };
        settle(simd, physics, came_from_outside, start.position, resting, &mut settled);
        // Surfaces that are nearly parallel meet far away, or in no number.
        let (moved, step, flown) =
            (settled.position - end.position, end.position - start.position, flight.position - start.position);
        let is_near = moved.dot(moved).lt((step.dot(step) + flown.dot(flown)) * simd.float(4.0));
        end.take(is_near & mask_of(simd, came_from_outside), &settled);

        let still_stuck = self.stuck & !removed & physics.stuck(simd, &physics.balls, start.position, end.position);
        if still_stuck != 0 {
            *self.end = spill(simd, &end);
            removed |= self.one_by_one(still_stuck);
            end = reload(simd, self.end);
        }
        shed_gained_energy(simd, physics, came_from_outside, &flight, &mut end);
        *self.end = spill(simd, &end);
        removed
    }
}

impl Free<'_> {
    /// Returns the lanes that are to be removed.
    #[cold]
    fn one_by_one(&mut self, lanes: u32) -> u32 {
        let (solids, mut removed) = (Solids { walls: &self.physics.walls, balls: &self.physics.balls }, 0);
        let [ends, velocities] = &mut *self.end;
        for lane in (0..MAX_LANES).filter(|lane| lanes >> lane & 1 == 1) {
            let read = |axes: &Spilled| DVec3::from(axes.each_ref().map(|axis| f32::from_bits(axis[lane]).into()));
            let step = Step { start: read(&self.start[0]), end: read(ends), velocity: read(velocities) };
            match if step.end.is_finite() { solids.free(step) } else { Err(Loss::Killed) } {
                Ok(freed) => {
                    for (axes, vector) in [(&mut *ends, freed.end), (&mut *velocities, freed.velocity)] {
                        axes.iter_mut().zip(narrow3(vector)).for_each(|(axis, value)| axis[lane] = value.to_bits());
                    }
                }
                Err(loss) => {
                    removed |= 1 << lane;
                    if loss == Loss::NoRoom {
                        self.physics.without_room.add_one();
                    }
                }
            }
        }
        removed
    }
}

/// Returns those of `lanes` that are killed.
#[inline(always)]
fn bounce_again<S: Simd>(simd: S, physics: &Physics, mut lanes: u32, motion: &mut Motion<S>) -> u32 {
    let mut killed = 0;
    for _ in 0..MORE_ROUNDS {
        if lanes == 0 {
            break;
        }
        let mut touched = 0;
        for wall in &physics.walls {
            let mut bounced = Motion { ..*motion };
            let contacts = wall.collide_any(simd, physics, &mut bounced);
            motion.take(mask_of(simd, contacts.suspect & lanes), &bounced);
            (killed, touched) = (killed | contacts.killed & lanes, touched | contacts.suspect);
        }
        lanes &= touched & !killed;
    }
    killed
}

/// A surface that a particle must be shifted out of.
#[derive(Clone, Copy)]
struct Obstacle<S: Simd> {
    /// The lanes that have one.
    found: S::Mask,
    normal: Vec3<S>,
    /// The least that the shift must go along the normal.
    depth: S::Floats,
}

impl<S: Simd> Obstacle<S> {
    /// The bouncing collider that `end` is deepest in after `shift`. A ball stands in as the plane that touches it where
    /// the way from `start` enters.
    #[inline(always)]
    fn deepest(simd: S, physics: &Physics, lanes: S::Mask, [start, end, shift]: [Vec3<S>; 3]) -> Self {
        let (point, zero) = (end + shift, simd.float(0.0));
        let (mut deepest, mut lowest) =
            (Self { found: zero.lt(zero), normal: Vec3::splat(simd, [0.0; 3]), depth: zero }, zero);
        for wall in &physics.walls {
            if wall.rebound.is_some() {
                deepest.consider(simd, lanes, wall.clearance(simd, point), &mut lowest);
            }
        }
        if !physics.balls.is_empty() {
            let chord = Chord::new(simd, start, point);
            for ball in &physics.balls {
                let is_near = ball.is_near(simd, chord) & lanes;
                if ball.rebound.is_some() && is_near.bits() != 0 {
                    let (clearance, enters) = ball.clearance(simd, start, point);
                    deepest.consider(simd, is_near & enters, clearance, &mut lowest);
                }
            }
        }
        Self { depth: deepest.depth + deepest.normal.dot(point - end), ..deepest }
    }

    #[inline(always)]
    fn consider(&mut self, simd: S, lanes: S::Mask, clearance: Clearance<S>, lowest: &mut S::Floats) {
        let Clearance { normal, height, rounding, slack } = clearance;
        let is_deeper = lanes & (height + slack).lt(*lowest);
        *lowest = is_deeper.select(height + slack, *lowest);
        // A little way out, so that rounding does not leave it inside a fourth surface through the same corner.
        self.depth = is_deeper.select(rounding * simd.float(0.5) - height, self.depth);
        (self.found, self.normal) = (self.found | is_deeper, Vec3::select(is_deeper, normal, self.normal));
    }

    /// How far along the normal `shift` falls short.
    #[inline(always)]
    fn shortfall(&self, shift: Vec3<S>) -> S::Floats {
        self.depth - self.normal.dot(shift)
    }

    /// The shortest shift onto the edge where two surfaces meet.
    #[inline(always)]
    fn onto_edge(&self, other: &Self) -> Vec3<S> {
        let (onto_face, along_face) = (self.normal * self.depth, other.normal.across(self.normal));
        onto_face + along_face * (other.shortfall(onto_face) / along_face.dot(along_face))
    }

    /// What is left of a velocity that must follow that edge.
    #[inline(always)]
    fn along_edge(&self, other: &Self, velocity: Vec3<S>) -> Vec3<S> {
        let edge = self.normal.cross(other.normal);
        edge * (edge.dot(velocity) / edge.dot(edge))
    }
}

/// Moves `lanes` to the nearest point outside up to three colliders: onto a face, an edge or a corner. They keep only
/// the velocity along that, unless they are leaving it at a speed whose square is more than `resting`.
#[inline(always)]
fn settle<S: Simd>(simd: S, physics: &Physics, lanes: u32, start: Vec3<S>, resting: S::Floats, motion: &mut Motion<S>) {
    let (Motion { position: end, velocity }, zero, none) =
        (Motion { ..*motion }, simd.float(0.0), Vec3::splat(simd, [0.0; 3]));
    let first = Obstacle::deepest(simd, physics, mask_of(simd, lanes), [start, end, none]);
    if first.found.bits() == 0 {
        return;
    }
    let (mut shift, mut kept) = (first.normal * first.depth, velocity.across(first.normal));
    let mut enters = first.normal.dot(velocity).lt(zero);

    let second = Obstacle::deepest(simd, physics, first.found, [start, end, shift]);
    if second.found.bits() != 0 {
        shift = Vec3::select(second.found, first.onto_edge(&second), shift);
        kept = Vec3::select(second.found, first.along_edge(&second, velocity), kept);
        enters = enters | second.found & second.normal.dot(velocity).lt(zero);

        let third = Obstacle::deepest(simd, physics, second.found, [start, end, shift]);
        if third.found.bits() != 0 {
            let edge = first.normal.cross(second.normal);
            shift = Vec3::select(third.found, shift + edge * (third.shortfall(shift) / third.normal.dot(edge)), shift);
            kept = Vec3::select(third.found, none, kept);
            enters = enters | third.found & third.normal.dot(velocity).lt(zero);
            // An edge of the third may be nearer than the corner, which itself may be no number.
            let mut distance = shift.dot(shift).at_most(simd.float(f32::MAX));
            for (one, other) in [(&first, &second), (&second, &first)] {
                let onto_edge = third.onto_edge(one);
                let is_better =
                    third.found & other.shortfall(onto_edge).lt(zero) & onto_edge.dot(onto_edge).lt(distance);
                shift = Vec3::select(is_better, onto_edge, shift);
                kept = Vec3::select(is_better, third.along_edge(one, velocity), kept);
                distance = is_better.select(onto_edge.dot(onto_edge), distance);
            }
        }
    }
    let stops = enters | (velocity - kept).dot(velocity - kept).lt(resting);
    motion.take(first.found, &Motion { position: end + shift, velocity: Vec3::select(stops, kept, velocity) });
}

/// Slows those of `lanes` that have more energy than they would have had in free flight, until they have no more or
/// stand still. As in a lively bounce, the energy is that of the velocity half a kick later.
#[inline(always)]
fn shed_gained_energy<S: Simd>(simd: S, physics: &Physics, lanes: u32, flight: &Motion<S>, motion: &mut Motion<S>) {
    let (half, velocity) = (simd.float(0.5), motion.velocity);
    let kick = physics.pull(simd, (flight.position + motion.position) * half);
    let work = kick.dot(motion.position - flight.position) * simd.float(2.0 / physics.step_seconds);
    let allowed = flight.velocity.dot(flight.velocity + kick) + work;
    // The share s of the velocity solves s² v·v + s v·kick = allowed.
    let (square, linear) = (velocity.dot(velocity), velocity.dot(kick) * half);
    let has_gained = allowed.lt(square + linear + linear) & mask_of(simd, lanes);
    if has_gained.bits() != 0 {
        let share = ((linear * linear + square * allowed).at_least(simd.float(0.0)).sqrt() - linear) / square;
        let share = share.at_least(simd.float(0.0)).at_most(simd.float(1.0));
        motion.velocity = Vec3::select(has_gained, velocity * share, velocity);
    }
}
