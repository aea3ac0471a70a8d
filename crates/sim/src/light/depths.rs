//! The optical depth between the sun and each node, and the sunlight that it leaves at any point.
//!
//! A node's own density counts half. Interpolated, that shades a thin sheet by exactly half of its own depth, wherever it
//! lies between two slices. So surfaces have no bands, and darken as they turn away from the sun.

use bytemuck::Zeroable;
use stridelab_simd::{Floats, Job, Simd, Vec3, Words};

use super::deposit::DENSITY_BITS;
use super::grid::{Cell, Grid, PLANE_NODES, SIDE, SLICES};

/// A depth of 1 is stored as 2 to this power, in 16 bits.
const DEPTH_BITS: u32 = 10;
/// How many points are looked up together.
pub const BLOCK: usize = 64;

/// Sums one plane of all threads' grids along the rays, and clears them.
pub struct Accumulating<'a> {
    pub y: usize,
    pub densities: Vec<&'a mut [u32]>,
    /// Each word has a node's depth, and above that the depth of the next node along z.
    pub depths: &'a mut [u32],
}

impl Job for Accumulating<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(mut self, _: S) {
        let (mut sums, mut earlier) = ([0u32; SIDE], [0u32; SIDE]);
        for slice in 0..SLICES {
            let mut row = [0u32; SIDE];
            for grid in &mut self.densities {
                for (sum, density) in row.iter_mut().zip(&mut grid[slice * SIDE..][..SIDE]) {
                    *sum = sum.saturating_add(std::mem::take(density));
                }
            }
            // All that is beside the box has been put on its sides. It casts no shadow, and none falls on it.
            (row[0], row[SIDE - 1]) = (0, 0);
            if self.y == 0 || self.y == SIDE - 1 {
                row.fill(0);
            }
            let words = &mut self.depths[slice.saturating_sub(1) * SIDE..][..SIDE];
            for x in 0..SIDE {
                let depth = (sums[x].saturating_add(row[x] / 2) >> (DENSITY_BITS - DEPTH_BITS)).min(u16::MAX.into());
                (words[x], earlier[x]) = (earlier[x] | depth << 16, depth);
                sums[x] = sums[x].saturating_add(row[x]);
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct OpticalDepths<'a> {
    pub grid: &'a Grid,
    pub nodes: &'a [u32],
}

/// The look-ups of a block of points. All are [asked](Self::ask), then [fetched](Self::fetch), and then read, so that their
/// cache misses overlap.
#[derive(Zeroable)]
pub struct Lookups {
    cells: [u32; BLOCK],
    shares: [[u32; BLOCK]; 3],
    corners: [u32; 4 * BLOCK],
}

#[inline(always)]
fn mix<S: Simd>(from: S::Floats, to: S::Floats, share: S::Floats) -> S::Floats {
    from + (to - from) * share
}

#[inline(always)]
fn along_z<S: Simd>(simd: S, pair: S::Words, share: S::Floats) -> S::Floats {
    mix::<S>((pair & simd.word(0xffff)).to_floats(), pair.shr(16).to_floats(), share)
}

impl Lookups {
    #[inline(always)]
    pub fn ask<S: Simd>(&mut self, simd: S, lane: usize, depths: OpticalDepths, point: Vec3<S>) {
        let Cell { index, share } = depths.grid.cell_of(simd, point);
        simd.write(&mut self.cells[lane..], index);
        for (shares, share) in self.shares.iter_mut().zip([share.x, share.y, share.z]) {
            simd.write(&mut shares[lane..], share.to_bits());
        }
    }

    #[inline(always)]
    pub fn fetch(&mut self, depths: OpticalDepths) {
        for (corners, &cell) in self.corners.as_chunks_mut::<4>().0.iter_mut().zip(&self.cells) {
            let nodes = &depths.nodes[cell as usize..][..PLANE_NODES + 2];
            corners[..2].copy_from_slice(&nodes[..2]);
            corners[2..].copy_from_slice(&nodes[PLANE_NODES..]);
        }
    }

    /// From 0 to 1, on sRGB's scale. In linear light it starts as Beer's law does, and has the long tail of scattered light.
    #[inline(always)]
    pub fn sunlight<S: Simd>(&self, simd: S, lane: usize) -> S::Floats {
        let [a, b, c, d] = simd.read_quads(&self.corners[4 * lane..], 4);
        let (x, y) = (simd.read(&self.shares[0][lane..]).as_floats(), simd.read(&self.shares[1][lane..]).as_floats());
        let z = simd.read(&self.shares[2][lane..]).as_floats();
        let lower = mix::<S>(along_z(simd, a, z), along_z(simd, b, z), x);
        let upper = mix::<S>(along_z(simd, c, z), along_z(simd, d, z), x);
        let halving = simd.float((2 << DEPTH_BITS) as f32);
        halving / (halving + mix::<S>(lower, upper, y))
    }
}
