//! Does `advise` tell the truth? Its ratios against those of the same programs, rewritten by hand in each layout.
//!
//! The programs are those of the tests. A rewrite has the same name, and lies beside this file.

use std::path::Path;
use std::process::{Command, Output};
use std::time::Duration;

use stridelab_advise::{Race, Subject};
use stridelab_measure::{Comparison, Unwatched};
use stridelab_memory::Budget;

use crate::race::{entry, race};

const LAYOUTS: [&str; 4] = ["aos", "hot-cold", "soa-field", "aosoa8"];

struct Program {
    file: &'static str,
    keys: &'static str,
    count: usize,
    flags: &'static [&'static str],
}

const PROGRAMS: [Program; 4] = [
    Program {
        file: "bodies.cpp",
        keys: "type = 'Body'\nfunction = 'step'\narray = 'bodies'",
        count: 2000,
        flags: &["-fopenmp-simd", "-ffast-math"],
    },
    Program { file: "table.c", keys: "type = 'row'\nfunction = 'look_up'\narray = 'rows'", count: 400_000, flags: &[] },
    Program {
        file: "sparks.cpp",
        keys: "type = 'Spark'\nfunction = 'step'\narray = 'sparks'",
        count: 400_000,
        flags: &[],
    },
    Program {
        file: "cells.cpp",
        keys: "type = 'Grain'\nfunction = 'step'\narray = 'grains'",
        count: 300_000,
        flags: &[],
    },
];

pub fn all() {
    println!("| program | compiler | {} | winner |\n|---|---|--:|--:|--:|---|", LAYOUTS[1..].join(" | "));
    for (program, [cc, cxx]) in PROGRAMS.iter().flat_map(|it| [(it, ["gcc", "g++"]), (it, ["clang", "clang++"])]) {
        // SAFETY: no other thread reads the environment meanwhile.
        unsafe { [("CC", cc), ("CXX", cxx)].into_iter().for_each(|(name, value)| std::env::set_var(name, value)) };
        let compiler = if program.file.ends_with(".c") { cc } else { cxx };
        let (ours, frames) = program.advised();
        let theirs = program.by_hand(compiler, frames);
        let cells = theirs
            .iter()
            .zip(ours)
            .skip(1)
            .map(|(theirs, ours)| format!("{theirs:.2}, {ours:.2} ({:+.0}%)", (ours / theirs - 1.0) * 100.0));
        let winner = |times: [f64; 4]| LAYOUTS[(0..4).min_by(|&a, &b| times[a].total_cmp(&times[b])).unwrap()];
        let cells = Vec::from_iter(cells).join(" | ");
        println!("| `{}` | {compiler} | {cells} | `{}`, `{}` |", program.file, winner(theirs), winner(ours));
    }
}

fn output_of(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output
}

impl Program {
    fn source(&self, folder: &str) -> String {
        format!("{}/{folder}/{}", env!("CARGO_MANIFEST_DIR"), self.file)
    }

    /// Each layout's time over that of `aos`.
    fn by_hand(&self, compiler: &str, frames: usize) -> [f64; 4] {
        let folder = tempfile::tempdir().unwrap();
        let build = |source: &str, layout: &str| {
            let (mut command, path) = (Command::new(compiler), folder.path().join(layout));
            command.args(["-O3", "-march=native", "-pthread", source]).args(self.flags);
            output_of(command.arg(format!("-DLAYOUT_{}", layout.replace('-', "_"))).arg("-o").arg(&path));
            path
        };
        let run = |path: &Path| output_of(Command::new(path).args([self.count, frames].map(|it| it.to_string())));
        let expected = &run(&build(&self.source(ORIGINALS), "original")).stdout;
        let contestants = LAYOUTS.map(|layout| {
            let path = build(&self.source("peers/advice"), layout);
            entry(layout, move || {
                let output = run(&path);
                assert_eq!(&output.stdout, expected, "{layout}");
                Duration::from_secs_f64(String::from_utf8_lossy(&output.stderr).parse::<f64>().unwrap() / 1e3)
            })
        });
        let laps = race(9, contestants.into());
        std::array::from_fn(|layout| laps[layout].over(&laps[0]).ratio)
    }

    /// The same, and how many frames were timed.
    fn advised(&self) -> ([f64; 4], usize) {
        let Self { keys, count, flags, .. } = self;
        let text = format!("source = {:?}\n{keys}\narguments = '{count}'\nflags = {flags:?}", self.source(ORIGINALS));
        let (subject, duration) = (Subject::parse("bench.toml", &text).unwrap(), Duration::from_secs(10));
        let race = Race {
            subject,
            is_cold: true,
            duration,
            timeout: duration,
            threads: None,
            is_confined: true,
            times_tiles: true,
            wanted: None,
        };
        let Comparison { cases, frames, .. } = race.run(&Budget::unlimited(), &mut Unwatched).unwrap().comparison;
        (LAYOUTS.map(|layout| cases.iter().find(|it| it.label == layout).unwrap().total().ratio.unwrap().ratio), frames)
    }
}

const ORIGINALS: &str = "../tests/commands/advise/programs";
