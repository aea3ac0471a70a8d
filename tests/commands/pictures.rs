//! `stridelab render`.

use std::fs::File;
use std::io::BufReader;

use crate::workspace::Workspace;

const RENDER: &str = "render --particles 5k --warmup 60 --size 131x77";

#[test]
fn each_picture_of_a_sequence_is_the_one_that_a_run_of_its_own_gives() {
    let here = Workspace::new();
    here.text(&format!("{RENDER} --frames 5 --every 2 --out f%03d.png"));
    here.text(&format!("{RENDER} --frames 3 --out last.png"));
    let [first, second, last] = ["f000.png", "f001.png", "last.png"].map(|it| std::fs::read(here.path(it)).unwrap());
    assert!(second == last && first != last);
    assert!(here.path("f002.png").exists() && !here.path("f003.png").exists());
    let decoder = png::Decoder::new(BufReader::new(File::open(here.path("last.png")).unwrap()));
    assert_eq!(decoder.read_info().unwrap().info().size(), (131, 77));
}

#[test]
fn no_setting_of_storage_or_compute_changes_a_pixel() {
    let here = Workspace::new();
    let picture = |flags: &str| {
        here.text(&format!(
            "render --particles 30k --warmup 90 --size 401x233 --renderer cpu --frames 2 --out a.png {flags}"
        ));
        std::fs::read(here.path("a.png")).unwrap()
    };
    let expected = picture("");
    for flags in ["--layout aos --threads 3", "--layout soa --kernel scalar", "--passes fused --block-size 16KiB"] {
        assert!(picture(flags) == expected, "{flags}");
    }
    assert!(picture("--sort none") != expected);
}

#[test]
fn turning_circles_the_camera_about_its_target() {
    let here = Workspace::new();
    let picture = |camera: &str, flags: &str| {
        let ball = "{ burst = 1, speed = 0, position = [2, 0, 1], size = 1 }";
        here.write("a.toml", format!("camera = {{ position = {camera}, target = [0, 0, 0] }}\nemitter = [{ball}]"));
        here.text(&format!("render a.toml --size 64x64 --frames 4 --out a.png {flags}"));
        std::fs::read(here.path("a.png")).unwrap()
    };
    let turned = picture("[0, 3, 9]", "--turn -30");
    assert!(turned == picture("[-9, 3, 0]", "") && turned != picture("[0, 3, 9]", ""));
}

#[test]
fn a_loop_plays_at_the_speed_of_the_simulation() {
    let here = Workspace::new();
    here.text(&format!("{RENDER} --frames 12 --every 4 --out a.GIF"));
    let decoder = gif::Decoder::new(File::open(here.path("a.GIF")).unwrap()).unwrap();
    assert_eq!((decoder.width(), decoder.height(), decoder.repeat()), (131, 77, gif::Repeat::Infinite));
    assert_eq!(Vec::from_iter(decoder.into_iter().map(|frame| frame.unwrap().delay)), [7, 6, 7]);
    for (frames, every) in [(60, 1), (60, 2), (30, 7)] {
        here.text(&format!("{RENDER} --frames {frames} --every {every} --out b.gif"));
        let decoder = gif::Decoder::new(File::open(here.path("b.gif")).unwrap()).unwrap();
        let delays = Vec::from_iter(decoder.into_iter().map(|frame| frame.unwrap().delay));
        assert!(delays.iter().sum::<u16>() == frames * 100 / 60 && delays.iter().all(|&it| it >= 2), "{delays:?}");
    }
}

#[test]
fn a_sequence_replaces_an_older_one_whole_or_is_refused() {
    let here = Workspace::new();
    here.text(&format!("{RENDER} --frames 4 --out f%4d.png"));
    let older = std::fs::read(here.path("f0000.png")).unwrap();
    here.refuses(&format!("{RENDER} --frames 2 --seed 9 --out f%04d.png"), 2, "f0002.png to f0003.png");
    assert!(std::fs::read(here.path("f0000.png")).unwrap() == older);
    here.text(&format!("{RENDER} --frames 5 --seed 9 --out f%04d.png"));
    assert!(std::fs::read(here.path("f0000.png")).unwrap() != older);
    assert_eq!(std::fs::read_dir(here.path("")).unwrap().count(), 5);
}

#[cfg(unix)]
#[test]
fn a_missing_temporary_folder_is_named() {
    let here = Workspace::new();
    let output = here.command(&format!("{RENDER} --frames 1 --out a.gif")).env("TMPDIR", here.path("gone")).output();
    crate::workspace::check_refusal(&output.unwrap(), 1, "gone (TMPDIR)");
}

#[test]
fn a_name_that_does_not_suit_the_flags_is_refused() {
    let here = Workspace::new();
    here.refuses("render --frames 9 --every 2 --out a.png", 2, "needs a sequence");
    here.refuses("render --frames 9 --out a%d.gif", 2, "holds all its frames");
    here.refuses("render --frames 1M --out a%d.png", 2, "at most 100000 pictures");
}

#[test]
fn a_loops_encoder_counts_against_the_budget() {
    let (here, render) = (Workspace::new(), "render --particles 100 --warmup 0 --frames 1 --renderer cpu --threads 1");
    // Drawing takes 150 MiB, and the encoder 69 more.
    here.text(&format!("{render} --size 3000x3000 --memory 180MiB --out a.png"));
    here.refuses(&format!("{render} --size 3000x3000 --memory 180MiB --out a.gif"), 2, "9000000 pixels need about");
    assert!(!here.path("a.gif").exists());
}
