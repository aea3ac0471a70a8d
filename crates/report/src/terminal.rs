//! A document as plain text.

use comfy_table::{CellAlignment, presets};

use super::{Block, Document};

const PROSE_COLUMNS: usize = 110;

impl Document {
    pub fn to_text(&self) -> String {
        let prose = |text: &str| textwrap::fill(text, PROSE_COLUMNS);
        let paragraphs = self.blocks.iter().filter_map(|block| match block {
            Block::Finding(text) | Block::Text(text) => Some(prose(text)),
            Block::Verdict { headline, text } => {
                Some(format!("{}\n{}", prose(headline), prose(text)).trim_end().into())
            }
            Block::Heading(text) => Some(format!("## {text}")),
            Block::Warning(text) => Some(prose(&format!("warning: {text}"))),
            Block::Facts(facts) if facts.is_empty() => None,
            Block::Facts(facts) => {
                Some(table(2, facts.iter().map(|(name, value)| vec![name.to_string(), value.clone()])))
            }
            Block::Table(figures) => Some(table(figures.labels, figures.rows.iter().cloned())),
            Block::Code(code) => Some(code.trim_end().to_owned()),
            Block::Bytes(map) => Some(map.to_text()),
            Block::Chart(_) | Block::Json { .. } => None,
        });
        // Names come from users' files, and a terminal would obey their escape codes.
        let text = paragraphs.collect::<Vec<_>>().join("\n\n") + "\n";
        text.replace(|letter: char| letter.is_control() && letter != '\n', "\u{fffd}")
    }
}

/// Columns without borders: the first `labels` of them to the left, and the figures to the right.
fn table(labels: usize, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = comfy_table::Table::new();
    table.load_preset(presets::NOTHING).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        let alignment = if index < labels { CellAlignment::Left } else { CellAlignment::Right };
        column.set_padding((0, 2)).set_cell_alignment(alignment);
    }
    table.trim_fmt()
}
