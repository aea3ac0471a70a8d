//! The window's surface, kept fit to paint on through resizes and losses.

use std::sync::Arc;

use wgpu::CurrentSurfaceTexture as Acquired;
use winit::dpi::PhysicalSize;
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

use crate::app::AppError;
use crate::render::{Gpu, GpuError, Wanted};

/// What the surface needs before the next texture is asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Repair {
    None,
    Configure,
    /// A new surface, which then needs configuring too.
    Replace,
}

impl Repair {
    fn after(acquired: &Acquired) -> Self {
        match acquired {
            Acquired::Success(_) | Acquired::Timeout | Acquired::Occluded | Acquired::Validation => Self::None,
            Acquired::Suboptimal(_) | Acquired::Outdated => Self::Configure,
            Acquired::Lost => Self::Replace,
        }
    }
}

/// Configuring any other size is an error. Windows gives a minimised window no pixels.
fn can_configure(size: PhysicalSize<u32>, max_side: u32) -> bool {
    [size.width, size.height].iter().all(|side| (1..=max_side).contains(side))
}

pub struct Surface {
    instance: wgpu::Instance,
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    repair: Repair,
    pub gpu: Gpu,
}

impl Surface {
    pub fn new(event_loop: &ActiveEventLoop, window: &Arc<Window>, adapter: Wanted) -> Result<Self, GpuError> {
        let handle = Box::new(event_loop.owned_display_handle());
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(handle));
        // Without any driver, there is no backend to make a surface with.
        let surface = instance.create_surface(window.clone()).map_err(|_| GpuError::NoAdapter)?;
        let gpu = Gpu::open(&instance, Some(&surface), adapter)?;
        let mut config = surface.get_default_config(&gpu.adapter, 1, 1).ok_or(GpuError::NoAdapter)?;
        // egui blends best on a target that does no conversion.
        let plain = [wgpu::TextureFormat::Bgra8Unorm, wgpu::TextureFormat::Rgba8Unorm];
        let offered = surface.get_capabilities(&gpu.adapter).formats;
        config.format = offered.into_iter().find(|format| plain.contains(format)).unwrap_or(config.format);
        config.present_mode = wgpu::PresentMode::Fifo;
        Ok(Self { instance, window: window.clone(), surface, config, repair: Repair::Configure, gpu })
    }

    pub fn format(&self) -> wgpu::TextureFormat {
        self.config.format
    }

    /// The texture to paint on, or `None` if this frame must be left out and tried again.
    pub fn acquire(&mut self) -> Result<Option<wgpu::SurfaceTexture>, AppError> {
        let size = self.window.inner_size();
        if !can_configure(size, self.gpu.device.limits().max_texture_dimension_2d) {
            return Ok(None);
        }
        if self.repair == Repair::Replace {
            self.surface = self.instance.create_surface(self.window.clone()).map_err(AppError::paint)?;
        }
        if self.repair != Repair::None || (self.config.width, self.config.height) != size.into() {
            (self.config.width, self.config.height) = size.into();
            self.surface.configure(&self.gpu.device, &self.config);
            self.gpu.check()?;
        }
        let acquired = self.surface.get_current_texture();
        self.repair = Repair::after(&acquired);
        match acquired {
            Acquired::Success(texture) | Acquired::Suboptimal(texture) => Ok(Some(texture)),
            _ => Ok(self.gpu.check().map(|()| None)?),
        }
    }

    pub fn present(&self, texture: wgpu::SurfaceTexture) {
        self.window.pre_present_notify();
        self.gpu.queue.present(texture);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_failure_to_acquire_gets_the_repair_that_wgpu_prescribes() {
        let failures =
            [Acquired::Timeout, Acquired::Occluded, Acquired::Validation, Acquired::Outdated, Acquired::Lost];
        let repairs = [Repair::None, Repair::None, Repair::None, Repair::Configure, Repair::Replace];
        assert_eq!(failures.each_ref().map(Repair::after), repairs);
    }

    #[test]
    fn no_pixels_and_too_many_are_never_configured() {
        let sizes = [(0, 0), (0, 9), (9, 0), (8193, 9), (9, 8193), (1, 1), (8192, 8192)];
        assert_eq!(sizes.map(|size| can_configure(size.into(), 8192)), [false, false, false, false, false, true, true]);
    }
}
