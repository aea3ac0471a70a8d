//! What a chart shows, apart from how it is drawn.

use stridelab_sim::cost::Timer;

use super::palette::{self, Color};
use super::units::{bytes, count, tick};
use crate::measure::{Bin, Ratio, Verdict, histogram};

/// About one for each column of pixels.
const MAX_SPANS: usize = 900;

#[derive(Clone, Debug, PartialEq)]
pub struct Chart {
    pub title: String,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    Lines {
        axis: Axis,
        series: Vec<Series>,
        marks: Vec<Mark>,
    },
    Histogram(Vec<Bin>, Color),
    /// Ratios of times, on a logarithmic scale about 1.
    Bars(Vec<Bar>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Axis {
    /// Milliseconds against frame number.
    Frames,
    /// Nanoseconds a particle against the base-two logarithm of bytes.
    WorkingSet,
    /// Nanoseconds a record against the base-two logarithm of their number.
    Records,
}

impl Axis {
    /// The label of a value on the horizontal axis.
    pub fn label(self, value: f64) -> String {
        match self {
            Self::Frames => tick(value),
            Self::WorkingSet => bytes(value.exp2() as u64),
            Self::Records => count(value.exp2().round() as u64),
        }
    }

    /// Of the vertical axis.
    pub fn unit(self) -> &'static str {
        if self == Self::Frames { "ms" } else { "ns" }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    pub name: String,
    pub color: Color,
    pub points: Vec<[f64; 2]>,
}

/// A labelled upright line.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub at: f64,
    pub label: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Bar {
    pub label: String,
    pub ratio: Ratio,
}

impl Chart {
    pub fn of_frames(title: &str, mut series: Vec<Series>, marks: Vec<Mark>) -> Self {
        series.retain(|series| !series.points.is_empty());
        Self { title: title.to_owned(), body: Body::Lines { axis: Axis::Frames, series, marks } }
    }

    pub fn of_spread(timer: Timer, times_ms: impl IntoIterator<Item = f64>) -> Self {
        let title = format!("The spread of {}; the last bar takes all that is slower", timer.name());
        Self { title, body: Body::Histogram(histogram(times_ms), palette::of(timer)) }
    }
}

impl Series {
    /// A long run keeps the least and the greatest time of each span of frames, so no spike is lost.
    pub fn thinned(name: &str, color: Color, points: impl IntoIterator<Item = [f64; 2]>) -> Self {
        let points: Vec<[f64; 2]> = points.into_iter().collect();
        let extremes = points.chunks(points.len().div_ceil(MAX_SPANS).max(1)).flat_map(|span| {
            let by_time = |a: &&[f64; 2], b: &&[f64; 2]| a[1].total_cmp(&b[1]);
            let mut ends =
                [span.iter().min_by(by_time), span.iter().max_by(by_time)].map(|end| *end.unwrap_or(&span[0]));
            ends.sort_by(|a, b| a[0].total_cmp(&b[0]));
            ends
        });
        let mut points: Vec<[f64; 2]> = extremes.collect();
        points.dedup();
        Self { name: name.to_owned(), color, points }
    }

    pub fn of_timer(timer: Timer, points: impl IntoIterator<Item = [f64; 2]>) -> Self {
        Self::thinned(timer.name(), palette::of(timer), points)
    }
}

impl Bar {
    pub fn color(&self) -> Color {
        match self.ratio.verdict {
            Verdict::Faster => palette::SKY,
            Verdict::Slower => palette::VERMILION,
            Verdict::Unclear => palette::of(Timer::Total),
        }
    }

    /// The base-two logarithms between which all these bars fit, and 1 with them.
    pub fn span(bars: &[Self]) -> std::ops::Range<f64> {
        let low = bars.iter().map(|bar| bar.ratio.low.log2()).fold(-0.25, f64::min);
        let high = bars.iter().map(|bar| bar.ratio.high.log2()).fold(0.25, f64::max);
        low - 0.03 * (high - low)..high + 0.03 * (high - low)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_every_spike_and_dip_in_order() {
        let time = |frame: u32| match frame {
            0 | 100_001 | 215_999 => 50.0 + f64::from(frame),
            777 => 0.5,
            _ => 10.0,
        };
        let points = Series::of_timer(Timer::Total, (0..216_000).map(|frame| [frame.into(), time(frame)])).points;
        let unusual: Vec<f64> = points.iter().filter(|point| point[1] != 10.0).map(|point| point[0]).collect();
        assert_eq!(unusual, [0.0, 777.0, 100_001.0, 215_999.0]);
        assert!(points.len() <= 2 * MAX_SPANS && points.is_sorted_by(|a, b| a[0] < b[0]));
    }
}
