use serde_json::json;

use crate::workspace::{Workspace, keys, succeed};

const SMALL: &str = "run fountain --particles 5k --warmup 100 --frames 12";

#[test]
fn the_summary_has_its_keys_and_leaves_out_what_did_not_run() {
    let summary = Workspace::new().json(&format!("{SMALL} --kernel scalar --threads 2"));
    assert_eq!(keys(&summary["stages"]), ["spawn", "expire", "age", "move", "extract", "remove", "sort"]);
    assert_eq!(keys(&summary["total"]), ["mean_ms", "p50_ms", "p99_ms", "max_ms"]);
    let facts = ["format", "scene", "warmup", "frames", "dropped", "gpu_draw"].map(|key| summary[key].clone());
    assert_eq!(json!(facts), json!([1, "fountain", 100, 12, 0, null]));
    assert_eq!(json!([summary["settings"]["layout"], summary["settings"]["kernel"]]), json!(["aosoa8", "scalar"]));
    assert!(summary["committed_bytes"].as_u64().unwrap() >= 48 * summary["live"].as_u64().unwrap());
}

#[test]
fn switches_keep_the_checksums_and_are_recorded_at_their_frames() {
    let here = Workspace::new();
    let plain = here.json(SMALL);
    let switches = "--switch 8:passes=fused --switch 3:layout=soa --switch 5:deletion=swap";
    let switched = here.json(&format!("{SMALL} {switches} --record run.csv --trace trace.json"));
    assert_eq!([&plain["checksum"], &plain["draw_checksum"]], [&switched["checksum"], &switched["draw_checksum"]]);
    assert_eq!(here.read_json("run.summary.json"), switched);

    let mut csv = csv::Reader::from_path(here.path("run.csv")).unwrap();
    let rows: Vec<std::collections::HashMap<String, String>> = csv.deserialize().map(Result::unwrap).collect();
    let frames_with = |column: &str, is: fn(&str) -> bool| Vec::from_iter((0..12).filter(|&at| is(&rows[at][column])));
    assert_eq!(frames_with("migrate_ms", |cell| !cell.is_empty()), [3, 5]);
    assert_eq!(frames_with("layout", |cell| cell == "aosoa8"), [0, 1, 2]);
    assert_eq!(frames_with("age_ms", str::is_empty), [8, 9, 10, 11]);

    let trace = here.read_json("trace.json");
    let named = |name: &str| trace["traceEvents"].as_array().unwrap().iter().filter(|it| it["name"] == name).count();
    assert_eq!(["frame", "age", "layout=soa"].map(named), [12, 8, 1]);
}

#[test]
fn no_frame_and_one_frame_are_summarised() {
    let here = Workspace::new();
    let none = here.json("run drift --particles 1k --frames 0 --record none.csv");
    assert_eq!(json!([none["frames"], none["live"], none["total"]]), json!([0, 1000, null]));
    assert_eq!(here.json("report none.csv --out none.html")["frames"], 0);
    here.text("run drift --particles 1k --frames 1 --record one.csv");
    let total = &here.json("report one.csv --out one.html")["total"];
    assert!(total["p50_ms"].is_f64() && total["p50_ms"] == total["max_ms"]);
}

#[test]
fn every_command_says_why_births_were_stopped() {
    let here = Workspace::new();
    here.write("full.toml", "[[emitter]]\nburst = 1000\n[settings]\ncapacity = 900");
    here.write(
        "solid.toml",
        "emitter = [{ burst = 100 }]\ncollider = [{}, { point = [0, -1, 0], normal = [0, -1, 0] }]",
    );
    for (scene, warning) in [("full.toml", "100 births did not fit"), ("solid.toml", "100 births found no room")] {
        let commands = [
            "run --frames 1 --record run.csv",
            "render --frames 1 --renderer cpu --size 8x8 --out a.png",
            "compare --vary layout=aos,soa --cache warm --frames 1 --seconds 0.01",
        ];
        for command in commands {
            let output = here.command(&format!("{command} {scene}")).output().unwrap();
            let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert!(output.status.success() && text.contains(warning), "{command}: {text}");
        }
        assert!(here.json("report run.csv")["warnings"].to_string().contains("colliders: 100"));
    }
}

#[test]
fn an_endless_emitter_loses_no_birth() {
    let here = Workspace::new();
    here.write("endless.toml", "warmup = 0\n[[emitter]]\nrate = 60");
    let summary = here.json("run endless.toml --frames 1500 --threads 1");
    assert_eq!(json!([summary["live"], summary["dropped"], summary["settings"]["capacity"]]), json!([1500, 0, "auto"]));
}

#[test]
fn a_scene_as_people_save_it_runs_the_same() {
    let here = Workspace::new();
    here.write("clean.toml", "[[emitter]]\nrate = 600.0\nlife = [1.0, 2.0]\ncolor = \"#aabbcc\"\n");
    here.write("SAVED.TOML", "\u{feff}[[emitter]]\r\n\r\nrate = 600\r\nlife = [1, 2]\r\ncolor = '#AABBCC'");
    let checksum = |name| here.json(&format!("run {name} --frames 3"))["checksum"].clone();
    assert_eq!(checksum("clean.toml"), checksum("SAVED.TOML"));
}

#[test]
fn info_lists_what_runs_here() {
    let info = Workspace::new().json("info");
    assert_eq!(json!([info["kernels"][0], info["scenes"][0]]), json!(["scalar", "smoke"]));
    assert!(info["bandwidth"][0]["read_bytes_per_second"].as_f64().unwrap() > 0.0);
}

#[test]
fn info_checks_every_kernel_and_the_adapter() {
    let info = Workspace::new().json("info --check");
    let mut expected = info["kernels"].as_array().unwrap().clone();
    expected.push("splatter".into());
    expected.extend(cfg!(feature = "gui").then(|| "drawing".into()));
    let passed = info["checks"].as_array().unwrap().iter().filter(|check| check["passed"] == true);
    assert_eq!(Vec::from_iter(passed.map(|check| check["name"].clone())), expected);
    assert_eq!(info["compilers"][1]["variable"], "CXX");
}

#[cfg(feature = "gui")]
#[test]
fn a_flag_chooses_the_adapter_and_a_summary_names_the_staging_path() {
    let here = Workspace::new();
    let machine = &here.json(&format!("{SMALL} --renderer gpu --adapter 'VULKAN, soft'"))["machine"];
    assert!(
        machine["staging"] == "direct" && machine["name"].as_str().unwrap().contains("direct staging"),
        "{machine}"
    );
    here.refuses(&format!("{SMALL} --draw --adapter abacus"), 2, "(Vulkan, software)");
    here.refuses(&format!("{SMALL} --adapter vulkan"), 2, "--draw");
}

#[cfg(windows)]
#[test]
fn source_code_is_refused_with_the_way_to_measure_it() {
    let here = Workspace::new();
    here.write("a.c", "struct A { int a; };");
    here.refuses("advise a.c --type A", 1, "under WSL, with gcc, clang or rustc");
}

#[test]
fn help_has_examples_and_a_shell_gets_completions() {
    let here = Workspace::new();
    assert!(here.text("--help").contains("Examples:"));
    assert!(here.text("completions bash").contains("--fail-slower"));
}

#[test]
fn no_color_wins_over_forced_colour() {
    let coloured = |no_color| {
        let here = Workspace::new();
        succeed(here.command("--help").env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color)).contains('\x1b')
    };
    assert_eq!(["", "1"].map(coloured), [true, false]);
}

#[test]
fn drawing_is_a_stage_and_needs_no_adapter() {
    let here = Workspace::new();
    let plain = here.json(SMALL);
    assert!(plain["stages"]["draw"].is_null() && plain["settings"]["renderer"] == "auto");
    for flags in ["--draw", "--renderer cpu"] {
        let mut command = here.command(&format!("{SMALL} {flags} --json --record run.csv --trace trace.json"));
        let drawn: serde_json::Value = serde_json::from_str(&succeed(command.env("WGPU_BACKEND", "none"))).unwrap();
        assert!(drawn["stages"]["draw"].is_object() && drawn["stages"]["upload"].is_null(), "{drawn}");
        assert_eq!(json!([drawn["checksum"], drawn["settings"]["renderer"]]), json!([plain["checksum"], "cpu"]));
        assert_eq!(here.json("report run.csv")["stages"]["draw"], drawn["stages"]["draw"]);
        assert!(here.read("trace.json").contains(r#""name":"draw""#) && !drawn.to_string().contains("timestamps"));
    }
}

#[cfg(feature = "gui")]
#[test]
fn the_renderer_can_be_switched_and_compared() {
    let here = Workspace::new();
    here.text(&format!("{SMALL} --size 64x64 --switch 2:renderer=gpu --switch 4:renderer=auto --record run.csv"));
    let mut csv = csv::Reader::from_path(here.path("run.csv")).unwrap();
    for (frame, row) in csv.deserialize::<std::collections::HashMap<String, String>>().map(Result::unwrap).enumerate() {
        let is_on_gpu = (2..4).contains(&frame);
        assert_eq!([row["renderer"] == "gpu", !row["upload_ms"].is_empty()], [is_on_gpu; 2], "frame {frame}");
        assert!(row["drawn"] == row["visible"] && !row["draw_ms"].is_empty());
    }
    let result = here.json("compare --particles 1k --size 64x64 --vary renderer=cpu,gpu --frames 1 --seconds 0.01");
    assert!(result["cases"][1]["stages"]["draw"]["ratio"].is_f64(), "{result}");
}

#[test]
fn an_export_has_the_points_and_colours_that_came_in_and_spares_its_input() {
    let here = Workspace::new();
    let header = |format| {
        let properties =
            "property double x\nproperty double y\nproperty double z\nproperty uchar red\nproperty uchar green";
        format!("ply\nformat {format} 1.0\nelement vertex 2\n{properties}\nproperty uchar blue\nend_header\n")
    };
    here.write("in.ply", header("ascii") + "596700.25 1 2 9 8 7\n596701.5 -3 4 200 100 0\n");
    let facts = json!({ "count": 2, "dropped": 0, "min": [596700.25, -3.0, 2.0], "max": [596701.5, 1.0, 4.0] });
    assert_eq!(here.json("run in.ply --frames 2 --export out.ply")["cloud"], facts);
    let row = |place: [f64; 3], color: [u8; 3]| [place.map(f64::to_le_bytes).as_flattened(), &color, &[0; 12]].concat();
    let body = [row([596700.25, 1.0, 2.0], [9, 8, 7]), row([596701.5, -3.0, 4.0], [200, 100, 0])].concat();
    let file = std::fs::read(here.path("out.ply")).unwrap();
    assert!(file.ends_with(&body), "{}", String::from_utf8_lossy(&file));
    assert_eq!(here.json("run out.ply --frames 0")["cloud"], facts);

    here.write("s.toml", "[[emitter]]\nshape = 'cloud'\nfile = 'in.ply'\nburst = 5");
    for scene in ["in.ply", "s.toml"] {
        here.refuses(&format!("run {scene} --frames 1 --export ./in.ply"), 2, "its own input");
    }
    here.write("none.toml", "[[emitter]]\nburst = 0");
    here.text("run none.toml --frames 1 --export none.ply");
    assert!(here.read("none.ply").contains("element vertex 0"));
}

#[test]
fn a_scene_of_one_burst_is_measured_while_it_lives() {
    let here = Workspace::new();
    here.write("burst.toml", "[[emitter]]\nburst = 5000\nlife = [1, 2]");
    assert_eq!(here.json("run burst.toml --frames 30")["live"], 5000);
}

#[test]
fn up_turns_a_cloud_and_is_refused_for_other_scenes() {
    let here = Workspace::new();
    let properties = "property float x\nproperty float y\nproperty float z";
    here.write("a.ply", format!("ply\nformat ascii 1.0\nelement vertex 2\n{properties}\nend_header\n0 0 0\n1 2 3\n"));
    let [plain, upright, turned] =
        ["", "--up y", "--up -y"].map(|flag| here.json(&format!("run a.ply --frames 1 {flag}")));
    assert!(plain["checksum"] == upright["checksum"] && plain["checksum"] != turned["checksum"]);
    assert_eq!(plain["cloud"], turned["cloud"]);
    here.refuses("run fountain --frames 1 --up z", 2, "--up turns a .ply file");
}

#[test]
fn a_scene_opens_with_its_own_settings_unless_a_flag_says_otherwise_and_a_report_repeats_that() {
    let here = Workspace::new();
    here.write(
        "s.toml",
        "[settings]\nlayout = 'soa'\norder = 'cell'\n[[emitter]]\nburst = 50\n[[force]]\nkind = 'flock'",
    );
    let result = here.json("run s.toml --frames 3 --layout aosoa8 --record run.csv");
    assert_eq!([&result["settings"]["layout"], &result["settings"]["order"]], ["aosoa8", "cell"]);
    assert!(["grid", "reorder", "interact"].iter().all(|stage| result["stages"][stage]["p50_ms"].is_number()));
    here.json("report run.csv --out run.html");
    assert!(here.read("run.html").contains("--layout aosoa8 --order cell"));
}

#[test]
fn an_export_has_velocities() {
    let here = Workspace::new();
    here.write("s.toml", "warmup = 0\n[[emitter]]\nburst = 1\ndirection = [-1, 0, 0]\nspread = 0\nspeed = 3");
    here.text("run s.toml --frames 2 --export out.ply");
    let file = std::fs::read(here.path("out.ply")).unwrap();
    assert!(String::from_utf8_lossy(&file).contains("property float vx\nproperty float vy\nproperty float vz\nend_"));
    assert_eq!(bytemuck::pod_read_unaligned::<[f32; 3]>(&file[file.len() - 12..]), [-3.0, 0.0, 0.0]);
}
