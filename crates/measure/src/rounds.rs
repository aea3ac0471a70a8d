//! Comparing in interleaved rounds, on a machine whose speed drifts.
//!
//! Every round runs every case, in a shuffled order, so drift falls on all alike. The rounds' ratios then vary
//! about the true one, and their order statistics bound it without any assumption about their distribution.

use serde::Serialize;

use crate::estimates::middle;

/// Orders the cases of each round at random, from a seed.
pub struct Shuffler(fastrand::Rng);

impl Shuffler {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn order(&mut self, cases: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..cases).collect();
        self.0.shuffle(&mut order);
        order
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Faster,
    Slower,
    Unclear,
}

/// One case's time over another's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Ratio {
    pub ratio: f64,
    /// A 95% interval for it; with too few rounds for one, their whole range.
    pub low: f64,
    pub high: f64,
    pub verdict: Verdict,
}

impl Ratio {
    /// With fewer rounds, even all of them on one side could be chance.
    pub const MIN_ROUNDS: usize = 6;

    /// Two cases are level if the whole interval of their ratio is within this factor of 1.
    pub const LEVEL: f64 = 1.1;

    /// Whether any difference is known to be small. An unclear ratio that is not level was too noisy to decide.
    pub fn is_level(self) -> bool {
        self.high < Self::LEVEL && self.low * Self::LEVEL > 1.0
    }

    /// The median ratio, from the two times of each round. `None` if no round has both.
    pub fn of(rounds: impl IntoIterator<Item = (f64, f64)>) -> Option<Self> {
        let usable = rounds.into_iter().filter(|&(time, base)| time > 0.0 && base > 0.0);
        let mut ratios: Vec<f64> = usable.map(|(time, base)| time / base).collect();
        ratios.sort_by(f64::total_cmp);
        let last = ratios.len().checked_sub(1)?;
        let outside = rounds_outside(ratios.len());
        let (low, high) = (ratios[outside.unwrap_or(0)], ratios[last - outside.unwrap_or(0)]);
        let verdict = match outside {
            Some(_) if high < 1.0 => Verdict::Faster,
            Some(_) if low > 1.0 => Verdict::Slower,
            _ => Verdict::Unclear,
        };
        Some(Self { ratio: middle(ratios)?, low, high, verdict })
    }
}

/// How many rounds may be left out at each end with at most a 2.5% chance of leaving out the true median.
fn rounds_outside(rounds: usize) -> Option<usize> {
    // The binomial tail, with each term kept as a logarithm so that many rounds do not underflow it.
    let (mut log_term, mut tail) = (rounds as f64 * 0.5f64.ln(), 0.0);
    let within_the_risk = |&below: &usize| {
        tail += log_term.exp();
        log_term += ((rounds - below) as f64 / (below + 1) as f64).ln();
        tail <= 0.025
    };
    (0..rounds).take_while(within_the_risk).last()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_use_the_ranks_in_the_sign_tests_tables() {
        let outside = [5, 6, 8, 9, 20, 100, 10_000].map(rounds_outside);
        assert_eq!(outside, [None, Some(0), Some(0), Some(1), Some(5), Some(39), Some(4901)]);
        let ratio = Ratio::of((1..=9).map(|round| (f64::from(round), 0.5))).unwrap();
        assert_eq!(ratio, Ratio { ratio: 10.0, low: 4.0, high: 16.0, verdict: Verdict::Slower });
        assert_eq!(Ratio::of([(1.0, 9.0); 5]).unwrap().verdict, Verdict::Unclear);
        assert_eq!(Ratio::of([(1.0, 9.0); Ratio::MIN_ROUNDS]).unwrap().verdict, Verdict::Faster);
        assert_eq!(Ratio::of([(1.0, 0.0), (0.0, 1.0)]), None);
        assert_eq!(Ratio::of([(2.0, 1.0), (8.0, 1.0)]).unwrap().ratio, 4.0);
    }

    /// Twenty rounds on a machine that drifts by 2×, slows steadily, and stalls now and then.
    fn drifting(seed: u64, true_ratio: f64) -> Ratio {
        let (mut random, mut shuffler) = (fastrand::Rng::with_seed(seed), Shuffler::new(!seed));
        let mut now = 0.0;
        let round = |_| {
            let mut times = [true_ratio, 1.0];
            for case in shuffler.order(2) {
                now += 1.0;
                let drift = (1.5 + 0.5 * f64::sin(now / 9.0)) * (1.0 + now / 50.0);
                times[case] *= drift * (1.0 + 0.1 * random.f64()) * if random.u8(..20) == 0 { 3.0 } else { 1.0 };
            }
            (times[0], times[1])
        };
        Ratio::of((0..20).map(round)).unwrap()
    }

    #[test]
    fn drift_rarely_fools_the_verdict_and_rarely_hides_a_fifth() {
        let count = |ratio, test: fn(Ratio) -> bool| (0..1000).filter(|&seed| test(drifting(seed, ratio))).count();
        assert!(count(1.0, |found| found.verdict != Verdict::Unclear) <= 55);
        assert!(count(1.2, |found| found.verdict == Verdict::Slower) >= 980);
        assert!(count(0.5, |found| (found.low..=found.high).contains(&0.5)) >= 945);
    }
}
