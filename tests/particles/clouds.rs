//! PLY files in the forms that tools write.

use std::sync::Arc;

use glam::DVec3;
use stridelab_memory::Budget;
use stridelab_scene::{Cloud, Loading, Up};
use stridelab_sim::settings::{Particles, Settings};
use stridelab_sim::{Simulation, Size};

use crate::{after, wide};

const XYZ: &str = "property float x\nproperty float y\nproperty float z\n";

fn ply(format: &str, elements: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    [format!("ply\nformat {format} 1.0\n{elements}end_header\n").as_bytes(), body.as_ref()].concat()
}

fn read(file: &[u8]) -> Result<Cloud, String> {
    read_with(file, Up::Y)
}

fn read_with(file: &[u8], up: Up) -> Result<Cloud, String> {
    Cloud::read(
        file,
        file.len() as u64,
        up,
        &mut Loading { budget: &Budget::new(64 << 20), progress: &mut |_, _| true, built_in: &[] },
    )
}

/// Opens `name` in a folder that holds these files.
fn start(name: &str, files: &[(&str, &[u8])], settings: Settings) -> Simulation {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    let scene = crate::open(folder.path().join(name).to_str().unwrap());
    Simulation::new(Arc::new(scene), settings, Size::default(), &Budget::unlimited()).unwrap()
}

#[test]
fn every_form_gives_the_same_points_and_colours() {
    let colors = |kind, names: [&str; 3]| names.map(|name| format!("property {kind} {name}\n")).concat();
    let vertices = |kind| format!("element vertex 2\n{XYZ}{}", colors(kind, ["red", "green", "blue"]));
    let text = "1 2 3 255 0 51\n-1 0 4 0 255 102\n";
    let rows = [([1.0f64, 2.0, 3.0], [255, 0, 51]), ([-1.0, 0.0, 4.0], [0, 255, 102])];
    let binary =
        |encode: fn(f64) -> Vec<u8>| rows.map(|(at, color)| [at.map(encode).concat(), color.into()].concat()).concat();
    let faces = "element face 1\nproperty list uchar int vertex_indices\n";
    let splat = format!("element vertex 2\n{}{XYZ}", colors("float", ["f_dc_0", "f_dc_1", "f_dc_2"]));
    let packed = format!("element vertex 2\n{XYZ}property float rgb\n");
    let clean = ply("ascii", &vertices("uchar"), text);
    let forms = [
        String::from_utf8(clean.clone()).unwrap().replace('\n', "\r\n").into_bytes(),
        ply("ascii", &vertices("uint8"), text.trim_end()),
        ply("ascii", &vertices("uchar").replace(" red", " RED").replace(" x", " X"), text.replace('\n', "\n\n")),
        ply("ascii", &vertices("float"), "1 2 3 1 0 0.2\n-1 0 4 0 1 0.4\n"),
        ply("ascii", &vertices("ushort"), "1 2 3 65535 0 13107\n-1 0 4 0 65535 26214\n"),
        ply("ascii", &vertices("float"), text),
        ply("ascii", &vertices("ushort"), text),
        ply("ascii", &vertices("double"), "1 2 3 65535 0 13107\n-1 0 4 0 65535 26214\n"),
        ply("ascii", &vertices("uchar"), text.replace("255", "255.000")),
        ply("ascii", &(vertices("uchar") + "property int label\n"), text.replace('\n', " 10.000\n")),
        ply("ascii", &(vertices("uchar") + "property float note\n"), text.replace('\n', " 1,#INF\n")),
        [b"PLY\ncomment relev\xe9\n", &clean[4..]].concat(),
        String::from_utf8(clean.clone()).unwrap().replace('\n', "\r").into_bytes(),
        ply(
            "binary_little_endian",
            &format!("element stamp 1\nproperty int64 at\n{}", vertices("uchar").replace("float", "int64")),
            [&[7; 8], &binary(|it| (it as i64).to_le_bytes().into())[..]].concat(),
        ),
        ply("ascii", &(vertices("uchar") + "property bool seen\n"), text.replace('\n', " true\n")),
        ply("ascii", &format!("element vertex 2\n{XYZ}property uint rgba\n"), "1 2 3 4294901811\n-1 0 4 65382\n"),
        ply("ascii", &packed, format!("1 2 3 {:e}\n-1 0 4 {:e}\n", f32::from_bits(0xff_0033), f32::from_bits(0xff66))),
        // As a float, the first colour is a NaN.
        ply(
            "binary_big_endian",
            &packed,
            rows.map(|(at, [red, green, blue])| {
                [at.map(|it| (it as f32).to_be_bytes()).concat(), vec![255, red, green, blue]].concat()
            })
            .concat(),
        ),
        ply(
            "binary_little_endian",
            &vertices("uchar"),
            [binary(|it| (it as f32).to_le_bytes().into()), b"\r\n".into()].concat(),
        ),
        ply("ascii", &splat, "9 -9 -1.0635 1 2 3\n-9 9 -0.3545 -1 0 4\n"),
        ply(
            "ascii",
            &format!("{}element face 0\nelement camera 1\nproperty float f\n", vertices("uchar")),
            format!("{text}5"),
        ),
        ply("ascii", &format!("element face 0\n{}", vertices("uchar")), text),
        ply("binary_big_endian", &vertices("uchar").replace("float", "double"), binary(|it| it.to_be_bytes().into())),
        ply(
            "binary_little_endian",
            &format!("{faces}{}", vertices("uchar")),
            [&[1, 7, 0, 0, 0], &binary(|it| (it as f32).to_le_bytes().into())[..]].concat(),
        ),
    ];
    let expected = read(&clean).unwrap();
    assert_eq!((expected.facts.min, expected.facts.max), ([-1.0, 0.0, 3.0], [1.0, 2.0, 4.0]));
    assert_eq!(expected.points()[1].color, [0, 255, 102]);
    for form in forms {
        assert_eq!(read(&form).as_ref(), Ok(&expected), "{}", String::from_utf8_lossy(&form));
    }
}

#[test]
fn points_that_are_not_numbers_are_dropped_and_counted() {
    let cloud =
        read(&ply("ascii", &format!("element vertex 4\n{XYZ}"), "nan 0 0\n1 2 3\n0 -1.#INF -inf\n0 0 -nan(ind)\n"))
            .unwrap();
    assert_eq!((cloud.facts.count, cloud.facts.dropped, cloud.facts.min), (1, 3, [1.0, 2.0, 3.0]));
}

#[test]
fn a_file_that_cannot_be_used_says_why() {
    let vertices = |count: u64| format!("element vertex {count}\n{XYZ}");
    let cases = [
        (
            ply("binary_little_endian", &vertices(4_000_000_000), [0; 24]),
            "claims 4000000000 of `vertex`, but only 24 bytes",
        ),
        (
            ply("ascii", &format!("element junk 99999999999999\n{}", vertices(1)), "1 2 3"),
            "claims 99999999999999 of `junk`",
        ),
        (ply("binary_little_endian", &vertices(3_000_000), vec![0; 36_000_000]), "would fit"),
        (ply("binary_little_endian", &vertices(2), [1; 48]), "has 48 bytes, but the header declares 24"),
        (
            ply("binary_little_endian", &(vertices(1) + "element face 1\nproperty list uchar int at\n"), [1; 29]),
            "longer than the header declares",
        ),
        (ply("ascii", &vertices(1), "1 2 3\n4 5 6\n"), "longer than the header declares"),
        (ply("ascii", &vertices(1), "\u{feff}1 2 3\n"), "byte-order mark"),
        (ply("binary_big_endian", &vertices(1), [&[0xef, 0xbb, 0xbf][..], &[1; 12]].concat()), "byte-order mark"),
        (ply("ascii", &vertices(0), ""), "holds no points"),
        (ply("ascii", &vertices(2), "1 2 3\n4,5 5 6\n"), "point 2 of 2 is broken or missing: `4,5` has a comma"),
        (ply("ascii", &vertices(2), "1 2 3 9\n4 5 6 9\n"), "point 1 of 2 is broken or missing: its line does not have"),
        (ply("ascii", "element vertex 1\nproperty uint packed_position\n", "1\n"), "a compressed Gaussian splat"),
        (ply("ascii", "element vertex 1\nproperty quad x\n", "1\n"), "`property quad x` names an unknown type"),
        (ply("ascii", &vertices(2), "1.0 2.0 3.0\n"), "point 2 of 2 is broken or missing"),
        (ply("ascii", &vertices(1), "nan 2 3\n"), "not a finite number"),
        (ply("ascii", "element vertex 1\nproperty float x\n", "1\n"), "x, y and z"),
        (b"solid cube".to_vec(), "no PLY header"),
    ];
    for (file, words) in cases {
        let error = read(&file).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
}

/// A thousand points a millimetre apart, far from the origin.
fn survey() -> Vec<u8> {
    let rows = (0..1000).map(|step| format!("{:.3} 5300000.5 {}\n", 596_700.0 + f64::from(step) / 1000.0, step % 2));
    ply("ascii", &format!("element vertex 1000\n{}", XYZ.replace("float", "double")), String::from_iter(rows))
}

#[test]
fn survey_coordinates_keep_their_detail_in_view_and_at_rest_until_a_swirl() {
    let mut simulation = start("SCAN.PLY", &[("SCAN.PLY", &survey())], Settings::default());
    let (particles, cloud) = (after(&mut simulation, 50), simulation.scene().cloud.clone().unwrap());
    assert_eq!(simulation.counts().visible, 1000);
    for (step, particle) in (0..).zip(&particles) {
        let expected = [596_700.0 + f64::from(step) / 1000.0, 5_300_000.5, f64::from(step % 2)];
        assert!(cloud.restore(wide(particle.position)).distance(expected.into()) < 1e-7);
    }
    simulation.swirl(true);
    assert!(after(&mut simulation, 5).iter().zip(&particles).all(|(now, before)| now.position != before.position));
}

#[test]
fn fewer_particles_thin_a_cloud_evenly() {
    let settings = Settings { particles: Particles(Some(10)), ..Settings::default() };
    let mut simulation = start("a.ply", &[("a.ply", &survey())], settings);
    let cloud = simulation.scene().cloud.clone().unwrap();
    let places = after(&mut simulation, 1)
        .into_iter()
        .map(|it| ((cloud.restore(wide(it.position)).x - 596_700.0) * 1e3).round());
    assert_eq!(Vec::from_iter(places), [0.0, 100.0, 200.0, 300.0, 400.0, 500.0, 600.0, 700.0, 800.0, 900.0]);
}

#[test]
fn an_emitter_takes_a_cloud_beside_its_scene_as_its_shape() {
    let properties = format!("element vertex 2\n{XYZ}property uchar red\nproperty uchar green\nproperty uchar blue\n");
    let cloud = ply("ascii", &properties, "100 0 0 255 0 0\n106 0 0 0 0 255\n");
    let scene =
        b"[[emitter]]\nshape = 'cloud'\nfile = 'two.ply'\nscale = 0.5\nposition = [0, 1, 0]\nspeed = 0\nrate = 60_000";
    let particles = after(&mut start("s.toml", &[("s.toml", scene), ("two.ply", &cloud)], Settings::default()), 1);
    let count = |x, color| particles.iter().filter(|it| it.position == [x, 1.0, 0.0] && it.color == color).count();
    let (red, blue) = (count(-1.5, [1.0, 0.0, 0.0]), count(1.5, [0.0, 0.0, 1.0]));
    assert!(red + blue == 1000 && red.abs_diff(blue) < 120, "{red} {blue}");
}

#[test]
fn a_binary_body_starts_after_its_headers_own_line_ending_even_with_a_line_feed_first() {
    let endings = ["\r", "\n", "\r\n"];
    for (first, others, last) in (0..27).map(|at| (endings[at / 9], endings[at / 3 % 3], endings[at % 3])) {
        let header = ply("binary_little_endian", &format!("element vertex 1\n{}", XYZ.replace("float", "char")), "");
        let header = String::from_utf8(header).unwrap();
        let header = format!("ply{first}{}{last}", header[3..].trim().replace('\n', others));
        assert_eq!(read(&[header.as_bytes(), &[9, 13, 255]].concat()).unwrap().facts.min, [9.0, 13.0, -1.0]);
        // With no other lone CR, a CR and an LF are one line ending.
        if last != "\r" || first == "\r" || others == "\r" {
            assert_eq!(read(&[header.as_bytes(), &[10, 13, 255]].concat()).unwrap().facts.min, [10.0, 13.0, -1.0]);
        }
    }
}

#[test]
fn a_stray_point_moves_neither_the_camera_nor_the_size_of_the_points() {
    let rows = String::from_iter((0..1000).map(|at| format!("{} {} {}\n", at % 10, at / 10 % 10, at / 100)));
    let [clean, strayed] = ["5 5 5", "9000 0 1e38"].map(|last| {
        let file = ply("ascii", &format!("element vertex 1001\n{XYZ}"), format!("{rows}{last}\n"));
        let mut simulation = start("a.ply", &[("a.ply", &file)], Settings::default());
        assert_eq!(after(&mut simulation, 2).len(), 1001);
        simulation.scene().clone()
    });
    assert_eq!((strayed.camera, strayed.emitters[0].size), (clean.camera, clean.emitters[0].size));
    assert_eq!(strayed.cloud.as_ref().unwrap().facts.max[0], 9000.0);
}

#[test]
fn the_chosen_axis_points_up_without_a_mirror_and_an_export_turns_it_back() {
    let corners = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z];
    let file = ply("ascii", &format!("element vertex 4\n{XYZ}"), "0 0 0\n1 0 0\n0 1 0\n0 0 1\n");
    for (name, axis, sign) in
        [("x", 0, 1.0), ("Y", 1, 1.0), ("+z", 2, 1.0), ("-x", 0, -1.0), ("-y", 1, -1.0), ("-z", 2, -1.0)]
    {
        let cloud = read_with(&file, name.parse().unwrap()).unwrap();
        let places: Vec<DVec3> = cloud.points().iter().map(|point| wide(point.position)).collect();
        let edges = [1, 2, 3].map(|corner| (places[corner] - places[0]).normalize());
        assert_eq!((edges[axis], edges[0].cross(edges[1])), (DVec3::Y * sign, edges[2]), "{name}");
        assert!(places.iter().map(|&place| cloud.restore(place)).eq(corners));
    }
    let scene = b"[[emitter]]\nshape = 'cloud'\nfile = 'a.ply'\nup = 'z'\nspeed = 0\nburst = 4";
    let particles = after(&mut start("s.toml", &[("s.toml", scene), ("a.ply", &file)], Settings::default()), 1);
    assert_eq!(particles[3].position, [-0.5, 0.5, 0.5]);
}

#[test]
fn a_splat_is_drawn_with_its_opacity() {
    let properties = ["f_dc_0", "f_dc_1", "f_dc_2", "opacity"].map(|name| format!("property float {name}\n")).concat();
    let expected = [1.0, 0.6, 0.03, 0.0001, 0.0];
    let rows = "0 0 0 0 0 0 30\n1 0 0 0 0 0 0.405\n0 1 0 0 0 0 -3.476\n1 1 0 0 0 0 -9.21\n0 0 1 0 0 0 -30\n";
    let file = ply("ascii", &format!("element vertex 5\n{XYZ}{properties}"), rows);
    let mut simulation = start("a.ply", &[("a.ply", &file)], Settings::default());
    after(&mut simulation, 1);
    let found = crate::looks::opacities(&mut simulation);
    assert!(found.iter().zip(expected).all(|(found, it)| (found - it).abs() <= 0.09 * it), "{found:?}");
}
