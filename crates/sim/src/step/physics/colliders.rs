//! Solids that bounce or kill what a step has carried into them. No speed carries a particle through one.

use glam::DVec3;
use stridelab_scene::Contact;
use stridelab_simd::{Floats, Mask, Simd, Vec3};

use super::{Motion, STEP_SECONDS};
use crate::math::{narrow, narrow3};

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
    centre: [f32; 3],
    radius_squared: f32,
    rebound: Option<f32>,
    friction: f32,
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
}

impl<S: Simd> Impact<S> {
    /// Takes from the speed along the surface `friction` times what the bounce changed across it, down to rest.
    #[inline(always)]
    fn rub(&self, simd: S, rebound: f32, friction: f32, motion: &mut Motion<S>) {
        let (zero, one, step) = (simd.float(0.0), simd.float(1.0), simd.float(STEP_SECONDS));
        let sliding = motion.velocity - self.normal * self.approach;
        let (speed, grip) = (sliding.dot(sliding).sqrt(), self.approach * simd.float(-rebound * friction));
        let lost = sliding * self.hit.select(grip.lt(speed).select(grip / speed, one), zero);
        let since_contact = self.height / self.approach;
        motion.position = motion.position - lost * (self.hit & since_contact.lt(step)).select(since_contact, step);
        motion.velocity = motion.velocity - lost;
    }

    /// Returns the lanes that are killed.
    #[inline(always)]
    fn respond(&self, simd: S, rebound: Option<f32>, friction: f32, motion: &mut Motion<S>) -> u32 {
        let Some(rebound) = rebound else { return self.hit.bits() };
        if friction > 0.0 {
            self.rub(simd, rebound, friction, motion);
        }
        let rebound = self.hit.select(simd.float(rebound), simd.float(0.0));
        motion.position = motion.position - self.normal * (self.height * rebound);
        motion.velocity = motion.velocity - self.normal * (self.approach * rebound);
        0
    }
}

impl Wall {
    pub(super) fn new(point: DVec3, normal: DVec3, contact: Contact) -> Self {
        let (rebound, friction) = rebound_and_friction(contact);
        Self { normal: narrow3(normal), offset: narrow(normal.dot(point)), rebound, friction }
    }

    #[inline(always)]
    pub(super) fn collide<S: Simd, const RICH: bool>(&self, simd: S, motion: &mut Motion<S>) -> u32 {
        let (normal, zero) = (Vec3::splat(simd, self.normal), simd.float(0.0));
        let (height, approach) = (normal.dot(motion.position) - simd.float(self.offset), normal.dot(motion.velocity));
        let impact = Impact { hit: height.lt(zero) & approach.lt(zero), normal, height, approach };
        impact.respond(simd, self.rebound, if RICH { self.friction } else { 0.0 }, motion)
    }
}

impl Ball {
    pub(super) fn new(centre: DVec3, radius: f64, contact: Contact) -> Self {
        let (rebound, friction) = rebound_and_friction(contact);
        Self { centre: narrow3(centre), radius_squared: narrow(radius * radius), rebound, friction }
    }

    /// Tests the whole path from `start`, and treats the ball as the plane that touches it where the path enters.
    #[inline(always)]
    pub(super) fn collide<S: Simd>(&self, simd: S, start: Vec3<S>, motion: &mut Motion<S>) -> u32 {
        let zero = simd.float(0.0);
        let (from, path) = (start - Vec3::splat(simd, self.centre), motion.position - start);
        // In shares of the path. From the nearest point, since the textbook's discriminant cancels when far away.
        let (length_squared, towards) = (path.dot(path), zero - from.dot(path));
        let nearest_at = towards / length_squared;
        let nearest = from + path * nearest_at;
        let clearance = simd.float(self.radius_squared) - nearest.dot(nearest);
        let entry_at = nearest_at - (clearance.abs() / length_squared).sqrt();
        let entry_at = zero.lt(entry_at).select(entry_at, zero);

        let entry = from + path * entry_at;
        let distance = entry.dot(entry).sqrt();
        let normal = entry * (simd.float(1.0) / distance);
        let (height, approach) = (normal.dot(path) * (simd.float(1.0) - entry_at), normal.dot(motion.velocity));
        let enters = zero.lt(towards) & zero.lt(clearance) & entry_at.lt(simd.float(1.0));
        let hit = enters & simd.float(1e-15).lt(distance) & approach.lt(zero);

        // Lanes that miss may have divided by zero, so they keep what they had.
        let mut bounced = Motion { ..*motion };
        let killed = Impact { hit, normal, height, approach }.respond(simd, self.rebound, self.friction, &mut bounced);
        motion.position = Vec3::select(hit, bounced.position, motion.position);
        motion.velocity = Vec3::select(hit, bounced.velocity, motion.velocity);
        killed
    }
}
