use std::sync::Arc;

use stridelab_memory::Budget;
use stridelab_scene::Scene;
use stridelab_sim::settings::Settings;
use stridelab_sim::{SimError, Simulation, Sink, Size};
use strum::VariantArray;
use wgpu::TextureFormat::{Rgba8Unorm, Rgba8UnormSrgb};

use crate::render::order_check::check_against;
use crate::render::{Gpu, Image, Offscreen, StagingPath, check_order};

const SIZE: Size = Size { width: 101, height: 101 };

pub fn gpu() -> Gpu {
    Gpu::headless(None).expect("a Vulkan driver is needed; see scripts/test")
}

fn start(gpu: &Gpu, scene: &str) -> (Simulation, Offscreen) {
    let (scene, budget) = (Arc::new(Scene::parse("test", scene).unwrap()), Budget::unlimited());
    (Simulation::new(scene, Settings::default(), SIZE, &budget).unwrap(), Offscreen::new(gpu, SIZE, &budget).unwrap())
}

fn picture(gpu: &Gpu, scene: &str, format: wgpu::TextureFormat) -> Image {
    let (mut simulation, mut offscreen) = start(gpu, scene);
    simulation.frame(&mut offscreen).and_then(|_| offscreen.wait()).unwrap();
    offscreen.read(format).unwrap().unwrap()
}

#[track_caller]
fn check_centre(image: &Image, expected: [u8; 3]) {
    let found = image.pixels[image.pixels.len() / 2];
    assert!(found.iter().zip(expected).all(|(found, expected)| found.abs_diff(expected) <= 1), "{found:?}");
}

/// Far above the grid, looking at the point (0, 100, 0) from this z.
fn looking_from(z: f64, emitters: &str) -> String {
    format!("camera = {{ position = [0, 100, {z}], target = [0, 100, 0] }}\nemitter = [{emitters}]")
}

fn ball(z: f64, size: f64, color: &str) -> String {
    format!("{{ burst = 1, speed = 0, position = [0, 100, {z}], size = {size}, color = '{color}' }},")
}

#[test]
fn the_nearer_particle_is_on_top_from_either_side() {
    let (gpu, balls) = (gpu(), ball(1.0, 2.0, "#ff0000") + &ball(-1.0, 2.0, "#0000ff"));
    check_centre(&picture(&gpu, &looking_from(10.0, &balls), Rgba8Unorm), [255, 0, 0]);
    check_centre(&picture(&gpu, &looking_from(-10.0, &balls), Rgba8Unorm), [0, 0, 255]);
}

#[test]
fn additive_particles_add_their_light_from_either_side() {
    let (gpu, balls) = (gpu(), ball(1.0, 2.0, "#ff0000") + &ball(-1.0, 2.0, "#00ffff"));
    for z in [10.0, -10.0] {
        check_centre(&picture(&gpu, &(looking_from(z, &balls) + "\nblend = 'Additive'"), Rgba8Unorm), [255; 3]);
    }
}

#[test]
fn a_colour_reads_back_on_linear_and_srgb_targets() {
    for format in [Rgba8Unorm, Rgba8UnormSrgb] {
        check_centre(&picture(&gpu(), &looking_from(10.0, &ball(0.0, 2.0, "#55a09e")), format), [0x55, 0xa0, 0x9e]);
    }
}

const CROWD: &str = "[[emitter]]\nburst = 20_000\nposition = [0, 3, 0]\nspread = 180\nspeed = [0, 200]\nsize = 0.4
color = ['#ff0000', '#00ff00']";

#[test]
fn more_particles_than_one_binding_holds_give_the_same_picture_by_every_staging_path() {
    let mut gpu = gpu();
    let whole = picture(&gpu, CROWD, Rgba8Unorm);
    assert!(whole.pixels.iter().filter(|pixel| pixel[0] > 100).count() > 1000);
    gpu.page_records = 4096;
    for &staging in StagingPath::VARIANTS {
        gpu.staging = staging;
        assert!(picture(&gpu, CROWD, Rgba8Unorm).pixels == whole.pixels, "{staging}");
    }

    let (mut simulation, mut offscreen) = start(&gpu, &CROWD.replace("20_000", "30_000"));
    assert!(matches!(simulation.frame(&mut offscreen), Err(SimError::TooManyToDraw(28_672))));
}

#[test]
fn a_draw_limit_thins_only_what_is_drawn() {
    let (mut simulation, mut offscreen) = start(&gpu(), CROWD);
    offscreen.staging.limit = 1000;
    let cost = simulation.frame(&mut offscreen).unwrap();
    assert!((900..=1000).contains(&cost.drawn) && cost.visible == 20_000, "{cost:?}");
}

#[test]
fn a_particle_that_would_fill_the_picture_fades_away() {
    let sky = picture(&gpu(), &looking_from(10.0, &ball(20.0, 1.0, "#ffffff")), Rgba8Unorm);
    assert!(picture(&gpu(), &looking_from(10.0, &ball(9.5, 1.0, "#ffffff")), Rgba8Unorm).pixels == sky.pixels);
}

#[test]
fn a_particle_smaller_than_a_pixel_is_as_bright_wherever_it_falls() {
    let (gpu, linear) = (gpu(), |value: u8| ((f64::from(value) / 255.0 + 0.055) / 1.055).powf(2.4));
    // A pixel is 8.2 cm wide at this distance.
    let lights = [0.0, 0.02, 0.041, 0.06].map(|shift| {
        let speck = format!(
            "{{ burst = 1, speed = 0, position = [{shift}, {}, 0], size = 0.08, color = '#ffffff' }}",
            100.0 + shift
        );
        let image = picture(&gpu, &looking_from(10.0, &speck), Rgba8Unorm);
        image.pixels.iter().map(|pixel| linear(pixel[0]) - linear(image.pixels[0][0])).sum::<f64>()
    });
    assert!(lights.iter().all(|light| (light / lights[0] - 1.0).abs() < 0.07), "{lights:?}");
}

#[test]
fn the_picture_has_the_cpus_order_and_the_check_notices_another() {
    assert_eq!(check_order(&gpu()).unwrap().wrong_pixels, 0);
    assert!(check_against(&gpu(), |particles| particles.reverse()).unwrap().wrong_pixels > 1000);
    assert!(check_against(&gpu(), |particles| particles.swap(100, 197)).unwrap().wrong_pixels > 0);
}
