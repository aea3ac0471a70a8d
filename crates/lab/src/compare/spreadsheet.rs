//! A comparison as CSV, with a row for each stage of each case.

use std::io::{self, Write};

use stridelab_measure::{Comparison, FORMAT, Ratio};
use stridelab_report::units::as_text;

const FIGURES: [&str; 17] = [
    "stat_ms",
    "mean_ms",
    "p50_ms",
    "p99_ms",
    "max_ms",
    "ns_per_particle",
    "ratio",
    "low",
    "high",
    "verdict",
    "same_count_ratio",
    "same_count_low",
    "same_count_high",
    "same_count_verdict",
    "touched_bytes",
    "gb_per_second",
    "share_of_limit",
];

fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn ratio_cells(ratio: Option<Ratio>) -> [String; 4] {
    ratio.map_or_else(Default::default, |Ratio { ratio, low, high, verdict }| {
        [ratio.to_string(), low.to_string(), high.to_string(), verdict.to_string()]
    })
}

pub fn write(comparison: &Comparison, out: &mut dyn Write) -> io::Result<()> {
    let (mut csv, keys) = (csv::Writer::from_writer(out), comparison.cases[0].settings.columns());
    let header = ["case", "stage", "live", "frame_touched_bytes"].into_iter().chain(FIGURES);
    csv.write_record(
        header.map(String::from).chain(keys).chain(["stat", "rounds", "scene", "machine", "format"].map(String::from)),
    )?;
    let Comparison { stat, rounds, subject, machine, .. } = comparison;
    let shared = [
        stat.to_string(),
        rounds.to_string(),
        as_text(Some(subject)),
        as_text(machine.name.as_deref()),
        FORMAT.to_string(),
    ];
    for case in &comparison.cases {
        for (stage, found) in case.stages.iter().filter_map(|stage| Some((&stage.name, stage.finding.as_ref()?))) {
            let (stats, traffic, each_ns) = (found.stats, found.traffic, found.stat_ms * 1e6 / case.live.max(1) as f64);
            let mut row =
                vec![as_text(Some(&case.label)), stage.clone(), case.live.to_string(), cell(case.touched_bytes)];
            row.extend(
                [found.stat_ms, stats.mean_ms, stats.p50_ms, stats.p99_ms, stats.max_ms, each_ns]
                    .map(|it| it.to_string()),
            );
            row.extend([found.ratio, found.at_same_count].into_iter().flat_map(ratio_cells));
            row.push(cell(traffic.map(|it| it.touched_bytes)));
            row.extend([traffic.map(|it| it.gb_per_second), traffic.map(|it| it.share_of_limit)].map(cell));
            csv.write_record(row.iter().chain(case.settings.0.iter().map(|(_, text)| text)).chain(&shared))?;
        }
    }
    csv.flush()
}
