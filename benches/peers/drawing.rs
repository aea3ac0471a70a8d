//! The `draw` stage: against the graphics adapter, and at other sizes. And what light and glow add to a frame.

use std::process::Command;
use std::sync::Arc;

use stridelab_lab::screen::Screen;
use stridelab_measure::{Ratio, median};
use stridelab_memory::Budget;
use stridelab_report::units::three_digits;
use stridelab_scene::Scene;
use stridelab_sim::Simulation;
use stridelab_sim::cost::{Stage, Timer, Times};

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

/// The second of two drawn frames has something that the first lacks. `cost` tells what that took, from their times.
fn print_share(work: &str, mut both: [Simulation; 2], cost: impl Fn(&Times, &Times) -> f64) {
    let contestants = both.iter_mut().map(|simulation| {
        let mut screen = screen();
        entry(work, move || drawn_times(simulation, &mut screen))
    });
    let laps = race(2 * ROUNDS, contestants.collect());
    let pairs = Vec::from_iter(
        laps[0]
            .rounds
            .iter()
            .zip(&laps[1].rounds)
            .map(|(without, with)| (cost(without, with), without.ms(Timer::Total).unwrap())),
    );
    let [cost_ms, frame_ms] =
        [median(pairs.iter().map(|it| it.0)), median(pairs.iter().map(|it| it.1))].map(|it| three_digits(it.unwrap()));
    // A ratio must be positive, and the difference of two times need not be.
    let Ratio { ratio, low, high, .. } = Ratio::of(pairs.iter().map(|(cost, frame)| (frame + cost, *frame))).unwrap();
    let [share, low, high] = [ratio, low, high].map(|it| 100.0 * (it - 1.0));
    println!("| {work} | {cost_ms} | {frame_ms} | **{share:.0}%** ({low:.0} to {high:.0}) |");
    assert_eq!(both[0].checksum(), both[1].checksum());
}

pub fn light_and_glow() {
    println!("| work | ms | the drawn frame without it, ms | share (95%) |\n|---|--:|--:|--:|");
    for millions in [1, 4] {
        let lit = warmed_up("smoke", &format!("particles={millions}M renderer=cpu"));
        let both = ["light=off", "light=on"].map(|words| fork(&lit, words));
        print_share(&format!("`light` on `smoke` {millions}M"), both, |_, lit| lit.ms(Stage::Light).unwrap());
    }
    let glowing = warmed_up("galaxy", "particles=1M renderer=cpu");
    let mut both = [(); 2].map(|()| fork(&glowing, ""));
    both[0].adjust(Arc::new(Scene { glow: 0.0, ..Scene::clone(glowing.scene()) })).unwrap();
    print_share("the glow on `galaxy` 1M", both, |plain, glowing| {
        glowing.ms(Stage::Draw).unwrap() - plain.ms(Stage::Draw).unwrap()
    });
}
