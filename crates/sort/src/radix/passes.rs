//! Finishes a bucket with counting passes, least significant digit first. Linear whatever the keys are.

use crate::Pair;
use crate::sample::bit_width;

/// With more digits than this, a single pass loses its counters from the cache.
const MAX_SINGLE_DIGITS: usize = 1 << 14;
const MAX_DIGIT_BITS: u32 = 11;

pub struct CountingPasses {
    counts: Vec<u32>,
}

impl CountingPasses {
    pub fn new() -> Self {
        Self { counts: Vec::with_capacity(MAX_SINGLE_DIGITS) }
    }

    /// Whether keys up to `span` are dense enough that a counter for each value is the quickest way.
    pub fn one_is_enough(len: usize, span: u32) -> bool {
        (span as usize) < (2 * len).clamp(32, MAX_SINGLE_DIGITS)
    }

    /// `loaded` holds all the keys, none above `span`, and then all their indices. It is overwritten.
    #[inline(always)]
    pub fn sort(&mut self, loaded: &mut [u64], spare: &mut [u64], span: u32, order: &mut [u32]) {
        let len = order.len();
        let (keys, indices) = bytemuck::cast_slice::<_, u32>(loaded).split_at(len);
        let pairs = keys.iter().zip(indices).map(|(&key, &index)| Pair::new(key, index));
        self.counts.clear();
        if Self::one_is_enough(len, span) {
            self.counts.resize(span as usize + 1, 0);
            let counts = &mut self.counts[..];
            keys.iter().for_each(|&key| counts[key as usize] += 1);
            return scatter(pairs, counts, |key| key as usize, order, Pair::index);
        }

        // A short bucket would spend its time on the counters of wide digits.
        let passes = bit_width(span).div_ceil(len.ilog2().clamp(4, MAX_DIGIT_BITS)).max(2);
        let bits = bit_width(span).div_ceil(passes);
        let digit = |pass: u32| move |key: u32| (key >> (pass * bits)) as usize & ((1 << bits) - 1);
        self.counts.resize((passes as usize) << bits, 0);
        for (pass, counts) in (0..).zip(self.counts.chunks_mut(1 << bits)) {
            keys.iter().for_each(|&key| counts[digit(pass)(key)] += 1);
        }
        let mut counts = self.counts.chunks_mut(1 << bits);
        let mut next_counts = || counts.next().expect("each pass has its counters");
        let mut from: &mut [Pair] = bytemuck::cast_slice_mut(spare);
        scatter(pairs, next_counts(), digit(0), from, |pair| pair);
        let mut to: &mut [Pair] = bytemuck::cast_slice_mut(loaded);
        for pass in 1..passes - 1 {
            scatter(from.iter().copied(), next_counts(), digit(pass), to, |pair| pair);
            (from, to) = (to, from);
        }
        scatter(from.iter().copied(), next_counts(), digit(passes - 1), order, Pair::index);
    }
}

#[inline(always)]
fn scatter<T>(
    pairs: impl Iterator<Item = Pair>,
    counts: &mut [u32],
    digit: impl Fn(u32) -> usize,
    out: &mut [T],
    convert: impl Fn(Pair) -> T,
) {
    let mut position = 0;
    for count in counts.iter_mut() {
        position += std::mem::replace(count, position);
    }
    for pair in pairs {
        let position = &mut counts[digit(pair.key())];
        out[*position as usize] = convert(pair);
        *position += 1;
    }
}
