//! The part of a run that a graph shows, and how the pointer changes it.

use std::ops::Range;

use egui::{Response, Ui};
use stridelab_report::figure::Figure;

const MIN_FRAMES: f64 = 8.0;

pub struct Zoom {
    whole: Range<f64>,
    /// In fractions of a frame, so that a slow drag adds up.
    shown: Range<f64>,
}

impl Zoom {
    pub fn new(whole: Range<i64>, shown: Range<i64>) -> Self {
        let [whole, shown] = [whole, shown].map(|frames| frames.start as f64..frames.end as f64);
        Self { whole, shown }
    }

    pub fn frames(&self) -> Range<i64> {
        self.shown.start.round() as i64..self.shown.end.round() as i64
    }

    /// Keeps the frame at `share` of the width in place, and then moves by a share of the width.
    pub fn change(&mut self, factor: f64, share: f64, shift: f64) {
        let was = self.shown.end - self.shown.start;
        let width = (was / factor).max(MIN_FRAMES).min(self.whole.end - self.whole.start);
        let start = self.shown.start + share * (was - width) + shift * width;
        let start = start.min(self.whole.end - width).max(self.whole.start);
        self.shown = start..start + width;
    }

    /// The wheel zooms and a drag moves along. `graph` is where `figure` was shown, at its own size.
    pub fn follow_pointer(&mut self, ui: &Ui, graph: &Response, figure: &Figure) {
        let factor = ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y / 200.0).exp());
        let pointer = graph.hover_pos().filter(|_| factor != 1.0 || graph.drag_delta().x != 0.0);
        if let Some((pointer, plot)) = pointer.zip(figure.plot.as_ref()) {
            let (x, width) = (pointer.x - graph.rect.left() - plot.min.x, plot.max.x - plot.min.x);
            self.change(factor.into(), (x / width).into(), (-graph.drag_delta().x / width).into());
            ui.ctx().request_repaint();
        }
    }
}
