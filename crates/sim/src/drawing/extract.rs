//! Culls to the view, and writes a depth key and a draw record for each particle that can show.

use std::marker::PhantomData;

use stridelab_memory::Stream;
use stridelab_simd::{Floats, MAX_LANES, Mask, Simd, Vec3, Words};
use stridelab_store::lanes::{ColumnSet, LanePass, Lanes};

use crate::drawing::looks::{Look, Palette, Shading};
use crate::drawing::sink::DrawRecord;
use crate::drawing::view::{NEAR_METRES, View};
use crate::particle::{Particle, ParticleLanes};

/// Records leave in batches of whole cache lines, so that they can be written without being fetched.
const BATCH_RECORDS: usize = 32;

/// A chunk's own stretch of the frame's buffers. Both `keys` and `records` have a place for each slot.
pub struct ChunkOutput<'a> {
    pub first_slot: usize,
    pub keys: &'a mut [u32],
    pub records: Stream<'a, DrawRecord>,
    /// A bit for each slot whose particle was written.
    pub shown: &'a mut [u64],
}

/// Records on their way out.
#[repr(align(64))]
pub struct Staged([DrawRecord; BATCH_RECORDS + MAX_LANES]);

impl Default for Staged {
    fn default() -> Self {
        Self(bytemuck::Zeroable::zeroed())
    }
}

pub struct Extract<'a, 'o, L> {
    view: &'a View,
    palette: Palette<'a>,
    shading: PhantomData<L>,
    output: ChunkOutput<'o>,
    staged: &'a mut Staged,
    /// How many records have left, and how many are staged.
    sent: usize,
    waiting: usize,
}

impl<'a, 'o, L: Shading> Extract<'a, 'o, L> {
    pub fn new(view: &'a View, palette: Palette<'a>, output: ChunkOutput<'o>, staged: &'a mut Staged) -> Self {
        output.shown.fill(0);
        Self { view, palette, shading: PhantomData, output, staged, sent: 0, waiting: 0 }
    }

    /// Returns how many particles were written.
    pub fn finish(mut self) -> u32 {
        self.output.records.push(&self.staged.0[..self.waiting]);
        (self.sent + self.waiting) as u32
    }

    #[inline(always)]
    pub(crate) fn emit<S: Simd>(&mut self, simd: S, position: Vec3<S>, particles: &impl Lanes<S>) {
        if S::LANES == 1 && particles.mask() == 0 {
            return;
        }
        let view = self.view;
        let Look { color, style } = L::look(simd, &self.palette, self.output.first_slot, particles);
        let radius = DrawRecord::radius(simd, style);

        let offset = position - Vec3::splat(simd, view.eye);
        let depth = offset.dot(Vec3::splat(simd, view.forward));
        let beside = offset.dot(Vec3::splat(simd, view.right)).abs() - radius;
        let above = offset.dot(Vec3::splat(simd, view.up)).abs() - radius;
        let tests = [
            simd.float(NEAR_METRES).lt(depth),
            beside.lt(depth * simd.float(view.cull_slopes[0])),
            above.lt(depth * simd.float(view.cull_slopes[1])),
        ];
        if S::LANES == 1 && tests.iter().any(|test| test.bits() == 0) {
            std::hint::cold_path();
            return;
        }
        let shown = if S::LANES == 1 { 1 } else { (tests[0] & tests[1] & tests[2]).bits() & particles.mask() };
        self.output.shown[particles.slot_in_chunk() / 64] |= u64::from(shown) << (particles.slot_in_chunk() % 64);

        // Depth is positive here, so flipping its bits makes the farthest particle the smallest key.
        let key = depth.to_bits() ^ simd.word(u32::MAX >> 1);
        let [x, y, z, rgba] = DrawRecord::pack(simd, position, color, style);
        if S::LANES == 1 {
            // One lane has no gaps to close, so its record leaves at once.
            let mut record = DrawRecord([0; 4]);
            simd.write_quads(&mut record.0, 4, [x, y, z, rgba]);
            simd.write(std::slice::from_mut(&mut self.output.keys[self.sent]), key);
            self.output.records.push(&[record]);
            self.sent += 1;
            return;
        }
        simd.write(&mut self.output.keys[self.sent + self.waiting..], key.compress(shown));
        let record = [x.compress(shown), y.compress(shown), z.compress(shown), rgba.compress(shown)];
        simd.write_quads(bytemuck::cast_slice_mut(&mut self.staged.0[self.waiting..]), 4, record);
        self.waiting += shown.count_ones() as usize;

        if self.waiting >= BATCH_RECORDS {
            self.output.records.push(&self.staged.0[..BATCH_RECORDS]);
            self.staged.0.copy_within(BATCH_RECORDS..BATCH_RECORDS + S::LANES, 0);
            self.sent += BATCH_RECORDS;
            self.waiting -= BATCH_RECORDS;
        }
    }
}

impl<L: Shading> LanePass<Particle> for Extract<'_, '_, L> {
    const READS: ColumnSet = L::READS;
    const WRITES: ColumnSet = ColumnSet::NONE;

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, particles: &mut impl Lanes<S>) {
        self.emit(simd, particles.position(), particles);
    }
}
