//! The window's surface, kept fit to paint on through resizes and losses.

use wgpu::CurrentSurfaceTexture as Acquired;

use crate::AppError;
use crate::render::{Gpu, GpuError};

/// What wgpu paints on.
pub trait GpuWindow {
    fn create_surface(&self) -> Result<wgpu::Surface<'static>, wgpu::CreateSurfaceError>;
    fn before_present(&self) {}
}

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
fn can_configure(size: [u32; 2], max_side: u32) -> bool {
    size.iter().all(|side| (1..=max_side).contains(side))
}

pub struct Surface {
    window: Box<dyn GpuWindow>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    repair: Repair,
    pub gpu: Gpu,
}

impl Surface {
    pub fn new(gpu: Gpu, surface: wgpu::Surface<'static>, window: Box<dyn GpuWindow>) -> Result<Self, GpuError> {
        let mut config = surface.get_default_config(&gpu.adapter, 1, 1).ok_or(GpuError::NoAdapter)?;
        // egui blends best on a target that does no conversion.
        let plain = [wgpu::TextureFormat::Bgra8Unorm, wgpu::TextureFormat::Rgba8Unorm];
        let offered = surface.get_capabilities(&gpu.adapter).formats;
        config.format = offered.into_iter().find(|format| plain.contains(format)).unwrap_or(config.format);
        config.present_mode = wgpu::PresentMode::Fifo;
        Ok(Self { window, surface, config, repair: Repair::Configure, gpu })
    }

    pub fn format(&self) -> wgpu::TextureFormat {
        self.config.format
    }

    /// The texture to paint on, or `None` if this frame must be left out and tried again.
    pub fn acquire(&mut self, size: [u32; 2]) -> Result<Option<wgpu::SurfaceTexture>, AppError> {
        if !can_configure(size, self.gpu.device.limits().max_texture_dimension_2d) {
            return Ok(None);
        }
        if self.repair == Repair::Replace {
            self.surface = self.window.create_surface().map_err(AppError::paint)?;
        }
        if self.repair != Repair::None || [self.config.width, self.config.height] != size {
            [self.config.width, self.config.height] = size;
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
        self.window.before_present();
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
