//! Frame times and the switches among them. The live graph, the viewer and a report all chart them from here.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use stridelab_measure::{median, percentile};
use stridelab_report::{Axes, Lines, Mark, MedianColumn, MedianRow, Medians, Series, palette};
use stridelab_sim::cost::{Stage, Timer};

use crate::timers;

/// For every chart in which stretches can be held against each other.
pub const DRIFT_WARNING: &str = "The stretches follow each other, so the machine's drift shows too. A comparison interleaves them, and gives intervals.";

#[derive(Clone, Debug)]
pub struct Switch {
    /// The first frame after it.
    pub frame: i64,
    /// What holds after it, and what held before.
    pub label: String,
    pub replaced: String,
}

/// All its lists are in the order of the frames.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    /// What sets it apart from those that it is shown with.
    pub name: String,
    pub frames: Range<i64>,
    pub switches: Vec<Switch>,
    pub warmups: Vec<Range<i64>>,
    /// Frame and milliseconds. Each of these timers gets a row of medians, whether or not it gets a line.
    pub times: BTreeMap<Timer, Vec<(i64, f64)>>,
}

/// The frames between two switches.
pub struct Stretch<'a> {
    pub label: &'a str,
    pub frames: Range<i64>,
}

fn overlap(a: &Range<i64>, b: &Range<i64>) -> Range<i64> {
    a.start.max(b.start)..a.end.min(b.end)
}

impl Timeline {
    fn switches_in(&self, frames: &Range<i64>) -> impl Iterator<Item = &Switch> + Clone {
        let frames = overlap(frames, &self.frames);
        self.switches.iter().filter(move |switch| frames.start < switch.frame && switch.frame < frames.end)
    }

    /// Of these frames. There is at least one, and it may be empty.
    pub fn stretches(&self, frames: &Range<i64>) -> Vec<Stretch<'_>> {
        let (switches, frames) = (self.switches_in(frames), overlap(frames, &self.frames));
        let first = switches.clone().next().map_or("frames shown", |switch| &switch.replaced);
        let starts = [(frames.start, first)].into_iter().chain(switches.clone().map(|it| (it.frame, &*it.label)));
        let ends = switches.map(|switch| switch.frame).chain([frames.end]);
        starts.zip(ends).map(|((start, label), end)| Stretch { label, frames: start..end }).collect()
    }

    /// Whether all these frames belong to a warm-up.
    pub fn is_warmup(&self, frames: &Range<i64>) -> bool {
        let next = self.warmups.get(self.warmups.partition_point(|warmup| warmup.end <= frames.start));
        next.is_some_and(|warmup| warmup.start <= frames.start && frames.end <= warmup.end)
    }

    fn times_in(&self, timer: Timer, frames: &Range<i64>) -> &[(i64, f64)] {
        let all = self.times.get(&timer).map_or(&[][..], Vec::as_slice);
        let place = |frame| all.partition_point(|&(other, _)| other < frame);
        &all[place(frames.start)..place(frames.end.max(frames.start))]
    }

    /// Frames of a warm-up count only if there are no others.
    pub fn median_ms(&self, timer: Timer, frames: &Range<i64>) -> Option<f64> {
        let has_no_others = self.is_warmup(frames);
        let counts = |&&(frame, _): &&(i64, f64)| has_no_others || !self.is_warmup(&(frame..frame.saturating_add(1)));
        median(self.times_in(timer, frames).iter().filter(counts).map(|&(_, time)| time))
    }

    /// A scale that the usual frames of every stretch fit. A rare spike goes off its top.
    pub fn ceiling(&self, timer: Timer, frames: &Range<i64>) -> f64 {
        let mut times = Vec::from_iter(self.times_in(timer, frames).iter().map(|&(_, time)| time));
        // The one frame of a shorter stretch is the switch itself.
        let stretches = self.stretches(frames).into_iter().filter(|it| it.frames.start.abs_diff(it.frames.end) > 1);
        let medians = stretches.filter_map(|stretch| self.median_ms(timer, &stretch.frames));
        let (usual, high) = (medians.fold(0.0, f64::max), percentile(&mut times, 95).unwrap_or(0.0));
        // On a busy machine spikes are not rare, and would flatten everything else.
        1.25 * if usual > 0.0 { high.clamp(usual, 4.0 * usual) } else { high }
    }

    fn series(&self, name: &str, color: palette::Color, timer: Timer, frames: &Range<i64>) -> Series {
        let points = Vec::from_iter(self.times_in(timer, frames).iter().map(|&(frame, time)| [frame as f64, time]));
        let series = Series::of_frames(name, color, &points);
        if timer == Stage::Migrate.into() { Series { max_gap: 0.0, ..series } } else { series }
    }
}

/// The `shown` timers of each timeline over these frames, one timeline laid over the other.
pub fn lines(all: &[Timeline], shown: &BTreeSet<Timer>, frames: &Range<i64>) -> Lines {
    let is_alone = all.len() == 1;
    // Among several, a letter says whose switch it is.
    let has_letters = !is_alone && all.iter().any(|timeline| timeline.switches_in(frames).next().is_some());
    let lettered = |number: usize, text: &str| match ('A'..='Z').nth(number).filter(|_| has_letters) {
        Some(letter) => format!("{letter}: {text}"),
        None => text.to_owned(),
    };
    let mut lines = Lines {
        axes: if is_alone { Axes::Frames } else { Axes::AlignedFrames },
        across: Some(frames.start as f64..frames.end.saturating_sub(1) as f64),
        ..Lines::default()
    };
    let (mut rows, mut sources, mut ceiling) = (Vec::new(), Vec::new(), 0.0f64);
    for (number, timeline) in all.iter().enumerate() {
        for &timer in timeline.times.keys().filter(|&&timer| !timeline.times_in(timer, frames).is_empty()) {
            let (name, color) = match timeline.times.len() {
                _ if is_alone => (timer.name().to_owned(), timers::color(timer)),
                1 => (lettered(number, &timeline.name), palette::nth(number)),
                _ => (
                    lettered(number, &format!("{}: {}", timeline.name, timer.name())),
                    palette::nth(lines.series.len()),
                ),
            };
            if shown.contains(&timer) {
                lines.series.push(timeline.series(&name, color, timer, frames));
                ceiling = ceiling.max(timeline.ceiling(timer, frames));
            }
            rows.push(MedianRow { name, color: shown.contains(&timer).then_some(color) });
            sources.push((number, timer));
        }
        let mark = |switch: &Switch| Mark { at: switch.frame as f64, label: lettered(number, &switch.label) };
        lines.marks.extend(timeline.switches_in(frames).map(mark));
        let warmups = timeline.warmups.iter().map(|warmup| overlap(warmup, frames)).filter(|it| !it.is_empty());
        lines.warmups.extend(warmups.map(|warmup| warmup.start as f64..warmup.end as f64));
    }
    lines.marks.sort_by(|a, b| a.at.total_cmp(&b.at));

    // `owner` is the timeline whose stretch it is, or `None` for all of them.
    let column = |owner: Option<usize>, label: String, frames: &Range<i64>| {
        let time = |&(number, timer): &(usize, Timer)| {
            owner.is_none_or(|owner| owner == number).then(|| all[number].median_ms(timer, frames))?
        };
        let (is_warmup, times_ms) = (owner.is_some_and(|it| all[it].is_warmup(frames)), sources.iter().map(time));
        MedianColumn { label, is_warmup, times_ms: times_ms.collect() }
    };
    let mut columns = Vec::from_iter((!is_alone).then(|| column(None, "frames shown".into(), frames)));
    for (number, timeline) in all.iter().enumerate() {
        let stretches = timeline.stretches(frames);
        if is_alone && stretches.len() > 1 {
            lines.opening = Some(format!("at first: {}", stretches[0].label));
        }
        if is_alone || stretches.len() > 1 {
            columns.extend(stretches.iter().map(|it| column(Some(number), lettered(number, it.label), &it.frames)));
        }
    }
    Lines { ceiling: Some(ceiling), medians: Medians { rows, columns }, ..lines }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_switch_in_the_warm_up_keeps_its_mark_and_its_medians_are_told_apart() {
        let switch =
            |frame, label: &str, replaced: &str| Switch { frame, label: label.into(), replaced: replaced.into() };
        let time = |frame: i64| if frame < 0 { 1.0 } else { 5.0 };
        let timeline = Timeline {
            frames: -40..10,
            switches: vec![switch(-30, "AoS", "AoSoA8"), switch(-20, "SoA", "AoS")],
            warmups: Vec::from_iter(std::iter::once(-40..0)),
            times: [(Timer::Total, (-40..10).map(|frame| (frame, time(frame))).collect())].into(),
            ..Timeline::default()
        };
        let lines = lines(&[timeline], &[Timer::Total].into(), &(-40..10));
        assert!(lines.marks.iter().map(|it| (it.at, &*it.label)).eq([(-30.0, "AoS"), (-20.0, "SoA")]));
        let columns = lines.medians.columns.iter().map(|it| (&*it.label, it.is_warmup, it.times_ms[0].unwrap()));
        assert!(columns.eq([("AoSoA8", true, 1.0), ("AoS", true, 1.0), ("SoA", false, 5.0)]));
        assert_eq!((lines.series[0].points.len(), lines.opening.unwrap()), (50, "at first: AoSoA8".into()));
    }
}
