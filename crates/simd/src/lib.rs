//! A small lanes trait over `std::arch`, with a file per instruction set.
//!
//! Every operation is exactly rounded and works lane by lane, so all instruction sets give the same bits. There is
//! no fused multiply-add, no estimate and no sum across lanes.
//!
//! A token such as `Avx2` exists only once the CPU is known to have the feature, and vectors come only from a
//! token. That is what makes their operations safe to call.
#![allow(unsafe_code)]

/// Implements binary operators for a one-field vector type by naming an intrinsic for each.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64", target_feature = "simd128"))]
macro_rules! operators {
    ($vector:ident: $($operator:ident $method:ident $intrinsic:ident),+) => {$(
        impl std::ops::$operator for $vector {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(proven!($intrinsic(self.0, other.0)))
            }
        }
    )+};
}

/// Calls intrinsics that touch no memory, from a method of a token or of one of its vectors.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64", target_feature = "simd128"))]
macro_rules! proven {
    ($intrinsics:expr) => {
        // SAFETY: `self` is a token or came from one, so the CPU has the instruction set.
        unsafe { $intrinsics }
    };
}

/// Aligns the caller's stack frame to a cache line, and with it the vectors that are spilled there.
///
/// The compiler otherwise aligns them to 16 bytes. One that then straddles two pages can make a pass 1.4× as slow, so
/// where the stack happens to be would decide a comparison.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn align_stack() {
    #[repr(align(64))]
    struct Line(#[expect(dead_code, reason = "only its address counts")] u8);
    std::hint::black_box(&mut std::mem::MaybeUninit::<Line>::uninit());
}

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod kernel;
mod lanes;
#[cfg(target_arch = "aarch64")]
mod neon;
mod scalar;
#[cfg(target_feature = "simd128")]
mod simd128;
#[cfg(test)]
mod tests;
mod vec3;

pub use kernel::{Isa, Kernel, UnsupportedKernel};
pub use lanes::{Floats, Job, MAX_LANES, Mask, Simd, Words};
pub use vec3::Vec3;
