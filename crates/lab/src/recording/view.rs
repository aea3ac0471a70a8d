//! The chart of one recording, or of several laid over each other, for a report and for the window's viewer.

use std::collections::BTreeSet;
use std::ops::Range;

use stridelab_report::units::{count_range, time_digits};
use stridelab_report::{Block, Body, Chart, Document, Table};
use stridelab_sim::cost::Timer;

use super::document::{MAX_STRETCHES, Named, common_timer, finding, ratios, switch_label};
use super::{Recording, Stretch, naming};
use crate::timeline::{self, Switch, Timeline};

impl Recording {
    /// The frame that is 0 when it is laid over another: the first that is measured.
    fn origin(&self) -> i64 {
        self.measured().next().map_or(0, |stretch| self.frames[stretch.rows.start])
    }

    /// With `origin` subtracted from every frame's number.
    pub(super) fn timeline(&self, timers: impl IntoIterator<Item = Timer>, origin: i64) -> Timeline {
        let frame = |row: usize| self.frames[row].saturating_sub(origin);
        let frames = |rows: &Range<usize>| frame(rows.start)..frame(rows.end - 1).saturating_add(1);
        let switched = self.stretches.array_windows().filter(|[before, after]| before.settings != after.settings);
        let switches = switched.map(|[before, after]| Switch {
            frame: frame(after.rows.start),
            label: naming::words(after.settings.changes_from(&before.settings)),
            replaced: naming::words(before.settings.changes_from(&after.settings)),
        });
        let warmups = self.stretches.chunk_by(|a, b| a.is_warmup == b.is_warmup).filter(|run| run[0].is_warmup);
        let times =
            |timer| self.series(timer, self.rows()).map(|(at, time)| (at.saturating_sub(origin), time)).collect();
        Timeline {
            name: String::new(),
            frames: if self.frames.is_empty() { 0..0 } else { frames(&self.rows()) },
            switches: switches.collect(),
            warmups: warmups.map(|run| frames(&(run[0].rows.start..run[run.len() - 1].rows.end))).collect(),
            times: timers.into_iter().map(|timer| (timer, times(timer))).collect(),
        }
    }
}

fn timelines(all: &[Named], timers: &BTreeSet<Timer>) -> Vec<Timeline> {
    let timeline = |(Named { recording, .. }, name): (&Named, String)| {
        let origin = if all.len() > 1 { recording.origin() } else { 0 };
        Timeline { name, ..recording.timeline(timers.iter().copied(), origin) }
    };
    all.iter().zip(naming::names(all)).map(timeline).collect()
}

/// One recording keeps its frames' numbers. Several all start at 0, after any warm-up.
pub fn all_frames(all: &[Named]) -> Range<i64> {
    match &timelines(all, &BTreeSet::new())[..] {
        [only] => only.frames.clone(),
        several => 0..several.iter().map(|timeline| timeline.frames.end).max().unwrap_or(0),
    }
}

/// The lines to start with, which are those that the finding speaks of.
pub fn first_timers(all: &[Named]) -> BTreeSet<Timer> {
    match all {
        [only] => match only.most_changed() {
            Some(timer) => [timer].into(),
            None => only.headline().into_iter().chain(only.largest_stage()).collect(),
        },
        _ => common_timer(all).or(all[0].headline()).into_iter().collect(),
    }
}

/// These timers within these frames, with each switch marked.
pub fn chart(all: &[Named], shown: &BTreeSet<Timer>, frames: &Range<i64>) -> Chart {
    let tabled = shown.iter().copied().chain(first_timers(all)).chain((all.len() == 1).then_some(Timer::Total));
    let lines = timeline::lines(&timelines(all, &tabled.collect()), shown, frames);
    let title = match Vec::from_iter(shown)[..] {
        [timer] if *timer != Timer::Total => format!("The cost of {}, frame by frame", timer.name()),
        _ => "The cost of each frame".into(),
    };
    Chart { title, body: Body::Lines(lines) }
}

/// The scenes and the counts.
pub(super) fn subject(all: &[Named]) -> Block {
    let mut scenes = Vec::from_iter(all.iter().filter_map(|named| named.summary.scene.as_deref()));
    scenes.dedup();
    let counts = count_range(all.iter().filter_map(|named| named.summary.live), "particle");
    let parts = Vec::from_iter((!scenes.is_empty()).then(|| scenes.join(" and ")).into_iter().chain(counts));
    Block::facts([("subject", (!parts.is_empty()).then(|| parts.join(", ")))])
}

/// That chart, with all that a slide says around it.
pub fn slide(all: &[Named], shown: &BTreeSet<Timer>, frames: &Range<i64>) -> Document {
    // The finding is about all the frames, so it would not match the medians of a part.
    let is_whole = *frames == all_frames(all);
    let mut blocks = if all.len() > 1 { ratios(all) } else { finding(&all[0]) };
    blocks.retain(|block| is_whole || !matches!(block, Block::Finding(_)));
    blocks.extend([Block::Chart(chart(all, shown, frames)), subject(all)]);
    for Named { summary, .. } in all {
        blocks.extend(Block::warnings(&summary.warnings).chain([super::facts::facts(summary)]));
    }
    Document { title: String::new(), blocks }
}

/// What was switched at its start, or for the first, what will be switched later.
fn label_of(recording: &Recording, index: usize) -> String {
    let (all, own) = (&recording.stretches, &recording.stretches[index]);
    if index > 0 {
        return switch_label(&all[index - 1], own);
    }
    let next = all.iter().find(|other| other.settings != own.settings);
    let changes = naming::words(next.into_iter().flat_map(|next| own.settings.changes_from(&next.settings)));
    format!("{} {changes}", if own.is_warmup { "warm-up" } else { "" }).trim().to_owned()
}

fn median_ms(recording: &Recording, stretch: &Stretch, timer: Timer) -> Option<f64> {
    Some(recording.stats(timer, stretch.rows.clone())?.p50_ms)
}

/// The ratios between the files, and each stretch's settings and medians.
pub fn tables(all: &[Named]) -> Document {
    let mut blocks = if all.len() > 1 { ratios(all) } else { Vec::new() };
    for Named { name, recording, summary } in all {
        let timers = Vec::from_iter(summary.timings.0.keys().copied());
        let rows = recording.stretches.iter().enumerate().take(MAX_STRETCHES).map(|(index, stretch)| {
            let frames =
                format!("{} to {}", recording.frames[stretch.rows.start], recording.frames[stretch.rows.end - 1]);
            let medians =
                timers.iter().map(|&timer| median_ms(recording, stretch, timer).map(time_digits).unwrap_or_default());
            [frames, label_of(recording, index)].into_iter().chain(medians).collect()
        });
        let header = Vec::from_iter(["frames", "settings"].into_iter().chain(timers.iter().map(|it| it.name())));
        blocks.extend([
            Block::Heading(format!("{name}: median ms in each stretch")),
            Block::Table(Table::new(2, &header, rows)),
        ]);
        blocks.extend(Block::warnings(&summary.warnings).chain([super::facts::facts(summary)]));
    }
    Document { title: Vec::from_iter(all.iter().map(|it| &*it.name)).join(" and "), blocks }
}
