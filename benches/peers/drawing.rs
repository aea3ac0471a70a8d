//! The `draw` stage: against the graphics adapter, and at other sizes.

use std::process::Command;

use stridelab_lab::screen::Screen;
use stridelab_memory::Budget;
use stridelab_report::units::three_digits;
use stridelab_sim::Simulation;
use stridelab_sim::cost::{Stage, Times};

use crate::race::*;

pub fn screen() -> Screen {
    Screen::on_cpu(&Budget::unlimited())
}

pub fn drawn_times(simulation: &mut Simulation, screen: &mut Screen) -> Times {
    let cost = simulation.frame(screen).unwrap();
    assert_eq!(cost.drawn, cost.visible);
    cost.times
}

/// Only the app has the GPU's renderer, so this asks its `compare`, which interleaves rounds in the same way.
pub fn against_the_adapter() {
    for (scene, millions) in [("fountain", 1), ("fountain", 4), ("galaxy", 1), ("galaxy", 4), ("smoke", 1)] {
        let line =
            format!("compare {scene} --particles {millions}M --vary renderer=cpu,gpu --frames 1 --seconds 20 --json");
        let output = Command::new(crate::race::app()).args(line.split(' ')).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let result: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        let figure = |case: usize, key: &str| result["cases"][case]["stages"]["draw"][key].as_f64().unwrap();
        let [ours, theirs] = [0, 1].map(|case| three_digits(figure(case, "p50_ms") / f64::from(millions)));
        let [ratio, low, high] = ["ratio", "low", "high"].map(|key| figure(1, key));
        println!(
            "| `draw` on `{scene}` {millions}M | {ours} | `renderer=gpu` | {theirs} | **{ratio:.1}×** ({low:.1} to {high:.1}) | |"
        );
    }
}

pub fn scale() {
    let mut runs = [16, 1]
        .map(|millions| (millions, warmed_up("fountain", &format!("particles={millions}M renderer=cpu")), screen()));
    let contestants = runs.iter_mut().map(|(millions, simulation, screen)| {
        entry(format!("ours at {millions}M"), || drawn_times(simulation, screen).get(Stage::Draw).unwrap() / *millions)
    });
    let laps = race(ROUNDS, contestants.collect());
    print_row("`draw` on `fountain` 16M", 1_000_000, &laps[0], &laps[1], None);
}
