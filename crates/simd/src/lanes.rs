//! What a pass may ask of an instruction set.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Sub};

/// No instruction set has more lanes than this.
pub const MAX_LANES: usize = 16;

/// For each mask of four lanes, the byte shuffle that moves its set lanes to the front.
#[cfg(any(target_arch = "aarch64", target_feature = "simd128"))]
pub static COMPRESSIONS_OF_FOUR: [u128; 16] = {
    let mut table = [0; 16];
    let mut mask = 1usize;
    while mask < 16 {
        let lowest_lane = 0x0302_0100 + 0x0404_0404 * mask.trailing_zeros() as u128;
        table[mask] = table[mask & (mask - 1)] << 32 | lowest_lane;
        mask += 1;
    }
    table
};

/// `f32` lanes.
pub trait Floats<S: Simd>:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    fn sqrt(self) -> Self;
    fn abs(self) -> Self;
    /// False where either side is NaN.
    fn lt(self, other: Self) -> S::Mask;
    fn to_bits(self) -> S::Words;
    /// Rounds towards zero after clamping to `0..=most`; NaN gives 0. `most` must be below 2³¹.
    fn to_words_clamped(self, most: Self) -> S::Words;

    /// The greater of the two, and `floor` if they are equal or either is NaN.
    #[inline(always)]
    fn at_least(self, floor: S::Floats) -> S::Floats {
        let value = self.to_bits().as_floats();
        floor.lt(value).select(value, floor)
    }

    /// The lesser of the two, and `ceiling` if they are equal or either is NaN.
    #[inline(always)]
    fn at_most(self, ceiling: S::Floats) -> S::Floats {
        let value = self.to_bits().as_floats();
        value.lt(ceiling).select(value, ceiling)
    }
}

/// `u32` lanes. Arithmetic wraps.
pub trait Words<S: Simd>:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
{
    /// `bits` must be below 32.
    fn shl(self, bits: u32) -> Self;
    /// `bits` must be below 32.
    fn shr(self, bits: u32) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn eq(self, other: Self) -> S::Mask;
    /// The floats that have these bits.
    fn as_floats(self) -> S::Floats;
    /// The nearest floats to these integers, taken as signed.
    fn to_floats(self) -> S::Floats;
    /// Moves the lanes whose bit is set in `keep` to the front, in order. The other lanes hold anything.
    fn compress(self, keep: u32) -> Self;

    #[inline(always)]
    fn le(self, other: Self) -> S::Mask {
        self.min(other).eq(self)
    }
}

/// A truth value per lane.
pub trait Mask<S: Simd>: Copy + BitAnd<Output = Self> + BitOr<Output = Self> {
    /// Lane *i* in bit *i*.
    fn bits(self) -> u32;
    fn select(self, yes: S::Floats, no: S::Floats) -> S::Floats;

    #[inline(always)]
    fn select_words(self, yes: S::Words, no: S::Words) -> S::Words {
        self.select(yes.as_floats(), no.as_floats()).to_bits()
    }
}

/// Proof that the CPU has an instruction set, and the source of its vectors.
///
/// The `unsafe` methods need every byte they name to be readable or writable. None needs alignment.
#[allow(clippy::missing_safety_doc, reason = "the paragraph above holds for all of them")]
pub trait Simd: Sealed + Copy + Send + Sync {
    const LANES: usize;
    /// [`Mask::bits`] when every lane is true.
    const ALL: u32 = (1 << Self::LANES) - 1;

    type Floats: Floats<Self>;
    type Words: Words<Self>;
    type Mask: Mask<Self>;

    fn word(self, value: u32) -> Self::Words;

    #[inline(always)]
    fn float(self, value: f32) -> Self::Floats {
        self.word(value.to_bits()).as_floats()
    }

    /// 0, 1, 2…
    #[inline(always)]
    fn iota(self) -> Self::Words {
        self.read(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
    }

    /// The numbers of the lanes whose bit is set in `bits`, ascending, in the first lanes. The others hold anything.
    #[inline(always)]
    fn set_lanes(self, bits: u32) -> Self::Words {
        self.iota().compress(bits)
    }

    /// `table[index]` in each lane whose index is inside the table, and anything in the others.
    #[inline(always)]
    fn look_up(self, table: &[u32], index: Self::Words) -> Self::Words {
        let mut lanes = [0; MAX_LANES];
        self.write(&mut lanes, index);
        for lane in &mut lanes[..Self::LANES] {
            *lane = table.get(*lane as usize).copied().unwrap_or(0);
        }
        self.read(&lanes)
    }

    /// `LANES` consecutive words.
    unsafe fn load(self, from: *const u8) -> Self::Words;
    unsafe fn store(self, to: *mut u8, words: Self::Words);

    /// Eight consecutive words from each of `LANES / 8` tiles, `stride` bytes apart.
    #[inline(always)]
    unsafe fn load_eights(self, from: *const u8, _stride: usize) -> Self::Words {
        const { assert!(Self::LANES <= 8) };
        // SAFETY: the vector lies within one tile.
        unsafe { self.load(from) }
    }

    #[inline(always)]
    unsafe fn store_eights(self, to: *mut u8, _stride: usize, words: Self::Words) {
        const { assert!(Self::LANES <= 8) };
        // SAFETY: the vector lies within one tile.
        unsafe { self.store(to, words) }
    }

    /// One word from each of `LANES` rows, `stride` bytes apart.
    #[inline(always)]
    unsafe fn load_strided(self, from: *const u8, stride: usize) -> Self::Words {
        let mut lanes = [0; MAX_LANES];
        for (row, lane) in lanes[..Self::LANES].iter_mut().enumerate() {
            // SAFETY: the caller vouches for each row.
            *lane = unsafe { from.add(row * stride).cast::<u32>().read_unaligned() };
        }
        self.read(&lanes)
    }

    #[inline(always)]
    unsafe fn store_strided(self, to: *mut u8, stride: usize, words: Self::Words) {
        let mut lanes = [0; MAX_LANES];
        self.write(&mut lanes, words);
        for (row, &lane) in lanes[..Self::LANES].iter().enumerate() {
            // SAFETY: the caller vouches for each row.
            unsafe { to.add(row * stride).cast::<u32>().write_unaligned(lane) };
        }
    }

    /// Four words from each of `LANES` rows, transposed so that each vector holds one column.
    unsafe fn load_quads(self, from: *const u8, stride: usize) -> [Self::Words; 4];
    unsafe fn store_quads(self, to: *mut u8, stride: usize, columns: [Self::Words; 4]);

    /// `LANES` rows of three words with nothing between them, transposed.
    unsafe fn load_triples(self, from: *const u8) -> [Self::Words; 3];
    unsafe fn store_triples(self, to: *mut u8, columns: [Self::Words; 3]);

    /// The first `LANES` words of a slice.
    #[inline(always)]
    fn read(self, from: &[u32]) -> Self::Words {
        // SAFETY: the slicing checks the length.
        unsafe { self.load(from[..Self::LANES].as_ptr().cast()) }
    }

    #[inline(always)]
    fn write(self, to: &mut [u32], words: Self::Words) {
        // SAFETY: the slicing checks the length.
        unsafe { self.store(to[..Self::LANES].as_mut_ptr().cast(), words) }
    }

    /// Eight words from every `stride` of a slice, until the lanes are full.
    #[inline(always)]
    fn read_eights(self, from: &[u32], stride: usize) -> Self::Words {
        let tiles = &from[..stride.saturating_mul(Self::LANES.div_ceil(8) - 1).saturating_add(8)];
        // SAFETY: the slicing checks that the last eight are inside.
        unsafe { self.load_eights(tiles.as_ptr().cast(), stride.wrapping_mul(4)) }
    }

    #[inline(always)]
    fn write_eights(self, to: &mut [u32], stride: usize, words: Self::Words) {
        let tiles = &mut to[..stride.saturating_mul(Self::LANES.div_ceil(8) - 1).saturating_add(8)];
        // SAFETY: the slicing checks that the last eight are inside.
        unsafe { self.store_eights(tiles.as_mut_ptr().cast(), stride.wrapping_mul(4), words) }
    }

    /// Reads lane *i* of the four columns from `from[i * stride..][..4]`.
    #[inline(always)]
    fn read_quads(self, from: &[u32], stride: usize) -> [Self::Words; 4] {
        let rows = &from[..stride.saturating_mul(Self::LANES - 1).saturating_add(4)];
        // SAFETY: the slicing checks that the last row is inside.
        unsafe { self.load_quads(rows.as_ptr().cast(), stride.wrapping_mul(4)) }
    }

    /// Writes lane *i* of the four columns to `to[i * stride..][..4]`.
    #[inline(always)]
    fn write_quads(self, to: &mut [u32], stride: usize, columns: [Self::Words; 4]) {
        let rows = &mut to[..stride.saturating_mul(Self::LANES - 1).saturating_add(4)];
        // SAFETY: the slicing checks that the last row is inside.
        unsafe { self.store_quads(rows.as_mut_ptr().cast(), stride.wrapping_mul(4), columns) }
    }
}

/// Work written once for every instruction set.
///
/// `run`, and all vector code under it, must be `#[inline(always)]` and free of closures: only what is inlined
/// into the entry point is compiled with the instruction set enabled.
pub trait Job {
    type Output;
    fn run<S: Simd>(self, simd: S) -> Self::Output;
}

/// Cannot be named outside the crate, since safe code trusts [`Simd::LANES`].
pub trait Sealed {}
