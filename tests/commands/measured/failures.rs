//! Code that does not compile, does not end, or cannot be laid out another way.

use std::process::Stdio;

use super::{MEASURE, joined, json};
use crate::workspace::{Workspace, check_refusal, eventually, succeed};

fn with_pass(code: &str) -> Workspace {
    let here = Workspace::with_programs();
    here.describe("body.c", "struct body", "make(i, at((i + 1) % n))", &[("broken", code)]);
    here
}

#[track_caller]
fn check(here: &Workspace, flags: &str, status: i32, words: &str) {
    check_refusal(&here.advise(&format!("{MEASURE} {flags}")).output().unwrap(), status, words);
    here.check_nothing_is_left();
}

#[test]
fn a_compile_error_names_the_line_of_the_struct_file_or_of_the_source() {
    let here = with_pass("p->mass += 1;\np->mas = 0;");
    check(&here, "", 2, "s.toml:8:");
    here.describe("ship.rs", "Ship", "launch(i, n)", &[("broken", "p.speed += 1.0;\np.sped = 0.0;")]);
    check(&here, "", 2, "s.toml:8: error[E0609]: no field `sped`");
    here.write("ship.rs", here.read("ship.rs").replace("Go(f32", "Go(f33"));
    check(&here, "", 2, "ship.rs:4:");
    here.describe("awkward.cpp", "Plain", "make(i, 0)", &[("broken", "defined_elsewhere();")]);
    check(&here, "", 2, "Name the file or the library that defines it in `flags`");
}

#[test]
fn a_crash_and_an_endless_loop_name_their_pass() {
    check(&with_pass("if (i == 9) abort();"), "", 2, "the pass `broken` crashed in `aos`");
    check(&with_pass("for (;;) __asm__ volatile(\"\");"), "--timeout 0.5", 2, "the pass `broken` did not finish");
}

#[test]
fn a_pointer_that_is_followed_directly_is_caught() {
    let here = with_pass("p->pull = p->partner->mass;");
    check(&here, "", 2, "the pass `broken` follows a pointer to a record");
}

#[test]
fn a_missing_compiler_is_named_with_its_variable() {
    let output = with_pass("p->mass = 1;").advise(MEASURE).env("CC", "no-such-cc").output().unwrap();
    check_refusal(&output, 1, "cannot run the compiler `no-such-cc`");
    assert!(String::from_utf8_lossy(&output.stderr).contains("$CC"));
}

#[test]
fn state_outside_the_records_leaves_no_verdict_until_it_is_reset() {
    let here = Workspace::with_programs();
    here.describe("awkward.cpp", "Plain", "make(i, 0)", &[("tag", "p.tag = ticks++;")]);
    let output = here.advise(&format!("{MEASURE} --json --emit store.h")).output().unwrap();
    check_refusal(&output, 1, "there is no verdict");
    let result: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        joined(&result["mismatches"], "cause") + &joined(&result["mismatches"], "fields"),
        "outside_state[\"tag\"]"
    );
    assert!(result["cases"][1]["total"]["ratio"].is_null() && !here.path("store.h").exists());
    here.add_key("reset = 'ticks = 0'");
    super::check_all_layouts_agree(&json(&mut here.advise(MEASURE)));
}

#[test]
fn reading_ones_own_record_after_changing_it_is_explained() {
    let here = with_pass("p->mass += 1; p->pull = get(i).mass;");
    let output = here.advise(MEASURE).output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout).split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(text.contains("`pull` of record 0 is") && text.contains("may `get` record `i` after"), "{text}");
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn a_call_that_is_not_inlined_and_a_count_through_all_records_come_with_their_cures() {
    let here = Workspace::with_programs();
    let passes = [("call", "outlined(p);"), ("all", "for (size_t j = 0; j < n; j++) p.tag += get(j).y > 0;")];
    here.describe("awkward.cpp", "Plain", "make(i, 0)", &passes);
    let text = succeed(&mut here.advise(MEASURE)).split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(text.contains("`call` calls `outlined") && text.contains("without `noinline`"), "{text}");
    assert!(text.contains("`all` seems to `get` every record") && !text.contains("`call` seems"), "{text}");
}

#[test]
fn a_signal_in_an_endless_pass_leaves_no_process_and_no_file() {
    for signal in ["INT", "KILL"] {
        let here = with_pass("fclose(fopen(\"started\", \"w\")); for (;;) __asm__ volatile(\"\");");
        here.add_key("flags = '-include stdio.h'");
        let mut child = here.advise(&format!("{MEASURE} --timeout 3600")).stderr(Stdio::null()).spawn().unwrap();
        eventually("the pass", || here.path("started").exists());
        succeed(&mut here.program("sh", &format!("-c 'kill -{signal} {}'", child.id())));
        assert_eq!(child.wait().unwrap().code(), (signal == "INT").then_some(130));
        eventually("the worker's end", || here.processes() == 0);
        here.check_nothing_is_left();
    }
}
