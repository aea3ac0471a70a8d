//! The window: winit's event loop on the main thread, and the simulation on a thread of its own.
//!
//! The two share only channels, the latest picture and their turns at the cores. So the panel answers while a frame
//! takes half a second, and the simulation and its recording go on while the window is hidden.

mod canvas;
mod display;
mod error;
mod files;
mod fonts;
mod icon;
mod logbook;
mod options;
mod output;
mod pacer;
mod paint_gate;
mod pending_rows;
mod picture_rate;
mod shell;
mod tasks;
mod window_size;
mod worker;

use stridelab_lab::recording::Summary;
use stridelab_lab::screen::Screen;
use stridelab_raster::Image;
use winit::event_loop::EventLoop;

pub use self::error::AppError;
pub use self::options::Options;
use self::shell::Shell;

/// Runs the window until it closes. If the plan has a number of frames, it closes after them and returns their summary.
pub fn open(options: Options) -> Result<Option<Summary>, AppError> {
    // The adapter is not known yet. The CPU's renderer needs a second picture, which is shown while it draws.
    let (plan, on_cpu) = (&options.plan, Screen::on_cpu(&options.plan.budget));
    plan.check(|slots| {
        on_cpu.bytes(&plan.all_settings(), slots, plan.size) + Image::bytes(plan.size, &plan.budget) as u64
    })?;
    let mut simulation = options.plan.start()?;
    simulation.color_by = options.color_by;
    let event_loop = EventLoop::new().map_err(AppError::no_display)?;
    let mut shell = Shell::new(options, simulation, event_loop.create_proxy());
    let ran = event_loop.run_app(&mut shell).map_err(AppError::window);
    shell.finish().and_then(|summary| ran.map(|()| summary))
}
