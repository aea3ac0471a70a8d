//! Figures of 16:9, for a projector.

use glam::{Vec2, vec2};

use super::{Anchor, Figure, Ink, MARGIN, Primitive, shortened};
use crate::{Block, Chart, Document};

/// So small that the type is large once it fills a screen.
const SIZE: Vec2 = vec2(800.0, 450.0);
const FOOTER_HEIGHT: f32 = 20.0;

impl Figure {
    pub fn blank_slide() -> Self {
        Self { size: SIZE, shapes: Vec::new() }
    }

    /// Wraps `text` from the height `top` down, without the backticks around its names. Returns the height below it.
    pub fn paragraph(&mut self, top: f32, size: f32, text: &str, ink: Ink) -> f32 {
        // Prose has narrower letters than a label may have.
        let (columns, pitch) = (((self.size.x - 2.0 * MARGIN) / (0.49 * size)) as usize, 1.25 * size);
        textwrap::wrap(&text.replace('`', ""), columns).iter().fold(top, |top, line| {
            self.sized_text(vec2(MARGIN, top + pitch / 2.0), Anchor::Start, size, line, ink);
            top + pitch
        })
    }

    /// Puts a chart between the height `top` and the footer, and returns the height below it. Many bars are scaled down.
    pub fn chart(&mut self, top: f32, chart: &Chart) -> f32 {
        let room = self.size - vec2(0.0, top + FOOTER_HEIGHT);
        let own_height =
            if matches!(chart.body, crate::Body::Bars { .. }) { chart.figure(room.x).size.y } else { room.y };
        let scale = (room.y / own_height).min(1.0);
        let place = |point: &mut Vec2| *point = *point * scale + vec2(0.0, top);
        for (mut shape, ink) in chart.figure_in(vec2(room.x / scale, own_height)).shapes {
            match &mut shape {
                Primitive::Rect { min, max } => [min, max].into_iter().for_each(place),
                Primitive::Line { points, .. } => points.iter_mut().for_each(place),
                Primitive::Dot { centre, .. } => place(centre),
                Primitive::Text { at, size, .. } => {
                    place(at);
                    *size *= scale;
                }
            }
            self.shapes.push((shape, ink));
        }
        top + own_height * scale
    }

    /// Names the machine at the foot.
    pub fn sign(&mut self, machine: &str) {
        let text = shortened(machine, self.size.x - 2.0 * MARGIN, 11.0);
        self.sized_text(self.size - vec2(MARGIN, FOOTER_HEIGHT / 2.0), Anchor::End, 11.0, &text, Ink::Quiet);
    }
}

impl Chart {
    pub fn on_a_slide(&self, machine: &str) -> Figure {
        let mut slide = Figure::blank_slide();
        slide.chart(0.0, self);
        slide.sign(machine);
        slide
    }
}

impl Document {
    /// Its first chart, under the words that lead to it. `None` if it has no chart.
    pub fn on_a_slide(&self) -> Option<Figure> {
        let (mut slide, mut top) = (Figure::blank_slide(), MARGIN);
        let machines =
            self.blocks.iter().flat_map(|block| if let Block::Facts(facts) = block { &facts[..] } else { &[] });
        let mut machines = Vec::from_iter(machines.filter(|(name, _)| *name == "machine").map(|(_, value)| &**value));
        machines.dedup();
        slide.sign(&machines.join(" and "));
        for block in &self.blocks {
            match block {
                Block::Finding(text) => top = slide.paragraph(top, 18.0, &format!("{text:.400}"), Ink::Text) + MARGIN,
                Block::Verdict { headline, text } => {
                    top = slide.paragraph(top, 24.0, &format!("{headline:.150}"), Ink::Text);
                    top = slide.paragraph(top, 15.0, &format!("{text:.600}"), Ink::Text) + MARGIN;
                }
                Block::Chart(chart) => {
                    slide.chart(top.min(0.7 * SIZE.y), chart);
                    return Some(slide);
                }
                _ => {}
            }
        }
        None
    }
}
