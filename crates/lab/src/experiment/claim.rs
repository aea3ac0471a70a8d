//! One claim of an experiment: how it is judged, and how that is told.

use serde::Serialize;
use stridelab_measure::{Comparison, Estimates, Lap, Laps, Ratio, Stat, Verdict};
use stridelab_report::comparison::{cause, doubt, qualifier};
use stridelab_report::units::{bytes, interval, three_digits, tick};
use stridelab_report::{Bar, Block, Chart};

/// How many times as much `against` takes as `case` does.
#[derive(Clone, Debug)]
pub struct Claim {
    pub says: String,
    /// The usual explanation, in words that hold whoever wins. No run tests it.
    pub why: String,
    pub quantity: Quantity,
    /// Their times are added up.
    pub stages: Vec<usize>,
    pub stat: Stat,
    pub case: usize,
    pub against: usize,
    pub at_least: Option<f64>,
    pub at_most: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quantity {
    Time,
    /// To grow the store. It is counted, and so has no noise.
    CopiedBytes,
    /// The time of the one frame in which `against` copies most to grow. A round's worst frame would be far noisier.
    CopyingFrame,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Held,
    NotHeld,
    Unclear,
}

#[derive(Serialize)]
pub struct Judgement {
    pub says: String,
    pub case: String,
    pub against: String,
    pub at_least: Option<f64>,
    pub at_most: Option<f64>,
    /// What `against` took over what `case` took, with its 95% interval. `None` if the stage did not run.
    pub speedup: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub outcome: Outcome,
}

impl Claim {
    fn estimates(&self, comparison: &Comparison) -> Estimates {
        if self.quantity != Quantity::CopyingFrame {
            return comparison.laps.estimates(&self.stages, self.stat);
        }
        let frame = comparison.cases[self.against].copying_frame;
        let that_frame = |lap: &Lap| Lap(frame.and_then(|frame| lap.0.get(frame).cloned()).into_iter().collect());
        let laps = comparison.laps.0.iter().map(|rounds| rounds.iter().map(that_frame).collect());
        Laps(laps.collect()).estimates(&self.stages, self.stat)
    }

    /// Those of `case` and of `against`.
    pub(crate) fn times_ms(&self, comparison: &Comparison) -> Option<[f64; 2]> {
        let estimates = self.estimates(comparison);
        Some([estimates.time_ms(self.case)?, estimates.time_ms(self.against)?])
    }

    pub(crate) fn speedup(&self, comparison: &Comparison) -> Option<Ratio> {
        if self.quantity != Quantity::CopiedBytes {
            return self.estimates(comparison).ratio(self.against, self.case);
        }
        let ratio = match [self.against, self.case].map(|it| comparison.cases[it].copied_bytes) {
            [0, 0] => 1.0,
            [theirs, ours] => theirs as f64 / ours as f64,
        };
        Some(Ratio { ratio, low: ratio, high: ratio, verdict: Verdict::Unclear })
    }

    /// It holds if the whole interval is inside its bounds, and fails if none of it is.
    pub(crate) fn outcome(&self, speedup: Option<Ratio>) -> Outcome {
        let (least, most) = (self.at_least.unwrap_or(0.0), self.at_most.unwrap_or(f64::INFINITY));
        match speedup {
            Some(Ratio { low, high, .. }) if least <= low && high <= most => Outcome::Held,
            Some(Ratio { low, high, .. }) if high < least || most < low => Outcome::NotHeld,
            _ => Outcome::Unclear,
        }
    }

    pub(super) fn judge(&self, comparison: &Comparison) -> Judgement {
        let (speedup, &Self { at_least, at_most, .. }) = (self.speedup(comparison), self);
        let [case, against] = [self.case, self.against].map(|it| comparison.cases[it].label.clone());
        let (outcome, says) = (self.outcome(speedup), self.says.clone());
        let [speedup, low, high] = speedup.map_or([None; 3], |it| [it.ratio, it.low, it.high].map(Some));
        Judgement { says, case, against, at_least, at_most, speedup, low, high, outcome }
    }

    /// Who won, and by how much.
    fn headline(&self, comparison: &Comparison, speedup: Ratio) -> String {
        let cases = if speedup.ratio >= 1.0 { [self.case, self.against] } else { [self.against, self.case] };
        let ([winner, loser], factor) = (cases.map(|it| &comparison.cases[it]), speedup.ratio.max(1.0 / speedup.ratio));
        let (first, second) = (&winner.label, &loser.label);
        match (self.quantity, speedup.verdict) {
            (Quantity::CopiedBytes, _) => {
                format!("`{first}` copies {}, and `{second}` {}", bytes(winner.copied_bytes), bytes(loser.copied_bytes))
            }
            (_, Verdict::Unclear) if speedup.is_level() => {
                format!("`{first}` and `{second}` are level")
            }
            (_, Verdict::Unclear) => format!("Neither `{first}` nor `{second}` clearly wins"),
            _ => format!("`{first}` is {}× as fast as `{second}`{}", three_digits(factor), qualifier(comparison)),
        }
    }

    /// How the result compares with the prediction.
    fn appraisal(&self, comparison: &Comparison, speedup: Ratio) -> String {
        let predicted = match [self.at_least, self.at_most].map(|bound| bound.map(tick)) {
            [Some(least), Some(most)] => format!("{least}× to {most}×"),
            [Some(least), None] => format!("{least}× or more"),
            [None, most] => format!("{}× or less", most.unwrap_or_default()),
        };
        let measured = match self.quantity {
            Quantity::Time | Quantity::CopyingFrame => {
                format!("{}×, with a 95% interval of {}", three_digits(speedup.ratio), interval(speedup))
            }
            Quantity::CopiedBytes if speedup.ratio.is_infinite() => "no copy at all".into(),
            Quantity::CopiedBytes => format!("{}×", three_digits(speedup.ratio)),
        };
        let case = &comparison.cases[self.case].label;
        let verdict = match self.outcome(Some(speedup)) {
            Outcome::Held => "That is as predicted".into(),
            Outcome::NotHeld if self.at_most.is_some_and(|most| speedup.low > most) => {
                format!("`{case}` does better than predicted")
            }
            Outcome::NotHeld => format!("`{case}` does worse than predicted"),
            Outcome::Unclear if speedup.high > 2.0 * speedup.low => {
                "The rounds vary too much to judge the prediction".into()
            }
            Outcome::Unclear => "That is too near the edge of the prediction to tell".into(),
        };
        format!("{verdict}. “{}” means {predicted}; we measured {measured}.", self.says.trim_end_matches('.'))
    }

    /// Both cases' times. If it is a prediction, also the range in which it expects that of `case`.
    fn chart(&self, comparison: &Comparison, is_prediction: bool) -> Option<Chart> {
        let estimates = self.estimates(comparison);
        let bar = |case: usize| Some(Bar::plain(&comparison.cases[case].label, estimates.time_ms(case)?));
        let ratio = estimates.ratio(self.case, self.against);
        let (base, ratio) = (bar(self.against)?, ratio.filter(|_| self.quantity != Quantity::CopiedBytes)?);
        let predicted = base.time / self.at_most.unwrap_or(f64::INFINITY)..base.time / self.at_least.unwrap_or(0.0);
        let claimed =
            Bar { predicted: is_prediction.then_some(predicted), ..bar(self.case)?.against(base.time, ratio) };
        let stages: Vec<&str> = self.stages.iter().map(|&stage| comparison.stage_name(stage)).collect();
        let frame = match (self.quantity, self.stat) {
            (Quantity::CopyingFrame, _) => format!(", in the frame in which {} copies most", base.label),
            (_, Stat::P50) => String::new(),
            (_, stat) => format!(", {stat} of a round's frames"),
        };
        Some(Chart::of_times(format!("The time of {}{frame}", stages.join(" + ")), [base, claimed]))
    }

    /// What this run measured of the cause, or why it decided nothing.
    fn evidence(&self, comparison: &Comparison, speedup: Ratio) -> Option<String> {
        match (self.quantity, speedup.verdict, &self.stages[..]) {
            (Quantity::CopiedBytes, ..) => None,
            (_, Verdict::Unclear, _) => (!speedup.is_level()).then(|| doubt(comparison, speedup)),
            (Quantity::Time, _, &[stage]) if self.stat == comparison.stat => {
                cause(comparison, stage, [self.case, self.against])
            }
            _ => None,
        }
    }

    /// Who won, how that compares with the prediction, why, and a chart.
    pub fn blocks(&self, comparison: &Comparison) -> Vec<Block> {
        self.told(comparison, true)
    }

    /// The same for a reader who has predicted nothing.
    pub(crate) fn blocks_without_prediction(&self, comparison: &Comparison) -> Vec<Block> {
        self.told(comparison, false)
    }

    fn told(&self, comparison: &Comparison, is_prediction: bool) -> Vec<Block> {
        let Some(speedup) = self.speedup(comparison) else {
            let against = &comparison.cases[self.against];
            let headline = match self.times_ms(comparison) {
                Some(_) => "That is too quick for this clock".into(),
                None if self.quantity == Quantity::CopyingFrame && against.copying_frame.is_none() => {
                    format!("`{}` copied nothing in these frames", against.label)
                }
                None => "The stage did not run".into(),
            };
            return vec![Block::Verdict { headline, text: self.says.clone() }];
        };
        let why = (!self.why.is_empty()).then(|| format!("The usual explanation, not tested here: {}", self.why));
        let sentences = is_prediction
            .then(|| self.appraisal(comparison, speedup))
            .into_iter()
            .chain(self.evidence(comparison, speedup));
        let text = Vec::from_iter(sentences.chain(why)).join(" ");
        let verdict = Block::Verdict { headline: self.headline(comparison, speedup), text };
        [verdict].into_iter().chain(self.chart(comparison, is_prediction).map(Block::Chart)).collect()
    }
}
