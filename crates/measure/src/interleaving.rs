//! Runs cases in interleaved rounds, a lap at a time.

use std::time::Duration;

use stridelab_platform::Instant;

use crate::{Lap, Laps, Progress, Ratio, Shuffler};

/// More rounds than this would only cost memory.
pub(crate) const MAX_ROUNDS: usize = 2000;

/// How long the rounds that a verdict needs will take, if enough laps are done to tell and that is clearly longer
/// than was `promised`.
fn forecast(elapsed: Duration, laps_done: usize, cases: usize, promised: Duration) -> Option<Duration> {
    let can_tell = laps_done >= cases || elapsed >= Duration::from_secs(1);
    let total = elapsed.mul_f64((Ratio::MIN_ROUNDS * cases) as f64 / laps_done as f64);
    (can_tell && total.as_secs_f64() > 1.25 * promised.as_secs_f64() + 1.0).then_some(total)
}

/// How the rounds stand after a call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    GoingOn,
    Complete,
    Stopped,
}

pub struct Interleaving {
    /// Those so far.
    pub laps: Laps,
    laps_done: usize,
    shuffler: Shuffler,
    /// Of the cases in this round.
    order: Vec<usize>,
    start: Instant,
    duration: Duration,
    limit: Duration,
    /// The duration that the user last heard of.
    promised: Duration,
}

impl Interleaving {
    /// Whole rounds for about `duration` from now, and at least as many as a verdict needs. After the first round, none
    /// starts that would end past `limit`, verdict or not.
    pub fn new(cases: usize, duration: Duration, limit: Duration) -> Self {
        let (laps, shuffler) = (Laps(vec![Vec::new(); cases]), Shuffler::new(fastrand::u64(..)));
        Self {
            laps,
            laps_done: 0,
            shuffler,
            order: Vec::new(),
            start: Instant::now(),
            duration,
            limit,
            promised: duration,
        }
    }

    fn has_time_for(&self, round: usize) -> bool {
        let end = self.start.elapsed().mul_f64(1.0 + 1.0 / round.max(1) as f64);
        round < MAX_ROUNDS && (round < Ratio::MIN_ROUNDS || end <= self.duration) && (round == 0 || end <= self.limit)
    }

    /// Runs the next lap, if there is one. `run` gets a case, and a test of whether to go on for between its frames.
    pub fn advance<E>(
        &mut self,
        progress: &mut dyn Progress,
        run: impl FnOnce(usize, &mut dyn FnMut() -> bool) -> Result<Lap, E>,
    ) -> Result<Standing, E> {
        let cases = self.laps.0.len();
        if self.laps_done.is_multiple_of(cases) {
            if cases == 0 || !self.has_time_for(self.laps_done / cases) {
                return Ok(Standing::Complete);
            }
            self.order = self.shuffler.order(cases);
        }
        let by_rounds = self.laps_done as f64 / (Ratio::MIN_ROUNDS * cases) as f64;
        let done = self.start.elapsed().div_duration_f64(self.duration).min(by_rounds).min(1.0);
        let (case, mut go_on) =
            (self.order[self.laps_done % cases], || progress.report("comparing", (done * 100.0) as u64, 100));
        self.laps.0[case].push(run(case, &mut go_on)?);
        self.laps_done += 1;
        if !go_on() {
            return Ok(Standing::Stopped);
        }
        if let Some(total) =
            forecast(self.start.elapsed(), self.laps_done, cases, self.promised).filter(|&it| it < self.limit)
        {
            self.promised = total;
            progress.forecast(total);
        }
        Ok(Standing::GoingOn)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_that_will_overrun_are_announced_within_the_first_round() {
        let (seconds, asked) = (Duration::from_secs, Duration::from_secs(8));
        assert_eq!(forecast(seconds(1), 4, 16, asked), Some(seconds(24)));
        assert_eq!(forecast(seconds(1), 4, 16, seconds(24)), None, "it has been said");
        assert_eq!(forecast(seconds(1), 16, 16, asked), None, "six rounds fit");
        assert_eq!(forecast(Duration::from_millis(900), 1, 16, asked), None, "one short lap says little");
    }
}
