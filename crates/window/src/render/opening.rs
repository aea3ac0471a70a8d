//! Opens the best adapter that can run our shaders.

use super::adapters::{Candidate, GpuError, choose};
use super::gpu::{Gpu, name_of};
use super::scene_pass::ScenePass;
use super::unwind::catch_quietly;

/// Which adapters may be opened.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    /// No software adapter.
    Real,
    Any,
    /// By a part of the name.
    Named(&'a str),
}

impl<'a> Wanted<'a> {
    /// The named adapter if there is a name, and otherwise `self`.
    pub fn unless_named(self, name: Option<&'a str>) -> Self {
        name.map_or(self, Self::Named)
    }
}

impl Gpu {
    pub fn headless(wanted: Wanted) -> Result<Self, GpuError> {
        Self::open(&wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env()), None, wanted)
    }

    pub fn open(instance: &wgpu::Instance, surface: Option<&wgpu::Surface>, wanted: Wanted) -> Result<Self, GpuError> {
        let power = wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let candidates = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()))
            .into_iter()
            .filter(|it| !matches!((wanted, it.get_info().device_type), (Wanted::Real, wgpu::DeviceType::Cpu)))
            .map(|it| Candidate { name: name_of(&it.get_info()), device_type: it.get_info().device_type, adapter: it });
        let name = if let Wanted::Named(name) = wanted { Some(name) } else { None };
        let (mut gpu, passed_over) = choose(candidates.collect(), name, power, |adapter| {
            if surface.is_some_and(|surface| !adapter.is_surface_supported(surface)) {
                return Err("it cannot draw into this window".into());
            }
            let gpu = catch_quietly(|| pollster::block_on(Self::on(adapter)))??;
            // A driver may open and then fail to compile the shaders.
            gpu.guard(|| drop(ScenePass::new(&gpu))).map_err(|error| error.to_string())?;
            Ok(gpu)
        })?;
        gpu.passed_over = passed_over;
        Ok(gpu)
    }
}
