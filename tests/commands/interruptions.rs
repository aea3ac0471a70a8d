use std::process::Stdio;

use crate::workspace::{Workspace, check_refusal, eventually, succeed};

const ENDLESS: &str = "run --particles 20k --warmup 0 --frames 4000M --record run.csv --trace trace.json";

#[test]
fn ctrl_c_leaves_a_whole_recording_summary_and_trace() {
    let here = Workspace::new();
    let child = here.command(ENDLESS).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    here.await_lines("run.csv", 5);
    succeed(&mut here.program("sh", &format!("-c 'kill -INT {}'", child.id())));
    check_refusal(&child.wait_with_output().unwrap(), 130, "interrupted");

    let rows = csv::Reader::from_path(here.path("run.csv")).unwrap().records().map(Result::unwrap).count();
    let trace = here.read_json("trace.json");
    assert_eq!(trace["traceEvents"].as_array().unwrap().iter().filter(|it| it["name"] == "frame").count(), rows);
    assert_eq!(here.read_json("run.summary.json")["frames"], rows);
}

#[test]
fn ctrl_c_ends_a_comparison_and_leaves_no_file() {
    for line in ["compare --particles 5k --vary layout=aos,soa", "advise particle", "experiment one-field"] {
        let here = Workspace::new();
        let mut command = here.command(&format!("{line} --seconds 3600 --out page.html"));
        let child = command.stderr(Stdio::piped()).spawn().unwrap();
        let files = || std::fs::read_dir(here.path("")).unwrap().count();
        eventually("the page's draft", || files() == 1);
        succeed(&mut here.program("sh", &format!("-c 'kill -INT {}'", child.id())));
        check_refusal(&child.wait_with_output().unwrap(), 130, "interrupted");
        assert_eq!(files(), 0);
    }
}

#[test]
fn after_a_kill_the_whole_rows_still_report() {
    let here = Workspace::new();
    let mut child = here.command(ENDLESS).spawn().unwrap();
    here.await_lines("run.csv", 5);
    child.kill().and_then(|()| child.wait()).unwrap();
    let text = here.read("run.csv");
    let whole = &text[..text.rfind('\n').unwrap()];
    here.write("cut.csv", format!("{whole}\n999999,20"));
    assert_eq!(here.json("report cut.csv")["frames"], whole.lines().count() - 1);
    assert!(here.json("report run.csv")["frames"].as_u64().unwrap() >= 3);
}
