//! One or two recordings, as the window's viewer shows them.

use std::collections::BTreeSet;
use std::ops::Range;

use stridelab_measure::percentile;
use stridelab_report::units::three_digits;
use stridelab_report::{Axes, Block, Body, Chart, Document, Lines, Mark, Series, Table, palette};
use stridelab_sim::cost::Timer;

use super::document::{MAX_STRETCHES, Named, ratios, switch_label};
use super::{Recording, Stretch};
use crate::timers;

/// The medians of more lines would leave the plot no room.
const MAX_LABELLED_LINES: usize = 3;

/// From the first frame of any of them to the last.
pub fn all_frames(all: &[Named]) -> Range<f64> {
    let first = all.iter().filter_map(|it| it.recording.frames.iter().min()).min().copied().unwrap_or(0) as f64;
    let last = all.iter().filter_map(|it| it.recording.frames.iter().max()).max().copied().unwrap_or(0) as f64;
    first..last.max(first + 1.0)
}

/// The lines to start with: the total, or for one recording with a switch, the stage that changed most at its last.
pub fn first_timers(all: &[Named]) -> BTreeSet<Timer> {
    let changed = all[0].most_changed().filter(|_| all.len() == 1).map(|(timer, ..)| timer);
    changed.or(all[0].headline()).into_iter().collect()
}

/// What was switched at its start, or for the first, what will be switched later.
fn label_of(recording: &Recording, index: usize) -> String {
    let (all, own) = (&recording.stretches, &recording.stretches[index]);
    if index > 0 {
        return switch_label(&all[index - 1], own);
    }
    let next = all.iter().find(|other| other.settings != own.settings);
    let changes = next.into_iter().flat_map(|next| own.settings.changes_from(&next.settings));
    let words = own
        .is_warmup
        .then(|| "warm-up".to_owned())
        .into_iter()
        .chain(changes.map(|(key, text)| format!("{key}={text}")));
    Vec::from_iter(words).join(" ")
}

fn median_ms(recording: &Recording, stretch: &Stretch, timer: Timer) -> Option<f64> {
    Some(recording.stats(timer, stretch.rows.clone())?.p50_ms)
}

/// These timers within these frames, with each switch marked.
pub fn chart(all: &[Named], shown: &BTreeSet<Timer>, frames: &Range<f64>) -> Chart {
    let (mut series, mut marks, mut usual) = (Vec::new(), Vec::new(), 0.0f64);
    let is_in_view = |frame: i64| (frames.start..=frames.end).contains(&(frame as f64));
    for Named { name, recording, .. } in all {
        let points =
            |timer, rows| recording.series(timer, rows).filter(|it| is_in_view(it.0)).map(|it| [it.0 as f64, it.1]);
        let prefix = if all.len() > 1 { format!("{name}: ") } else { String::new() };
        for &timer in shown {
            let color = if all.len() > 1 { palette::nth(series.len()) } else { timers::color(timer) };
            series.push(Series::thinned(&format!("{prefix}{}", timer.name()), color, points(timer, recording.rows())));
        }
        for (index, stretch) in recording.stretches.iter().enumerate().take(MAX_STRETCHES) {
            let Some(&first) = recording.frames[stretch.rows.clone()].iter().find(|&&it| is_in_view(it)) else {
                continue;
            };
            let times = |&timer: &Timer| Vec::from_iter(points(timer, stretch.rows.clone()).map(|it| it[1]));
            usual = shown.iter().filter_map(|timer| percentile(&mut times(timer), 95)).fold(usual, f64::max);
            let lines = shown.iter().zip(&series[series.len() - shown.len()..]).take(MAX_LABELLED_LINES);
            let medians = lines.filter_map(|(&timer, line)| {
                Some(stridelab_report::Median {
                    color: line.color,
                    ..timers::median(timer, median_ms(recording, stretch, timer)?)
                })
            });
            let label = format!("{prefix}{}", label_of(recording, index));
            marks.push(Mark {
                at: first as f64,
                label: label.trim_end_matches([':', ' ']).into(),
                medians: medians.collect(),
            });
        }
    }
    marks.sort_by(|a, b| a.at.total_cmp(&b.at));
    series.retain(|it| !it.points.is_empty());
    let lines = Lines { axes: Axes::Frames, series, marks, ceiling: Some(1.3 * usual), across: Some(frames.clone()) };
    let scene = all[0].recording.heading.scene.as_ref().map(|scene| format!("{scene}: ")).unwrap_or_default();
    Chart {
        title: format!("{scene}the cost of each frame, with the medians of each stretch"),
        body: Body::Lines(lines),
    }
}

/// The machines that made them.
pub fn machines(all: &[Named]) -> String {
    let mut machines = Vec::from_iter(all.iter().filter_map(|it| it.recording.heading.machine.as_deref()));
    machines.dedup();
    machines.join(" and ")
}

/// The ratios between the files, and each stretch's settings and medians.
pub fn tables(all: &[Named]) -> Document {
    let mut blocks = if all.len() > 1 { ratios(all).into() } else { Vec::new() };
    for Named { name, recording, summary } in all {
        let timers = Vec::from_iter(summary.timings.0.keys().copied());
        let rows = recording.stretches.iter().enumerate().take(MAX_STRETCHES).map(|(index, stretch)| {
            let frames =
                format!("{} to {}", recording.frames[stretch.rows.start], recording.frames[stretch.rows.end - 1]);
            let medians =
                timers.iter().map(|&timer| median_ms(recording, stretch, timer).map(three_digits).unwrap_or_default());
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
