//! `advise`, with real compilers.

mod builds;
mod confinement;
mod containers;
mod outlines;
mod passes;
mod refusals;
mod verdicts;
mod whole_programs;

use std::process::Command;

use serde_json::Value;

use crate::workspace::{Workspace, check_refusal, succeed};

/// As few rounds as a verdict needs.
const RACE: &str = "advise s.toml --seconds 0.001 --cache warm";

impl Workspace {
    /// With the test programs, and a folder for the temporary files of `advise`.
    fn with_programs() -> Self {
        let here = Self::new();
        for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/commands/advise/programs")).unwrap() {
            let file = file.unwrap();
            std::fs::copy(file.path(), here.path("").join(file.file_name())).unwrap();
        }
        std::fs::create_dir(here.path("tmp")).unwrap();
        here
    }

    /// Writes `s.toml` for a whole program.
    fn name(&self, source: &str, record_type: &str, function: &str, array: &str, more: &str) {
        self.write(
            "s.toml",
            format!("source = '{source}'\ntype = '{record_type}'\nfunction = '{function}'\narray = '{array}'\n{more}"),
        );
    }

    /// Writes `s.toml`, whose first pass has its code on line 7. The count leaves a part of a tile.
    fn describe(&self, source: &str, record_type: &str, setup: &str, passes: &[(&str, &str)]) {
        let passes = passes.iter().map(|(name, code)| format!("[[pass]]\nname = '{name}'\ncode = '''{code}'''\n"));
        let head = format!("source = '{source}'\ntype = '{record_type}'\ncount = 203\nsetup = '{setup}'\n");
        self.write("s.toml", head + &String::from_iter(passes));
    }

    fn add_key(&self, line: &str) {
        self.write("s.toml", format!("{line}\n{}", self.read("s.toml")));
    }

    fn advise(&self, line: &str) -> Command {
        let mut command = self.command(line);
        command.env("TMPDIR", self.path("tmp")).env("CC", "gcc").env("CXX", "g++");
        command
    }

    #[track_caller]
    fn check_refused(&self, flags: &str, words: &str) {
        check_refusal(&self.advise(&format!("{RACE} {flags}")).output().unwrap(), 2, words);
        self.check_nothing_is_left();
    }

    #[track_caller]
    fn check_nothing_is_left(&self) {
        assert_eq!(std::fs::read_dir(self.path("tmp")).unwrap().count(), 0);
        assert_eq!(self.processes(), 0);
    }

    /// How many run in or below this folder.
    fn processes(&self) -> usize {
        let folder = self.path("").canonicalize().unwrap();
        let all = std::fs::read_dir("/proc").unwrap().flatten();
        all.filter(|it| std::fs::read_link(it.path().join("cwd")).is_ok_and(|cwd| cwd.starts_with(&folder))).count()
    }
}

/// The result of a race in which every layout that was tried passed the judge.
#[track_caller]
fn verdict(command: &mut Command) -> Value {
    let result = json(command);
    assert!(!result["warnings"].to_string().contains("no verdict"), "{}", result["warnings"]);
    let cases = result["cases"].as_array().unwrap();
    assert!(cases.len() > 1 && cases.iter().all(|case| case["total"]["ratio"].as_f64().unwrap() > 0.0));
    result
}

#[track_caller]
fn json(command: &mut Command) -> Value {
    serde_json::from_str(&succeed(command.arg("--json"))).unwrap()
}

/// One key of each object in a list, joined by spaces.
fn joined(list: &Value, key: &str) -> String {
    let text = |item: &Value| item[key].as_str().map_or(item[key].to_string(), String::from);
    Vec::from_iter(list.as_array().unwrap().iter().map(text)).join(" ")
}
