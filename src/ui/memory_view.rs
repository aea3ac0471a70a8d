//! Real cache lines under the current layout, and a map of the blocks. Both come from the store's own mapping.

use std::collections::BTreeMap;

use egui::{Align2, Color32, FontId, Rect, Sense, Stroke, StrokeKind, Ui, pos2, vec2};
use stridelab_lab::report::palette::{GREEN, ORANGE, PURPLE, SKY, VERMILION, YELLOW};
use stridelab_lab::report::units::{bytes, count};
use stridelab_memory::CACHE_LINE_BYTES;
use stridelab_sim::Particle;
use stridelab_sim::cost::Stage;
use stridelab_store::{LANE_BYTES, Mapping};

use super::{Snapshot, theme};

const CELLS_PER_LINE: usize = CACHE_LINE_BYTES / LANE_BYTES;
/// So many particles fill whole lines in every layout.
const SHOWN_SLOTS: usize = 16;
/// Each column's letter, and the colour of its field.
const COLUMNS: [(&str, [u8; 3]); 12] = [
    ("x", SKY),
    ("y", SKY),
    ("z", SKY),
    ("x", GREEN),
    ("y", GREEN),
    ("z", GREEN),
    ("t", ORANGE),
    ("d", PURPLE),
    ("r", YELLOW),
    ("g", YELLOW),
    ("b", YELLOW),
    ("e", VERMILION),
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct LinePlace {
    group: usize,
    /// Bytes from the start of the group's memory.
    offset: usize,
}

/// The column in each four bytes of the lines that hold the first particles.
fn cache_lines(mapping: &Mapping) -> BTreeMap<LinePlace, [Option<usize>; CELLS_PER_LINE]> {
    let mut lines = BTreeMap::<_, [_; CELLS_PER_LINE]>::new();
    for (column, slot) in (0..COLUMNS.len()).flat_map(|column| (0..SHOWN_SLOTS).map(move |slot| (column, slot))) {
        let group = mapping.group_of(column);
        let offset = mapping.stagger_bytes(group) + mapping.offset(column, slot);
        let line = lines.entry(LinePlace { group, offset: offset - offset % CACHE_LINE_BYTES }).or_default();
        line[offset % CACHE_LINE_BYTES / LANE_BYTES] = Some(column);
    }
    lines
}

pub struct MemoryView {
    pass: Stage,
}

impl Default for MemoryView {
    fn default() -> Self {
        Self { pass: Stage::Age }
    }
}

impl MemoryView {
    pub fn show(&mut self, ui: &mut Ui, snapshot: &Snapshot) {
        egui::ScrollArea::vertical().show(ui, |ui| {
            let sweeps = &snapshot.sweeps;
            let chosen = sweeps.iter().find(|sweep| sweep.stage == self.pass).unwrap_or(&sweeps[sweeps.len() - 1]);
            let used: Vec<usize> = chosen.reads.iter().collect();
            ui.horizontal_wrapped(|ui| {
                ui.label(format!("The cache lines of {SHOWN_SLOTS} particles, lit for"));
                for sweep in sweeps {
                    if ui.selectable_label(sweep == chosen, sweep.stage.to_string()).clicked() {
                        self.pass = sweep.stage;
                    }
                }
                let waste = snapshot.mapping.fetched_bytes(used.iter().copied()) / (used.len() * LANE_BYTES) as f64;
                ui.label(
                    egui::RichText::new(format!("  {waste:.1} bytes fetched per byte used"))
                        .size(18.0)
                        .color(theme::BRIGHT),
                );
            });
            show_lines(ui, &snapshot.mapping, &used);
            ui.horizontal_wrapped(|ui| {
                let colors = COLUMNS.chunk_by(|a, b| a.1 == b.1).map(|field| theme::color(field[0].1));
                for (field, color) in <Particle as stridelab_store::Storable>::STORED_FIELDS.iter().zip(colors) {
                    ui.colored_label(color, field.name());
                }
                ui.weak("  An outlined line is fetched whole.");
            });
            ui.separator();
            show_blocks(ui, snapshot);
        });
    }
}

fn show_lines(ui: &mut Ui, mapping: &Mapping, used: &[usize]) {
    const LINES_PER_ROW: usize = 4;
    const PITCH: f32 = 40.0;
    let lines = cache_lines(mapping);
    let (area, _) = ui.allocate_exact_size(
        vec2(ui.available_width(), PITCH * lines.len().div_ceil(LINES_PER_ROW) as f32),
        Sense::hover(),
    );
    let line_pitch = area.width() / LINES_PER_ROW as f32;
    let cell = vec2((line_pitch - 10.0) / CELLS_PER_LINE as f32, 20.0);
    let painter = ui.painter();
    for (index, (place, cells)) in lines.iter().enumerate() {
        let corner = area.min
            + vec2((index % LINES_PER_ROW) as f32 * line_pitch + 2.0, (index / LINES_PER_ROW) as f32 * PITCH + 17.0);
        let array = if mapping.group_count() > 1 { format!("array {}, ", place.group + 1) } else { String::new() };
        painter.text(
            corner - vec2(0.0, 2.0),
            Align2::LEFT_BOTTOM,
            format!("{array}byte {}", place.offset),
            FontId::proportional(11.0),
            theme::QUIET,
        );
        for (position, column) in cells.iter().enumerate().filter_map(|(position, column)| Some((position, (*column)?)))
        {
            let (letter, color) = COLUMNS[column];
            let rect = Rect::from_min_size(corner + vec2(position as f32 * cell.x, 0.0), cell).shrink(0.5);
            let (strength, ink) = if used.contains(&column) { (1.0, Color32::BLACK) } else { (0.22, theme::QUIET) };
            painter.rect_filled(rect, 0, theme::color(color).gamma_multiply(strength));
            painter.text(rect.center(), Align2::CENTER_CENTER, letter, FontId::monospace(cell.x.clamp(4.0, 12.0)), ink);
        }
        if cells.iter().flatten().any(|column| used.contains(column)) {
            let line = Rect::from_min_size(corner, vec2(cell.x * CELLS_PER_LINE as f32, cell.y));
            painter.rect_stroke(line, 1, Stroke::new(1.5, theme::BRIGHT), StrokeKind::Outside);
        }
    }
}

fn show_blocks(ui: &mut Ui, snapshot: &Snapshot) {
    let Snapshot { occupation, counts, .. } = snapshot;
    ui.label(format!(
        "{} blocks of {} slots: {} live, {} holes. {} committed for {} of live particles.",
        count(occupation.extent.div_ceil(occupation.block_slots) as u64),
        count(occupation.block_slots as u64),
        count(counts.live),
        count(occupation.extent as u64 - counts.live),
        bytes(counts.committed_bytes),
        bytes(counts.live * size_of::<Particle>() as u64),
    ));
    let (area, _) = ui.allocate_exact_size(vec2(ui.available_width(), 44.0), Sense::hover());
    let cell_slots = occupation.block_slots * occupation.blocks_per_cell;
    let width = (area.width() / occupation.live.len().max(1) as f32).min(24.0);
    for (index, &live) in occupation.live.iter().enumerate() {
        let left = area.left() + index as f32 * width;
        let in_play = cell_slots.min(occupation.extent - index * cell_slots);
        for (slots, color) in [(cell_slots, theme::WELL), (in_play, theme::color(VERMILION)), (live, theme::color(SKY))]
        {
            let top = area.bottom() - area.height() * slots as f32 / cell_slots as f32;
            let right = left + if width > 3.0 { width - 1.0 } else { width };
            ui.painter().rect_filled(Rect::from_min_max(pos2(left, top), pos2(right, area.bottom())), 0, color);
        }
    }
    let each = if occupation.blocks_per_cell == 1 {
        "a block".to_owned()
    } else {
        format!("{} blocks", occupation.blocks_per_cell)
    };
    theme::explanation(ui, format!("Each bar is {each}: live slots in blue, holes in orange."));
}
