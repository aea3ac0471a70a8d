//! What recordings show: one by itself, or several side by side.

use std::collections::BTreeSet;
use std::path::Path;

use stridelab_measure::Clock;
use stridelab_report::units::{ms, speed_against, three_digits, time_digits};
use stridelab_report::{Block, Chart, Document, Table};
use stridelab_sim::cost::{Stage, Timer};

use super::facts::{facts, stats_cells};
use super::{Recording, RecordingError, Stretch, Summary, naming, view};
use crate::command::CommandLine;
use crate::timeline::{DRIFT_WARNING, Timeline};
use crate::timers;

/// A table of more would be of no use, and a file may switch in every frame.
pub(super) const MAX_STRETCHES: usize = 100;

pub struct Named {
    /// Of its file.
    pub name: String,
    pub recording: Recording,
    pub summary: Summary,
}

impl Named {
    pub fn read(path: &Path, name: String) -> Result<Self, RecordingError> {
        let recording = Recording::read(path)?;
        Ok(Self { name, summary: Summary::of(&recording), recording })
    }

    pub fn p50_ms(&self, timer: Timer) -> Option<f64> {
        self.summary.timings.0.get(&timer).map(|stats| stats.p50_ms)
    }

    /// The total, or else the first stage that has times.
    pub(super) fn headline(&self) -> Option<Timer> {
        [Timer::Total].into_iter().chain(Timer::all()).find(|&timer| self.p50_ms(timer).is_some())
    }

    /// Those that ran in at least this share of the frames. The median of a rare one is no part of the median frame.
    fn stages(&self, percent: usize) -> impl Iterator<Item = Timer> {
        let (recording, rows) = (&self.recording, self.recording.rows());
        Timer::stages().filter(move |&timer| {
            timer != Stage::Migrate.into()
                && self.p50_ms(timer).is_some()
                && 100 * recording.series(timer, rows.clone()).count() >= percent * rows.len()
        })
    }

    pub(super) fn largest_stage(&self) -> Option<Timer> {
        self.stages(50).max_by(|&a, &b| self.p50_ms(a).unwrap_or(0.0).total_cmp(&self.p50_ms(b).unwrap_or(0.0)))
    }

    /// At the last switch, by the time gained or lost, weighed by how sharply it changed, so that drift in a large
    /// stage does not win.
    pub(super) fn most_changed(&self) -> Option<Timer> {
        let weight = |timer| {
            let [was, now] = around_last_switch(&self.recording.timeline([timer], 0), timer)?;
            Some((timer, (now - was).powi(2) / (now + was + 1e-9)))
        };
        self.stages(90).filter_map(weight).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(timer, _)| timer)
    }
}

/// The medians before and after it, as the chart's table has them.
fn around_last_switch(timeline: &Timeline, timer: Timer) -> Option<[f64; 2]> {
    let [.., before, after] = &timeline.stretches(&timeline.frames)[..] else { return None };
    Some([timeline.median_ms(timer, &before.frames)?, timeline.median_ms(timer, &after.frames)?])
}

/// Several are held against the first.
pub fn document(all: &[Named]) -> Document {
    let mut blocks = if all.len() > 1 { ratios(all) } else { finding(&all[0]) };
    let first_table = blocks.iter().position(|block| matches!(block, Block::Table(_))).unwrap_or(blocks.len());
    let timers = view::first_timers(all);
    let chart = (!timers.is_empty()).then(|| Block::Chart(view::chart(all, &timers, &view::all_frames(all))));
    blocks.splice(first_table..first_table, [view::subject(all)].into_iter().chain(chart));
    for (named, name) in all.iter().zip(naming::names(all)) {
        if all.len() > 1 {
            let heading = if name.contains(&named.name) { name } else { format!("{name} ({})", named.name) };
            let quieter = |block| if let Block::Finding(text) = block { Block::Text(text) } else { block };
            blocks.extend([Block::Heading(heading)].into_iter().chain(finding(named).into_iter().map(quieter)));
        }
        blocks.extend(Block::warnings(&named.summary.warnings).chain(details(named)));
    }
    let files = Vec::from_iter(all.iter().map(|named| &*named.name));
    Document { title: format!("stridelab report: {}", files.join(", ")), blocks }
}

pub(super) fn switch_label(before: &Stretch, after: &Stretch) -> String {
    let changes = after.settings.changes_from(&before.settings).map(|(key, text)| format!("{key}={text}"));
    let edge = if after.is_warmup { "warm-up begins" } else { "warm-up ends" };
    let edge = (before.is_warmup != after.is_warmup).then(|| edge.to_owned());
    edge.into_iter().chain(changes).collect::<Vec<_>>().join(" ")
}

/// One recording in a sentence, and what to beware of in that.
pub(super) fn finding(named: &Named) -> Vec<Block> {
    let Some(headline) = named.headline() else {
        return vec![Block::Finding("The recording has no frames with times.".into())];
    };
    let timers = Vec::from_iter(named.most_changed().into_iter().chain([Timer::Total]));
    let timeline = named.recording.timeline(timers.iter().copied(), 0);
    let changes = timers.iter().filter_map(|&timer| {
        let [was, now] = around_last_switch(&timeline, timer)?;
        Some(format!("`{}` took {}, was {}", timer.name(), ms(now), ms(was)))
    });
    let changes = Vec::from_iter(changes).join("; ");
    if let ([.., before, after], false) = (&timeline.stretches(&timeline.frames)[..], changes.is_empty()) {
        let text = format!("After `{}` at frame {}, {changes}.", after.label, after.frames.start);
        let is_warmup = timeline.is_warmup(&before.frames) || timeline.is_warmup(&after.frames);
        let warmup = "The switch was made in the warm-up, so the two sides of it have different numbers of particles.";
        let warnings = [DRIFT_WARNING].into_iter().chain(is_warmup.then_some(warmup));
        return [Block::Finding(text)].into_iter().chain(warnings.map(|text| Block::Warning(text.into()))).collect();
    }
    let stats = named.summary.timings.0[&headline];
    let largest = named.largest_stage().filter(|&timer| timer != headline);
    let part =
        largest.and_then(|it| Some(format!("; the largest stage is `{}`, at {}", it.name(), ms(named.p50_ms(it)?))));
    let (name, usual, worst) = (headline.name(), ms(stats.p50_ms), ms(stats.max_ms));
    let text =
        format!("`{name}` took {usual} in the median frame and {worst} in the worst{}.", part.unwrap_or_default());
    vec![Block::Finding(text)]
}

fn details(named: &Named) -> Vec<Block> {
    let Named { recording, summary, .. } = named;
    let Some(headline) = named.headline() else { return Vec::new() };
    let alone = std::slice::from_ref(named);
    // The sort, drawing and a migration would flatten the others.
    let is_large = |timer: &Timer| {
        matches!(timer, Timer::Stage(Stage::Sort | Stage::Draw | Stage::Migrate) | Timer::Total | Timer::GpuDraw)
    };
    let (large, small): (BTreeSet<Timer>, BTreeSet<Timer>) = summary.timings.0.keys().partition(|it| is_large(it));
    let graphs = [("The sweeps and the small stages, frame by frame", small), ("The whole frame", large)];
    let graphs = graphs.into_iter().filter(|(_, timers)| !timers.is_empty()).map(|(title, timers)| {
        Block::Chart(Chart { title: title.into(), ..view::chart(alone, &timers, &view::all_frames(alone)) })
    });
    let mut blocks: Vec<Block> = graphs.collect();
    blocks.push(Block::Table(stretches(recording)));
    if recording.stretches.len() > MAX_STRETCHES {
        blocks.push(Block::Text(format!(
            "These are the first {MAX_STRETCHES} of {} stretches.",
            recording.stretches.len()
        )));
    }
    let times = recording.measured().flat_map(|stretch| recording.series(headline, stretch.rows.clone()));
    blocks.extend([Block::Chart(timers::spread(headline, times.map(|(_, time)| time))), facts(summary)]);
    blocks.extend(command(recording).into_iter().flat_map(Block::how_to_repeat));
    blocks
}

fn stretches(recording: &Recording) -> Table {
    let rows = recording.stretches.iter().enumerate().take(MAX_STRETCHES).flat_map(|(index, stretch)| {
        let frames = &recording.frames[stretch.rows.clone()];
        let switch = index.checked_sub(1).map(|before| switch_label(&recording.stretches[before], stretch));
        let warmup = if stretch.is_warmup { ", warm-up" } else { "" };
        let mut labels = [format!("{} to {}{warmup}", frames[0], frames[frames.len() - 1]), switch.unwrap_or_default()];
        Timer::all().filter_map(move |timer| {
            let figures = stats_cells(recording.stats(timer, stretch.rows.clone())?);
            Some([&std::mem::take(&mut labels)[..], &[timer.name().to_owned()], &figures].concat())
        })
    });
    Table::new(3, &["frames", "switch", "ms", "mean", "p50", "p99", "max"], rows)
}

fn command(recording: &Recording) -> Option<String> {
    let line = CommandLine::new(["run"]).scene(recording.heading.scene.as_ref()?);
    // `run` records no warm-up, so it starts with the settings that the warm-up ended with.
    let stretches = &recording.stretches[recording.stretches.iter().position(|stretch| !stretch.is_warmup)?..];
    let line =
        line.flag("frames", recording.frames.last()?.saturating_add(1)).flags("warmup", recording.heading.warmup);
    let switches = stretches.windows(2).flat_map(|pair| {
        let frame = recording.frames[pair[1].rows.start];
        pair[1].settings.changes_from(&pair[0].settings).map(move |(key, text)| format!("{frame}:{key}={text}"))
    });
    let line = line.settings(&stretches[0].settings, &recording.heading.scene_keys).flags("switch", switches);
    (recording.stretches.len() <= MAX_STRETCHES).then(|| line.finish())
}

/// The timer that the first and the last have in common, the total if possible.
pub(super) fn common_timer(all: &[Named]) -> Option<Timer> {
    let is_common = |&timer: &Timer| [&all[0], &all[all.len() - 1]].iter().all(|named| named.p50_ms(timer).is_some());
    [Timer::Total].into_iter().chain(Timer::all()).find(is_common)
}

fn ratio(named: &Named, first: &Named, timer: Timer) -> Option<f64> {
    let (time, base) = (named.p50_ms(timer)?, first.p50_ms(timer)?);
    Some(time / base).filter(|ratio| ratio.is_normal() && Clock::here().resolves(time.min(base)))
}

/// A sentence, warnings, and a table of each recording's medians over the first's.
pub(super) fn ratios(all: &[Named]) -> Vec<Block> {
    let (names, first, last) = (naming::names(all), &all[0], &all[all.len() - 1]);
    let finding = common_timer(all).map_or("The recordings have no time in common.".into(), |timer| {
        let [now, was] = [last, first].map(|named| ms(named.p50_ms(timer).unwrap_or(0.0)));
        let (stage, name, base) = (timer.name(), &names[all.len() - 1], &names[0]);
        match ratio(last, first, timer).map(speed_against) {
            Some(speed) => format!("By the median of `{stage}`, `{name}` was {speed} `{base}`: {now} against {was}."),
            None => format!("By the median of `{stage}`, `{name}` took {now} and `{base}` {was}."),
        }
    });
    let rows = Timer::all().flat_map(|timer| {
        let mut label = timer.name().to_owned();
        all.iter().zip(&names).filter_map(move |(named, name)| {
            let (time, ratio) = (time_digits(named.p50_ms(timer)?), ratio(named, first, timer).map(three_digits));
            Some(vec![std::mem::take(&mut label), name.clone(), time, ratio.unwrap_or_default()])
        })
    });
    let warning = "These recordings are not interleaved: they were made at different times, so a ratio includes \
                   whatever else changed on the machine. `stridelab compare` gives intervals.";
    let table = Table::new(2, &["stage", "recording", "p50 ms", "ratio"], rows);
    let unlike = common_timer(all).and_then(|timer| naming::other_work(first, last, timer));
    let unlike = unlike.map(|difference| Block::Warning(format!("`{}` timed other work: {difference}.", last.name)));
    [Block::Finding(finding), Block::Warning(warning.into())]
        .into_iter()
        .chain(unlike)
        .chain([Block::Table(table)])
        .collect()
}
