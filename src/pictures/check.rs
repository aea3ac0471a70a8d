//! Draws overlapping particles, and holds the picture against the plain reference.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use stridelab_lab::screen::Screen;
use stridelab_memory::Budget;
use stridelab_raster::reference::{self, ReferenceDisc};
use stridelab_scene::Scene;
use stridelab_sim::cost::Timer;
use stridelab_sim::settings::Settings;
use stridelab_sim::{Particle, Simulation, Size};

const SCENE: &str = "warmup = 0\ngrid = false\ncamera = { position = [0, 0, 14], target = [0, 0, 0] }
    emitter = [
        { shape = 'box', position = [0, 0, 0], extent = 8, burst = 99, speed = 0, size = 2, color = ['#f02020', '#20f020'] },
        { shape = 'box', position = [0, 0, 0], extent = 8, burst = 99, speed = 0, size = 2, color = ['#2020f0', '#f0f0f0'] },
    ]";
const RADIUS: f32 = 1.0;
const SIZE: Size = Size { width: 96, height: 96 };
/// In linear light. Half floats, and corners that snap to a grid, account for less.
const TOLERANCE: f32 = 0.04;

pub struct PictureCheck {
    pub wrong_pixels: usize,
    /// `None` on the CPU, and where the adapter's timestamps are missing or unusable.
    #[cfg_attr(not(feature = "gui"), expect(dead_code))]
    pub gpu_time: Option<Duration>,
}

/// Draws with the renderer and the kernel of `settings`.
pub fn check_picture(screen: &mut Screen, settings: Settings) -> Result<PictureCheck, Box<dyn Error>> {
    check_against(screen, settings, |_| {})
}

/// `change` may spoil the reference's order.
fn check_against(
    screen: &mut Screen,
    settings: Settings,
    change: impl FnOnce(&mut [ReferenceDisc]),
) -> Result<PictureCheck, Box<dyn Error>> {
    let scene = Arc::new(Scene::parse("check", SCENE)?);
    let mut simulation = Simulation::new(scene.clone(), settings, SIZE, &Budget::unlimited())?;
    let gpu_time = simulation.frame(screen)?.times.get(Timer::GpuDraw);

    let ball = |Particle { position, color, .. }| ReferenceDisc { position, radius: RADIUS, color, opacity: 1.0 };
    let (view, mut balls) = (simulation.view(), Vec::from_iter(simulation.store().iter().map(|(_, it)| ball(it))));
    balls.sort_by(|a, b| view.depth_of(b.position).total_cmp(&view.depth_of(a.position)));
    change(&mut balls);
    let (image, expected) = (screen.read()?.ok_or("nothing was drawn")?, reference::draw(&view, scene.blend, &balls));
    Ok(PictureCheck { wrong_pixels: reference::wrong_pixels(image, &expected, TOLERANCE), gpu_time })
}

#[cfg(test)]
mod tests {
    use stridelab_sim::settings::Renderer;

    use super::*;

    #[test]
    fn each_renderer_matches_the_reference_and_the_check_notices_another_order() {
        for renderer in [Renderer::Cpu].into_iter().chain(cfg!(feature = "gui").then_some(Renderer::Gpu)) {
            let settings = Settings { renderer, ..Settings::default() };
            let screen = &mut crate::pictures::open_screen(&[settings], None, &Budget::unlimited()).unwrap();
            assert_eq!(check_picture(screen, settings).unwrap().wrong_pixels, 0, "{renderer}");
            assert!(check_against(screen, settings, |balls| balls.reverse()).unwrap().wrong_pixels > 1000);
            assert!(check_against(screen, settings, |balls| balls.swap(100, 197)).unwrap().wrong_pixels > 0);
        }
    }
}
