//! Blends discs into one tile, in their order.
//!
//! Lanes first set up several discs at once. Then each disc is drawn alone, with a pixel in each lane. Most discs are
//! *specks*, which have the least radius: they cover 3 × 3 pixels, by amounts that a table holds.

use std::sync::LazyLock;

use bytemuck::Zeroable;
use stridelab_memory::{CACHE_LINE_BYTES, prefetch};
use stridelab_scene::Blend;
use stridelab_sim::OpacityScale;
use stridelab_simd::{Floats, Job, Mask, Simd, Words};

use crate::binning::DiscRun;
use crate::color::LINEAR;
use crate::disc::{Disc, Discs, Extent, LEAST_RADIUS, SUBPIXEL_BITS, SUBPIXELS};
use crate::tile::{CHANNEL_LEN, COLUMNS, HEIGHT, MARGIN, ORIGIN, PAIR_LEN, PixelTile, ROW_LEN, ROWS, WIDTH};

/// How many discs are set up before they are drawn.
const GROUP: usize = 64;
/// A speck's window is four columns of two pairs of rows. This is one channel of one pair.
const WINDOW_LEN: usize = 8;
/// Set in the place of a disc that is no speck.
const LARGE: u32 = 1 << 31;

/// A centre has twice as many places down a pair of rows as across a column.
const COVERS_LEN: usize = 2 * SUBPIXELS * SUBPIXELS * WINDOW_LEN;

/// How much an opaque speck covers of its window, for each place that its centre can have there.
///
/// Each word has the upper halves of two floats, one for each pair of rows. So the table fits the cache beside a tile.
#[repr(align(64))]
struct SpeckCovers([u32; COVERS_LEN + WINDOW_LEN]);

static SPECK_COVERS: LazyLock<SpeckCovers> = LazyLock::new(|| {
    SpeckCovers(std::array::from_fn(|index| {
        let (place, lane) = (index / WINDOW_LEN, index % WINDOW_LEN);
        let [x, y] = [place % SUBPIXELS, place / SUBPIXELS].map(|steps| 0.5 + steps as f32 / SUBPIXELS as f32);
        let [upper, lower] = [0, 1].map(|pair| {
            let (dx, dy) = ((lane / 2) as f32 - x, (2 * pair + lane % 2) as f32 - y);
            let inside = (1.0 - (dx * dx + dy * dy) / (LEAST_RADIUS * LEAST_RADIUS)).max(0.0);
            ((inside * inside * (3.0 - 2.0 * inside)).to_bits() + (1 << 15)) >> 16
        });
        upper << 16 | lower
    }))
});

pub struct Blending<'a, R> {
    pub tile: &'a mut PixelTile,
    /// The tile's top left pixel in the picture.
    pub corner: [f32; 2],
    pub runs: R,
    pub blend: Blend,
    pub opacities: OpacityScale,
}

/// The bits of each disc's constants.
#[derive(Zeroable)]
struct Setup {
    /// For a speck, the index of its window in the tile. For a larger disc, [`LARGE`] and a byte each for its first
    /// column, end column, first pair of rows and end pair.
    place: [u32; GROUP],
    /// For a speck, the index of its covers in the table.
    covers: [u32; GROUP],
    alpha: [u32; GROUP],
    /// The rest is only for larger discs. The centre is from the tile's top left pixel.
    x: [u32; GROUP],
    y: [u32; GROUP],
    radius_squared: [u32; GROUP],
    inverse: [u32; GROUP],
}

impl<'a, R: Iterator<Item = DiscRun<'a>>> Job for Blending<'_, R> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        match self.blend {
            Blend::Alpha => self.blend::<S, false>(simd),
            Blend::Additive => self.blend::<S, true>(simd),
        }
    }
}

impl<'a, R: Iterator<Item = DiscRun<'a>>> Blending<'_, R> {
    #[inline(always)]
    fn blend<S: Simd, const ADDS: bool>(self, simd: S) {
        let (mut setup, linear, covers) = (Setup::zeroed(), &*LINEAR, &*SPECK_COVERS);
        let mut runs = self.runs.peekable();
        while let Some(run) = runs.next() {
            let next = runs.peek().map_or(&[][..], |next| &next.discs[..next.len]);
            for first in (0..run.len).step_by(GROUP) {
                let len = GROUP.min(run.len - first);
                for lane in (0..len).step_by(S::LANES) {
                    setup.fill(simd, lane, Discs::read(simd, &run.discs[first + lane..]), self.corner, self.opacities);
                }
                // Runs are too short for the hardware to foresee.
                let ahead = if first + len < run.len { &run.discs[first + len..run.len] } else { next };
                for disc in ahead[..GROUP.min(ahead.len())].iter().step_by(CACHE_LINE_BYTES / size_of::<Disc>()) {
                    prefetch(disc);
                }
                for (index, disc) in (0..len).zip(&run.discs[first..first + len]) {
                    let brush = Brush::<S, ADDS>::new(simd, disc, setup.alpha[index], linear);
                    let window = setup.place[index] as usize;
                    // No window is as far as `LARGE`, so one test chooses the path and proves the bounds.
                    match window <= self.tile.0.len() - WINDOW_SPAN {
                        true => brush.draw_speck(
                            &mut self.tile.0[window..],
                            &covers.0[setup.covers[index] as usize % COVERS_LEN..],
                        ),
                        false => brush.draw_large(self.tile, &setup, index),
                    }
                }
            }
        }
    }
}

/// How many floats there are from a window's first to its last.
const WINDOW_SPAN: usize = PAIR_LEN + 2 * CHANNEL_LEN + WINDOW_LEN;

impl Setup {
    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S, lane: usize, discs: Discs<S>, [left, top]: [f32; 2], opacities: OpacityScale) {
        let shrunk = (discs.radius * simd.float(1.0 / LEAST_RADIUS)).at_most(simd.float(1.0));
        simd.write(&mut self.alpha[lane..], (discs.alpha(simd, opacities) * shrunk * shrunk).to_bits());

        let (x, y) = (subpixels(simd, discs.x, left), subpixels(simd, discs.y, top));
        let mut place = y.shr(SUBPIXEL_BITS + 1) * simd.word(PAIR_LEN as u32) + x.shr(SUBPIXEL_BITS).shl(1);
        let within = (y & simd.word(2 * SUBPIXELS as u32 - 1)).shl(SUBPIXEL_BITS) | x & simd.word(SUBPIXELS as u32 - 1);
        simd.write(&mut self.covers[lane..], within * simd.word(WINDOW_LEN as u32));

        // A speck from a bin of several tiles may miss this one. As a large disc, it is clipped to nothing.
        let is_near = x.le(simd.word(last_subpixel(WIDTH))) & y.le(simd.word(last_subpixel(HEIGHT)));
        let is_speck = is_near & discs.radius.lt(simd.float(LEAST_RADIUS));
        if is_speck.bits() != S::ALL {
            let (x, y, radius) = (discs.x - simd.float(left), discs.y - simd.float(top), discs.drawn_radius(simd));
            let (columns, rows) = (Extent::around(simd, x, radius, WIDTH), Extent::around(simd, y, radius, HEIGHT));
            let pairs = rows.first.shr(1) | (rows.end + simd.word(1)).shr(1).shl(8);
            place = is_speck.select_words(place, columns.first | columns.end.shl(8) | pairs.shl(16) | simd.word(LARGE));
            simd.write(&mut self.x[lane..], x.to_bits());
            simd.write(&mut self.y[lane..], y.to_bits());
            simd.write(&mut self.radius_squared[lane..], (radius * radius).to_bits());
            simd.write(&mut self.inverse[lane..], (simd.float(1.0) / (radius * radius)).to_bits());
        }
        simd.write(&mut self.place[lane..], place);
    }
}

/// A speck's centre in subpixels, counted so that the whole pixels are its window's first, from the margin's edge.
/// It wraps below zero.
#[inline(always)]
fn subpixels<S: Simd>(simd: S, centre: S::Floats, tile_edge: f32) -> S::Words {
    // The low bits of a float of this size count subpixels.
    let rounder = (3 << (22 - SUBPIXEL_BITS)) as f32;
    (centre + simd.float(rounder + MARGIN as f32 - 0.5 - tile_edge)).to_bits() - simd.word(rounder.to_bits())
}

/// The last of [`subpixels`] at which a speck touches a tile of this width or height.
const fn last_subpixel(len: usize) -> u32 {
    ((len + MARGIN) * SUBPIXELS - 1) as u32
}

/// One disc in every lane.
struct Brush<S: Simd, const ADDS: bool> {
    simd: S,
    alpha: S::Floats,
    color: [S::Floats; 3],
}

impl<S: Simd, const ADDS: bool> Brush<S, ADDS> {
    #[inline(always)]
    fn new(simd: S, disc: &Disc, alpha: u32, linear: &[f32; 256]) -> Self {
        let [red, green, blue, _] = &disc.rgba;
        let color = [
            simd.float(linear[usize::from(*red)]),
            simd.float(linear[usize::from(*green)]),
            simd.float(linear[usize::from(*blue)]),
        ];
        Self { simd, alpha: simd.word(alpha).as_floats(), color }
    }

    #[inline(always)]
    fn draw_speck(&self, window: &mut [u32], covers: &[u32]) {
        let simd = self.simd;
        if S::LANES > WINDOW_LEN {
            // One vector holds both pairs of rows.
            let (covers, is_upper) = (simd.read_eights(covers, 0), simd.iota().le(simd.word(WINDOW_LEN as u32 - 1)));
            let cover =
                is_upper.select_words(covers & simd.word(0xffff << 16), covers.shl(16)).as_floats() * self.alpha;
            for (channel, &color) in self.color.iter().enumerate() {
                let pixels = &mut window[channel * CHANNEL_LEN..];
                let behind = simd.read_eights(pixels, PAIR_LEN).as_floats();
                simd.write_eights(pixels, PAIR_LEN, Self::mix(behind, color, cover));
            }
            return;
        }
        for lane in (0..WINDOW_LEN).step_by(S::LANES) {
            let covers = simd.read(&covers[lane..]);
            self.paint(&mut window[lane..], (covers & simd.word(0xffff << 16)).as_floats() * self.alpha);
            self.paint(&mut window[PAIR_LEN + lane..], covers.shl(16).as_floats() * self.alpha);
        }
    }

    /// The cover is the shader's `alpha (1 - smoothstep(0, 1, d²))`, at a distance of `d` radii.
    #[inline(always)]
    fn draw_large(&self, tile: &mut PixelTile, setup: &Setup, index: usize) {
        let simd = self.simd;
        let [first_column, end_column, first_pair, end_pair] =
            (setup.place[index] ^ LARGE).to_le_bytes().map(usize::from);
        let (x, y) = (simd.word(setup.x[index]).as_floats(), simd.word(setup.y[index]).as_floats());
        let (radius_squared, inverse) = (simd.word(setup.radius_squared[index]), simd.word(setup.inverse[index]));
        let (twice, thrice) = (self.alpha * simd.float(2.0), self.alpha * simd.float(3.0));
        let len = (2 * (end_column - first_column)).next_multiple_of(S::LANES);
        let (first, top) = ((2 * first_column).min(ROW_LEN - len), simd.word(COLUMNS[4 * first_pair]).as_floats() - y);
        for index in (first..first + len).step_by(S::LANES) {
            let dx = simd.read(&COLUMNS[index..]).as_floats() - x;
            let (across, mut dy) = (radius_squared.as_floats() - dx * dx, simd.read(&ROWS[index..]).as_floats() + top);
            for pair in first_pair..end_pair {
                let inside = (across - dy * dy).at_least(simd.float(0.0)) * inverse.as_floats();
                let cover = inside * inside * (thrice - twice * inside);
                self.paint(&mut tile.0[ORIGIN + pair * PAIR_LEN + index..], cover);
                dy = dy + simd.float(2.0);
            }
        }
    }

    /// Where the cover is zero, the pixels keep their bits.
    #[inline(always)]
    fn mix(behind: S::Floats, color: S::Floats, cover: S::Floats) -> S::Words {
        (behind + cover * if ADDS { color } else { color - behind }).to_bits()
    }

    /// Blends one vector of pixels.
    #[inline(always)]
    fn paint(&self, pixels: &mut [u32], cover: S::Floats) {
        let (simd, pixels) = (self.simd, &mut pixels[..2 * CHANNEL_LEN + S::LANES]);
        for (channel, &color) in self.color.iter().enumerate() {
            let pixels = &mut pixels[channel * CHANNEL_LEN..];
            let behind = simd.read(pixels).as_floats();
            simd.write(pixels, Self::mix(behind, color, cover));
        }
    }
}
