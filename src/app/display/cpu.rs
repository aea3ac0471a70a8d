//! Paints the window without a graphics adapter.
//!
//! The panels are kept as pixels, so most paints only copy the new picture under them and present that rectangle.

use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::Arc;

use softbuffer::SoftBufferError;
use stridelab_raster::Image;
use winit::window::Window;

use super::Panels;
use super::triangles::{Layer, over};
use crate::app::AppError;

/// No picture is larger.
const MAX_SIDE: u32 = 16_384;

pub struct CpuDisplay {
    window: Arc<Window>,
    surface: softbuffer::Surface<Arc<Window>, Arc<Window>>,
    size: [usize; 2],
    panels: Layer,
    /// How many times these panels have been presented. A buffer that is no older holds them already.
    presented: u8,
    /// The scene's area.
    columns: Range<usize>,
    rows: Range<usize>,
    /// For each of those rows, the part that captions and cards cover, counted from the area's left.
    covered: Vec<Range<usize>>,
    pub picture: Option<Image>,
}

impl CpuDisplay {
    pub fn new(window: &Arc<Window>) -> Result<Self, AppError> {
        let surface = softbuffer::Context::new(window.clone())
            .and_then(|context| softbuffer::Surface::new(&context, window.clone()))
            .map_err(AppError::no_display)?;
        Ok(Self {
            window: window.clone(),
            surface,
            size: [0; 2],
            panels: Layer::default(),
            presented: 0,
            columns: 0..0,
            rows: 0..0,
            covered: Vec::new(),
            picture: None,
        })
    }

    pub fn acquire(&mut self) -> Result<bool, AppError> {
        let size = self.window.inner_size();
        let sides = [size.width, size.height].map(|side| NonZeroU32::new(side).filter(|side| side.get() <= MAX_SIDE));
        let [Some(width), Some(height)] = sides else { return Ok(false) };
        self.surface.resize(width, height).map_err(AppError::no_display)?;
        self.size = [width, height].map(|side| side.get() as usize);
        Ok(true)
    }

    fn take_panels(&mut self, mut panels: Panels) {
        let [width, height] = self.size;
        self.panels.paint(self.size, &panels.meshes, &mut panels.textures, panels.pixels_per_point);
        let area = panels.scene.unwrap_or(egui::Rect::ZERO);
        self.columns = width.min(area.left() as usize)..width.min(area.right() as usize);
        self.rows = height.min(area.top() as usize)..height.min(area.bottom() as usize);
        let covered = |row: usize| {
            // Groups of pixels are tested with vector instructions.
            let groups = self.panels.pixels[row * width..][self.columns.clone()].chunks(16);
            let is_covered = |group: &[u32]| group.iter().fold(0, |all, pixel| all | pixel) != 0;
            let Some(first) = groups.clone().position(is_covered) else { return 0..0 };
            16 * first..16 * (groups.clone().rposition(is_covered).unwrap_or(first) + 1)
        };
        (self.covered, self.presented) = (self.rows.clone().map(covered).collect(), 0);
    }

    pub fn paint(&mut self, panels: Option<Panels>) -> Result<(), SoftBufferError> {
        panels.into_iter().for_each(|panels| self.take_panels(panels));
        // The window has been resized, and an event will ask for new panels.
        if self.panels.size != self.size {
            return Ok(());
        }
        let (mut buffer, width) = (self.surface.buffer_mut()?, self.size[0]);
        let is_only_buffer = buffer.age() == 1;
        let has_panels = (1..=self.presented).contains(&buffer.age());
        if !has_panels {
            buffer.iter_mut().zip(&self.panels.pixels).for_each(|(pixel, panel)| *pixel = panel & 0xff_ffff);
        }
        if let Some(picture) = &self.picture {
            // Just after a resize, the picture still has the earlier size.
            let lines = picture.pixels().chunks(picture.size().width as usize);
            for ((row, covered), line) in self.rows.clone().zip(&self.covered).zip(lines) {
                let (start, len) = (row * width + self.columns.start, line.len().min(self.columns.len()));
                buffer[start..start + len].copy_from_slice(&line[..len]);
                let covered = start + covered.start.min(len)..start + covered.end.min(len);
                for (pixel, &panel) in buffer[covered.clone()].iter_mut().zip(&self.panels.pixels[covered]) {
                    *pixel = over(panel, *pixel) & 0xff_ffff;
                }
            }
        }

        self.presented = self.presented.saturating_add(1);
        self.window.pre_present_notify();
        match [&self.columns, &self.rows].map(|range| NonZeroU32::new(range.len() as u32)) {
            [Some(width), Some(height)] if has_panels => {
                let (x, y) = (self.columns.start as u32, self.rows.start as u32);
                buffer.present_with_damage(&[softbuffer::Rect { x, y, width, height }])
            }
            _ => buffer.present(),
        }?;
        // This waits for an X server to finish its copy, which would otherwise share the cores with the next frame.
        if is_only_buffer { self.surface.buffer_mut().map(drop) } else { Ok(()) }
    }
}
