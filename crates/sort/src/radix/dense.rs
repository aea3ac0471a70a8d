//! Finishes a bucket straight from its pages, with a counter for every key that the plan lets it hold.
//!
//! Millions of depths leave few floats between them unused, so this is what most buckets of a real frame take.

use std::ops::Range;

use stridelab_memory::{Budget, Buffer, CACHE_LINE_BYTES, MemoryError, prefetch};

use super::bucket::Bucket;
use crate::Pair;

/// Counters and positions are 16 bits, so that twice as many stay in the cache and none needs a bounds check.
const COUNTERS: usize = 1 << 16;
/// With more counters than this for each key, adding them up costs more than the network.
const MAX_COUNTERS_PER_KEY: usize = 12;
const LINE_PAIRS: usize = CACHE_LINE_BYTES / size_of::<Pair>();

pub struct Dense {
    /// Four counters a word.
    counters: Buffer<u64>,
}

impl Dense {
    pub const BYTES: usize = COUNTERS / 4 * size_of::<u64>();

    pub fn new(budget: &Budget) -> Self {
        Self { counters: Buffer::new(COUNTERS / 4, budget) }
    }

    pub fn prepare(&mut self) -> Result<(), MemoryError> {
        self.counters.grow(COUNTERS / 4)
    }

    pub fn suits(len: usize, keys: &Range<u32>) -> bool {
        len < COUNTERS && keys.len() <= COUNTERS.min(MAX_COUNTERS_PER_KEY * len)
    }

    /// The bucket must suit, and hold only these keys.
    pub fn sort(&mut self, bucket: Bucket, keys: Range<u32>) -> Result<(), MemoryError> {
        let (words, used) = (self.counters.scratch(COUNTERS / 4)?, keys.len().div_ceil(4));
        let counter_of = |pair: &Pair| usize::from(pair.key().wrapping_sub(keys.start) as u16);
        words[..used].fill(0);

        // Counting hides the wait for the next page, and for the lines that the scatter will write to.
        let (counters, mut output) = (as_counters(words), bucket.order.as_ptr());
        let mut pages = bucket.chain.pages().peekable();
        while let Some(page) = pages.next() {
            let mut ahead = pages.peek().unwrap_or(&page).as_ptr();
            let (lines, rest) = page.as_chunks::<LINE_PAIRS>();
            for line in lines {
                prefetch(ahead);
                prefetch(output);
                (ahead, output) = (ahead.wrapping_add(LINE_PAIRS), output.wrapping_add(LINE_PAIRS));
                line.iter().for_each(|pair| counters[counter_of(pair)] += 1);
            }
            rest.iter().for_each(|pair| counters[counter_of(pair)] += 1);
        }

        add_up(&mut words[..used]);
        let counters = as_counters(words);
        for page in bucket.chain.pages() {
            let mut place = |pair: &Pair| {
                let position = &mut counters[counter_of(pair)];
                let taken = std::mem::replace(position, *position + 1);
                bucket.order[usize::from(taken)] = pair.index();
            };
            let (lines, rest) = page.as_chunks::<LINE_PAIRS>();
            lines.iter().for_each(|line| line.iter().for_each(&mut place));
            rest.iter().for_each(place);
        }
        Ok(())
    }
}

fn as_counters(words: &mut [u64]) -> &mut [u16; COUNTERS] {
    bytemuck::cast_slice_mut(words).first_chunk_mut().expect("there is a word for every four counters")
}

/// Replaces each counter with the sum of those before it. One multiplication adds up the four in a word.
fn add_up(words: &mut [u64]) {
    const { assert!(cfg!(target_endian = "little")) };
    const EACH: u64 = 0x0001_0001_0001_0001;
    let mut before = 0;
    for word in words {
        let counts = *word;
        *word = ((counts << 16) + before).wrapping_mul(EACH);
        before += counts.wrapping_mul(EACH) >> 48;
    }
}
