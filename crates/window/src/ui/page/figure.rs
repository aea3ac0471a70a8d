//! Paints a chart's shapes, light on dark.

use std::sync::Arc;

use egui::{Align2, Color32, FontId, Rect, Sense, Stroke, TextureHandle, Ui};
use stridelab_report::figure::{Anchor, Figure, Ink, Picture, Primitive};

use crate::ui::{Command, Keepsake, SlideFormat, theme};

/// `keepsake` is called only once a format has been chosen.
pub fn show_save_menu(
    ui: &mut Ui,
    title: &str,
    commands: &mut Vec<Command>,
    keepsake: impl Fn(SlideFormat) -> Option<Keepsake>,
) {
    ui.menu_button(title, |ui| {
        for (label, format) in [("As PNG", SlideFormat::Png), ("As SVG", SlideFormat::Svg)] {
            if ui.button(label).clicked() {
                commands.extend(keepsake(format).map(Command::Save));
            }
        }
    });
}

/// `slide` is called only once a format has been chosen.
pub fn show_slide_menu(ui: &mut Ui, commands: &mut Vec<Command>, slide: impl Fn() -> Option<Figure>) {
    show_save_menu(ui, "Save a slide", commands, |format| Some(Keepsake::Slide(format, slide()?)));
}

pub fn show(ui: &mut Ui, figure: &Figure, sense: Sense) -> egui::Response {
    show_scaled(ui, figure, 1.0, sense)
}

/// As large as the room allows, in its middle. Returns where that is.
pub fn show_fitted(ui: &mut Ui, figure: &Figure, room: egui::Vec2) -> Rect {
    // In steps, since each new size of type fills more of the font atlas.
    let scale = ((room / egui::Vec2::from(figure.size.to_array())).min_elem() * 40.0).floor().clamp(4.0, 120.0) / 40.0;
    ui.vertical_centered(|ui| show_scaled(ui, figure, scale, Sense::hover())).inner.rect
}

/// The latest picture's texture is kept.
fn texture_of(context: &egui::Context, picture: &Arc<Picture>) -> egui::TextureId {
    let id = egui::Id::unique("picture");
    let kept = context
        .data(|data| data.get_temp::<(Arc<Picture>, TextureHandle)>(id))
        .filter(|it| Arc::ptr_eq(&it.0, picture));
    kept.map(|(_, texture)| texture.id()).unwrap_or_else(|| {
        let image = egui::ColorImage::from_rgba_premultiplied(picture.size(), picture.rgba());
        let texture = context.load_texture("picture", image, egui::TextureOptions::LINEAR);
        context.data_mut(|data| data.insert_temp(id, (picture.clone(), texture.clone())));
        texture.id()
    })
}

fn show_scaled(ui: &mut Ui, figure: &Figure, scale: f32, sense: Sense) -> egui::Response {
    let (area, response) = ui.allocate_exact_size((figure.size * scale).to_array().into(), sense);
    // What a screen reader says: the title, and any code.
    response.widget_info(|| {
        let shapes = || figure.shapes.iter().map(|(shape, _)| shape);
        let title = shapes().find_map(|it| if let Primitive::Text { text, .. } = it { Some(&**text) } else { None });
        let code = shapes().filter_map(|it| if let Primitive::Code { text, .. } = it { Some(&**text) } else { None });
        egui::WidgetInfo::labeled(egui::Role::Image, true, Vec::from_iter(title.into_iter().chain(code)).join(" "))
    });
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
            Primitive::Code { at, size, text } => {
                _ = painter.text(place(at), Align2::LEFT_CENTER, text, FontId::monospace(*size * scale), color)
            }
            Primitive::Picture { min, max, picture } => {
                let whole = Rect::from_min_max(egui::Pos2::ZERO, egui::pos2(1.0, 1.0));
                painter.image(
                    texture_of(ui.ctx(), picture),
                    Rect::from_min_max(place(min), place(max)),
                    whole,
                    Color32::WHITE,
                );
            }
        }
    }
    response
}
