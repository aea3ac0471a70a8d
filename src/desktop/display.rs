//! Chooses what paints the window: wgpu on a real adapter, and otherwise the CPU.
//!
//! A software adapter would take a tenth of a second of each core for one paint of the panels alone.

use std::sync::Arc;

use stridelab_window::AppError;
use stridelab_window::display::{Display, GpuWindow};
use stridelab_window::render::{Gpu, GpuError, Wanted};
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

/// A software adapter paints the window only if it is named and `starts_on_gpu`.
pub fn open(
    event_loop: &ActiveEventLoop,
    window: &Arc<Window>,
    adapter: Option<&str>,
    starts_on_gpu: bool,
) -> Result<Display, AppError> {
    let through_wgpu = || {
        let handle = Box::new(event_loop.owned_display_handle());
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(handle));
        let target = Target { instance, window: window.clone() };
        // Without any driver, there is no backend to make a surface with.
        let surface = target.create_surface().map_err(|_| GpuError::NoAdapter)?;
        let gpu = Gpu::open(&target.instance, Some(&surface), Wanted::Real.unless_named(adapter))?;
        if gpu.is_software() && !starts_on_gpu {
            return Ok(None);
        }
        gpu.note_passed_over();
        Display::on_gpu(gpu, surface, Box::new(target)).map(Some)
    };
    match through_wgpu() {
        Ok(Some(display)) => return Ok(display),
        Ok(None) => {}
        Err(error @ (GpuError::NoAdapter | GpuError::NoneWorks(_))) if adapter.is_none() => error.note_passed_over(),
        Err(error) => return Err(error.into()),
    }
    Ok(Display::on_cpu(super::canvas::open(window)?))
}

struct Target {
    instance: wgpu::Instance,
    window: Arc<Window>,
}

impl GpuWindow for Target {
    fn create_surface(&self) -> Result<wgpu::Surface<'static>, wgpu::CreateSurfaceError> {
        self.instance.create_surface(self.window.clone())
    }

    fn before_present(&self) {
        self.window.pre_present_notify();
    }
}
