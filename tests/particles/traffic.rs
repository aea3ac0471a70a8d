//! The memory that sweeps are charged for.

use stridelab_sim::cost::Stage;

use super::*;

#[test]
fn only_a_sweep_over_part_of_each_tile_skips_lines() {
    let share_skipped = |layout: &str| {
        let mut simulation =
            start(include_str!("../../assets/scenes/drift.toml"), &format!("particles=4096 layout={layout}"));
        after(&mut simulation, 1);
        let swept = simulation.swept_bytes()[&Stage::Move.into()];
        swept.skipped / swept.updated
    };
    assert_eq!(["aosoa8", "aosoa16", "aos", "soa", "hot-cold"].map(share_skipped), [1.0, 1.0, 0.0, 0.0, 0.0]);
}
