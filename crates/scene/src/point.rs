//! One point of a cloud.

#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Point {
    pub position: [f32; 3],
    /// sRGB.
    pub color: [u8; 3],
    /// From 0, which is opaque, in [equal ratios](Self::opacity_of) of opacity. So a faint point keeps its opacity,
    /// and many of them add up. 255 is invisible.
    pub transparency: u8,
}

/// Between one transparency and the next, in the bits of an `f32`. Twelve steps halve the opacity.
const STEP: u32 = (1 << 23) / 12;
/// It would take a hundred million such points on one pixel to show.
const INVISIBLE: f64 = 1e-8;

impl Point {
    /// From 1 down to 4 × 10⁻⁷, and then 0.
    pub fn opacity_of(transparency: u8) -> f64 {
        if transparency == u8::MAX {
            return 0.0;
        }
        f32::from_bits(1f32.to_bits() - u32::from(transparency) * STEP).into()
    }

    /// The nearest to an opacity from 0 to 1.
    pub(crate) fn transparency_of(opacity: f64) -> u8 {
        if opacity < INVISIBLE {
            return u8::MAX;
        }
        ((1f32.to_bits().saturating_sub((opacity as f32).to_bits()) + STEP / 2) / STEP).min(254) as u8
    }
}
