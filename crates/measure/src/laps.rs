//! Runs cases in interleaved rounds, and keeps every frame's times.

use std::time::Duration;

use stridelab_platform::Instant;

use super::{Estimates, Ratio, Shuffler, Stat, Stats, median};
use crate::Progress;

/// More rounds than this would only cost memory.
const MAX_ROUNDS: usize = 2000;
/// A change of speed from the first rounds to the last that is worth a warning.
const NOTABLE_DRIFT: f64 = 1.15;

/// One case's turn in one round: for each frame, a time in milliseconds for each stage that ran.
#[derive(Clone, Debug, Default)]
pub struct Lap(pub Vec<Vec<Option<f64>>>);

impl Lap {
    /// The sum of some stages, for each frame in which any of them ran.
    fn times<'a>(&'a self, stages: &'a [usize]) -> impl Iterator<Item = f64> + 'a {
        self.0.iter().filter_map(|frame| stages.iter().filter_map(|&stage| frame[stage]).reduce(|a, b| a + b))
    }
}

/// For each case, its lap in each round.
#[derive(Clone, Debug, Default)]
pub struct Laps(pub Vec<Vec<Lap>>);

/// How long the rounds that a verdict needs will take, if enough laps are done to tell and that is clearly longer
/// than was `promised`.
fn forecast(elapsed: Duration, laps_done: usize, cases: usize, promised: Duration) -> Option<Duration> {
    let can_tell = laps_done >= cases || elapsed >= Duration::from_secs(1);
    let total = elapsed.mul_f64((Ratio::MIN_ROUNDS * cases) as f64 / laps_done as f64);
    (can_tell && total.as_secs_f64() > 1.25 * promised.as_secs_f64() + 1.0).then_some(total)
}

impl Laps {
    /// Runs whole rounds for about `duration`, and at least as many as a verdict needs.
    ///
    /// `run` gets a case, and a test of whether to go on that it should make between frames. `None` if stopped.
    pub fn interleave<E>(
        cases: usize,
        duration: Duration,
        progress: &mut dyn Progress,
        run: impl FnMut(usize, &mut dyn FnMut() -> bool) -> Result<Lap, E>,
    ) -> Result<Option<Self>, E> {
        Self::interleave_within(cases, duration, Duration::MAX, progress, run)
    }

    /// As [`Self::interleave`], but after the first round none starts that would end past `limit`, verdict or not.
    pub fn interleave_within<E>(
        cases: usize,
        duration: Duration,
        limit: Duration,
        progress: &mut dyn Progress,
        mut run: impl FnMut(usize, &mut dyn FnMut() -> bool) -> Result<Lap, E>,
    ) -> Result<Option<Self>, E> {
        let (mut laps, mut shuffler, start) =
            (vec![Vec::new(); cases], Shuffler::new(fastrand::u64(..)), Instant::now());
        let mut promised = duration;
        for round in 0..MAX_ROUNDS {
            let one_more = start.elapsed().mul_f64(1.0 + 1.0 / round.max(1) as f64);
            if round >= Ratio::MIN_ROUNDS && one_more > duration || round > 0 && one_more > limit {
                break;
            }
            for (turn, case) in shuffler.order(cases).into_iter().enumerate() {
                let by_rounds = (round * cases + turn) as f64 / (Ratio::MIN_ROUNDS * cases) as f64;
                let done = start.elapsed().div_duration_f64(duration).min(by_rounds).min(1.0);
                let mut go_on = || progress.report("comparing", (done * 100.0) as u64, 100);
                laps[case].push(run(case, &mut go_on)?);
                if !go_on() {
                    return Ok(None);
                }
                if let Some(total) =
                    forecast(start.elapsed(), round * cases + turn + 1, cases, promised).filter(|&it| it < limit)
                {
                    promised = total;
                    progress.forecast(total);
                }
            }
        }
        Ok(Some(Self(laps)))
    }

    pub fn rounds(&self) -> usize {
        self.0.first().map_or(0, Vec::len)
    }

    /// Over all frames of all rounds.
    pub fn stats(&self, case: usize, stages: &[usize]) -> Option<Stats> {
        Stats::of(self.0[case].iter().flat_map(|lap| lap.times(stages)))
    }

    /// The figure that stands for each round.
    fn by_round<'a>(&'a self, case: usize, stages: &'a [usize], stat: Stat) -> impl Iterator<Item = Option<f64>> + 'a {
        self.0[case].iter().map(move |lap| Stats::of(lap.times(stages)).map(|stats| stat.of(stats)))
    }

    /// Each case's time in these stages together, and the ratios between the cases.
    pub fn estimates(&self, stages: &[usize], stat: Stat) -> Estimates {
        Estimates::new((0..self.0.len()).map(|case| self.by_round(case, stages, stat).collect()).collect())
    }

    /// How long the last third of the rounds took, over the first third, if the difference is notable.
    pub fn drift(&self, total: usize) -> Option<f64> {
        let third = self.rounds() / 3;
        let drift_of = |case: usize| {
            let times: Vec<f64> = self.by_round(case, &[total], Stat::P50).flatten().collect();
            Some(median(times.iter().rev().take(third).copied())? / median(times.iter().take(third).copied())?)
        };
        median((0..self.0.len()).filter_map(drift_of)).filter(|&drift| drift.max(1.0 / drift) > NOTABLE_DRIFT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Unwatched, Verdict};

    /// The second case is a fifth slower in the first stage, and has a spike; the machine slows by `slowing` a lap.
    fn laps(slowing: f64) -> Laps {
        let mut speed = 1.0;
        let run = |case: usize, _: &mut dyn FnMut() -> bool| {
            speed *= slowing;
            let first = |frame| if (case, frame) == (1, 3) { 9.0 } else { [1.0, 1.2][case] };
            Ok::<_, ()>(Lap((0..5).map(|frame| vec![Some(first(frame) * speed), None, Some(speed)]).collect()))
        };
        Laps::interleave(2, Duration::from_nanos(1), &mut Unwatched, run).unwrap().unwrap()
    }

    #[test]
    fn the_stat_decides_whether_a_spike_counts_and_stages_add_up() {
        let laps = laps(1.0);
        let ratio =
            |stages: &[usize], stat| laps.estimates(stages, stat).ratio(1, 0).map(|found| (found.ratio, found.verdict));
        assert_eq!(laps.rounds(), Ratio::MIN_ROUNDS);
        assert_eq!(ratio(&[0], Stat::P50), Some((1.2, Verdict::Slower)));
        assert_eq!(ratio(&[0], Stat::Max), Some((9.0, Verdict::Slower)));
        assert_eq!(ratio(&[0, 1, 2], Stat::Max), Some((5.0, Verdict::Slower)));
        assert_eq!(ratio(&[2], Stat::P50), Some((1.0, Verdict::Unclear)));
        assert_eq!((ratio(&[1], Stat::P50), laps.drift(2)), (None, None));
    }

    #[test]
    fn rounds_that_will_overrun_are_announced_within_the_first_round() {
        let (seconds, asked) = (Duration::from_secs, Duration::from_secs(8));
        assert_eq!(forecast(seconds(1), 4, 16, asked), Some(seconds(24)));
        assert_eq!(forecast(seconds(1), 4, 16, seconds(24)), None, "it has been said");
        assert_eq!(forecast(seconds(1), 16, 16, asked), None, "six rounds fit");
        assert_eq!(forecast(Duration::from_millis(900), 1, 16, asked), None, "one short lap says little");
    }

    #[test]
    fn a_machine_that_slows_is_noticed() {
        // Four rounds, of two laps each, lie between the thirds.
        assert!((laps(1.05).drift(2).unwrap() / 1.05f64.powi(8) - 1.0).abs() < 0.051);
        assert!(laps(0.95).drift(2).unwrap() < 0.75);
    }

    #[test]
    fn rounds_go_on_while_there_is_time_and_either_case_may_come_first() {
        let mut turns = Vec::new();
        let run = |case, _: &mut dyn FnMut() -> bool| {
            turns.push(case);
            Ok::<_, ()>(Lap::default())
        };
        let laps = Laps::interleave(2, Duration::MAX, &mut Unwatched, run).unwrap().unwrap();
        assert_eq!(laps.rounds(), MAX_ROUNDS);
        // Thirteen standard deviations each way, since the order is not seeded.
        assert!((700..1300).contains(&turns.chunks(2).filter(|round| round == &[0, 1]).count()));
    }

    #[test]
    fn a_limit_cuts_the_rounds_short_but_leaves_one() {
        let run = |_, _: &mut dyn FnMut() -> bool| Ok::<_, ()>(Lap::default());
        let laps = Laps::interleave_within(2, Duration::MAX, Duration::ZERO, &mut Unwatched, run).unwrap().unwrap();
        assert_eq!(laps.rounds(), 1);
    }

    #[test]
    fn a_cancelled_comparison_has_no_result() {
        struct Cancelled;
        impl Progress for Cancelled {
            fn report(&mut self, _: &'static str, _: u64, _: u64) -> bool {
                false
            }
        }
        let laps = Laps::interleave(2, Duration::MAX, &mut Cancelled, |_, _| Ok::<_, ()>(Lap::default()));
        assert!(laps.unwrap().is_none());
    }
}
