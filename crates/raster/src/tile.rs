//! A tile of the picture in linear light, and the grid of tiles that covers a picture.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use stridelab_sim::Size;
use stridelab_simd::MAX_LANES;

pub const WIDTH_BITS: u32 = 6;
pub const HEIGHT_BITS: u32 = 5;
pub const WIDTH: usize = 1 << WIDTH_BITS;
pub const HEIGHT: usize = 1 << HEIGHT_BITS;

/// A speck that touches the tile may reach this many pixels past its edge. It is drawn whole, into a margin.
pub const MARGIN: usize = 2;
/// The floats of one colour channel in a pair of rows, and the same with the margins.
pub const ROW_LEN: usize = 2 * WIDTH;
pub const CHANNEL_LEN: usize = ROW_LEN + 4 * MARGIN;
pub const PAIR_LEN: usize = 3 * CHANNEL_LEN;
/// Where the tile's own top left pixel is.
pub const ORIGIN: usize = MARGIN / 2 * PAIR_LEN + 2 * MARGIN;
/// With room for a vector to run over.
const TILE_LEN: usize = ((HEIGHT / 2 + MARGIN) * PAIR_LEN + MAX_LANES).next_multiple_of(16);

/// The bits of floats, indexed by pair of rows, then channel, then column, then row within the pair.
///
/// With two rows interleaved, eight lanes hold 4 × 2 pixels, so two vectors per channel hold any disc of 3 × 3.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct PixelTile(pub [u32; TILE_LEN]);

/// For each float of a channel, the bits of its column as a float.
pub static COLUMNS: [u32; ROW_LEN] = coordinates(1, usize::MAX);
/// The same for its row within the pair.
pub static ROWS: [u32; ROW_LEN] = coordinates(0, 1);

const fn coordinates(shift: u32, mask: usize) -> [u32; ROW_LEN] {
    let (mut table, mut index) = ([0; ROW_LEN], 0);
    while index < ROW_LEN {
        table[index] = ((index >> shift & mask) as f32).to_bits();
        index += 1;
    }
    table
}

/// A picture with more tiles is drawn in several pages, which bounds the memory for tiles at 115 MiB.
pub const MAX_TILES_PER_PAGE: usize = 4096;

/// Whole rows of tiles that are drawn together. The last column and row may reach past the picture.
#[derive(Clone, Debug)]
pub struct TilePage {
    pub width: usize,
    /// Its rows of the picture.
    pub rows: Range<usize>,
}

impl TilePage {
    /// From the top; the first is the largest.
    pub fn all(size: Size) -> impl Iterator<Item = Self> {
        let (width, height) = (size.width as usize, size.height as usize);
        let rows = (MAX_TILES_PER_PAGE / width.div_ceil(WIDTH)).max(1) * HEIGHT;
        (0..height).step_by(rows).map(move |top| Self { width, rows: top..height.min(top + rows) })
    }

    pub fn tiles_across(&self) -> usize {
        self.width.div_ceil(WIDTH)
    }

    pub fn tiles(&self) -> usize {
        self.tiles_across() * self.rows.len().div_ceil(HEIGHT)
    }

    /// A tile's column and row in the grid.
    pub fn place_of(&self, tile: usize) -> [usize; 2] {
        [tile % self.tiles_across(), tile / self.tiles_across()]
    }

    /// A tile's top left pixel in the picture.
    pub fn corner_of(&self, tile: usize) -> [f32; 2] {
        let [column, row] = self.place_of(tile);
        [(column * WIDTH) as f32, (self.rows.start + row * HEIGHT) as f32]
    }
}
