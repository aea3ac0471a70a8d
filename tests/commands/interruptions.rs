use std::process::{Child, Stdio};

use crate::workspace::{BINARY, Workspace, check_refusal, eventually, succeed};

const ENDLESS: &str = "run --particles 20k --warmup 0 --frames 4000M --record run.csv --trace trace.json";

fn send(here: &Workspace, signal: &str, child: &Child) {
    succeed(&mut here.program("sh", &format!("-c 'kill -{signal} {}'", child.id())));
}

#[test]
fn ctrl_c_sigterm_and_sighup_leave_a_whole_recording_summary_trace_and_export() {
    for signal in ["INT", "TERM", "HUP"] {
        let here = Workspace::new();
        // The tests themselves may run under `nohup`.
        let mut command = here.program("env", &format!("--default-signal {BINARY} {ENDLESS} --export end.ply"));
        let child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        here.await_lines("run.csv", 5);
        send(&here, signal, &child);
        check_refusal(&child.wait_with_output().unwrap(), 130, "interrupted");

        let rows = csv::Reader::from_path(here.path("run.csv")).unwrap().records().map(Result::unwrap).count();
        let trace = here.read_json("trace.json");
        assert_eq!(trace["traceEvents"].as_array().unwrap().iter().filter(|it| it["name"] == "frame").count(), rows);
        assert_eq!(here.read_json("run.summary.json")["frames"], rows);
        assert_eq!(std::fs::read_dir(here.path("")).unwrap().count(), 4);
    }
}

#[test]
fn ctrl_c_leaves_older_files_as_they_are_and_names_the_partial_ones_beside_them() {
    let render = "render --particles 2k --size 32x32 --warmup 0 --frames 100k";
    let jobs = [
        (format!("{ENDLESS} --export end.ply"), "run.partial-1.csv", &["run.csv", "trace.json", "end.ply"][..]),
        (format!("{render} --out f%d.png"), "partial-1-f3.png", &["f0.png"]),
        (format!("{render} --out a.gif"), "", &["a.gif"]),
    ];
    for (line, awaited, older) in jobs {
        let here = Workspace::new();
        older.iter().chain(&["run.summary.json"]).for_each(|name| here.write(name, "complete"));
        let child = here.command(&line).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        eventually(&line, || {
            // A loop shows no file until it ends, but it has written pictures once it has written this much.
            let io = std::fs::read_to_string(format!("/proc/{}/io", child.id())).unwrap();
            let written = io.lines().find_map(|line| line.strip_prefix("wchar: ")?.parse::<u64>().ok());
            here.path(awaited).exists() && written.unwrap() > 20_000
        });
        send(&here, "INT", &child);
        let output = child.wait_with_output().unwrap();
        assert_eq!(here.read("run.summary.json"), "complete");
        for name in older {
            assert_eq!(here.read(name), "complete");
            let partial = name.replace('.', ".partial-1.").replace("f0.partial-1", "partial-1-f0");
            check_refusal(&output, 130, &partial.replace("f0", "f%d"));
            assert!(here.path(&partial).metadata().unwrap().len() > 50, "{partial}");
        }
    }
}

#[test]
fn under_nohup_a_hangup_is_ignored() {
    let here = Workspace::new();
    let mut child = here.program("nohup", &format!("{BINARY} {ENDLESS}")).stdout(Stdio::null()).spawn().unwrap();
    here.await_lines("run.csv", 5);
    send(&here, "HUP", &child);
    for _ in 0..3 {
        here.await_lines("run.csv", here.read("run.csv").lines().count() + 1);
    }
    let was_running = child.try_wait().unwrap().is_none();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(was_running);
}

#[test]
fn ctrl_c_ends_a_comparison_and_leaves_no_file() {
    for line in ["compare --particles 5k --vary layout=aos,soa", "advise particle", "experiment one-field"] {
        let here = Workspace::new();
        let mut command = here.command(&format!("{line} --seconds 3600 --out page.html"));
        let child = command.stderr(Stdio::piped()).spawn().unwrap();
        eventually("its threads", || std::fs::read_dir(format!("/proc/{}/task", child.id())).unwrap().count() > 2);
        send(&here, "INT", &child);
        check_refusal(&child.wait_with_output().unwrap(), 130, "interrupted");
        assert_eq!(std::fs::read_dir(here.path("")).unwrap().count(), 0);
    }
}

#[test]
fn after_a_kill_the_whole_rows_still_report_and_no_older_summary_is_beside_them() {
    let here = Workspace::new();
    here.write("run.summary.json", "of an earlier run");
    let mut child = here.command(ENDLESS).spawn().unwrap();
    here.await_lines("run.csv", 5);
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(!here.path("run.summary.json").exists());
    let text = here.read("run.csv");
    let whole = &text[..text.rfind('\n').unwrap()];
    here.write("cut.csv", format!("{whole}\n999999,20"));
    assert_eq!(here.json("report cut.csv")["frames"], whole.lines().count() - 1);
    assert!(here.json("report run.csv")["frames"].as_u64().unwrap() >= 3);
}

#[test]
fn ctrl_c_ends_the_check_of_an_older_sequence() {
    let here = Workspace::new();
    (0..30_000).for_each(|number| here.write(&format!("f{number}.png"), ""));
    // A check that went on to the end would refuse this one, with another status.
    std::fs::create_dir(here.path("f30000.png")).unwrap();
    let mut command = here.command("render --particles 100 --frames 100k --out f%d.png");
    let child = command.stderr(Stdio::piped()).spawn().unwrap();
    eventually("its handler", || std::fs::read_dir(format!("/proc/{}/task", child.id())).unwrap().count() > 1);
    send(&here, "INT", &child);
    check_refusal(&child.wait_with_output().unwrap(), 130, "interrupted");
    assert_eq!(std::fs::read_dir(here.path("")).unwrap().count(), 30_001);
}

#[test]
fn a_second_ctrl_c_while_a_picture_is_written_leaves_no_draft() {
    let here = Workspace::new();
    let line = "render --particles 100 --warmup 0 --frames 1 --renderer cpu --size 8000x8000 --out a.png";
    let mut child = here.command(line).stderr(Stdio::null()).spawn().unwrap();
    let files = || std::fs::read_dir(here.path("")).unwrap().flatten();
    eventually("the draft", || files().any(|file| file.metadata().is_ok_and(|it| it.len() > 0)));
    eventually("the end", || {
        send(&here, "INT", &child);
        child.try_wait().unwrap().is_some()
    });
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(files().all(|file| file.file_name() == "a.png"));
}
