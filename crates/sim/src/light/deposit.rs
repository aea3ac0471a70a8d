//! Adds to the grid how much sunlight each particle and each sphere stops.

use std::f32::consts::FRAC_PI_2;

use stridelab_simd::{Floats, MAX_LANES, Mask, Simd, Vec3, Words};
use stridelab_store::lanes::{ColumnSet, LanePass, Lanes};

use super::fit::Sample;
use super::grid::{Cell, Grid, LAST_NODE, PLANE_NODES, SIDE, Sphere};
use crate::drawing::looks::Palette;
use crate::math::mix_lanes;
use crate::particle::{AGE, DEATH, EMITTER, POSITION, ParticleLanes};
use crate::{DrawRecord, Particle};

/// A density of 2 to this power is an optical depth of 1.
pub const DENSITY_BITS: u32 = 20;
/// The most optical depth that one particle or sphere adds to a ray.
const OPAQUE: f32 = 16.0;
/// How many particles are weighed in vectors before they are added one by one.
const BATCH: usize = 64;
/// From a cell's first node to the first of each of its four edges along x.
const EDGES: [usize; 4] = [0, SIDE, PLANE_NODES, PLANE_NODES + SIDE];

/// Shares each particle among the eight nodes around it, so that nothing jumps when it enters another cell.
pub struct Deposit<'a> {
    grid: &'a Grid,
    palette: Palette<'a>,
    /// The density of an opaque particle with a radius of 1 m.
    unit: f32,
    densities: &'a mut [u32],
    sample: Sample,
    /// The cells and the eight weights of the particles that wait.
    cells: [u32; BATCH + MAX_LANES],
    weights: [u32; 8 * (BATCH + MAX_LANES)],
    waiting: usize,
}

impl<'a> Deposit<'a> {
    pub(super) fn new(
        grid: &'a Grid,
        palette: Palette<'a>,
        density: f32,
        densities: &'a mut [u32],
        sample: Sample,
    ) -> Self {
        // A soft disc hides half of its area.
        let unit = FRAC_PI_2 * density * grid.nodes_per_metre.x * grid.nodes_per_metre.y * (1 << DENSITY_BITS) as f32;
        let (cells, weights) = ([0; _], [0; _]);
        Self { grid, palette, unit, densities, sample, cells, weights, waiting: 0 }
    }

    pub(super) fn finish(mut self) -> Sample {
        self.add_waiting();
        self.sample
    }

    #[inline(always)]
    fn add_waiting(&mut self) {
        for (&cell, weights) in
            self.cells[..std::mem::take(&mut self.waiting)].iter().zip(self.weights.as_chunks::<8>().0)
        {
            let nodes = &mut self.densities[cell as usize..][..EDGES[3] + 2];
            for (edge, weights) in EDGES.into_iter().zip(weights.as_chunks::<2>().0) {
                let pair = [nodes[edge].saturating_add(weights[0]), nodes[edge + 1].saturating_add(weights[1])];
                nodes[edge..edge + 2].copy_from_slice(&pair);
            }
        }
    }

    #[inline(always)]
    fn take_sample<S: Simd>(&mut self, simd: S, position: Vec3<S>, live: u32) {
        let bits = [position.x.to_bits(), position.y.to_bits(), position.z.to_bits()];
        let hash = mix_lanes(simd, bits[0] + bits[1] * simd.word(0x9e37_79b9) + (bits[2].shl(11) | bits[2].shr(21)));
        let (mut chosen, mut axes) = (hash.le(simd.word(self.sample.highest_hash)).bits() & live, [[0; MAX_LANES]; 3]);
        while chosen != 0 {
            for (axis, bits) in axes.iter_mut().zip(bits) {
                simd.write(axis, bits);
            }
            self.sample.push(axes.map(|axis| axis[chosen.trailing_zeros() as usize % MAX_LANES]));
            chosen &= chosen - 1;
        }
    }
}

/// The parts of `whole` for the node before a point and for the node after it.
#[inline(always)]
fn divide<S: Simd>(whole: S::Floats, share: S::Floats) -> [S::Floats; 2] {
    [whole - whole * share, whole * share]
}

#[inline(always)]
fn rounded<S: Simd>(simd: S, weight: S::Floats) -> S::Words {
    (weight + simd.float(0.5)).to_words_clamped(simd.float(OPAQUE * (1 << DENSITY_BITS) as f32))
}

impl LanePass<Particle> for Deposit<'_> {
    const READS: ColumnSet = POSITION.and(AGE).and(DEATH).and(EMITTER);
    const WRITES: ColumnSet = ColumnSet::NONE;

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, particles: &mut impl Lanes<S>) {
        let (position, style, live) = (particles.position(), self.palette.style(simd, particles), particles.mask());
        self.take_sample(simd, position, live);

        let (alpha, radius) = (style.shr(24), DrawRecord::radius(simd, style));
        let weight = self.palette.looks.opacities.opacities(simd, alpha) * radius * radius * simd.float(self.unit);
        let shows = live & simd.word(1).le(alpha).bits();
        let Cell { mut index, mut share } = self.grid.cell_of(simd, position);
        let mut weight = weight.at_most(simd.float(OPAQUE * (1 << DENSITY_BITS) as f32));
        if shows != S::ALL {
            (index, weight) = (index.compress(shows), weight.to_bits().compress(shows).as_floats());
            for axis in [&mut share.x, &mut share.y, &mut share.z] {
                *axis = axis.to_bits().compress(shows).as_floats();
            }
        }
        simd.write(&mut self.cells[self.waiting..], index);
        for (plane, weight) in divide::<S>(weight, share.y).into_iter().enumerate() {
            let [near, far] = divide::<S>(weight, share.z);
            let ([a, b], [c, d]) = (divide::<S>(near, share.x), divide::<S>(far, share.x));
            let corners = [rounded(simd, a), rounded(simd, b), rounded(simd, c), rounded(simd, d)];
            simd.write_quads(&mut self.weights[8 * self.waiting + 4 * plane..], 8, corners);
        }
        self.waiting += shows.count_ones() as usize;
        if self.waiting >= BATCH {
            self.add_waiting();
        }
    }
}

/// A sphere stops the light as its great circle does. So what rests on its sunny side is lit.
pub fn add_sphere(densities: &mut [u32], grid: &Grid, sphere: &Sphere) {
    let centre = (grid.turn(sphere.centre) - grid.first) * grid.nodes_per_metre;
    if centre.z > LAST_NODE.z {
        return;
    }
    let (radii, slice) = (grid.nodes_per_metre * sphere.radius, centre.z.clamp(0.0, LAST_NODE.z - 1.0));
    let nodes =
        |axis: usize| (centre[axis] - radii[axis]) as usize..SIDE.min((centre[axis] + radii[axis] + 1.0) as usize);
    for (y, x) in nodes(1).flat_map(|y| nodes(0).map(move |x| (y, x))) {
        let offset = glam::vec2((x as f32 - centre.x) / radii.x, (y as f32 - centre.y) / radii.y);
        // The edge is three nodes wide, and eased because a thin layer of it already casts most of the shadow.
        let inside = ((1.0 - offset.length()) * radii.x.min(radii.y) / 3.0).clamp(0.0, 1.0);
        let (density, index) =
            (inside * inside * OPAQUE * (1 << DENSITY_BITS) as f32, y * PLANE_NODES + slice as usize * SIDE + x);
        for (index, share) in [(index, 1.0 - slice.fract()), (index + SIDE, slice.fract())] {
            densities[index] = densities[index].saturating_add((density * share) as u32);
        }
    }
}
