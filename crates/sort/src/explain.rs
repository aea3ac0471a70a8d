//! The textbook radix sort, with what each of its passes leaves behind.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::counting::{self, Source};
use super::{Pair, ordered_bits};

/// One counting pass over one byte of the keys.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DigitPass {
    /// For each value of the byte, how many keys have it.
    pub histogram: [u32; 256],
    /// The prefix sum of that: the position of the first such key.
    pub starts: [u32; 256],
    /// The indices of the keys, once they have been scattered.
    pub order: Vec<u32>,
}

impl Source for Vec<Pair> {
    fn parts(&self) -> usize {
        1
    }

    fn each(&self, _: usize, visit: impl FnMut(Pair)) {
        self.iter().copied().for_each(visit);
    }
}

/// The four passes that sort the [`ordered_bits`] of `keys`, lowest byte first. This is for study: a
/// [`Sorter`](crate::Sorter) finds the last pass's order much faster.
///
/// ```
/// let [.., last] = stridelab_sort::digit_passes(&[2.5, -1.0, 0.5]);
/// assert_eq!((last.order, last.histogram[0xc0], last.starts[0xc0]), (vec![1, 2, 0], 1, 2));
/// ```
pub fn digit_passes(keys: &[f32]) -> [DigitPass; 4] {
    let mut pairs = Vec::from_iter(keys.iter().zip(0..).map(|(&key, index)| Pair::new(ordered_bits(key), index)));
    std::array::from_fn(|byte| {
        let (target, mut ends) = (Vec::from_iter(pairs.iter().map(|_| AtomicU64::new(0))), Vec::new());
        let digit = |key: u32| usize::from(key.to_le_bytes()[byte]);
        counting::pass(&pairs, 256, digit, &mut ends, |position, pair| target[position].store(pair.0, Relaxed));
        pairs = target.into_iter().map(|pair| Pair(pair.into_inner())).collect();
        let starts = std::array::from_fn(|value| value.checked_sub(1).map_or(0, |before| ends[before]));
        let histogram = std::array::from_fn(|value| ends[value] - starts[value]);
        DigitPass { histogram, starts, order: pairs.iter().map(|pair| pair.index()).collect() }
    })
}
