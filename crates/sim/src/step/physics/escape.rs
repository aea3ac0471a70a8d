//! Frees one particle that is born inside a collider, or that `crease.rs` could not free.
//!
//! That is rare, so this code is scalar and in `f64`. The particle goes to the nearest point that is outside every
//! collider, and loses the velocity that points into them.
//!
//! For that search a ball stands in as the plane that touches it on the side from which the particle came. The step's
//! start then lies in every half-space, so the way from there to the result passes through no ball.

use glam::{DVec3, Vec3};

use super::colliders::{Ball, Wall};
use crate::half_space::{HalfSpace, nearest_point};

/// The most colliders that one search takes into account. Only three can hold its result.
const MAX_OBSTACLES: usize = 24;

/// One particle's step.
#[derive(Clone, Copy)]
pub struct Step {
    pub start: DVec3,
    pub end: DVec3,
    pub velocity: DVec3,
}

/// Why a particle was not freed.
#[derive(Clone, Copy, PartialEq)]
pub enum Loss {
    Killed,
    /// Every point is inside some collider.
    NoRoom,
}

#[derive(Clone, Copy)]
pub struct Solids<'a> {
    pub walls: &'a [Wall],
    pub balls: &'a [Ball],
}

/// Which side of a ball a particle is kept on.
#[derive(Clone, Copy)]
enum Side {
    /// Where its path enters the ball; for a path that starts inside, the nearest side.
    Entered,
    /// The side that faces this point.
    Facing(DVec3),
    /// The same for every ball: the side that this unit vector points to.
    Along(DVec3),
}

/// A point outside every collider, and the half-spaces that it was found in.
#[derive(Default)]
struct Refuge {
    point: DVec3,
    spaces: [HalfSpace; MAX_OBSTACLES],
    len: usize,
}

fn wide(vector: [f32; 3]) -> DVec3 {
    Vec3::from(vector).as_dvec3()
}

fn half_space(wall: &Wall) -> HalfSpace {
    HalfSpace { normal: wide(wall.normal), offset: wall.offset.into() }
}

/// How far a point is inside a ball, without the slack for rounding.
fn depth(ball: &Ball, point: DVec3) -> f64 {
    f64::from(ball.inner_radius) - point.distance(wide(ball.centre))
}

fn holds(ball: &Ball, point: DVec3) -> bool {
    point.distance_squared(wide(ball.centre)) < f64::from(ball.inner_radius) * f64::from(ball.inner_radius)
}

/// Where a path from outside first meets a ball, or its end if it starts inside and stays there.
#[inline(always)]
fn meeting(ball: &Ball, start: DVec3, end: DVec3) -> Option<DVec3> {
    let (from, path, inner) = (start - wide(ball.centre), end - start, f64::from(ball.inner_radius));
    if from.length_squared() < inner * inner || path == DVec3::ZERO {
        return holds(ball, end).then_some(end);
    }
    // Most balls are too far away to be worth a division.
    let gap = from.length_squared() - inner * inner;
    if gap + 2.0 * from.dot(path).min(0.0) > 1e-9 * from.length_squared() {
        return None;
    }
    let nearest_at = -from.dot(path) / path.length_squared();
    if (from + path * nearest_at.clamp(0.0, 1.0)).length_squared() >= inner * inner {
        return None;
    }
    let clearance = f64::from(ball.radius) * f64::from(ball.radius) - (from + path * nearest_at).length_squared();
    Some(start + path * (nearest_at - (clearance / path.length_squared()).sqrt()).max(0.0))
}

/// A collider that kills is as solid as any other to a particle that is nearly out of it, such as one that has just
/// been born on its surface.
fn is_nearly_out(start_depth: f64, end_depth: f64) -> bool {
    2.0 * end_depth.max(0.0) < start_depth
}

impl Solids<'_> {
    /// The step as it should have ended.
    pub fn free(self, step: Step) -> Result<Step, Loss> {
        let [first, second] = &mut <[Refuge; 2]>::default();
        let is_found = self.search(step, Side::Entered, first);
        let refuge = match self.is_clear(step.start) {
            true => is_found.then_some(first),
            false => Some(self.way_out(step, is_found, [first, second]).ok_or(Loss::NoRoom)?),
        };
        let freed = match refuge {
            Some(&mut Refuge { point, ref mut spaces, len }) => {
                // Only the surfaces that the point lies on take velocity away.
                let touching = (point - step.end).length() * 1e-6;
                for space in &mut spaces[..len] {
                    space.offset = if space.height(point) <= touching { 0.0 } else { f64::MIN };
                }
                Step { end: point, velocity: nearest_point(step.velocity, &spaces[..len]).unwrap_or_default(), ..step }
            }
            None => Step { end: step.start, velocity: DVec3::ZERO, ..step },
        };
        if self.kills(freed) { Err(Loss::Killed) } else { Ok(freed) }
    }

    fn is_clear(self, point: DVec3) -> bool {
        self.walls.iter().all(|wall| !wall.holds_point(point)) && self.balls.iter().all(|ball| !holds(ball, point))
    }

    fn kills(self, Step { start, end, .. }: Step) -> bool {
        self.walls.iter().any(|wall| wall.rebound.is_none() && wall.holds_point(end))
            || self.balls.iter().any(|ball| ball.rebound.is_none() && meeting(ball, start, end).is_some())
    }

    /// For a step that starts inside. The nearest sides of overlapping balls may face away from each other, or into
    /// a wall. Then any side with room will do as a first guess, which two more searches bring closer.
    fn way_out(self, step: Step, is_found: bool, [mut refuge, mut spare]: [&mut Refuge; 2]) -> Option<&mut Refuge> {
        let steps = [1.0, 0.0, -1.0];
        let directions = steps.into_iter().flat_map(|y| steps.into_iter().flat_map(move |x| steps.map(|z| [x, y, z])));
        let mut sides = directions.filter_map(|direction| DVec3::from(direction).try_normalize().map(Side::Along));
        if !is_found && !sides.any(|side| self.search(step, side, refuge)) {
            return None;
        }
        for _ in 0..2 {
            if self.search(step, Side::Facing(refuge.point), spare) {
                (refuge, spare) = (spare, refuge);
            }
        }
        Some(refuge)
    }

    /// Takes in one obstacle after another, until the nearest point outside them is outside the others too. Returns
    /// whether there is such a point.
    fn search(self, step: Step, side: Side, refuge: &mut Refuge) -> bool {
        let (mut point, mut len) = (step.end, 0);
        while let Some(space) = self.worst_obstacle(step, point, side) {
            let Some(room) = refuge.spaces.get_mut(len) else { return false };
            (*room, len) = (space, len + 1);
            let Some(nearest) = nearest_point(step.end, &refuge.spaces[..len]) else { return false };
            point = nearest;
        }
        (refuge.point, refuge.len) = (point, len);
        true
    }

    /// The half-space that `point` is furthest outside.
    #[inline(always)]
    fn worst_obstacle(self, Step { start, end, .. }: Step, point: DVec3, side: Side) -> Option<HalfSpace> {
        let (mut worst, mut lowest) = (None, 0.0);
        let mut weigh = |space: HalfSpace| {
            if space.height(point) < lowest && space.excludes(point) {
                (worst, lowest) = (Some(space), space.height(point));
            }
        };
        for wall in self.walls {
            let space = half_space(wall);
            if wall.rebound.is_some() || is_nearly_out(-space.height(start), -space.height(end)) {
                weigh(space);
            }
        }
        for ball in self.balls {
            let centre = wide(ball.centre);
            let normal = match side {
                Side::Entered => meeting(ball, start, point).map(|met| met - centre),
                Side::Facing(other) => holds(ball, point).then_some(other - centre),
                Side::Along(direction) => holds(ball, point).then_some(direction),
            };
            let is_solid = |_: &_| ball.rebound.is_some() || is_nearly_out(depth(ball, start), depth(ball, end));
            if let Some(normal) = normal.filter(is_solid) {
                let normal = normal.try_normalize().unwrap_or(DVec3::Y);
                weigh(HalfSpace { normal, offset: normal.dot(centre) + f64::from(ball.radius) });
            }
        }
        worst
    }
}
