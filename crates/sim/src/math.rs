//! Functions that the platform's library would round its own way, built from exactly rounded operations.

use glam::DVec3;
use stridelab_simd::{Floats, Simd, Vec3, Words};

/// Sine and cosine of up to 180 degrees, by their series.
pub fn sin_cos(degrees: f64) -> (f64, f64) {
    let angle = degrees * (std::f64::consts::PI / 180.0);
    let (mut sine, mut cosine, mut term) = (0.0, 0.0, 1.0);
    for power in (0..40).step_by(2).map(f64::from) {
        cosine += term;
        term *= angle / (power + 1.0);
        sine += term;
        term *= -angle / (power + 2.0);
    }
    (sine, cosine)
}

/// The `degree`-th root of a value from 0 to 1, by bisection.
pub fn root(value: f64, degree: u32) -> f64 {
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..60 {
        let middle = (low + high) / 2.0;
        if (0..degree).fold(1.0, |power, _| power * middle) < value { low = middle } else { high = middle }
    }
    low
}

pub fn cube_root(value: f64) -> f64 {
    if value <= 1.0 { root(value, 3) } else { 1.0 / root(1.0 / value, 3).max(1e-18) }
}

/// Two unit vectors at right angles to `axis` and to each other: to its right, and above it.
pub fn across(axis: DVec3) -> [DVec3; 2] {
    let right = axis.cross(if axis.x.abs() + axis.z.abs() > 1e-9 { DVec3::Y } else { DVec3::NEG_Z });
    let right = right / right.length();
    [right, right.cross(axis)]
}

/// Rounds to `f32`, with zero in place of values small enough to breed subnormals.
pub fn narrow(value: f64) -> f32 {
    if value.abs() < 1e-18 { 0.0 } else { value as f32 }
}

pub fn narrow3(vector: DVec3) -> [f32; 3] {
    vector.to_array().map(narrow)
}

/// A bijection in which every input bit reaches every output bit, with SplitMix64's constants.
#[inline]
pub fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}

/// A number from 0 up to 1.
pub fn unit_of(bits: u64) -> f64 {
    (bits >> 11) as f64 / (1u64 << 53) as f64
}

/// The same as [`mix`] for 32-bit lanes, with the constants of `lowbias32`.
#[inline(always)]
pub fn mix_lanes<S: Simd>(simd: S, value: S::Words) -> S::Words {
    let value = (value ^ value.shr(16)) * simd.word(0x7feb_352d);
    let value = (value ^ value.shr(15)) * simd.word(0x846c_a68b);
    value ^ value.shr(16)
}

/// The top 24 bits as a number from 0 up to 1.
#[inline(always)]
pub fn unit_interval<S: Simd>(simd: S, bits: S::Words) -> S::Floats {
    bits.shr(8).to_floats() * simd.float(1.0 / (1 << 24) as f32)
}

/// A point evenly on the unit circle: a polynomial gives half of it, and the lowest bit picks the half.
#[inline(always)]
pub fn on_circle<S: Simd>(simd: S, bits: S::Words) -> [S::Floats; 2] {
    let angle = (unit_interval(simd, bits) - simd.float(0.5)) * simd.float(std::f32::consts::PI);
    let square = angle * angle;
    let (mut sine, mut cosine) = (simd.float(1.0), simd.float(1.0));
    for power in [12.0, 10.0, 8.0, 6.0, 4.0, 2.0] {
        sine = simd.float(1.0) - sine * square * simd.float(1.0 / (power * (power + 1.0)));
        cosine = simd.float(1.0) - cosine * square * simd.float(1.0 / (power * (power - 1.0)));
    }
    [sine * angle, (cosine.to_bits() ^ bits.shl(31)).as_floats()]
}

/// The random bits of each birth's `number`-th draw.
#[inline(always)]
pub fn draw<S: Simd>(simd: S, identity: S::Words, number: u32) -> S::Words {
    mix_lanes(simd, identity + simd.word(number.wrapping_mul(0x9e37_79b9)))
}

/// A unit vector evenly from the cap of this height around `frame[2]`, since a cap's area grows in step with it.
#[inline(always)]
pub fn on_cap<S: Simd>(simd: S, frame: &[[f32; 3]; 3], cap_height: f32, [tilt, turn]: [S::Words; 2]) -> Vec3<S> {
    let height = unit_interval(simd, tilt) * simd.float(cap_height);
    let radius = (height * (simd.float(2.0) - height)).sqrt();
    let [right, up] = on_circle(simd, turn);
    Vec3::splat(simd, frame[2]) * (simd.float(1.0) - height)
        + Vec3::splat(simd, frame[0]) * (radius * right)
        + Vec3::splat(simd, frame[1]) * (radius * up)
}

/// The two vectors of [`across`], and then the axis.
pub fn frame_of(axis: DVec3) -> [[f32; 3]; 3] {
    let [right, up] = across(axis);
    [right, up, axis].map(narrow3)
}

/// Rounds channels from 0 to 255 into the three low bytes, with red lowest.
#[inline(always)]
pub fn pack_channels<S: Simd>(simd: S, channels: Vec3<S>) -> S::Words {
    let (Vec3 { x: red, y: green, z: blue }, full) = (channels + Vec3::splat(simd, [0.5; 3]), simd.float(255.0));
    red.to_words_clamped(full) | green.to_words_clamped(full).shl(8) | blue.to_words_clamped(full).shl(16)
}

/// The three low bytes, each as a number from 0 to 1.
#[inline(always)]
pub fn unpack_color<S: Simd>(simd: S, packed: S::Words) -> Vec3<S> {
    let byte = simd.word(255);
    let (x, y, z) =
        ((packed & byte).to_floats(), (packed.shr(8) & byte).to_floats(), (packed.shr(16) & byte).to_floats());
    Vec3 { x, y, z } * simd.float(1.0 / 255.0)
}

pub fn hash_words(seed: u64, words: &[u32]) -> u64 {
    words
        .as_chunks::<2>()
        .0
        .iter()
        .fold(seed, |hash, &[low, high]| mix(hash ^ (u64::from(high) << 32 | u64::from(low))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn series_and_roots_match_the_platforms() {
        for degrees in (0..=180).map(f64::from) {
            let (ours, theirs) = (sin_cos(degrees), degrees.to_radians().sin_cos());
            assert!((ours.0 - theirs.0).abs() < 1e-14 && (ours.1 - theirs.1).abs() < 1e-14);
        }
        for value in [0.0, 1e-6, 0.5, 0.9, 1.0] {
            assert!((root(value, 60) - value.powf(1.0 / 60.0)).abs() < 1e-14);
        }
    }
}
