//! Draws overlapping particles, and holds the picture against one that the CPU blends from back to front.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use glam::Vec3;
use stridelab_memory::Budget;
use stridelab_scene::Scene;
use stridelab_sim::{Particle, Simulation, Sink, Size, View};

use super::scene_pass::BACKGROUND;
use super::{Gpu, Image, Offscreen};

const SCENE: &str = "warmup = 0\ngrid = false\ncamera = { position = [0, 0, 14], target = [0, 0, 0] }
    emitter = [
        { shape = 'box', position = [0, 0, 0], extent = 8, burst = 99, speed = 0, size = 2, color = ['#f02020', '#20f020'] },
        { shape = 'box', position = [0, 0, 0], extent = 8, burst = 99, speed = 0, size = 2, color = ['#2020f0', '#f0f0f0'] },
    ]";
const RADIUS: f32 = 1.0;
const SIZE: Size = Size { width: 96, height: 96 };
/// In linear light. Half floats, and corners that snap to a grid, account for less.
const TOLERANCE: f32 = 0.04;

pub struct OrderCheck {
    pub wrong_pixels: usize,
    /// `None` if the adapter's timestamps are missing or unusable.
    pub gpu_time: Option<Duration>,
}

pub fn check_order(gpu: &Gpu) -> Result<OrderCheck, Box<dyn Error>> {
    check_against(gpu, |_| {})
}

/// `change` may spoil the CPU's order.
pub(super) fn check_against(gpu: &Gpu, change: impl FnOnce(&mut [Particle])) -> Result<OrderCheck, Box<dyn Error>> {
    let (scene, budget) = (Arc::new(Scene::parse("check", SCENE)?), Budget::unlimited());
    let mut simulation = Simulation::new(scene, Default::default(), SIZE, &budget)?;
    let mut offscreen = Offscreen::new(gpu, SIZE, &budget)?;
    let gpu_time = simulation.frame(&mut offscreen).and_then(|_| offscreen.wait())?;
    let image = offscreen.read(wgpu::TextureFormat::Rgba8Unorm)?.ok_or("nothing was drawn")?;
    let (view, mut particles) = (&simulation.view(), Vec::from_iter(simulation.store().iter().map(|(_, it)| it)));
    particles.sort_by(|a, b| depth(view, b).total_cmp(&depth(view, a)));
    change(&mut particles);
    Ok(OrderCheck { wrong_pixels: wrong_pixels(&image, view, &particles), gpu_time })
}

fn depth(view: &View, particle: &Particle) -> f32 {
    (Vec3::from(particle.position) - Vec3::from(view.eye)).dot(view.forward.into())
}

fn linear(color: [f32; 3]) -> Vec3 {
    color.map(|it| if it <= 0.04045 { it / 12.92 } else { ((it + 0.055) / 1.055).powf(2.4) }).into()
}

/// By the rules of `shaders/particles.wgsl`.
fn wrong_pixels(image: &Image, view: &View, back_to_front: &[Particle]) -> usize {
    let blend = |[x, y]: [f32; 2]| {
        let background = [BACKGROUND.r, BACKGROUND.g, BACKGROUND.b].map(|it| it as f32).into();
        back_to_front.iter().fold(background, |behind: Vec3, particle| {
            let Some([centre_x, centre_y]) = view.project(particle.position) else { return behind };
            let radius = RADIUS * SIZE.height as f32 / 2.0 / (view.slopes[1] * depth(view, particle));
            let out = (((x - centre_x).powi(2) + (y - centre_y).powi(2)) / (radius * radius)).min(1.0);
            behind.lerp(linear(particle.color), 1.0 - out * out * (3.0 - 2.0 * out))
        })
    };
    let is_wrong = |&(pixel, index): &(&[u8; 3], u32)| {
        let expected = blend([index % SIZE.width, index / SIZE.width].map(|it| it as f32 + 0.5));
        !linear(pixel.map(|it| f32::from(it) / 255.0)).abs_diff_eq(expected, TOLERANCE)
    };
    image.pixels.iter().zip(0..).filter(is_wrong).count()
}
