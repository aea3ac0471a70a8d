//! Four lanes in WebAssembly. A module cannot ask for the feature as it runs, so it must be built with `+simd128`.
#![allow(unused_unsafe, reason = "`operators!` also serves instruction sets whose intrinsics are unsafe")]

use std::arch::wasm32::*;

use super::lanes::COMPRESSIONS_OF_FOUR;
use super::{Floats, Mask, Simd, Words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Simd128;

#[inline(always)]
fn transpose([a, b, c, d]: [U32x4; 4]) -> [U32x4; 4] {
    let zip = |a, b| [u32x4_shuffle::<0, 4, 1, 5>(a, b), u32x4_shuffle::<2, 6, 3, 7>(a, b)];
    let (ac, bd) = (zip(a.0, c.0), zip(b.0, d.0));
    let (low, high) = (zip(ac[0], bd[0]), zip(ac[1], bd[1]));
    [U32x4(low[0]), U32x4(low[1]), U32x4(high[0]), U32x4(high[1])]
}

#[derive(Clone, Copy)]
pub struct F32x4(v128);
#[derive(Clone, Copy)]
pub struct U32x4(v128);
#[derive(Clone, Copy)]
pub struct Mask4(v128);

operators!(F32x4: Add add f32x4_add, Sub sub f32x4_sub, Mul mul f32x4_mul, Div div f32x4_div);
operators!(U32x4: Add add u32x4_add, Sub sub u32x4_sub, Mul mul u32x4_mul);
operators!(U32x4: BitAnd bitand v128_and, BitOr bitor v128_or, BitXor bitxor v128_xor);
operators!(Mask4: BitAnd bitand v128_and, BitOr bitor v128_or);

impl Floats<Simd128> for F32x4 {
    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(f32x4_sqrt(self.0))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(f32x4_abs(self.0))
    }

    #[inline(always)]
    fn lt(self, other: Self) -> Mask4 {
        Mask4(f32x4_lt(self.0, other.0))
    }

    #[inline(always)]
    fn to_bits(self) -> U32x4 {
        U32x4(self.0)
    }

    #[inline(always)]
    fn to_words_clamped(self, most: Self) -> U32x4 {
        // On x86-64 the signed conversion takes half the instructions of the unsigned one.
        U32x4(i32x4_trunc_sat_f32x4(self.at_least(Self(f32x4_splat(0.0))).at_most(most).0))
    }

    #[inline(always)]
    fn at_least(self, floor: Self) -> Self {
        Self(f32x4_pmax(floor.0, self.0))
    }

    #[inline(always)]
    fn at_most(self, ceiling: Self) -> Self {
        Self(f32x4_pmin(ceiling.0, self.0))
    }
}

impl Words<Simd128> for U32x4 {
    #[inline(always)]
    fn shl(self, bits: u32) -> Self {
        Self(u32x4_shl(self.0, bits))
    }

    #[inline(always)]
    fn shr(self, bits: u32) -> Self {
        Self(u32x4_shr(self.0, bits))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(u32x4_min(self.0, other.0))
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(u32x4_max(self.0, other.0))
    }

    #[inline(always)]
    fn eq(self, other: Self) -> Mask4 {
        Mask4(u32x4_eq(self.0, other.0))
    }

    #[inline(always)]
    fn as_floats(self) -> F32x4 {
        F32x4(self.0)
    }

    #[inline(always)]
    fn to_floats(self) -> F32x4 {
        F32x4(f32x4_convert_i32x4(self.0))
    }

    #[inline(always)]
    fn compress(self, keep: u32) -> Self {
        // SAFETY: an entry has the 16 bytes that are loaded.
        let shuffle = unsafe { v128_load((&raw const COMPRESSIONS_OF_FOUR[keep as usize & 15]).cast()) };
        Self(u8x16_swizzle(self.0, shuffle))
    }
}

impl Mask<Simd128> for Mask4 {
    #[inline(always)]
    fn bits(self) -> u32 {
        u32x4_bitmask(self.0).into()
    }

    #[inline(always)]
    fn select(self, yes: F32x4, no: F32x4) -> F32x4 {
        F32x4(v128_bitselect(yes.0, no.0, self.0))
    }
}

impl Simd for Simd128 {
    const LANES: usize = 4;
    type Floats = F32x4;
    type Words = U32x4;
    type Mask = Mask4;

    #[inline(always)]
    fn word(self, value: u32) -> U32x4 {
        U32x4(u32x4_splat(value))
    }

    #[inline(always)]
    unsafe fn load(self, from: *const u8) -> U32x4 {
        // SAFETY: the caller vouches for the bytes.
        U32x4(unsafe { v128_load(from.cast()) })
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut u8, words: U32x4) {
        // SAFETY: the caller vouches for the bytes.
        unsafe { v128_store(to.cast(), words.0) }
    }

    #[inline(always)]
    unsafe fn load_quads(self, from: *const u8, stride: usize) -> [U32x4; 4] {
        // SAFETY: the caller vouches for the four rows.
        transpose([0, 1, 2, 3].map(|row| unsafe { self.load(from.add(row * stride)) }))
    }

    #[inline(always)]
    unsafe fn store_quads(self, to: *mut u8, stride: usize, columns: [U32x4; 4]) {
        for (row, words) in transpose(columns).into_iter().enumerate() {
            // SAFETY: the caller vouches for the four rows.
            unsafe { self.store(to.add(row * stride), words) };
        }
    }

    #[inline(always)]
    unsafe fn load_triples(self, from: *const u8) -> [U32x4; 3] {
        // SAFETY: the caller vouches for the 48 bytes.
        let [a, b, c] = unsafe { [self.load(from).0, self.load(from.add(16)).0, self.load(from.add(32)).0] };
        // They hold x0 y0 z0 x1, y1 z1 x2 y2, and z2 x3 y3 z3.
        let (yz, xy) = (u32x4_shuffle::<1, 2, 4, 5>(a, b), u32x4_shuffle::<2, 3, 5, 6>(b, c));
        [
            U32x4(u32x4_shuffle::<0, 3, 4, 6>(a, xy)),
            U32x4(u32x4_shuffle::<0, 2, 5, 7>(yz, xy)),
            U32x4(u32x4_shuffle::<1, 3, 4, 7>(yz, c)),
        ]
    }

    #[inline(always)]
    unsafe fn store_triples(self, to: *mut u8, [U32x4(x), U32x4(y), U32x4(z)]: [U32x4; 3]) {
        // They hold x0 x2 y0 y2, y1 y3 z1 z3, and z0 z2 x1 x3.
        let (xy, yz, zx) =
            (u32x4_shuffle::<0, 2, 4, 6>(x, y), u32x4_shuffle::<1, 3, 5, 7>(y, z), u32x4_shuffle::<0, 2, 5, 7>(z, x));
        // SAFETY: the caller vouches for the 48 bytes.
        unsafe {
            self.store(to, U32x4(u32x4_shuffle::<0, 2, 4, 6>(xy, zx)));
            self.store(to.add(16), U32x4(u32x4_shuffle::<0, 2, 5, 7>(yz, xy)));
            self.store(to.add(32), U32x4(u32x4_shuffle::<1, 3, 5, 7>(zx, yz)));
        }
    }
}
