//! Solids that bounce or kill what a step has carried into them, a vector of particles at a time.
//!
//! Each collider responds once and by itself, so one may push a particle into another. `crease.rs` frees those.
//!
//! The plain response mirrors the end of the step in the surface. That lifts a particle by up to a step's length without
//! slowing it, which adds energy unless the bounce takes more away. So a *lively* collider, which takes little away,
//! works out the speed from the energy instead.

use glam::DVec3;
use stridelab_scene::Contact;
use stridelab_simd::{Floats, Mask, Simd, Vec3, Words};

use super::Physics;
use crate::math::{narrow, narrow3};

/// A point counts as inside a collider if it is deeper than this share of the coordinates: a few roundings of `f32`.
const RELATIVE_SLACK: f32 = 1.0 / (1 << 21) as f32;
/// In metres, and for walls only. Under drag, a particle that is born on a wall ends its first step a little behind it.
const WALL_SLACK: f32 = 1e-5;
/// One plus the greatest bounce that is not lively. Up to here a mirrored step can only gain energy while it is slower
/// than gravity makes it in three steps, and too little to lift it by 2 mm on Earth.
const MAX_DULL_REBOUND: f32 = 1.6;

/// A vector of particles, partway through a step.
pub struct Motion<S: Simd> {
    pub position: Vec3<S>,
    pub velocity: Vec3<S>,
}

impl<S: Simd> Motion<S> {
    /// Becomes `other` in the lanes of `mask`.
    #[inline(always)]
    pub fn take(&mut self, mask: S::Mask, other: &Self) {
        self.position = Vec3::select(mask, other.position, self.position);
        self.velocity = Vec3::select(mask, other.velocity, self.velocity);
    }
}

/// What the colliders have done so far in a step, as a bit for each lane.
#[derive(Default)]
pub struct Contacts {
    pub killed: u32,
    /// The lanes that a collider has moved, or should have. No other lane can be inside one.
    pub suspect: u32,
}

#[inline(always)]
fn magnitude<S: Simd>(vector: Vec3<S>) -> S::Floats {
    vector.x.abs() + vector.y.abs() + vector.z.abs()
}

/// A half-space.
#[derive(Clone, Copy, Debug)]
pub struct Wall {
    pub normal: [f32; 3],
    /// The surface's distance from the origin, along the normal.
    pub offset: f32,
    /// One plus the bounce, or `None` for a wall that kills.
    pub rebound: Option<f32>,
    pub friction: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct Ball {
    pub centre: [f32; 3],
    pub radius: f32,
    /// The radius, less the slack for rounding.
    pub inner_radius: f32,
    pub rebound: Option<f32>,
    friction: f32,
}

pub(super) fn is_lively(rebound: Option<f32>) -> bool {
    rebound.is_some_and(|rebound| rebound > MAX_DULL_REBOUND)
}

/// The mask of the lanes whose bit is set.
#[inline(always)]
pub(super) fn mask_of<S: Simd>(simd: S, lanes: u32) -> S::Mask {
    let bits = simd.read(&[1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768]);
    (simd.word(lanes) & bits).eq(bits)
}

fn rebound_and_friction(contact: Contact) -> (Option<f32>, f32) {
    match contact {
        Contact::Bounce { bounce, friction } => (Some(narrow(1.0 + bounce)), narrow(friction)),
        Contact::Kill => (None, 0.0),
    }
}

/// Where a particle meets a surface. In the lanes of `hit`, `height` and `approach` are below zero.
struct Impact<S: Simd> {
    hit: S::Mask,
    normal: Vec3<S>,
    height: S::Floats,
    approach: S::Floats,
    step_seconds: f32,
}

impl<S: Simd> Impact<S> {
    /// The lanes that are behind the surface, by no more than their own speed explains. One that is deeper was born
    /// or pushed there, and mirroring it would throw it out by as much again.
    #[inline(always)]
    fn has_crossed(simd: S, height: S::Floats, approach: S::Floats, step_seconds: f32) -> S::Mask {
        height.lt(simd.float(0.0)) & (approach * simd.float(2.0 * step_seconds)).lt(height)
    }

    /// Coulomb friction, which takes away at most the speed `grip`, and never reverses the motion.
    #[inline(always)]
    fn rub(&self, simd: S, grip: S::Floats, motion: &mut Motion<S>) {
        let (one, step) = (simd.float(1.0), simd.float(self.step_seconds));
        let sliding = motion.velocity - self.normal * self.approach;
        let speed = sliding.dot(sliding).sqrt();
        let lost = sliding * grip.lt(speed).select(grip / speed, one);
        let lost = Vec3::select(self.hit, lost, Vec3::splat(simd, [0.0; 3]));
        let since_contact = self.height / self.approach;
        motion.position = motion.position - lost * (self.hit & since_contact.lt(step)).select(since_contact, step);
        motion.velocity = motion.velocity - lost;
    }

    /// Returns the lanes that are killed.
    #[inline(always)]
    fn respond(&self, simd: S, rebound: Option<f32>, friction: f32, motion: &mut Motion<S>) -> u32 {
        let Some(rebound) = rebound else { return self.hit.bits() };
        if friction > 0.0 {
            self.rub(simd, self.approach * simd.float(-rebound * friction), motion);
        }
        // Lanes that miss keep their bits even if a product overflows, so a single lane may branch around all this.
        let (rebound, zero) = (simd.float(rebound), simd.float(0.0));
        motion.position = motion.position - self.normal * self.hit.select(self.height * rebound, zero);
        motion.velocity = motion.velocity - self.normal * self.hit.select(self.approach * rebound, zero);
        0
    }

    /// Leaves exactly bounce² of the energy that the motion along the normal had at the surface. Lanes that are deeper
    /// than their energy could have taken them drop out of `hit`.
    ///
    /// The step conserves energy in terms of the velocity half a kick later, so that is what this works with.
    #[inline(always)]
    fn respond_lively(&mut self, simd: S, physics: &Physics, rebound: f32, friction: f32, motion: &mut Motion<S>) {
        let (zero, bounce) = (simd.float(0.0), simd.float(rebound - 1.0));
        let kick = self.normal.dot(physics.pull(simd, motion.position - self.normal * self.height));
        let (half_kick, per_metre) = (kick * simd.float(0.5), kick * simd.float(2.0 / self.step_seconds));
        // Squares of speeds. A particle at rest has none, to within rounding.
        let at_surface = (self.approach + half_kick) * (self.approach + half_kick) - per_metre * self.height;
        self.hit = self.hit & (kick * kick * simd.float(-1.0 / 1024.0)).lt(at_surface);
        let (leaving, mirrored) = (at_surface.at_least(zero) * bounce * bounce, (zero - self.height) * bounce);
        let at_mirrored = leaving + per_metre * mirrored;
        let height = at_mirrored.lt(zero).select(leaving / (zero - per_metre), mirrored);
        let impulse = at_mirrored.at_least(zero).sqrt() - half_kick - self.approach;

        let mut bounced = Motion { ..*motion };
        if friction > 0.0 {
            self.rub(simd, impulse.at_least(zero) * simd.float(friction), &mut bounced);
        }
        bounced.position = bounced.position + self.normal * (height - self.height);
        bounced.velocity = bounced.velocity + self.normal * impulse;
        motion.take(self.hit, &bounced);
    }

    /// Either response, as the collider needs. Returns the lanes that are killed.
    #[inline(always)]
    fn respond_any(
        &mut self,
        simd: S,
        physics: &Physics,
        rebound: Option<f32>,
        friction: f32,
        motion: &mut Motion<S>,
    ) -> u32 {
        let Some(rebound) = rebound.filter(|_| is_lively(rebound)) else {
            return self.respond(simd, rebound, friction, motion);
        };
        if self.hit.bits() != 0 {
            self.respond_lively(simd, physics, rebound, friction, motion);
        }
        0
    }
}

impl Wall {
    pub(super) fn new(point: DVec3, normal: DVec3, contact: Contact) -> Self {
        let (rebound, friction) = rebound_and_friction(contact);
        Self { normal: narrow3(normal), offset: narrow(normal.dot(point)), rebound, friction }
    }

    #[inline(always)]
    fn impact<S: Simd>(&self, simd: S, step_seconds: f32, motion: &Motion<S>) -> Impact<S> {
        let normal = Vec3::splat(simd, self.normal);
        let (height, approach) = (normal.dot(motion.position) - simd.float(self.offset), normal.dot(motion.velocity));
        Impact {
            hit: Impact::<S>::has_crossed(simd, height, approach, step_seconds),
            normal,
            height,
            approach,
            step_seconds,
        }
    }

    /// For a wall that is not lively. If it `is_alone`, what it bounces needs no second look.
    #[inline(always)]
    pub(super) fn collide<S: Simd, const RICH: bool>(
        &self,
        simd: S,
        step_seconds: f32,
        is_alone: bool,
        motion: &mut Motion<S>,
        contacts: &mut Contacts,
    ) {
        let impact = self.impact(simd, step_seconds, motion);
        contacts.killed |= impact.respond(simd, self.rebound, if RICH { self.friction } else { 0.0 }, motion);
        contacts.suspect |= impact.height.lt(simd.float(0.0)).bits() & !if is_alone { impact.hit.bits() } else { 0 };
    }

    /// For any wall.
    #[inline(always)]
    pub(super) fn collide_any<S: Simd>(&self, simd: S, physics: &Physics, motion: &mut Motion<S>) -> Contacts {
        let mut impact = self.impact(simd, physics.step_seconds, motion);
        let killed = impact.respond_any(simd, physics, self.rebound, self.friction, motion);
        Contacts { killed, suspect: impact.height.lt(simd.float(0.0)).bits() }
    }

    /// The lanes that are behind the surface, by however little.
    #[inline(always)]
    pub(super) fn hides<S: Simd>(&self, simd: S, position: Vec3<S>) -> u32 {
        (Vec3::splat(simd, self.normal).dot(position) - simd.float(self.offset)).lt(simd.float(0.0)).bits()
    }

    /// As [`Self::holds`], for one point.
    pub(super) fn holds_point(&self, point: DVec3) -> bool {
        let parts = glam::Vec3::from(self.normal).as_dvec3() * point;
        let slack = parts.abs().element_sum() * f64::from(RELATIVE_SLACK) + f64::from(WALL_SLACK);
        parts.element_sum() + slack < f64::from(self.offset)
    }

    /// The lanes that are inside.
    #[inline(always)]
    pub(super) fn holds<S: Simd>(&self, simd: S, position: Vec3<S>) -> u32 {
        self.clearance(simd, position).is_inside(simd).bits()
    }

    #[inline(always)]
    pub(super) fn clearance<S: Simd>(&self, simd: S, position: Vec3<S>) -> Clearance<S> {
        let normal = Vec3::splat(simd, self.normal);
        let parts = normal.times(position);
        let rounding = magnitude(parts) * simd.float(RELATIVE_SLACK);
        let height = parts.x + parts.y + parts.z - simd.float(self.offset);
        Clearance { normal, height, rounding, slack: rounding + simd.float(WALL_SLACK) }
    }
}

/// How a point lies to a collider's surface.
pub struct Clearance<S: Simd> {
    pub normal: Vec3<S>,
    pub height: S::Floats,
    /// How far off the height may be.
    pub rounding: S::Floats,
    /// How deep a point must be to count as inside.
    pub slack: S::Floats,
}

impl<S: Simd> Clearance<S> {
    #[inline(always)]
    pub fn is_inside(&self, simd: S) -> S::Mask {
        (self.height + self.slack).lt(simd.float(0.0))
    }
}

/// The straight line of one step.
#[derive(Clone, Copy)]
pub struct Chord<S: Simd> {
    pub start: Vec3<S>,
    /// A little more than its length. No bounce makes it longer.
    pub reach: S::Floats,
}

impl<S: Simd> Chord<S> {
    #[inline(always)]
    pub fn new(simd: S, start: Vec3<S>, end: Vec3<S>) -> Self {
        Self { start, reach: (end - start).dot(end - start).sqrt() * simd.float(1.001) }
    }
}

/// What a ball has done, as a bit for each lane.
pub struct Deflection {
    pub killed: u32,
    pub moved: u32,
    /// The lanes that it should have moved, and could not.
    pub failed: u32,
}

/// Where a path enters a ball.
#[derive(Clone, Copy)]
pub struct Crossing<S: Simd> {
    /// From the ball's centre.
    pub offset: Vec3<S>,
    /// Of the path. It is below 1 only if the path does enter.
    pub share: S::Floats,
}

impl Ball {
    pub(super) fn new(centre: DVec3, radius: f64, contact: Contact) -> Self {
        let (rebound, friction) = rebound_and_friction(contact);
        let slack = (centre.abs().element_sum() + radius) * f64::from(RELATIVE_SLACK);
        let inner_radius = narrow((radius - slack).max(radius / 2.0));
        Self { centre: narrow3(centre), radius: narrow(radius), inner_radius, rebound, friction }
    }

    /// The lanes in which the chord is long enough to touch the ball.
    #[inline(always)]
    pub(super) fn is_near<S: Simd>(&self, simd: S, chord: Chord<S>) -> S::Mask {
        let (from, reach) = (chord.start - Vec3::splat(simd, self.centre), chord.reach + simd.float(self.radius));
        from.dot(from).lt(reach * reach)
    }

    #[inline(always)]
    pub(super) fn entry<S: Simd>(&self, simd: S, start: Vec3<S>, end: Vec3<S>) -> Crossing<S> {
        let (from, path, zero) = (start - Vec3::splat(simd, self.centre), end - start, simd.float(0.0));
        // From the nearest point, since the textbook's discriminant cancels when far away.
        let (length_squared, towards) = (path.dot(path), zero - from.dot(path));
        let nearest_at = towards / length_squared;
        let nearest = from + path * nearest_at;
        let clearance = simd.float(self.radius * self.radius) - nearest.dot(nearest);
        let share = (nearest_at - (clearance.abs() / length_squared).sqrt()).at_least(zero);
        let crosses = zero.lt(towards) & zero.lt(clearance);
        Crossing { offset: from + path * share, share: crosses.select(share, simd.float(1.0)) }
    }

    /// Treats the ball as the plane that touches it where the path enters.
    #[inline(always)]
    pub(super) fn bounce<S: Simd>(
        &self,
        simd: S,
        physics: &Physics,
        start: Vec3<S>,
        entry: Crossing<S>,
        motion: &mut Motion<S>,
    ) -> Deflection {
        let (distance, one) = (entry.offset.dot(entry.offset).sqrt(), simd.float(1.0));
        let (normal, enters) = (entry.offset * (one / distance), entry.share.lt(one));
        let (height, approach) =
            (normal.dot(motion.position - start) * (one - entry.share), normal.dot(motion.velocity));
        let step_seconds = physics.step_seconds;
        let has_crossed = approach.lt(simd.float(0.0)) & (approach * simd.float(2.0 * step_seconds)).lt(height);
        let hit = enters & simd.float(1e-15).lt(distance) & has_crossed;

        // Lanes that miss may have divided by zero, so they keep what they had.
        let (mut impact, mut bounced) = (Impact { hit, normal, height, approach, step_seconds }, Motion { ..*motion });
        let killed = impact.respond_any(simd, physics, self.rebound, self.friction, &mut bounced);
        motion.take(impact.hit, &bounced);
        Deflection { killed, moved: impact.hit.bits(), failed: enters.bits() & !impact.hit.bits() }
    }

    /// Against the plane that touches the ball where the way from `start` to `end` enters it, in the returned lanes.
    #[inline(always)]
    pub(super) fn clearance<S: Simd>(&self, simd: S, start: Vec3<S>, end: Vec3<S>) -> (Clearance<S>, S::Mask) {
        let (Crossing { offset, share }, one) = (self.entry(simd, start, end), simd.float(1.0));
        let (normal, slack) = (offset * (one / offset.dot(offset).sqrt()), simd.float(self.radius - self.inner_radius));
        let height = normal.dot(end - Vec3::splat(simd, self.centre)) - simd.float(self.radius);
        (Clearance { normal, height, rounding: slack, slack }, share.lt(one))
    }

    /// The lanes that are inside.
    #[inline(always)]
    pub(super) fn holds<S: Simd>(&self, simd: S, position: Vec3<S>) -> u32 {
        let offset = position - Vec3::splat(simd, self.centre);
        offset.dot(offset).lt(simd.float(self.inner_radius * self.inner_radius)).bits()
    }

    /// Puts what is still inside, such as a particle born there, on the surface. It leaves the lanes `except`.
    #[inline(always)]
    pub(super) fn expel<S: Simd>(&self, simd: S, except: u32, motion: &mut Motion<S>) -> Deflection {
        let (centre, radius) = (Vec3::splat(simd, self.centre), simd.float(self.radius));
        let offset = motion.position - centre;
        let distance_squared = offset.dot(offset);
        let is_inside = distance_squared.lt(simd.float(self.inner_radius * self.inner_radius));
        if is_inside.bits() == 0 || self.rebound.is_none() {
            return Deflection { killed: 0, moved: 0, failed: is_inside.bits() };
        }
        let normal = offset * (simd.float(1.0) / distance_squared.sqrt());
        let moves = is_inside & mask_of(simd, !except) & simd.float(1e-30).lt(distance_squared);
        let inward = normal * normal.dot(motion.velocity).at_most(simd.float(0.0));
        motion.position = Vec3::select(moves, centre + normal * radius, motion.position);
        motion.velocity = Vec3::select(moves, motion.velocity - inward, motion.velocity);
        Deflection { killed: 0, moved: moves.bits(), failed: is_inside.bits() & !moves.bits() }
    }

    /// The lanes whose chord ends inside the ball, or passes through it from outside.
    #[inline(always)]
    pub(super) fn blocks<S: Simd>(&self, simd: S, chord: Chord<S>, end: Vec3<S>) -> u32 {
        let (from, is_near, one) =
            (chord.start - Vec3::splat(simd, self.centre), self.is_near(simd, chord), simd.float(1.0));
        if is_near.bits() == 0 {
            return 0;
        }
        let (path, inner_squared) = (end - chord.start, simd.float(self.inner_radius * self.inner_radius));
        let nearest_at = ((simd.float(0.0) - from.dot(path)) / path.dot(path)).at_least(simd.float(0.0)).at_most(one);
        let nearest = from + path * from.dot(from).lt(inner_squared).select(one, nearest_at);
        let to = end - Vec3::splat(simd, self.centre);
        (is_near & (nearest.dot(nearest).lt(inner_squared) | to.dot(to).lt(inner_squared))).bits()
    }
}
