//! From values to positions, and the round values that an axis names.

use std::ops::Range;

use super::{TYPE_SIZE, text_width};

pub(super) struct Tick {
    pub value: f64,
    pub label: String,
}

#[derive(Clone)]
pub(super) struct Scale {
    pub values: Range<f64>,
    /// Where the two ends of `values` lie.
    pub ends: [f32; 2],
}

impl Scale {
    /// A value off the scale is put at its end.
    pub fn at(&self, value: f64) -> f32 {
        let share = ((value - self.values.start) / (self.values.end - self.values.start)).clamp(0.0, 1.0);
        self.ends[0] + (self.ends[1] - self.ends[0]) * share as f32
    }

    fn length(&self) -> f32 {
        (self.ends[1] - self.ends[0]).abs()
    }

    /// Round values for a vertical axis, no closer than `least_step`.
    pub fn ticks_up(&self, least_step: f64) -> Vec<Tick> {
        let mut steps = self.round_steps(least_step);
        self.ticks(
            steps.find(|&step| self.distance(step) >= 22.0 && self.span() / step <= 8.0).unwrap_or(f64::MAX),
            decimal,
        )
    }

    /// The same for a horizontal axis.
    pub fn ticks_across(&self, least_step: f64) -> Vec<Tick> {
        self.spaced(self.round_steps(least_step), decimal)
    }

    /// Whole numbers for a horizontal axis, under other names.
    pub fn named_ticks(&self, name: impl Fn(f64) -> String) -> Vec<Tick> {
        self.spaced((1..=4096).map(f64::from), |value, _| name(value))
    }

    /// By the first of `steps` at which the labels have room beside each other.
    fn spaced(&self, steps: impl Iterator<Item = f64>, name: impl Fn(f64, f64) -> String) -> Vec<Tick> {
        let mut roomy = steps.filter(|&step| self.distance(step) >= 50.0).filter_map(|step| {
            let ticks = self.ticks(step, &name);
            ticks.iter().all(|it| text_width(&it.label, TYPE_SIZE) + 20.0 <= self.distance(step)).then_some(ticks)
        });
        roomy.next().unwrap_or_default()
    }

    fn span(&self) -> f64 {
        self.values.end - self.values.start
    }

    fn distance(&self, step: f64) -> f32 {
        self.length() * (step / self.span()) as f32
    }

    /// 1, 2 and 5 times the powers of ten, from a small part of the scale up.
    fn round_steps(&self, least: f64) -> impl Iterator<Item = f64> {
        let first = self.span().log10().floor() as i32 - 2;
        let steps = (first..first + 6).flat_map(|power| [1.0, 2.0, 5.0].map(|factor| factor * 10f64.powi(power)));
        steps.filter(move |&step| step >= least)
    }

    fn ticks(&self, step: f64, name: impl Fn(f64, f64) -> String) -> Vec<Tick> {
        let counts = (self.values.start / step).ceil() as i64..=(self.values.end / step).floor() as i64;
        counts.map(|count| count as f64 * step).map(|value| Tick { value, label: name(value, step) }).collect()
    }
}

/// With as many decimals as tell it from its neighbours, a `step` away.
fn decimal(value: f64, step: f64) -> String {
    let decimals = if value == 0.0 { 0 } else { (-step.log10() - 1e-9).ceil().max(0.0) as usize };
    format!("{value:.decimals$}")
}

/// From the least to the greatest. A single value gets some room to its right.
pub(super) fn extent(values: impl Iterator<Item = f64> + Clone) -> Range<f64> {
    let low = values.clone().reduce(f64::min).unwrap_or(0.0);
    let high = values.fold(low, f64::max);
    low..if high > low { high } else { low + low.abs().max(1.0) }
}
