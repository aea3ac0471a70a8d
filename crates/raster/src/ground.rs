//! What lies behind the particles: the background, and on it the grid of `shaders/grid.wgsl`.

use stridelab_sim::{GroundLight, NEAR_METRES, Picture, View};
use stridelab_simd::{Floats, Job, Mask, Simd, Vec3, Words};

use crate::color::BACKGROUND;
use crate::tile::{CHANNEL_LEN, COLUMNS, HEIGHT, ORIGIN, PAIR_LEN, PixelTile, ROW_LEN, ROWS, WIDTH};

const REACH_METRES: f32 = GroundLight::REACH_METRES;
const LINE_COLOR: [f32; 3] = [0.05, 0.065, 0.095];
/// How much brighter than a lit ground its lines are.
const LIT_LINES: f32 = 0.3;

/// The rays from the eye through the pixels, scaled to a depth of 1 m.
pub struct Ground<'a> {
    has_grid: bool,
    light: Option<&'a GroundLight>,
    eye: [f32; 3],
    /// Through the top left pixel.
    first_ray: [f32; 3],
    per_column: [f32; 3],
    per_row: [f32; 3],
}

impl<'a> Ground<'a> {
    pub fn new(picture: &Picture<'a>) -> Self {
        let View { eye, right, up, forward, size, .. } = *picture.view;
        let pixel = 1.0 / picture.view.focal_length();
        let (per_column, per_row) = (right.map(|it| it * pixel), up.map(|it| -it * pixel));
        let [left, top] = [size.width, size.height].map(|side| 0.5 - side as f32 / 2.0);
        let first_ray = [0, 1, 2].map(|axis| forward[axis] + left * per_column[axis] + top * per_row[axis]);
        Self { has_grid: picture.style.grid, light: picture.ground_light, eye, first_ray, per_column, per_row }
    }

    /// Whether the tile at this pixel is only background: there is no grid, or its rays all lead away from the ground.
    pub fn is_absent_from(&self, [left, top]: [f32; 2]) -> bool {
        let leads_away =
            |x: f32, y: f32| (self.first_ray[1] + x * self.per_column[1] + y * self.per_row[1]) * self.eye[1] >= 0.0;
        let (right, bottom) = (left + WIDTH as f32, top + HEIGHT as f32);
        !self.has_grid || [left, right].into_iter().all(|x| leads_away(x, top) && leads_away(x, bottom))
    }

    /// The linear light of these pixels.
    #[inline(always)]
    fn light_at<S: Simd>(&self, simd: S, sun: Option<&GroundLight>, x: S::Floats, y: S::Floats) -> Vec3<S> {
        let (background, one) = (Vec3::splat(simd, BACKGROUND), simd.float(1.0));
        let (per_column, per_row) = (Vec3::splat(simd, self.per_column), Vec3::splat(simd, self.per_row));
        let ray = Vec3::splat(simd, self.first_ray) + per_column * x + per_row * y;
        let inverse = one / ray.y;
        let depth = simd.float(-self.eye[1]) * inverse;
        let place = Vec3::splat(simd, self.eye) + ray * depth;
        let distance_squared = place.x * place.x + place.z * place.z;
        let shows = simd.float(NEAR_METRES).lt(depth) & distance_squared.lt(simd.float(REACH_METRES * REACH_METRES));
        if shows.bits() == 0 {
            return background;
        }
        // The derivatives of the place by column and by row, over the depth.
        let (across, down) = (per_column - ray * (per_column.y * inverse), per_row - ray * (per_row.y * inverse));
        let along_z = lines(simd, place.x, (across.x.abs() + down.x.abs()) * depth);
        let along_x = lines(simd, place.z, (across.z.abs() + down.z.abs()) * depth);
        let nearness = one - distance_squared.sqrt() * simd.float(1.0 / REACH_METRES);
        let lines = along_z.at_least(along_x);
        let Some(light) = sun else {
            let cover = shows.select(lines * nearness, simd.float(0.0));
            return background + (Vec3::splat(simd, LINE_COLOR) - background) * cover;
        };
        let added = lit(simd, light, place) * (nearness * nearness * (one + lines * simd.float(LIT_LINES)));
        Vec3::select(shows, background + added, background)
    }
}

#[inline(always)]
fn lit<S: Simd>(simd: S, light: &GroundLight, place: Vec3<S>) -> Vec3<S> {
    let (half, last) = (simd.float(GroundLight::SIDE as f32 / 2.0), simd.float(GroundLight::SIDE as f32 - 1.0));
    let per_metre = simd.float(GroundLight::SIDE as f32 / 2.0 / REACH_METRES);
    let (x, z) = (place.x * per_metre + half, place.z * per_metre + half);
    let (column, row, byte) = (x.to_words_clamped(last), z.to_words_clamped(last), simd.word(255));
    let corners = simd.look_up(&light.squares, row.shl(GroundLight::SIDE.ilog2()) | column);
    let (a, b) = ((corners & byte).to_floats(), (corners.shr(8) & byte).to_floats());
    let (c, d) = ((corners.shr(16) & byte).to_floats(), corners.shr(24).to_floats());
    let (near, far) = (a + (b - a) * (x - column.to_floats()), c + (d - c) * (x - column.to_floats()));
    let (sunlight, shaded) = (near + (far - near) * (z - row.to_floats()), Vec3::splat(simd, light.shaded));
    shaded + (Vec3::splat(simd, light.sunlit) - shaded) * (sunlight * simd.float(1.0 / 255.0))
}

/// The cover of a line at every whole metre. Lines closer together than a few pixels would shimmer, so they fade.
#[inline(always)]
fn lines<S: Simd>(simd: S, metres: S::Floats, metres_per_pixel: S::Floats) -> S::Floats {
    // Floats of this size are whole numbers, so adding it rounds.
    let (zero, one, rounder) = (simd.float(0.0), simd.float(1.0), simd.float(12_582_912.0));
    let pixels_away = (metres + rounder - rounder - metres).abs() / metres_per_pixel.at_least(simd.float(1e-6));
    (one - pixels_away).at_least(zero) * (one - simd.float(3.0) * metres_per_pixel).at_least(zero)
}

/// Fills a tile with the ground.
pub struct Clearing<'a> {
    pub ground: &'a Ground<'a>,
    pub tile: &'a mut PixelTile,
    /// The tile's top left pixel in the picture.
    pub corner: [f32; 2],
}

impl Job for Clearing<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        // Each case gets a loop of its own.
        let ground = self.ground;
        match (ground.is_absent_from(self.corner), ground.light) {
            (true, _) => self.fill(simd, None, None),
            (false, None) => self.fill(simd, Some(ground), None),
            (false, sun) => self.fill(simd, Some(ground), sun),
        }
    }
}

impl Clearing<'_> {
    #[inline(always)]
    fn fill<S: Simd>(self, simd: S, ground: Option<&Ground>, sun: Option<&GroundLight>) {
        let [left, top] = self.corner;
        for (pair, pixels) in self.tile.0[ORIGIN..].as_chunks_mut::<PAIR_LEN>().0[..HEIGHT / 2].iter_mut().enumerate() {
            for index in (0..ROW_LEN).step_by(S::LANES) {
                let x = simd.read(&COLUMNS[index..]).as_floats() + simd.float(left);
                let y = simd.read(&ROWS[index..]).as_floats() + simd.float(top + 2.0 * pair as f32);
                let light = match ground {
                    Some(ground) => ground.light_at(simd, sun, x, y),
                    None => Vec3::splat(simd, BACKGROUND),
                };
                for (channel, light) in [light.x, light.y, light.z].into_iter().enumerate() {
                    simd.write(&mut pixels[channel * CHANNEL_LEN + index..], light.to_bits());
                }
            }
        }
    }
}
