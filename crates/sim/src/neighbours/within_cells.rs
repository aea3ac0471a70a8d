//! Puts the particles that share a key into an order that does not depend on their slots, and thins crowds.

use std::ops::Range;

use rayon::prelude::*;
use stridelab_store::Store;

use super::cells::Cells;
use crate::math::mix;
use crate::particle::Particle;

/// Of a cell with more particles, only this many act on others. So time stays linear.
pub const MAX_ACTING_PER_CELL: usize = 64;
const RANKS_PER_TASK: usize = 4096;
const FEW: usize = 16;

/// A hash of all that is known of the particle in a slot, to order those that have the same position and velocity.
pub type TieBreak<'a> = &'a (dyn Fn(u32) -> u64 + Sync);

/// Orders the `slots` of each run of equal `keys`. Returns the ranks that act on no other particle, ascending.
///
/// Particles that tie are alike in everything, so their order makes no difference.
pub fn order_within_cells(
    store: &Store<Particle>,
    cells: Cells,
    tie_break: TieBreak,
    keys: &[u32],
    mut slots: &mut [u32],
) -> Vec<Range<usize>> {
    let (mut tasks, mut first) = (Vec::new(), 0);
    while first < keys.len() {
        let last = keys.len().min(first + RANKS_PER_TASK) - 1;
        let end = last + keys[last..].partition_point(|&key| key == keys[last]);
        tasks.push((first, slots.split_off_mut(..end - first).expect("there is a slot for each key")));
        first = end;
    }
    let passive = tasks.into_par_iter().flat_map_iter(|(first, slots)| {
        // The last run may be a crowd of any size, whose x is not needed.
        let (mut xs, mut passive, mut done) = ([[0]; RANKS_PER_TASK + MAX_ACTING_PER_CELL], Vec::new(), 0);
        store.gather::<0, 1>(&slots[..slots.len().min(xs.len())], &mut xs);
        for run in keys[first..][..slots.len()].chunk_by(|a, b| a == b) {
            let slots = &mut slots[done..][..run.len()];
            match run.len() {
                1 => {}
                ..=FEW if order_few_by_x(&xs.as_flattened()[done..], slots) => {}
                ..=MAX_ACTING_PER_CELL => order_by_x(store, tie_break, &xs.as_flattened()[done..][..run.len()], slots),
                _ => thin_crowds(store, cells, tie_break, first + done, slots, &mut passive),
            }
            done += run.len();
        }
        passive
    });
    passive.collect()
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

/// As [`order_by_x`], by counting, which has no branch to mispredict. It changes nothing and returns false if two tie.
fn order_few_by_x(xs: &[u32], slots: &mut [u32]) -> bool {
    let Some(xs) = xs.first_chunk::<FEW>() else { return false };
    let (xs, mut ranks) = (xs.map(ascending), [0u32; FEW]);
    for &x in &xs[..slots.len()] {
        ranks.iter_mut().zip(xs).for_each(|(rank, other)| *rank += u32::from(x < other));
    }
    let (mut ordered, mut taken) = ([0; FEW], 0u32);
    for (&slot, rank) in slots.iter().zip(ranks) {
        ordered[rank as usize % FEW] = slot;
        taken |= 1 << rank;
    }
    let is_ordered = taken == (1 << slots.len()) - 1;
    if is_ordered {
        slots.copy_from_slice(&ordered[..slots.len()]);
    }
    is_ordered
}

/// Cells follow each other along x, so this order also keeps the particles of a vector close together.
fn order_by_x(store: &Store<Particle>, tie_break: TieBreak, xs: &[u32], slots: &mut [u32]) {
    let mut entries = [0u64; MAX_ACTING_PER_CELL];
    let entries = &mut entries[..slots.len()];
    for ((entry, &x), &slot) in entries.iter_mut().zip(xs).zip(&*slots) {
        *entry = u64::from(ascending(x)) << 32 | u64::from(slot);
    }
    entries.sort_unstable();
    for ties in entries.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|ties| ties.len() > 1) {
        ties.sort_unstable_by(|&a, &b| {
            let [a, b] = [a as u32, b as u32];
            motion(store, a).cmp(&motion(store, b)).then_with(|| tie_break(a).cmp(&tie_break(b)))
        });
    }
    slots.iter_mut().zip(entries).for_each(|(slot, entry)| *slot = *entry as u32);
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
    let by_priority = |a: &u32, b: &u32| priority(a).cmp(&priority(b)).then_with(|| tie_break(*a).cmp(&tie_break(*b)));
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
