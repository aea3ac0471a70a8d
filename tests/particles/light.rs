//! Sunlight and shadows, as the draw records and the ground's map have them.

use std::f32::consts::FRAC_PI_2;

use glam::Vec3;
use stridelab_sim::cost::{Stage, Times};
use stridelab_sim::settings::Key;
use stridelab_sim::{
    Destination, DrawRecord, Footprint, GroundLight, Picture, Request, SimError, Simulation, Sink, View,
};
use stridelab_simd::Isa;

use crate::{after, start};

/// The red of a white particle is then its share of sunlight.
const SUN_OVERHEAD: &str = "light = { direction = [0, 1, 0], color = '#ffffff', shadow = '#000000', intensity = 1 }
    camera = { position = [0, 4, 30], target = [0, 3, 0] }\n";
/// 4 m wide, and 5 m up.
const ROOF: &str =
    "[[emitter]]\nshape = 'lattice'\nposition = [0, 5, 0]\nextent = [4, 0.02, 4]\nburst = 40_000\nspeed = 0
    color = '#ffffff'\nsize = 0.03\n";
const ROOF_DEPTH: f32 = 40_000.0 / 16.0 * FRAC_PI_2 * 0.015 * 0.015;
/// Under the roof and beside it, and too faint to cast shadows of their own.
const PROBES: &str = "[[emitter]]\nshape = 'line'\nposition = [0, 2, 0]\nend = [5, 2, 0]\nburst = 4000\nspeed = 0
    color = '#ffffff'\nopacity = 1e-5\n";

#[derive(Default, PartialEq)]
struct Lit {
    /// Sorted, so that their order in storage does not show.
    records: Vec<[u32; 4]>,
    ground: Vec<u32>,
}

impl Sink for Lit {
    fn destination(&mut self, _: Request) -> Result<Destination<'_>, SimError> {
        Ok(Destination::CpuMemory)
    }

    fn submit(&mut self, picture: Picture, _: &mut Times) -> Result<(), SimError> {
        self.records =
            picture.order.iter().map(|&index| picture.records[index as usize]).map(|DrawRecord(words)| words).collect();
        self.records.sort_unstable();
        self.ground = picture.ground_light.map_or(Vec::new(), |ground| ground.squares.clone());
        Ok(())
    }
}

impl Lit {
    fn next_frame(simulation: &mut Simulation) -> Self {
        let mut lit = Self::default();
        simulation.frame(&mut lit).unwrap();
        lit
    }

    fn of(scene: &str) -> Self {
        Self::next_frame(&mut start(scene, ""))
    }

    /// The least and the most sunlight on the particles in some region.
    fn sunlight(&self, is_inside: impl Fn(Vec3) -> bool) -> [f32; 2] {
        let inside = self.records.iter().filter(|&&[x, y, z, _]| is_inside([x, y, z].map(f32::from_bits).into()));
        let reds = inside.map(|&[.., rgba]| rgba & 255);
        [reds.clone().min(), reds.max()].map(|red| red.expect("a particle is there") as f32 / 255.0)
    }

    fn on_the_ground(&self, x: f32, z: f32) -> f32 {
        let square =
            |metres: f32| ((metres / GroundLight::REACH_METRES + 1.0) * GroundLight::SIDE as f32 / 2.0) as usize;
        (self.ground[square(z) * GroundLight::SIDE + square(x)] & 255) as f32 / 255.0
    }
}

#[track_caller]
fn check(found: [f32; 2], optical_depth: f32) {
    let expected = 1.0 / (1.0 + optical_depth / 2.0);
    assert!(found.iter().all(|found| (found - expected).abs() < 0.02), "{found:?}, and not {expected}");
}

#[track_caller]
fn check_roofs_shadow(lit: &Lit) {
    check(lit.sunlight(|it| it.y < 3.0 && it.x < 1.7), ROOF_DEPTH);
    check(lit.sunlight(|it| it.y < 3.0 && it.x > 2.3), 0.0);
    check([lit.on_the_ground(-1.0, 1.0).sqrt(); 2], ROOF_DEPTH);
    assert_eq!(lit.on_the_ground(-1.0, 2.5), 1.0);
}

#[test]
fn particles_shade_what_is_behind_them_and_the_ground_by_as_much_as_they_cover() {
    let lit = Lit::of(&[SUN_OVERHEAD, ROOF, PROBES].concat());
    check_roofs_shadow(&lit);
    check(lit.sunlight(|it| it.y > 4.0 && it.x.abs() < 1.7 && it.z.abs() < 1.7), ROOF_DEPTH / 2.0);
}

#[test]
fn a_stray_far_away_spoils_no_shadow() {
    for place in ["[1e9, 1e9, -1e9]", "[900, 0, 0]", "[0, -900, 0]"] {
        check_roofs_shadow(&Lit::of(&format!(
            "{SUN_OVERHEAD}{ROOF}{PROBES}[[emitter]]\nburst = 1\nspeed = 0\nposition = {place}"
        )));
    }
}

#[test]
fn the_camera_changes_no_shadow_even_where_what_casts_it_is_out_of_view() {
    let mut simulation = start(&[SUN_OVERHEAD, ROOF, PROBES].concat(), "");
    let whole = Lit::next_frame(&mut simulation);
    let camera =
        stridelab_scene::Camera { position: [2.0, 2.0, 3.0].into(), target: [2.0, 2.0, 0.0].into(), fov: 30.0 };
    simulation.set_view(View::new(camera, simulation.view().size));
    let close = Lit::next_frame(&mut simulation);
    assert!((100..4000).contains(&close.records.len()) && close.ground == whole.ground);
    assert!(close.records.iter().all(|record| whole.records.binary_search(record).is_ok()));
}

#[test]
fn a_sphere_shades_the_particles_behind_it_and_the_ground_wherever_it_is() {
    let spheres =
        "collider = [{ kind = 'sphere', position = [1, 4, 0] }, { kind = 'sphere', position = [-10, 3, 5] }]\n";
    let lit = Lit::of(&[SUN_OVERHEAD, spheres, PROBES].concat());
    assert!(lit.sunlight(|it| (0.3..1.7).contains(&it.x))[1] < 0.15);
    check(lit.sunlight(|it| it.x > 2.2), 0.0);
    assert_eq!([(1.0, 0.0), (-10.0, 5.5), (-10.0, 6.5)].map(|(x, z)| lit.on_the_ground(x, z)), [0.0, 0.0, 1.0]);
}

#[test]
fn a_sheet_that_slants_through_many_slices_has_no_bands() {
    let lit = Lit::of(&[&SUN_OVERHEAD.replace("[0, 1, 0]", "[0.3, 1, 0.2]"), ROOF].concat());
    let [least, most] = lit.sunlight(|it| it.x.abs() < 1.6 && it.z.abs() < 1.6);
    assert!(most - least < 0.015 && most < 0.9, "{least} to {most}");
}

#[test]
fn a_shadow_does_not_flicker_while_the_grid_follows_the_particles() {
    let flying =
        [SUN_OVERHEAD, ROOF, PROBES].concat().replace("speed = 0", "speed = 2\nspread = 0\ndirection = [0, 0, -1]");
    let mut simulation = start(&flying, "");
    for _ in 0..90 {
        check(Lit::next_frame(&mut simulation).sunlight(|it| it.y < 3.0 && it.x < 1.7), ROOF_DEPTH);
    }
}

const PLUME: &str = "warmup = 0\n[light]\n[[emitter]]\nrate = 30_001\nlife = [0.1, 0.4]\nspread = 40\nsize = 0.05
    opacity_over_life = [0, 1, 0.1]\n[[collider]]\nkind = 'sphere'\nposition = [0, 2, 0]\nradius = 0.4";

#[test]
fn every_layout_kernel_thread_count_and_deletion_gives_the_same_light() {
    let lit = |words: &str| {
        let mut simulation = start(PLUME, words);
        after(&mut simulation, 15);
        Lit::next_frame(&mut simulation)
    };
    let (expected, kernels) = (lit("threads=1"), Vec::from_iter(Isa::available().map(Isa::kernel)));
    assert!(expected != lit("light=off") && expected.records.len() > 4096);
    for (number, layout) in Key::Layout.choices().into_iter().enumerate() {
        let more = ["deletion=swap", "passes=fused", "deletion=shift block-size=16KiB"][number % 3];
        let words = format!("layout={layout} kernel={} threads={} {more}", kernels[number % kernels.len()], 2 + number);
        assert!(lit(&words) == expected, "{words}");
    }
}

#[test]
fn light_off_is_the_scene_without_a_sun_and_the_light_is_in_the_memory_estimate() {
    let [mut on, mut off, mut sunless] =
        [(PLUME, ""), (PLUME, "light=off"), (&PLUME.replace("[light]", ""), "")].map(|it| start(it.0, it.1));
    let stages = [&mut on, &mut off].map(|it| it.frame(&mut Lit::default()).unwrap().times.get(Stage::Light).is_some());
    after(&mut sunless, 1);
    assert!(stages == [true, false] && Lit::next_frame(&mut off) == Lit::next_frame(&mut sunless));
    after(&mut on, 1);
    assert_eq!(on.checksums().unwrap(), sunless.checksums().unwrap());
    let estimates =
        [&on, &off].map(|it| Footprint::new(it.scene(), &it.settings(), 0, it.budget()).unwrap().bytes() as usize);
    assert_eq!(estimates[0] - estimates[1], on.budget().used_bytes() - sunless.budget().used_bytes());
}

#[test]
fn a_sun_too_bright_for_a_colour_keeps_its_hue() {
    let sun = SUN_OVERHEAD.replace("intensity = 1", "intensity = 3");
    let [painted, lit] = [String::new(), sun].map(|light| {
        let [.., rgba] = Lit::of(&format!("{light}{}", PROBES.replace("#ffffff", "#ff9850"))).records[0];
        rgba.to_le_bytes()
    });
    assert_eq!(lit, painted);
}
