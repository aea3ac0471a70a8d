//! Paints a chart's shapes, light on dark.

use egui::{Align2, FontId, Rect, Sense, Stroke, Ui};
use stridelab_report::figure::{Anchor, Figure, Ink, Primitive};

use crate::ui::{Command, Keepsake, theme};

/// `slide` is called only once a format has been chosen.
pub fn show_save_menu(ui: &mut Ui, commands: &mut Vec<Command>, slide: impl Fn() -> Option<Figure>) {
    ui.menu_button("Save a slide", |ui| {
        for (label, keepsake) in [("As PNG", Keepsake::Png as fn(Figure) -> Keepsake), ("As SVG", Keepsake::Svg)] {
            if ui.button(label).clicked() {
                commands.extend(slide().map(keepsake).map(Command::Save));
            }
        }
    });
}

pub fn show(ui: &mut Ui, figure: &Figure, sense: Sense) -> egui::Response {
    show_scaled(ui, figure, 1.0, sense)
}

/// As large as the room allows, in its middle.
pub fn show_fitted(ui: &mut Ui, figure: &Figure, room: egui::Vec2) {
    // In steps, since each new size of type fills more of the font atlas.
    let scale = ((room / egui::Vec2::from(figure.size.to_array())).min_elem() * 40.0).floor().clamp(4.0, 120.0) / 40.0;
    ui.vertical_centered(|ui| show_scaled(ui, figure, scale, Sense::hover()));
}

fn show_scaled(ui: &mut Ui, figure: &Figure, scale: f32, sense: Sense) -> egui::Response {
    let (area, response) = ui.allocate_exact_size((figure.size * scale).to_array().into(), sense);
    let title = figure
        .shapes
        .iter()
        .find_map(|(shape, _)| if let Primitive::Text { text, .. } = shape { Some(text) } else { None });
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, title.map_or("", String::as_str)));
    if !ui.is_rect_visible(area) {
        return response;
    }
    let (painter, place) = (ui.painter_at(area), |point: &glam::Vec2| area.min + (point * scale).to_array().into());
    for (shape, ink) in &figure.shapes {
        let color = match *ink {
            Ink::Text => theme::BRIGHT,
            Ink::Quiet => theme::QUIET,
            Ink::Rule => theme::RULE,
            Ink::Paper => theme::PANEL,
            Ink::Shade => theme::SHADE,
            Ink::Solid(color) => theme::color(color),
            Ink::Wash(color) => theme::color(color).gamma_multiply(1.4 * Ink::WASH_OPACITY),
        };
        match shape {
            Primitive::Rect { min, max } => {
                _ = painter.rect_filled(Rect::from_min_max(place(min), place(max)), 0, color)
            }
            Primitive::Columns(columns) => {
                let mut mesh = egui::Mesh::default();
                columns
                    .iter()
                    .for_each(|[min, max]| mesh.add_colored_rect(Rect::from_min_max(place(min), place(max)), color));
                painter.add(mesh);
            }
            Primitive::Line { points, width } => {
                _ = painter.line(points.iter().map(place).collect(), Stroke::new(*width * scale, color))
            }
            Primitive::Dot { centre, radius } => _ = painter.circle_filled(place(centre), *radius * scale, color),
            Primitive::Text { at, anchor, size, text } => {
                let anchor = match anchor {
                    Anchor::Start => Align2::LEFT_CENTER,
                    Anchor::Middle => Align2::CENTER_CENTER,
                    Anchor::End => Align2::RIGHT_CENTER,
                };
                painter.text(place(at), anchor, text, FontId::proportional(*size * scale), color);
            }
        }
    }
    response
}
