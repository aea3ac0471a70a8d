//! Groups each window of the input by bucket.
//!
//! A window is short enough to stay in the cache between counting its keys and dealing them out, and for 16 bits to
//! tell its indices apart. Windows are independent, so a quick core simply takes more of them. Keys stay in input order
//! within a bucket.

use stridelab_memory::{Budget, Buffer, CACHE_LINE_BYTES, MemoryError, prefetch};
use stridelab_simd::{Job, Simd};

use super::plan::{BucketPlan, MAX_BUCKETS};
use super::windows::{WINDOW, WindowEntry};
use crate::Segments;

/// How many keys are prepared in vectors before they are counted or dealt.
const BATCH_KEYS: usize = 256;
/// Keys that need a balanced plan often crowd into one bucket. Neighbours are then counted in different tallies, so that
/// none waits for the one before.
const TALLIES: usize = 4;
/// A loop over so many is unrolled.
const UNROLLED: usize = 8;
/// Every `u16` has a cursor, so that none needs a bounds check. Only those of the plan's buckets are touched.
const CURSORS: usize = 1 << 16;

/// One thread's working space.
pub struct Splitter {
    /// Of each key in the window.
    buckets: Buffer<u16>,
    cursors: Buffer<u32>,
}

impl Splitter {
    pub fn new(budget: &Budget) -> Self {
        Self { buckets: Buffer::new(WINDOW, budget), cursors: Buffer::new(CURSORS + TALLIES, budget) }
    }

    pub fn peak_bytes(budget: &Budget) -> usize {
        Buffer::<u16>::peak_bytes(WINDOW, WINDOW, budget)
            + Buffer::<u32>::peak_bytes(CURSORS + TALLIES, CURSORS + TALLIES, budget)
    }

    pub fn prepare(&mut self) -> Result<(), MemoryError> {
        self.buckets.grow(WINDOW).and(self.cursors.grow(CURSORS + TALLIES))
    }
}

/// One window, with its own parts of [`Windows`](super::windows::Windows).
pub struct Window<'a, E> {
    pub number: usize,
    /// How many keys the earlier windows have.
    pub rank: usize,
    pub entries: &'a mut [E],
    pub starts: &'a mut [u32],
}

pub struct Split<'a, 'b, E> {
    pub splitter: &'b mut Splitter,
    pub window: Window<'a, E>,
    pub input: Segments<'a>,
    pub plan: &'a BucketPlan,
}

#[inline(always)]
fn prefetch_batch<T>(start: *const T) {
    for first in (0..BATCH_KEYS).step_by(CACHE_LINE_BYTES / size_of::<T>()) {
        prefetch(start.wrapping_add(first));
    }
}

/// As they often are, if the keys are nearly in order.
#[inline(always)]
fn are_equal(buckets: &[u16]) -> bool {
    buckets[0] == buckets[buckets.len() - 1] && buckets.iter().fold(0, |bits, bucket| bits | bucket ^ buckets[0]) == 0
}

impl<E: WindowEntry> Job for Split<'_, '_, E> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, _simd: S) {
        let Self { splitter, window: Window { number, rank, entries, starts }, input, plan } = self;
        let indices = number * WINDOW..(number + 1) * WINDOW;
        let cursors: &mut [u32; CURSORS + TALLIES] = splitter.cursors.first_chunk_mut().expect("it has been prepared");
        // A bucket's tallies lie side by side, and the first of them becomes its cursor.
        const { assert!(TALLIES * MAX_BUCKETS <= CURSORS) };
        let tallies = if E::IS_SHORT { 1 } else { TALLIES };
        cursors[..tallies * plan.buckets()].fill(0);

        let (cells, table, mut done) = (plan.cells(), plan.table(), 0);
        for (_, keys) in input.within(indices.clone()) {
            for keys in keys.chunks(BATCH_KEYS) {
                prefetch_batch(keys.as_ptr().wrapping_add(2 * BATCH_KEYS));
                prefetch_batch(entries.as_ptr().wrapping_add(done));
                let buckets = &mut splitter.buckets[done..][..keys.len()];
                done += keys.len();
                for (bucket, &key) in buckets.iter_mut().zip(keys) {
                    *bucket = cells.of(key) as u16;
                }
                if !E::IS_SHORT {
                    for bucket in buckets.iter_mut() {
                        *bucket = table[usize::from(*bucket)] * TALLIES as u16;
                    }
                }
                if are_equal(buckets) {
                    cursors[usize::from(buckets[0])] += keys.len() as u32;
                    continue;
                }
                let (groups, rest) = buckets.as_chunks::<UNROLLED>();
                for group in groups {
                    for lane in 0..UNROLLED {
                        cursors[usize::from(group[lane]) + lane % tallies] += 1;
                    }
                }
                rest.iter().for_each(|&bucket| cursors[usize::from(bucket)] += 1);
            }
        }

        let mut position = 0;
        for (tallies, start) in cursors.chunks_exact_mut(tallies).zip(&mut starts[..plan.buckets()]) {
            let count: u32 = tallies.iter().sum();
            (*start, tallies[0]) = (rank as u32 + position, position);
            position += count;
        }
        starts[plan.buckets()] = rank as u32 + position;

        let (mut batch, mut waiting) = ([E::zeroed(); BATCH_KEYS], &splitter.buckets[..]);
        for (first, keys) in input.within(indices) {
            for (keys, first) in keys.chunks(BATCH_KEYS).zip((first..).step_by(BATCH_KEYS)) {
                let buckets = waiting.split_off(..keys.len()).expect("each key has been counted");
                let batch = &mut batch[..keys.len()];
                for (offset, (entry, &key)) in batch.iter_mut().zip(keys).enumerate() {
                    *entry = E::new(key, first + offset as u32);
                }
                deal(buckets, batch, cursors, entries);
            }
        }
    }
}

#[inline(always)]
fn deal<E: WindowEntry>(buckets: &[u16], batch: &[E], cursors: &mut [u32; CURSORS + TALLIES], entries: &mut [E]) {
    if are_equal(buckets) {
        let cursor = &mut cursors[usize::from(buckets[0])];
        entries[*cursor as usize..][..batch.len()].copy_from_slice(batch);
        *cursor += batch.len() as u32;
        return;
    }
    let mut deal_one = |bucket: u16, entry| {
        let cursor = &mut cursors[usize::from(bucket)];
        let place = std::mem::replace(cursor, *cursor + 1) as usize;
        entries[place] = entry;
        prefetch(entries.as_ptr().wrapping_add(place + 4));
    };
    let ((groups, rest), (batches, batch_rest)) = (buckets.as_chunks::<UNROLLED>(), batch.as_chunks::<UNROLLED>());
    for (group, batch) in groups.iter().zip(batches) {
        for lane in 0..UNROLLED {
            deal_one(group[lane], batch[lane]);
        }
    }
    rest.iter().zip(batch_rest).for_each(|(&bucket, &entry)| deal_one(bucket, entry));
}
