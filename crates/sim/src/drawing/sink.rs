//! What a frame hands to a renderer.

use bytemuck::{Pod, Zeroable};
use stridelab_memory::WriteSlice;
use stridelab_simd::{Floats, Simd, Vec3, Words};

use crate::SimError;
use crate::drawing::view::View;

/// One particle as the GPU reads it: x, y and z as floats, then sRGB colour and alpha in a byte each.
///
/// The radius is a 12-bit float, kept in the lowest four bits of each coordinate. That leaves positions good to two
/// parts in a million, and makes a record one aligned 16-byte store. `shaders/particles.wgsl` takes it apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct DrawRecord(pub [u32; 4]);

/// A radius keeps six bits of mantissa and six of exponent, counted from 2⁻³².
const RADIUS_SHIFT: u32 = 17;
const RADIUS_BIAS: u32 = (127 - 32) << 23;

impl DrawRecord {
    /// What the particles of one emitter share: the radius in the low 12 bits, and the alpha in the top byte.
    pub(crate) fn style(diameter: f64, opacity: f64) -> u32 {
        let rounded = ((diameter / 2.0) as f32).to_bits() + (1 << (RADIUS_SHIFT - 1));
        (rounded - RADIUS_BIAS) >> RADIUS_SHIFT | ((opacity * 255.0 + 0.5) as u32) << 24
    }

    #[inline(always)]
    pub(crate) fn radius<S: Simd>(simd: S, style: S::Words) -> S::Floats {
        // The shift drops the alpha.
        (style.shl(RADIUS_SHIFT) + simd.word(RADIUS_BIAS)).as_floats()
    }

    #[inline(always)]
    pub(crate) fn pack<S: Simd>(simd: S, position: Vec3<S>, color: Vec3<S>, style: S::Words) -> [S::Words; 4] {
        let (low, high, full) = (simd.word(15), simd.word(!15), simd.float(255.0));
        let Vec3 { x: red, y: green, z: blue } = color * full + Vec3::splat(simd, [0.5; 3]);
        let rgb =
            red.to_words_clamped(full) | green.to_words_clamped(full).shl(8) | blue.to_words_clamped(full).shl(16);
        [
            position.x.to_bits() & high | style & low,
            position.y.to_bits() & high | style.shr(4) & low,
            position.z.to_bits() & high | style.shr(8) & low,
            rgb | style & simd.word(0xff << 24),
        ]
    }
}

/// What to draw from the records.
pub struct Picture<'a> {
    /// Empty, unless the sink asked for [`Destination::CpuMemory`].
    pub records: &'a [DrawRecord],
    /// Indices of records, farthest first.
    pub order: &'a [u32],
    /// The share of the visible particles that `order` holds.
    pub share: f32,
    pub view: &'a View,
    /// Whether the ground is drawn.
    pub grid: bool,
    pub blend: stridelab_scene::Blend,
}

/// Where `extract` writes a frame's records.
pub enum Destination<'a> {
    /// The frame is not drawn. It is extracted into CPU memory and sorted all the same.
    Nowhere,
    /// The simulation's own memory, for the sink to copy from under `upload`.
    CpuMemory,
    /// The sink's memory, in pages that are each a multiple of 4,096 records but for the last.
    Pages(Vec<WriteSlice<'a, DrawRecord>>),
}

/// Takes a frame's draw records and their order.
pub trait Sink: Send {
    /// Makes room for `slots` records.
    fn destination(&mut self, slots: usize) -> Result<Destination<'_>, SimError>;

    /// The most particles to draw.
    fn limit(&self) -> usize {
        usize::MAX
    }

    /// Follows each `destination` but [`Destination::Nowhere`], unless the frame failed in between.
    fn submit(&mut self, picture: Picture) -> Result<(), SimError>;

    /// Waits until the submitted picture is drawn, and returns the GPU's time if it is known. No frame calls this.
    fn wait(&mut self) -> Result<Option<std::time::Duration>, SimError> {
        Ok(None)
    }
}

/// Draws nothing.
pub struct NoSink;

impl Sink for NoSink {
    fn destination(&mut self, _slots: usize) -> Result<Destination<'_>, SimError> {
        Ok(Destination::Nowhere)
    }

    fn submit(&mut self, _picture: Picture) -> Result<(), SimError> {
        Ok(())
    }
}
