//! `advise` on source code, with real compilers.

mod failures;
mod languages;
mod types;

use std::process::Command;

use serde_json::Value;

use crate::workspace::{Workspace, succeed};

/// As few rounds as a verdict needs.
const MEASURE: &str = "advise s.toml --seconds 0.001 --cache warm";

impl Workspace {
    /// With the test programs, and a folder for the temporary files of `advise`.
    fn with_programs() -> Self {
        let here = Self::new();
        for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/commands/measured/programs")).unwrap()
        {
            let file = file.unwrap();
            std::fs::copy(file.path(), here.path("").join(file.file_name())).unwrap();
        }
        std::fs::create_dir(here.path("tmp")).unwrap();
        here
    }

    /// Writes `s.toml`, whose first pass has its code on line 7. The count leaves a part of a tile.
    fn describe(&self, source: &str, record_type: &str, setup: &str, passes: &[(&str, &str)]) {
        let passes = passes.iter().map(|(name, code)| format!("[[pass]]\nname = '{name}'\ncode = '''{code}'''\n"));
        let head = format!("source = '{source}'\ntype = '{record_type}'\ncount = 203\nsetup = '{setup}'\n");
        self.write("s.toml", head + &String::from_iter(passes));
    }

    fn add_key(&self, line: &str) {
        self.write("s.toml", self.read("s.toml").replacen("[[pass]]", &format!("{line}\n[[pass]]"), 1));
    }

    fn advise(&self, line: &str) -> Command {
        let mut command = self.command(line);
        command.env("TMPDIR", self.path("tmp")).env("CC", "gcc").env("CXX", "g++");
        command
    }

    #[track_caller]
    fn check_nothing_is_left(&self) {
        assert_eq!(std::fs::read_dir(self.path("tmp")).unwrap().count(), 0);
        assert_eq!(self.processes(), 0);
    }

    /// How many run in this folder.
    fn processes(&self) -> usize {
        let folder = self.path("").canonicalize().unwrap();
        let all = std::fs::read_dir("/proc").unwrap().flatten();
        all.filter(|process| std::fs::read_link(process.path().join("cwd")).is_ok_and(|cwd| cwd == folder)).count()
    }
}

fn json(command: &mut Command) -> Value {
    serde_json::from_str(&succeed(command.arg("--json"))).unwrap()
}

/// One key of each object in a list, joined by spaces.
fn joined(list: &Value, key: &str) -> String {
    let text = |item: &Value| item[key].as_str().map_or(item[key].to_string(), String::from);
    Vec::from_iter(list.as_array().unwrap().iter().map(text)).join(" ")
}

#[track_caller]
fn check_all_layouts_agree(result: &Value) {
    assert_eq!(joined(&result["cases"], "label"), "aos aos-reordered hot-cold soa-field soa aosoa16 aosoa8 aosoa4");
    assert_eq!(result["mismatches"], serde_json::json!([]));
    for case in result["cases"].as_array().unwrap() {
        assert_eq!(case["checksum"], result["cases"][0]["checksum"]);
        assert!(case["total"]["ratio"].as_f64().unwrap() > 0.0);
    }
}
