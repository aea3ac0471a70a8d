//! The sweep that starts a grid: it writes the key and the x of each slot of a chunk, and finds a box around them.

use stridelab_simd::{Floats, MAX_LANES, Simd, Words};
use stridelab_store::lanes::{ColumnSet, LanePass, Lanes};

use super::cells::{Bounds, Cells, Numbering};
use super::within_cells::ascending;
use crate::particle::{POSITION, Particle, ParticleLanes};

/// The bits of a point in each lane.
type Points = [[u32; MAX_LANES]; 3];

pub struct Locate<'a> {
    cells: Cells,
    numbering: Numbering,
    keys: &'a mut [u32],
    xs: &'a mut [u32],
    low: Points,
    high: Points,
}

impl<'a> Locate<'a> {
    pub fn new(cells: Cells, numbering: Numbering, keys: &'a mut [u32], xs: &'a mut [u32]) -> Self {
        let [low, high] = [f32::INFINITY, f32::NEG_INFINITY].map(|end| [[end.to_bits(); MAX_LANES]; 3]);
        Self { cells, numbering, keys, xs, low, high }
    }

    /// Holes may widen it, which costs only time.
    pub fn bounds(&self) -> Bounds {
        let point = |points: &Points, lane: usize| glam::Vec3::from(points.map(|axis| f32::from_bits(axis[lane])));
        let lanes = (0..MAX_LANES).map(|lane| Bounds { low: point(&self.low, lane), high: point(&self.high, lane) });
        lanes.fold(Bounds::EMPTY, Bounds::join)
    }
}

impl LanePass<Particle> for Locate<'_> {
    const READS: ColumnSet = POSITION;
    const WRITES: ColumnSet = ColumnSet::NONE;

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, particles: &mut impl Lanes<S>) {
        let (position, first, mut axes) = (particles.position(), particles.slot_in_chunk(), [[0; MAX_LANES]; 3]);
        simd.write(&mut self.xs[first..], ascending(simd, position.x));
        for (axis, values) in [position.x, position.y, position.z].into_iter().enumerate() {
            let (low, high) = (simd.read(&self.low[axis]).as_floats(), simd.read(&self.high[axis]).as_floats());
            simd.write(&mut self.low[axis], values.at_most(low).to_bits());
            simd.write(&mut self.high[axis], values.at_least(high).to_bits());
            simd.write(&mut axes[axis], values.to_bits());
        }
        // Lanes have no doubles, so the compiler vectorises this loop.
        for (lane, key) in self.keys[first..][..S::LANES].iter_mut().enumerate() {
            *key = self.numbering.key(self.cells.at([axes[0][lane], axes[1][lane], axes[2][lane]]));
        }
    }
}
