//! Holds each frame's row until the GPU has told its time, so that the time is booked to its own frame.

use std::collections::VecDeque;
use std::time::Duration;

use stridelab_platform::Instant;
use stridelab_sim::cost::{FrameCost, Timer};
use stridelab_sim::settings::Settings;

/// A hidden window draws nothing, and the recording must go on without it.
const PATIENCE: Duration = Duration::from_secs(3);

/// What the display did with an upload.
#[derive(Clone, Copy)]
pub enum Fate {
    Drawn(Option<Duration>),
    /// A newer one came first.
    Skipped,
}

pub struct PendingRow {
    pub number: i64,
    pub is_warmup: bool,
    pub cost: FrameCost,
    pub settings: Settings,
    /// The serial of the upload whose fate is not yet known.
    pub awaited: Option<u64>,
    pub made: Instant,
}

#[derive(Default)]
pub struct PendingRows(VecDeque<PendingRow>);

impl PendingRows {
    pub fn push(&mut self, entry: PendingRow) {
        self.0.push_back(entry);
    }

    /// Returns the number of the upload's frame, if that is still held.
    pub fn settle(&mut self, serial: u64, fate: Fate) -> Option<i64> {
        let entry = self.0.iter_mut().find(|entry| entry.awaited == Some(serial))?;
        entry.awaited = None;
        match fate {
            Fate::Drawn(Some(time)) => entry.cost.times.add(Timer::GpuDraw, time),
            Fate::Drawn(None) => {}
            Fate::Skipped => entry.cost.drawn = 0,
        }
        Some(entry.number)
    }

    /// The oldest row, if it is complete or has waited long enough. Without a `now`, it waits no longer.
    pub fn release(&mut self, now: Option<Instant>) -> Option<PendingRow> {
        self.0.pop_front_if(|entry| entry.awaited.is_none() || now.is_none_or(|now| now >= entry.made + PATIENCE))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_time_goes_to_its_own_frame_and_a_stall_only_delays_the_rows() {
        let (mut pending_rows, made) = (PendingRows::default(), Instant::now());
        for (number, awaited) in (0..).zip([Some(7), None, Some(8), Some(9), None]) {
            let cost = FrameCost { drawn: 5, ..FrameCost::default() };
            pending_rows.push(PendingRow {
                number,
                is_warmup: false,
                cost,
                settings: Settings::default(),
                awaited,
                made,
            });
        }
        assert_eq!(pending_rows.settle(8, Fate::Drawn(Some(Duration::from_millis(4)))), Some(2));
        assert!(pending_rows.release(Some(made)).is_none());
        pending_rows.settle(7, Fate::Skipped);
        let mut release_all = |now| {
            let rows = std::iter::from_fn(|| pending_rows.release(Some(now)));
            rows.map(|row| (row.number, row.cost.drawn, row.cost.times.ms(Timer::GpuDraw))).collect::<Vec<_>>()
        };
        assert_eq!(release_all(made), [(0, 0, None), (1, 5, None), (2, 5, Some(4.0))]);
        assert_eq!(release_all(made + Duration::from_secs(5)), [(3, 5, None), (4, 5, None)]);
    }
}
