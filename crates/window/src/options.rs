//! What the window opens with.

use stridelab_lab::recording::RecordingFiles;
use stridelab_lab::run::RunPlan;

use crate::render::DrawLimit;

pub struct Options {
    pub plan: RunPlan,
    /// The paths of an experiment, or of recordings, to show at the start.
    pub opened: Vec<String>,
    /// A part of the name of the adapter to use.
    pub adapter: Option<String>,
    pub record: Option<RecordingFiles>,
    pub draw_limit: DrawLimit,
    pub color_by: stridelab_sim::ColorBy,
    pub is_interrupted: fn() -> bool,
}
