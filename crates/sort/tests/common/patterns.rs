//! Key patterns that have broken other sorts, for the tests and the benchmarks.

use fastrand::Rng;
use stridelab_sort::ordered_bits;

#[derive(Clone, Copy, Debug, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Pattern {
    RandomBits,
    RandomFloats,
    Zipf,
    TwoValues,
    SixteenValues,
    AllEqual,
    Ascending,
    Descending,
    MostlySorted,
    Saw,
    OrganPipe,
    ClusterAndOutlier,
    TwoClusters,
}

impl Pattern {
    pub fn keys(self, len: usize, seed: u64) -> Vec<u32> {
        let mut random = Rng::with_seed(seed);
        let palette: [u32; 16] = std::array::from_fn(|_| ordered_bits(random.f32() * 100.0));
        let float = |value: usize| ordered_bits(value as f32);
        let key = |index: usize| match self {
            Self::RandomBits => random.u32(..),
            Self::RandomFloats => ordered_bits(random.f32() * 2.0 - 1.0),
            // Rank r has a chance in proportion to 1 / r.
            Self::Zipf => float((len as f64).powf(random.f64()) as usize),
            Self::TwoValues => palette[random.usize(..2)],
            Self::SixteenValues => palette[random.usize(..16)],
            Self::AllEqual => palette[0],
            Self::Ascending => float(index),
            Self::Descending => float(len - index),
            Self::MostlySorted => float(if random.u8(..100) < 95 { index } else { random.usize(..len) }),
            Self::Saw => float(index % (len / 20 + 1)),
            Self::OrganPipe => float(index.min(len - index)),
            Self::ClusterAndOutlier => ordered_bits(if index == len / 3 { 1e9 } else { 1.0 + random.f32() }),
            Self::TwoClusters => ordered_bits([1.0, 1e6][random.usize(..2)] * (1.0 + random.f32() / 1000.0)),
        };
        (0..len).map(key).collect()
    }
}
