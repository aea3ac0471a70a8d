use serde_json::json;
use stridelab_lab::recording::{Recorder, RecordingFiles};

use crate::workspace::Workspace;

const CLEAN: &str = "frame,move_ms,total_ms,layout\n0,1.5,10.25,aos\n1,,12.5,aos\n2,0.5,9.75,soa\n";

#[test]
fn one_spike_in_a_hundred_frames() {
    let here = Workspace::new();
    let rows = (0..100).map(|frame| format!("{frame},{}\n", if frame == 37 { 1000 } else { 10 }));
    here.write("run.csv", format!("frame,total_ms\n{}", String::from_iter(rows)));
    let expected = json!({ "mean_ms": 19.9, "p50_ms": 10.0, "p99_ms": 10.0, "max_ms": 1000.0 });
    assert_eq!(here.json("report run.csv")["total"], expected);
}

#[test]
fn a_recording_saved_again_or_typed_reports_the_same() {
    let here = Workspace::new();
    here.write("clean.csv", CLEAN);
    let expected = here.json("report clean.csv");
    assert_eq!(json!([expected["stages"]["move"]["mean_ms"], expected["settings"]["layout"]]), json!([1.0, "soa"]));
    let variants = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', "\t"),
        CLEAN.to_uppercase(),
        format!("Monday's run\n\n{}", CLEAN.replace('\n', "\n,,,\n\n")),
        "layout,total_ms,note,frame,move_ms\naos,10.25,,0,1.5\naos,\"12.5\",odd,1,\nsoa, 9.75 ,,2,0.5".into(),
    ];
    for variant in variants {
        here.write("saved.csv", &variant);
        assert_eq!(here.json("report saved.csv"), expected, "{variant}");
    }
}

#[test]
fn whole_numbers_may_come_back_with_a_point() {
    let here = Workspace::new();
    here.write("run.csv", "frame,live,total_ms,threads\n0.0,7.0,1,2.0\n");
    let report = here.json("report run.csv");
    assert_eq!(json!([report["live"], report["settings"]["threads"]]), json!([7, 2]));
}

#[test]
fn what_is_broken_or_ambiguous_is_named() {
    let here = Workspace::new();
    let cases = [
        (CLEAN.replace("12.5", "#VALUE!"), "row 3, column `total_ms`: `#VALUE!` is not a time"),
        (CLEAN.replace("12.5", "\"1,250\""), "thousands separator"),
        (CLEAN.replace("\n2,", "\n0,"), "sort the rows by `frame`"),
        ("frame,total_ms,format\n0,1,2\n".into(), "is not format 1"),
        ("a,b\n1,2\n".into(), "no header with `frame`"),
    ];
    for (text, words) in cases {
        here.write("run.csv", text);
        here.refuses("report run.csv", 2, words);
    }
}

#[test]
fn a_baseline_fails_only_past_its_tolerance() {
    let here = Workspace::new();
    here.write("old.csv", "frame,total_ms\n0,10\n");
    here.write("new.csv", "frame,total_ms\n0,11\n");
    assert!(here.text("report new.csv --baseline old.csv --fail-slower total=10%").contains("not interleaved"));
    here.refuses("report new.csv --baseline old.csv --fail-slower total=9%", 3, "past the 9% allowed");
    here.refuses("report new.csv --baseline old.csv --fail-slower sort=9%", 2, "no times of `sort`");
    assert_eq!(here.json("report old.csv new.csv")["recordings"][1]["ratios"]["total"], 1.1);
}

#[test]
fn a_baseline_of_other_work_is_refused_with_the_difference() {
    let here = Workspace::new();
    let recording = |cells: &str| format!("frame,total_ms,scene,particles,live,drawn\n0,10,{cells}\n");
    here.write("old.csv", recording("a.toml,5000,4990,0"));
    let check = "report new.csv --baseline old.csv --fail-slower total=10%";
    for (cells, words) in [
        ("drift,5000,4990,0", "its scene is `drift`, and the baseline's is `a.toml`"),
        ("a.toml,500,4990,0", "its `particles` is 500, and the baseline's is 5"),
        ("a.toml,5000,800,0", "live particles is 800"),
        ("a.toml,5000,4990,4000", "its frame is drawn"),
    ] {
        here.write("new.csv", recording(cells));
        here.refuses(check, 2, words);
        assert!(here.text("report old.csv new.csv").contains("`new.csv` timed other work"));
    }
    here.write("new.csv", recording("./a.toml,\"5,000\",5003,0"));
    assert!(here.text(check).contains("1.00× slower than `old.csv`"));
}

#[test]
fn counts_may_have_thousands_separators() {
    let here = Workspace::new();
    for (mark, frame, live) in
        [(".", "1,000", "1,234,567"), (",", "1.000", "1.234.567,00"), (",", "1\u{a0}000", "1'234'567")]
    {
        here.write(
            "run.csv",
            format!("frame;live;visible;total_ms\n999;5;5;1{mark}5\n{frame};{live};1E+06;2{mark}5\n"),
        );
        let report = here.json("report run.csv");
        assert_eq!(json!([report["frames"], report["live"], report["visible"]]), json!([2, 1_234_567, null]));
    }
}

#[cfg(unix)]
#[test]
fn names_stay_text_in_the_recording_and_the_page() {
    let (here, scene) = (Workspace::new(), "=1+1<script>.toml");
    here.write(scene, "[[emitter]]\nburst = 10");
    here.text(&format!("run '{scene}' --frames 2 --record '<script>.csv'"));
    assert!(here.read("<script>.csv").contains(",'=1+1<script>.toml,"));
    assert_eq!(here.json("report '<script>.csv' --out one.html")["scene"], scene);
    here.text("report '<script>.csv' '<script>.csv' --out two.html");
    here.text(&format!("compare '{scene}' --vary layout=aos,soa --seconds 0.01 --cache warm --out three.html"));
    for page in ["one.html", "two.html", "three.html"].map(|name| here.read(name)) {
        assert!(page.contains("&lt;script&gt;") && !page.contains("<script"));
    }
}

#[test]
fn the_record_button_overwrites_neither_a_recording_nor_a_summary() {
    let here = Workspace::new();
    here.write("take-1.csv", "mine");
    here.write("take-2.summary.json", "mine");
    let files = RecordingFiles::numbered(&here.path(""), "take").unwrap();
    assert_eq!(Recorder::start(files).unwrap().path(), here.path("take-3.csv"));
    assert_eq!([here.read("take-1.csv"), here.read("take-2.summary.json")], ["mine"; 2]);
}

#[test]
fn a_warm_up_is_marked_and_counts_only_when_there_is_nothing_else() {
    let here = Workspace::new();
    let warmup = "frame,total_ms,layout,warming_up\n-3,1,aos,1\n-2,2,soa,1\n-1,3,soa,1\n";
    here.write("early.csv", warmup);
    here.write("whole.csv", format!("{warmup}0,50,soa,0\n"));
    let facts = |name: &str| {
        let report = here.json(&format!("report {name}"));
        json!([
            report["frames"],
            report["recorded_warmup"],
            report["total"]["p50_ms"],
            report["warnings"][0].is_string()
        ])
    };
    assert_eq!([facts("early.csv"), facts("whole.csv")], [json!([3, 3, 2.0, true]), json!([1, 3, 50.0, false])]);
    let text = here.text("report whole.csv");
    assert!(text.contains("-2 to -1, warm-up") && text.contains("After `layout=soa` at frame -2"), "{text}");
}

#[test]
fn a_report_and_a_comparison_are_written_as_slides_that_name_the_machine() {
    let here = Workspace::new();
    let machine = here.json("run --particles 2k --warmup 2 --frames 5 --record run.csv")["machine"]["name"].clone();
    let compare = "compare --particles 2k --warmup 2 --frames 1 --seconds 0.01 --cache warm --vary layout=aos,soa";
    for command in ["report run.csv", compare] {
        here.text(&format!("{command} --out slide.svg"));
        assert!(here.read("slide.svg").contains(machine.as_str().unwrap()), "{command}");
    }
    here.text("report run.csv --out slide.PNG");
    let size = [1920u32, 1080].map(u32::to_be_bytes).concat();
    assert_eq!(std::fs::read(here.path("slide.PNG")).unwrap()[16..24], size);
}

#[test]
fn two_recordings_are_named_by_what_differs_and_laid_over_each_other() {
    let here = Workspace::new();
    for (file, first, layout, time) in [("take-2.csv", 100, "aos", 8), ("take-3.csv", 9000, "soa", 2)] {
        let rows = (first..first + 50).map(|frame| format!("{frame},{time},{layout},radix,fountain,1000\n"));
        here.write(file, format!("frame,total_ms,layout,sort,scene,live\n{}", String::from_iter(rows)));
    }
    let text = here.text("report take-2.csv take-3.csv --out both.svg");
    assert!(text.starts_with("By the median of `total`, `layout=soa` was 4.00× as fast as `layout=aos`"), "{text}");
    let slide = here.read("both.svg");
    assert!([">layout=aos<", ">fountain, 1,000 particles<", "not interleaved"].iter().all(|it| slide.contains(it)));
    let lines =
        slide.split("points=\"").skip(1).map(|rest| Vec::from_iter(rest.split('"').next().unwrap().split_whitespace()));
    let across = |points: Vec<&str>| Vec::from_iter(points.iter().map(|it| it.split(',').next().unwrap().to_owned()));
    let [aos, soa] = &Vec::from_iter(lines.filter(|points| points.len() == 50).map(across))[..] else {
        panic!("{slide}")
    };
    assert_eq!(aos, soa);
}

#[test]
fn a_struct_file_in_place_of_a_scene_gives_the_command_to_run() {
    let here = Workspace::new();
    here.write("my unit.toml", "source = 'game.cpp'");
    here.refuses("run 'my unit.toml' --frames 1", 2, "stridelab advise ");
}
