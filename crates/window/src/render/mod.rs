//! Draws particles with wgpu. It knows no window.
//!
//! The simulation's thread fills a [`Staging`] buffer and passes it on as an [`Upload`]. A [`ScenePass`] copies that
//! to the GPU and blends the particles in linear light into a half-float picture, and a [`Resolver`] puts the picture
//! on an 8-bit target.

mod adapters;
mod draw_limit;
mod glow_pass;
mod gpu;
mod offscreen;
mod opening;
mod pipeline;
mod resolver;
mod scene_pass;
mod staging;
mod staging_path;
mod stopwatch;
#[cfg(test)]
mod tests;
mod unwind;

pub use adapters::{GpuError, PassedOver};
pub use draw_limit::DrawLimit;
pub use gpu::Gpu;
pub use offscreen::Offscreen;
#[cfg(test)]
pub use offscreen::read_pass;
pub use opening::Wanted;
pub use pipeline::begin_pass;
pub use resolver::{Resolver, Source};
pub use scene_pass::ScenePass;
pub use staging::{Staging, Upload};
pub use staging_path::StagingPath;
