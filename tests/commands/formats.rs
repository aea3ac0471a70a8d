//! Files of format 1, which every later release must open. The scene's turn is in the determinism tests.

use serde_json::{Value, json};

use crate::workspace::{Workspace, keys};

fn result(command: &str, file: &str) -> Value {
    let path = format!("{}/tests/format-1/{file}", env!("CARGO_MANIFEST_DIR"));
    Workspace::new().json(&format!("{command} {}", shlex::try_quote(&path).unwrap()))
}

#[test]
fn a_recording_opens() {
    let report = result("report", "recording.csv");
    let found = json!([report["frames"], report["settings"]["layout"], report["total"]["max_ms"], report["live"]]);
    assert_eq!(found, json!([4, "soa", 0.467347, 1998]));
}

#[test]
#[cfg(unix)]
fn a_struct_with_source_and_passes_opens() {
    let advice = result("advise --seconds 0.01 --cache warm", "passes.toml");
    assert_eq!(keys(&advice["cases"][0]["stages"]), ["fall", "lean"]);
}

#[test]
#[cfg(unix)]
fn a_struct_with_fields_opens() {
    let advice = result("advise --seconds 0.01 --cache warm", "struct.toml");
    assert_eq!(keys(&advice["cases"][0]["stages"]), ["step", "hit", "churn"]);
}

#[test]
fn an_experiment_opens() {
    assert_eq!(result("experiment --seconds 0.01", "experiment.toml")["claims"][0]["outcome"], "held");
}

#[test]
fn a_page_that_was_handed_in_opens() {
    let class = result("report", "class");
    let lesson = &class["pages"][0]["lessons"][0];
    let found =
        json!([class["pages"][0]["student"], lesson["predictions"][0]["mark"], lesson["measurements"][0]["case"]]);
    assert_eq!(found, json!(["A <b>student's name", "right", "blocks"]));
}
