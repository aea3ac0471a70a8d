//! Shows a [`Document`], as the terminal and the HTML page do.

use egui::text::{LayoutJob, TextFormat};
use egui::{Align, Color32, FontId, Layout, RichText, Sense, Ui, vec2};
use stridelab_report::{Block, Document, Table};

use super::figure;
use crate::ui::theme;

/// A wider chart would part its labels from its bars.
const MAX_CHART_WIDTH: f32 = 1000.0;

pub fn show(ui: &mut Ui, document: &Document) {
    for (index, block) in document.blocks.iter().enumerate() {
        ui.push_id(index, |ui| match block {
            Block::Finding(text) => prose(ui, text, 22.0, theme::BRIGHT),
            Block::Verdict { headline, text } => {
                prose(ui, headline, 28.0, theme::BRIGHT);
                prose(ui, text, 16.0, ui.visuals().text_color());
            }
            Block::Heading(text) => prose(ui, text, 18.0, theme::BRIGHT),
            Block::Text(text) => prose(ui, text, 16.0, ui.visuals().text_color()),
            Block::Warning(text) => prose(ui, text, 14.0, theme::WARNING),
            Block::Facts(facts) => theme::facts(ui, facts.iter().cloned()),
            Block::Table(table) => _ = egui::ScrollArea::horizontal().show(ui, |ui| show_table(ui, table)),
            Block::Code(code) => _ = ui.add(egui::Label::new(RichText::new(code).monospace()).selectable(true).wrap()),
            Block::Json { .. } => {}
            Block::Bytes(map) => _ = ui.monospace(map.to_text()),
            Block::Chart(chart) => {
                _ = figure::show(ui, &chart.figure(ui.available_width().min(MAX_CHART_WIDTH)), Sense::hover())
            }
        });
        ui.add_space(6.0);
    }
}

fn prose(ui: &mut Ui, text: &str, size: f32, color: Color32) {
    let mut job = LayoutJob::default();
    for (part, is_code) in text.split('`').zip([false, true].into_iter().cycle()) {
        let font = if is_code { FontId::monospace(0.88 * size) } else { FontId::proportional(size) };
        job.append(part, 0.0, TextFormat::simple(font, color));
    }
    ui.add(egui::Label::new(job).wrap());
}

fn show_table(ui: &mut Ui, table: &Table) {
    egui::Grid::new("table").striped(true).spacing([18.0, 3.0]).show(ui, |ui| {
        for (number, row) in table.rows.iter().enumerate() {
            for (column, cell) in row.iter().enumerate() {
                let text = if number == 0 { RichText::new(cell).weak() } else { RichText::new(cell) };
                let side = if column < table.labels { Align::Min } else { Align::Max };
                let width = table.rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0) as f32 * 7.0;
                ui.allocate_ui_with_layout(vec2(width, 0.0), Layout::top_down(side), |ui| {
                    theme::explain(ui.add(egui::Label::new(text).extend()), cell)
                });
            }
            ui.end_row();
        }
    });
}
