//! What a frame hands to a renderer.

use bytemuck::{Pod, Zeroable};
use stridelab_memory::WriteSlice;
use stridelab_simd::{Floats, Isa, Simd, Vec3, Words};

use crate::SimError;
use crate::cost::Times;
use crate::drawing::opacity::OpacityScale;
use crate::drawing::view::{Size, View};
use crate::light::GroundLight;
use crate::math::pack_channels;
use crate::settings::Renderer;

/// One particle as a renderer reads it: x, y and z as floats, then sRGB colour and alpha in a byte each.
///
/// The radius is a 12-bit float, kept in the lowest four bits of each coordinate. That leaves positions good to two
/// parts in a million, and makes a record one aligned 16-byte store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct DrawRecord(pub [u32; 4]);

/// A radius keeps six bits of mantissa and six of exponent, counted from 2⁻³².
const RADIUS_SHIFT: u32 = 17;
const RADIUS_BIAS: u32 = (127 - 32) << 23;

impl DrawRecord {
    /// `color` is sRGB. It is from 0 to 1, and `alpha` is on the picture's [`OpacityScale`].
    pub fn new(position: [f32; 3], radius: f32, color: [f32; 3], alpha: u8) -> Self {
        let style = Self::style(2.0 * f64::from(radius), alpha);
        let [x, y, z] = [0, 1, 2].map(|axis| position[axis].to_bits() & !15 | style >> (4 * axis) & 15);
        let [red, green, blue] = color.map(|channel| (channel * 255.0 + 0.5) as u8);
        Self([x, y, z, u32::from_le_bytes([red, green, blue, alpha])])
    }

    /// The position and the radius, from the first three words. `shaders/particles.wgsl` does the same.
    #[inline(always)]
    pub fn unpack<S: Simd>(simd: S, [x, y, z]: [S::Words; 3]) -> (Vec3<S>, S::Floats) {
        let (low, high) = (simd.word(15), simd.word(!15));
        let position = Vec3 { x: (x & high).as_floats(), y: (y & high).as_floats(), z: (z & high).as_floats() };
        (position, Self::radius(simd, x & low | (y & low).shl(4) | (z & low).shl(8)))
    }

    /// What the particles of one emitter share: the radius in the low 12 bits, and the alpha in the top byte.
    pub(crate) fn style(diameter: f64, alpha: u8) -> u32 {
        let rounded = ((diameter / 2.0) as f32).to_bits() + (1 << (RADIUS_SHIFT - 1));
        (rounded - RADIUS_BIAS) >> RADIUS_SHIFT | u32::from(alpha) << 24
    }

    #[inline(always)]
    pub(crate) fn radius<S: Simd>(simd: S, style: S::Words) -> S::Floats {
        // The shift drops the alpha.
        (style.shl(RADIUS_SHIFT) + simd.word(RADIUS_BIAS)).as_floats()
    }

    #[inline(always)]
    pub(crate) fn pack<S: Simd>(simd: S, position: Vec3<S>, color: Vec3<S>, style: S::Words) -> [S::Words; 4] {
        let (low, high, rgb) = (simd.word(15), simd.word(!15), pack_channels(simd, color * simd.float(255.0)));
        [
            position.x.to_bits() & high | style & low,
            position.y.to_bits() & high | style.shr(4) & low,
            position.z.to_bits() & high | style.shr(8) & low,
            rgb | style & simd.word(0xff << 24),
        ]
    }
}

/// How a picture's records are drawn.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// The factor on every radius. It lets a thinned picture cover about as much as the whole.
    pub widening: f32,
    /// What the records' alpha bytes stand for.
    pub opacities: OpacityScale,
    /// Whether the ground is drawn.
    pub grid: bool,
    pub blend: stridelab_scene::Blend,
    /// How many times bright light is added again, blurred.
    pub glow: f32,
}

/// What to draw from the records.
pub struct Picture<'a> {
    /// Empty, unless the sink asked for [`Destination::CpuMemory`].
    pub records: &'a [DrawRecord],
    /// Indices of records, farthest first.
    pub order: &'a [u32],
    pub style: Style,
    /// If the ground is drawn, and lit.
    pub ground_light: Option<&'a GroundLight>,
    pub view: &'a View,
    /// For a renderer on the CPU.
    pub isa: Isa,
}

/// What a frame is about to draw.
#[derive(Clone, Copy)]
pub struct Request {
    /// How many records it needs room for.
    pub slots: usize,
    pub size: Size,
    pub renderer: Renderer,
    /// Whether the frame reads its records after writing them. They cannot go to [`Destination::Pages`] then.
    pub reads_records: bool,
}

/// Where `extract` writes a frame's records.
pub enum Destination<'a> {
    /// The frame is not drawn. It is extracted into CPU memory and sorted all the same.
    Nowhere,
    /// The simulation's own memory, for the sink to read.
    CpuMemory,
    /// The sink's memory, in pages that are each a multiple of 4,096 records but for the last.
    Pages(Vec<WriteSlice<'a, DrawRecord>>),
}

/// Takes a frame's draw records and their order.
pub trait Sink: Send {
    /// Reserves all the memory that the picture will need.
    fn destination(&mut self, request: Request) -> Result<Destination<'_>, SimError>;

    /// The most particles to draw.
    fn limit(&self) -> usize {
        usize::MAX
    }

    /// Follows each `destination` but [`Destination::Nowhere`], unless the frame failed in between.
    ///
    /// It runs on the simulation's threads, and adds its own stages to `times`.
    fn submit(&mut self, picture: Picture, times: &mut Times) -> Result<(), SimError>;
}

/// Draws nothing.
pub struct NoSink;

impl Sink for NoSink {
    fn destination(&mut self, _request: Request) -> Result<Destination<'_>, SimError> {
        Ok(Destination::Nowhere)
    }

    fn submit(&mut self, _picture: Picture, _times: &mut Times) -> Result<(), SimError> {
        Ok(())
    }
}
