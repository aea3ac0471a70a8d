//! The recent frames, the switches among them, and what each switch changed.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use stridelab_lab::measure::median;
use stridelab_sim::cost::{FrameCost, Stage, Timer};
use stridelab_sim::settings::{Key, Setting, Settings};

const MAX_FRAMES: usize = 3600;
/// How many frames on each side of a switch its reading takes the median of.
const READING_FRAMES: i64 = 120;

#[derive(Clone)]
pub struct Sample {
    pub number: i64,
    pub cost: FrameCost,
}

#[derive(Clone)]
pub struct SwitchMark {
    /// The first frame with the new settings.
    pub number: i64,
    pub changes: Vec<Setting>,
    pub replaced: Vec<Setting>,
    before_ms: [Option<f64>; Timer::COUNT],
    before_live: Option<f64>,
}

/// The median of one timer now, and before the latest switch.
#[derive(Debug, PartialEq)]
pub struct Reading {
    pub now_ms: Option<f64>,
    pub before_ms: Option<f64>,
}

#[derive(Clone, Default)]
pub struct History {
    samples: VecDeque<Sample>,
    marks: Vec<SwitchMark>,
    settings: Option<Settings>,
}

impl History {
    pub fn push(&mut self, number: i64, cost: FrameCost, settings: Settings) {
        if let Some(earlier) = self.settings.replace(settings).filter(|earlier| *earlier != settings) {
            let mut medians = Timer::all().map(|timer| self.median_ms(timer));
            let before_ms = std::array::from_fn(|_| medians.next().flatten());
            let (changes, replaced) =
                (settings.changes_from(&earlier).collect(), earlier.changes_from(&settings).collect());
            self.marks.push(SwitchMark { number, changes, replaced, before_ms, before_live: self.median_live() });
        }
        self.samples.push_back(Sample { number, cost });
        if self.samples.len() > MAX_FRAMES {
            self.samples.pop_front();
            // The latest mark stays, for the reading.
            let old = self.marks.partition_point(|mark| mark.number < self.samples[0].number);
            self.marks.drain(..old.min(self.marks.len().saturating_sub(1)));
        }
    }

    pub fn add_gpu_time(&mut self, number: i64, time: Duration) {
        if let Ok(index) = self.samples.binary_search_by_key(&number, |sample| sample.number) {
            self.samples[index].cost.times.add(Timer::GpuDraw, time);
        }
    }

    pub fn marks(&self) -> &[SwitchMark] {
        &self.marks
    }

    pub fn numbers(&self) -> Range<i64> {
        self.samples.front().zip(self.samples.back()).map_or(0..0, |(first, last)| first.number..last.number + 1)
    }

    pub fn within(&self, numbers: Range<i64>) -> impl Iterator<Item = &Sample> + Clone {
        let place = |number| self.samples.partition_point(|sample| sample.number < number);
        self.samples.range(place(numbers.start)..place(numbers.end.max(numbers.start)))
    }

    /// The frames since the latest switch. Its own frame, which paid for the switch, is left out.
    pub fn stretch(&self) -> Range<i64> {
        self.marks.last().map_or(i64::MIN, |mark| mark.number + 1)..self.numbers().end
    }

    pub fn times_ms(&self, timer: Timer, numbers: Range<i64>) -> impl Iterator<Item = f64> + Clone + '_ {
        self.within(numbers).filter_map(move |sample| sample.cost.times.ms(timer))
    }

    fn latest(&self) -> Range<i64> {
        let stretch = self.stretch();
        stretch.start.max(stretch.end - READING_FRAMES)..stretch.end
    }

    fn median_ms(&self, timer: Timer) -> Option<f64> {
        median(self.times_ms(timer, self.latest()))
    }

    fn median_live(&self) -> Option<f64> {
        median(self.within(self.latest()).map(|sample| sample.cost.live as f64))
    }

    /// How many particles stand behind a reading's "now" for each one behind its "before".
    pub fn growth(&self) -> Option<f64> {
        Some(self.median_live()? / self.marks.last()?.before_live?.max(1.0))
    }

    pub fn reading(&self, timer: Timer) -> Reading {
        Reading {
            now_ms: self.median_ms(timer),
            before_ms: self.marks.last().and_then(|mark| mark.before_ms[timer.index()]),
        }
    }
}

impl SwitchMark {
    /// The stage in which this switch mainly shows, if that is not `age` or `move`.
    pub fn stage(&self) -> Option<Stage> {
        self.changes.iter().find_map(|change| match change.key() {
            Key::Sort | Key::Threads => Some(Stage::Sort),
            Key::Order => Some(Stage::Interact),
            Key::Deletion => Some(Stage::Remove),
            Key::Allocation => Some(Stage::Spawn),
            Key::Expiry => Some(Stage::Expire),
            Key::Lookups => Some(Stage::Lookup),
            Key::Passes => Some(Stage::Extract),
            _ => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use stridelab_store::Layout;

    use super::*;

    #[test]
    fn a_reading_is_the_median_on_each_side_without_the_switchs_own_frame() {
        let mut history = History::default();
        let frames = [(9, Layout::Aos), (2, Layout::Aos), (3, Layout::Aos), (500, Layout::Soa), (1, Layout::Soa)];
        for (number, (ms, layout)) in (0..).zip(frames) {
            let mut cost = FrameCost::default();
            cost.times.add(Stage::Age, Duration::from_millis(ms));
            history.push(number, cost, Settings { layout, ..Settings::default() });
        }
        assert_eq!(history.reading(Stage::Age.into()), Reading { now_ms: Some(1.0), before_ms: Some(3.0) });
        assert_eq!(history.reading(Stage::Move.into()), Reading { now_ms: None, before_ms: None });
        assert_eq!(
            (history.marks()[0].number, Setting::label(history.marks()[0].changes.clone())),
            (3, "soa".to_owned())
        );
    }
}
