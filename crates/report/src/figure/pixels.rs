//! A figure as pixels. plotters does not smooth its edges, so it draws too large and the picture is then reduced.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Anchor, Figure, Ink, Primitive};

/// Drawn pixels along each side of a final one.
const SAMPLES: usize = 2;
/// plotters sizes a font by its line height, and SVG by its em.
const LINE_PER_EM: f32 = 1.12;

impl Figure {
    /// The width and height, and the sRGB pixels row by row from the top.
    pub fn to_pixels(&self, width: u32) -> ([u32; 2], Vec<[u8; 3]>) {
        let size = [width, (self.size.y * width as f32 / self.size.x).round() as u32];
        let [columns, rows] = size.map(|side| SAMPLES * side as usize);
        let mut large = vec![[255; 3]; columns * rows];
        let backend = BitMapBackend::with_buffer(large.as_flattened_mut(), (columns as u32, rows as u32));
        self.paint(backend, columns as f32 / self.size.x);
        let reduced = large.chunks(SAMPLES * columns).flat_map(|band| {
            (0..columns).step_by(SAMPLES).map(move |first| {
                let samples = band.chunks(columns).flat_map(|row| &row[first..][..SAMPLES]);
                let sum = |channel: usize| samples.clone().map(|pixel| usize::from(pixel[channel])).sum::<usize>();
                [0, 1, 2].map(|channel| (sum(channel) / (SAMPLES * SAMPLES)) as u8)
            })
        });
        (size, reduced.collect())
    }

    fn paint(&self, backend: BitMapBackend, scale: f32) {
        let _ = plotters::style::register_font("sans-serif", FontStyle::Normal, epaint_default_fonts::UBUNTU_LIGHT);
        let (area, pixel) =
            (backend.into_drawing_area(), |at: glam::Vec2| (at * scale).round().to_array().map(|it| it as i32).into());
        for (shape, ink) in &self.shapes {
            let ([red, green, blue], is_wash) = (ink.color(), matches!(ink, Ink::Wash(_)));
            let color = RGBColor(red, green, blue).mix(if is_wash { Ink::WASH_OPACITY.into() } else { 1.0 });
            let drawn = match shape {
                Primitive::Rect { min, max } => area.draw(&Rectangle::new([pixel(*min), pixel(*max)], color.filled())),
                // One by one, since the corners of a thick path shoot out where it turns sharply.
                Primitive::Line { points, width } => points.array_windows().try_for_each(|ends: &[_; 2]| {
                    area.draw(&PathElement::new(ends.map(pixel), color.stroke_width((width * scale) as u32)))
                }),
                Primitive::Dot { centre, radius } => {
                    area.draw(&Circle::new(pixel(*centre), radius * scale, color.filled()))
                }
                Primitive::Text { at, anchor, size, text } => {
                    let side = match anchor {
                        Anchor::Start => HPos::Left,
                        Anchor::Middle => HPos::Center,
                        Anchor::End => HPos::Right,
                    };
                    let style = ("sans-serif", size * scale * LINE_PER_EM).into_font().color(&color);
                    area.draw_text(text, &style.pos(Pos::new(side, VPos::Center)), pixel(*at))
                }
            };
            drawn.expect("the buffer fits, and the font is known");
        }
    }
}
