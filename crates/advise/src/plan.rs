//! What a first run says about the time that a race needs, and about how far its times can be trusted.

use std::time::Duration;

use stridelab_measure::{Ratio, median};
use stridelab_report::units::ms;

use crate::log::{Call, Log};
use crate::runner::Transcript;

/// Laps are made so long that about this many rounds fit.
const PLANNED_ROUNDS: f64 = 9.0;
/// Frames whose times differ by more than this factor get a warning.
const UNEVEN: f64 = 3.0;
/// Running through skipped frames does not count as time asked for, up to this many times that.
const MAX_SKIPPING: f64 = 4.0;
/// Calls that are shorter than this cannot be told from reading the clock.
const BRIEFEST_NS: f64 = 500.0;

/// How much fits into the time.
pub struct Plan {
    pub frames: usize,
    pub layouts: usize,
    pub seconds_for_all: u64,
    /// No round starts that would end later than this.
    pub limit: Duration,
}

impl Plan {
    /// From a run of the unchanged program, and one in a layout. With `is_whole`, no lap is cut short.
    pub fn new(runs: [&Transcript; 2], flush_bytes: usize, duration: Duration, layouts: usize, is_whole: bool) -> Self {
        let (known, flush) = (runs[0].log.frames().count(), flush_bytes as f64 / 1e10);
        let calls: usize = runs[0].log.frames().map(<[Call]>::len).sum();
        let (mut set_up, mut skipping, mut frame) = (6.0 * flush, 0.0, calls as f64 / known as f64 * flush);
        for Transcript { log, took, .. } in runs {
            // The log's span ends where the last call starts.
            let running = log.span.as_secs_f64() + log.calls.last().map_or(0.0, |call| call.ms / 1e3);
            let skipped = log.frames().next().map_or(0.0, |calls| calls[0].started.as_secs_f64());
            set_up += (took.as_secs_f64() - running).max(0.0) / 2.0;
            skipping += Ratio::MIN_ROUNDS as f64 * skipped / 2.0;
            frame += (running - skipped) / log.frames().count().max(1) as f64 / 2.0;
        }
        let lap = duration.as_secs_f64() / (PLANNED_ROUNDS * layouts as f64);
        let frames = if is_whole { known } else { (((lap - set_up) / frame) as usize).clamp(1, known) };
        let one_layout = Ratio::MIN_ROUNDS as f64 * (set_up + frames as f64 * frame);
        let seconds = duration.as_secs_f64();
        let fitting = (seconds / one_layout).min((1.0 + MAX_SKIPPING) * seconds / (one_layout + skipping));
        let (fitting, needed) =
            ((fitting as usize).clamp(2, layouts), one_layout.max((one_layout + skipping) / (1.0 + MAX_SKIPPING)));
        let limit = Duration::from_secs_f64(1.25 * seconds + 1.5 * skipping * fitting as f64);
        Self { frames, layouts: fitting, seconds_for_all: (1.2 * needed * layouts as f64).ceil() as u64, limit }
    }
}

fn total_ms(calls: &[Call]) -> f64 {
    calls.iter().map(|call| call.ms).sum()
}

/// A warning, if the frames differ greatly in cost.
pub fn unevenness(log: &Log, timed_frames: usize) -> Option<String> {
    let mut times = Vec::from_iter(log.frames().map(total_ms));
    times.sort_by(f64::total_cmp);
    // Among many frames, the slowest few may only have been interrupted.
    let (frames, outliers) = (times.len(), times.len() / 10);
    let (least, most) = (times[outliers], times[frames - 1 - outliers]);
    let spread = format!("{frames} frames took from {} to {}", ms(least), ms(most));
    let cure = match timed_frames < frames {
        true => format!("The figures are means over the first {timed_frames} of them; more --seconds times more"),
        false => "The figures are their means".into(),
    };
    (most > UNEVEN * least && most > 0.05).then(|| format!("The timed calls differ greatly in cost: {spread}. {cure}."))
}

/// A warning, if the calls are too short to be timed one by one.
pub fn brevity(log: &Log) -> Option<String> {
    let ns =
        median(log.frames().map(|calls| 1e6 * total_ms(calls) / calls.len() as f64)).filter(|&it| it < BRIEFEST_NS)?;
    Some(format!("A call takes {ns:.0} ns, which is too short to time. Name the function that loops over such calls."))
}
