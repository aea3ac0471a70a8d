//! The sunlight on the ground, as a map that both renderers read.

use bytemuck::Zeroable;
use glam::DVec3;
use rayon::prelude::*;
use stridelab_scene::Light;
use stridelab_simd::{Floats, Isa, Job, Mask, Simd, Vec3, Words};

use super::depths::{BLOCK, Lookups, OpticalDepths};
use super::grid::Sphere;
use crate::math::narrow3;

/// The ground's linear light under a white sun. It stays below what glows.
const BRIGHTEST: f64 = 0.06;
const SIDE: usize = GroundLight::SIDE;
const SPACING_METRES: f32 = 2.0 * GroundLight::REACH_METRES / SIDE as f32;

#[derive(Clone)]
pub struct GroundLight {
    /// The ground's linear light in full sun, and in full shadow.
    pub sunlit: [f32; 3],
    pub shaded: [f32; 3],
    /// Rows along x, from the least z. Each word has the share of sunlight at its square's four corners, a byte each: first
    /// along x, and then along z.
    pub squares: Vec<u32>,
}

impl GroundLight {
    /// How far the ground reaches from the origin.
    pub const REACH_METRES: f32 = 16.0;
    /// How many squares the map has along each side.
    pub const SIDE: usize = 256;

    pub(super) fn new(light: &Light) -> Self {
        let linear = |color: DVec3| narrow3(color * color * BRIGHTEST);
        // A sun that has set no longer reaches it.
        let sunlit = light.shadow.lerp(light.color, (4.0 * light.direction.y).clamp(0.0, 1.0));
        Self { sunlit: linear(sunlit), shaded: linear(light.shadow), squares: vec![0; SIDE * SIDE] }
    }

    pub(super) fn update(&mut self, depths: OpticalDepths, spheres: &[Sphere], isa: Isa) {
        let rows = self.squares.par_chunks_mut(SIDE).enumerate().with_min_len(16);
        rows.for_each(|(row, squares)| isa.run(RowLighting { depths, spheres, row, squares }));
        // Each square takes its other two corners from the next row.
        for row in 1..SIDE {
            let (earlier, later) = self.squares[(row - 1) * SIDE..].split_at_mut(SIDE);
            earlier.iter_mut().zip(later).for_each(|(square, next)| *square = *square & 0xffff | *next << 16);
        }
    }
}

struct RowLighting<'a> {
    depths: OpticalDepths<'a>,
    spheres: &'a [Sphere],
    row: usize,
    squares: &'a mut [u32],
}

impl RowLighting<'_> {
    #[inline(always)]
    fn points<S: Simd>(&self, simd: S, column: usize) -> Vec3<S> {
        let (columns, row) = ((simd.word(column as u32) + simd.iota()).to_floats(), simd.float(self.row as f32));
        let (spacing, reach) = (simd.float(SPACING_METRES), simd.float(GroundLight::REACH_METRES));
        Vec3 { x: columns * spacing - reach, y: simd.float(0.0), z: row * spacing - reach }
    }

    /// The grid has only the spheres that lie near the particles, so each is tested here again.
    #[inline(always)]
    fn past_spheres<S: Simd>(&self, simd: S, point: Vec3<S>, mut sunlight: S::Floats) -> S::Floats {
        let ray = Vec3::splat(simd, self.depths.grid.axes[2]);
        for sphere in self.spheres {
            let offset = point - Vec3::splat(simd, sphere.centre.into());
            let beside = offset.across(ray);
            let outside = (beside.dot(beside).sqrt() - simd.float(sphere.radius)) * simd.float(0.5 / SPACING_METRES);
            let passing = (outside + simd.float(0.5)).at_least(simd.float(0.0));
            sunlight = simd.float(0.0).lt(offset.dot(ray)).select(passing.at_most(sunlight), sunlight);
        }
        sunlight
    }
}

impl Job for RowLighting<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let (mut lookups, mut corners, full) = (Lookups::zeroed(), [255; SIDE + 1], simd.float(255.0));
        for first in (0..SIDE).step_by(BLOCK) {
            for lane in (0..BLOCK).step_by(S::LANES) {
                lookups.ask(simd, lane, self.depths, self.points(simd, first + lane));
            }
            lookups.fetch(self.depths);
            for lane in (0..BLOCK).step_by(S::LANES) {
                let on_srgb_scale = lookups.sunlight(simd, lane);
                let sunlight = self.past_spheres(simd, self.points(simd, first + lane), on_srgb_scale * on_srgb_scale);
                simd.write(&mut corners[first + lane..], (sunlight * full + simd.float(0.5)).to_words_clamped(full));
            }
        }
        for (square, [left, right]) in self.squares.iter_mut().zip(corners.array_windows()) {
            *square = (left | right << 8) * 0x1_0001;
        }
    }
}
