//! Keeps the light's grid around the bulk of the particles, whatever a few strays do.
//!
//! A grid that moved in every frame would make the shadows shimmer. So a face stays where it is while it has a little
//! room, and otherwise glides to a new place.

use glam::Vec3;
use stridelab_scene::Light;

use super::grid::{Grid, LAST_NODE};
use crate::math::frame_of;

/// About how many particles decide where the bulk is.
const SAMPLE_LEN: usize = 2048;
/// In lengths of the bulk: the room that a face is given, and the room within which it stays.
const ROOM: f32 = 0.1;
const TOLERATED_ROOM: std::ops::RangeInclusive<f32> = 0.02..=0.25;
/// The share of its way that a face glides in one step.
const GLIDE: f32 = 0.125;
/// Further out, the squares of lengths would overflow.
const FARTHEST_METRES: f32 = 1e15;

/// The positions whose hash is low. Which those are does not depend on where they are stored.
pub struct Sample {
    pub highest_hash: u32,
    positions: Vec<[u32; 3]>,
}

impl Sample {
    pub fn among(particles: usize) -> Self {
        let share = SAMPLE_LEN as f64 / particles.max(1) as f64;
        Self { highest_hash: (share * f64::from(u32::MAX)) as u32, positions: Vec::new() }
    }

    pub fn push(&mut self, position: [u32; 3]) {
        // A burst from one point is taken whole or not at all.
        if self.positions.len() == self.positions.capacity() && self.positions.len() > 2 * SAMPLE_LEN {
            self.drop_repeats();
            self.positions.reserve(self.positions.len());
        }
        self.positions.push(position);
    }

    fn drop_repeats(&mut self) {
        self.positions.sort_unstable();
        self.positions.dedup();
    }

    pub fn join(mut self, other: Self) -> Self {
        self.positions.extend(other.positions);
        self
    }

    /// The middle 96% along each axis, and what lies within 15% of that. `None` if the sample is empty.
    pub fn bulk(mut self, grid: &Grid, least_cell_metres: f32) -> Option<Bounds> {
        self.drop_repeats();
        let points = self.positions.iter().map(|bits| grid.turn(bits.map(f32::from_bits).into()));
        let mut points = Vec::from_iter(points.filter(|point| point.abs().cmplt(Vec3::splat(FARTHEST_METRES)).all()));
        let (last, trimmed) = (points.len().checked_sub(1)?, (points.len() + 40) / 50);
        let [least, low, high, most] = [0, trimmed, last - trimmed, last].map(|rank| {
            Vec3::from(
                [0, 1, 2].map(|axis| points.select_nth_unstable_by(rank, |a, b| a[axis].total_cmp(&b[axis])).1[axis]),
            )
        });
        let (low, high) = (least.max(low - (high - low) * 0.15), most.min(high + (high - low) * 0.15));
        let centre = (low + high) / 2.0;
        // Far from the origin, floats are too coarse for a small box.
        let half = (high - centre).max(LAST_NODE * (least_cell_metres * 0.4)).max(centre.abs() / 1024.0);
        Some(Bounds([centre - half, centre + half]))
    }
}

/// Two opposite corners of a box, in metres along the grid's axes.
#[derive(Clone, Copy)]
pub struct Bounds([Vec3; 2]);

impl Default for Bounds {
    fn default() -> Self {
        Self([Vec3::NEG_ONE, Vec3::ONE])
    }
}

impl Bounds {
    fn sides(self) -> Vec3 {
        self.0[1] - self.0[0]
    }

    fn with_room(self) -> Self {
        Self([self.0[0] - self.sides() * ROOM, self.0[1] + self.sides() * ROOM])
    }
}

/// Where the grid is, and where it is going.
#[derive(Clone, Copy, Default)]
pub struct Fit {
    /// The step that `now` is for, if there was a sample in it.
    step: Option<u32>,
    now: Bounds,
    goal: Bounds,
}

impl Fit {
    pub(super) fn grid(&self, light: &Light) -> Grid {
        Grid { axes: frame_of(-light.direction), first: self.now.0[0], nodes_per_metre: LAST_NODE / self.now.sides() }
    }

    /// Returns false if it has not seen this step or the one before.
    pub(super) fn advance_to(&mut self, step: u32) -> bool {
        if self.step.is_some_and(|latest| latest + 1 == step) {
            let glide = |corner: usize| self.now.0[corner] + (self.goal.0[corner] - self.now.0[corner]) * GLIDE;
            let ratios = self.goal.sides() / self.now.sides();
            let is_far_off = ratios.max_element() > 4.0 || ratios.min_element() < 0.25;
            (self.now, self.step) = (if is_far_off { self.goal } else { Bounds([0, 1].map(glide)) }, Some(step));
        }
        self.step == Some(step)
    }

    pub(super) fn start_at(&mut self, step: u32, bulk: Option<Bounds>) {
        let now = bulk.map_or(self.now, Bounds::with_room);
        *self = Self { step: bulk.map(|_| step), now, goal: now };
    }

    pub(super) fn aim_at(&mut self, bulk: Option<Bounds>) {
        let Some(bulk) = bulk else { return };
        for (corner, outward) in [(0, -1.0), (1, 1.0)] {
            let room = (self.goal.0[corner] - bulk.0[corner]) * outward / bulk.sides();
            for axis in (0..3).filter(|&axis| !TOLERATED_ROOM.contains(&room[axis])) {
                self.goal.0[corner][axis] = bulk.with_room().0[corner][axis];
            }
        }
    }
}
