//! Bright light bleeds into its surroundings, as in `shaders/glow.wgsl`.
//!
//! The bright part of each block of pixels makes a small picture, which is halved several times. On the way back up the
//! levels are added, so the blur has a tight core and a wide skirt.

use glam::Vec4;
use rayon::prelude::*;
use stridelab_memory::{Budget, Buffer, MemoryError};
use stridelab_sim::Size;
use stridelab_simd::{Job, Simd, Vec3, Words};

use crate::tile::{CHANNEL_LEN, HEIGHT, ORIGIN, PAIR_LEN, PixelTile, ROW_LEN, ROWS, TilePage, WIDTH};

/// In linear light. The background and the ground are darker, so a tile without particles has nothing to add.
const THRESHOLD: f32 = 0.1;
/// Brighter light glows no more, or one dense burst would flood the picture.
const BRIGHTEST: f32 = 12.0;
const LEAST_BLOCK: u32 = 4;
/// A larger picture has larger blocks, which keeps the glow's look and bounds its memory.
const MAX_BLOCKS: u64 = 160_000;
/// Halving ends at a level of at most this many rows.
const COARSEST_ROWS: u32 = 12;
const ROWS_PER_TASK: usize = 16;

/// The sizes of the small pictures.
pub struct Pyramid {
    /// The side of the square of pixels that becomes one of the first level's.
    pub block: u32,
    /// At least two.
    pub levels: Vec<Size>,
}

impl Pyramid {
    pub fn new(size: Size) -> Self {
        let shrunk =
            |size: Size, factor| Size { width: size.width.div_ceil(factor), height: size.height.div_ceil(factor) };
        let mut block = LEAST_BLOCK;
        while shrunk(size, block).pixels() > MAX_BLOCKS && block < HEIGHT as u32 {
            block *= 2;
        }
        let mut levels = vec![shrunk(size, block), shrunk(size, 2 * block)];
        while let Some(&last) = levels.last().filter(|last| last.height > COARSEST_ROWS) {
            levels.push(shrunk(last, 2));
        }
        Self { block, levels }
    }

    /// The factor on the sum of the levels. The first is too blocky to be among them.
    pub fn weight(&self, glow: f32) -> f32 {
        glow / (self.levels.len() - 1) as f32
    }

    pub fn pixels(&self) -> usize {
        self.levels.iter().map(|level| level.pixels() as usize).sum()
    }
}

struct Level<'a> {
    width: usize,
    pixels: &'a mut [Vec4],
}

impl Level<'_> {
    /// Past an edge it gives the nearest row.
    fn row(&self, row: isize) -> &[Vec4] {
        &self.pixels[row.clamp(0, (self.pixels.len() / self.width - 1) as isize) as usize * self.width..][..self.width]
    }

    /// `fill` gets each row's number, the row, and room for its own use.
    fn fill_rows(&mut self, fill: impl Fn(isize, &mut [Vec4], &mut Vec<Vec4>) + Sync) {
        let rows = self.pixels.par_chunks_mut(self.width).enumerate().with_min_len(ROWS_PER_TASK);
        rows.for_each_init(Vec::new, |scratch, (number, row)| fill(number as isize, row, scratch));
    }

    fn halve(&mut self, finer: &Level) {
        let weigh = |[a, b, c, d]: [Vec4; 4]| (a + d + (b + c) * 3.0) * 0.125;
        self.fill_rows(|number, row, mixed| {
            let rows = [-1, 0, 1, 2].map(|offset| finer.row(2 * number + offset));
            padded(mixed, (0..finer.width).map(|column| weigh(rows.map(|row| row[column]))));
            row.iter_mut().zip(mixed.array_windows().step_by(2)).for_each(|(pixel, &four)| *pixel = weigh(four));
        });
    }

    /// Each pixel becomes `keep` times itself, and `weight` times `coarser` at its place.
    fn add_doubled(&mut self, keep: f32, coarser: &Level, weight: f32) {
        self.fill_rows(|number, row, mixed| {
            let (near, far) = (coarser.row(number / 2), coarser.row(number / 2 + number % 2 * 2 - 1));
            padded(mixed, near.iter().zip(far).map(|(&near, &far)| (near * 3.0 + far) * (weight / 16.0)));
            for (pixels, &[left, middle, right]) in row.chunks_mut(2).zip(mixed.array_windows()) {
                pixels
                    .iter_mut()
                    .zip([left, right])
                    .for_each(|(pixel, far)| *pixel = *pixel * keep + middle * 3.0 + far);
            }
        });
    }
}

/// Fills `row` with the pixels, and repeats the first once and the last twice.
fn padded(row: &mut Vec<Vec4>, pixels: impl Iterator<Item = Vec4>) {
    row.clear();
    row.extend([Vec4::ZERO].into_iter().chain(pixels));
    row[0] = row[1];
    row.extend([row[row.len() - 1]; 2]);
}

pub(crate) struct Glow {
    pyramid: Pyramid,
    /// Level after level.
    pixels: Buffer<Vec4>,
}

impl Glow {
    pub fn new(size: Size, budget: &Budget) -> Result<Self, MemoryError> {
        let pyramid = Pyramid::new(size);
        let mut pixels = Buffer::new(pyramid.pixels(), budget);
        pixels.grow(pyramid.pixels()).map(|()| Self { pyramid, pixels })
    }

    pub fn bytes(size: Size, budget: &Budget) -> usize {
        let len = Pyramid::new(size).pixels();
        Buffer::<Vec4>::peak_bytes(len, len, budget)
    }

    /// For each row of a page's tiles, the job that puts its bright light into the first level.
    pub fn gatherings<'a>(
        &'a mut self,
        page: &'a TilePage,
        tiles: &'a [PixelTile],
        is_drawn: &'a [bool],
    ) -> impl Iterator<Item = Gathering<'a>> {
        let (block, width, across) =
            (self.pyramid.block as usize, self.pyramid.levels[0].width as usize, page.tiles_across());
        let blocks = &mut self.pixels[page.rows.start / block * width..page.rows.end.div_ceil(block) * width];
        let rows = blocks.chunks_mut(HEIGHT / block * width).zip(tiles.chunks(across).zip(is_drawn.chunks(across)));
        rows.map(move |(blocks, (tiles, is_drawn))| Gathering { tiles, is_drawn, block, width, blocks })
    }

    /// Turns the first level from the bright light into the glow.
    pub fn blur(&mut self, glow: f32) {
        let mut rest = &mut self.pixels[..];
        let mut levels = Vec::from_iter(self.pyramid.levels.iter().map(|size| Level {
            width: size.width as usize,
            pixels: rest.split_off_mut(..size.pixels() as usize).expect("it was made for these levels"),
        }));
        for finer in 0..levels.len() - 1 {
            let [finer, coarser, ..] = &mut levels[finer..] else { unreachable!() };
            coarser.halve(finer);
        }
        for number in (0..levels.len() - 1).rev() {
            let [finer, coarser, ..] = &mut levels[number..] else { unreachable!() };
            let (keep, weight) = if number == 0 { (0.0, self.pyramid.weight(glow)) } else { (1.0, 1.0) };
            finer.add_doubled(keep, coarser, weight);
        }
    }

    /// Stretches the glow across the tile that has this top left pixel.
    #[inline(always)]
    pub fn stretch(&self, [left, top]: [f32; 2], halo: &mut Halo) {
        let (Size { width, height }, block) = (self.pyramid.levels[0], self.pyramid.block as usize);
        let (width, shift, per_pixel) = (width as usize, block.ilog2(), 1.0 / block as f32);
        halo.block = block;
        for (number, channels) in halo.rows[..HEIGHT / block + 2].iter_mut().enumerate() {
            let row = ((top as usize >> shift) + number).clamp(1, height as usize) - 1;
            let row = &self.pixels[row * width..][..width];
            // Both pixels of a pair of columns lie between the same two blocks' centres.
            for column in (0..WIDTH).step_by(2) {
                let past_centre = left as usize + column + block / 2;
                let [from, to] = [0, 1].map(|next| row[((past_centre >> shift) + next).clamp(1, width) - 1]);
                let step = (to - from) * per_pixel;
                let first = from + step * ((past_centre & (block - 1)) as f32 + 0.5);
                let second = first + step;
                for (channel, floats) in channels.iter_mut().enumerate() {
                    let pixels = [first[channel], first[channel], second[channel], second[channel]];
                    floats[2 * column..][..4].copy_from_slice(&pixels.map(f32::to_bits));
                }
            }
        }
    }
}

/// The rows of the glow around one tile, each stretched to its width and laid out as a pair of its rows is.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Halo {
    rows: [[[u32; ROW_LEN]; 3]; HEIGHT / LEAST_BLOCK as usize + 2],
    block: usize,
    _padding: [u8; 64 - size_of::<usize>()],
}

impl Halo {
    /// The light to add from `index` on, in this pair of the tile's rows.
    #[inline(always)]
    pub fn at<S: Simd>(&self, simd: S, pair: usize, index: usize) -> Vec3<S> {
        let past_centre = 2 * pair + self.block / 2;
        let (row, rows_past) =
            (past_centre >> self.block.trailing_zeros(), (past_centre & (self.block - 1)) as f32 + 0.5);
        let share =
            (simd.read(&ROWS[index..]).as_floats() + simd.float(rows_past)) * simd.float(1.0 / self.block as f32);
        let (above, below) = (self.read(simd, row, index), self.read(simd, row + 1, index));
        above + (below - above) * share
    }

    #[inline(always)]
    fn read<S: Simd>(&self, simd: S, row: usize, index: usize) -> Vec3<S> {
        let [red, green, blue] = &self.rows[row];
        let (x, y, z) = (simd.read(&red[index..]), simd.read(&green[index..]), simd.read(&blue[index..]));
        Vec3 { x: x.as_floats(), y: y.as_floats(), z: z.as_floats() }
    }
}

pub(crate) struct Gathering<'a> {
    /// One row of tiles.
    tiles: &'a [PixelTile],
    is_drawn: &'a [bool],
    block: usize,
    /// The rows of the first level that it covers, and their width.
    blocks: &'a mut [Vec4],
    width: usize,
}

impl Job for Gathering<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, _: S) {
        let Self { tiles, is_drawn, block, blocks, width } = self;
        for (row, blocks) in blocks.chunks_mut(width).enumerate() {
            for ((blocks, tile), &is_drawn) in blocks.chunks_mut(WIDTH / block).zip(tiles).zip(is_drawn) {
                if !is_drawn {
                    blocks.fill(Vec4::ZERO);
                    continue;
                }
                let pairs: &[f32] =
                    bytemuck::cast_slice(&tile.0[ORIGIN + row * block / 2 * PAIR_LEN..][..block / 2 * PAIR_LEN]);
                for (column, bright) in blocks.iter_mut().enumerate() {
                    let mut sums = [Vec4::ZERO; 3];
                    for pair in pairs.as_chunks::<PAIR_LEN>().0 {
                        for (channel, sum) in sums.iter_mut().enumerate() {
                            for &four in pair[channel * CHANNEL_LEN + 2 * block * column..][..2 * block].as_chunks().0 {
                                *sum += Vec4::from_array(four);
                            }
                        }
                    }
                    let sums = glam::Mat4::from_cols(sums[0], sums[1], sums[2], Vec4::ZERO).transpose();
                    let light =
                        (sums.x_axis + sums.y_axis + (sums.z_axis + sums.w_axis)) * (1.0 / (block * block) as f32);
                    let brightest = light.max_element();
                    *bright = light * ((brightest - THRESHOLD).clamp(0.0, BRIGHTEST) / brightest.max(THRESHOLD));
                }
            }
        }
    }
}
