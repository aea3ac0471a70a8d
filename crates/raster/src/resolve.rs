//! Encodes a row of tiles as the picture's sRGB pixels.

use stridelab_scene::Blend;
use stridelab_simd::{Job, MAX_LANES, Simd, Vec3, Words};

use crate::color::{BACKGROUND, encode, roll_off};
use crate::glow::{Glow, Halo};
use crate::ground::{Clearing, Ground};
use crate::tile::{CHANNEL_LEN, ORIGIN, PAIR_LEN, PixelTile, ROW_LEN, TilePage, WIDTH};

pub struct Resolving<'a> {
    pub page: &'a TilePage,
    /// The page's tiles, and whether each has been drawn into. The others hold an older picture.
    pub tiles: &'a [PixelTile],
    pub is_drawn: &'a [bool],
    /// The row of tiles, and its rows of the picture.
    pub row: usize,
    pub pixels: &'a mut [u32],
    pub ground: &'a Ground<'a>,
    pub blend: Blend,
    /// If the picture has any, and room to stretch it.
    pub glow: Option<&'a Glow>,
    pub halo: &'a mut Halo,
    /// For the ground of a tile without particles.
    pub spare: &'a mut PixelTile,
}

impl Job for Resolving<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let mut background = [0; MAX_LANES];
        simd.write(&mut background, encode(simd, Vec3::splat(simd, BACKGROUND)));
        let width = self.page.width;
        for left in (0..width).step_by(WIDTH) {
            let (index, right) = (self.row * self.page.tiles_across() + left / WIDTH, width.min(left + WIDTH));
            let corner = self.page.corner_of(index);
            let tile = if self.is_drawn[index] {
                &self.tiles[index]
            } else if self.glow.is_none() && self.ground.is_absent_from(corner) {
                for row in self.pixels.chunks_exact_mut(width) {
                    row[left..right].fill(background[0]);
                }
                continue;
            } else {
                Clearing { ground: self.ground, tile: self.spare, corner }.run(simd);
                &*self.spare
            };
            if let Some(glow) = self.glow {
                glow.stretch(corner, self.halo);
            }
            let (pairs, halo) = (tile.0[ORIGIN..].as_chunks().0, self.glow.map(|_| &*self.halo));
            for (pair, (light, rows)) in pairs.iter().zip(self.pixels.chunks_mut(2 * width)).enumerate() {
                // The commonest case gets a loop of its own, without a branch.
                let [upper, lower] = match (halo, self.blend) {
                    (None, Blend::Alpha) => encode_pair(simd, light, None, Blend::Alpha),
                    _ => encode_pair(simd, light, halo.map(|halo| (halo, pair)), self.blend),
                };
                for (row, encoded) in rows.chunks_exact_mut(width).zip([&upper, &lower]) {
                    row[left..right].copy_from_slice(&encoded[..right - left]);
                }
            }
        }
    }
}

/// `halo` comes with the number of this pair.
#[inline(always)]
fn encode_pair<S: Simd>(
    simd: S,
    pair: &[u32; PAIR_LEN],
    halo: Option<(&Halo, usize)>,
    blend: Blend,
) -> [[u32; WIDTH]; 2] {
    let mut interleaved = [0; ROW_LEN];
    for index in (0..ROW_LEN).step_by(S::LANES) {
        let light = Vec3 {
            x: simd.read(&pair[index..]).as_floats(),
            y: simd.read(&pair[CHANNEL_LEN + index..]).as_floats(),
            z: simd.read(&pair[2 * CHANNEL_LEN + index..]).as_floats(),
        };
        let light = if let Some((halo, pair)) = halo { light + halo.at(simd, pair, index) } else { light };
        let light = if blend == Blend::Additive { roll_off(simd, light) } else { light };
        simd.write(&mut interleaved[index..], encode(simd, light));
    }
    let mut rows = [[0; WIDTH]; 2];
    for column in 0..WIDTH {
        (rows[0][column], rows[1][column]) = (interleaved[2 * column], interleaved[2 * column + 1]);
    }
    rows
}
