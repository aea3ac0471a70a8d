//! Between sRGB bytes and linear light.

use std::sync::LazyLock;

use stridelab_simd::{Floats, Mask, Simd, Vec3, Words};

/// In linear light.
pub const BACKGROUND: [f32; 3] = [0.003, 0.004, 0.007];

/// Black is this bright. A pixel that approached zero would become subnormal, which is slow.
const DARKEST: f32 = 1e-6;

/// The linear light of each sRGB byte.
pub static LINEAR: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| (linear_from_srgb(byte as f64 / 255.0) as f32).max(DARKEST)));

pub fn linear_from_srgb(value: f64) -> f64 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

/// Added light is unchanged up to here, as in `shaders/resolve.wgsl`.
pub const KNEE: f32 = 0.5;

/// Brings added light of any brightness below 1.
///
/// Compressing each channel alone would turn every bright colour white, and scaling all three alike would flatten a
/// bright core. This is the mean of the two.
#[inline(always)]
pub fn roll_off<S: Simd>(simd: S, light: Vec3<S>) -> Vec3<S> {
    let brightest = light.x.at_least(light.y).at_least(light.z);
    let each = Vec3 { x: compress(simd, light.x), y: compress(simd, light.y), z: compress(simd, light.z) };
    (each + light * (compress(simd, brightest) / brightest)) * simd.float(0.5)
}

/// The identity below the knee, and above it a hyperbola that starts with the same slope and approaches 1.
#[inline(always)]
fn compress<S: Simd>(simd: S, light: S::Floats) -> S::Floats {
    let (knee, room) = (simd.float(KNEE), simd.float(1.0 - KNEE));
    let excess = (light - knee).at_least(simd.float(0.0));
    light.at_most(knee) + room * excess / (room + excess)
}

/// Pixels as `0x00RRGGBB`.
#[inline(always)]
pub fn encode<S: Simd>(simd: S, light: Vec3<S>) -> S::Words {
    srgb_byte(simd, light.x).shl(16) | srgb_byte(simd, light.y).shl(8) | srgb_byte(simd, light.z)
}

#[inline(always)]
fn srgb_byte<S: Simd>(simd: S, light: S::Floats) -> S::Words {
    // A minimax fit of sRGB's power curve in the square root of the light. It is within 0.2 of a byte's step.
    let root = light.sqrt();
    let mut curve = simd.float(-78.953_52);
    for coefficient in [214.942_47, -240.964_45, 369.222, -9.436_877] {
        curve = curve * root + simd.float(coefficient);
    }
    let level = light.lt(simd.float(0.003_130_8)).select(light * simd.float(12.92 * 255.0), curve);
    (level + simd.float(0.5)).to_words_clamped(simd.float(255.0))
}
