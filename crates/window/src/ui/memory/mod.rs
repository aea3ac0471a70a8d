//! Two layouts side by side: the struct, a pass's loop, and the cache lines that the loop fetches.

pub mod block_map;

use egui::{Align2, Color32, FontId, Rect, RichText, Sense, Stroke, StrokeKind, Ui, vec2};
use stridelab_lab::cache_lines::{self, CELLS_PER_LINE, CacheLine, FIELD_COLORS, SLOTS};
use stridelab_lab::{layouts, listing};
use stridelab_memory::CACHE_LINE_BYTES;
use stridelab_sim::SweptColumns;
use stridelab_sim::cost::{Stage, Timer};
use stridelab_store::{LANE_BYTES, Layout, Mapping};
use strum::VariantArray;

use super::{Snapshot, theme};

const CODE_WIDTH: f32 = 275.0;
const MIN_LINES_WIDTH: f32 = 250.0;
const LINE_PITCH: f32 = 18.0;

pub struct MemoryView {
    pass: Stage,
    /// What the running layout is shown beside, if the user has chosen.
    other: Option<Layout>,
    /// The particle that is marked in both.
    slot: usize,
}

impl Default for MemoryView {
    fn default() -> Self {
        Self { pass: Stage::Age, other: None, slot: 0 }
    }
}

impl MemoryView {
    fn sweep<'a>(&self, snapshot: &'a Snapshot) -> &'a SweptColumns {
        let sweeps = &snapshot.sweeps;
        sweeps.iter().find(|sweep| sweep.stage == self.pass).unwrap_or(&sweeps[sweeps.len() - 1])
    }

    fn other(&self, snapshot: &Snapshot) -> Layout {
        self.other.unwrap_or(if snapshot.mapping.layout() == Layout::Aos { Layout::Soa } else { Layout::Aos })
    }

    pub fn show_controls(&mut self, ui: &mut Ui, snapshot: &Snapshot) {
        ui.weak("Pass");
        for sweep in &snapshot.sweeps {
            let label = ui.selectable_label(sweep == self.sweep(snapshot), sweep.stage.to_string());
            if label.on_hover_text(Timer::from(sweep.stage).about()).clicked() {
                self.pass = sweep.stage;
            }
        }
        ui.menu_button(format!("Beside {}", layouts::name(self.other(snapshot))), |ui| {
            for &layout in Layout::VARIANTS {
                ui.selectable_value(&mut self.other, Some(layout), layouts::name(layout));
            }
        });
    }

    pub fn show(&mut self, ui: &mut Ui, snapshot: &Snapshot) {
        let other = cache_lines::mapping(snapshot.settings.strategy().with_layout(self.other(snapshot)));
        let sweep = self.sweep(snapshot);
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.columns(2, |columns| {
                for (ui, mapping) in columns.iter_mut().zip([&snapshot.mapping, &other]) {
                    self.show_layout(ui, mapping, sweep);
                }
            });
            let key = format!(
                "Each row is a {CACHE_LINE_BYTES}-byte cache line, and each cell four bytes with its particle's number. Bright cells are \
                 used; an outlined line is fetched whole. Particle {} is underlined: point at another.",
                self.slot
            );
            theme::explanation(ui, key);
            ui.separator();
            block_map::show(ui, snapshot);
        });
    }

    fn show_layout(&mut self, ui: &mut Ui, mapping: &Mapping, sweep: &SweptColumns) {
        let (lines, used) = (cache_lines::of(mapping), Vec::from_iter(sweep.reads.iter()));
        let fetched = lines.iter().filter(|line| line.is_fetched(&used)).count();
        let waste = mapping.fetched_bytes(used.iter().copied()) / (used.len() * LANE_BYTES) as f64;
        let verdict = format!("{}: {fetched} of {} lines fetched", layouts::name(mapping.layout()), lines.len());
        ui.horizontal_wrapped(|ui| {
            ui.label(RichText::new(verdict).size(18.0).color(theme::BRIGHT))
                .on_hover_text(format!("To run `{}` over {SLOTS} particles.", sweep.stage));
            ui.label(format!("{waste:.1} bytes for each byte used"));
        });
        let show_code = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for part in [listing::declaration(mapping), listing::pass(mapping, sweep.stage)] {
                for line in part {
                    let color = line.field.map_or(theme::BRIGHT, |field| theme::color(FIELD_COLORS[field]));
                    ui.add(
                        egui::Label::new(RichText::new(line.text).font(FontId::monospace(12.0)).color(color))
                            .truncate(),
                    );
                }
                ui.add_space(6.0);
            }
        };
        if ui.available_width() >= CODE_WIDTH + MIN_LINES_WIDTH {
            ui.horizontal_top(|ui| {
                self.show_lines(ui, ui.available_width() - CODE_WIDTH - 10.0, &lines, &used);
                ui.vertical(show_code);
            });
        } else {
            self.show_lines(ui, ui.available_width(), &lines, &used);
            ui.vertical(show_code);
        }
    }

    fn show_lines(&mut self, ui: &mut Ui, width: f32, lines: &[CacheLine], used: &[usize]) {
        let (area, response) = ui.allocate_exact_size(vec2(width, LINE_PITCH * lines.len() as f32), Sense::hover());
        let (size, painter) = (vec2((width - 8.0) / CELLS_PER_LINE as f32, LINE_PITCH - 4.0), ui.painter());
        let mut pointed_at = None;
        for (row, line) in lines.iter().enumerate() {
            let corner = area.min + vec2(2.0, 2.0 + row as f32 * LINE_PITCH);
            for (place, cell) in line.cells.iter().enumerate().filter_map(|(place, cell)| Some((place, (*cell)?))) {
                let mut rect = Rect::from_min_size(corner + vec2(place as f32 * size.x, 0.0), size);
                if response.hover_pos().is_some_and(|pointer| rect.contains(pointer)) {
                    pointed_at = Some((cell, line.offset + place * LANE_BYTES));
                }
                // A gap is where one particle's bytes end and another's begin.
                if place > 0 && line.cells[place - 1].is_none_or(|before| before.slot != cell.slot) {
                    rect.min.x += 3.0;
                }
                let (strength, ink) =
                    if used.contains(&cell.column) { (1.0, Color32::BLACK) } else { (0.3, theme::QUIET) };
                painter.rect_filled(rect, 0, theme::color(FIELD_COLORS[cell.field]).gamma_multiply(strength));
                painter.text(rect.center(), Align2::CENTER_CENTER, cell.slot, FontId::proportional(10.0), ink);
                if cell.slot == self.slot {
                    painter.hline(rect.x_range(), rect.bottom() - 1.0, Stroke::new(2.0, theme::BRIGHT));
                }
            }
            if line.is_fetched(used) {
                let whole = Rect::from_min_size(corner, vec2(size.x * CELLS_PER_LINE as f32, size.y));
                painter.rect_stroke(whole, 1, Stroke::new(1.0, theme::BRIGHT), StrokeKind::Outside);
            }
        }
        if let Some((cell, byte)) = pointed_at {
            self.slot = cell.slot;
            let field = cache_lines::field_names().nth(cell.field).unwrap_or_default();
            response
                .on_hover_text_at_pointer(format!("{field} of particle {}, at byte {byte} of its array", cell.slot));
        }
    }
}
