//! The step of a scene with balls or lively colliders, a chunk at a time.
//!
//! Nearly every vector has a lane near some ball, and few have many. So the chunk is copied out, each ball lists the
//! particles that are near it, and only those fill the vectors that collide with it. Each part of the work is a short
//! loop of its own, so that the square roots and divisions of successive vectors overlap. This code is compiled once for
//! each instruction set, and not again for each layout.

use std::cell::RefCell;

use bytemuck::Zeroable;
use stridelab_simd::{Floats, Isa, Job, MAX_LANES, Mask, Simd, Vec3, Words};
use stridelab_store::MAX_CHUNK_SLOTS;
use stridelab_store::lanes::{ColumnSet, LaneChunk, LanePass, Lanes};

use super::colliders::{Ball, Chord, Crossing};
use super::{Motion, Physics, set_motion_if_finite};
use crate::particle::{MOTION, Particle, ParticleLanes};

/// So many chosen particles are worked on at a time, in the first-level cache.
const CHOSEN: usize = 256;

/// `N` values, and room for a vector to run over. The room also keeps the columns on different cache sets.
#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(64))]
struct Column<const N: usize>([u32; N], [u32; MAX_LANES]);

impl<const N: usize> Column<N> {
    #[inline(always)]
    fn read<S: Simd>(&self, simd: S, first: usize) -> S::Floats {
        simd.read(&self.0[first % N / S::LANES * S::LANES..]).as_floats()
    }

    #[inline(always)]
    fn write<S: Simd>(&mut self, simd: S, first: usize, values: S::Floats) {
        simd.write(&mut self.0[first % N / S::LANES * S::LANES..], values.to_bits());
    }
}

#[derive(Clone, Copy, Zeroable)]
struct Vectors<const N: usize>([Column<N>; 3]);

impl<const N: usize> Vectors<N> {
    #[inline(always)]
    fn read<S: Simd>(&self, simd: S, first: usize) -> Vec3<S> {
        let [x, y, z] = &self.0;
        Vec3 { x: x.read(simd, first), y: y.read(simd, first), z: z.read(simd, first) }
    }

    #[inline(always)]
    fn write<S: Simd>(&mut self, simd: S, first: usize, Vec3 { x, y, z }: Vec3<S>) {
        for (column, values) in self.0.iter_mut().zip([x, y, z]) {
            column.write(simd, first, values);
        }
    }

    #[inline(always)]
    fn copy<const M: usize>(&mut self, to: usize, source: &Vectors<M>, from: usize) {
        for (column, source) in self.0.iter_mut().zip(&source.0) {
            column.0[to % N] = source.0[from % M];
        }
    }
}

/// Particles partway through their step.
#[derive(Zeroable)]
struct Steps<const N: usize> {
    start: Vectors<N>,
    position: Vectors<N>,
    velocity: Vectors<N>,
}

impl<const N: usize> Steps<N> {
    #[inline(always)]
    fn motion<S: Simd>(&self, simd: S, first: usize) -> Motion<S> {
        Motion { position: self.position.read(simd, first), velocity: self.velocity.read(simd, first) }
    }

    #[inline(always)]
    fn set_motion<S: Simd>(&mut self, simd: S, first: usize, motion: &Motion<S>) {
        self.position.write(simd, first, motion.position);
        self.velocity.write(simd, first, motion.velocity);
    }

    #[inline(always)]
    fn copy_motion<const M: usize>(&mut self, to: usize, source: &Steps<M>, from: usize) {
        self.position.copy(to, &source.position, from);
        self.velocity.copy(to, &source.velocity, from);
    }

    /// Fills whole vectors with the particles at `places`, of which there must be one. The last is repeated.
    #[inline(always)]
    fn gather<S: Simd, const M: usize>(&mut self, source: &Steps<M>, places: &[u32]) {
        for index in 0..places.len().next_multiple_of(S::LANES) {
            let place = places[index.min(places.len() - 1)] as usize;
            self.start.copy(index, &source.start, place);
            self.copy_motion(index, source, place);
        }
    }
}

/// A bit for each particle.
#[derive(Clone, Copy, Zeroable)]
struct Bits([u64; MAX_CHUNK_SLOTS / 64]);

impl Bits {
    #[inline(always)]
    fn lanes<S: Simd>(&self, first: usize) -> u32 {
        (self.0[first % MAX_CHUNK_SLOTS / 64] >> (first % 64)) as u32 & S::ALL
    }

    #[inline(always)]
    fn add(&mut self, first: usize, lanes: u32) {
        self.0[first % MAX_CHUNK_SLOTS / 64] |= u64::from(lanes) << (first % 64);
    }

    /// Visits the index and the place of each of at most [`CHOSEN`] `places` whose bit is set.
    #[inline(always)]
    fn each(&self, places: &[u32], mut visit: impl FnMut(usize, usize)) {
        for (word, mut bits) in self.0.into_iter().enumerate().take(CHOSEN / 64) {
            while let Some(&place) = places.get(64 * word + bits.trailing_zeros() as usize).filter(|_| bits != 0) {
                visit(64 * word + bits.trailing_zeros() as usize, place as usize);
                bits &= bits - 1;
            }
        }
    }

    /// The places of the set bits, ascending, of which none is past `len`.
    #[inline(always)]
    fn list<'a, S: Simd>(&self, simd: S, len: usize, list: &'a mut List) -> &'a [u32] {
        let mut count = 0;
        for first in (0..len).step_by(S::LANES) {
            let keep = self.lanes::<S>(first);
            simd.write(&mut list[count % MAX_CHUNK_SLOTS..], simd.set_lanes(keep) + simd.word(first as u32));
            count += keep.count_ones() as usize;
        }
        &list[..count]
    }
}

type List = [u32; MAX_CHUNK_SLOTS + MAX_LANES];

/// What the colliders have to do with each particle in this step.
#[derive(Zeroable)]
struct Touches {
    killed: Bits,
    near_a_ball: Bits,
    near_two_balls: Bits,
    moved_by_a_ball: Bits,
    behind_a_wall: Bits,
    /// Those that may be inside a collider still.
    suspect: Bits,
}

/// The vectors of a chunk that hold a particle, with no gaps between them.
#[derive(Zeroable)]
struct Batch {
    len: usize,
    all: Steps<MAX_CHUNK_SLOTS>,
    start_velocity: Vectors<MAX_CHUNK_SLOTS>,
    /// Of each particle's [`Chord`].
    reach: Column<MAX_CHUNK_SLOTS>,
    live: Bits,
    touches: Touches,
    list: List,
    chosen: Steps<CHOSEN>,
    /// The [`Crossing`] of each that is chosen.
    offsets: Vectors<CHOSEN>,
    shares: Column<CHOSEN>,
    chosen_start_velocity: Vectors<CHOSEN>,
}

thread_local! {
    static BATCH: RefCell<Box<Batch>> = RefCell::new(bytemuck::zeroed_box());
}

impl Physics {
    /// Moves a chunk's particles by one step, in a scene that [is batched](Self::is_batched).
    pub(crate) fn advance_batch(&self, isa: Isa, chunk: &mut LaneChunk<Particle>) {
        BATCH.with_borrow_mut(|batch| {
            (batch.len, batch.live, batch.touches) = Zeroable::zeroed();
            chunk.run(isa, Fly(self, batch));
            isa.run(Collide(self, isa, batch));
            chunk.run(isa, CopyBack { batch, first: 0 });
        });
    }
}

/// Steps the particles into the batch, as if there were no colliders.
struct Fly<'a>(&'a Physics, &'a mut Batch);

impl LanePass<Particle> for Fly<'_> {
    const READS: ColumnSet = MOTION;
    const WRITES: ColumnSet = ColumnSet::NONE;

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, particles: &mut impl Lanes<S>) {
        let (Self(physics, batch), (start, velocity)) = (self, particles.motion());
        batch.all.start.write(simd, batch.len, start);
        batch.start_velocity.write(simd, batch.len, velocity);
        let motion = physics.fly::<S, true>(simd, start, velocity);
        batch.all.set_motion(simd, batch.len, &motion);
        batch.reach.write(simd, batch.len, Chord::new(simd, start, motion.position).reach);
        batch.live.add(batch.len, particles.mask());
        batch.len += S::LANES;
    }
}

struct CopyBack<'a> {
    batch: &'a Batch,
    first: usize,
}

impl LanePass<Particle> for CopyBack<'_> {
    const READS: ColumnSet = ColumnSet::NONE;
    const WRITES: ColumnSet = MOTION;

    #[inline(always)]
    fn step<S: Simd>(&mut self, simd: S, particles: &mut impl Lanes<S>) {
        particles.mark_for_removal(self.batch.touches.killed.lanes::<S>(self.first));
        set_motion_if_finite(simd, particles, self.batch.all.motion(simd, self.first));
        self.first += S::LANES;
    }
}

struct Collide<'a>(&'a Physics, Isa, &'a mut Batch);

impl Job for Collide<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Self(physics, isa, batch) = self;
        for ball in &physics.balls {
            batch.collide(simd, ball, physics);
        }
        for wall in &physics.walls {
            for first in (0..batch.len).step_by(S::LANES) {
                let mut motion = batch.all.motion(simd, first);
                let contacts = wall.collide_any(simd, physics, &mut motion);
                batch.all.set_motion(simd, first, &motion);
                batch.touches.killed.add(first, contacts.killed);
                batch.touches.behind_a_wall.add(first, contacts.suspect);
            }
        }
        batch.find_suspects(simd, physics);
        batch.free_suspects(simd, isa, physics);
    }
}

impl Batch {
    #[inline(always)]
    fn collide<S: Simd>(&mut self, simd: S, ball: &Ball, physics: &Physics) {
        let Self { all, chosen, touches, .. } = self;
        let mut near = Bits::zeroed();
        for (word, (near, live)) in near.0.iter_mut().zip(self.live.0).enumerate().take(self.len.div_ceil(64)) {
            for lane in (0..64).step_by(S::LANES) {
                let first = 64 * word + lane;
                let chord = Chord { start: all.start.read(simd, first), reach: self.reach.read(simd, first) };
                *near |= u64::from(ball.is_near(simd, chord).bits()) << lane;
            }
            *near &= live;
            touches.near_two_balls.0[word] |= touches.near_a_ball.0[word] & *near;
            touches.near_a_ball.0[word] |= *near;
        }
        for places in near.list(simd, self.len, &mut self.list).chunks(CHOSEN) {
            chosen.gather::<S, _>(all, places);
            for first in (0..places.len()).step_by(S::LANES) {
                let entry = ball.entry(simd, chosen.start.read(simd, first), chosen.position.read(simd, first));
                self.offsets.write(simd, first, entry.offset);
                self.shares.write(simd, first, entry.share);
            }
            let [mut killed, mut moved, mut suspect] = [Bits::zeroed(); 3];
            for first in (0..places.len()).step_by(S::LANES) {
                let entry = Crossing { offset: self.offsets.read(simd, first), share: self.shares.read(simd, first) };
                let (start, mut motion) = (chosen.start.read(simd, first), chosen.motion(simd, first));
                let bounced = ball.bounce(simd, physics, start, entry, &mut motion);
                let expelled = ball.expel(simd, bounced.failed, &mut motion);
                chosen.set_motion(simd, first, &motion);
                killed.add(first, bounced.killed);
                moved.add(first, bounced.moved | expelled.moved);
                suspect.add(first, bounced.failed | expelled.failed);
            }
            moved.each(places, |index, place| {
                all.copy_motion(place, chosen, index);
                touches.moved_by_a_ball.add(place, 1);
            });
            killed.each(places, |_, place| touches.killed.add(place, 1));
            suspect.each(places, |_, place| touches.suspect.add(place, 1));
        }
    }

    /// One collider leaves a particle outside itself. It can push it into a ball only if that ball is near, or if it
    /// makes the step longer.
    #[inline(always)]
    fn find_suspects<S: Simd>(&mut self, simd: S, physics: &Physics) {
        let Touches { killed, near_a_ball, near_two_balls, moved_by_a_ball, behind_a_wall, suspect } =
            &mut self.touches;
        for word in 0..self.len.div_ceil(64) {
            let (mut longer, mut in_a_wall) = (0, 0);
            for lane in (0..64).step_by(S::LANES) {
                let first = 64 * word + lane;
                let (end, reach) = (self.all.position.read(simd, first), self.reach.read(simd, first));
                let step = end - self.all.start.read(simd, first);
                longer |= u64::from((reach * reach).lt(step.dot(step)).bits()) << lane;
                for wall in &physics.walls {
                    in_a_wall |= u64::from(wall.holds(simd, end)) << lane;
                }
            }
            let pushed = moved_by_a_ball.0[word] & near_two_balls.0[word] | behind_a_wall.0[word] & near_a_ball.0[word];
            suspect.0[word] = (suspect.0[word] | pushed | longer | in_a_wall) & self.live.0[word] & !killed.0[word];
        }
    }

    #[inline(always)]
    fn free_suspects<S: Simd>(&mut self, simd: S, isa: Isa, physics: &Physics) {
        let Self { all, chosen, touches, .. } = self;
        for places in touches.suspect.list(simd, self.len, &mut self.list).chunks(CHOSEN) {
            chosen.gather::<S, _>(all, places);
            for (first, places) in (0..).step_by(S::LANES).zip(places.chunks(S::LANES)) {
                let (start, mut motion) = (chosen.start.read(simd, first), chosen.motion(simd, first));
                let stuck = physics.stuck(simd, &physics.balls, start, motion.position) & ((1 << places.len()) - 1);
                if stuck != 0 {
                    for (lane, &place) in places.iter().enumerate() {
                        self.chosen_start_velocity.copy(first + lane, &self.start_velocity, place as usize);
                    }
                    let start = Motion { position: start, velocity: self.chosen_start_velocity.read(simd, first) };
                    let killed = physics.free(simd, isa, stuck, start, &mut motion);
                    chosen.set_motion(simd, first, &motion);
                    for (lane, &place) in places.iter().enumerate() {
                        all.copy_motion(place as usize, chosen, first + lane);
                        touches.killed.add(place as usize, killed >> lane & 1);
                    }
                }
            }
        }
    }
}
