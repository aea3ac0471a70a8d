//! Results as plain text.

use std::fmt::Write;

use comfy_table::{CellAlignment, Table, presets};

use super::units::{bytes, count, three_digits};
use crate::measure::{SettingTexts, Stats, Summary, Timings, Traffic};

/// Columns without borders: the first `labels` of them to the left, and the figures to the right.
pub fn table(labels: usize, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2)).set_cell_alignment(if index < labels {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table.trim_fmt() + "\n"
}

/// `key=value` words, four to a line.
pub fn settings(settings: &SettingTexts) -> String {
    let words: Vec<String> = settings.0.iter().map(|(key, text)| format!("{key}={text}")).collect();
    words.chunks(4).map(|line| line.join("  ")).collect::<Vec<_>>().join("\n")
}

/// A header, and then a row for each timer.
pub fn stats_rows(timings: &Timings<Stats>) -> Vec<Vec<String>> {
    let rows = timings.0.iter().map(|(timer, stats)| {
        let figures = [stats.mean_ms, stats.p50_ms, stats.p99_ms, stats.max_ms].map(three_digits);
        [timer.name().to_owned()].into_iter().chain(figures).collect()
    });
    [["ms", "mean", "p50", "p99", "max"].map(String::from).to_vec()].into_iter().chain(rows).collect()
}

/// Bytes touched, GB/s and the share of the limit; empty for a stage that is no sweep.
pub fn traffic_cells(traffic: Option<&Traffic>) -> [String; 3] {
    traffic.map_or_else(Default::default, |traffic| {
        [
            bytes(traffic.touched_bytes),
            three_digits(traffic.gb_per_second),
            format!("{:.0}%", traffic.share_of_limit * 100.0),
        ]
    })
}

pub fn summary(summary: &Summary) -> String {
    let warmup = summary.warmup.map(|frames| format!(", after a warm-up of {frames}")).unwrap_or_default();
    let dropped = summary.dropped.filter(|&dropped| dropped > 0);
    let facts = [
        ("scene", summary.scene.clone()),
        ("frames", Some(format!("{}{warmup}", summary.frames))),
        ("machine", summary.machine.name.clone()),
        ("settings", Some(settings(&summary.settings)).filter(|text| !text.is_empty())),
        ("live", summary.live.map(count)),
        ("visible", summary.visible.map(count)),
        ("dropped", dropped.map(|dropped| format!("{} births did not fit; raise --capacity", count(dropped)))),
        ("store", summary.committed_bytes.map(bytes)),
        ("checksum", summary.checksum.clone()),
        ("draw checksum", summary.draw_checksum.clone()),
    ];
    let mut text = table(2, facts.into_iter().filter_map(|(name, value)| Some(vec![name.to_owned(), value?])));
    if summary.frames > 0 {
        _ = write!(text, "\n{}", table(1, stats_rows(&summary.timings)));
    }
    text
}
