//! The plain way to draw, one pixel and one particle at a time. Both renderers are checked against it.

use stridelab_scene::Blend;
use stridelab_sim::View;

use crate::Image;
use crate::color::{BACKGROUND, KNEE, linear_from_srgb};
use crate::disc::{FADING_METRES, LEAST_RADIUS};

/// A particle, as it is to be drawn.
#[derive(Clone, Copy, Debug)]
pub struct ReferenceDisc {
    pub position: [f32; 3],
    /// In metres.
    pub radius: f32,
    /// sRGB, from 0 to 1.
    pub color: [f32; 3],
    pub opacity: f32,
}

fn smoothstep(low: f32, high: f32, value: f32) -> f32 {
    let share = ((value - low) / (high - low)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

fn linear(srgb: f32) -> f32 {
    linear_from_srgb(srgb.into()) as f32
}

/// Each pixel's linear light, without the ground's grid. `balls` are in the order of drawing.
pub fn draw(view: &View, blend: Blend, balls: &[ReferenceDisc]) -> Vec<[f32; 3]> {
    let (width, height) = (view.size.width as usize, view.size.height as usize);
    let mut pixels = vec![BACKGROUND; width * height];
    for ball in balls {
        let (Some([x, y]), depth) = (view.project(ball.position), view.depth_of(ball.position)) else { continue };
        let true_radius = ball.radius * view.focal_length() / depth;
        let gone_at = ball.radius.clamp(FADING_METRES[0], FADING_METRES[1]);
        let presence = smoothstep(gone_at, 2.0 * gone_at, depth);
        let (radius, color) = (true_radius.max(LEAST_RADIUS), ball.color.map(linear));
        let alpha = ball.opacity * presence * (true_radius / radius).powi(2);
        let around = |centre: f32, len: usize| (centre - radius) as usize..len.min((centre + radius + 1.0) as usize);
        for (row, column) in around(y, height).flat_map(|row| around(x, width).map(move |column| (row, column))) {
            let distance = (column as f32 + 0.5 - x).hypot(row as f32 + 0.5 - y);
            let cover = alpha * (1.0 - smoothstep(0.0, 1.0, (distance / radius).powi(2)));
            for (behind, color) in pixels[row * width + column].iter_mut().zip(color) {
                *behind += cover * if blend == Blend::Additive { color } else { color - *behind };
            }
        }
    }
    if blend == Blend::Additive { pixels.into_iter().map(roll_off).collect() } else { pixels }
}

fn roll_off(light: [f32; 3]) -> [f32; 3] {
    let compress = |it: f32| if it <= KNEE { it } else { 1.0 - (1.0 - KNEE).powi(2) / (it + 1.0 - 2.0 * KNEE) };
    let brightest = light.into_iter().fold(0.0, f32::max);
    light.map(|it| (compress(it) + it * compress(brightest) / brightest) / 2.0)
}

/// How many pixels of `image` have a channel that is further than `tolerance` from `expected`, in linear light.
pub fn wrong_pixels(image: &Image, expected: &[[f32; 3]], tolerance: f32) -> usize {
    let differs = |(byte, light): (u8, &f32)| (linear(f32::from(byte) / 255.0) - light).abs() > tolerance;
    image.rgb().zip(expected).filter(|(found, expected)| found.iter().copied().zip(*expected).any(differs)).count()
}
