//! How the alpha byte of a draw record stands for an opacity.
//!
//! Even steps would round a faint particle to nothing, although thousands of them should add up to a bright spot. So a
//! scene that has faint ones spends the steps evenly on the ratios between its faintest and its strongest.

use stridelab_simd::{Simd, Words};

/// From here up, even steps are within 1% of any opacity.
const FAINTEST_LINEAR: f32 = 0.2;
/// A fainter particle is drawn with this opacity. Billions of them would not show.
const FAINTEST: f32 = 1e-12;

/// In either, a byte of zero is invisible.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OpacityScale {
    /// The byte over 255.
    #[default]
    Linear,
    /// The float whose bits are `base + byte × step`. A float's bits rise as its logarithm does, to within 6%.
    Logarithmic { base: u32, step: u32 },
}

impl OpacityScale {
    /// The scale that suits these opacities.
    pub fn fitting(opacities: impl Iterator<Item = f64>) -> Self {
        let visible = opacities.filter(|&opacity| opacity > 0.0).map(|opacity| (opacity as f32).max(FAINTEST));
        let (faintest, strongest) = visible.fold((1f32, 0f32), |(low, high), it| (low.min(it), high.max(it)));
        if faintest >= FAINTEST_LINEAR {
            return Self::Linear;
        }
        let step = (strongest.to_bits() - faintest.to_bits()).div_ceil(254).max(1);
        Self::Logarithmic { base: strongest.to_bits() - 255 * step, step }
    }

    /// The nearest, and zero only for an opacity of zero if the scale was made to fit it.
    pub fn byte(self, opacity: f64) -> u8 {
        match self {
            Self::Linear => (opacity * 255.0 + 0.5) as u8,
            Self::Logarithmic { .. } if opacity <= 0.0 => 0,
            Self::Logarithmic { base, step } => {
                (((opacity as f32).to_bits().saturating_sub(base) + step / 2) / step).clamp(1, 255) as u8
            }
        }
    }

    /// For bytes other than zero. `shaders/particles.wgsl` does the same.
    #[inline(always)]
    pub fn opacities<S: Simd>(self, simd: S, bytes: S::Words) -> S::Floats {
        match self {
            Self::Linear => bytes.to_floats() * simd.float(1.0 / 255.0),
            Self::Logarithmic { base, step } => (simd.word(base) + bytes * simd.word(step)).as_floats(),
        }
    }
}
