//! The table of medians below a plot.

use glam::vec2;

use super::{Anchor, Figure, Ink, MARGIN, shortened, text_width, wrapped};
use crate::units::time_digits;
use crate::{MedianColumn, Medians};

const SIZE: f32 = 13.0;
const HEADER_SIZE: f32 = 12.0;
const ROW_PITCH: f32 = 16.0;
const HEADER_HEIGHT: f32 = 32.0;
const COLUMN_WIDTHS: [f32; 2] = [82.0, 170.0];

pub(super) fn height(Medians { rows, columns }: &Medians) -> f32 {
    if rows.is_empty() || columns.is_empty() { 0.0 } else { HEADER_HEIGHT + ROW_PITCH * rows.len() as f32 + 6.0 }
}

/// If not all fit: the first, a gap, and the latest.
fn fitting(columns: &[MedianColumn], room: f32) -> Vec<MedianColumn> {
    let most = (room / COLUMN_WIDTHS[0]) as usize;
    if columns.len() <= most || most < 3 {
        return columns.iter().take(most).cloned().collect();
    }
    let latest = &columns[columns.len() - (most - 2)..];
    let label = format!("({} more)", columns.len() - latest.len() - 1);
    [&[columns[0].clone(), MedianColumn { label, is_warmup: false, times_ms: Vec::new() }], latest].concat()
}

/// At the foot of the figure.
pub(super) fn draw(figure: &mut Figure, medians @ Medians { rows, columns }: &Medians) {
    let widest = rows.iter().map(|row| text_width(&row.name, SIZE)).fold(105.0, f32::max);
    let name_width = widest.min(0.35 * figure.size.x);
    let (left, rule) = (MARGIN + 15.0 + name_width, figure.size.y - height(medians) + HEADER_HEIGHT);
    let room = figure.size.x - MARGIN - left;
    let shown = fitting(columns, room);
    let width = (room / shown.len() as f32).min(COLUMN_WIDTHS[1]);
    let header = |figure: &mut Figure, x: f32, anchor, lines: &[String], ink| {
        for (line, up) in lines.iter().rev().zip([8.0, 22.0]) {
            figure.sized_text(vec2(x, rule - up), anchor, HEADER_SIZE, line, ink);
        }
    };
    let footnote = shown.iter().any(|column| column.is_warmup).then(|| "* in the warm-up".to_owned());
    let corner = Vec::from_iter(footnote.into_iter().chain(["median ms".into()]));
    header(figure, MARGIN, Anchor::Start, &corner, Ink::Quiet);
    figure.line([vec2(MARGIN, rule), vec2(left + width * shown.len() as f32, rule)], 1.0, Ink::Rule);

    let y_of = |row: usize| rule + 2.0 + ROW_PITCH * (row as f32 + 0.5);
    for (number, row) in rows.iter().enumerate() {
        row.color.into_iter().for_each(|color| figure.swatch(vec2(MARGIN, y_of(number)), color));
        let name = shortened(&row.name, name_width, SIZE);
        figure.sized_text(vec2(MARGIN + 15.0, y_of(number)), Anchor::Start, SIZE, &name, Ink::Text);
    }
    for (column, place) in shown.into_iter().zip(1..) {
        let x = left + width * place as f32;
        let label = format!("{}{}", column.label, if column.is_warmup { "*" } else { "" });
        let label = wrapped(&label, width - 8.0, HEADER_SIZE, 2);
        let ink = if column.is_warmup { Ink::Quiet } else { Ink::Text };
        header(figure, x, Anchor::End, &label, ink);
        for (row, time) in column.times_ms.iter().enumerate() {
            let text = shortened(&time.map(time_digits).unwrap_or_default(), width - 8.0, SIZE);
            figure.sized_text(vec2(x, y_of(row)), Anchor::End, SIZE, &text, ink);
        }
    }
}
