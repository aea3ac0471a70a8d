//! The whole frame, stacked by stage.

use std::ops::Range;

use stridelab_lab::timers;
use stridelab_report::{Layer, Stack};
use stridelab_sim::cost::Timer;

use super::history::{History, Sample};

/// About one for each column of pixels. Beyond that, a column is the mean of several frames.
const MAX_COLUMNS: u64 = 900;

pub fn of(history: &History, frames: Range<i64>) -> Stack {
    let samples = Vec::from_iter(history.within(frames.clone()));
    let each = frames.start.abs_diff(frames.end).div_ceil(MAX_COLUMNS).max(1) as i64;
    // By the frames' own numbers, so that a column keeps its frames as the graph scrolls.
    let columns = Vec::from_iter(samples.chunk_by(|a, b| a.number.div_euclid(each) == b.number.div_euclid(each)));
    let layer = |timer: Timer| {
        let mean = |column: &&[&Sample]| {
            column.iter().filter_map(|sample| sample.cost.times.ms(timer)).sum::<f64>() / column.len() as f64
        };
        Layer { color: timers::color(timer), times_ms: columns.iter().map(mean).collect() }
    };
    Stack {
        columns: columns.iter().map(|it| it[0].number as f64 - 0.5..it[it.len() - 1].number as f64 + 0.5).collect(),
        layers: Timer::stages().map(layer).collect(),
        ceiling: super::stepped(history.timeline([Timer::Total], frames.clone()).ceiling(Timer::Total, &frames)),
    }
}
