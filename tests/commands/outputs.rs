//! No output destroys an input, another output, or what its path was.

use std::fs::{self, Permissions};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

use crate::workspace::{Workspace, check_refusal, succeed};

const SCENE: &str = "[[emitter]]\nburst = 10";
const RUN: &str = "run scene.toml --frames 2";

fn with_a_scene() -> Workspace {
    let here = Workspace::new();
    here.write("scene.toml", SCENE);
    here
}

#[test]
fn no_link_leads_an_output_onto_an_input() {
    let mut cases = vec![
        ("a.csv", "run scene.toml --frames 1 --record a.csv"),
        ("b.summary.json", "run scene.toml --frames 1 --record b.csv"),
        ("c.json", "run scene.toml --frames 1 --trace c.json"),
        ("d.ply", "run scene.toml --frames 1 --export d.ply"),
        ("e.html", "compare scene.toml --vary layout=aos,soa --out e.html"),
        ("f.html", "experiment test.toml --out f.html"),
    ];
    if cfg!(feature = "gui") {
        cases.extend([("g.png", "render scene.toml --frames 1 --out g.png"), ("h.csv", "scene.toml --record h.csv")]);
    }
    for is_hard in [false, true] {
        let here = with_a_scene();
        let claim = "[[claim]]\nsays = 'it'\ncase = 'soa'\nagainst = 'aos'\nat_least = 1";
        let two = "scene = 'scene.toml'\n[[case]]\nlayout = 'aos'\n[[case]]\nlayout = 'soa'";
        here.write("test.toml", format!("question = 'Why?'\nprediction = 'So.'\n{two}\n{claim}"));
        for (name, line) in &cases {
            let (scene, link) = (here.path("scene.toml"), here.path(name));
            if is_hard { fs::hard_link(scene, link) } else { symlink(scene, link) }.unwrap();
            here.refuses(line, 2, "would overwrite its own input, scene.toml");
            assert_eq!(here.read("scene.toml"), SCENE);
        }
    }
}

#[test]
fn two_outputs_cannot_share_a_file() {
    let here = with_a_scene();
    here.refuses(&format!("{RUN} --record y.csv --trace ./y.summary.json"), 2, "would be the same file");
    symlink("y.csv", here.path("dangling.json")).unwrap();
    here.refuses(&format!("{RUN} --record y.csv --trace dangling.json"), 2, "would be the same file");
    assert!(!here.path("y.csv").exists());
    let printed = fs::File::create(here.path("y.csv")).unwrap();
    check_refusal(
        &here.command(&format!("{RUN} --record y.csv")).stdout(printed).output().unwrap(),
        2,
        "standard output",
    );
}

#[test]
fn a_second_run_cannot_write_into_the_first_ones_recording() {
    let here = with_a_scene();
    let mut first = here.command("run --particles 20k --warmup 0 --frames 4000M --record y.csv").spawn().unwrap();
    here.await_lines("y.csv", 3);
    let second = here.command(&format!("{RUN} --record y.csv")).output().unwrap();
    first.kill().and_then(|()| first.wait()).unwrap();
    check_refusal(&second, 1, "another run is writing it");
    assert_eq!(here.json("report y.csv")["scene"], "fountain");
}

#[test]
fn an_export_keeps_links_pipes_and_modes_and_spares_a_read_only_file() {
    let here = with_a_scene();
    let export = |name: &str| format!("{RUN} --export {name}");
    here.text(&export("plain.ply"));
    let (expected, contents) = (fs::read(here.path("plain.ply")).unwrap(), |name| fs::read(here.path(name)).unwrap());
    for (name, mode) in [("private.ply", 0o600), ("locked.ply", 0o444), ("twin.ply", 0o644)] {
        here.write(name, "earlier".repeat(1000));
        fs::set_permissions(here.path(name), Permissions::from_mode(mode)).unwrap();
    }

    symlink("private.ply", here.path("link.ply")).unwrap();
    here.text(&export("link.ply"));
    assert!(here.path("link.ply").is_symlink() && contents("private.ply") == expected);
    assert_eq!(here.path("private.ply").metadata().unwrap().permissions().mode() & 0o777, 0o600);

    fs::hard_link(here.path("twin.ply"), here.path("hard.ply")).unwrap();
    here.text(&export("hard.ply"));
    assert_eq!(contents("twin.ply"), expected);

    here.refuses(&export("locked.ply"), 1, "read-only");
    assert!(here.read("locked.ply").starts_with("earlier"));

    succeed(&mut here.program("mkfifo", "pipe.ply pipe.csv"));
    let [cloud, rows] =
        ["pipe.ply", "pipe.csv"].map(|name| here.path(name)).map(|path| std::thread::spawn(|| fs::read(path)));
    here.text(&format!("{} --record pipe.csv", export("pipe.ply")));
    assert!(here.path("pipe.ply").metadata().unwrap().file_type().is_fifo());
    assert_eq!(cloud.join().unwrap().unwrap(), expected);
    assert_eq!(String::from_utf8(rows.join().unwrap().unwrap()).unwrap().lines().count(), 3);
}

#[test]
fn an_unwritable_summary_is_found_before_the_run() {
    let here = with_a_scene();
    here.write("y.csv", "earlier");
    fs::create_dir(here.path("y.summary.json")).unwrap();
    here.refuses("run scene.toml --frames 4000M --record y.csv", 1, "cannot write y.summary.json");
    assert_eq!(here.read("y.csv"), "earlier");
}

#[test]
fn a_complete_recording_and_trace_take_the_place_of_older_ones() {
    let here = with_a_scene();
    ["y.csv", "y.summary.json", "t.json"].into_iter().for_each(|name| here.write(name, "earlier"));
    here.text(&format!("{RUN} --record y.csv --trace t.json"));
    assert_eq!([&here.json("report y.csv")["frames"], &here.read_json("y.summary.json")["frames"]], [2, 2]);
    assert!(here.read_json("t.json")["traceEvents"].is_array());
    assert_eq!(fs::read_dir(here.path("")).unwrap().count(), 4);
}
