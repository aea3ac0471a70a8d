//! The model's arithmetic on `f64` columns: the same steps as on `f32`.
//!
//! The lanes trait has no doubles. These are plain loops over a strip, which the compiler vectorises for the kernel
//! that it is compiling.

use std::hint::black_box;

use stridelab_simd::Simd;

use super::program::Arithmetic;
use super::strided::{MAX_STRIP_SLOTS, Strided, Use, keep_scalar, strip_slots};

/// Each view is one column.
#[inline(always)]
pub fn compute<S: Simd>(arithmetic: &Arithmetic, views: &[Strided<S>], strip: usize) {
    let (mut sums, slots, updated) = ([0.0; MAX_STRIP_SLOTS], 0..strip_slots::<S>(), arithmetic.updated.clone());
    for view in &views[..updated.end] {
        view.each_double(
            strip,
            Use::Read,
            #[inline(always)]
            |slot, value| sums[slot] = keep_scalar::<S>(sums[slot] + *value),
        );
    }
    for _ in 0..arithmetic.links {
        for slot in slots.clone() {
            sums[slot] = keep_scalar::<S>(sums[slot] * 0.5 + 0.25);
        }
    }
    for slot in slots {
        sums[slot] = keep_scalar::<S>(sums[slot] * f64::from(arithmetic.gain));
    }
    for view in &views[updated.clone()] {
        view.each_double(
            strip,
            Use::Update,
            #[inline(always)]
            |slot, value| *value = keep_scalar::<S>(*value + sums[slot]),
        );
    }
    for view in &views[updated.end..] {
        view.each_double(
            strip,
            Use::Write,
            #[inline(always)]
            |slot, value| *value = keep_scalar::<S>(sums[slot] + 1.0),
        );
    }
    // A pass that only reads must not be left out.
    black_box(&sums);
}
