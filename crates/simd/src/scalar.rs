//! One lane, on any CPU.

use std::num::Wrapping;

use super::{Floats, Mask, Simd, Words};

#[derive(Clone, Copy)]
pub struct Scalar;

type Word = Wrapping<u32>;

/// Towards zero. NaN, and what is too low for an `i32`, give no more than zero.
#[inline(always)]
fn truncate(value: f32) -> i32 {
    // On x86-64, Rust's saturating cast adds two tests to this instruction.
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64.
    return unsafe { std::arch::x86_64::_mm_cvttss_si32(std::arch::x86_64::_mm_set_ss(value)) };
    #[cfg(not(target_arch = "x86_64"))]
    return value as i32;
}

impl Floats<Scalar> for f32 {
    #[inline(always)]
    fn sqrt(self) -> Self {
        f32::sqrt(self)
    }

    #[inline(always)]
    fn abs(self) -> Self {
        f32::abs(self)
    }

    #[inline(always)]
    fn lt(self, other: Self) -> bool {
        self < other
    }

    #[inline(always)]
    fn to_bits(self) -> Word {
        Wrapping(f32::to_bits(self))
    }

    #[inline(always)]
    fn to_words_clamped(self, most: Self) -> Word {
        if (truncate(self) as u32) <= truncate(most) as u32 {
            return Wrapping(truncate(self) as u32);
        }
        std::hint::cold_path();
        // Clamping the float from below would compile to `fmaxnm` on Arm, which lets a signalling NaN through.
        Wrapping(truncate(if most < self { most } else { self }).max(0) as u32)
    }
}

impl Words<Scalar> for Word {
    #[inline(always)]
    fn shl(self, bits: u32) -> Self {
        self << bits as usize
    }

    #[inline(always)]
    fn shr(self, bits: u32) -> Self {
        self >> bits as usize
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Ord::min(self, other)
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Ord::max(self, other)
    }

    #[inline(always)]
    fn eq(self, other: Self) -> bool {
        self == other
    }

    #[inline(always)]
    fn as_floats(self) -> f32 {
        f32::from_bits(self.0)
    }

    #[inline(always)]
    fn to_floats(self) -> f32 {
        self.0 as i32 as f32
    }

    #[inline(always)]
    fn compress(self, _keep: u32) -> Self {
        self
    }
}

impl Mask<Scalar> for bool {
    #[inline(always)]
    fn bits(self) -> u32 {
        self.into()
    }

    #[inline(always)]
    fn select(self, yes: f32, no: f32) -> f32 {
        if self { yes } else { no }
    }
}

/// With one lane there is nothing to transpose, so a load of any width is a plain read.
macro_rules! plain_access {
    ($load:ident, $store:ident, $value:ty $(, $stride:ident)?) => {
        #[inline(always)]
        unsafe fn $load(self, from: *const u8 $(, $stride: usize)?) -> $value {
            // SAFETY: the caller vouches for the one row.
            unsafe { from.cast::<$value>().read_unaligned() }
        }

        #[inline(always)]
        unsafe fn $store(self, to: *mut u8, $($stride: usize,)? value: $value) {
            // SAFETY: the caller vouches for the one row.
            unsafe { to.cast::<$value>().write_unaligned(value) }
        }
    };
}

impl Simd for Scalar {
    const LANES: usize = 1;
    type Floats = f32;
    type Words = Word;
    type Mask = bool;

    #[inline(always)]
    fn word(self, value: u32) -> Word {
        Wrapping(value)
    }

    plain_access!(load, store, Word);
    plain_access!(load_quads, store_quads, [Word; 4], _stride);
    plain_access!(load_triples, store_triples, [Word; 3]);
}
