//! From values to positions, and the round values that an axis names.

use std::ops::Range;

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

    /// How many labels of this width have room.
    pub fn room_for(&self, pitch: f32) -> f32 {
        ((self.ends[1] - self.ends[0]).abs() / pitch).max(1.0)
    }
}

/// From the least to the greatest, and never empty.
pub(super) fn extent(values: impl Iterator<Item = f64> + Clone) -> Range<f64> {
    let low = values.clone().reduce(f64::min).unwrap_or(0.0);
    low..values.fold(low + 1e-4 + low.abs() * 1e-6, f64::max)
}

/// The multiples in `range` of 1, 2 or 5 times a power of ten, with at most `steps` steps across it.
pub fn round_values(range: &Range<f64>, steps: f32) -> Vec<f64> {
    let least = (range.end - range.start).max(1e-9) / f64::from(steps.max(1.0));
    let decade = 10f64.powf(least.log10().floor());
    multiples(range, decade * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * decade >= least).unwrap_or(10.0))
}

pub(super) fn multiples(range: &Range<f64>, step: f64) -> Vec<f64> {
    ((range.start / step).ceil() as i64..=(range.end / step).floor() as i64).map(|count| count as f64 * step).collect()
}
