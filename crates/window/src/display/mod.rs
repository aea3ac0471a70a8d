//! Puts the picture and the panels on the window: through wgpu on a real adapter, and otherwise by the CPU.
//!
//! A software adapter would take a tenth of a second of each core for one paint of the panels alone.

mod cpu;
mod gpu;
mod panels;
mod surface;
mod triangles;

use std::sync::Arc;

use stridelab_raster::Image;
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

use self::cpu::CpuDisplay;
pub use self::cpu::{Area, Canvas};
pub use self::gpu::GpuDisplay;
pub use self::panels::Panels;
use self::surface::Surface;
use super::AppError;
use crate::render::{Gpu, GpuError, Wanted};

pub enum Display {
    Gpu(Box<GpuDisplay>),
    Cpu(Box<CpuDisplay>),
}

impl Display {
    /// A software adapter paints the window only if it is named and `starts_on_gpu`.
    pub fn open(
        event_loop: &ActiveEventLoop,
        window: &Arc<Window>,
        adapter: Option<&str>,
        starts_on_gpu: bool,
    ) -> Result<Self, AppError> {
        match Surface::new(event_loop, window, Wanted::Real.unless_named(adapter)) {
            Ok(surface) if starts_on_gpu || !surface.gpu.is_software() => {
                surface.gpu.note_passed_over();
                return Ok(Self::Gpu(Box::new(GpuDisplay::new(surface))));
            }
            Ok(surface) => drop(surface),
            Err(error @ (GpuError::NoAdapter | GpuError::NoneWorks(_))) if adapter.is_none() => {
                error.note_passed_over()
            }
            Err(error) => return Err(error.into()),
        }
        Ok(Self::Cpu(Box::new(CpuDisplay::new(super::canvas::open(window)?))))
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
            Self::Gpu(display) => display.acquire(),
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
