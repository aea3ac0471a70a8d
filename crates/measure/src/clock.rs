//! What a coarse clock, such as a browser's, can and cannot tell.

/// So many ticks give a time to within a tenth.
const RESOLVING_TICKS: f64 = 10.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clock {
    /// Zero for a clock that is finer than anything we time.
    pub tick_ms: f64,
}

impl Clock {
    pub fn here() -> Self {
        Self { tick_ms: stridelab_platform::clock_tick().map_or(0.0, |tick| tick.as_nanos() as f64 / 1e6) }
    }

    /// The nearest whole number of ticks.
    pub fn round(self, time_ms: f64) -> f64 {
        if self.tick_ms > 0.0 { (time_ms / self.tick_ms).round() * self.tick_ms } else { time_ms }
    }

    /// Whether a rate or a ratio may be worked out from this time, and shown without an interval.
    pub fn resolves(self, time_ms: f64) -> bool {
        time_ms >= RESOLVING_TICKS * self.tick_ms
    }

    /// The factors on the two ends of an interval for `time_ms / base_ms`, since each time may be a tick out.
    ///
    /// Rounds cannot show that error: they may all read the same few ticks. `None` if either time might be zero.
    pub fn widening(self, time_ms: f64, base_ms: f64) -> Option<[f64; 2]> {
        let [time, base] = [time_ms, base_ms].map(|ms| self.tick_ms / ms);
        (time < 0.99 && base < 0.99).then(|| [(1.0 - time) / (1.0 + base), (1.0 + time) / (1.0 - base)])
    }
}
