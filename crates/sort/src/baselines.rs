//! The sorts that `radix` is compared with. Each uses all threads where the method allows it.

use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use stridelab_memory::MemoryError;

use super::Pair;
use super::counting::{self, Pairs};
use super::sample::{self, BOUND_SAMPLES, Cells};
use super::segments::Partition;
use super::workspace::Workspace;

/// The coarse sort tells up to 2¹¹ depths apart.
const COARSE_BITS: u32 = 11;
/// Past this many moves for each pair, merging is cheaper than inserting.
const MOVES_PER_PAIR: usize = 16;

/// Four stable counting passes of eight bits, least significant first.
pub(super) fn textbook(input: Partition, space: &mut Workspace) -> Result<(), MemoryError> {
    let Workspace { pairs, spare, order, counts, .. } = space;
    pairs.scratch(input.all.len())?;
    spare.scratch(input.all.len())?;
    let byte = |index: u32| move |key: u32| usize::from((key >> (8 * index)) as u8);

    let target = pairs.as_atomic();
    counting::pass(&input, 256, byte(0), counts, move |position, pair| target[position].store(pair.0, Relaxed));
    let (mut from, mut to) = (pairs, spare);
    for index in [1, 2] {
        let (source, target) = (Pairs(bytemuck::cast_slice(from), input), to.as_atomic());
        counting::pass(&source, 256, byte(index), counts, move |position, pair| {
            target[position].store(pair.0, Relaxed)
        });
        (from, to) = (to, from);
    }
    let (source, order) = (Pairs(bytemuck::cast_slice(from), input), order.as_atomic());
    counting::pass(&source, 256, byte(3), counts, move |position, pair| order[position].store(pair.index(), Relaxed));
    Ok(())
}

/// One counting pass over quantised keys. Keys in one cell keep their input order.
pub(super) fn coarse(input: Partition, space: &mut Workspace) {
    sample::take(input.all, BOUND_SAMPLES, &mut space.samples);
    let cells = Cells::around(&space.samples, COARSE_BITS);
    space.count_into_order(input, cells.count(), move |key| cells.of(key));
}

/// Packs the keys into pairs, lets `sort` order those, and takes out the indices.
pub(super) fn comparing(input: Partition, space: &mut Workspace, sort: fn(&mut [Pair])) -> Result<(), MemoryError> {
    let pairs = bytemuck::cast_slice_mut(space.pairs.scratch(input.all.len())?);
    input.map_into(pairs, Pair::new);
    sort(pairs);
    take_indices(pairs, &mut space.order);
    Ok(())
}

pub(super) fn take_indices(pairs: &[Pair], order: &mut [u32]) {
    order.par_iter_mut().zip(pairs).with_min_len(1 << 15).for_each(|(index, pair)| *index = pair.index());
}

/// An insertion sort that gives up once it has cost too many moves. The libraries' merge sorts gain only from long
/// runs, and a frame's small movements break those.
fn insert_while_cheap(pairs: &mut [Pair]) {
    let mut moves_left = MOVES_PER_PAIR * 1024;
    for next in 1..pairs.len() {
        let (pair, mut place) = (pairs[next], next);
        while place > 0 && pairs[place - 1].key() > pair.key() {
            pairs[place] = pairs[place - 1];
            place -= 1;
        }
        pairs[place] = pair;
        let Some(left) = (moves_left + MOVES_PER_PAIR).checked_sub(next - place) else { return };
        moves_left = left;
    }
}

pub(super) fn merge(pairs: &mut [Pair]) {
    let share = pairs.len() / rayon::current_num_threads() + 1;
    pairs.par_chunks_mut(share).for_each(insert_while_cheap);
    if rayon::current_num_threads() == 1 {
        pairs.sort_by_key(|pair| pair.key());
    } else {
        pairs.par_sort_by_key(|pair| pair.key());
    }
}

/// The standard library's sort is the faster on one thread.
pub(super) fn unstable(pairs: &mut [Pair]) {
    if rayon::current_num_threads() == 1 {
        pairs.sort_unstable_by_key(|pair| pair.key());
    } else {
        pairs.par_sort_unstable_by_key(|pair| pair.key());
    }
}

/// Floyd's heapsort: sinks a hole to a leaf with one comparison a level, then lets the value rise.
pub(super) fn heap(pairs: &mut [Pair]) {
    fn sink(heap: &mut [Pair], root: usize, value: Pair) {
        let mut hole = root;
        while 2 * hole + 2 < heap.len() {
            stridelab_memory::prefetch(heap.as_ptr().wrapping_add(8 * hole + 8));
            let child = 2 * hole + 1 + usize::from(heap[2 * hole + 1] < heap[2 * hole + 2]);
            (heap[hole], hole) = (heap[child], child);
        }
        if 2 * hole + 1 < heap.len() {
            (heap[hole], hole) = (heap[2 * hole + 1], 2 * hole + 1);
        }
        while hole > root && heap[(hole - 1) / 2] < value {
            (heap[hole], hole) = (heap[(hole - 1) / 2], (hole - 1) / 2);
        }
        heap[hole] = value;
    }
    for root in (0..pairs.len() / 2).rev() {
        sink(pairs, root, pairs[root]);
    }
    for end in (1..pairs.len()).rev() {
        let displaced = pairs[end];
        pairs[end] = pairs[0];
        sink(&mut pairs[..end], 0, displaced);
    }
}
