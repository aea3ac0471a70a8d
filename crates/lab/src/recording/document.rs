//! What recordings show: one by itself, or several side by side.

use std::path::Path;

use stridelab_report::units::{ms, speed_against, three_digits};
use stridelab_report::{Axes, Block, Chart, Document, Mark, Series, Table, palette};
use stridelab_sim::cost::{Stage, Timer};

use super::facts::{facts, stats_cells};
use super::{Recording, RecordingError, Stretch, Summary};
use crate::command::CommandLine;
use crate::timers;

/// A table of more would be of no use, and a file may switch in every frame.
pub(super) const MAX_STRETCHES: usize = 100;

pub struct Named {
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

    /// The stretches before and after the last switch.
    fn last_switch(&self) -> Option<&[Stretch; 2]> {
        self.recording.stretches.array_windows().rfind(|[a, b]| a.settings != b.settings)
    }

    /// A timer with its medians before and after the last switch.
    fn change_in(&self, timer: Timer) -> Option<(Timer, f64, f64)> {
        let [was, now] = self.last_switch()?.each_ref().map(|it| self.recording.stats(timer, it.rows.clone()));
        Some((timer, was?.p50_ms, now?.p50_ms))
    }

    /// By the time gained or lost, weighed by how sharply it changed, so that drift in a large stage does not win.
    pub(super) fn most_changed(&self) -> Option<(Timer, f64, f64)> {
        let weight = |&(_, was, now): &(Timer, f64, f64)| (now - was).powi(2) / (now + was + 1e-9);
        let stages = Timer::stages().filter(|&timer| timer != Stage::Migrate.into());
        stages.filter_map(|timer| self.change_in(timer)).max_by(|a, b| weight(a).total_cmp(&weight(b)))
    }

    fn points(&self, timer: Timer) -> impl Iterator<Item = [f64; 2]> {
        self.recording.series(timer, self.recording.rows()).map(|(frame, time)| [frame as f64, time])
    }
}

/// Several are held against the first.
pub fn document(all: &[Named]) -> Document {
    let names: Vec<&str> = all.iter().map(|named| &*named.name).collect();
    let mut blocks = if all.len() > 1 { side_by_side(all) } else { vec![Block::Finding(finding(&all[0]))] };
    for named in all {
        if all.len() > 1 {
            blocks.extend([Block::Heading(named.name.clone()), Block::Text(finding(named))]);
        }
        blocks.extend(Block::warnings(&named.summary.warnings).chain(details(named)));
    }
    Document { title: format!("stridelab report: {}", names.join(", ")), blocks }
}

pub(super) fn switch_label(before: &Stretch, after: &Stretch) -> String {
    let changes = after.settings.changes_from(&before.settings).map(|(key, text)| format!("{key}={text}"));
    let edge = if after.is_warmup { "warm-up begins" } else { "warm-up ends" };
    let edge = (before.is_warmup != after.is_warmup).then(|| edge.to_owned());
    edge.into_iter().chain(changes).collect::<Vec<_>>().join(" ")
}

fn finding(named: &Named) -> String {
    let Named { recording, .. } = named;
    let Some(headline) = named.headline() else { return "The recording has no frames with times.".into() };
    let stages = Timer::stages().filter(|&timer| timer != Stage::Migrate.into());
    if let Some([before, after]) = named.last_switch() {
        let parts = named.most_changed().into_iter().chain(named.change_in(Timer::Total));
        let parts: Vec<String> =
            parts.map(|(timer, was, now)| format!("`{}` took {}, was {}", timer.name(), ms(now), ms(was))).collect();
        if !parts.is_empty() {
            let frame = recording.frames[after.rows.start];
            return format!("After `{}` at frame {frame}, {}.", switch_label(before, after), parts.join("; "));
        }
    }
    let stats = named.summary.timings.0[&headline];
    let dearest = stages.filter_map(|timer| Some((timer, named.p50_ms(timer)?))).max_by(|a, b| a.1.total_cmp(&b.1));
    let dearest = dearest.filter(|&(timer, _)| timer != headline);
    let part = dearest.map(|(timer, time)| format!("; the largest stage is `{}`, at {}", timer.name(), ms(time)));
    let (usual, worst) = (ms(stats.p50_ms), ms(stats.max_ms));
    format!(
        "`{}` took {usual} in the median frame and {worst} in the worst{}.",
        headline.name(),
        part.unwrap_or_default()
    )
}

fn details(named: &Named) -> Vec<Block> {
    let Named { recording, summary, .. } = named;
    let Some(headline) = named.headline() else { return Vec::new() };
    let marks: Vec<Mark> = recording
        .stretches
        .windows(2)
        .map(|pair| Mark::new(recording.frames[pair[1].rows.start] as f64, switch_label(&pair[0], &pair[1])))
        .collect();
    // The sort, drawing and a migration would flatten the others.
    let is_large = |timer: &Timer| {
        matches!(timer, Timer::Stage(Stage::Sort | Stage::Draw | Stage::Migrate) | Timer::Total | Timer::GpuDraw)
    };
    let (large, small): (Vec<Timer>, Vec<Timer>) = summary.timings.0.keys().partition(|timer| is_large(timer));
    let graphs = [("The sweeps and the small stages, frame by frame", small), ("The whole frame", large)];
    let graphs = graphs.into_iter().filter(|(_, timers)| !timers.is_empty()).map(|(title, timers)| {
        let series = timers.into_iter().map(|timer| timers::series(timer, named.points(timer)));
        Block::Chart(Chart::of_lines(title, Axes::Frames, series.collect(), marks.clone()))
    });
    let mut blocks: Vec<Block> = graphs.collect();
    blocks.push(Block::Table(stretches(recording)));
    if recording.stretches.len() > MAX_STRETCHES {
        blocks.push(Block::Text(format!(
            "These are the first {MAX_STRETCHES} of {} stretches.",
            recording.stretches.len()
        )));
    }
    if recording.stretches.len() > 1 {
        blocks.push(Block::Text(
            "Stretches follow each other, so drift shows too; `stridelab compare` interleaves.".into(),
        ));
    }
    blocks
        .extend([Block::Chart(timers::spread(headline, named.points(headline).map(|[_, time]| time))), facts(summary)]);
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

/// The timer that the first and the last have in common, the total if possible, and their ratio in it.
fn common_timer(all: &[Named]) -> Option<(Timer, f64)> {
    let mut timers = [Timer::Total].into_iter().chain(Timer::all());
    timers.find_map(|timer| Some((timer, ratio(&all[all.len() - 1], &all[0], timer)?)))
}

fn ratio(named: &Named, first: &Named, timer: Timer) -> Option<f64> {
    Some(named.p50_ms(timer)? / first.p50_ms(timer)?).filter(|ratio| ratio.is_normal())
}

fn side_by_side(all: &[Named]) -> Vec<Block> {
    let ([finding, warning, table], timer) = (ratios(all), common_timer(all).map_or(Timer::Total, |(timer, _)| timer));
    let series =
        all.iter().zip(0..).map(|(it, index)| Series::thinned(&it.name, palette::nth(index), it.points(timer)));
    let chart =
        Chart::of_lines(format!("{}, frame by frame", timer.name()), Axes::Frames, series.collect(), Vec::new());
    vec![finding, warning, Block::Chart(chart), table]
}

/// A sentence, a warning, and a table of each recording's medians over the first's.
pub(super) fn ratios(all: &[Named]) -> [Block; 3] {
    let (first, last, headline) = (&all[0], &all[all.len() - 1], common_timer(all));
    let finding = headline.map_or("The recordings have no time in common.".into(), |(timer, ratio)| {
        format!("By the median of `{}`, `{}` was {} `{}`.", timer.name(), last.name, speed_against(ratio), first.name)
    });
    let rows = Timer::all().flat_map(|timer| {
        let mut label = timer.name().to_owned();
        all.iter().filter_map(move |named| {
            let (time, ratio) = (three_digits(named.p50_ms(timer)?), ratio(named, first, timer).map(three_digits));
            Some(vec![std::mem::take(&mut label), named.name.clone(), time, ratio.unwrap_or_default()])
        })
    });
    let warning = "These recordings are not interleaved: they were made at different times, so a ratio includes \
                   whatever else changed on the machine. `stridelab compare` gives intervals.";
    let table = Table::new(2, &["stage", "recording", "p50 ms", "ratio"], rows);
    [Block::Finding(finding), Block::Warning(warning.into()), Block::Table(table)]
}
