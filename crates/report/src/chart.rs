//! What a chart shows, apart from how it is drawn.

use std::ops::Range;

use stridelab_measure::{Bin, Ratio, Verdict, histogram, median};

use super::palette::{self, Color};
use super::units::change;

/// About one for each column of pixels.
const MAX_SPANS: usize = 900;

#[derive(Clone, Debug, PartialEq)]
pub struct Chart {
    pub title: String,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    Lines(Lines),
    Histogram(Vec<Bin>, Color),
    /// From zero.
    Bars {
        unit: BarUnit,
        bars: Vec<Bar>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BarUnit {
    Milliseconds,
    /// How many times as fast.
    SpeedUp,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lines {
    pub axes: Axes,
    pub series: Vec<Series>,
    /// From left to right.
    pub marks: Vec<Mark>,
    /// What held at the left edge, if a mark changes it.
    pub opening: Option<String>,
    /// These stretches are shaded.
    pub warmups: Vec<Range<f64>>,
    /// The top of the scale, if rare spikes are to go off it.
    pub ceiling: Option<f64>,
    /// The horizontal axis, if it is not just that of the points.
    pub across: Option<Range<f64>>,
    pub medians: Medians,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Axes {
    /// Milliseconds against frame number.
    #[default]
    Frames,
    /// The same for several runs, each counted from its own start.
    AlignedFrames,
    /// A cost, which is named, against the base-two logarithm of bytes.
    WorkingSet(&'static str),
    /// Speed-up against the number of threads.
    Threads,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    pub name: String,
    pub color: Color,
    /// From left to right.
    pub points: Vec<[f64; 2]>,
    /// Points that are further apart than this are not joined.
    pub max_gap: f64,
}

/// A labelled upright line.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub at: f64,
    pub label: String,
}

/// A table below the plot, with a column for each stretch between two marks. It may be empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Medians {
    pub rows: Vec<MedianRow>,
    pub columns: Vec<MedianColumn>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MedianRow {
    pub name: String,
    /// Of its line, if it has one.
    pub color: Option<Color>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MedianColumn {
    pub label: String,
    pub is_warmup: bool,
    /// For each row.
    pub times_ms: Vec<Option<f64>>,
}

/// The parts of each frame, one upon the other.
#[derive(Clone, Debug, PartialEq)]
pub struct Stack {
    /// Where each column lies on the horizontal axis.
    pub columns: Vec<Range<f64>>,
    /// From the bottom up.
    pub layers: Vec<Layer>,
    pub ceiling: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    pub color: Color,
    /// For each column.
    pub times_ms: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Bar {
    pub label: String,
    /// Or its speed-up, in a chart of those.
    pub time: f64,
    pub color: Color,
    /// The 95% interval of its ratio to the baseline, times the baseline's time.
    pub interval: Option<Range<f64>>,
    /// Where a claim expects the bar to end. It may reach to infinity.
    pub predicted: Option<Range<f64>>,
    /// What follows the time, such as "2.10× as fast".
    pub remark: Option<String>,
}

impl Chart {
    pub fn of_lines(title: impl ToString, axes: Axes, mut series: Vec<Series>, marks: Vec<Mark>) -> Self {
        series.retain(|series| !series.points.is_empty());
        Self { title: title.to_string(), body: Body::Lines(Lines { axes, series, marks, ..Lines::default() }) }
    }

    pub fn of_times(title: impl ToString, bars: impl IntoIterator<Item = Bar>) -> Self {
        Self {
            title: title.to_string(),
            body: Body::Bars { unit: BarUnit::Milliseconds, bars: bars.into_iter().collect() },
        }
    }

    pub fn of_spread(name: &str, color: Color, times_ms: impl IntoIterator<Item = f64>) -> Self {
        let title = format!("The spread of {name}; the last bar takes all that is slower");
        Self { title, body: Body::Histogram(histogram(times_ms), color) }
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
        Self { name: name.to_owned(), color, points, max_gap: f64::INFINITY }
    }

    /// As [`Self::thinned`], but the line is broken where frames are missing.
    pub fn of_frames(name: &str, color: Color, points: &[[f64; 2]]) -> Self {
        let usual_step = median(points.array_windows().map(|[a, b]| b[0] - a[0])).unwrap_or(1.0);
        let max_gap = 4.0 * usual_step * points.len().div_ceil(MAX_SPANS) as f64;
        Self { max_gap, ..Self::thinned(name, color, points.iter().copied()) }
    }
}

impl Bar {
    /// One that is held against no other.
    pub fn plain(label: impl ToString, time: f64) -> Self {
        Self { label: label.to_string(), time, color: palette::GREY, interval: None, predicted: None, remark: None }
    }

    /// `ratio` is this bar's time over `base_time`.
    pub fn against(self, base_time: f64, ratio: Ratio) -> Self {
        let color = match ratio.verdict {
            Verdict::Faster => palette::SKY,
            Verdict::Slower => palette::VERMILION,
            Verdict::Unclear => palette::GREY,
        };
        let interval = Some(base_time * ratio.low..base_time * ratio.high);
        Self { color, interval, remark: Some(change(ratio)), ..self }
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
        let points =
            Series::thinned("total", palette::GREY, (0..216_000).map(|frame| [frame.into(), time(frame)])).points;
        let unusual: Vec<f64> = points.iter().filter(|point| point[1] != 10.0).map(|point| point[0]).collect();
        assert_eq!(unusual, [0.0, 777.0, 100_001.0, 215_999.0]);
        assert!(points.len() <= 2 * MAX_SPANS && points.is_sorted_by(|a, b| a[0] < b[0]));
    }
}
