//! What an interleaved comparison shows.

use stridelab_measure::{CaseSettings, Comparison};

use crate::units::{interval, three_digits, traffic_cells};
use crate::{Bar, Block, Chart, Table};

/// A stage that takes less of a frame than this, in every case, is not charted.
const MIN_CHARTED_SHARE: f64 = 0.01;
/// Gaps that cost less than this are not worth a paragraph.
const MIN_COST_OF_GAPS: f64 = 1.25;

/// The stages that take enough of a frame to be worth a chart.
pub fn large_stages(comparison: &Comparison) -> impl Iterator<Item = usize> {
    (0..comparison.total()).filter(|&stage| {
        comparison.findings(stage).any(|(case, found)| found.stat_ms >= MIN_CHARTED_SHARE * case.total().stat_ms)
    })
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

/// Why the same bytes cost more in one case than in another, if some sweep in these stages pays for gaps.
pub fn gaps(comparison: &Comparison, stages: impl Iterator<Item = usize>) -> Option<Block> {
    let sweeps = stages.flat_map(|stage| {
        comparison.findings(stage).filter_map(move |(case, found)| Some((stage, case, found.stat_ms, found.traffic?)))
    });
    let (stage, case, _, traffic) =
        sweeps.filter(|(.., traffic)| traffic.cost_of_gaps >= MIN_COST_OF_GAPS).max_by(|a, b| a.2.total_cmp(&b.2))?;
    Some(Block::Text(format!(
        "`{}` in `{}` uses some cache lines of each tile and skips the others. A bare loop with such gaps is slower on \
         this machine too, as a CPU may fetch skipped lines unasked. So these bytes need {:.1}× the time of as many in \
         a row, and `of limit` allows for that.",
        comparison.stage_name(stage),
        case.label,
        traffic.cost_of_gaps
    )))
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
    shared.retain(|setting| cases.iter().all(|case| case.settings.0.contains(setting)));
    let agree = cases.iter().all(|case| case.checksum == cases[0].checksum);
    vec![
        ("machine", machine.name.clone()),
        ("settings", settings_text(&CaseSettings(shared))),
        ("checksum", agree.then(|| format!("{} in every case", cases[0].checksum))),
    ]
}

/// `key=value` words, four to a line.
pub fn settings_text(settings: &CaseSettings) -> Option<String> {
    let words: Vec<String> = settings.0.iter().map(|(key, text)| format!("{key}={text}")).collect();
    let lines: Vec<String> = words.chunks(4).map(|line| line.join("  ")).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}
