//! A saved recording laid over the live graphs, as pale dots.

use std::ops::Range;

use egui_plot::{PlotUi, Points};
use stridelab_lab::recording::Recording;
use stridelab_sim::cost::Timer;

use super::SHOWN_FRAMES;
use super::history::History;
use crate::ui::theme::color_of;

/// More than this many frames in view are not worth a dot each.
const MAX_DOTS: usize = 4000;

pub struct Overlay {
    pub name: String,
    recording: Recording,
    /// The live frame beside which its first row stands. It repeats from there.
    anchor: i64,
}

impl Overlay {
    pub fn new(name: String, recording: Recording, history: &History) -> Self {
        Self { name, recording, anchor: history.numbers().start.max(history.numbers().end - SHOWN_FRAMES) }
    }

    fn points(&self, frames: Range<i64>, timer: Timer) -> impl Iterator<Item = [f64; 2]> {
        let stride = (frames.end.saturating_sub(frames.start) as usize).div_ceil(MAX_DOTS).max(1);
        frames.step_by(stride).filter_map(move |number| {
            let row = (number - self.anchor).checked_rem_euclid(self.recording.frames.len() as i64)? as usize;
            Some([number as f64, self.recording.series(timer, row..row + 1).next()?.1])
        })
    }

    pub fn times(&self, frames: Range<i64>, timer: Timer) -> Vec<f64> {
        self.points(frames, timer).map(|[_, time]| time).collect()
    }

    pub fn draw(&self, plot: &mut PlotUi, frames: Range<i64>, timer: Timer) {
        let points = Vec::from_iter(self.points(frames, timer));
        plot.points(
            Points::new(&self.name, points).radius(1.0).color(color_of(timer).lerp_to_gamma(egui::Color32::WHITE, 0.5)),
        );
    }
}
