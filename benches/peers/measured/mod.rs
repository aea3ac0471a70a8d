//! Does `advise` tell the truth about a user's code? Its generated loops against loops by hand, in every layout.

mod by_hand;
mod cases;

use std::time::Duration;

use stridelab_advise::harness::{
    Build, Harness, Language, LapOrder, Layout, Pass, Program, Shape, Step, Storage, Worker, WorkerOptions,
};
use stridelab_measure::{Machine, Ratio, Shuffler, median};
use strum::VariantArray;

use self::by_hand::ByHand;
use self::cases::{CASES, Case, RUST_SOURCE};

const COMPILERS: [&str; 3] = ["g++", "clang++", "rustc"];
/// Layouts this close to the fastest share its win.
const TIE: f64 = 1.05;

struct Place {
    name: &'static str,
    bytes: usize,
    is_cold: bool,
    sweeps: usize,
    rounds: usize,
}

const PLACES: [Place; 2] = [
    Place { name: "cache", bytes: 64 << 10, is_cold: false, sweeps: 8, rounds: 41 },
    Place { name: "memory", bytes: 48 << 20, is_cold: true, sweeps: 1, rounds: 9 },
];

pub fn all() {
    let layouts = Vec::from_iter(Layout::VARIANTS.iter().map(|layout| format!("`{layout}`")));
    println!("| program | compiler | in | {} | fastest | fastest by hand |", layouts.join(" | "));
    println!("|---|---|---|{}---|---|", "--:|".repeat(layouts.len()));
    for case in &CASES {
        for compiler in COMPILERS {
            let build = build(case, compiler);
            for place in &PLACES {
                println!("| {} | {compiler} | {} | {} |", case.name, place.name, race(&build, place));
            }
        }
    }
}

/// The loops by hand are further passes, after the user's.
fn build(case: &Case, compiler: &str) -> Build {
    let (language, source, flags) = match compiler {
        "rustc" => (Language::Rust, RUST_SOURCE, Vec::new()),
        _ => (Language::Cpp, case.cpp_source, vec!["-ffp-contract=off".into(), "-fno-math-errno".into()]),
    };
    // SAFETY: the benchmarks run one after another, and no thread of theirs reads the environment meanwhile.
    unsafe { std::env::set_var("CXX", compiler) };
    let codes = Vec::from_iter(case.passes.iter().map(|pass| &pass[usize::from(language == Language::Rust)]));
    let program = Program {
        directory: env!("CARGO_MANIFEST_DIR").into(),
        file_name: case.name.into(),
        source: source.into(),
        language,
        record_type: case.record_type.into(),
        flags,
        setup: case.setup.into(),
        reset: "".into(),
        passes: codes.iter().map(|code| Pass { name: "pass".into(), code: code.given.into(), repeat: 1 }).collect(),
    };
    let by_hand = |shape: &Shape, storages: &[Storage]| {
        let loops = storages.iter().flat_map(|storage| {
            let writer = ByHand { language, shape, storage };
            codes.iter().zip(codes.len()..).map(move |(code, pass)| writer.export(pass, code.by_hand))
        });
        loops.collect()
    };
    let build = Harness::new(program, &mut || true).and_then(|harness| harness.build(by_hand, &mut || true));
    build.unwrap_or_else(|error| panic!("{error}"))
}

/// The cells of a row: a frame's time over that by hand in each layout, and the winners.
fn race(build: &Build, place: &Place) -> String {
    let options = WorkerOptions {
        executable: crate::race::app(),
        count: (place.bytes / build.harness.shape.bytes).next_multiple_of(16),
        flush_bytes: if place.is_cold { Machine::probe().cache_flush_bytes(1) } else { 0 },
        time_limit: Duration::from_secs(60),
    };
    let mut worker = Worker::start(build, options, &mut || true).unwrap();
    let (passes, layouts) = (build.uses.len(), Layout::VARIANTS);
    let (mut times, mut shuffler, mut checksum) =
        (vec![[Vec::new(), Vec::new()]; layouts.len()], Shuffler::new(1), None);
    for _ in 0..place.rounds {
        for layout in shuffler.order(layouts.len()) {
            for form in shuffler.order(2) {
                let steps = (form * passes..).take(passes).map(|pass| Step { pass, sweeps: place.sweeps }).collect();
                let order = LapOrder { layout: layouts[layout], steps, frames: 3, is_watched: false };
                let lap = worker.lap(&order, &mut || true).unwrap();
                assert_eq!(*checksum.get_or_insert(lap.checksum), lap.checksum, "{order:?}");
                times[layout][form].push(median(lap.times_ms.iter().map(|frame| frame.iter().sum())).unwrap());
            }
        }
    }
    let ratio = |one: &[f64], other: &[f64]| Ratio::of(one.iter().copied().zip(other.iter().copied())).unwrap().ratio;
    let winners = [0, 1].map(|form| {
        let against_aos = Vec::from_iter(times.iter().map(|forms| ratio(&forms[form], &times[0][form])));
        let fastest = against_aos.iter().copied().fold(1.0, f64::min);
        let tied = layouts.iter().zip(against_aos).filter(|&(_, time)| time <= fastest * TIE);
        Vec::from_iter(tied.map(|(layout, _)| format!("`{layout}`"))).join(" ")
    });
    let ratios = times.iter().map(|[generated, by_hand]| format!("{:.2}", ratio(generated, by_hand)));
    Vec::from_iter(ratios.chain(winners)).join(" | ")
}
