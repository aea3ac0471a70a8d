//! The exact, stable radix sort: most significant digit first, so that keys cross main memory only once.
//!
//! 1. [`shortcut`] handles input that is already in order, or needs only one counting pass.
//! 2. [`plan`] samples the keys and maps them to buckets that fit the cache.
//! 3. [`split`] groups each stretch of the input by bucket, which leaves [`windows`].
//! 4. [`bucket`] finishes each bucket in the cache: with one count if its keys are [`dense`], with a sorting
//!    [`network`] if they are sparse and even, or else with counting [`passes`], which keep the sort linear.

mod bucket;
mod dense;
mod network;
mod passes;
mod plan;
mod shortcut;
mod split;
mod windows;

use std::sync::Mutex;

use rayon::prelude::*;
use stridelab_memory::{Budget, Buffer, MemoryError};
use stridelab_simd::Isa;

use self::bucket::{Bucket, Finish, Finisher};
use self::plan::{BucketPlan, CACHED_KEYS, MAX_BUCKETS};
use self::split::{Split, Splitter, Window};
use self::windows::{WINDOW, WindowEntry, Windows};
use super::segments::{Partition, parts_for};
use super::workspace::Workspace;
use super::{Pair, sample};

/// Small buckets are finished together, since visiting every window for a few keys costs more than sorting them.
const MAX_JOINED_KEYS: usize = 512;
const CLAIMING: &str = "claiming work does not panic";

pub(super) struct Radix {
    plan: BucketPlan,
    /// See [`Windows::starts`].
    starts: Buffer<u32>,
    /// One for each thread.
    splitters: Vec<Splitter>,
    finishers: Vec<Finisher>,
    /// Where each bucket starts in the order, and where the last ends.
    bounds: Vec<u32>,
    /// Working space for the buckets that are too large for a finisher's own.
    spare: Buffer<u64>,
    budget: Budget,
}

/// The length of [`Windows::starts`] under any plan, for indices below this.
fn starts_len(indices: usize) -> usize {
    indices.div_ceil(WINDOW) * (MAX_BUCKETS + 1)
}

impl Radix {
    pub fn new(expected_keys: usize, budget: &Budget) -> Self {
        Self {
            plan: BucketPlan::default(),
            starts: Buffer::new(starts_len(expected_keys), budget),
            splitters: Vec::new(),
            finishers: Vec::new(),
            bounds: Vec::new(),
            spare: Buffer::new(0, budget),
            budget: budget.clone(),
        }
    }

    /// The most that [`Self::reserve`] takes from `budget`.
    pub fn peak_bytes(keys: usize, expected_keys: usize, threads: usize, budget: &Budget) -> usize {
        Buffer::<u32>::peak_bytes(starts_len(keys), starts_len(expected_keys), budget)
            + parts_for(keys, threads) * (Splitter::peak_bytes(budget) + Finisher::peak_bytes(keys, budget))
    }

    pub fn reserve(&mut self, keys: usize, threads: usize) -> Result<(), MemoryError> {
        let parts = parts_for(keys, threads);
        if self.finishers.len() < parts {
            self.splitters.resize_with(parts, || Splitter::new(&self.budget));
            self.finishers.resize_with(parts, || Finisher::new(&self.budget));
        }
        self.starts.scratch(starts_len(keys))?;
        self.splitters[..parts].iter_mut().try_for_each(Splitter::prepare)?;
        self.finishers[..parts].iter_mut().try_for_each(|finisher| finisher.reserve(keys))
    }

    pub fn release_spare(&mut self) {
        self.spare = Buffer::new(0, &self.budget);
    }

    /// `input` must have a key, and room must have been reserved for all of them.
    pub fn sort(&mut self, isa: Isa, input: Partition, space: &mut Workspace) -> Result<(), MemoryError> {
        let len = input.all.len();
        sample::take(input.all, BucketPlan::samples_for_even(len), &mut space.samples);
        if shortcut::take(isa, input, space) {
            return Ok(());
        }
        let (pairs, order) = (&mut space.pairs[..len], &mut space.order[..len]);
        if self.plan.try_even(len, &space.samples) {
            return self.sort_through::<u32>(isa, input, &mut bytemuck::cast_slice_mut(pairs)[..len], order);
        }
        sample::take(input.all, BucketPlan::samples_for_balanced(len), &mut space.samples);
        self.plan.balance(len, &space.samples);
        self.sort_through::<Pair>(isa, input, bytemuck::cast_slice_mut(pairs), order)
    }

    fn sort_through<E: WindowEntry>(
        &mut self,
        isa: Isa,
        input: Partition,
        entries: &mut [E],
        order: &mut [u32],
    ) -> Result<(), MemoryError> {
        let Self { plan, starts, splitters, finishers, bounds, spare, .. } = self;
        let (plan, buckets, threads, input) = (&*plan, plan.buckets(), input.parts(), input.all);
        let starts = starts.scratch(input.index_end().div_ceil(WINDOW) * (buckets + 1))?;

        let (mut rest, mut rank) = (&mut *entries, 0);
        let splits = Mutex::new(starts.chunks_mut(buckets + 1).enumerate().map(move |(window, starts)| {
            let len = input.within(window * WINDOW..(window + 1) * WINDOW).map(|(_, keys)| keys.len()).sum();
            let entries = rest.split_off_mut(..len).expect("there is an entry for each key");
            rank += len;
            Window { number: window, rank: rank - len, entries, starts }
        }));
        splitters[..threads].par_iter_mut().for_each(|splitter| {
            std::iter::from_fn(|| splits.lock().expect(CLAIMING).next())
                .for_each(|window| isa.run(Split { splitter, window, input, plan }));
        });

        bounds.clear();
        bounds.resize(buckets + 1, 0);
        for row in starts.chunks(buckets + 1) {
            bounds.iter_mut().zip(row).for_each(|(bound, start)| *bound += start - row[0]);
        }
        let sizes = bounds.windows(2).map(|ends| (ends[1] - ends[0]) as usize);
        let oversized_keys: usize = sizes.filter(|&size| size > CACHED_KEYS).sum();
        let spare = spare.scratch(2 * oversized_keys).unwrap_or_default();
        let queue = Mutex::new(Queue { plan, bounds, next: 0, order, spare });
        let windows = Windows { entries, starts, buckets };
        finishers[..threads].par_iter_mut().try_for_each(|finisher| {
            let mut claimed = std::iter::from_fn(|| queue.lock().expect(CLAIMING).claim()).peekable();
            while let Some(bucket) = claimed.next() {
                let next = claimed.peek().map_or(0..0, |next| next.numbers.clone());
                isa.run(Finish { finisher, bucket, next, windows, input })?;
            }
            Ok(())
        })
    }
}

/// Hands out the buckets in order, each with its stretch of the output.
struct Queue<'a> {
    plan: &'a BucketPlan,
    bounds: &'a [u32],
    next: usize,
    order: &'a mut [u32],
    /// Empty if memory had no room for it.
    spare: &'a mut [u64],
}

impl<'a> Queue<'a> {
    fn claim(&mut self) -> Option<Bucket<'a>> {
        let (plan, bounds) = (self.plan, self.bounds);
        let size = |first: usize, end: usize| (bounds[end] - bounds[first]) as usize;
        let first = (self.next..plan.buckets()).find(|&bucket| size(bucket, bucket + 1) > 0)?;
        let joins = |&end: &usize| size(first, end) <= MAX_JOINED_KEYS && plan.keys_of(first..end).is_some();
        self.next = (first + 2..plan.buckets()).take_while(joins).last().unwrap_or(first + 1);
        let (numbers, size) = (first..self.next, size(first, self.next));
        let spare = if size > CACHED_KEYS { self.spare.split_off_mut(..2 * size) } else { None };
        Some(Bucket { keys: plan.keys_of(numbers.clone()), numbers, order: self.order.split_off_mut(..size)?, spare })
    }
}
