//! The radix sort's public face.

use rayon::prelude::*;
use stridelab_memory::{Budget, Buffer, MemoryError};
use stridelab_simd::Isa;

use super::{Engine, Segments, Sort, SortKey};

/// Threads divide the keys in whole segments.
const SEGMENT_KEYS: usize = 4096;

/// An exact, stable, parallel radix sort that keeps its buffers from one call to the next.
///
/// It runs on the current rayon pool. Its buffers take 12 bytes a key for `u32`, 16 for `f32` and 20 for `u64`, and
/// up to 16 more for keys that crowd into a few narrow clusters.
///
/// ```
/// let mut sorter = stridelab_sort::Sorter::new();
/// assert_eq!(sorter.order(&[2.5f32, -1.0, 2.5, 0.0])?, [1, 3, 0, 2]);
/// # Ok::<(), stridelab_memory::MemoryError>(())
/// ```
///
/// # Inside a parallel loop
///
/// A rayon thread that waits for part of a sort runs other jobs meanwhile, and one of those may be another turn of
/// your own loop. So do not hold a `RefCell` borrow or a lock across [`order`](Self::order): the second turn would
/// panic or deadlock. Give each job a sorter with `map_init(Sorter::new, …)`, or take the sorter out of its
/// thread-local while it works:
///
/// ```
/// use std::cell::Cell;
/// use rayon::prelude::*;
/// use stridelab_sort::Sorter;
///
/// thread_local!(static SORTER: Cell<Option<Sorter>> = const { Cell::new(None) });
///
/// let lists: Vec<Vec<u32>> = (0..16).map(|list| (0..100_000).map(|key| key ^ list).collect()).collect();
/// let smallest: Vec<u32> = lists.par_iter().map(|keys| {
///     let mut sorter = SORTER.take().unwrap_or_default();
///     let first = sorter.order(keys).unwrap()[0];
///     SORTER.set(Some(sorter));
///     first
/// }).collect();
/// assert!(smallest.into_iter().eq(0..16));
/// ```
pub struct Sorter {
    engine: Engine,
    words: Buffer<u32>,
    low_order: Buffer<u32>,
    lens: Vec<u32>,
}

impl Sorter {
    /// A sorter that has not allocated anything yet.
    pub fn new() -> Self {
        let budget = Budget::unlimited();
        let [words, low_order] = std::array::from_fn(|_| Buffer::new(0, &budget));
        Self { engine: Engine::new(0, &budget), words, low_order, lens: Vec::new() }
    }

    /// The indices of `keys`, smallest key first, with equal keys in their own order. Floats are ordered as by
    /// [`f32::total_cmp`].
    ///
    /// # Panics
    /// If there are more than 4.1 billion keys.
    pub fn order<K: SortKey>(&mut self, keys: &[K]) -> Result<&[u32], MemoryError> {
        let Self { engine, words, low_order, lens } = self;
        lens.clear();
        lens.extend(keys.chunks(SEGMENT_KEYS).map(|segment| segment.len() as u32));
        let sort = |words: &[u32], engine: &mut Engine| {
            engine.sort(Sort::Radix, Isa::best(), Segments::new(words, SEGMENT_KEYS, lens)).map(drop)
        };
        if let Some(words) = K::as_words(keys) {
            sort(words, engine)?;
            return Ok(engine.order());
        }
        let words = words.scratch(keys.len())?;
        map(keys, words, K::low);
        sort(words, engine)?;
        if !K::WIDE || keys.iter().all(|key| key.high() == keys[0].high()) {
            return Ok(engine.order());
        }
        // Stable by the low word, then stable by the high word, is stable by both.
        let low_order = low_order.scratch(keys.len())?;
        low_order.copy_from_slice(engine.order());
        map(low_order, words, |index| keys[index as usize].high());
        sort(words, engine)?;
        map(engine.order(), words, |rank| low_order[rank as usize]);
        Ok(words)
    }
}

fn map<T: Copy + Sync>(from: &[T], to: &mut [u32], convert: impl Fn(T) -> u32 + Sync) {
    to.par_iter_mut().zip(from).with_min_len(1 << 15).for_each(|(to, &from)| *to = convert(from));
}

impl Default for Sorter {
    fn default() -> Self {
        Self::new()
    }
}

impl std::fmt::Debug for Sorter {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Sorter").finish_non_exhaustive()
    }
}
