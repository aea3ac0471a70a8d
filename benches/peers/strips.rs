//! The splatter that a user would write: glam, floats for each pixel, and a strip of the picture for each rayon task.

use glam::{Vec2, Vec3, Vec3A};
use rayon::prelude::*;
use stridelab_raster::Image;
use stridelab_sim::View;

use crate::handwritten::with_avx2;
use crate::sorts::Keyed;

const LEAST_RADIUS: f32 = 1.5;
const ENCODED_LEVELS: usize = 4096;

#[derive(Clone, Copy, Default)]
pub struct Splat {
    centre: Vec2,
    radius: f32,
    rgba: [u8; 4],
}

impl Splat {
    #[inline(always)]
    pub fn new(view: &View, position: [f32; 3], radius: f32, rgba: u32) -> Self {
        let offset = Vec3::from(position) - Vec3::from(view.eye);
        let scale = view.focal_length() / offset.dot(view.forward.into());
        let middle = Vec2::new(view.size.width as f32, view.size.height as f32) / 2.0;
        let centre = middle + Vec2::new(offset.dot(view.right.into()), -offset.dot(view.up.into())) * scale;
        Self { centre, radius: radius * scale, rgba: rgba.to_le_bytes() }
    }
}

/// It is handed the ground ready made, and fades nothing near the camera.
pub struct Strips {
    width: usize,
    strip_rows: usize,
    linear: [f32; 256],
    encoded: Vec<u8>,
    ground: Vec<Vec3A>,
    light: Vec<Vec3A>,
    sorted: Vec<Splat>,
    pub pixels: Vec<[u8; 3]>,
}

impl Strips {
    pub fn new(ground: &Image, strips: usize) -> Self {
        let decode = |it: f32| if it <= 0.04045 { it / 12.92 } else { ((it + 0.055) / 1.055).powf(2.4) };
        let encode = |it: f32| if it <= 0.0031308 { it * 12.92 } else { 1.055 * it.powf(1.0 / 2.4) - 0.055 };
        let linear: [f32; 256] = std::array::from_fn(|byte| decode(byte as f32 / 255.0));
        let levels = (0..=ENCODED_LEVELS).map(|level| encode(level as f32 / ENCODED_LEVELS as f32));
        let light = Vec::from_iter(ground.rgb().map(|pixel| Vec3A::from(pixel.map(|it| linear[usize::from(it)]))));
        Self {
            width: ground.size().width as usize,
            strip_rows: (ground.size().height as usize).div_ceil(strips),
            linear,
            encoded: levels.map(|level| (level * 255.0 + 0.5) as u8).collect(),
            ground: light.clone(),
            light,
            sorted: Vec::new(),
            pixels: ground.rgb().collect(),
        }
    }

    /// The splats are gathered once, so that each strip reads them in sequence.
    pub fn draw(&mut self, splats: &[Splat], order: &[Keyed]) {
        let Self { width, strip_rows, linear, encoded, ground, light, sorted, pixels } = self;
        let (width, strip_rows, len) = (*width, *strip_rows, *width * *strip_rows);
        order.par_iter().map(|pair| splats[pair.index as usize]).collect_into_vec(sorted);
        let strips = light.par_chunks_mut(len).zip(ground.par_chunks(len)).zip(pixels.par_chunks_mut(len));
        strips.enumerate().with_max_len(1).for_each(|(strip, ((light, ground), pixels))| {
            light.copy_from_slice(ground);
            with_avx2(
                #[inline(always)]
                || sorted.iter().for_each(|splat| blend(splat, (strip * strip_rows) as f32, width, linear, light)),
            );
            for (pixel, light) in pixels.iter_mut().zip(light) {
                let levels = (*light * ENCODED_LEVELS as f32 + 0.5).to_array();
                *pixel = levels.map(|level| encoded[ENCODED_LEVELS.min(level as u32 as usize)]);
            }
        });
    }
}

#[inline(always)]
fn blend(splat: &Splat, top: f32, width: usize, linear: &[f32; 256], light: &mut [Vec3A]) {
    let (centre, radius) = (splat.centre - Vec2::new(0.5, top + 0.5), splat.radius.max(LEAST_RADIUS));
    let first_row = (centre.y - radius + 1.0) as u32 as usize;
    if centre.y + radius < 0.0 || first_row * width >= light.len() {
        return;
    }
    let columns = (centre.x - radius + 1.0) as u32..(width as u32).min((centre.x + radius + 1.0) as u32);
    let ([red, green, blue, alpha], inverse) = (splat.rgba, 1.0 / (radius * radius));
    let color = Vec3A::from([red, green, blue].map(|it| linear[usize::from(it)]));
    let alpha = f32::from(alpha) / 255.0 * splat.radius * splat.radius * inverse;
    for row in first_row as u32..(centre.y + radius + 1.0) as u32 {
        let Some(pixels) = light.get_mut(row as usize * width..(row as usize + 1) * width) else { return };
        for column in columns.clone() {
            let out = (centre.distance_squared(Vec2::new(column as f32, row as f32)) * inverse).min(1.0);
            let pixel = &mut pixels[column as usize];
            *pixel += (color - *pixel) * (alpha * (1.0 - out * out * (3.0 - 2.0 * out)));
        }
    }
}
