//! Figures of 16:9, for a projector.

use glam::{Vec2, vec2};

use super::{Anchor, Figure, Ink, MARGIN, Motion, bars, shortened, wrapped};
use crate::{Block, Body, Chart, Document, palette};

/// So small that the type is large once it fills a screen.
const SIZE: Vec2 = vec2(960.0, 540.0);
/// From one line to the next, in ems.
const LEADING: f32 = 1.25;
/// How much of a slide's height its words, and its warnings, may take before they are set smaller.
const MAX_SHARES: [f32; 2] = [0.36, 0.2];
const MAX_PARAGRAPH_LINES: usize = 12;

struct Paragraph<'a> {
    text: &'a str,
    size: f32,
}

impl Figure {
    pub fn blank_slide() -> Self {
        Self::blank(SIZE)
    }

    /// Wraps `text` from the height `top` down, without the backticks around its names. Returns the height below it.
    pub fn paragraph(&mut self, top: f32, size: f32, text: &str, ink: Ink) -> f32 {
        let lines = wrapped(&text.replace('`', ""), self.size.x - 2.0 * MARGIN, size, MAX_PARAGRAPH_LINES);
        lines.iter().fold(top, |top, line| {
            self.sized_text(vec2(MARGIN, top + LEADING * size / 2.0), Anchor::Start, size, line, ink);
            top + LEADING * size
        })
    }

    /// A figure of this width that holds only these paragraphs, set as much smaller as `max_height` demands.
    fn of_paragraphs(paragraphs: &[Paragraph], width: f32, max_height: f32) -> Self {
        let mut scale = 1.0;
        loop {
            let mut figure = Self::blank(vec2(width, 0.0));
            for Paragraph { text, size } in paragraphs {
                figure.size.y = figure.paragraph(figure.size.y, size * scale, text, Ink::Text) + 0.2 * size * scale;
            }
            if figure.size.y <= max_height {
                return figure;
            }
            scale *= 0.93;
        }
    }

    /// Puts `part` in, scaled and with its corner at `corner`. Returns the height below it.
    pub fn insert(&mut self, part: Self, corner: Vec2, scale: f32) -> f32 {
        let place = |point: &mut Vec2| *point = *point * scale + corner;
        for (mut shape, ink) in part.shapes {
            shape.transform(scale, corner);
            self.shapes.push((shape, ink));
        }
        if let Some(mut plot) = part.plot {
            [&mut plot.min, &mut plot.max].into_iter().for_each(place);
            self.plot = Some(plot);
        }
        corner.y + part.size.y * scale
    }

    /// Fills the room between two heights with the first chart. Bars are joined by the next bars, if those fit too.
    fn insert_charts(&mut self, charts: &[&Chart], mut top: f32, bottom: f32) {
        let (width, room) = (self.size.x, bottom - top);
        let height_of = |chart: &Chart| match &chart.body {
            Body::Bars { bars, .. } => bars::height(bars),
            _ => room,
        };
        let has_two = charts.len() > 1 && height_of(charts[0]) + height_of(charts[1]) <= 1.15 * room;
        let charts = &charts[..if has_two { 2 } else { 1 }];
        let stretch = room / charts.iter().map(|chart| height_of(chart)).sum::<f32>();
        let scale = stretch.min(1.15);
        for chart in charts {
            let size = vec2(width, height_of(chart) * stretch.min(1.8)) / scale;
            top = self.insert(chart.laid_out(size, Motion::Still), vec2(0.0, top), scale);
        }
    }
}

impl Document {
    /// Its first chart under the words that lead to it, with all its warnings, and with the facts `subject` and
    /// `machine` at the foot. `None` if it has no chart.
    pub fn on_a_slide(&self) -> Option<Figure> {
        self.on_a_slide_below(8.0)
    }

    /// The same, with nothing above the height `top`.
    pub fn on_a_slide_below(&self, top: f32) -> Option<Figure> {
        let (lead, rest) = self.blocks.split_at(self.blocks.iter().position(|it| matches!(it, Block::Chart(_)))?);
        let charts = rest.iter().map_while(|block| if let Block::Chart(chart) = block { Some(chart) } else { None });
        let words = lead.iter().flat_map(|block| match block {
            Block::Finding(text) => vec![Paragraph { text, size: 21.0 }],
            Block::Verdict { headline, text } => {
                vec![Paragraph { text: headline, size: 26.0 }, Paragraph { text, size: 16.0 }]
            }
            _ => Vec::new(),
        });
        let warnings =
            self.blocks.iter().filter_map(|it| if let Block::Warning(text) = it { Some(&**text) } else { None });
        let warnings = Vec::from_iter(distinct(warnings).into_iter().map(|text| Paragraph { text, size: 12.0 }));

        let (mut slide, [width, height]) = (Figure::blank_slide(), SIZE.to_array());
        let words = Figure::of_paragraphs(&Vec::from_iter(words), width, MAX_SHARES[0] * height);
        let warnings = Figure::of_paragraphs(&warnings, width - MARGIN, MAX_SHARES[1] * height);
        let top = slide.insert(words, vec2(0.0, top), 1.0);
        let foot = height - 24.0;
        let bottom = foot - warnings.size.y;
        slide.insert_charts(&Vec::from_iter(charts), top, bottom - 4.0);
        if bottom < foot {
            slide.rect(vec2(MARGIN, bottom), vec2(MARGIN + 3.0, foot - 2.0), Ink::Solid(palette::ORANGE));
            slide.insert(warnings, vec2(MARGIN, bottom), 1.0);
        }

        let (y, room) = (height - 12.0, width - 2.0 * MARGIN);
        let subject = shortened(&self.fact("subject"), 0.45 * room, 13.0);
        let machine = shortened(&self.fact("machine"), room - super::text_width(&subject, 13.0) - 20.0, 11.0);
        slide.sized_text(vec2(MARGIN, y), Anchor::Start, 13.0, &subject, Ink::Text);
        slide.sized_text(vec2(width - MARGIN, y), Anchor::End, 11.0, &machine, Ink::Quiet);
        Some(slide)
    }

    /// Every value that the fact of this name has.
    fn fact(&self, name: &str) -> String {
        let facts = self.blocks.iter().flat_map(|block| if let Block::Facts(facts) = block { &facts[..] } else { &[] });
        distinct(facts.filter(|(other, _)| *other == name).map(|(_, value)| &**value)).join(" and ")
    }
}

fn distinct<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = std::collections::HashSet::new();
    texts.filter(|&text| seen.insert(text)).collect()
}
