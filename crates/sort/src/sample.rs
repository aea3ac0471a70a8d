//! What a few keys tell about all of them.

use std::ops::Range;

use stridelab_simd::{MAX_LANES, Simd, Words};

use super::Segments;

/// How many samples decide the bounds.
pub(super) const BOUND_SAMPLES: usize = 1024;

/// Takes one key from each of `count` equal stretches, in order, at a scattered place so that no period fools it.
pub(super) fn take(input: Segments, count: usize, samples: &mut Vec<u32>) {
    let count = count.min(input.len());
    let stretch = input.len() / count.max(1);
    let rank_of = |sample: usize| {
        let jitter = (sample as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        sample * stretch + ((jitter * stretch as u64) >> 32) as usize
    };
    samples.clear();
    let mut keys_before = 0;
    for (_, keys) in input.iter() {
        while samples.len() < count
            && let Some(&key) = keys.get(rank_of(samples.len()) - keys_before)
        {
            samples.push(key);
        }
        keys_before += keys.len();
    }
}

/// Equal cells over the range in which nearly all keys lie. Outliers go to the first and the last.
#[derive(Clone, Copy, Default)]
pub(super) struct Cells {
    low: u32,
    shift: u32,
    last: u32,
}

impl Cells {
    /// At most `2^bits` cells. `samples` must not be empty.
    pub fn around(samples: &[u32], bits: u32) -> Self {
        let mut chosen = [0; BOUND_SAMPLES];
        let chosen = &mut chosen[..samples.len().min(BOUND_SAMPLES)];
        let step = samples.len() / chosen.len();
        chosen.iter_mut().enumerate().for_each(|(index, key)| *key = samples[index * step]);
        let outliers = chosen.len() / BOUND_SAMPLES;
        let low = *chosen.select_nth_unstable(outliers).1;
        let high = *chosen.select_nth_unstable(chosen.len() - 1 - outliers).1;
        let shift = bit_width(high - low).saturating_sub(bits);
        Self { low, shift, last: (high - low) >> shift }
    }

    /// The same range in cells that are `2^bits` times as wide.
    pub fn coarsened(self, bits: u32) -> Self {
        Self { low: self.low, shift: self.shift + bits, last: self.last >> bits }
    }

    pub fn count(self) -> usize {
        (self.last as usize).saturating_add(1)
    }

    /// The keys of some cells, unless the first or the last is among them.
    pub fn keys_in(self, cells: Range<usize>) -> Option<Range<u32>> {
        let least = |cell: usize| self.low + ((cell as u32) << self.shift);
        (cells.start > 0 && cells.end < self.count()).then(|| least(cells.start)..least(cells.end))
    }

    #[inline(always)]
    pub fn of(self, key: u32) -> usize {
        (key.saturating_sub(self.low) >> self.shift).min(self.last) as usize
    }
}

pub(super) fn bit_width(value: u32) -> u32 {
    u32::BITS - value.leading_zeros()
}

/// The least and greatest of some keys, and the bits in which they differ.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    least: u32,
    greatest: u32,
    ever_set: u32,
    always_set: u32,
}

impl Extent {
    pub const EMPTY: Self = Self { least: u32::MAX, greatest: 0, ever_set: 0, always_set: u32::MAX };

    /// Written in lanes, because the compiler does not vectorise a fold over four values.
    #[inline(always)]
    pub fn of<S: Simd>(simd: S, keys: &[u32]) -> Self {
        let (mut least, mut greatest) = (simd.word(u32::MAX), simd.word(0));
        let (mut always_set, mut ever_set) = (least, greatest);
        let vectors = keys.chunks_exact(S::LANES);
        let mut extent = Self::EMPTY;
        for &key in vectors.remainder() {
            extent = extent.join(Self { least: key, greatest: key, ever_set: key, always_set: key });
        }
        for vector in vectors {
            let keys = simd.read(vector);
            (least, greatest) = (least.min(keys), greatest.max(keys));
            (ever_set, always_set) = (ever_set | keys, always_set & keys);
        }
        let mut lanes = [[0; MAX_LANES]; 4];
        for (lanes, words) in lanes.iter_mut().zip([least, greatest, ever_set, always_set]) {
            simd.write(lanes, words);
        }
        for lane in 0..S::LANES {
            let [least, greatest, ever_set, always_set] = lanes.map(|lanes| lanes[lane]);
            extent = extent.join(Self { least, greatest, ever_set, always_set });
        }
        extent
    }

    #[inline(always)]
    pub fn join(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            greatest: self.greatest.max(other.greatest),
            ever_set: self.ever_set | other.ever_set,
            always_set: self.always_set & other.always_set,
        }
    }

    /// How many low bits all keys share.
    #[inline(always)]
    fn shift(self) -> u32 {
        (self.ever_set ^ self.always_set).trailing_zeros() % u32::BITS
    }

    /// A smaller key with the same order: counted from the least, and without the shared low bits.
    #[inline(always)]
    pub fn reduce(self, key: u32) -> u32 {
        (key - self.least) >> self.shift()
    }

    /// The greatest reduced key. There must have been a key.
    #[inline(always)]
    pub fn span(self) -> u32 {
        self.reduce(self.greatest)
    }
}
