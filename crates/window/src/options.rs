//! What the window opens with.

use stridelab_lab::run::RunPlan;
use stridelab_lab::screen::Screen;
use stridelab_raster::Image;
use stridelab_sim::settings::Particles;
use stridelab_sim::{ColorBy, SimError, Simulation};

use crate::render::DrawLimit;

pub struct Options {
    pub plan: RunPlan,
    /// The paths of an experiment, or of recordings, to show at the start.
    pub opened: Vec<String>,
    pub draw_limit: DrawLimit,
    pub color_by: ColorBy,
    /// A count in the plan that the user did not choose. It holds for built-in scenes, and not for the user's files.
    pub suggested_count: Option<Particles>,
}

impl Options {
    /// Refuses what memory cannot hold, before there is a window.
    pub fn start(&self) -> Result<Simulation, SimError> {
        // The adapter is not known yet. The CPU's renderer needs a second picture, which is shown while it draws.
        let (plan, on_cpu) = (&self.plan, Screen::on_cpu(&self.plan.budget));
        plan.check(|slots| {
            on_cpu.bytes(&plan.all_settings(), slots, plan.size) + Image::bytes(plan.size, &plan.budget) as u64
        })?;
        let mut simulation = plan.start()?;
        simulation.color_by = self.color_by;
        Ok(simulation)
    }
}
