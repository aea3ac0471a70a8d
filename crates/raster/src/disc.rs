//! A particle as a disc on the picture, by the rules of `shaders/particles.wgsl`.

use bytemuck::{Pod, Zeroable};
use stridelab_sim::{DrawRecord, NEAR_METRES, OpacityScale, Picture, View};
use stridelab_simd::{Floats, Mask, Simd, Vec3, Words};

/// A smaller particle is drawn this large and fainter, or it would blink as it passed between pixel centres.
pub const LEAST_RADIUS: f32 = 1.5;
/// A particle is gone once its depth is down to its radius, and starts to fade at twice that, so that one which passes the
/// camera neither fills the picture nor pops. For that, its radius counts as at least the first and at most the second.
pub const FADING_METRES: [f32; 2] = [NEAR_METRES, 1.0];
/// A smaller disc adds no visible light even by the billion, and its arithmetic would become subnormal.
const LEAST_VISIBLE_RADIUS: f32 = 1e-5;

/// Centres and radii are rounded to 2 to this power of places in a pixel.
pub const SUBPIXEL_BITS: u32 = 4;
pub const SUBPIXELS: usize = 1 << SUBPIXEL_BITS;

/// The four words of [`Discs`], for one lane.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Disc {
    x: f32,
    y: f32,
    radius: f32,
    pub rgba: [u8; 4],
}

/// In pixels. Whole coordinates are the centres of pixels.
#[derive(Clone, Copy)]
pub struct Discs<S: Simd> {
    pub x: S::Floats,
    pub y: S::Floats,
    /// The true radius, which may be below [`LEAST_RADIUS`]. Its lowest byte tells how far the disc has faded, from 0 to 255.
    pub radius: S::Floats,
    /// sRGB and alpha, a byte each.
    pub rgba: S::Words,
}

/// The columns or the rows that discs cover: from `first`, and up to but without `end`.
pub struct Extent<S: Simd> {
    pub first: S::Words,
    pub end: S::Words,
}

impl<S: Simd> Extent<S> {
    /// Clipped to `0..len`.
    #[inline(always)]
    pub fn around(simd: S, centre: S::Floats, radius: S::Floats, len: usize) -> Self {
        let (next, len) = (centre + simd.float(1.0), simd.float(len as f32));
        Self { first: (next - radius).to_words_clamped(len), end: (next + radius).to_words_clamped(len) }
    }
}

/// Rounds to whole [`SUBPIXELS`]. Differences of such numbers are exact, so a disc covers a pixel by
/// the same amount from whichever tile, column or lane the distance is measured.
#[inline(always)]
fn snap<S: Simd>(simd: S, pixels: S::Floats) -> S::Floats {
    let rounder = simd.float((3 << (22 - SUBPIXEL_BITS)) as f32);
    pixels + rounder - rounder
}

/// From 0 to 1 as `share` does, with no slope at either end.
#[inline(always)]
fn smoothstep<S: Simd>(simd: S, share: S::Floats) -> S::Floats {
    let share = share.at_least(simd.float(0.0)).at_most(simd.float(1.0));
    share * share * (simd.float(3.0) - share - share)
}

impl<S: Simd> Discs<S> {
    #[inline(always)]
    pub fn read(simd: S, discs: &[Disc]) -> Self {
        let [x, y, radius, rgba] = simd.read_quads(bytemuck::cast_slice(discs), 4);
        Self { x: x.as_floats(), y: y.as_floats(), radius: radius.as_floats(), rgba }
    }

    #[inline(always)]
    pub fn write(self, simd: S, discs: &mut [Disc]) {
        let words = [self.x.to_bits(), self.y.to_bits(), self.radius.to_bits(), self.rgba];
        simd.write_quads(bytemuck::cast_slice_mut(discs), 4, words);
    }

    #[inline(always)]
    pub fn drawn_radius(self, simd: S) -> S::Floats {
        snap(simd, self.radius.at_least(simd.float(LEAST_RADIUS)))
    }

    /// From 0 to 1, for a disc that [can show](Self::can_show).
    #[inline(always)]
    pub fn alpha(self, simd: S, scale: OpacityScale) -> S::Floats {
        let faded = (self.radius.to_bits() & simd.word(255)).to_floats() * simd.float(1.0 / 255.0);
        scale.opacities(simd, self.rgba.shr(24)) * (simd.float(1.0) - faded)
    }

    #[inline(always)]
    pub fn can_show(self, simd: S) -> S::Mask {
        simd.word(1 << 24).le(self.rgba) & simd.float(LEAST_VISIBLE_RADIUS).lt(self.radius)
    }
}

/// Turns draw records into discs.
#[derive(Clone, Copy)]
pub struct Projection {
    view: View,
    /// Pixels per metre at a depth of 1 m.
    focal_length: f32,
    /// The picture's centre.
    middle: [f32; 2],
    widening: f32,
}

impl Projection {
    pub fn new(picture: &Picture) -> Self {
        let (view, widening) = (*picture.view, picture.style.widening);
        let middle = [view.size.width, view.size.height].map(|side| side as f32 / 2.0 - 0.5);
        Self { view, focal_length: view.focal_length(), middle, widening }
    }

    #[inline(always)]
    pub fn discs<S: Simd>(&self, simd: S, records: &[DrawRecord]) -> Discs<S> {
        let View { eye, right, up, forward, .. } = &self.view;
        let [x, y, z, mut rgba] = simd.read_quads(bytemuck::cast_slice(records), 4);
        let (position, radius) = DrawRecord::unpack(simd, [x, y, z]);

        let offset = position - Vec3::splat(simd, *eye);
        let depth = offset.dot(Vec3::splat(simd, *forward));
        let scale = simd.float(self.focal_length) / depth;
        let x = simd.float(self.middle[0]) + offset.dot(Vec3::splat(simd, *right)) * scale;
        let y = simd.float(self.middle[1]) - offset.dot(Vec3::splat(simd, *up)) * scale;
        let radius = radius * simd.float(self.widening);
        let mut pixels = (radius * scale).to_bits() & simd.word(!255);

        // All other discs have not begun to fade.
        if simd.float(2.0 * FADING_METRES[1]).lt(depth).bits() != S::ALL {
            let gone_at = radius.at_least(simd.float(FADING_METRES[0])).at_most(simd.float(FADING_METRES[1]));
            let faded = smoothstep(simd, simd.float(2.0) - depth / gone_at);
            let faded = (faded * simd.float(255.0) + simd.float(0.5)).to_words_clamped(simd.float(255.0));
            pixels = pixels | faded;
            rgba = faded.eq(simd.word(255)).select_words(simd.word(0), rgba);
        }
        Discs { x: snap(simd, x), y: snap(simd, y), radius: pixels.as_floats(), rgba }
    }
}
