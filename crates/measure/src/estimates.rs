//! One time for each case, from which every ratio between cases follows.
//!
//! A case's own median and the median of its ratios can disagree on a noisy machine, even about which case is faster.
//! So each round's pace is divided out first, as in one step of Tukey's median polish. A ratio is then the quotient of
//! two times, and what is shown side by side cannot disagree.

use crate::{Clock, Ratio, Verdict};

/// What each case costs, at the pace of the median round.
#[derive(Clone, Debug)]
pub struct Estimates {
    /// For each case, its figure in each round.
    rounds: Vec<Vec<Option<f64>>>,
    times_ms: Vec<Option<f64>>,
    clock: Clock,
}

impl Estimates {
    pub(crate) fn new(rounds: Vec<Vec<Option<f64>>>) -> Self {
        let usual_ms = Vec::from_iter(rounds.iter().map(|case| middle(case.iter().flatten().copied())));
        let pace_of = |round: usize| {
            let paces = rounds.iter().zip(&usual_ms).filter_map(|(case, &usual)| Some(case[round]? / usual?));
            middle(paces.filter(|pace| pace.is_normal()))
        };
        let paces = Vec::from_iter((0..rounds.first().map_or(0, Vec::len)).map(pace_of));
        let usual_pace = middle(paces.iter().flatten().copied()).unwrap_or(1.0);
        let clock = Clock::here();
        let time_of = |case: &Vec<Option<f64>>| {
            let steadied = case.iter().zip(&paces).filter_map(|(&time, pace)| Some(time? / pace.unwrap_or(1.0)));
            // As it will be shown, so that a ratio is the quotient of the two figures beside it.
            Some(clock.round(middle(steadied)? * usual_pace))
        };
        Self { times_ms: rounds.iter().map(time_of).collect(), rounds, clock }
    }

    /// `None` if nothing ran in this case.
    pub fn time_ms(&self, case: usize) -> Option<f64> {
        self.times_ms[case]
    }

    /// The time of `case` over that of `base`. The interval is the sign test's over their rounds, widened if it does
    /// not hold that quotient, and by a coarse clock's tick. The verdict follows the interval. `None` if either time is
    /// missing, or too short for the clock.
    pub fn ratio(&self, case: usize, base: usize) -> Option<Ratio> {
        let ratio = Some(self.time_ms(case)? / self.time_ms(base)?).filter(|ratio| ratio.is_normal())?;
        let paired = Ratio::of(self.rounds[case].iter().zip(&self.rounds[base]).filter_map(|(a, b)| a.zip(*b)))?;
        let [less, more] = self.clock.widening(self.time_ms(case)?, self.time_ms(base)?)?;
        let (low, high) = (paired.low.min(ratio) * less, paired.high.max(ratio) * more);
        Some(Ratio {
            ratio,
            low,
            high,
            verdict: if high < 1.0 || low > 1.0 { paired.verdict } else { Verdict::Unclear },
        })
    }

    /// The cases that have a time, the shortest first.
    pub fn ranking(&self) -> Vec<usize> {
        let mut timed = Vec::from_iter(self.times_ms.iter().enumerate().filter_map(|(case, &it)| Some((case, it?))));
        timed.sort_by(|a, b| a.1.total_cmp(&b.1));
        timed.into_iter().map(|(case, _)| case).collect()
    }
}

/// The median. Between two values it is their geometric mean, so that the median of reciprocals is its reciprocal.
pub(crate) fn middle(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    let last = values.len().checked_sub(1)?;
    Some((values[last / 2] * values[last.div_ceil(2)]).sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn estimates<const ROUNDS: usize>(cases: &[[f64; ROUNDS]]) -> Estimates {
        Estimates::new(cases.iter().map(|case| case.map(Some).into()).collect())
    }

    #[test]
    fn two_cases_have_the_median_of_their_ratios_even_where_their_own_medians_say_the_opposite() {
        // The second case's own median is 20 against 11, but it takes half the time in four rounds of seven.
        let found = estimates(&[[10.0, 10.0, 10.0, 11.0, 40.0, 40.0, 40.0], [5.0, 30.0, 30.0, 30.0, 20.0, 20.0, 20.0]]);
        assert!((found.ratio(1, 0).unwrap().ratio - 0.5).abs() < 1e-12);
        assert_eq!((found.ranking(), found.ratio(1, 0).unwrap().verdict), (vec![1, 0], Verdict::Unclear));
    }

    #[test]
    fn drift_that_falls_on_every_case_leaves_the_times_of_the_median_round() {
        let found = estimates(&[2.0, 3.0, 8.0].map(|time| [1.0, 4.0, 2.0, 16.0, 0.5].map(|pace| time * pace)));
        assert_eq!([0, 1, 2].map(|case| found.time_ms(case)), [4.0, 6.0, 16.0].map(Some));
    }

    #[test]
    fn a_stage_that_did_not_run_or_took_no_time_has_no_ratio() {
        let found = Estimates::new(vec![vec![Some(1.0); 6], vec![None; 6], vec![Some(0.0); 6]]);
        assert_eq!([0, 1, 2].map(|case| found.time_ms(case)), [Some(1.0), None, Some(0.0)]);
        assert_eq!([found.ratio(1, 0), found.ratio(2, 0), found.ratio(0, 2)], [None; 3]);
    }

    #[test]
    fn steady_rounds_of_a_few_ticks_decide_only_what_the_clock_can() {
        let ratio = |time_ms: f64, base_ms: f64| {
            let estimates = Estimates::new(vec![vec![Some(base_ms); 20], vec![Some(time_ms); 20]]);
            Estimates { clock: Clock { tick_ms: 0.1 }, ..estimates }.ratio(1, 0)
        };
        let [close, far] = [ratio(0.3, 0.2), ratio(2.0, 0.2)].map(Option::unwrap);
        assert_eq!((close.verdict, far.verdict, ratio(2.0, 0.1)), (Verdict::Unclear, Verdict::Slower, None));
        assert!((far.low - 1.9 / 0.3).abs() < 1e-9 && (far.high - 2.1 / 0.1).abs() < 1e-9, "{far:?}");
    }
}
