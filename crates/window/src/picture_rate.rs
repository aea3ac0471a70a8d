//! How many new pictures reach the screen in a second.

use std::collections::VecDeque;
use std::time::Duration;

use stridelab_platform::Instant;

/// When the pictures of the last second were presented, and at least the last two.
#[derive(Default)]
pub struct PictureRate(VecDeque<Instant>);

impl PictureRate {
    pub fn count(&mut self, presented: Instant) {
        self.0.push_back(presented);
        while self.0.len() > 2 && presented - self.0[0] > Duration::from_secs(1) {
            self.0.pop_front();
        }
    }

    pub fn per_second(&self) -> Option<f64> {
        let span = *self.0.back()? - *self.0.front()?;
        (!span.is_zero()).then(|| (self.0.len() - 1) as f64 / span.as_secs_f64())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_follows_the_last_second_and_is_known_for_slow_pictures_too() {
        let (mut rate, mut now) = (PictureRate::default(), Instant::now());
        rate.count(now);
        assert_eq!(rate.per_second(), None);
        for (period_ms, pictures, expected) in [(4000, 3, 0.25), (20, 60, 50.0), (125, 9, 8.0)] {
            for _ in 0..pictures {
                now += Duration::from_millis(period_ms);
                rate.count(now);
            }
            assert_eq!(rate.per_second(), Some(expected));
        }
    }
}
