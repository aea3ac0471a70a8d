//! Paints the window without a graphics adapter.
//!
//! The panels are kept as pixels, so most paints only copy the new picture under them and present that rectangle.

use std::ops::Range;

use stridelab_raster::Image;

use super::Panels;
use super::triangles::{Layer, over};
use crate::AppError;

/// No picture is larger.
const MAX_SIDE: u32 = 16_384;

/// A rectangle of pixels.
#[derive(Clone)]
pub struct Area {
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

/// Where the CPU's pixels are shown.
pub trait Canvas {
    /// Has `paint` fill a buffer of this size with `0x00RRGGBB`, and shows the area that it returns, which is not empty.
    ///
    /// `paint` is also told how many calls ago it filled that buffer, or 0 if the contents are unknown.
    fn present(&mut self, size: [usize; 2], paint: &mut dyn FnMut(&mut [u32], u8) -> Area) -> Result<(), AppError>;
}

pub struct CpuDisplay {
    canvas: Box<dyn Canvas>,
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
    pub fn new(canvas: Box<dyn Canvas>) -> Self {
        Self {
            canvas,
            size: [0; 2],
            panels: Layer::default(),
            presented: 0,
            columns: 0..0,
            rows: 0..0,
            covered: Vec::new(),
            picture: None,
        }
    }

    pub fn acquire(&mut self, size: [u32; 2]) -> bool {
        self.size = size.map(|side| side as usize);
        size.iter().all(|side| (1..=MAX_SIDE).contains(side))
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

    pub fn paint(&mut self, panels: Option<Panels>) -> Result<(), AppError> {
        panels.into_iter().for_each(|panels| self.take_panels(panels));
        // The window has been resized, and an event will ask for new panels.
        if self.panels.size != self.size {
            return Ok(());
        }
        let [width, height] = self.size;
        self.canvas.present(self.size, &mut |buffer, age| {
            let has_panels = (1..=self.presented).contains(&age);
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
            match has_panels && !self.columns.is_empty() && !self.rows.is_empty() {
                true => Area { columns: self.columns.clone(), rows: self.rows.clone() },
                false => Area { columns: 0..width, rows: 0..height },
            }
        })
    }
}
