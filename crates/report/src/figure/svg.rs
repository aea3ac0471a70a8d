//! A figure as SVG, dark on white so that it can stand alone. `report.css` recolours it by class.

use maud::html;

use super::text::is_built_in;
use super::{Anchor, Figure, Ink, Primitive, text_width};

impl Figure {
    pub fn to_svg(&self) -> String {
        let (round, [width, height]) = (|length: f32| (length * 10.0).round() / 10.0, self.size.to_array());
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" viewBox={ "0 0 " (width) " " (height) } width=(width) height=(height)
                font-family="Helvetica, Arial, sans-serif" stroke-linejoin="round" {
                rect.paper width=(width) height=(height) fill="#fff" {}
                @for (shape, ink) in &self.shapes {
                    @let [red, green, blue] = ink.color();
                    @let color = format!("#{red:02x}{green:02x}{blue:02x}");
                    @let class = class_of(*ink);
                    @match shape {
                        Primitive::Rect { min, max } => {
                            rect class=[class] x=(round(min.x)) y=(round(min.y)) width=(round(max.x - min.x))
                                height=(round(max.y - min.y)) fill=(color)
                                opacity=[matches!(ink, Ink::Wash(_)).then_some(Ink::WASH_OPACITY)] {}
                        }
                        Primitive::Columns(columns) => {
                            path fill=(color) d={
                                @for [min, max] in columns {
                                    "M" (round(min.x)) " " (round(min.y)) "H" (round(max.x)) "V" (round(max.y))
                                    "H" (round(min.x)) "z"
                                }
                            } {}
                        }
                        Primitive::Line { points, width } => {
                            polyline class=[class] fill="none" stroke=(color) stroke-width=(width)
                                points={ @for point in points { (round(point.x)) "," (round(point.y)) " " } } {}
                        }
                        Primitive::Dot { centre, radius } => {
                            circle cx=(round(centre.x)) cy=(round(centre.y)) r=(radius) fill=(color) {}
                        }
                        // By its baseline, since slide programs ignore `dominant-baseline`. Its length is given, so that
                        // it keeps to its room in a reader's wider font.
                        Primitive::Text { at, anchor, size, text } => {
                            @let length = text.chars().all(is_built_in).then(|| round(text_width(text, *size)));
                            text textLength=[length] lengthAdjust=[length.map(|_| "spacingAndGlyphs")] class=[class] x=(round(at.x)) y=(round(at.y + 0.35 * size)) font-size=(size)
                                text-anchor=(name_of(*anchor)) fill=(color) { (text) }
                        }
                        Primitive::Code { at, size, text } => {
                            text class=[class] x=(round(at.x)) y=(round(at.y + 0.35 * size)) font-size=(size)
                                font-family="Menlo, Consolas, monospace" fill=(color) { (text) }
                        }
                        Primitive::Picture { min, max, picture } => {
                            image x=(round(min.x)) y=(round(min.y)) width=(round(max.x - min.x)) height=(round(max.y - min.y))
                                href=(picture.to_data_url()) {}
                        }
                    }
                }
            }
        };
        svg.into_string()
    }
}

fn class_of(ink: Ink) -> Option<&'static str> {
    match ink {
        Ink::Text => Some("ink"),
        Ink::Quiet => Some("quiet"),
        Ink::Rule => Some("rule"),
        Ink::Paper => Some("paper"),
        Ink::Shade => Some("shade"),
        Ink::Solid(_) | Ink::Wash(_) => None,
    }
}

fn name_of(anchor: Anchor) -> &'static str {
    match anchor {
        Anchor::Start => "start",
        Anchor::Middle => "middle",
        Anchor::End => "end",
    }
}
