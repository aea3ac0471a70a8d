//! Holds the window's simulation to 60 steps a second, and never lets it catch up.

use std::sync::mpsc::{Receiver, RecvTimeoutError, TryRecvError};
use std::time::{Duration, Instant};

use stridelab_scene::STEPS_PER_SECOND;

const LONGEST_NAP: Duration = Duration::from_millis(3);

pub struct Pacer {
    due: Instant,
}

impl Pacer {
    pub fn new(now: Instant) -> Self {
        Self { due: now }
    }

    /// How long to sleep before looking for messages again. Zero if the next step is due.
    fn nap(&self, now: Instant) -> Duration {
        self.due.saturating_duration_since(now).min(LONGEST_NAP)
    }

    /// The next message, unless a step is due first.
    ///
    /// On Windows `recv_timeout` wakes only every 15.6 ms, which would judder; `sleep` has a precise timer there.
    pub fn receive<T>(&self, messages: &Receiver<T>) -> Result<T, RecvTimeoutError> {
        loop {
            match (messages.try_recv(), self.nap(Instant::now())) {
                (Ok(message), _) => return Ok(message),
                (Err(TryRecvError::Disconnected), _) => return Err(RecvTimeoutError::Disconnected),
                (Err(TryRecvError::Empty), Duration::ZERO) => return Err(RecvTimeoutError::Timeout),
                (Err(TryRecvError::Empty), nap) => std::thread::sleep(nap),
            }
        }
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
            while !pacer.nap(now).is_zero() {
                now += pacer.nap(now) + Duration::from_millis(1);
            }
            assert!(now - pacer.due <= Duration::from_millis(1));
            steps += 1;
        }
        assert_eq!(steps, 60);
    }
}
