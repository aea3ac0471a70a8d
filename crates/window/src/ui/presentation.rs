//! Presenting: the whole screen, zoomed so that the back row can read it.

use egui::{Context, ViewportCommand};

/// The screen is zoomed until it is this many points high, whatever its pixels.
const HEIGHT: f32 = 520.0;
const MAX_ZOOM: f32 = 5.0;

#[derive(Default)]
pub struct Presentation {
    /// The user's own zoom, while presenting.
    zoom_before: Option<f32>,
    /// The height in pixels that the zoom was set for. Until that changes, the user may zoom on.
    zoomed_for: f32,
}

impl Presentation {
    pub fn is_on(&self) -> bool {
        self.zoom_before.is_some()
    }

    pub fn toggle(&mut self, context: &Context) {
        match self.zoom_before.take() {
            Some(zoom) => context.set_zoom_factor(zoom),
            None => (self.zoom_before, self.zoomed_for) = (Some(context.zoom_factor()), 0.0),
        }
        context.send_viewport_cmd(ViewportCommand::Fullscreen(self.is_on()));
    }

    /// The window grows some frames after it is asked to.
    pub fn keep_zoom(&mut self, context: &Context) {
        let height = context.content_rect().height() * context.zoom_factor();
        if let Some(zoom_before) = self.zoom_before.filter(|_| (height - self.zoomed_for).abs() > 4.0) {
            self.zoomed_for = height;
            context.set_zoom_factor((height / HEIGHT).min(MAX_ZOOM).max(zoom_before));
        }
    }
}
