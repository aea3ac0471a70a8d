//! Deals one part of the input out to the buckets, each of which is a chain of small pages.
//!
//! Taking pages as they are needed spares the pass that would count first. Keys stay in input order within a bucket.

use stridelab_memory::{CACHE_LINE_BYTES, prefetch};
use stridelab_simd::{Job, Simd};

use super::plan::{BucketPlan, MAX_BUCKETS};
use crate::Pair;
use crate::segments::Partition;

const PAGE_PAIRS: usize = 256;
/// How many cells are worked out in vectors before their keys are dealt.
const BATCH_KEYS: usize = 128;

/// Which pages of a pool belong to which bucket. Bucket *b* starts on page *b*.
#[derive(Default)]
pub struct Pages {
    /// Where in the pool each bucket's next pair goes.
    cursors: Vec<u32>,
    full_pages: Vec<u32>,
    /// For each full page, the next of its bucket.
    next: Vec<u32>,
    used: usize,
}

impl Pages {
    /// Every full page takes a new one, so this is enough for any distribution.
    pub fn pool_len(keys: usize, buckets: usize) -> usize {
        (keys / PAGE_PAIRS + buckets) * PAGE_PAIRS
    }

    fn reset(&mut self, buckets: usize, pool_len: usize) {
        self.full_pages.clear();
        self.full_pages.resize(buckets, 0);
        self.next.resize(pool_len / PAGE_PAIRS, 0);
        self.used = buckets;
    }

    /// Links a new page to the one that ends at `end`, and returns its start.
    #[inline(always)]
    fn turn_page(&mut self, bucket: usize, end: usize) -> usize {
        self.next[end / PAGE_PAIRS - 1] = self.used as u32;
        self.full_pages[bucket] += 1;
        self.used += 1;
        (self.used - 1) * PAGE_PAIRS
    }

    pub fn len(&self, bucket: usize) -> usize {
        self.full_pages[bucket] as usize * PAGE_PAIRS + self.cursors[bucket] as usize % PAGE_PAIRS
    }

    /// The filled part of each of the bucket's pages, in order.
    #[inline(always)]
    fn of<'a>(&'a self, bucket: usize, pool: &'a [Pair]) -> impl Iterator<Item = &'a [Pair]> {
        let end = self.cursors[bucket] as usize;
        let following = move |&page: &usize| (page != end / PAGE_PAIRS).then(|| self.next[page] as usize);
        let starts = std::iter::successors(Some(bucket), following).map(|page| page * PAGE_PAIRS);
        starts.map(move |start| &pool[start..end.min(start + PAGE_PAIRS)])
    }
}

/// One bucket's pairs, in input order.
#[derive(Clone, Copy)]
pub struct Chain<'a> {
    pub bucket: usize,
    /// Each part's pages, and their equally long pools end to end.
    pub pages: &'a [Pages],
    pub pools: &'a [Pair],
}

impl<'a> Chain<'a> {
    #[inline(always)]
    pub fn pages(self) -> impl Iterator<Item = &'a [Pair]> {
        let pools = self.pools.chunks(self.pools.len() / self.pages.len());
        self.pages.iter().zip(pools).flat_map(move |(pages, pool)| pages.of(self.bucket, pool))
    }
}

pub struct Split<'a> {
    pub input: Partition<'a>,
    pub part: usize,
    pub plan: &'a BucketPlan,
    pub pages: &'a mut Pages,
    pub pool: &'a mut [Pair],
}

impl Job for Split<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, _simd: S) {
        let Self { input, part, plan, pages, pool } = self;
        pages.reset(plan.buckets(), pool.len());
        let (cells, bucket_of) = (plan.cells(), plan.table());
        // On the stack, where the compiler can see that no store to the pool changes them.
        let mut cursors: [u32; MAX_BUCKETS] = std::array::from_fn(|page| (page * PAGE_PAIRS) as u32);
        let mut batch_cells = [0; BATCH_KEYS];
        let mut batch_pairs = [Pair(0); BATCH_KEYS];
        for (first, keys) in input.segments(part) {
            for (batch, keys) in keys.chunks(BATCH_KEYS).enumerate() {
                let first = first + (batch * BATCH_KEYS) as u32;
                for line in (0..BATCH_KEYS).step_by(CACHE_LINE_BYTES / size_of::<u32>()) {
                    prefetch(keys.as_ptr().wrapping_add(2 * BATCH_KEYS + line));
                }
                for (offset, ((cell, pair), &key)) in batch_cells.iter_mut().zip(&mut batch_pairs).zip(keys).enumerate()
                {
                    (*cell, *pair) = (cells.of(key) as u16, Pair::new(key, first + offset as u32));
                }
                for (&cell, &pair) in batch_cells.iter().zip(&batch_pairs[..keys.len()]) {
                    // The remainder changes nothing; it proves to the compiler that the index is in bounds.
                    let bucket = usize::from(bucket_of[usize::from(cell)]) % MAX_BUCKETS;
                    let mut cursor = cursors[bucket] as usize;
                    pool[cursor] = pair;
                    cursor += 1;
                    if cursor.is_multiple_of(PAGE_PAIRS) {
                        rarely();
                        cursor = pages.turn_page(bucket, cursor);
                        prefetch(pool.as_ptr().wrapping_add(cursor + 4 * PAGE_PAIRS));
                    }
                    prefetch(pool.as_ptr().wrapping_add(cursor + 7));
                    cursors[bucket] = cursor as u32;
                }
            }
        }
        pages.cursors.clear();
        pages.cursors.extend(&cursors[..plan.buckets()]);
    }
}

/// Marks a branch as seldom taken, without a call that would cost the loop its registers.
#[cold]
#[inline(always)]
fn rarely() {}
