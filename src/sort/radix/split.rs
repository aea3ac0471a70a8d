//! Deals one part of the input out to the buckets, each of which is a chain of small pages.
//!
//! Taking pages as they are needed spares the pass that would count first. Keys stay in input order within a bucket.

use super::plan::{MOST_BUCKETS, MOST_CELLS, Plan};
use crate::memory::prefetch;
use crate::simd::{Job, Simd};
use crate::sort::Pair;
use crate::sort::sample::Cells;
use crate::sort::segments::Partition;

const PAGE_PAIRS: usize = 256;
/// How many cells are worked out in vectors before their keys are dealt.
const BATCH_KEYS: usize = 128;

/// Which pages of a pool belong to which bucket. Bucket *b* starts on page *b*.
pub struct Pages {
    /// Where in the pool each bucket's next pair goes.
    cursors: Box<[u32; MOST_BUCKETS]>,
    full_pages: Vec<u32>,
    /// For each full page, the next of its bucket.
    next: Vec<u32>,
    used: usize,
}

impl Default for Pages {
    fn default() -> Self {
        Self { cursors: Box::new([0; MOST_BUCKETS]), full_pages: Vec::new(), next: Vec::new(), used: 0 }
    }
}

impl Pages {
    /// Every full page takes a new one, so this is enough for any distribution.
    pub fn pool_len(keys: usize, buckets: usize) -> usize {
        (keys / PAGE_PAIRS + buckets) * PAGE_PAIRS
    }

    fn reset(&mut self, buckets: usize, pool_len: usize) {
        self.cursors.iter_mut().zip(0..buckets).for_each(|(cursor, page)| *cursor = (page * PAGE_PAIRS) as u32);
        self.full_pages.clear();
        self.full_pages.resize(buckets, 0);
        self.next.resize(pool_len / PAGE_PAIRS, 0);
        self.used = buckets;
    }

    /// Links a new page to the one that ends at `end`, and returns its start.
    #[cold]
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
    pub fn of<'a>(&'a self, bucket: usize, pool: &'a [Pair]) -> impl Iterator<Item = &'a [Pair]> {
        let end = self.cursors[bucket] as usize;
        let following = move |&page: &usize| (page != end / PAGE_PAIRS).then(|| self.next[page] as usize);
        let starts = std::iter::successors(Some(bucket), following).map(|page| page * PAGE_PAIRS);
        starts.map(move |start| &pool[start..end.min(start + PAGE_PAIRS)])
    }
}

pub struct Split<'a> {
    pub input: Partition<'a>,
    pub part: usize,
    pub cells: Cells,
    pub plan: &'a Plan,
    pub pages: &'a mut Pages,
    pub pool: &'a mut [Pair],
}

impl Job for Split<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, _simd: S) {
        let Self { input, part, cells, plan, pages, pool } = self;
        pages.reset(plan.buckets(), pool.len());
        let bucket_of = plan.table();
        let mut batch_cells = [0; BATCH_KEYS];
        let mut batch_pairs = [Pair(0); BATCH_KEYS];
        for (first, keys) in input.segments(part) {
            for (batch, keys) in keys.chunks(BATCH_KEYS).enumerate() {
                let first = first + (batch * BATCH_KEYS) as u32;
                for (offset, ((cell, pair), &key)) in batch_cells.iter_mut().zip(&mut batch_pairs).zip(keys).enumerate()
                {
                    (*cell, *pair) = (cells.of(key) as u32, Pair::new(key, first + offset as u32));
                }
                for (&cell, &pair) in batch_cells.iter().zip(&batch_pairs[..keys.len()]) {
                    // The remainders change nothing; they prove to the compiler that the indices are in bounds.
                    let bucket = usize::from(bucket_of[cell as usize % MOST_CELLS]) % MOST_BUCKETS;
                    let mut cursor = pages.cursors[bucket] as usize;
                    pool[cursor] = pair;
                    cursor += 1;
                    if cursor.is_multiple_of(PAGE_PAIRS) {
                        cursor = pages.turn_page(bucket, cursor);
                    }
                    prefetch(pool.as_ptr().wrapping_add(cursor + 7));
                    pages.cursors[bucket] = cursor as u32;
                }
            }
        }
    }
}
