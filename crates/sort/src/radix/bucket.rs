//! Loads one bucket from its windows and picks the quickest way to finish it.

use std::ops::Range;

use stridelab_memory::{Budget, Buffer, MemoryError};
use stridelab_simd::{Job, Simd};

use super::dense::{Dense, Matrix};
use super::network::Network;
use super::passes::CountingPasses;
use super::plan::CACHED_KEYS;
use super::windows::{Upcoming, WindowEntry, Windows};
use crate::sample::Extent;
use crate::{Pair, Segments};

/// One bucket of the plan, or several small ones that follow each other.
pub struct Bucket<'a> {
    pub numbers: Range<usize>,
    /// The keys that it can hold, if they are known and 16 bits tell them apart.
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
}

pub struct Finish<'a, 'b, E> {
    pub finisher: &'b mut Finisher,
    pub bucket: Bucket<'a>,
    /// The numbers of the bucket that this finisher takes next.
    pub next: Range<usize>,
    pub windows: Windows<'a, E>,
    pub input: Segments<'a>,
}

impl<E: WindowEntry> Job for Finish<'_, '_, E> {
    type Output = Result<(), MemoryError>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let Self { finisher: Finisher { space, dense, network, passes }, mut bucket, next, windows, input } = self;
        let len = bucket.order.len();
        let space = match bucket.spare.take() {
            Some(spare) => spare,
            None if len > CACHED_KEYS => {
                sort_in_place(bucket, windows, input);
                return Ok(());
            }
            None => space.scratch(2 * len)?,
        };
        let (loaded, spare) = space.split_at_mut(len);
        let (keys, indices) = bytemuck::cast_slice_mut::<_, u32>(loaded).split_at_mut(len);
        let counters = &mut bytemuck::cast_slice_mut::<_, u16>(spare)[..len];
        let mut upcoming = Upcoming::new(windows, next);

        // The key's low 16 bits are enough for its distance from the least.
        let known =
            bucket.keys.map(|keys| (move |key: u32| key.wrapping_sub(keys.start) & 0xffff, keys.end - 1 - keys.start));
        let span = match known {
            Some((reduce, span)) => {
                if let Some(matrix) = Matrix::suiting(len, span) {
                    windows.load(&bucket.numbers, counters, indices, |key| matrix.counter_of(reduce(key)));
                    dense.sort(simd, matrix, counters, indices, bucket.order, upcoming);
                    return Ok(());
                }
                windows.load(&bucket.numbers, keys, indices, reduce);
                span
            }
            None => {
                windows.load(&bucket.numbers, keys, indices, |key| key);
                if E::IS_SHORT {
                    keys.iter_mut().zip(&*indices).for_each(|(key, &index)| *key = input.key(index));
                }
                let extent = Extent::of(simd, keys);
                for key in keys.iter_mut() {
                    *key = extent.reduce(*key);
                }
                extent.span()
            }
        };
        if span == 0 {
            bucket.order.copy_from_slice(indices);
        } else if let Some(matrix) = Matrix::suiting(len, span) {
            for (counter, &key) in counters.iter_mut().zip(&*keys) {
                *counter = matrix.counter_of(key);
            }
            dense.sort(simd, matrix, counters, indices, bucket.order, upcoming);
        } else {
            let worth_a_network = S::LANES > 1 && len <= CACHED_KEYS && !CountingPasses::one_is_enough(len, span);
            if !(worth_a_network && network.sort(simd, keys, indices, span, bucket.order, &mut upcoming)?) {
                passes.sort(loaded, spare, span, bucket.order);
            }
        }
        Ok(())
    }
}

/// For an oversized bucket when memory has no working space: slower, but a frame never fails in its sort.
#[cold]
fn sort_in_place<E: WindowEntry>(bucket: Bucket, windows: Windows<E>, input: Segments) {
    let runs = windows.runs(&bucket.numbers);
    let indices = runs.flat_map(|(first, run)| windows.entries[run].iter().map(move |entry| entry.index(first)));
    bucket.order.iter_mut().zip(indices).for_each(|(place, index)| *place = index);
    bucket.order.sort_unstable_by_key(|&index| Pair::new(input.key(index), index));
}
