//! Two axes, and what is drawn between them.

use std::ops::Range;

use glam::{Vec2, vec2};

use super::scale::{Scale, Tick};
use super::{Anchor, Figure, Ink, Primitive, TYPE_SIZE, text_width};
use crate::{Series, Stack};

/// A series with fewer points gets a dot for each.
const MAX_DOTS: usize = 40;

pub(super) struct Plot {
    pub across: Scale,
    pub up: Scale,
}

impl Plot {
    /// Between two heights, with a scale from zero to `top`, or to one if there is nothing to show.
    pub fn new(across: Scale, heights: Range<f32>, top: f64) -> Self {
        let ends = [heights.end.max(heights.start + 1.0), heights.start];
        Self { across, up: Scale { values: 0.0..if top > 0.0 { top.max(1e-6) } else { 1.0 }, ends } }
    }

    pub fn at(&self, [x, y]: [f64; 2]) -> Vec2 {
        vec2(self.across.at(x), self.up.at(y))
    }

    pub fn shade(&self, figure: &mut Figure, spans: &[Range<f64>]) {
        for span in spans {
            figure.rect(self.at([span.start, f64::INFINITY]), self.at([span.end, 0.0]), Ink::Shade);
        }
    }

    /// The grid and its labels, each followed by `unit`. No label stands nearer the top than `headroom`.
    pub fn draw_grid(&self, figure: &mut Figure, least_step: f64, unit: &str, headroom: f32) {
        let [left, right] = self.across.ends;
        for Tick { value, label } in self.up.ticks_up(least_step) {
            let (y, ink) = (self.up.at(value), if value == 0.0 { Ink::Quiet } else { Ink::Rule });
            if value == 0.0 || y >= self.up.ends[1] + headroom {
                let label = label + unit;
                // A very long number is set smaller, so that every plot starts at the same place.
                let size = TYPE_SIZE.min((left - 8.0) / text_width(&label, 1.0));
                figure.line([vec2(left, y), vec2(right, y)], 1.0, ink);
                figure.sized_text(vec2(left - 7.0, y), Anchor::End, size, &label, Ink::Quiet);
            }
        }
    }

    /// Below the plot. A label that would reach left of `least_x`, or leave the figure, is left out.
    pub fn draw_ticks(&self, figure: &mut Figure, ticks: Vec<Tick>, least_x: f32) {
        let bottom = self.up.ends[0];
        for Tick { value, label } in ticks {
            let (x, half) = (self.across.at(value), text_width(&label, TYPE_SIZE) / 2.0);
            if x - half >= least_x && x + half <= figure.size.x {
                figure.line([vec2(x, bottom), vec2(x, bottom + 4.0)], 1.0, Ink::Quiet);
                figure.text(vec2(x, bottom + 14.0), Anchor::Middle, &label, Ink::Quiet);
            }
        }
    }

    /// A point that is joined to no other, or that lies above the scale, gets a dot.
    pub fn draw_series(&self, figure: &mut Figure, Series { color, points, max_gap, .. }: &Series) {
        let (ink, is_sparse) = (Ink::Solid(*color), points.len() < MAX_DOTS);
        let (width, radius) = if is_sparse { (2.0, 3.0) } else { (1.2, 2.0) };
        for joined in points.chunk_by(|a, b| b[0] - a[0] <= *max_gap) {
            if joined.len() > 1 {
                figure.line(joined.iter().map(|&point| self.at(point)), width, ink);
            }
            let dots = joined.iter().filter(|point| is_sparse || joined.len() == 1 || point[1] > self.up.values.end);
            figure.shapes.extend(dots.map(|&point| (Primitive::Dot { centre: self.at(point), radius }, ink)));
        }
    }

    pub fn draw_stack(&self, figure: &mut Figure, Stack { columns, layers, .. }: &Stack) {
        let mut sums = vec![0.0; columns.len()];
        for layer in layers {
            let parts = columns.iter().zip(&layer.times_ms).zip(&mut sums).map(|((column, time), sum)| {
                let below = std::mem::replace(sum, *sum + time);
                [self.at([column.start, *sum]), self.at([column.end, below])]
            });
            let parts = parts.filter(|[min, max]| min.y < max.y).collect();
            figure.shapes.push((Primitive::Columns(parts), Ink::Solid(layer.color)));
        }
    }
}
