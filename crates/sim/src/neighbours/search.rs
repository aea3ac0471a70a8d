//! Sums over each particle's neighbours, written once for every force, layout and instruction set.
//!
//! The lanes hold particles of consecutive ranks, which lie close together. Their candidates are read from the store
//! through their slots, and each one that is within reach of the lanes' bounding box is broadcast to all lanes.
//! A candidate that is out of one lane's reach adds zero there, so the number of lanes changes no sum.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use stridelab_simd::{Floats, Isa, Job, MAX_LANES, Mask, Simd, Vec3, Words};
use stridelab_store::Store;

use super::grid::{Grid, Hints};
use crate::particle::Particle;

const RANKS_PER_TASK: usize = 2048;
/// This many vectors share one reading of their candidates.
const VECTORS_PER_BATCH: usize = 4;
/// The particles that are held at a time, in the first-level cache, and the same with room for a vector to run over.
const HELD: usize = 512 - 2 * MAX_LANES;
const PADDED: usize = 512;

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

/// A particle in each lane, as forces see it.
#[derive(Clone, Copy)]
pub struct Seen<S: Simd> {
    /// Halved, so that no difference overflows.
    pub position: Vec3<S>,
    /// Halved too.
    pub velocity: Vec3<S>,
    pub density: S::Floats,
}

/// What is summed over a particle's neighbours, of which it is one itself.
///
/// It reads the first `COLUMNS` of a particle, three or six, makes `SUMS` sums, and turns those into `RESULTS` words.
pub trait Interaction<const COLUMNS: usize, const SUMS: usize, const RESULTS: usize>: Sync {
    const READS_DENSITY: bool = false;

    fn reach(&self) -> Reach;

    /// Each must be zero in the lanes where `other` is out of reach.
    fn terms<S: Simd>(&self, simd: S, own: &Seen<S>, other: &Seen<S>, distance_squared: S::Floats)
    -> [S::Floats; SUMS];

    fn finish<S: Simd>(&self, simd: S, own: &Seen<S>, sums: [S::Floats; SUMS]) -> [S::Floats; RESULTS];
}

#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub store: &'a Store<Particle>,
    pub grid: &'a Grid,
    pub isa: Isa,
    /// By slot, for an interaction that reads them.
    pub densities: &'a [u32],
}

impl Search<'_> {
    /// Writes each particle's results at its slot.
    pub fn run<const C: usize, const SUMS: usize, const R: usize>(
        self,
        interaction: &impl Interaction<C, SUMS, R>,
        results: &[AtomicU32],
    ) {
        let len = self.grid.slots().len();
        (0..len.div_ceil(RANKS_PER_TASK)).into_par_iter().for_each_init(Scratch::<C>::new, |scratch, task| {
            let ranks = task * RANKS_PER_TASK..len.min((task + 1) * RANKS_PER_TASK);
            self.isa.run(Task::<_, C, SUMS, R> { search: self, interaction, ranks, scratch, results });
        });
    }
}

/// Some particles, column by column, as in [`Seen`].
#[repr(align(64))]
struct Held {
    columns: [[u32; PADDED + MAX_LANES]; 7],
    len: usize,
}

impl Held {
    /// A vector of them, or with `BROADCAST` one in every lane.
    #[inline(always)]
    fn seen<S: Simd, const BROADCAST: bool>(&self, simd: S, first: usize) -> Seen<S> {
        let mut values = [simd.float(0.0); 7];
        for (value, column) in values.iter_mut().zip(&self.columns) {
            let first = first % PADDED;
            *value = if BROADCAST { simd.word(column[first]) } else { simd.read(&column[first..]) }.as_floats();
        }
        let [x, y, z, vx, vy, vz, density] = values;
        Seen { position: Vec3 { x, y, z }, velocity: Vec3 { x: vx, y: vy, z: vz }, density }
    }

    /// The least and the greatest coordinates of a range of them.
    #[inline(always)]
    fn bounds(&self, range: Range<usize>) -> [[f32; 3]; 2] {
        let mut bounds = [[f32::INFINITY; 3], [f32::NEG_INFINITY; 3]];
        for (axis, column) in self.columns[..3].iter().enumerate() {
            for value in column[range.clone()].iter().copied().map(f32::from_bits) {
                bounds[0][axis] = if value < bounds[0][axis] { value } else { bounds[0][axis] };
                bounds[1][axis] = if value > bounds[1][axis] { value } else { bounds[1][axis] };
            }
        }
        bounds
    }
}

#[repr(align(64))]
struct Distances([u32; PADDED * MAX_LANES]);

struct Scratch<const COLUMNS: usize> {
    rows: [[u32; COLUMNS]; PADDED],
    own: Held,
    others: Held,
    near_box: Selection,
    near_lanes: Selection,
    /// From each of `near_box` to the lanes, squared.
    distances: Distances,
    candidates: Vec<Range<usize>>,
    hints: Hints,
}

impl<const COLUMNS: usize> Scratch<COLUMNS> {
    fn new() -> Box<Self> {
        let [own, others] = [(); 2].map(|()| Held { columns: [[0; _]; _], len: 0 });
        let [near_box, near_lanes] = [(); 2].map(|()| Selection { marks: [0; _], list: [0; _] });
        Box::new(Self {
            rows: [[0; _]; _],
            own,
            others,
            near_box,
            near_lanes,
            distances: Distances([0; _]),
            candidates: Vec::new(),
            hints: Hints::default(),
        })
    }
}

struct Task<'a, I, const C: usize, const SUMS: usize, const R: usize> {
    search: Search<'a>,
    interaction: &'a I,
    ranks: Range<usize>,
    scratch: &'a mut Scratch<C>,
    results: &'a [AtomicU32],
}

impl<I: Interaction<C, SUMS, R>, const C: usize, const SUMS: usize, const R: usize> Job for Task<'_, I, C, SUMS, R> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Self { search, interaction, ranks, scratch, results } = self;
        let Scratch { rows, own, others, near_box, near_lanes, distances, candidates, hints } = scratch;
        let (slots, reach) = (search.grid.slots(), interaction.reach());
        for first in ranks.clone().step_by(VECTORS_PER_BATCH * S::LANES) {
            let batch = first..ranks.end.min(first + VECTORS_PER_BATCH * S::LANES);
            search.grid.candidates(batch.clone(), hints, candidates);
            Self::gather(search, &mut std::slice::from_mut(&mut batch.clone()), rows, own);
            transpose(simd, rows, own);

            let mut sums = [[simd.float(0.0); SUMS]; VECTORS_PER_BATCH];
            let mut unread = &mut candidates[..];
            while !unread.is_empty() {
                Self::gather(search, &mut unread, rows, others);
                transpose(simd, rows, others);
                for (lane, sums) in (0..own.len).step_by(S::LANES).zip(&mut sums) {
                    for rank in hints.leading_ranks() {
                        search
                            .store
                            .prefetch::<0, C>(slots.get(rank + lane..rank + lane + S::LANES).unwrap_or_default());
                    }
                    let bounds = own.bounds(lane..own.len.min(lane + S::LANES));
                    let (own, mut running) = (own.seen::<S, false>(simd, lane), *sums);
                    let places = near_box.near_box(simd, reach, bounds, others);
                    let neighbours = near_lanes.near_lanes(simd, reach, own.position, others, places, distances);
                    for &index in neighbours {
                        let other = others.seen::<S, true>(simd, places[index as usize] as usize);
                        let distance = simd.read(&distances.0[index as usize % PADDED * S::LANES..]).as_floats();
                        for (sum, term) in running.iter_mut().zip(interaction.terms(simd, &own, &other, distance)) {
                            *sum = *sum + term;
                        }
                    }
                    *sums = running;
                }
            }

            for (vector, (slots, sums)) in slots[batch].chunks(S::LANES).zip(sums).enumerate() {
                let finished = interaction.finish(simd, &own.seen::<S, false>(simd, vector * S::LANES), sums);
                let mut words = [[0; MAX_LANES]; R];
                for (words, result) in words.iter_mut().zip(finished) {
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
}

impl<I: Interaction<C, SUMS, R>, const C: usize, const SUMS: usize, const R: usize> Task<'_, I, C, SUMS, R> {
    /// Reads as many of the ranks as can be held, and takes them off the list.
    #[inline(always)]
    fn gather(search: Search, unread: &mut &mut [Range<usize>], rows: &mut [[u32; C]; PADDED], held: &mut Held) {
        held.len = 0;
        while let Some(ranks) = unread.first_mut().filter(|_| held.len < HELD) {
            let slots = &search.grid.slots()[ranks.start..][..ranks.len().min(HELD - held.len)];
            search.store.gather::<0, C>(slots, &mut rows[held.len..]);
            if I::READS_DENSITY {
                for (density, &slot) in held.columns[6][held.len..].iter_mut().zip(slots) {
                    *density = search.densities[slot as usize];
                }
            }
            held.len += slots.len();
            ranks.start += slots.len();
            if ranks.start >= ranks.end {
                unread.split_off_first_mut();
            }
        }
    }
}

/// Turns rows of the store's words into columns in the units of [`Seen`].
#[inline(always)]
fn transpose<S: Simd, const COLUMNS: usize>(simd: S, rows: &[[u32; COLUMNS]; PADDED], held: &mut Held) {
    let words = rows.as_flattened();
    for first in (0..held.len.min(HELD)).step_by(S::LANES) {
        let position = simd.read_quads(&words[first * COLUMNS..], COLUMNS);
        for (column, words) in held.columns[..3].iter_mut().zip(position) {
            simd.write(&mut column[first..], (words.as_floats() * simd.float(0.5)).to_bits());
        }
        if COLUMNS == 6 {
            let [_, velocity @ ..] = simd.read_quads(&words[first * COLUMNS + 2..], COLUMNS);
            for (column, words) in held.columns[3..6].iter_mut().zip(velocity) {
                simd.write(&mut column[first..], (words.as_floats() * simd.float(0.5)).to_bits());
            }
        }
    }
}

/// Some of the numbers below [`PADDED`].
///
/// They are first marked and then listed. Appending to the list at once would make a store's address wait for each
/// test, and later loads with it.
struct Selection {
    marks: [u64; PADDED / 64],
    list: [u32; PADDED + MAX_LANES],
}

impl Selection {
    /// Lists the marked numbers below `len`.
    #[inline(always)]
    fn list<S: Simd>(&mut self, simd: S, len: usize) -> &[u32] {
        let (mut count, mut numbers) = (0, simd.iota());
        for (first, marks) in (0..len).step_by(64).zip(self.marks) {
            let marks = marks & u64::MAX >> (first + 64).saturating_sub(len);
            for lane in (0..64).step_by(S::LANES) {
                let keep = (marks >> lane) as u32 & S::ALL;
                simd.write(&mut self.list[count % PADDED..], numbers.compress(keep));
                count += keep.count_ones() as usize;
                numbers = numbers + simd.word(S::LANES as u32);
            }
        }
        &self.list[..count]
    }

    /// The places of those that are within reach of a box. Rounding keeps order, so the distance to the box is never
    /// more than that to a particle in it.
    #[inline(always)]
    fn near_box<S: Simd>(&mut self, simd: S, reach: Reach, [low, high]: [[f32; 3]; 2], others: &Held) -> &[u32] {
        let (low, high) = (Vec3::splat(simd, low), Vec3::splat(simd, high));
        let radius_squared = simd.float(reach.radius * reach.radius);
        for (word, marks) in self.marks.iter_mut().enumerate().take(others.len.div_ceil(64)) {
            *marks = 0;
            for lane in (0..64).step_by(S::LANES) {
                let at = others.seen::<S, false>(simd, 64 * word + lane).position;
                let nearest = Vec3::<S> {
                    x: at.x.at_least(low.x).at_most(high.x),
                    y: at.y.at_least(low.y).at_most(high.y),
                    z: at.z.at_least(low.z).at_most(high.z),
                };
                *marks |= u64::from((at - nearest).dot(at - nearest).lt(radius_squared).bits()) << lane;
            }
        }
        self.list(simd, others.len)
    }

    /// The indices into `places` of those that are within reach of some lane. In a loop of its own, the long chain
    /// from a position to a distance does not hold up the sums.
    #[inline(always)]
    fn near_lanes<S: Simd>(
        &mut self,
        simd: S,
        reach: Reach,
        own: Vec3<S>,
        others: &Held,
        places: &[u32],
        distances: &mut Distances,
    ) -> &[u32] {
        let radius_squared = simd.float(reach.radius * reach.radius);
        for ((marks, places), distances) in
            self.marks.iter_mut().zip(places.chunks(64)).zip(distances.0.chunks_mut(64 * S::LANES))
        {
            let mut found = 0;
            for (bit, (&place, distance)) in places.iter().zip(distances.chunks_exact_mut(S::LANES)).enumerate() {
                let offset = others.seen::<S, true>(simd, place as usize).position - own;
                simd.write(distance, offset.dot(offset).to_bits());
                found |= u64::from(offset.dot(offset).lt(radius_squared).bits() != 0) << bit;
            }
            *marks = found;
        }
        self.list(simd, places.len())
    }
}
