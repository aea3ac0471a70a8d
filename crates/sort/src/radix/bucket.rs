//! Loads one bucket from its pages and picks the quickest way to finish it.

use std::ops::Range;

use stridelab_memory::{Budget, Buffer, CACHE_LINE_BYTES, MemoryError, prefetch};
use stridelab_simd::{Isa, Job, Simd};

use super::dense::Dense;
use super::network::Network;
use super::passes::CountingPasses;
use super::split::Chain;
use crate::sample::Extent;
use crate::{Pair, Segments};

/// The largest bucket that a finisher keeps room for.
pub const CACHED_KEYS: usize = 1 << 17;

pub struct Bucket<'a> {
    pub chain: Chain<'a>,
    /// The keys that it can hold, unless it takes the outliers at one end.
    pub keys: Option<Range<u32>>,
    /// The bucket's stretch of the output.
    pub order: &'a mut [u32],
    /// Two words a key, for a bucket of more than [`CACHED_KEYS`].
    pub spare: Option<&'a mut [u64]>,
}

/// One thread's working space.
pub struct Finisher {
    space: Buffer<u64>,
    dense: Dense,
    network: Network,
    passes: CountingPasses,
}

impl Finisher {
    pub fn new(budget: &Budget) -> Self {
        Self {
            space: Buffer::new(2 * CACHED_KEYS, budget),
            dense: Dense::new(budget),
            network: Network::new(budget),
            passes: CountingPasses::new(),
        }
    }

    pub fn peak_bytes(keys: usize, budget: &Budget) -> usize {
        let keys = keys.min(CACHED_KEYS);
        Buffer::<u64>::peak_bytes(2 * keys, 2 * CACHED_KEYS, budget) + Dense::BYTES + Network::peak_bytes(keys, budget)
    }

    /// Makes room for any bucket of a sort of `keys` keys.
    pub fn reserve(&mut self, keys: usize) -> Result<(), MemoryError> {
        let keys = keys.min(CACHED_KEYS);
        self.space.scratch(2 * keys)?;
        self.dense.prepare()?;
        self.network.prepare(keys)
    }

    pub fn finish(&mut self, isa: Isa, mut bucket: Bucket, input: Segments) -> Result<(), MemoryError> {
        if let Some(keys) = bucket.keys.take().filter(|keys| Dense::suits(bucket.order.len(), keys)) {
            return self.dense.sort(bucket, keys);
        }
        let space = match bucket.spare.take() {
            Some(spare) => spare,
            None if bucket.order.len() > CACHED_KEYS => {
                sort_in_place(bucket, input);
                return Ok(());
            }
            None => self.space.scratch(2 * bucket.order.len())?,
        };
        isa.run(Finish { bucket, space, network: &mut self.network, passes: &mut self.passes })
    }
}

/// For an oversized bucket when memory has no working space: slower, but a frame never fails in its sort.
#[cold]
fn sort_in_place(bucket: Bucket, input: Segments) {
    bucket.order.iter_mut().zip(bucket.chain.pages().flatten()).for_each(|(index, pair)| *index = pair.index());
    bucket.order.sort_unstable_by_key(|&index| Pair::new(input.key(index), index));
}

struct Finish<'a, 'b> {
    bucket: Bucket<'a>,
    space: &'b mut [u64],
    network: &'b mut Network,
    passes: &'b mut CountingPasses,
}

impl Job for Finish<'_, '_> {
    type Output = Result<(), MemoryError>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Self { bucket, space, network, passes } = self;
        let len = bucket.order.len();
        let (loaded, spare) = space.split_at_mut(len);
        let (keys, indices) = bytemuck::cast_slice_mut::<_, u32>(loaded).split_at_mut(len);
        load(bucket.chain, bucket.order, keys, indices);

        let extent = Extent::of(simd, keys);
        let span = extent.span();
        if span == 0 {
            bucket.order.copy_from_slice(indices);
            return Ok(());
        }
        for key in keys.iter_mut() {
            *key = extent.reduce(*key);
        }
        let worth_a_network = S::LANES > 1 && len <= CACHED_KEYS && !CountingPasses::one_is_enough(len, span);
        if !(worth_a_network && network.sort(simd, keys, indices, span, bucket.order)?) {
            passes.sort(loaded, spare, span, bucket.order);
        }
        Ok(())
    }
}

/// Parts the keys from their indices, and asks for the lines of `order` meanwhile.
#[inline(always)]
fn load(chain: Chain, order: &[u32], mut keys: &mut [u32], mut indices: &mut [u32]) {
    let mut pages = chain.pages().peekable();
    while let Some(page) = pages.next() {
        // Pages are too short for the hardware to learn that they are read in order.
        for line in pages.peek().copied().unwrap_or_default().chunks(CACHE_LINE_BYTES / size_of::<Pair>()) {
            prefetch(line.as_ptr());
        }
        for line in order[order.len() - keys.len()..][..page.len()].chunks(CACHE_LINE_BYTES / size_of::<u32>()) {
            prefetch(line.as_ptr());
        }
        let keys = keys.split_off_mut(..page.len()).expect("the pages hold the bucket's keys");
        let indices = indices.split_off_mut(..page.len()).expect("the pages hold the bucket's keys");
        for ((key, index), pair) in keys.iter_mut().zip(indices).zip(page) {
            (*key, *index) = (pair.key(), pair.index());
        }
    }
}
