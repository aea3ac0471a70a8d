//! stridelab against what a user could assemble, in interleaved rounds. `cargo bench -- NAME…` runs some groups.
//!
//! Each group prints a Markdown table for `docs/performance.md`, and fails if the contestants' results differ.
#![allow(unsafe_code)]

mod advice;
mod allocator;
mod calibration;
mod drawing;
mod frames;
mod game;
mod handwritten;
mod loops;
mod neighbours;
mod passes;
#[path = "../../crates/sort/tests/common/patterns.rs"]
mod patterns;
mod race;
mod records;
mod scalar;
mod sorts;
mod strategies;
mod strips;
mod vector_sorts;

use stridelab_assets as built_in;

/// These share the columns of one table.
const RACES: &[(&str, fn())] = &[
    ("sort", sorts::real_depths),
    ("patterns", sorts::patterns),
    ("vector-sorts", vector_sorts::all),
    ("passes", passes::against_containers),
    ("handwritten", passes::against_handwritten),
    ("scalar", scalar::all),
    ("frame", frames::whole_frame),
    ("scale", frames::scale),
    ("drawn-frame", frames::drawn_frame),
    ("draw", drawing::against_the_adapter),
    ("draw-scale", drawing::scale),
    ("neighbours", neighbours::all),
    ("kernels", strategies::kernels),
    ("migration", strategies::migration),
    ("strategies", strategies::all),
    ("records", records::all),
    ("loops", loops::all),
    ("game", game::all),
];

const OTHERS: &[(&str, fn())] = &[
    ("light", drawing::light_and_glow),
    ("largest-sort", sorts::largest),
    ("serial", frames::serial_share),
    ("advice", advice::all),
    ("overhead", calibration::overhead),
    ("calibration", calibration::all),
];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let names: Vec<&str> = RACES.iter().chain(OTHERS).map(|&(name, _)| name).collect();
    assert!(wanted.iter().all(|word| names.contains(&&**word)), "the groups are {}", names.join(", "));
    println!("{}, kernel {}", stridelab_measure::Machine::probe(), stridelab_simd::Isa::best().kernel());
    for (name, group) in
        RACES.iter().chain(OTHERS).filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name))
    {
        println!("\n## {name}\n");
        if RACES.iter().any(|(race, _)| race == name) {
            println!("| work | ours | against | theirs | speed-up (95%) | memory's limit |\n|---|--:|---|--:|--:|--:|");
        }
        group();
    }
}
