//! The particles in the order of their cells' keys. A particle's place in that order is its *rank*.
//!
//! There is no table of cells: a row of cells is a range of keys, and so of ranks. Memory follows the particles.
//!
//! Within a cell the order is by position and velocity, and never by slot. Sums of floats over the ranks then come out
//! the same however the particles are stored.

use std::ops::Range;

use rayon::prelude::*;
use stridelab_memory::{Budget, Buffer, MemoryError};
use stridelab_simd::{Isa, Mask, Simd, Words};
use stridelab_sort::{Engine, Segments, Sort};
use stridelab_store::{MAX_CHUNK_SLOTS, Store, set_bits};

use super::cells::{Bounds, Cells, Numbering, ROWS_AROUND};
use super::locate::Locate;
use super::within_cells::{TieBreak, Unordered, order_within_cells};
use crate::particle::Particle;

const SEGMENT_SLOTS: usize = MAX_CHUNK_SLOTS;
/// How many vectors of keys are looked at from a hint on, before all keys are.
const HINT_VECTORS: usize = 4;

pub struct Grid {
    engine: Engine,
    /// Of the latest grid. The next one starts from a numbering that fits them.
    bounds: Bounds,
    numbering: Numbering,
    /// The sort's input: each segment of slots packs its live ones at its own start.
    unsorted: Listing,
    segment_lens: Vec<u32>,
    /// By slot, each particle's x, as [`ascending`](super::within_cells::ascending) makes it.
    xs: Buffer<u32>,
    /// By rank.
    sorted: Listing,
    len: usize,
    /// The ranks of crowded cells that act on no other, ascending.
    passive: Vec<Range<usize>>,
}

struct Listing {
    keys: Buffer<u32>,
    slots: Buffer<u32>,
}

/// Where each row of cells began and ended last time. Consecutive ranks have their rows close by.
#[derive(Default)]
pub struct Hints([[usize; 2]; ROWS_AROUND]);

impl Hints {
    /// The ranks at which the next candidates begin that have not been read lately: in the last row of each plane.
    pub fn leading_ranks(&self) -> [usize; 3] {
        [2, 5, 8].map(|row| self.0[row][1])
    }
}

impl Grid {
    pub fn new(expected_slots: usize, budget: &Budget) -> Self {
        let buffer = || Buffer::new(expected_slots, budget);
        let [unsorted, sorted] = [(); 2].map(|()| Listing { keys: buffer(), slots: buffer() });
        let engine = Engine::new(expected_slots, budget);
        Self {
            engine,
            bounds: Bounds::EMPTY,
            numbering: Numbering::WIDE,
            unsorted,
            segment_lens: Vec::new(),
            xs: buffer(),
            sorted,
            len: 0,
            passive: Vec::new(),
        }
    }

    pub fn peak_bytes(slots: usize, expected_slots: usize, threads: usize, budget: &Budget) -> usize {
        5 * Buffer::<u32>::peak_bytes(slots.next_multiple_of(64), expected_slots, budget)
            + Engine::peak_bytes(Sort::Radix, slots, expected_slots, threads, budget)
    }

    /// Takes the memory for a store of up to this many slots, and forgets the latest grid.
    pub fn reserve(&mut self, slots: usize) -> Result<(), MemoryError> {
        self.len = 0;
        // A sweep visits whole words of the live mask.
        let room = slots.next_multiple_of(64);
        self.xs.scratch(room)?;
        for listing in [&mut self.unsorted, &mut self.sorted] {
            listing.keys.scratch(room)?;
            listing.slots.scratch(room)?;
        }
        self.engine.reserve(Sort::Radix, slots)
    }

    /// Room must have been reserved.
    pub fn build(&mut self, store: &mut Store<Particle>, cells: Cells, tie_break: TieBreak, isa: Isa) {
        self.locate(store, cells, isa);
        if !cells.suit(self.numbering, self.bounds) {
            self.locate(store, cells, isa);
        }
        self.list_live(store);
        let (unsorted, sorted, xs, len) = (&self.unsorted, &mut self.sorted, &self.xs, store.len());
        let segments = Segments::new(&unsorted.keys, SEGMENT_SLOTS, &self.segment_lens);
        let order = self.engine.sort(Sort::Radix, isa, segments).expect("room has been reserved");
        let unordered = Unordered { store, cells, tie_break, isa, keys: &unsorted.keys, slots: &unsorted.slots, xs };
        self.passive = order_within_cells(&unordered, order, &mut sorted.keys[..len], &mut sorted.slots[..len]);
        // Crowded keys may have taken more than the estimate, which the rest of the frame could miss.
        self.engine.release_optional_memory();
        self.len = len;
    }

    /// Gives each slot a key, by the numbering for the latest bounds, and then finds the bounds anew.
    fn locate(&mut self, store: &mut Store<Particle>, cells: Cells, isa: Isa) {
        let (count, chunk_slots) = (store.slots().count().next_multiple_of(64), store.slots().mapping().chunk_slots());
        let (keys, numbering) = (&mut self.unsorted.keys[..count], cells.numbering_for(self.bounds));
        let outputs = keys.par_chunks_mut(chunk_slots).zip(self.xs[..count].par_chunks_mut(chunk_slots));
        let bounds = store
            .par_lane_chunks()
            .zip(outputs)
            .map(|(mut chunk, (keys, xs))| chunk.run(isa, Locate::new(cells, numbering, keys, xs)).bounds());
        (self.bounds, self.numbering) = (bounds.reduce(|| Bounds::EMPTY, Bounds::join), numbering);
    }

    fn list_live(&mut self, store: &Store<Particle>) {
        let (count, Listing { keys, slots }) = (store.slots().count().next_multiple_of(64), &mut self.unsorted);
        let segments = keys[..count].par_chunks_mut(SEGMENT_SLOTS).zip(slots[..count].par_chunks_mut(SEGMENT_SLOTS));
        let segments = segments.zip(store.slots().live_mask().par_chunks(SEGMENT_SLOTS / 64)).enumerate();
        let lens = segments.map(|(segment, ((keys, slots), live))| {
            let (first, mut len) = ((segment * SEGMENT_SLOTS) as u32, 0);
            if live.iter().all(|&word| word == u64::MAX) {
                slots.iter_mut().zip(first..first + keys.len() as u32).for_each(|(place, slot)| *place = slot);
                return keys.len() as u32;
            }
            set_bits(live).for_each(|bit| {
                (keys[len], slots[len]) = (keys[bit], first + bit as u32);
                len += 1;
            });
            len as u32
        });
        lens.collect_into_vec(&mut self.segment_lens);
    }

    /// By rank.
    pub fn slots(&self) -> &[u32] {
        &self.sorted.slots[..self.len]
    }

    /// Whether a rank acts on others, which all do outside crowded cells.
    pub fn acts(&self, rank: usize) -> bool {
        let later = &self.passive[self.passive.partition_point(|passive| passive.end <= rank)..];
        later.first().is_none_or(|passive| rank < passive.start)
    }

    /// Notes that each particle's slot is now its rank.
    pub fn follow_reordering(&mut self) {
        self.sorted.slots[..self.len].iter_mut().zip(0..).for_each(|(slot, rank)| *slot = rank);
    }

    /// Lists, once each and ascending, the ranks of the acting particles in all cells that touch those of `ranks`.
    #[inline(always)]
    pub fn candidates<S: Simd>(&self, simd: S, ranks: Range<usize>, hints: &mut Hints, found: &mut Vec<Range<usize>>) {
        let (keys, len) = (&self.sorted.keys[..self.len], self.len as i64);
        let (lowest, highest) = (i64::from(keys[ranks.start]), i64::from(keys[ranks.end - 1]));
        // Keys and ranks count on past both ends, as if the list repeated there. Once round is enough.
        let offsets = self.numbering.row_offsets();
        let mut uncovered = lowest - 1 + offsets[0];
        let limit = uncovered + (1 << 32);
        let mut rows = [[0; 2]; ROWS_AROUND];
        for ((offset, hints), row) in offsets.into_iter().zip(&mut hints.0).zip(&mut rows) {
            let bounds = [uncovered.max(lowest - 1 + offset), limit.min(highest + 2 + offset)];
            uncovered = bounds[1];
            // Every search comes before any push, so that they overlap.
            for side in 0..2 {
                hints[side] = first_at_least(simd, keys, hints[side], bounds[side] as u32);
                row[side] = (bounds[side] >> 32) * len + hints[side] as i64;
            }
        }
        found.clear();
        for [start, end] in rows {
            if start >= 0 && end <= len {
                self.push_acting(start as usize..end as usize, found);
            } else {
                for shift in [len, 0, -len] {
                    let [start, end] = [start, end].map(|rank| (rank + shift).clamp(0, len) as usize);
                    self.push_acting(start..end, found);
                }
            }
        }
        if rows[0][0] < 0 || rows[rows.len() - 1][1] > len {
            found.sort_unstable_by_key(|ranks| ranks.start);
        }
    }

    #[inline(always)]
    fn push_acting(&self, Range { mut start, end }: Range<usize>, found: &mut Vec<Range<usize>>) {
        let later = &self.passive[self.passive.partition_point(|passive| passive.end <= start)..];
        for passive in later.iter().take_while(|passive| passive.start < end) {
            found.extend((start < passive.start).then_some(start..passive.start));
            start = passive.end;
        }
        if start < end {
            found.push(start..end);
        }
    }
}

/// The first rank whose key is at least `key`. It is found sooner if it lies a little past `hint`.
#[inline(always)]
fn first_at_least<S: Simd>(simd: S, keys: &[u32], hint: usize, key: u32) -> usize {
    let from = hint.saturating_sub(1);
    if let Some(near) = keys.get(from..from + HINT_VECTORS * S::LANES) {
        let mut reached = 0;
        for (vector, near) in near.chunks_exact(S::LANES).enumerate() {
            reached |= u64::from(simd.word(key).le(simd.read(near)).bits()) << (vector * S::LANES);
        }
        if reached != 0 && reached % 2 == 0 {
            return from + reached.trailing_zeros() as usize;
        }
    }
    gallop(keys, from, key)
}

/// As [`first_at_least`], in steps that double.
fn gallop(keys: &[u32], from: usize, key: u32) -> usize {
    let (mut start, mut step) = (if keys.get(from).is_some_and(|&other| other < key) { from } else { 0 }, 16);
    while keys.get(start + step).is_some_and(|&other| other < key) {
        (start, step) = (start + step, 2 * step);
    }
    start + keys[start..keys.len().min(start + step)].partition_point(|&other| other < key)
}
