//! What an interleaved comparison shows.

use super::summary::settings_text;
use super::units::{interval, ms, speed, speed_against, three_digits, traffic_cells};
use super::{Bar, Block, Chart, Document, Table, scaling};
use crate::measure::{Case, Comparison, Finding, Ratio, SettingTexts, Verdict};

/// A stage that takes less of a frame than this, in every case, is not charted.
const MIN_CHARTED_SHARE: f64 = 0.01;

pub fn document(comparison: &Comparison, command: String) -> Document {
    // Between different counts, whole times would say only that more takes longer.
    let mut blocks = scaling::by_count(comparison).unwrap_or_else(|| {
        let charts = [comparison.total()].into_iter().chain(large_stages(comparison)).map(|stage| {
            let name = if stage == comparison.total() { "The whole frame" } else { comparison.stage_name(stage) };
            Block::Chart(bars(comparison, stage, name))
        });
        let blocks = [Block::Finding(finding(comparison))].into_iter().chain(scaling::by_threads(comparison));
        blocks.chain(charts).chain([Block::Table(table(comparison, comparison.stages()))]).collect()
    });
    blocks.splice(1..1, Block::warnings(&comparison.warnings));
    blocks.extend(method(comparison).into_iter().chain(Block::how_to_repeat(command)));
    Document { title: format!("stridelab compare: {}", comparison.subject), blocks }
}

/// The stages that take enough of a frame to be worth a chart.
pub(super) fn large_stages(comparison: &Comparison) -> impl Iterator<Item = usize> {
    (0..comparison.total()).filter(|&stage| {
        comparison.findings(stage).any(|(case, found)| found.stat_ms >= MIN_CHARTED_SHARE * case.total().stat_ms)
    })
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
        let was = comparison.cases[0].stages[stage].finding.as_ref().map(|base| ms(base.stat_ms)).unwrap_or_default();
        let (name, now) = (comparison.stage_name(stage), ms(found.stat_ms));
        format!(
            " The largest clear change is in `{name}`, where `{}` is {}: {now} against {was}.",
            case.label,
            speed(ratio.ratio)
        )
    });
    let whole = match whole {
        Some((_, case, _, ratio)) => {
            format!("A whole frame of `{}` is {} one of `{base}`.", case.label, speed_against(ratio.ratio))
        }
        None => format!("For the whole frame the result is unclear: no case differs clearly from `{base}`."),
    };
    whole + &part.unwrap_or_default()
}

/// Each case's time in a stage, against the first case's.
pub fn bars(comparison: &Comparison, stage: usize, title: &str) -> Chart {
    let base = comparison.cases[0].stages[stage].finding.as_ref();
    let bars = comparison.findings(stage).map(|(case, found)| {
        let bar = Bar::plain(&case.label, found.stat_ms);
        match base.filter(|&base| !std::ptr::eq(base, found)).zip(found.ratio) {
            Some((base, ratio)) => bar.against(base.stat_ms, ratio),
            None => bar,
        }
    });
    Chart::of_times(title, bars)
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

/// How the figures were made, and on what.
pub fn method(comparison: &Comparison) -> [Block; 3] {
    let Comparison { rounds, frames, stat, .. } = comparison;
    let text = format!(
        "Each of {rounds} rounds ran every case for {frames} frames, in shuffled order and newly allocated memory. A ratio \
         is the median over rounds of a case's {stat} over its baseline's; its interval assumes no distribution. \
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
