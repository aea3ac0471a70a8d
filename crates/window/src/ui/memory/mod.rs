//! Two layouts side by side: the struct, a pass's loop, and the cache lines that the loop fetches.

pub mod block_map;

use egui::{RichText, Sense, Stroke, Ui};
use glam::{Vec2, vec2};
use stridelab_lab::cache_lines::{self, SLOTS};
use stridelab_lab::fetches::{Fetches, LINE_PITCH, draw_code};
use stridelab_lab::{layouts, listing};
use stridelab_memory::CACHE_LINE_BYTES;
use stridelab_report::figure::Figure;
use stridelab_sim::SweptColumns;
use stridelab_sim::cost::{Stage, Timer};
use stridelab_store::{LANE_BYTES, Layout, Mapping};
use strum::VariantArray;

use super::page::figure;
use super::{Snapshot, theme};

const CODE_WIDTH: f32 = 275.0;
const MIN_LINES_WIDTH: f32 = 250.0;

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
                "Each row is a {CACHE_LINE_BYTES}-byte cache line, and each cell four bytes with its particle's number. Solid cells are \
                 used; an outlined line is fetched whole. Particle {} is underlined: point at another.",
                self.slot
            );
            theme::explanation(ui, key);
            ui.separator();
            block_map::show(ui, snapshot);
        });
    }

    fn show_layout(&mut self, ui: &mut Ui, mapping: &Mapping, sweep: &SweptColumns) {
        let (fetches, width) = (Fetches::of_sweep(mapping.clone(), sweep.reads.iter()), ui.available_width());
        let waste = mapping.fetched_bytes(sweep.reads.iter()) / (sweep.reads.iter().count() * LANE_BYTES) as f64;
        ui.horizontal_wrapped(|ui| {
            ui.label(RichText::new(fetches.headline()).size(18.0).color(theme::BRIGHT))
                .on_hover_text(format!("To run `{}` over {SLOTS} particles.", sweep.stage));
            ui.label(format!("{waste:.1} bytes for each byte used"));
        });
        let (lines_height, has_room_beside) =
            (LINE_PITCH * fetches.lines.len() as f32, width >= CODE_WIDTH + MIN_LINES_WIDTH);
        let (lines_width, mut corner) = if has_room_beside {
            (width - CODE_WIDTH, vec2(width - CODE_WIDTH + 4.0, 0.0))
        } else {
            (width, vec2(0.0, lines_height + 4.0))
        };
        let mut drawing = Figure::blank(vec2(width, 0.0));
        let cells = fetches.draw(&mut drawing, Vec2::ZERO, lines_width);
        for code in [listing::declaration(mapping), listing::pass(mapping, sweep.stage)] {
            corner.y = draw_code(&mut drawing, corner, &code) + 6.0;
        }
        drawing.size.y = corner.y.max(lines_height);

        let response = figure::show(ui, &drawing, Sense::hover());
        let (origin, pointer) = (response.rect.min, response.hover_pos());
        let area_of = |[min, max]: [Vec2; 2]| {
            egui::Rect::from_min_max(origin + min.to_array().into(), origin + max.to_array().into())
        };
        if let Some(drawn) =
            cells.iter().find(|it| pointer.is_some_and(|pointer| area_of([it.min, it.max]).contains(pointer)))
        {
            self.slot = drawn.cell.slot;
            let field = cache_lines::field_names().nth(drawn.cell.field).unwrap_or_default();
            response.on_hover_text_at_pointer(format!(
                "{field} of particle {}, at byte {} of its array",
                self.slot, drawn.byte
            ));
        }
        for area in cells.iter().filter(|it| it.cell.slot == self.slot).map(|it| area_of([it.min, it.max])) {
            ui.painter().hline(area.x_range(), area.bottom() - 1.0, Stroke::new(2.0, theme::BRIGHT));
        }
    }
}
