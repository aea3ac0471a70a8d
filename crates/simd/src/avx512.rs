//! Sixteen lanes on x86-64.

use std::arch::x86_64::*;

use super::{Floats, Job, Mask, Simd, Words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Avx512(());

impl Avx512 {
    pub fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512dq")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512vl");
        super::avx2::Avx2::detect().filter(|_| present).map(|_| Self(()))
    }

    pub fn run<J: Job>(self, job: J) -> J::Output {
        #[target_feature(enable = "avx512f,avx512dq,avx512bw,avx512vl,bmi1,bmi2,popcnt")]
        fn enter<J: Job>(simd: Avx512, job: J) -> J::Output {
            super::align_stack();
            job.run(simd)
        }
        // SAFETY: `detect` found these features.
        unsafe { enter(self, job) }
    }

    /// Transposes the 4 × 4 matrix in each quarter of the vectors.
    #[inline(always)]
    fn transpose(self, [a, b, c, d]: [U32x16; 4]) -> [U32x16; 4] {
        proven!({
            let (ab_low, ab_high) = (_mm512_unpacklo_epi32(a.0, b.0), _mm512_unpackhi_epi32(a.0, b.0));
            let (cd_low, cd_high) = (_mm512_unpacklo_epi32(c.0, d.0), _mm512_unpackhi_epi32(c.0, d.0));
            [
                U32x16(_mm512_unpacklo_epi64(ab_low, cd_low)),
                U32x16(_mm512_unpackhi_epi64(ab_low, cd_low)),
                U32x16(_mm512_unpacklo_epi64(ab_high, cd_high)),
                U32x16(_mm512_unpackhi_epi64(ab_high, cd_high)),
            ]
        })
    }

    /// Word *i* of the result is word `sources[i]` of the 48 in `from`.
    #[inline(always)]
    fn shuffle_48(self, from: [U32x16; 3], sources: &[u32; 48]) -> [U32x16; 3] {
        let mut result = from;
        for (vector, sources) in result.iter_mut().zip(sources.as_chunks::<16>().0) {
            let sources = self.read(sources);
            let of_two = proven!(_mm512_permutex2var_epi32(from[0].0, sources.0, from[1].0));
            vector.0 =
                proven!(_mm512_mask_permutexvar_epi32(of_two, self.word(32).le(sources).0, sources.0, from[2].0));
        }
        result
    }
}

/// Where each word of a transposed matrix comes from, for a matrix of 48 words with rows this long.
const fn transposition(row_words: usize) -> [u32; 48] {
    let (mut sources, mut word, rows) = ([0; 48], 0, 48 / row_words);
    while word < 48 {
        sources[word] = (word % rows * row_words + word / rows) as u32;
        word += 1;
    }
    sources
}

#[derive(Clone, Copy)]
pub struct F32x16(__m512);
#[derive(Clone, Copy)]
pub struct U32x16(__m512i);
#[derive(Clone, Copy)]
pub struct Mask16(__mmask16);

operators!(F32x16: Add add _mm512_add_ps, Sub sub _mm512_sub_ps, Mul mul _mm512_mul_ps, Div div _mm512_div_ps);
operators!(U32x16: Add add _mm512_add_epi32, Sub sub _mm512_sub_epi32, Mul mul _mm512_mullo_epi32);
operators!(U32x16: BitAnd bitand _mm512_and_si512, BitOr bitor _mm512_or_si512, BitXor bitxor _mm512_xor_si512);
operators!(Mask16: BitAnd bitand _kand_mask16, BitOr bitor _kor_mask16);

impl Floats<Avx512> for F32x16 {
    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(proven!(_mm512_sqrt_ps(self.0)))
    }

    #[inline(always)]
    fn at_least(self, floor: Self) -> Self {
        Self(proven!(_mm512_max_ps(self.0, floor.0)))
    }

    #[inline(always)]
    fn at_most(self, ceiling: Self) -> Self {
        Self(proven!(_mm512_min_ps(self.0, ceiling.0)))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(proven!(_mm512_abs_ps(self.0)))
    }

    #[inline(always)]
    fn lt(self, other: Self) -> Mask16 {
        Mask16(proven!(_mm512_cmp_ps_mask::<_CMP_LT_OQ>(self.0, other.0)))
    }

    #[inline(always)]
    fn to_bits(self) -> U32x16 {
        U32x16(proven!(_mm512_castps_si512(self.0)))
    }

    #[inline(always)]
    fn to_words_clamped(self, most: Self) -> U32x16 {
        // `maxps` returns its second operand for NaN.
        U32x16(proven!(_mm512_cvttps_epi32(_mm512_min_ps(_mm512_max_ps(self.0, _mm512_setzero_ps()), most.0))))
    }
}

impl Words<Avx512> for U32x16 {
    #[inline(always)]
    fn shl(self, bits: u32) -> Self {
        Self(proven!(_mm512_sllv_epi32(self.0, _mm512_set1_epi32(bits as i32))))
    }

    #[inline(always)]
    fn shr(self, bits: u32) -> Self {
        Self(proven!(_mm512_srlv_epi32(self.0, _mm512_set1_epi32(bits as i32))))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(proven!(_mm512_min_epu32(self.0, other.0)))
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(proven!(_mm512_max_epu32(self.0, other.0)))
    }

    #[inline(always)]
    fn eq(self, other: Self) -> Mask16 {
        Mask16(proven!(_mm512_cmpeq_epi32_mask(self.0, other.0)))
    }

    #[inline(always)]
    fn as_floats(self) -> F32x16 {
        F32x16(proven!(_mm512_castsi512_ps(self.0)))
    }

    #[inline(always)]
    fn to_floats(self) -> F32x16 {
        F32x16(proven!(_mm512_cvtepi32_ps(self.0)))
    }

    /// In a register: the form that compresses into memory is very slow on Zen 4.
    #[inline(always)]
    fn compress(self, keep: u32) -> Self {
        Self(proven!(_mm512_mask_compress_epi32(self.0, keep as u16, self.0)))
    }
}

impl Mask<Avx512> for Mask16 {
    #[inline(always)]
    fn bits(self) -> u32 {
        self.0.into()
    }

    #[inline(always)]
    fn select(self, yes: F32x16, no: F32x16) -> F32x16 {
        F32x16(proven!(_mm512_mask_blend_ps(self.0, no.0, yes.0)))
    }
}

impl Simd for Avx512 {
    const LANES: usize = 16;
    type Floats = F32x16;
    type Words = U32x16;
    type Mask = Mask16;

    #[inline(always)]
    fn word(self, value: u32) -> U32x16 {
        U32x16(proven!(_mm512_set1_epi32(value as i32)))
    }

    #[inline(always)]
    fn look_up(self, table: &[u32], index: U32x16) -> U32x16 {
        match table.len() {
            0 => index,
            8 => {
                // SAFETY: the table has these 32 bytes.
                let table = unsafe { _mm512_zextsi256_si512(_mm256_loadu_si256(table.as_ptr().cast())) };
                U32x16(proven!(_mm512_permutexvar_epi32(index.0, table)))
            }
            len => {
                let index = index.min(self.word((len - 1).min(i32::MAX as usize) as u32));
                // SAFETY: every index has just been clamped into the table.
                U32x16(unsafe { _mm512_i32gather_epi32::<4>(index.0, table.as_ptr().cast()) })
            }
        }
    }

    #[inline(always)]
    unsafe fn load(self, from: *const u8) -> U32x16 {
        // SAFETY: the caller vouches for the bytes.
        U32x16(unsafe { _mm512_loadu_si512(from.cast()) })
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8, words: U32x16) {
        // SAFETY: the caller vouches for the bytes.
        unsafe { _mm512_storeu_si512(to.cast(), words.0) }
    }

    #[inline(always)]
    unsafe fn load_eights(self, from: *const u8, stride: usize) -> U32x16 {
        // SAFETY: the caller vouches for both tiles.
        U32x16(unsafe {
            let (low, high) = (_mm256_loadu_si256(from.cast()), _mm256_loadu_si256(from.add(stride).cast()));
            _mm512_inserti64x4::<1>(_mm512_castsi256_si512(low), high)
        })
    }

    #[inline(always)]
    unsafe fn store_eights(self, to: *mut u8, stride: usize, words: U32x16) {
        // SAFETY: the caller vouches for both tiles.
        unsafe {
            _mm256_storeu_si256(to.cast(), _mm512_castsi512_si256(words.0));
            _mm256_storeu_si256(to.add(stride).cast(), _mm512_extracti64x4_epi64::<1>(words.0));
        }
    }

    #[inline(always)]
    unsafe fn load_quads(self, from: *const u8, stride: usize) -> [U32x16; 4] {
        let mut vectors = [self.word(0); 4];
        for (row, vector) in vectors.iter_mut().enumerate() {
            let [a, b, c, d] = quarters(from.cast_mut(), row, stride);
            // SAFETY: these are four of the caller's rows.
            vector.0 = unsafe {
                _mm512_inserti64x4::<1>(_mm512_castsi256_si512(_mm256_loadu2_m128i(b, a)), _mm256_loadu2_m128i(d, c))
            };
        }
        self.transpose(vectors)
    }

    #[inline(always)]
    unsafe fn store_quads(self, to: *mut u8, stride: usize, columns: [U32x16; 4]) {
        for (row, vector) in self.transpose(columns).iter().enumerate() {
            let [a, b, c, d] = quarters(to, row, stride);
            // SAFETY: these are four of the caller's rows.
            unsafe {
                _mm256_storeu2_m128i(b, a, _mm512_castsi512_si256(vector.0));
                _mm256_storeu2_m128i(d, c, _mm512_extracti64x4_epi64::<1>(vector.0));
            }
        }
    }

    #[inline(always)]
    unsafe fn load_triples(self, from: *const u8) -> [U32x16; 3] {
        // SAFETY: these are the caller's 192 bytes.
        let rows = unsafe { [self.load(from), self.load(from.add(64)), self.load(from.add(128))] };
        self.shuffle_48(rows, &const { transposition(3) })
    }

    #[inline(always)]
    unsafe fn store_triples(self, to: *mut u8, columns: [U32x16; 3]) {
        for (index, &vector) in self.shuffle_48(columns, &const { transposition(16) }).iter().enumerate() {
            // SAFETY: these are the caller's 192 bytes.
            unsafe { self.store(to.add(64 * index), vector) };
        }
    }
}

/// The rows whose words share a vector with those of `row`, which is below four.
#[inline(always)]
fn quarters(first_row: *mut u8, row: usize, stride: usize) -> [*mut __m128i; 4] {
    [0, 4, 8, 12].map(|quarter| first_row.wrapping_add((row + quarter) * stride).cast())
}
