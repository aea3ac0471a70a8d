use std::ops::Range;

use stridelab_memory::Budget;
use stridelab_scene::{Blend, Scene};
use stridelab_sim::{DrawRecord, OpacityScale, Picture, Size, Style, View};
use stridelab_simd::Isa;

use crate::reference::{self, ReferenceDisc, wrong_pixels};
use crate::{Image, Splatter};

/// In linear light: rounding a speck's centre to a 16th of a pixel can change what it covers of one by 5%.
const TOLERANCE: f32 = 0.06;

/// From 10 m away, where the picture is about 8 m high.
fn view(width: u32, height: u32) -> View {
    let scene = Scene::parse("", "camera = { position = [0, 2, 10], target = [0, 2, 0] }\nemitter = [{ burst = 1 }]");
    View::new(scene.unwrap().camera, Size { width, height })
}

/// Balls whose numbers a draw record holds exactly. Their radii are 2 to these powers of metres.
fn balls(seed: u64, count: usize, half_extent: [f32; 3], powers: Range<i32>) -> Vec<ReferenceDisc> {
    let mut random = fastrand::Rng::with_seed(seed);
    let ball = |_| {
        let [x, y, z] = half_extent.map(|half| ((2.0 * random.f32() - 1.0) * half * 1024.0).round() / 1024.0);
        let radius = (1.0 + f32::from(random.u8(..4)) / 4.0) * 2f32.powi(random.i32(powers.clone()));
        let [red, green, blue, opacity] = [(); 4].map(|()| f32::from(random.u8(..)) / 255.0);
        ReferenceDisc { position: [x, y + 2.0, z], radius, color: [red, green, blue], opacity }
    };
    (0..count).map(ball).collect()
}

struct Job {
    view: View,
    blend: Blend,
    grid: bool,
    glow: f32,
    opacities: OpacityScale,
    balls: Vec<ReferenceDisc>,
}

impl Job {
    fn new(view: View, balls: Vec<ReferenceDisc>) -> Self {
        Self { view, blend: Blend::Alpha, grid: false, glow: 0.0, opacities: OpacityScale::Linear, balls }
    }

    /// The splatter is made for few particles, so that more are drawn in several rounds.
    fn draw(&self, isa: Isa, threads: usize) -> Image {
        let opacities = self.opacities;
        let record =
            |it: &ReferenceDisc| DrawRecord::new(it.position, it.radius, it.color, opacities.byte(it.opacity.into()));
        let records = self.balls.iter().rev().map(record);
        let (records, order) = (Vec::from_iter(records), Vec::from_iter((0..self.balls.len() as u32).rev()));
        let (view, style) =
            (&self.view, Style { widening: 1.0, opacities, grid: self.grid, blend: self.blend, glow: self.glow });
        let picture = Picture { records: &records, order: &order, style, ground_light: None, view, isa };
        let budget = Budget::unlimited();
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let mut image = Image::new(view.size, &budget).unwrap();
            let mut splatter = Splatter::new(view.size, 10_000, &budget).unwrap();
            splatter.draw(&picture, &mut image);
            let estimate = Splatter::bytes(view.size, 10_000, threads, &budget) + Image::bytes(view.size, &budget);
            assert_eq!(budget.used_bytes(), estimate);
            image
        })
    }

    #[track_caller]
    fn check(&self) -> Image {
        let (image, expected) = (self.draw(Isa::best(), 2), reference::draw(&self.view, self.blend, &self.balls));
        assert_eq!(wrong_pixels(&image, &expected, TOLERANCE), 0);
        let empty = reference::draw(&self.view, self.blend, &[]);
        assert!(wrong_pixels(&image, &empty, TOLERANCE) > 0, "nothing shows");
        image
    }
}

/// Specks, discs of a few pixels and of many tiles, and some that pass the camera.
fn mixed() -> Vec<ReferenceDisc> {
    [balls(1, 300, [9.0, 6.0, 11.0], -3..1), balls(2, 25_000, [9.0, 6.0, 3.0], -7..-3)].concat()
}

#[test]
fn discs_of_every_size_match_the_plain_reference_in_both_blends() {
    for blend in [Blend::Alpha, Blend::Additive] {
        Job { blend, ..Job::new(view(331, 203), mixed()) }.check();
    }
}

#[test]
fn every_kernel_and_thread_count_gives_the_same_pixels() {
    for blend in [Blend::Alpha, Blend::Additive] {
        let job = Job { blend, grid: true, glow: 0.5, ..Job::new(view(331, 203), mixed()) };
        let expected = job.draw(Isa::best(), 1);
        for (isa, threads) in Isa::available().flat_map(|isa| [(isa, 2), (isa, 5)]) {
            assert!(job.draw(isa, threads).pixels() == expected.pixels(), "{isa:?} on {threads}");
        }
    }
}

#[test]
fn a_batch_of_discs_that_each_cover_many_tiles_matches_the_reference() {
    // 66 pixels across, so each touches at least six tiles, and a batch has room for four each.
    let large = balls(3, 9000, [4.0, 2.0, 0.0], -1..0).into_iter().map(|ball| ReferenceDisc { radius: 1.0, ..ball });
    Job::new(view(500, 300), large.collect()).check();
}

#[test]
fn a_crowd_on_the_corner_of_four_tiles_matches_the_reference() {
    Job::new(view(128, 64), balls(4, 40_000, [0.0; 3], -4..-3)).check();
}

#[test]
fn a_picture_of_one_pixel_a_thin_one_and_one_of_two_pages_match_the_reference() {
    Job::new(view(1, 1), balls(5, 300, [5.0, 5.0, 1.0], -1..1)).check();
    Job::new(view(1, 16_384), balls(6, 100, [0.1, 4.0, 1.0], -4..-2)).check();
    Job::new(view(16_384, 545), balls(7, 2000, [130.0, 5.0, 1.0], -6..-1)).check();
}

#[test]
fn every_srgb_byte_reads_back() {
    for byte in 0..=255 {
        let ball =
            ReferenceDisc { position: [0.0, 2.0, 0.0], radius: 1.0, color: [f32::from(byte) / 255.0; 3], opacity: 1.0 };
        let image = Job::new(view(21, 21), vec![ball]).draw(Isa::best(), 1);
        assert_eq!(image.rgb().nth(21 * 21 / 2), Some([byte; 3]));
    }
}

#[test]
fn added_light_grows_brighter_and_keeps_its_colour() {
    let ball = ReferenceDisc { position: [0.0, 2.0, 0.0], radius: 1.0, color: [1.0, 0.6, 0.2], opacity: 1.0 };
    let centre = |count| {
        let image = Job { blend: Blend::Additive, ..Job::new(view(21, 21), vec![ball; count]) }.check();
        image.rgb().nth(21 * 21 / 2).unwrap()
    };
    let colors = [1, 4, 16, 1000].map(centre);
    assert!(colors.windows(2).all(|pair| pair[0][0] < pair[1][0]), "{colors:?}");
    assert!(colors.iter().all(|[red, green, blue]| red > green && green > blue && *blue < 200), "{colors:?}");
}

fn linear_reds(image: &Image) -> Vec<f64> {
    image.rgb().map(|[red, ..]| crate::color::linear_from_srgb(f64::from(red) / 255.0)).collect()
}

#[test]
fn a_glow_adds_its_share_of_the_bright_light_evenly_around_it_and_none_of_the_dim() {
    let reds = |shade: f32, glow| {
        let ball = ReferenceDisc { position: [0.0, 2.0, 0.0], radius: 0.8, color: [shade; 3], opacity: 1.0 };
        linear_reds(&Job { glow, ..Job::new(view(256, 256), vec![ball]) }.draw(Isa::best(), 2))
    };
    let (plain, glowing) = (reds(0.7, 0.0), reds(0.7, 0.5));
    let bright: f64 = plain.iter().map(|light| (light - 0.1).max(0.0)).sum();
    let added = glowing.iter().sum::<f64>() - plain.iter().sum::<f64>();
    assert!((added / bright - 0.5).abs() < 0.03, "{added} of {bright}");
    // The disc ends 25 pixels from its centre.
    let around = [[128, 160], [128, 95], [160, 128], [95, 128]].map(|[row, column]| 256 * row + column);
    assert!(around.iter().all(|&at| glowing[at] > 2.0 * plain[at] && glowing[at] == glowing[around[0]]));
    assert_eq!(reds(0.3, 1.0), reds(0.3, 0.0));
}

#[test]
fn a_glow_crosses_from_one_page_to_the_next() {
    // The first page ends at row 512, and the disc at row 500.
    let ball = ReferenceDisc { position: [0.0, -1.0, 0.0], radius: 0.5, color: [1.0; 3], opacity: 1.0 };
    let red = |glow| {
        Job { glow, ..Job::new(view(16_384, 545), vec![ball]) }.draw(Isa::best(), 2).pixels()[520 * 16_384 + 8192]
    };
    assert!(red(1.0) >> 16 > (red(0.0) >> 16) + 10);
}

#[test]
fn many_faint_discs_add_up_as_in_the_reference() {
    for (blend, opacity) in [(Blend::Alpha, 0.0019), (Blend::Additive, 0.0019), (Blend::Alpha, 2e-5)] {
        let ball = ReferenceDisc { position: [0.0, 2.0, 0.0], radius: 1.0, color: [1.0; 3], opacity };
        let opacities = OpacityScale::fitting([0.5, opacity.into()].into_iter());
        Job { blend, opacities, ..Job::new(view(21, 21), vec![ball; (1.0 / opacity) as usize]) }.check();
    }
}

#[test]
fn a_far_disc_shows_however_large_it_is_with_the_same_pixels_on_every_kernel() {
    for (radius, z) in [(4.0, 0.0), (32.0, 0.0), (262_144.0, 6.0), (262_144.0, -1e6)] {
        let ball = ReferenceDisc { position: [0.0, 2.0, z], radius, color: [1.0; 3], opacity: 1.0 };
        let job = Job::new(view(131, 71), vec![ball]);
        let image = job.check();
        assert_eq!(image.rgb().nth(131 * 71 / 2), Some([255; 3]), "{radius}");
        assert!(Isa::available().all(|isa| job.draw(isa, 1).pixels() == image.pixels()), "{radius}");
    }
}

#[test]
fn memory_does_not_grow_with_the_particles_and_a_huge_picture_needs_little_beside_itself() {
    let bytes = |size, particles| Splatter::bytes(size, particles, 2, &Budget::unlimited());
    assert_eq!(bytes(Size::default(), 1_000_000), bytes(Size::default(), 4_000_000_000));
    assert!(bytes(Size { width: 1, height: 1 }, 100) < 1100 << 10);
    assert!(bytes(Size { width: 16_384, height: 16_384 }, 1_000_000) < 160 << 20);
}
