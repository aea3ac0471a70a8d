use serde_json::{Value, json};

use crate::workspace::Workspace;

const QUICK: &str = "--particles 3k --warmup 70 --frames 4 --seconds 0.01 --cache warm";

#[test]
fn a_grid_has_every_combination_and_the_checksum_of_run() {
    let here = Workspace::new();
    let result = here.json(&format!("compare {QUICK} --vary layout=aos,soa --vary seed=1,2,1"));
    let checksum =
        |seed| here.json(&format!("run --particles 3k --warmup 70 --frames 4 --seed {seed}"))["checksum"].clone();
    let cases = result["cases"].as_array().unwrap();
    let found = cases.iter().map(|case| json!([case["settings"]["layout"], case["checksum"]]));
    let expected = ["aos", "soa"].map(|layout| [1, 2, 1].map(|seed| json!([layout, checksum(seed)])));
    assert_eq!(Vec::from_iter(found), expected.as_flattened());
    assert_eq!(cases[0]["total"]["ratio"], 1.0);
    for stage in cases.iter().flat_map(|case| [&case["total"], &case["stages"]["move"]]) {
        let [low, ratio, high] = ["low", "ratio", "high"].map(|key| stage[key].as_f64().unwrap());
        assert!(low <= ratio && ratio <= high, "{stage}");
        assert_eq!(
            stage["verdict"],
            if high < 1.0 {
                "faster"
            } else if low > 1.0 {
                "slower"
            } else {
                "unclear"
            }
        );
    }
}

/// Not a test of speed: no noise hides three hundred times the work.
#[test]
fn far_more_work_and_far_less_get_their_verdicts() {
    let here = Workspace::new();
    for (counts, verdict) in [("1k,300k", "slower"), ("300k,1k", "faster")] {
        let line =
            format!("compare drift --warmup 1 --threads 1 --seconds 0.01 --cache warm --vary particles={counts}");
        assert_eq!(here.json(&line)["cases"][1]["total"]["verdict"], verdict);
    }
}

#[test]
fn a_comparison_of_one_case_or_too_many_is_refused() {
    let here = Workspace::new();
    here.refuses("compare --vary layout=aos", 2, "two cases or more");
    here.refuses("compare --vary layout=aos,soa --vary layout=aos", 2, "varied twice");
    here.refuses(&format!("compare --vary seed=0{}", ",1".repeat(256)), 2, "at most 256 cases");
}

#[test]
fn a_teachers_experiment_is_judged_by_its_figures() {
    let here = Workspace::new();
    let claim = |bound| format!("[[claim]]\nsays = 'it'\ncase = 'soa'\nagainst = 'aos'\n{bound}\n");
    let cases = "particles = '2k'\nwarmup = 30\ncache = 'warm'\n[[case]]\nlayout = 'aos'\n[[case]]\nlayout = 'soa'";
    let claims = claim("at_most = 100_000") + &claim("at_least = 100_000");
    here.write("mine.toml", format!("question = 'Why?'\nprediction = 'So.'\n{cases}\n{claims}"));
    let result = here.json("experiment mine.toml --seconds 0.01 --out page.html");
    let outcomes: Vec<&Value> = result["claims"].as_array().unwrap().iter().map(|it| &it["outcome"]).collect();
    assert_eq!(outcomes, ["held", "not_held"]);
    assert!(here.read("page.html").to_lowercase().contains("worse than predicted"));
    assert_eq!(here.json("experiment")["experiments"].as_array().unwrap().len(), 12);
}

#[test]
fn a_sweep_holds_the_layouts_against_each_other_at_each_count() {
    let here = Workspace::new();
    let line = "compare drift --warmup 1 --frames 2 --seconds 0.01 --cache warm --vary particles=400..3k --vary layout=aos,soa";
    let result = here.json(&format!("{line} --out sweep.csv"));
    let cases = result["cases"].as_array().unwrap();
    assert_eq!(Vec::from_iter(cases.iter().map(|case| &case["live"])), [400, 400, 1000, 1000, 3000, 3000]);
    // Each particle has 48 bytes in the store, and 32 in the buffers of extraction and the sort.
    assert_eq!(cases[0]["touched_bytes"], 400 * 80);
    for case in cases.iter().step_by(2) {
        assert_eq!(case["total"]["at_same_count"]["ratio"], 1.0);
    }
    assert_eq!(cases[1]["total"]["at_same_count"]["ratio"], cases[1]["total"]["ratio"]);

    let mut reader = csv::Reader::from_path(here.path("sweep.csv")).unwrap();
    let rows: Vec<std::collections::HashMap<String, String>> = reader.deserialize().map(Result::unwrap).collect();
    let totals = rows.iter().filter(|row| row["stage"] == "total");
    let found = totals.map(|row| json!([row["layout"], row["ratio"].parse::<f64>().unwrap()]));
    let expected = cases.iter().map(|case| json!([case["settings"]["layout"], case["total"]["ratio"]]));
    assert_eq!(Vec::from_iter(found), Vec::from_iter(expected));
    assert!(here.text(line).replace('\n', " ").contains("Against `aos`, a whole frame of `soa` is"));
}

#[test]
fn a_sweep_of_threads_plots_the_speed_up() {
    let here = Workspace::new();
    here.text(&format!("compare {QUICK} --vary threads=1..3 --out threads.html"));
    let page = here.read("threads.html");
    assert!(["Speed-up over threads=1", ">ideal<", "efficiency"].iter().all(|words| page.contains(words)));
}
