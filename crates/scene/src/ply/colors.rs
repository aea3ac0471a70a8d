//! How a file's colours and opacities are scaled. PLY does not say, so the values decide.

use super::header::NumberType;

/// The names that tools give to colours.
pub const COLOR_NAMES: [[&str; 3]; 4] =
    [["red", "green", "blue"], ["diffuse_red", "diffuse_green", "diffuse_blue"], ["r", "g", "b"], SPLAT_NAMES];
/// A Gaussian splat's, in spherical harmonics.
pub const SPLAT_NAMES: [&str; 3] = ["f_dc_0", "f_dc_1", "f_dc_2"];
/// The constant harmonic, 1 / (2√π).
const FIRST_HARMONIC: f64 = 0.282_094_791_773_878_14;
/// Floats up to this are on the scale from 0 to 1, with highlights past it.
const MAX_HIGHLIGHT: f32 = 16.0;

/// Turns a stored value into one from 0 to 255.
#[derive(Clone, Copy)]
pub struct ColorScale {
    factor: f64,
    offset: f64,
}

impl ColorScale {
    pub const SPLAT: Self = Self { factor: 255.0 * FIRST_HARMONIC, offset: 127.5 };

    /// The smallest of the scales to 1, to 255 and to 65,535 that holds the values.
    pub fn fitting(scalar: NumberType, values: impl Iterator<Item = f32> + Clone) -> Self {
        let values = values.filter(|value| value.is_finite());
        let (brightest, are_whole) = (values.clone().fold(0.0, f32::max), { values }.all(|it| it.fract() == 0.0));
        let is_float = matches!(scalar, NumberType::F32 | NumberType::F64);
        let factor = match brightest {
            _ if is_float && brightest <= if are_whole { 1.0 } else { MAX_HIGHLIGHT } => 255.0,
            ..=256.0 => 1.0,
            _ => 1.0 / 257.0,
        };
        Self { factor, offset: 0.0 }
    }

    pub fn apply(self, value: f32) -> u8 {
        (f64::from(value) * self.factor + self.offset + 0.5) as u8
    }
}

/// From 0 to 1. A splat stores the logit of its opacity.
pub fn splat_opacity(logit: f32) -> f64 {
    // e^-x as (1 - x/1024)^1024, since the platform's `exp` may round its own way.
    let odds_against = (0..10).fold(1.0 - f64::from(logit.clamp(-20.0, 20.0)) / 1024.0, |power, _| power * power);
    1.0 / (1.0 + odds_against)
}

/// PCL packs a colour into the low three bytes of one property, and often declares that a float.
pub const PACKED_NAMES: [&str; 2] = ["rgb", "rgba"];

/// `value` is the four bytes as a whole number, or else, from a text file, the float that has them as its bits.
pub fn unpack(value: f64) -> [f32; 3] {
    let is_whole = value.fract() == 0.0 && value.abs() <= f64::from(u32::MAX);
    let [_, channels @ ..] = if is_whole { value as i64 as u32 } else { (value as f32).to_bits() }.to_be_bytes();
    channels.map(f32::from)
}
