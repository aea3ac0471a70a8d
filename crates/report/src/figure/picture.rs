//! Pixels in a figure.

use base64::Engine;
use resvg::tiny_skia::{IntSize, Pixmap};

#[derive(Debug, PartialEq)]
pub struct Picture(pub(super) Pixmap);

impl Picture {
    /// `rgb` is sRGB, row by row from the top. `None` unless it has that many pixels, and at least one.
    pub fn new(width: u32, height: u32, rgb: impl Iterator<Item = [u8; 3]>) -> Option<Self> {
        let rgba = rgb.flat_map(|[red, green, blue]| [red, green, blue, u8::MAX]);
        Pixmap::from_vec(rgba.collect(), IntSize::from_wh(width, height)?).map(Self)
    }

    pub fn size(&self) -> [usize; 2] {
        [self.0.width(), self.0.height()].map(|side| side as usize)
    }

    pub fn rgba(&self) -> &[u8] {
        self.0.data()
    }

    pub(super) fn to_data_url(&self) -> String {
        let png = self.0.encode_png().expect("memory takes every write");
        format!("data:image/png;base64,{}", base64::prelude::BASE64_STANDARD.encode(png))
    }
}
