//! One run in a few lines.

use stridelab_measure::Stats;
use stridelab_report::comparison::settings_text;
use stridelab_report::units::{bytes, count, time_digits};
use stridelab_report::{Block, Document, Table};
use stridelab_scene::CloudFacts;

use super::Summary;

pub(super) fn stats_cells(stats: Stats) -> [String; 4] {
    [stats.mean_ms, stats.p50_ms, stats.p99_ms, stats.max_ms].map(time_digits)
}

fn cloud_text(CloudFacts { count: points, dropped, min, max }: CloudFacts) -> String {
    format!(
        "{} points, and {} dropped as not finite\nfrom {min:?}\nto {max:?}",
        count(points as u64),
        count(dropped as u64)
    )
}

pub(super) fn facts(summary: &Summary) -> Block {
    let warmup = match (summary.warmup, summary.recorded_warmup) {
        (_, Some(recorded)) => format!("; the recording has {recorded} frames of warm-up"),
        (Some(frames), None) => format!(", after a warm-up of {frames}"),
        (None, None) => String::new(),
    };
    let dropped = summary.dropped.filter(|&dropped| dropped > 0);
    Block::facts([
        ("scene", summary.scene.clone()),
        ("cloud", summary.cloud.map(cloud_text)),
        ("frames", Some(format!("{}{warmup}", summary.frames))),
        ("machine", summary.machine.name.clone()),
        ("settings", settings_text(&summary.settings.clone().into())),
        ("live", summary.live.map(count)),
        ("visible", summary.visible.map(count)),
        ("dropped", dropped.map(count)),
        ("store", summary.committed_bytes.map(bytes)),
        ("checksum", summary.checksum.clone()),
        ("draw checksum", summary.draw_checksum.clone()),
    ])
}

pub fn document(summary: &Summary) -> Document {
    let rows =
        summary.timings.0.iter().map(|(timer, &stats)| [&[timer.name().to_owned()][..], &stats_cells(stats)].concat());
    let table = (summary.frames > 0).then(|| Block::Table(Table::new(1, &["ms", "mean", "p50", "p99", "max"], rows)));
    let blocks = [facts(summary)].into_iter().chain(table).chain(Block::warnings(&summary.warnings));
    Document { title: "stridelab run".into(), blocks: blocks.collect() }
}
