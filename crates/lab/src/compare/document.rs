//! What a comparison of settings says.

use stridelab_measure::Comparison;
use stridelab_report::comparison::{bars, gaps, large_stages, method, table};
use stridelab_report::{Block, Document};

use super::finding::{Headline, headline};
use super::scaling;

pub fn document(comparison: &Comparison, command: String) -> Document {
    // Between different counts, whole times would say only that more takes longer.
    let mut blocks = scaling::by_count(comparison).unwrap_or_else(|| {
        let Headline { verdict, detail, stage: named } = headline(comparison);
        let others = large_stages(comparison).filter(|&stage| Some(stage) != named);
        let charts = [comparison.total()].into_iter().chain(named).chain(others).map(|stage| {
            let name = if stage == comparison.total() { "The whole frame" } else { comparison.stage_name(stage) };
            Block::Chart(bars(comparison, stage, name))
        });
        let blocks =
            [Block::Verdict { headline: verdict, text: detail }].into_iter().chain(scaling::by_threads(comparison));
        let table = Block::Table(table(comparison, comparison.stages()));
        blocks.chain(charts).chain([table]).chain(gaps(comparison, comparison.stages())).collect()
    });
    blocks.splice(1..1, Block::warnings(&comparison.warnings));
    blocks.extend(method(comparison).into_iter().chain(Block::how_to_repeat(command)));
    Document { title: format!("stridelab compare: {}", comparison.subject), blocks }
}
