//! The ways in which the CPU's pixels reach a desktop's window.

#[cfg(target_os = "linux")]
mod x11;

use std::num::NonZeroU32;
use std::sync::Arc;

use stridelab_window::AppError;
use stridelab_window::display::{Area, Canvas};
use winit::window::Window;

pub fn open(window: &Arc<Window>) -> Result<Box<dyn Canvas>, AppError> {
    let shared = || {
        let context = softbuffer::Context::new(window.clone()).map_err(AppError::paint)?;
        let surface = softbuffer::Surface::new(&context, window.clone()).map_err(AppError::paint)?;
        Ok(Box::new(Shared(surface)) as Box<dyn Canvas>)
    };
    #[cfg(target_os = "linux")]
    if let Some(id) = x11::id_of(window) {
        // softbuffer knows only 8 bits a channel, and without shared memory it sends the whole window in one request.
        let shared = x11::shares_memory().then(shared).and_then(Result::ok);
        return shared.map_or_else(|| Ok(Box::new(x11::Wire::new(id).map_err(AppError::paint)?) as _), Ok);
    }
    shared()
}

/// Memory that the window system reads.
struct Shared(softbuffer::Surface<Arc<Window>, Arc<Window>>);

impl Canvas for Shared {
    fn present(&mut self, size: [usize; 2], paint: &mut dyn FnMut(&mut [u32], u8) -> Area) -> Result<(), AppError> {
        let nonzero = |side: usize| NonZeroU32::new(side as u32).unwrap_or(NonZeroU32::MIN);
        let window = self.0.window().clone();
        self.0.resize(nonzero(size[0]), nonzero(size[1])).map_err(AppError::paint)?;
        let mut buffer = self.0.buffer_mut().map_err(AppError::paint)?;
        let age = buffer.age();
        let Area { columns, rows } = paint(&mut buffer, age);
        let (x, y, width, height) =
            (columns.start as u32, rows.start as u32, nonzero(columns.len()), nonzero(rows.len()));
        window.pre_present_notify();
        buffer.present_with_damage(&[softbuffer::Rect { x, y, width, height }]).map_err(AppError::paint)?;
        // This waits for an X server to finish its copy, which would otherwise share the cores with the next frame.
        if age == 1 { self.0.buffer_mut().map(drop).map_err(AppError::paint) } else { Ok(()) }
    }
}
