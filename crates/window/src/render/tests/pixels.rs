use std::sync::Arc;

use stridelab_lab::screen::Screen;
use stridelab_memory::Budget;
use stridelab_raster::Image;
use stridelab_scene::{Blend, Scene};
use stridelab_sim::settings::{Particles, Renderer, Setting, Settings};
use stridelab_sim::{SimError, Simulation, Size};
use strum::VariantArray;
use wgpu::TextureFormat::{Rgba8Unorm, Rgba8UnormSrgb};

use crate::built_in::SCENES;
use crate::render::{Gpu, Offscreen, Resolver, Source, StagingPath, Wanted, read_pass};

const SIZE: Size = Size { width: 101, height: 101 };

type Pixels = Vec<[u8; 3]>;

pub fn gpu() -> Gpu {
    Gpu::headless(Wanted::Any).expect("a Vulkan driver is needed; see scripts/test")
}

fn screen(gpu: &Gpu, format: wgpu::TextureFormat) -> Screen {
    let mut screen = Screen::on_cpu(&Budget::unlimited());
    screen.gpu = Some(Box::new(Offscreen::with_format(gpu, format, &Budget::unlimited())));
    screen
}

fn start(scene: &str) -> Simulation {
    let settings = Settings { renderer: Renderer::Gpu, ..Settings::default() };
    Simulation::new(Arc::new(Scene::parse("test", scene).unwrap()), settings, SIZE, &Budget::unlimited()).unwrap()
}

fn picture(gpu: &Gpu, scene: &str, format: wgpu::TextureFormat) -> Pixels {
    let screen = &mut screen(gpu, format);
    start(scene).frame(screen).unwrap();
    screen.read().unwrap().unwrap().rgb().collect()
}

#[track_caller]
fn check_centre(image: &Pixels, expected: [u8; 3]) {
    let found = image[image.len() / 2];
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
    // Full white rolls off to three quarters of its light.
    let (gpu, balls) = (gpu(), ball(1.0, 2.0, "#ff0000") + &ball(-1.0, 2.0, "#00ffff"));
    for z in [10.0, -10.0] {
        check_centre(&picture(&gpu, &(looking_from(z, &balls) + "\nblend = 'Additive'"), Rgba8Unorm), [225; 3]);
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
    let scenes = [CROWD.to_owned(), format!("{CROWD}\n[light]\ndensity = 0.01")];
    let whole = scenes.each_ref().map(|scene| picture(&gpu, scene, Rgba8Unorm));
    assert!(whole[0].iter().filter(|pixel| pixel[0] > 100).count() > 1000 && whole[0] != whole[1]);
    gpu.page_records = 4096;
    for &staging in StagingPath::VARIANTS {
        gpu.staging = staging;
        assert!(scenes.each_ref().map(|scene| picture(&gpu, scene, Rgba8Unorm)) == whole, "{staging}");
    }

    let outcome = start(&CROWD.replace("20_000", "30_000")).frame(&mut screen(&gpu, Rgba8Unorm));
    assert!(matches!(outcome, Err(SimError::TooManyToDraw(28_672))));
}

#[test]
fn a_draw_limit_thins_only_what_is_drawn() {
    let screen = &mut screen(&gpu(), Rgba8Unorm);
    screen.limit = 1000;
    let cost = start(CROWD).frame(screen).unwrap();
    assert!((900..=1000).contains(&cost.drawn) && cost.visible == 20_000, "{cost:?}");
}

#[test]
fn a_particle_that_reaches_the_camera_fades_away() {
    let sky = picture(&gpu(), &looking_from(10.0, &ball(20.0, 1.0, "#ffffff")), Rgba8Unorm);
    assert!(picture(&gpu(), &looking_from(10.0, &ball(9.5, 1.0, "#ffffff")), Rgba8Unorm) == sky);
}

#[test]
fn a_far_particle_shows_however_large_it_is() {
    let gpu = gpu();
    for (z, size) in [(0.0, 9.0), (0.0, 100.0), (-1e6, 1e6)] {
        check_centre(&picture(&gpu, &looking_from(10.0, &ball(z, size, "#ffffff")), Rgba8Unorm), [255; 3]);
    }
}

#[test]
fn faint_particles_add_up_whether_or_not_the_adapter_blends_full_floats() {
    let mut gpu = gpu();
    assert!(gpu.blends_full_floats, "the tests need an adapter that does");
    for (blends_full_floats, tolerance) in [(true, 1), (false, 12)] {
        gpu.blends_full_floats = blends_full_floats;
        for count in [500, 20_000] {
            let balls = ball(0.0, 0.5, "#ffffff")
                .replace("burst = 1", &format!("burst = {count}, opacity = {}", 1.0 / f64::from(count)));
            let image = picture(&gpu, &looking_from(10.0, &balls), Rgba8Unorm);
            // They hide 1 − 1/e of what is behind them, and that much white is 208 in sRGB.
            let [red, ..] = image[image.len() / 2];
            assert!(red.abs_diff(208) <= tolerance, "{red} from {count}, {blends_full_floats}");
        }
    }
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
        image.iter().map(|pixel| linear(pixel[0]) - linear(image[0][0])).sum::<f64>()
    });
    assert!(lights.iter().all(|light| (light / lights[0] - 1.0).abs() < 0.07), "{lights:?}");
}

/// In steps of an sRGB byte, between the two renderers' pictures of the same particles.
fn differences(screen: &mut Screen, scene: Scene, particles: u64) -> Vec<u8> {
    let settings = Settings { particles: Particles(Some(particles)), ..Settings::default() };
    let size = Size { width: 480, height: 270 };
    let mut simulation = Simulation::new(Arc::new(scene), settings, size, &Budget::unlimited()).unwrap();
    (0..simulation.warmup_left().clamp(1, 300)).for_each(|_| simulation.warm_up_step().unwrap());
    let [cpu, gpu] = [Renderer::Cpu, Renderer::Gpu].map(|renderer| {
        simulation.auto_renderer = renderer;
        assert!(simulation.redraw(screen).unwrap().drawn > 0);
        Vec::from_iter(screen.read().unwrap().unwrap().rgb().flatten())
    });
    cpu.iter().zip(gpu).map(|(cpu, gpu)| cpu.abs_diff(gpu)).collect()
}

#[test]
fn the_renderers_agree_on_every_built_in_scene_in_both_blends() {
    let screen = &mut screen(&gpu(), Rgba8Unorm);
    for (name, blend) in SCENES.iter().flat_map(|it| [(it.name, Blend::Alpha), (it.name, Blend::Additive)]) {
        let differences = differences(screen, Scene { blend, ..Scene::open(name, SCENES).unwrap() }, 10_000);
        let (worst, past_two) = (*differences.iter().max().unwrap(), differences.iter().filter(|&&it| it > 2).count());
        assert!(worst <= 8 && past_two * 100 <= differences.len(), "{name}, {blend:?}: {worst}, {past_two}");
    }
}

#[test]
fn the_cpus_picture_passes_through_the_gpu_unchanged() {
    let (gpu, screen, mut simulation) = (gpu(), &mut Screen::on_cpu(&Budget::unlimited()), start(CROWD));
    simulation.switch(Setting::Renderer(Renderer::Cpu)).and_then(|()| simulation.frame(screen)).unwrap();
    let (drawn, mut shown) = (screen.read().unwrap().unwrap(), Image::new(SIZE, &Budget::unlimited()).unwrap());
    let (source, resolver) = (Source::upload(&gpu, drawn, None), Resolver::new(&gpu, Rgba8Unorm));
    read_pass(&gpu, Rgba8Unorm, &mut shown, |pass| resolver.draw(pass, &source)).unwrap();
    assert!(drawn.rgb().flatten().zip(shown.rgb().flatten()).all(|(drawn, shown)| drawn.abs_diff(shown) <= 1));
    assert!(drawn.rgb().any(|[red, _, blue]| red > 200 && blue < 50));
}
