//! Keys as integers whose order is the keys' own.

/// The integer that sorts as `value` does under [`f32::total_cmp`].
#[inline(always)]
pub fn ordered_bits(value: f32) -> u32 {
    let bits = value.to_bits();
    // A negative float has all its bits flipped, any other only its sign.
    bits ^ ((bits as i32 >> 31) as u32 | 1 << 31)
}

/// A key above its index, so that the order of pairs is the stable order of keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Pair(pub(super) u64);

impl Pair {
    #[inline(always)]
    pub fn new(key: u32, index: u32) -> Self {
        Self(u64::from(key) << 32 | u64::from(index))
    }

    #[inline(always)]
    pub fn key(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline(always)]
    pub fn index(self) -> u32 {
        self.0 as u32
    }
}

/// A type that a [`Sorter`](crate::Sorter) can order: `f32`, `u32` or `u64`.
pub trait SortKey: Digits {}

/// Cannot be named outside the crate, which keeps [`SortKey`] closed.
pub trait Digits: Copy + Sync {
    /// Whether there is a high word.
    const WIDE: bool = false;

    fn low(self) -> u32;

    fn high(self) -> u32 {
        0
    }

    /// The keys themselves, if they need no conversion.
    fn as_words(_keys: &[Self]) -> Option<&[u32]> {
        None
    }
}

impl SortKey for u32 {}
impl SortKey for f32 {}
impl SortKey for u64 {}

impl Digits for u32 {
    fn low(self) -> u32 {
        self
    }

    fn as_words(keys: &[Self]) -> Option<&[u32]> {
        Some(keys)
    }
}

impl Digits for f32 {
    #[inline]
    fn low(self) -> u32 {
        ordered_bits(self)
    }
}

impl Digits for u64 {
    const WIDE: bool = true;

    #[inline]
    fn low(self) -> u32 {
        self as u32
    }

    #[inline]
    fn high(self) -> u32 {
        (self >> 32) as u32
    }
}
