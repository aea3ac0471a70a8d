//! Sums over each particle's neighbours, written once for every force and instruction set.
//!
//! The lanes hold particles of consecutive ranks, which lie close together. Each of their candidates that is within
//! reach of some lane is broadcast to all lanes. A candidate that is out of one lane's reach adds zero
//! there, so the number of lanes changes no sum.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use stridelab_simd::{Floats, Isa, Job, MAX_LANES, Mask, Simd, Vec3, Words};

use super::grid::{Grid, Hints};
use super::packed::{Places, Seen, TILE_RANKS};

const RANKS_PER_TASK: usize = 2048;
/// The most candidates that are listed at a time. Their distances then stay in the first-level cache.
const LISTED: usize = 512;
const MAX_SUMS: usize = 8;

/// The distance within which a force acts.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// Halved, as positions are.
    pub radius: f32,
}

impl Reach {
    pub fn new(radius_metres: f64) -> Self {
        Self { radius: (radius_metres / 2.0) as f32 }
    }
}

/// What is summed over a particle's neighbours, of which it is one itself.
///
/// It makes `SUMS` sums, and turns those into `RESULTS` words.
pub trait Interaction<const SUMS: usize, const RESULTS: usize>: Copy + Sync {
    /// It reads so many columns of [`Seen`], counted from the first.
    const COLUMNS: usize;

    fn reach(&self) -> Reach;

    /// Each must be zero in the lanes where `other` is out of reach.
    fn terms<S: Simd>(&self, simd: S, own: &Seen<S>, other: &Seen<S>, distance_squared: S::Floats)
    -> [S::Floats; SUMS];

    fn finish<S: Simd>(&self, simd: S, own: &Seen<S>, sums: [S::Floats; SUMS]) -> [S::Floats; RESULTS];
}

#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub grid: &'a Grid,
    /// The particles, in the grid's order.
    pub places: Places<'a>,
    pub isa: Isa,
}

impl Search<'_> {
    /// Writes each particle's results at its slot.
    pub fn run<const SUMS: usize, const R: usize>(
        self,
        interaction: &impl Interaction<SUMS, R>,
        results: &[AtomicU32],
    ) {
        let len = self.grid.slots().len();
        (0..len.div_ceil(RANKS_PER_TASK)).into_par_iter().for_each_init(Scratch::new, |scratch, task| {
            let ranks = task * RANKS_PER_TASK..len.min((task + 1) * RANKS_PER_TASK);
            self.isa.run(Task::<_, SUMS, R> { search: self, interaction, ranks, scratch, results });
        });
    }
}

/// Candidates on their way to the sums.
#[repr(C, align(64))]
struct Lists {
    /// The places of those that are within reach of the lanes' bounding box.
    near_box: [u32; LISTED + MAX_LANES],
    /// From each of those to the lanes, squared.
    distances: [u32; LISTED * MAX_LANES],
    /// For each of those, a bit for each lane that it is within reach of.
    lanes_in_reach: [u32; LISTED + MAX_LANES],
    /// The indices of those that have a bit.
    near_lanes: [u32; LISTED + MAX_LANES],
    /// They wait here between loops. Held in variables, they would be spilled inside the hottest one too.
    sums: [[u32; MAX_LANES]; MAX_SUMS],
}

struct Scratch {
    lists: Lists,
    candidates: Vec<Range<usize>>,
    hints: Hints,
}

impl Scratch {
    fn new() -> Box<Self> {
        let lists = Lists {
            near_box: [0; _],
            distances: [0; _],
            lanes_in_reach: [0; _],
            near_lanes: [0; _],
            sums: [[0; _]; _],
        };
        Box::new(Self { lists, candidates: Vec::new(), hints: Hints::default() })
    }
}

struct Task<'a, I, const SUMS: usize, const R: usize> {
    search: Search<'a>,
    interaction: &'a I,
    ranks: Range<usize>,
    scratch: &'a mut Scratch,
    results: &'a [AtomicU32],
}

impl<I: Interaction<SUMS, R>, const SUMS: usize, const R: usize> Job for Task<'_, I, SUMS, R> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Self { search: Search { grid, places, .. }, interaction, ranks, scratch, results } = self;
        // A copy, so that the compiler keeps what it works out from it.
        let (Scratch { lists, candidates, hints }, interaction) = (scratch, *interaction);
        for (first, slots) in ranks.clone().step_by(S::LANES).zip(grid.slots()[ranks].chunks(S::LANES)) {
            grid.candidates(simd, first..first + slots.len(), hints, candidates);
            for rank in hints.leading_ranks() {
                places.prefetch(rank + 2 * TILE_RANKS, I::COLUMNS);
            }
            let bounds = places.bounds(Places::of(first), slots.len());
            let mut unread = &mut candidates[..];
            lists.set_sums(simd, [simd.float(0.0); SUMS]);
            while !unread.is_empty() {
                let count = lists.near_box(simd, places, interaction.reach(), bounds, &mut unread);
                let count = lists.near_lanes(simd, places, interaction.reach(), Places::of(first), count);
                lists.add_terms(simd, places, &interaction, Places::of(first), count);
            }

            let (own, mut words) = (places.vector(simd, Places::of(first)), [[0; MAX_LANES]; R]);
            for (words, result) in words.iter_mut().zip(interaction.finish(simd, &own, lists.sums(simd))) {
                simd.write(words, result.to_bits());
            }
            for (lane, &slot) in slots.iter().enumerate() {
                for (result, words) in results[R * slot as usize..][..R].iter().zip(&words) {
                    result.store(words[lane], Relaxed);
                }
            }
        }
    }
}

/// The lanes whose bit is set in `keep`, numbered from `first`, at the front of a vector.
#[inline(always)]
fn numbers<S: Simd>(simd: S, first: usize, keep: u32) -> S::Words {
    simd.set_lanes(keep) + simd.word(first as u32)
}

impl Lists {
    #[inline(always)]
    fn sums<S: Simd, const SUMS: usize>(&self, simd: S) -> [S::Floats; SUMS] {
        let mut sums = [simd.float(0.0); SUMS];
        for (sum, words) in sums.iter_mut().zip(&std::hint::black_box(self).sums) {
            *sum = simd.read(words).as_floats();
        }
        sums
    }

    #[inline(always)]
    fn set_sums<S: Simd, const SUMS: usize>(&mut self, simd: S, sums: [S::Floats; SUMS]) {
        for (words, sum) in self.sums[..SUMS].iter_mut().zip(sums) {
            simd.write(words, sum.to_bits());
        }
    }

    /// Adds to the sums of the vector at `own` the terms of the first `count` of `near_lanes`.
    #[inline(always)]
    fn add_terms<S: Simd, const SUMS: usize, const R: usize>(
        &mut self,
        simd: S,
        places: Places,
        interaction: &impl Interaction<SUMS, R>,
        own: usize,
        count: usize,
    ) {
        let (mut sums, own) = (self.sums(simd), places.vector(simd, own));
        for &index in &self.near_lanes[..count] {
            let other = places.splat(simd, self.near_box[index as usize % LISTED]);
            let distance = simd.read(&self.distances[index as usize % LISTED * S::LANES..]).as_floats();
            for (sum, term) in sums.iter_mut().zip(interaction.terms(simd, &own, &other, distance)) {
                *sum = *sum + term;
            }
        }
        self.set_sums::<S, SUMS>(simd, sums);
    }

    /// Lists those that are within reach of a box, and returns their number. It takes as many ranks off `unread` as it
    /// has room for. Rounding keeps order, so the distance to the box is never more than that to a particle in it.
    #[inline(always)]
    fn near_box<S: Simd>(
        &mut self,
        simd: S,
        places: Places,
        reach: Reach,
        [low, high]: [[f32; 3]; 2],
        unread: &mut &mut [Range<usize>],
    ) -> usize {
        let (low, high, mut count) = (Vec3::splat(simd, low), Vec3::splat(simd, high), 0);
        let radius_squared = simd.float(reach.radius * reach.radius);
        while let Some(ranks) = unread.first_mut().filter(|_| count < LISTED - 1) {
            let (start, end) = (ranks.start, ranks.end.min(ranks.start + LISTED - 1 - count));
            let (mut first, mut wanted) = (start / S::LANES * S::LANES, S::ALL << (start % S::LANES));
            while first < end {
                let at = places.vector(simd, Places::of(first)).position;
                let nearest = Vec3::<S> {
                    x: at.x.at_least(low.x).at_most(high.x),
                    y: at.y.at_least(low.y).at_most(high.y),
                    z: at.z.at_least(low.z).at_most(high.z),
                };
                let keep =
                    (at - nearest).dot(at - nearest).lt(radius_squared).bits() & wanted & before::<S>(first, end);
                simd.write(&mut self.near_box[count % LISTED..], numbers(simd, Places::of(first), keep));
                count += keep.count_ones() as usize;
                (first, wanted) = (first + S::LANES, S::ALL);
            }
            ranks.start = end;
            if end == ranks.end {
                unread.split_off_first_mut();
            }
        }
        count
    }

    /// Lists those of the first `count` that are within reach of some lane, and returns their number. In a loop of its
    /// own, the long chain from a position to a distance does not hold up the sums.
    #[inline(always)]
    fn near_lanes<S: Simd>(&mut self, simd: S, places: Places, reach: Reach, own: usize, count: usize) -> usize {
        let own = places.vector(simd, own).position;
        let (radius_squared, mut near) = (simd.float(reach.radius * reach.radius), 0);
        let each = self.near_box[..count].iter().zip(self.distances.chunks_exact_mut(S::LANES));
        for ((&place, distance), lanes) in each.zip(&mut self.lanes_in_reach) {
            let offset = places.splat(simd, place).position - own;
            simd.write(distance, offset.dot(offset).to_bits());
            *lanes = offset.dot(offset).lt(radius_squared).bits();
        }
        for first in (0..count.min(LISTED)).step_by(S::LANES) {
            let keep = !simd.read(&self.lanes_in_reach[first..]).eq(simd.word(0)).bits() & before::<S>(first, count);
            simd.write(&mut self.near_lanes[near % LISTED..], numbers(simd, first, keep));
            near += keep.count_ones() as usize;
        }
        near
    }
}

/// A bit for each lane that lies before `end`, of a vector that starts at `first`.
#[inline(always)]
fn before<S: Simd>(first: usize, end: usize) -> u32 {
    (1 << (end - first).min(S::LANES)) - 1
}
