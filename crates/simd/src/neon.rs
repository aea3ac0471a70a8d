//! Four lanes on 64-bit Arm.

use std::arch::aarch64::*;

use super::lanes::COMPRESSIONS_OF_FOUR;
use super::{Floats, Mask, Simd, Words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Neon(());

impl Neon {
    /// Every hosted AArch64 target compiles with NEON on, so there is no feature to enter.
    pub fn detect() -> Option<Self> {
        cfg!(all(target_feature = "neon", target_endian = "little")).then_some(Self(()))
    }

    #[inline(always)]
    fn transpose(self, [a, b, c, d]: [U32x4; 4]) -> [U32x4; 4] {
        proven!({
            let (ac, bd) = (vzipq_u32(a.0, c.0), vzipq_u32(b.0, d.0));
            let (low, high) = (vzipq_u32(ac.0, bd.0), vzipq_u32(ac.1, bd.1));
            [U32x4(low.0), U32x4(low.1), U32x4(high.0), U32x4(high.1)]
        })
    }
}

#[derive(Clone, Copy)]
pub struct F32x4(float32x4_t);
#[derive(Clone, Copy)]
pub struct U32x4(uint32x4_t);
#[derive(Clone, Copy)]
pub struct Mask4(uint32x4_t);

operators!(F32x4: Add add vaddq_f32, Sub sub vsubq_f32, Mul mul vmulq_f32, Div div vdivq_f32);
operators!(U32x4: Add add vaddq_u32, Sub sub vsubq_u32, Mul mul vmulq_u32);
operators!(U32x4: BitAnd bitand vandq_u32, BitOr bitor vorrq_u32, BitXor bitxor veorq_u32);
operators!(Mask4: BitAnd bitand vandq_u32, BitOr bitor vorrq_u32);

impl Floats<Neon> for F32x4 {
    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(proven!(vsqrtq_f32(self.0)))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(proven!(vabsq_f32(self.0)))
    }

    #[inline(always)]
    fn lt(self, other: Self) -> Mask4 {
        Mask4(proven!(vcltq_f32(self.0, other.0)))
    }

    #[inline(always)]
    fn to_bits(self) -> U32x4 {
        U32x4(proven!(vreinterpretq_u32_f32(self.0)))
    }

    #[inline(always)]
    fn to_words_clamped(self, most: Self) -> U32x4 {
        // The conversion saturates, and takes NaN to zero.
        U32x4(proven!(vcvtq_u32_f32(vminq_f32(self.0, most.0))))
    }
}

impl Words<Neon> for U32x4 {
    #[inline(always)]
    fn shl(self, bits: u32) -> Self {
        Self(proven!(vshlq_u32(self.0, vdupq_n_s32(bits as i32))))
    }

    #[inline(always)]
    fn shr(self, bits: u32) -> Self {
        Self(proven!(vshlq_u32(self.0, vdupq_n_s32(-(bits as i32)))))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(proven!(vminq_u32(self.0, other.0)))
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(proven!(vmaxq_u32(self.0, other.0)))
    }

    #[inline(always)]
    fn eq(self, other: Self) -> Mask4 {
        Mask4(proven!(vceqq_u32(self.0, other.0)))
    }

    #[inline(always)]
    fn as_floats(self) -> F32x4 {
        F32x4(proven!(vreinterpretq_f32_u32(self.0)))
    }

    #[inline(always)]
    fn to_floats(self) -> F32x4 {
        F32x4(proven!(vcvtq_f32_s32(vreinterpretq_s32_u32(self.0))))
    }

    #[inline(always)]
    fn compress(self, keep: u32) -> Self {
        // SAFETY: an entry has the 16 bytes that are loaded.
        let shuffle = unsafe { vld1q_u8((&raw const COMPRESSIONS_OF_FOUR[keep as usize & 15]).cast()) };
        Self(proven!(vreinterpretq_u32_u8(vqtbl1q_u8(vreinterpretq_u8_u32(self.0), shuffle))))
    }
}

impl Mask<Neon> for Mask4 {
    #[inline(always)]
    fn bits(self) -> u32 {
        let weights = Neon(()).read(&[1, 2, 4, 8]);
        proven!(vaddvq_u32(vandq_u32(self.0, weights.0)))
    }

    #[inline(always)]
    fn select(self, yes: F32x4, no: F32x4) -> F32x4 {
        F32x4(proven!(vbslq_f32(self.0, yes.0, no.0)))
    }
}

impl Simd for Neon {
    const LANES: usize = 4;
    type Floats = F32x4;
    type Words = U32x4;
    type Mask = Mask4;

    #[inline(always)]
    fn word(self, value: u32) -> U32x4 {
        U32x4(proven!(vdupq_n_u32(value)))
    }

    #[inline(always)]
    unsafe fn load(self, from: *const u8) -> U32x4 {
        // SAFETY: the caller vouches for the bytes.
        U32x4(unsafe { from.cast::<uint32x4_t>().read_unaligned() })
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8, words: U32x4) {
        // SAFETY: the caller vouches for the bytes.
        unsafe { to.cast::<uint32x4_t>().write_unaligned(words.0) }
    }

    #[inline(always)]
    unsafe fn load_quads(self, from: *const u8, stride: usize) -> [U32x4; 4] {
        // SAFETY: the caller vouches for the four rows.
        self.transpose([0, 1, 2, 3].map(|row| unsafe { self.load(from.add(row * stride)) }))
    }

    #[inline(always)]
    unsafe fn store_quads(self, to: *mut u8, stride: usize, columns: [U32x4; 4]) {
        for (row, words) in self.transpose(columns).into_iter().enumerate() {
            // SAFETY: the caller vouches for the four rows.
            unsafe { self.store(to.add(row * stride), words) };
        }
    }

    #[inline(always)]
    unsafe fn load_triples(self, from: *const u8) -> [U32x4; 3] {
        // SAFETY: the caller vouches for the 48 bytes.
        let columns = unsafe { vld3q_u32(from.cast()) };
        [U32x4(columns.0), U32x4(columns.1), U32x4(columns.2)]
    }

    #[inline(always)]
    unsafe fn store_triples(self, to: *mut u8, [x, y, z]: [U32x4; 3]) {
        // SAFETY: the caller vouches for the 48 bytes.
        unsafe { vst3q_u32(to.cast(), uint32x4x3_t(x.0, y.0, z.0)) }
    }
}
