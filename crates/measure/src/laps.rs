//! Every frame's times, from cases that ran in interleaved rounds.

use std::time::Duration;

use super::{Estimates, Stat, Stats, median};
use crate::{Interleaving, Progress, Standing};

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
        let mut rounds = Interleaving::new(cases, duration, limit);
        loop {
            match rounds.advance(progress, &mut run)? {
                Standing::GoingOn => {}
                Standing::Complete => return Ok(Some(rounds.laps)),
                Standing::Stopped => return Ok(None),
            }
        }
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
    use crate::{Ratio, Unwatched, Verdict};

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
        assert_eq!(laps.rounds(), crate::interleaving::MAX_ROUNDS);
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
