//! Puts the particles that share a key into an order that does not depend on their slots, and thins crowds.

use std::ops::Range;

use rayon::prelude::*;
use stridelab_simd::{Isa, Job, MAX_LANES, Mask, Simd, Words};
use stridelab_store::Store;

use super::cells::Cells;
use crate::math::mix;
use crate::particle::Particle;

/// Of a cell with more particles, only this many act on others. So time stays linear.
pub const MAX_ACTING_PER_CELL: usize = 64;
const RANKS_PER_TASK: usize = 4096;
/// A task ends with a whole cell. Past this many ranks, that is a crowd, whose x is not needed.
const MAX_RANKED: usize = RANKS_PER_TASK + MAX_ACTING_PER_CELL;
/// Before and after the ranks that are compared, for vectors that look past them.
const MARGIN: usize = MAX_ACTING_PER_CELL + MAX_LANES;
const NO_SLOT: u32 = u32::MAX;

/// A hash of all that is known of the particle in a slot, to order those that have the same position and velocity.
pub type TieBreak<'a> = &'a (dyn Fn(&Store<Particle>, u32) -> u64 + Sync);

/// The particles as the sort was given them.
pub struct Unordered<'a> {
    pub store: &'a Store<Particle>,
    pub cells: Cells,
    pub tie_break: TieBreak<'a>,
    pub isa: Isa,
    pub keys: &'a [u32],
    pub slots: &'a [u32],
    /// By slot.
    pub xs: &'a [u32],
}

/// Fills in `keys` and `slots` by rank, from the sort's `order`. Returns the ranks that act on no other particle, ascending.
pub fn order_within_cells(
    from: &Unordered,
    order: &[u32],
    mut keys: &mut [u32],
    mut slots: &mut [u32],
) -> Vec<Range<usize>> {
    let (mut tasks, mut first, key_of) = (Vec::new(), 0, |&index: &u32| from.keys[index as usize]);
    while first < order.len() {
        let last = order.len().min(first + RANKS_PER_TASK) - 1;
        let end = last + order[last..].partition_point(|index| key_of(index) == key_of(&order[last]));
        let outputs = keys.split_off_mut(..end - first).zip(slots.split_off_mut(..end - first));
        tasks.push((first, outputs.expect("there is room for each rank")));
        first = end;
    }
    let passive = tasks.into_par_iter().flat_map_iter(|(first, (keys, slots))| {
        for ((key, slot), index) in keys.iter_mut().zip(slots.iter_mut()).zip(&order[first..]) {
            (*key, *slot) = (key_of(index), from.slots[*index as usize]);
        }
        let (len, mut ordered, mut passive) = (keys.len().min(MAX_RANKED), [NO_SLOT; MAX_RANKED], Vec::new());
        let has_crowd =
            from.isa.run(RankByX { keys: &keys[..len], slots: &slots[..len], xs: from.xs, ordered: &mut ordered });
        if !has_crowd && !ordered[..len].contains(&NO_SLOT) {
            slots.copy_from_slice(&ordered[..len]);
            return passive;
        }
        let mut done = 0;
        for run in keys.chunk_by(|a, b| a == b) {
            let slots = &mut slots[done..][..run.len()];
            match run.len() {
                len if len > MAX_ACTING_PER_CELL => {
                    thin_crowds(from.store, from.cells, from.tie_break, first + done, slots, &mut passive)
                }
                len if ordered[done..][..len].contains(&NO_SLOT) => order_with_ties(from, slots),
                len => slots.copy_from_slice(&ordered[done..][..len]),
            }
            done += run.len();
        }
        passive
    });
    passive.collect()
}

/// Orders each cell's slots by x. Cells follow each other along x, so the particles of a vector stay close together.
///
/// Each particle counts the others of its cell that it must pass, so no branch depends on where a cell ends. Two that tie
/// take one place, and leave another at [`NO_SLOT`]. Returns whether there is a crowd, whose places mean nothing.
struct RankByX<'a> {
    keys: &'a [u32],
    slots: &'a [u32],
    xs: &'a [u32],
    ordered: &'a mut [u32; MAX_RANKED],
}

impl Job for RankByX<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> bool {
        let unused_key = (0..).find(|key| self.keys.binary_search(key).is_err()).unwrap_or(0);
        let (mut keys, mut xs) = ([unused_key; MAX_RANKED + 2 * MARGIN], [0; MAX_RANKED + 2 * MARGIN]);
        keys[MARGIN..][..self.keys.len()].copy_from_slice(self.keys);
        xs[MARGIN..].iter_mut().zip(self.slots).for_each(|(x, &slot)| *x = ascending(self.xs[slot as usize]));
        let (zero, one, mut has_crowd) = (simd.word(0), simd.word(1), false);
        for (vector, slots) in self.slots.chunks(S::LANES).enumerate() {
            let (at, real_lanes) = (MARGIN + vector * S::LANES, (1 << slots.len()) - 1);
            let (key, x) = (simd.read(&keys[at..]), simd.read(&xs[at..]));
            let (mut place, mut places) = (simd.word((at - MARGIN) as u32) + simd.iota(), [0; MAX_LANES]);
            for distance in 1..=MAX_ACTING_PER_CELL {
                let (before, after) =
                    (simd.read(&keys[at - distance..]).eq(key), simd.read(&keys[at + distance..]).eq(key));
                if (before | after).bits() & real_lanes == 0 {
                    break;
                }
                place = place + (after & simd.read(&xs[at + distance..]).le(x)).select_words(one, zero)
                    - (before & (x + one).le(simd.read(&xs[at - distance..]))).select_words(one, zero);
                has_crowd |= distance == MAX_ACTING_PER_CELL;
            }
            simd.write(&mut places, place);
            slots.iter().zip(places).for_each(|(&slot, place)| self.ordered[place as usize] = slot);
        }
        has_crowd
    }
}

fn order_with_ties(from: &Unordered, slots: &mut [u32]) {
    let x_of = |slot: u32| ascending(from.xs[slot as usize]);
    let by_motion = |a, b| {
        motion(from.store, a)
            .cmp(&motion(from.store, b))
            .then_with(|| (from.tie_break)(from.store, a).cmp(&(from.tie_break)(from.store, b)))
    };
    slots.sort_unstable_by(|&a, &b| x_of(a).cmp(&x_of(b)).then_with(|| by_motion(a, b)));
}

/// The bits of a particle's position and velocity.
fn motion(store: &Store<Particle>, slot: u32) -> [u32; 6] {
    let mut row = [[0; 6]];
    store.gather::<0, 6>(&[slot], &mut row);
    row[0]
}

/// The bits of a float, as an integer in the same order.
#[inline(always)]
fn ascending(x: u32) -> u32 {
    x ^ ((x as i32 >> 31) as u32 | 1 << 31)
}

/// Brings to the front of each cell the particles with the lowest hash of position and velocity, in that order.
fn thin_crowds(
    store: &Store<Particle>,
    cells: Cells,
    tie_break: TieBreak,
    mut rank: usize,
    slots: &mut [u32],
    passive: &mut Vec<Range<usize>>,
) {
    let cell = |&slot: &u32| cells.at(motion(store, slot).as_chunks().0[0]);
    let priority = |&slot: &u32| {
        let motion = motion(store, slot);
        (bytemuck::cast::<_, [u64; 3]>(motion).into_iter().fold(0, |hash, bits| mix(hash ^ bits)), motion)
    };
    let by_priority =
        |a: &u32, b: &u32| priority(a).cmp(&priority(b)).then_with(|| tie_break(store, *a).cmp(&tie_break(store, *b)));
    // Distant cells may share a key.
    slots.sort_unstable_by_key(cell);
    for crowd in slots.chunk_by_mut(|a, b| cell(a) == cell(b)) {
        let len = crowd.len();
        if len > MAX_ACTING_PER_CELL {
            crowd.select_nth_unstable_by(MAX_ACTING_PER_CELL, by_priority);
            passive.push(rank + MAX_ACTING_PER_CELL..rank + len);
        }
        crowd[..len.min(MAX_ACTING_PER_CELL)].sort_unstable_by(by_priority);
        rank += len;
    }
}
