//! Puts the particles that share a key into an order that does not depend on their slots, and thins crowds.

use std::ops::Range;

use rayon::prelude::*;
use stridelab_simd::{Floats, Isa, Job, MAX_LANES, Mask, Simd, Words};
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
/// So many distances are compared between two tests for the end, since that branch is hard to predict.
const DISTANCES_AT_ONCE: usize = 4;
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
    /// By slot, as [`ascending`] makes them.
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
        let mut done = 0;
        if has_crowd || ordered[..len].contains(&NO_SLOT) {
            let starts_crowd = |rank: usize| keys.get(rank + MAX_ACTING_PER_CELL) == Some(&keys[rank]);
            while let Some(rank) = (done..len).find(|&rank| ordered[rank] == NO_SLOT || starts_crowd(rank)) {
                let start = keys.partition_point(|&key| key < keys[rank]);
                slots[done..start].copy_from_slice(&ordered[done..start]);
                done = keys.partition_point(|&key| key <= keys[rank]);
                match &mut slots[start..done] {
                    crowd if crowd.len() > MAX_ACTING_PER_CELL => thin_crowds(from, first + start, crowd, &mut passive),
                    cell => order_with_ties(from, cell),
                }
            }
        }
        if done < len {
            slots[done..].copy_from_slice(&ordered[done..len]);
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
        xs[MARGIN..].iter_mut().zip(self.slots).for_each(|(x, &slot)| *x = self.xs[slot as usize]);
        let (zero, one, mut has_crowd, mut places) = (simd.word(0), simd.word(1), false, [0; MAX_RANKED + MAX_LANES]);
        for first in (0..self.slots.len()).step_by(S::LANES) {
            let (keys, xs) = (&keys[first..][..2 * MARGIN], &xs[first..][..2 * MARGIN]);
            let (key, x) = (simd.read(&keys[MARGIN..]), simd.read(&xs[MARGIN..]));
            let mut place = simd.word(first as u32) + simd.iota();
            let mut going_on = (1 << S::LANES.min(self.slots.len() - first)) - 1;
            for round in 0..MAX_ACTING_PER_CELL / DISTANCES_AT_ONCE {
                for step in 1..DISTANCES_AT_ONCE + 1 {
                    let distance = round * DISTANCES_AT_ONCE + step;
                    let (before, after) =
                        (simd.read(&keys[MARGIN - distance..]).eq(key), simd.read(&keys[MARGIN + distance..]).eq(key));
                    place = place + (after & simd.read(&xs[MARGIN + distance..]).le(x)).select_words(one, zero)
                        - (before & (x + one).le(simd.read(&xs[MARGIN - distance..]))).select_words(one, zero);
                    if step == DISTANCES_AT_ONCE {
                        going_on &= (before | after).bits();
                    }
                }
                if going_on == 0 {
                    break;
                }
            }
            has_crowd |= going_on != 0;
            simd.write(&mut places[first..], place);
        }
        self.slots.iter().zip(&places).for_each(|(&slot, &place)| self.ordered[place as usize] = slot);
        has_crowd
    }
}

fn order_with_ties(from: &Unordered, slots: &mut [u32]) {
    let x_of = |slot: u32| from.xs[slot as usize];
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

/// The bits of floats, as integers in the same order.
#[inline(always)]
pub fn ascending<S: Simd>(simd: S, x: S::Floats) -> S::Words {
    x.to_bits() ^ ((simd.word(0) - x.to_bits().shr(31)) | simd.word(1 << 31))
}

/// Brings to the front of each cell the particles with the lowest hash of position and velocity, in that order.
fn thin_crowds(from: &Unordered, mut rank: usize, slots: &mut [u32], passive: &mut Vec<Range<usize>>) {
    let &Unordered { store, cells, tie_break, .. } = from;
    let cell = |&slot: &u32| cells.at(motion(store, slot).as_chunks().0[0]);
    let priority = |&slot: &u32| {
        let motion = motion(store, slot);
        (bytemuck::cast::<_, [u64; 3]>(motion).into_iter().fold(0, |hash, bits| mix(hash ^ bits)), motion)
    };
    let by_tie_break = |a: &u32, b: &u32| tie_break(store, *a).cmp(&tie_break(store, *b));
    // Distant cells may share a key.
    slots.sort_unstable_by_key(cell);
    for crowd in slots.chunk_by_mut(|a, b| cell(a) == cell(b)) {
        let len = crowd.len();
        if len > MAX_ACTING_PER_CELL {
            crowd.select_nth_unstable_by(MAX_ACTING_PER_CELL, |a, b| {
                priority(a).cmp(&priority(b)).then_with(|| by_tie_break(a, b))
            });
            passive.push(rank + MAX_ACTING_PER_CELL..rank + len);
        }
        let mut acting = Vec::from_iter(crowd.iter().take(MAX_ACTING_PER_CELL).map(|slot| (priority(slot), *slot)));
        acting.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| by_tie_break(&a.1, &b.1)));
        crowd.iter_mut().zip(acting).for_each(|(place, (_, slot))| *place = slot);
        rank += len;
    }
}
