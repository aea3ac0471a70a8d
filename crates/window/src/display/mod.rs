//! Puts the picture and the panels on the window, through wgpu or by the CPU.

mod cpu;
mod gpu;
mod panels;
mod surface;
mod triangles;

use stridelab_raster::Image;

use self::cpu::CpuDisplay;
pub use self::cpu::{Area, Canvas};
pub use self::gpu::GpuDisplay;
pub use self::panels::Panels;
pub use self::surface::GpuWindow;
use self::surface::Surface;
use crate::AppError;
use crate::render::{Gpu, GpuError};

/// egui's font atlas needs no more.
const CPU_TEXTURE_SIDE: u32 = 8192;

pub enum Display {
    Gpu(Box<GpuDisplay>),
    Cpu(Box<CpuDisplay>),
}

impl Display {
    /// `surface` is one that `window` has made.
    pub fn on_gpu(gpu: Gpu, surface: wgpu::Surface<'static>, window: Box<dyn GpuWindow>) -> Result<Self, GpuError> {
        Ok(Self::Gpu(Box::new(GpuDisplay::new(Surface::new(gpu, surface, window)?))))
    }

    pub fn on_cpu(canvas: Box<dyn Canvas>) -> Self {
        Self::Cpu(Box::new(CpuDisplay::new(canvas)))
    }

    pub fn max_texture_side(&self) -> usize {
        self.gpu().map_or(CPU_TEXTURE_SIDE, |gpu| gpu.device.limits().max_texture_dimension_2d) as usize
    }

    pub fn gpu(&self) -> Option<&Gpu> {
        match self {
            Self::Gpu(display) => Some(display.gpu()),
            Self::Cpu(_) => None,
        }
    }

    /// Whether there is something to paint on. If not, the paint must be tried again later.
    pub fn acquire(&mut self, size: [u32; 2]) -> Result<bool, AppError> {
        match self {
            Self::Gpu(display) => display.acquire(size),
            Self::Cpu(display) => Ok(display.acquire(size)),
        }
    }

    /// Shows `image` from now on. Returns an image that it no longer needs.
    pub fn show(&mut self, image: Image) -> Option<Image> {
        match self {
            Self::Gpu(display) => {
                display.show(&image);
                Some(image)
            }
            Self::Cpu(display) => display.picture.replace(image),
        }
    }

    /// Follows [`Self::acquire`]. Only the CPU's display keeps its panels, so only it can paint without new ones.
    pub fn paint(&mut self, panels: Option<Panels>) -> Result<(), AppError> {
        match self {
            Self::Gpu(display) => Ok(panels.map_or(Ok(()), |panels| display.paint(panels))?),
            Self::Cpu(display) => display.paint(panels),
        }
    }
}
