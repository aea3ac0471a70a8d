//! The recent frames, the switches among them, and what each switch changed.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use stridelab_lab::layouts;
use stridelab_lab::timeline::{Switch, Timeline};
use stridelab_measure::median;
use stridelab_report::units::tick;
use stridelab_sim::Gesture;
use stridelab_sim::cost::{FrameCost, Stage, Timer};
use stridelab_sim::settings::{Key, Settings};

use crate::ui::Adjustment;

/// Adjustments of one parameter that follow each other this closely share a mark.
const DRAG_FRAMES: i64 = 45;
const MAX_FRAMES: usize = 3600;
/// How many frames on each side of a switch its reading takes the median of.
const READING_FRAMES: i64 = 120;

#[derive(Clone)]
pub struct Sample {
    pub number: i64,
    pub is_warmup: bool,
    pub cost: FrameCost,
}

/// Why the frames after a mark may cost more or less than those before.
#[derive(Clone)]
pub enum Change {
    Settings {
        was: Box<Settings>,
        now: Box<Settings>,
    },
    Scene(Adjustment),
    Reload,
    /// The pointer began a gesture, or ended it.
    Touch {
        was: Option<Gesture>,
        now: Option<Gesture>,
    },
}

#[derive(Clone)]
pub struct SwitchMark {
    /// The first frame after the change.
    pub number: i64,
    pub change: Change,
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
    /// For the next frame. It stands for any change of settings that it brings about.
    announced: Option<Change>,
    /// What is added to a frame's own number, which starts again with each reload.
    shift: i64,
    /// The frame of the latest adjustment.
    adjusted_at: i64,
    gesture: Option<Gesture>,
}

impl History {
    pub fn announce(&mut self, change: Change) {
        self.announced = Some(match (self.announced.take(), change) {
            (Some(Change::Reload), _) => Change::Reload,
            (Some(Change::Scene(first)), Change::Scene(next)) if first.id == next.id => {
                Change::Scene(Adjustment { was: first.was, ..next })
            }
            (_, change) => change,
        });
    }

    pub fn announce_gesture(&mut self, now: Option<Gesture>) {
        let was = std::mem::replace(&mut self.gesture, now);
        self.announce(Change::Touch { was, now });
    }

    fn mark(&mut self, number: i64, change: Change) {
        if let Change::Scene(next) = &change {
            let is_one_drag = number - std::mem::replace(&mut self.adjusted_at, number) <= DRAG_FRAMES;
            if let Some(SwitchMark { change: Change::Scene(latest), .. }) = self.marks.last_mut()
                && is_one_drag
                && latest.id == next.id
            {
                return latest.now = next.now;
            }
        }
        let mut medians = Timer::all().map(|timer| self.median_ms(timer));
        let before_ms = std::array::from_fn(|_| medians.next().flatten());
        self.marks.push(SwitchMark { number, change, before_ms, before_live: self.median_live() });
    }

    pub fn push(&mut self, mut sample: Sample, settings: Settings) {
        if matches!(self.announced, Some(Change::Reload)) {
            self.shift = self.numbers().end - sample.number;
        }
        sample.number += self.shift;
        let earlier = self.settings.replace(settings).filter(|earlier| *earlier != settings);
        let switched = earlier.map(|was| Change::Settings { was: was.into(), now: settings.into() });
        // A switch matters more than a touch in the same frame.
        self.announced.take_if(|it| matches!(it, Change::Touch { .. }) && switched.is_some());
        if let Some(change) = self.announced.take().or(switched) {
            self.mark(sample.number, change);
        }
        self.samples.push_back(sample);
        if self.samples.len() > MAX_FRAMES {
            self.samples.pop_front();
            // The latest mark stays, for the reading.
            let old = self.marks.partition_point(|mark| mark.number < self.samples[0].number);
            self.marks.drain(..old.min(self.marks.len().saturating_sub(1)));
        }
    }

    pub fn add_gpu_time(&mut self, number: i64, time: Duration) {
        if let Ok(index) = self.samples.binary_search_by_key(&(number + self.shift), |sample| sample.number) {
            self.samples[index].cost.times.add(Timer::GpuDraw, time);
        }
    }

    pub fn marks(&self) -> &[SwitchMark] {
        &self.marks
    }

    /// The times of these timers in these frames, with every switch.
    pub fn timeline(&self, timers: impl IntoIterator<Item = Timer>, numbers: Range<i64>) -> Timeline {
        let samples = Vec::from_iter(self.within(numbers));
        let span = |run: &[&Sample]| run.first().zip(run.last()).map_or(0..0, |(a, b)| a.number..b.number + 1);
        let times = |timer| samples.iter().filter_map(|it| Some((it.number, it.cost.times.ms(timer)?))).collect();
        let switch = |SwitchMark { number, change, .. }: &SwitchMark| Switch {
            frame: *number,
            label: change.label(),
            replaced: change.replaced(),
        };
        let runs = samples.chunk_by(|a, b| a.is_warmup == b.is_warmup);
        Timeline {
            name: String::new(),
            frames: span(&samples),
            switches: self.marks.iter().map(switch).collect(),
            warmups: runs.filter(|run| run[0].is_warmup).map(span).collect(),
            times: timers.into_iter().map(|timer| (timer, times(timer))).collect(),
        }
    }

    /// Those of the latest frame.
    pub fn settings(&self) -> Option<Settings> {
        self.settings
    }

    /// Whether it has a time in any frame that is kept.
    pub fn has(&self, timer: Timer) -> bool {
        self.samples.iter().rev().any(|sample| sample.cost.times.get(timer).is_some())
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

    pub fn median_ms(&self, timer: Timer) -> Option<f64> {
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

impl Change {
    /// What holds after it.
    pub fn label(&self) -> String {
        match self {
            Self::Settings { was, now } => layouts::label(now.changes_from(was)),
            Self::Scene(Adjustment { name, now, .. }) => format!("{name} {}", tick(*now)),
            Self::Reload => "reloaded".into(),
            Self::Touch { now, .. } => now.map_or("let go".into(), |gesture| gesture.to_string()),
        }
    }

    /// What held before it.
    pub fn replaced(&self) -> String {
        match self {
            Self::Settings { was, now } => layouts::label(was.changes_from(now)),
            Self::Scene(Adjustment { name, was, .. }) => format!("{name} {}", tick(*was)),
            Self::Reload => "the earlier file".into(),
            Self::Touch { was, .. } => was.map_or("no touch".into(), |gesture| gesture.to_string()),
        }
    }

    /// The stage in which this switch mainly shows, if that is not `age` or `move`.
    pub fn stage(&self) -> Option<Stage> {
        let Self::Settings { was, now } = self else { return None };
        now.changes_from(was).find_map(|change| match change.key() {
            Key::Sort | Key::Threads => Some(Stage::Sort),
            Key::Order => Some(Stage::Interact),
            Key::Deletion => Some(Stage::Remove),
            Key::Allocation => Some(Stage::Spawn),
            Key::Expiry => Some(Stage::Expire),
            Key::Lookups => Some(Stage::Lookup),
            Key::Renderer => Some(Stage::Draw),
            Key::Light => Some(Stage::Light),
            Key::Passes => Some(Stage::Extract),
            _ => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use stridelab_scene::{ParameterId, Part};
    use stridelab_store::Layout;

    use super::*;

    #[test]
    fn a_reading_is_the_median_on_each_side_without_the_switchs_own_frame() {
        let mut history = History::default();
        let frames = [(9, Layout::Aos), (2, Layout::Aos), (3, Layout::Aos), (500, Layout::Soa), (1, Layout::Soa)];
        for (number, (ms, layout)) in (0..).zip(frames) {
            let mut cost = FrameCost::default();
            cost.times.add(Stage::Age, Duration::from_millis(ms));
            history.push(Sample { number, is_warmup: false, cost }, Settings { layout, ..Settings::default() });
        }
        assert_eq!(history.reading(Stage::Age.into()), Reading { now_ms: Some(1.0), before_ms: Some(3.0) });
        assert_eq!(history.reading(Stage::Move.into()), Reading { now_ms: None, before_ms: None });
        assert_eq!((history.marks()[0].number, history.marks()[0].change.label()), (3, "SoA".to_owned()));
    }

    #[test]
    fn a_drag_leaves_one_mark_and_a_reload_goes_on_in_the_same_graph() {
        let (mut history, id) = (History::default(), ParameterId { part: Part::Force(0), key: "strength" });
        let push = |history: &mut History, number| {
            history.push(Sample { number, is_warmup: false, cost: FrameCost::default() }, Settings::default())
        };
        for number in 0..100 {
            if (10..80).contains(&number) {
                let (was, now) = (number as f64 - 1.0, number as f64);
                history.announce(Change::Scene(Adjustment { id, name: "drag".into(), was, now }));
            }
            push(&mut history, number);
        }
        history.announce(Change::Reload);
        (-5..5).for_each(|number| push(&mut history, number));
        let marks =
            history.marks().iter().map(|it| format!("{} {} {}", it.number, it.change.replaced(), it.change.label()));
        assert_eq!(Vec::from_iter(marks), ["10 drag 9 drag 79", "100 the earlier file reloaded"]);
        assert_eq!(history.numbers(), 0..110);
    }
}
