//! A finished picture.

use stridelab_memory::{Budget, Buffer, MemoryError};
use stridelab_sim::Size;

/// sRGB pixels as `0x00RRGGBB`, row by row from the top.
pub struct Image {
    size: Size,
    pixels: Buffer<u32>,
}

impl Image {
    /// A black picture.
    pub fn new(size: Size, budget: &Budget) -> Result<Self, MemoryError> {
        let mut pixels = Buffer::new(size.pixels() as usize, budget);
        pixels.grow(size.pixels() as usize).map(|()| Self { size, pixels })
    }

    /// What a picture of this size takes from `budget`.
    pub fn bytes(size: Size, budget: &Budget) -> usize {
        Buffer::<u32>::peak_bytes(size.pixels() as usize, size.pixels() as usize, budget)
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn pixels(&self) -> &[u32] {
        &self.pixels[..self.size.pixels() as usize]
    }

    pub fn pixels_mut(&mut self) -> &mut [u32] {
        &mut self.pixels[..self.size.pixels() as usize]
    }

    /// Each pixel's red, green and blue.
    pub fn rgb(&self) -> impl Iterator<Item = [u8; 3]> + '_ {
        self.pixels().iter().map(|pixel| pixel.to_be_bytes()).map(|[_, rgb @ ..]| rgb)
    }

    /// Sets the pixels in order from their red, green and blue.
    pub fn set_rgb(&mut self, colors: impl IntoIterator<Item = [u8; 3]>) {
        for (pixel, [red, green, blue]) in self.pixels_mut().iter_mut().zip(colors) {
            *pixel = u32::from_be_bytes([0, red, green, blue]);
        }
    }
}
