//! Paints a chart's shapes, light on dark.

use egui::{Align2, FontId, Rect, Sense, Stroke, Ui};
use stridelab_report::figure::{Anchor, Figure, Ink, Primitive};

use crate::ui::theme;

pub fn show(ui: &mut Ui, figure: &Figure) {
    let (area, response) = ui.allocate_exact_size(figure.size.to_array().into(), Sense::hover());
    let title = figure
        .shapes
        .iter()
        .find_map(|(shape, _)| if let Primitive::Text { text, .. } = shape { Some(text) } else { None });
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, title.map_or("", String::as_str)));
    if !ui.is_rect_visible(area) {
        return;
    }
    let (painter, place) = (ui.painter_at(area), |point: &glam::Vec2| area.min + point.to_array().into());
    for (shape, ink) in &figure.shapes {
        let color = match *ink {
            Ink::Text => theme::BRIGHT,
            Ink::Quiet => theme::QUIET,
            Ink::Rule => theme::RULE,
            Ink::Solid(color) => theme::color(color),
            Ink::Wash(color) => theme::color(color).gamma_multiply(1.4 * Ink::WASH_OPACITY),
        };
        match shape {
            Primitive::Rect { min, max } => {
                _ = painter.rect_filled(Rect::from_min_max(place(min), place(max)), 0, color)
            }
            Primitive::Line { points, width } => {
                _ = painter.line(points.iter().map(place).collect(), Stroke::new(*width, color))
            }
            Primitive::Dot { centre, radius } => _ = painter.circle_filled(place(centre), *radius, color),
            Primitive::Text { at, anchor, size, text } => {
                let anchor = match anchor {
                    Anchor::Start => Align2::LEFT_CENTER,
                    Anchor::Middle => Align2::CENTER_CENTER,
                    Anchor::End => Align2::RIGHT_CENTER,
                };
                painter.text(place(at), anchor, text, FontId::proportional(*size), color);
            }
        }
    }
}
