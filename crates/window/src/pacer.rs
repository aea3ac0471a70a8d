//! Holds the window's simulation to 60 steps a second, and never lets it catch up.

use std::time::Duration;

use stridelab_platform::Instant;
use stridelab_scene::STEPS_PER_SECOND;

pub struct Pacer {
    due: Instant,
}

impl Pacer {
    pub fn new(now: Instant) -> Self {
        Self { due: now }
    }

    /// Zero if the next step is due.
    pub fn wait(&self, now: Instant) -> Duration {
        self.due.saturating_duration_since(now)
    }

    /// Notes that a step starts now. Waking a little late does not slow the pace; a stall is not made up for.
    pub fn step(&mut self, now: Instant) {
        let period = Duration::from_secs_f64(1.0 / STEPS_PER_SECOND);
        self.due = if now < self.due + period { self.due + period } else { now + period };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_second_after_a_minutes_stall_has_sixty_steps() {
        let start = Instant::now();
        let mut pacer = Pacer::new(start);
        let (mut now, mut steps) = (start + Duration::from_secs(60), 0);
        while now < start + Duration::from_secs(61) {
            pacer.step(now);
            // Each sleep ends late.
            now += pacer.wait(now) + Duration::from_millis(1);
            steps += 1;
        }
        assert_eq!(steps, 60);
    }
}
