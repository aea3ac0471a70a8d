//! The exact, stable radix sort: most significant digit first, so that keys cross main memory only once.
//!
//! 1. [`shortcut`] handles input that is already in order, or needs only one counting pass.
//! 2. [`plan`] samples the keys and maps them to equally filled buckets that fit the cache.
//! 3. [`split`] appends each key to a page of its bucket, without counting first.
//! 4. [`bucket`] finishes each bucket in the cache: with one count if its keys are [`dense`], with a sorting
//!    [`network`] if they are sparse and even, or else with counting [`passes`], which keep the sort linear.

mod bucket;
mod dense;
mod network;
mod passes;
mod plan;
mod shortcut;
mod split;

use std::sync::Mutex;

use rayon::prelude::*;
use stridelab_memory::{Budget, Buffer, MemoryError};
use stridelab_simd::Isa;

use self::bucket::{Bucket, CACHED_KEYS, Finisher};
use self::plan::BucketPlan;
use self::split::{Chain, Pages, Split};
use super::engine::Workspace;
use super::segments::{MAX_SEGMENT_KEYS, Partition, parts_for};
use super::{Pair, sample};

pub(super) struct Radix {
    plan: BucketPlan,
    /// One for each part of the input.
    pages: Vec<Pages>,
    finishers: Vec<Finisher>,
    sizes: Vec<usize>,
    /// Working space for the buckets that are too large for a finisher's own.
    spare: Buffer<u64>,
    budget: Budget,
}

impl Radix {
    pub fn new(budget: &Budget) -> Self {
        Self {
            plan: BucketPlan::default(),
            pages: Vec::new(),
            finishers: Vec::new(),
            sizes: Vec::new(),
            spare: Buffer::new(0, budget),
            budget: budget.clone(),
        }
    }

    /// Pairs that are enough for the pages of up to `keys` keys. A part may exceed its share by one segment.
    pub fn pool_len(keys: usize, threads: usize) -> usize {
        let slack = Pages::pool_len(MAX_SEGMENT_KEYS, BucketPlan::buckets_for(keys));
        if keys == 0 { 0 } else { keys + parts_for(keys, threads) * slack }
    }

    pub fn finisher_bytes(keys: usize, threads: usize, budget: &Budget) -> usize {
        parts_for(keys, threads) * Finisher::peak_bytes(keys, budget)
    }

    pub fn reserve(&mut self, keys: usize, threads: usize) -> Result<(), MemoryError> {
        let parts = parts_for(keys, threads);
        if self.pages.len() < parts {
            self.pages.resize_with(parts, Pages::default);
            self.finishers.resize_with(parts, || Finisher::new(&self.budget));
        }
        self.finishers[..parts].iter_mut().try_for_each(|finisher| finisher.reserve(keys))
    }

    pub fn release_spare(&mut self) {
        self.spare = Buffer::new(0, &self.budget);
    }

    /// `input` must have a key, and room must have been reserved for all of them.
    pub fn sort(&mut self, isa: Isa, input: Partition, space: &mut Workspace) -> Result<(), MemoryError> {
        let (len, parts) = (input.all.len(), input.parts());
        sample::take(input.all, BucketPlan::samples_for(len), &mut space.samples);
        if shortcut::take(isa, input, space) {
            return Ok(());
        }
        let Self { plan, pages, finishers, sizes, spare, .. } = self;
        plan.draw_up(len, &space.samples);
        let plan = &*plan;

        let max_keys = (0..parts).map(|part| input.ranks(part).len()).max().unwrap_or(0);
        let pool_len = Pages::pool_len(max_keys, plan.buckets());
        let pools: &mut [Pair] = bytemuck::cast_slice_mut(space.pairs.scratch(pool_len * parts)?);
        let pages = &mut pages[..parts];
        pages.par_iter_mut().zip(pools.par_chunks_mut(pool_len)).enumerate().for_each(|(part, (pages, pool))| {
            isa.run(Split { input, part, plan, pages, pool });
        });

        sizes.clear();
        sizes.extend((0..plan.buckets()).map(|bucket| pages.iter().map(|pages| pages.len(bucket)).sum::<usize>()));
        let oversized_keys: usize = sizes.iter().filter(|&&size| size > CACHED_KEYS).sum();
        let queue = Mutex::new(Queue {
            sizes: sizes.iter().enumerate(),
            order: &mut space.order[..len],
            spare: spare.scratch(2 * oversized_keys).unwrap_or_default(),
        });
        let (pages, pools) = (&*pages, &*pools);
        finishers[..parts].par_iter_mut().try_for_each(|finisher| {
            let claim = || queue.lock().expect("claiming does not panic").claim(plan, pages, pools);
            std::iter::from_fn(claim).try_for_each(|bucket| finisher.finish(isa, bucket, input.all))
        })
    }
}

/// Hands out the buckets in order, each with its stretch of the output.
struct Queue<'a> {
    sizes: std::iter::Enumerate<std::slice::Iter<'a, usize>>,
    order: &'a mut [u32],
    /// Empty if memory had no room for it.
    spare: &'a mut [u64],
}

impl<'a> Queue<'a> {
    fn claim(&mut self, plan: &BucketPlan, pages: &'a [Pages], pools: &'a [Pair]) -> Option<Bucket<'a>> {
        let (number, &size) = self.sizes.find(|&(_, &size)| size > 0)?;
        let spare = if size > CACHED_KEYS { self.spare.split_off_mut(..2 * size) } else { None };
        let chain = Chain { bucket: number, pages, pools };
        Some(Bucket { chain, keys: plan.keys_of(number), order: self.order.split_off_mut(..size)?, spare })
    }
}
