//! Shows a [`Document`], as the terminal and the HTML page do.

use egui::text::{LayoutJob, TextFormat};
use egui::{Align, Align2, Color32, FontId, Layout, Rect, RichText, Sense, Stroke, Ui, pos2, vec2};
use egui_plot::{Legend, Line, Plot, VLine};
use stridelab_lab::report::units::change;
use stridelab_lab::report::{Axis, Bar, Block, Body, Document, Mark, Series, Table};

use super::theme;

pub fn show(ui: &mut Ui, document: &Document) {
    for (index, block) in document.blocks.iter().enumerate() {
        ui.push_id(index, |ui| match block {
            Block::Finding(text) => prose(ui, text, 22.0, theme::BRIGHT),
            Block::Heading(text) => prose(ui, text, 18.0, theme::BRIGHT),
            Block::Text(text) => prose(ui, text, 16.0, ui.visuals().text_color()),
            Block::Warning(text) => prose(ui, text, 14.0, theme::WARNING),
            Block::Facts(facts) => theme::facts(ui, facts.iter().cloned()),
            Block::Table(table) => _ = egui::ScrollArea::horizontal().show(ui, |ui| show_table(ui, table)),
            Block::Code(code) => _ = ui.add(egui::Label::new(RichText::new(code).monospace()).selectable(true).wrap()),
            Block::Bytes(map) => _ = ui.monospace(map.to_text()),
            Block::Chart(chart) => {
                ui.weak(&chart.title);
                match &chart.body {
                    Body::Bars(bars) => show_bars(ui, bars),
                    Body::Lines { axis, series, marks } => show_lines(ui, *axis, series, marks),
                    Body::Histogram(bins, color) => super::spread::show_histogram(ui, bins, theme::color(*color), "ms"),
                }
            }
        });
        ui.add_space(6.0);
    }
}

fn prose(ui: &mut Ui, text: &str, size: f32, color: Color32) {
    let mut job = LayoutJob::default();
    for (part, italics) in text.split('`').zip([false, true].into_iter().cycle()) {
        job.append(part, 0.0, TextFormat { italics, ..TextFormat::simple(FontId::proportional(size), color) });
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
                    ui.add(egui::Label::new(text).extend())
                });
            }
            ui.end_row();
        }
    });
}

fn show_bars(ui: &mut Ui, bars: &[Bar]) {
    const PITCH: f32 = 24.0;
    let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), PITCH * bars.len() as f32), Sense::hover());
    let (painter, font, span) = (ui.painter_at(area), FontId::proportional(14.0), Bar::span(bars));
    let labels: Vec<_> =
        bars.iter().map(|bar| painter.layout_no_wrap(bar.label.clone(), font.clone(), theme::BRIGHT)).collect();
    let label_width = labels.iter().map(|label| label.size().x).fold(0.0, f32::max).min(area.width() / 2.0);
    let (left, right) = (area.left() + label_width + 10.0, area.right() - 130.0);
    let x = |ratio: f64| egui::lerp(left..=right, ((ratio.log2() - span.start) / (span.end - span.start)) as f32);
    let ink = Stroke::new(1.5, theme::BRIGHT);
    for (row, (bar, label)) in bars.iter().zip(labels).enumerate() {
        let y = area.top() + PITCH * (row as f32 + 0.5);
        let body = Rect::from_two_pos(pos2(x(1.0), y - 8.0), pos2(x(bar.ratio.ratio), y + 8.0));
        painter.rect_filled(body, 0.0, theme::color(bar.color()));
        painter.hline(x(bar.ratio.low)..=x(bar.ratio.high), y, ink);
        for end in [bar.ratio.low, bar.ratio.high] {
            painter.vline(x(end), y - 5.0..=y + 5.0, ink);
        }
        painter.galley(pos2(left - 10.0 - label.size().x, y - label.size().y / 2.0), label, theme::BRIGHT);
        painter.text(pos2(right + 10.0, y), Align2::LEFT_CENTER, change(bar.ratio), font.clone(), theme::BRIGHT);
    }
    painter.vline(x(1.0), area.y_range(), Stroke::new(1.0, theme::QUIET));
}

fn show_lines(ui: &mut Ui, axis: Axis, all: &[Series], marks: &[Mark]) {
    let plot = Plot::new("lines").height(220.0).allow_scroll(false).include_y(0.0).legend(Legend::default());
    let plot = plot.x_axis_formatter(|mark, _| axis.label(mark.value));
    plot.y_axis_label(axis.unit()).show(ui, |plot| {
        for series in all {
            plot.line(Line::new(&series.name, series.points.clone()).color(theme::color(series.color)));
        }
        marks.iter().for_each(|mark| plot.vline(VLine::new(&mark.label, mark.at).color(theme::QUIET)));
    });
}
