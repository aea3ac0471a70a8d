//! What a comparison of settings says.

use stridelab_measure::{Case, Comparison, Finding, Ratio, Verdict};
use stridelab_report::comparison::{bars, large_stages, method, table};
use stridelab_report::units::{ms, speed, speed_against};
use stridelab_report::{Block, Document};

use super::scaling;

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
