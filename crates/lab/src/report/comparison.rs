//! What an interleaved comparison shows.

use std::collections::BTreeMap;

use stridelab_sim::cost::{Stage, Timer};
use stridelab_sim::settings::Key;

use super::summary::settings_text;
use super::units::{bytes, count, interval, ms, speed, three_digits, traffic_cells};
use super::{Axis, Bar, Block, Body, Chart, Document, Mark, Series, Table, palette};
use crate::measure::{Case, Comparison, Finding, Ratio, SettingTexts, Verdict};

/// A stage that takes less of a frame than this, in every case, gets no bar.
const LEAST_CHARTED_SHARE: f64 = 0.01;

pub fn document(comparison: &Comparison, command: String) -> Document {
    let mut blocks = vec![Block::Finding(finding(comparison))];
    blocks.extend(Block::warnings(&comparison.warnings));
    // Between different counts, bars of whole times would say only that more takes longer.
    blocks.extend(scaling(comparison).unwrap_or_else(|| vec![Block::Chart(bars(comparison))]));
    blocks.push(Block::Table(table(comparison, comparison.stages())));
    blocks.extend(method(comparison).into_iter().chain(Block::how_to_repeat(command)));
    Document { title: format!("stridelab compare: {}", comparison.subject), blocks }
}

fn finding(comparison: &Comparison) -> String {
    let (base, total) = (&comparison.cases[0].label, comparison.total());
    let clear = |stage: usize| {
        let ratios =
            comparison.findings(stage).filter_map(move |(case, found)| Some((stage, case, found, found.ratio?)));
        ratios.filter(|(.., ratio)| ratio.verdict != Verdict::Unclear)
    };
    type Found<'a> = (usize, &'a Case, &'a Finding, Ratio);
    // The fastest if any is faster, and otherwise the slowest.
    let rank = |&(.., ratio): &Found| if ratio.ratio < 1.0 { ratio.ratio - 1.0 } else { 1.0 / ratio.ratio };
    let whole = clear(total).min_by(|a, b| rank(a).total_cmp(&rank(b)));
    let gain_ms = |&(_, _, found, ratio): &Found| (found.stat_ms - found.stat_ms / ratio.ratio).abs();
    let stages = (0..total).flat_map(clear).filter(|part| whole.is_none_or(|whole| std::ptr::eq(whole.1, part.1)));
    let part = stages.max_by(|a, b| gain_ms(a).total_cmp(&gain_ms(b))).map(|(stage, case, found, ratio)| {
        let (name, now, was) = (comparison.stage_name(stage), ms(found.stat_ms), ms(found.stat_ms / ratio.ratio));
        format!(
            " The largest clear change is in `{name}`, where `{}` is {}: {now} against {was}.",
            case.label,
            speed(ratio.ratio)
        )
    });
    let whole = match whole {
        Some((_, case, _, ratio)) => {
            format!("A whole frame of `{}` is {} as one of `{base}`.", case.label, speed(ratio.ratio))
        }
        None => format!("For the whole frame the result is unclear: no case differs clearly from `{base}`."),
    };
    whole + &part.unwrap_or_default()
}

fn bars(comparison: &Comparison) -> Chart {
    let matters = |&stage: &usize| {
        comparison.findings(stage).any(|(case, found)| found.stat_ms >= LEAST_CHARTED_SHARE * case.total().stat_ms)
    };
    let bars = comparison.stages().filter(matters).flat_map(|stage| {
        comparison.cases[1..].iter().filter_map(move |case| {
            let label = format!("{}: {}", comparison.stage_name(stage), case.label);
            Some(Bar { label, ratio: case.stages[stage].finding.as_ref()?.ratio? })
        })
    });
    let title = format!("Time over that of {}, with 95% intervals", comparison.cases[0].label);
    Chart { title, body: Body::Bars(bars.collect()) }
}

/// A row for each of these stages in each case.
pub fn table(comparison: &Comparison, stages: impl Iterator<Item = usize>) -> Table {
    let rows = stages.flat_map(|stage| {
        let mut name = comparison.stage_name(stage).to_owned();
        comparison.findings(stage).map(move |(case, found)| {
            let ratio = found.ratio.filter(|_| !std::ptr::eq(case, &comparison.cases[0]));
            let ratio = ratio.map(|ratio| [three_digits(ratio.ratio), interval(ratio), ratio.verdict.to_string()]);
            let labels = [std::mem::take(&mut name), case.label.clone(), three_digits(found.stat_ms)];
            [labels, ratio.unwrap_or_default(), traffic_cells(found.traffic.as_ref())].concat()
        })
    });
    let time = format!("{} ms", comparison.stat);
    Table::new(2, &["stage", "case", &time, "ratio", "95% interval", "verdict", "touches", "GB/s", "of limit"], rows)
}

/// Time per particle against working set, if the cases differ in their counts.
fn scaling(comparison: &Comparison) -> Option<Vec<Block>> {
    let cases = &comparison.cases;
    let varies = |key: &Key| cases.iter().any(|case| case.settings.0.get(key) != cases[0].settings.0.get(key));
    if !varies(&Key::Particles) {
        return None;
    }
    let mut lines: BTreeMap<String, Vec<&Case>> = BTreeMap::new();
    for case in cases {
        let others =
            case.settings.0.iter().filter(|(key, _)| varies(key) && !matches!(key, Key::Particles | Key::Capacity));
        lines.entry(others.map(|(_, text)| &**text).collect::<Vec<_>>().join(" ")).or_default().push(case);
    }
    lines.values_mut().for_each(|line| line.sort_by_key(|case| case.working_set_bytes));
    let caches = comparison.machine.details.iter().flat_map(|machine| &machine.caches);
    let marks: Vec<Mark> = caches
        .map(|cache| Mark {
            at: (cache.bytes as f64).log2(),
            label: format!("L{}, {}", cache.level, bytes(cache.bytes)),
        })
        .collect();
    let timers = [Stage::Age.into(), Stage::Move.into(), Stage::Sort.into(), Timer::Total];
    let each_ns = |case: &Case, timer: Timer| {
        Some(case.stages[timer.index()].finding.as_ref()?.stat_ms * 1e6 / case.live.max(1) as f64)
    };
    let charts = timers.into_iter().filter(|timer| comparison.findings(timer.index()).next().is_some()).map(|timer| {
        let series = lines.iter().enumerate().map(|(index, (name, line))| {
            let point = |case: &&Case| Some([(case.working_set_bytes.max(1) as f64).log2(), each_ns(case, timer)?]);
            let name = if name.is_empty() { timer.name() } else { name };
            Series::thinned(name, palette::nth(index), line.iter().filter_map(point))
        });
        let body = Body::Lines { axis: Axis::WorkingSet, series: series.collect(), marks: marks.clone() };
        Block::Chart(Chart { title: format!("{}: time a particle against working set", timer.name()), body })
    });
    let rows = cases.iter().map(|case| {
        let times = timers.map(|timer| each_ns(case, timer).map(three_digits).unwrap_or_default());
        [&[case.label.clone(), count(case.live), bytes(case.working_set_bytes)][..], &times].concat()
    });
    let header = [&["ns a particle", "live", "working set"][..], &timers.map(Timer::name)].concat();
    let hint = "With `--cache warm`, a working set that fits a cache stays there from frame to frame.";
    let ends = [Block::Table(Table::new(1, &header, rows)), Block::Text(hint.into())];
    Some(charts.chain(ends).collect())
}

/// How the figures were made, and on what.
pub fn method(comparison: &Comparison) -> [Block; 3] {
    let Comparison { rounds, frames, stat, .. } = comparison;
    let text = format!(
        "Each of {rounds} rounds ran every case for {frames} frames, in shuffled order and newly allocated memory. A ratio \
         is the median over rounds of a case's {stat} over the first case's; its interval assumes no distribution. \
         `of limit` is the time that main memory needs for the bytes touched, over the time taken."
    );
    [Block::Heading("Method".into()), Block::Text(text), Block::facts(facts(comparison))]
}

/// The machine, and what all the cases share.
pub fn facts(Comparison { cases, machine, .. }: &Comparison) -> Vec<(&'static str, Option<String>)> {
    let mut shared = cases[0].settings.0.clone();
    shared.retain(|key, text| cases.iter().all(|case| case.settings.0.get(key) == Some(text)));
    let agree = cases.iter().all(|case| case.checksum == cases[0].checksum);
    vec![
        ("machine", machine.name.clone()),
        ("settings", settings_text(&SettingTexts(shared))),
        ("checksum", agree.then(|| format!("{} in every case", cases[0].checksum))),
    ]
}
