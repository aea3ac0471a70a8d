//! Eight lanes on x86-64.

use std::arch::x86_64::*;

use super::{Floats, Job, Mask, Simd, Words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt");
        present.then_some(Self(()))
    }

    pub fn run<J: Job>(self, job: J) -> J::Output {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn enter<J: Job>(simd: Avx2, job: J) -> J::Output {
            super::align_stack();
            job.run(simd)
        }
        // SAFETY: `detect` found these features.
        unsafe { enter(self, job) }
    }
}

#[derive(Clone, Copy)]
pub struct F32x8(pub(super) __m256);
#[derive(Clone, Copy)]
pub struct U32x8(pub(super) __m256i);
#[derive(Clone, Copy)]
pub struct Mask8(__m256);

operators!(F32x8: Add add _mm256_add_ps, Sub sub _mm256_sub_ps, Mul mul _mm256_mul_ps, Div div _mm256_div_ps);
operators!(U32x8: Add add _mm256_add_epi32, Sub sub _mm256_sub_epi32, Mul mul _mm256_mullo_epi32);
operators!(U32x8: BitAnd bitand _mm256_and_si256, BitOr bitor _mm256_or_si256, BitXor bitxor _mm256_xor_si256);
operators!(Mask8: BitAnd bitand _mm256_and_ps, BitOr bitor _mm256_or_ps);

/// For each mask, the numbers of its set lanes, a byte each.
static SET_LANES: [u64; 256] = {
    let mut table = [0; 256];
    let mut mask = 1usize;
    while mask < 256 {
        table[mask] = table[mask & (mask - 1)] << 8 | mask.trailing_zeros() as u64;
        mask += 1;
    }
    table
};

impl Floats<Avx2> for F32x8 {
    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(proven!(_mm256_sqrt_ps(self.0)))
    }

    #[inline(always)]
    fn at_least(self, floor: Self) -> Self {
        Self(proven!(_mm256_max_ps(self.0, floor.0)))
    }

    #[inline(always)]
    fn at_most(self, ceiling: Self) -> Self {
        Self(proven!(_mm256_min_ps(self.0, ceiling.0)))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(proven!(_mm256_andnot_ps(_mm256_set1_ps(-0.0), self.0)))
    }

    #[inline(always)]
    fn lt(self, other: Self) -> Mask8 {
        Mask8(proven!(_mm256_cmp_ps::<_CMP_LT_OQ>(self.0, other.0)))
    }

    #[inline(always)]
    fn to_bits(self) -> U32x8 {
        U32x8(proven!(_mm256_castps_si256(self.0)))
    }

    #[inline(always)]
    fn to_words_clamped(self, most: Self) -> U32x8 {
        // `maxps` returns its second operand for NaN.
        U32x8(proven!(_mm256_cvttps_epi32(_mm256_min_ps(_mm256_max_ps(self.0, _mm256_setzero_ps()), most.0))))
    }
}

impl Words<Avx2> for U32x8 {
    #[inline(always)]
    fn shl(self, bits: u32) -> Self {
        Self(proven!(_mm256_sllv_epi32(self.0, _mm256_set1_epi32(bits as i32))))
    }

    #[inline(always)]
    fn shr(self, bits: u32) -> Self {
        Self(proven!(_mm256_srlv_epi32(self.0, _mm256_set1_epi32(bits as i32))))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(proven!(_mm256_min_epu32(self.0, other.0)))
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(proven!(_mm256_max_epu32(self.0, other.0)))
    }

    #[inline(always)]
    fn eq(self, other: Self) -> Mask8 {
        Mask8(proven!(_mm256_castsi256_ps(_mm256_cmpeq_epi32(self.0, other.0))))
    }

    #[inline(always)]
    fn as_floats(self) -> F32x8 {
        F32x8(proven!(_mm256_castsi256_ps(self.0)))
    }

    #[inline(always)]
    fn to_floats(self) -> F32x8 {
        F32x8(proven!(_mm256_cvtepi32_ps(self.0)))
    }

    #[inline(always)]
    fn compress(self, keep: u32) -> Self {
        Self(proven!(_mm256_permutevar8x32_epi32(self.0, Avx2(()).set_lanes(keep).0)))
    }
}

impl Mask<Avx2> for Mask8 {
    #[inline(always)]
    fn bits(self) -> u32 {
        proven!(_mm256_movemask_ps(self.0)) as u32
    }

    #[inline(always)]
    fn select(self, yes: F32x8, no: F32x8) -> F32x8 {
        F32x8(proven!(_mm256_blendv_ps(no.0, yes.0, self.0)))
    }
}

impl Avx2 {
    /// Transposes the 4 × 4 matrix in each half of the vectors.
    #[inline(always)]
    fn transpose(self, [a, b, c, d]: [U32x8; 4]) -> [U32x8; 4] {
        proven!({
            let (ab_low, ab_high) = (_mm256_unpacklo_epi32(a.0, b.0), _mm256_unpackhi_epi32(a.0, b.0));
            let (cd_low, cd_high) = (_mm256_unpacklo_epi32(c.0, d.0), _mm256_unpackhi_epi32(c.0, d.0));
            [
                U32x8(_mm256_unpacklo_epi64(ab_low, cd_low)),
                U32x8(_mm256_unpackhi_epi64(ab_low, cd_low)),
                U32x8(_mm256_unpacklo_epi64(ab_high, cd_high)),
                U32x8(_mm256_unpackhi_epi64(ab_high, cd_high)),
            ]
        })
    }

    /// In each half, two lanes of `a` and then two of `b`; `PICKS` has two bits for each, the first lowest.
    #[inline(always)]
    fn pick<const PICKS: i32>(self, a: U32x8, b: U32x8) -> U32x8 {
        F32x8(proven!(_mm256_shuffle_ps::<PICKS>(a.as_floats().0, b.as_floats().0))).to_bits()
    }

    /// `N` vectors whose low halves lie `step` bytes apart, with each high half `gap` bytes after its low one.
    #[inline(always)]
    unsafe fn load_halves<const N: usize>(self, from: *const u8, step: usize, gap: usize) -> [U32x8; N] {
        let mut vectors = [self.word(0); N];
        for (index, vector) in vectors.iter_mut().enumerate() {
            let low = from.wrapping_add(index * step);
            // SAFETY: the caller vouches for both halves.
            *vector = U32x8(unsafe { _mm256_loadu2_m128i(low.add(gap).cast(), low.cast()) });
        }
        vectors
    }

    #[inline(always)]
    unsafe fn store_halves<const N: usize>(self, to: *mut u8, step: usize, gap: usize, vectors: [U32x8; N]) {
        for (index, vector) in vectors.iter().enumerate() {
            let low = to.wrapping_add(index * step);
            // SAFETY: the caller vouches for both halves.
            unsafe { _mm256_storeu2_m128i(low.add(gap).cast(), low.cast(), vector.0) };
        }
    }
}

impl Simd for Avx2 {
    const LANES: usize = 8;
    type Floats = F32x8;
    type Words = U32x8;
    type Mask = Mask8;

    #[inline(always)]
    fn word(self, value: u32) -> U32x8 {
        U32x8(proven!(_mm256_set1_epi32(value as i32)))
    }

    #[inline(always)]
    fn set_lanes(self, bits: u32) -> U32x8 {
        U32x8(proven!(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(SET_LANES[bits as u8 as usize] as i64))))
    }

    #[inline(always)]
    fn look_up(self, table: &[u32], index: U32x8) -> U32x8 {
        match table.len() {
            0 => index,
            8 => U32x8(proven!(_mm256_permutevar8x32_epi32(self.read(table).0, index.0))),
            len => {
                let index = index.min(self.word((len - 1).min(i32::MAX as usize) as u32));
                // SAFETY: every index has just been clamped into the table.
                U32x8(unsafe { _mm256_i32gather_epi32::<4>(table.as_ptr().cast(), index.0) })
            }
        }
    }

    #[inline(always)]
    unsafe fn load(self, from: *const u8) -> U32x8 {
        // SAFETY: the caller vouches for the bytes.
        U32x8(unsafe { _mm256_loadu_si256(from.cast()) })
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8, words: U32x8) {
        // SAFETY: the caller vouches for the bytes.
        unsafe { _mm256_storeu_si256(to.cast(), words.0) }
    }

    #[inline(always)]
    unsafe fn load_quads(self, from: *const u8, stride: usize) -> [U32x8; 4] {
        // SAFETY: these are the caller's rows 0 to 3 and 4 to 7.
        self.transpose(unsafe { self.load_halves(from, stride, 4 * stride) })
    }

    #[inline(always)]
    unsafe fn store_quads(self, to: *mut u8, stride: usize, columns: [U32x8; 4]) {
        // SAFETY: these are the caller's rows 0 to 3 and 4 to 7.
        unsafe { self.store_halves(to, stride, 4 * stride, self.transpose(columns)) }
    }

    #[inline(always)]
    unsafe fn load_triples(self, from: *const u8) -> [U32x8; 3] {
        // SAFETY: these are the caller's 96 bytes.
        let [xyzx, yzxy, zxyz] = unsafe { self.load_halves(from, 16, 48) };
        let late_xy = self.pick::<0b10_01_11_10>(yzxy, zxyz);
        let early_yz = self.pick::<0b01_00_10_01>(xyzx, yzxy);
        [
            self.pick::<0b10_00_11_00>(xyzx, late_xy),
            self.pick::<0b11_01_10_00>(early_yz, late_xy),
            self.pick::<0b11_00_11_01>(early_yz, zxyz),
        ]
    }

    #[inline(always)]
    unsafe fn store_triples(self, to: *mut u8, [x, y, z]: [U32x8; 3]) {
        let even_x_even_y = self.pick::<0b10_00_10_00>(x, y);
        let odd_y_odd_z = self.pick::<0b11_01_11_01>(y, z);
        let even_z_odd_x = self.pick::<0b11_01_10_00>(z, x);
        let rows = [
            self.pick::<0b10_00_10_00>(even_x_even_y, even_z_odd_x),
            self.pick::<0b11_01_10_00>(odd_y_odd_z, even_x_even_y),
            self.pick::<0b11_01_11_01>(even_z_odd_x, odd_y_odd_z),
        ];
        // SAFETY: these are the caller's 96 bytes.
        unsafe { self.store_halves(to, 16, 48, rows) }
    }
}
