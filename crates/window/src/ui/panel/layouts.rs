//! The layouts as buttons, each with its proper name and a picture of its bytes.

use egui::{Align2, FontId, Rect, Role, Sense, Ui, WidgetInfo, vec2};
use stridelab_lab::cache_lines::{self, CacheLine, FIELD_COLORS};
use stridelab_lab::layouts::names;
use stridelab_sim::settings::Setting;
use stridelab_store::{Layout, Mapping};
use strum::VariantArray;

use crate::ui::{Command, Snapshot, theme};

/// So many come first, and larger.
const BASIC: usize = 3;

pub struct LayoutButtons {
    /// In the order of their keys.
    pictures: Vec<(Layout, Vec<CacheLine>)>,
}

impl Default for LayoutButtons {
    fn default() -> Self {
        let lines = |layout| -> Vec<CacheLine> {
            let mapping: Mapping = cache_lines::mapping(stridelab_store::Strategy::default().with_layout(layout));
            cache_lines::of(&mapping)
        };
        Self { pictures: Layout::VARIANTS.iter().map(|&layout| (layout, lines(layout))).collect() }
    }
}

impl LayoutButtons {
    pub fn show(&self, ui: &mut Ui, snapshot: &Snapshot, commands: &mut Vec<Command>) {
        let width = ui.available_width();
        let (basic, others) = Layout::VARIANTS.split_at(BASIC);
        for &layout in basic {
            self.button(ui, layout, vec2(width, 46.0), snapshot, commands);
        }
        let size = vec2((width - ui.spacing().item_spacing.x) / 2.0, 32.0);
        for pair in others.chunks(2) {
            ui.horizontal(|ui| pair.iter().for_each(|&layout| self.button(ui, layout, size, snapshot, commands)));
        }
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = vec2(6.0, 0.0);
            ui.spacing_mut().interact_size.y = 0.0;
            ui.label(egui::RichText::new(format!("{} particles:", cache_lines::SLOTS)).small().weak());
            for (field, color) in cache_lines::field_names().zip(FIELD_COLORS) {
                ui.label(egui::RichText::new(field).small().color(theme::color(color)));
            }
        });
    }

    fn button(&self, ui: &mut Ui, layout: Layout, size: egui::Vec2, snapshot: &Snapshot, commands: &mut Vec<Command>) {
        let place = self.pictures.iter().position(|(other, _)| *other == layout).expect("each layout has a picture");
        let ([name, meaning], is_basic) = (names(layout), place < BASIC);
        let is_selected = layout == snapshot.settings.layout;
        let (area, response) = ui.allocate_exact_size(size, Sense::click());
        response.widget_info(|| WidgetInfo::selected(Role::Button, ui.is_enabled(), is_selected, name));
        let (painter, inner) = (ui.painter(), area.shrink2(vec2(7.0, 4.0)));
        let visuals = ui.style().interact_selectable(&response, is_selected);
        painter.rect(area, 4, visuals.weak_bg_fill, visuals.bg_stroke, egui::StrokeKind::Inside);

        let font = FontId::proportional(if is_basic { 18.0 } else { 13.0 });
        let title = painter.text(inner.left_top() - vec2(0.0, 1.0), Align2::LEFT_TOP, name, font, theme::BRIGHT);
        let (small, quiet) = (FontId::proportional(13.0), if is_selected { theme::BRIGHT } else { theme::QUIET });
        if is_basic {
            painter.text(title.right_bottom() + vec2(8.0, -1.0), Align2::LEFT_BOTTOM, meaning, small.clone(), quiet);
        }
        painter.text(inner.right_top(), Align2::RIGHT_TOP, place + 1, small, quiet);
        let strip = inner.with_min_y(inner.bottom() - if is_basic { 14.0 } else { 7.0 });
        paint_strip(painter, strip, &self.pictures[place].1);

        let about =
            format!("{name}, {meaning}. {}\nKey {}, or --layout {layout}", Setting::Layout(layout).about(), place + 1);
        if response.on_hover_text(about).clicked() {
            commands.push(Command::Switch(Setting::Layout(layout)));
        }
    }
}

/// The lines from left to right, coloured by field, with a gap wherever the next is elsewhere in memory.
fn paint_strip(painter: &egui::Painter, area: Rect, lines: &[CacheLine]) {
    const GAP_CELLS: usize = 2;
    let mut cells: Vec<Option<usize>> = Vec::new();
    for run in lines.chunk_by(CacheLine::is_followed_by) {
        cells.extend([None; GAP_CELLS].into_iter().filter(|_| !cells.is_empty()).collect::<Vec<_>>());
        cells.extend(run.iter().flat_map(|line| line.cells).map(|cell| Some(cell?.field)));
    }
    painter.rect_filled(area.expand(1.0), 1, theme::WELL);
    let (pitch, mut left) = (area.width() / cells.len() as f32, area.left());
    for run in cells.chunk_by(|a, b| a == b) {
        let right = left + pitch * run.len() as f32;
        if let Some(field) = run[0] {
            let rect = area.with_min_x(left).with_max_x(right);
            painter.add(
                egui::epaint::RectShape::filled(rect, 0, theme::color(FIELD_COLORS[field])).with_round_to_pixels(false),
            );
        }
        left = right;
    }
}
