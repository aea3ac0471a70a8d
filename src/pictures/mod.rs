//! Pictures outside the window's own: choosing a renderer, checking it, and saving what it drew.

mod check;
mod screens;

use std::io::{self, Write};

pub use check::check_picture;
pub use screens::{ScreenError, open_screen, screen_if_named};
use stridelab_raster::Image;

/// Row by row, so that it needs no second copy of the picture.
pub fn write_png(image: &Image, out: &mut dyn Write) -> io::Result<()> {
    let mut encoder = png::Encoder::new(out, image.size().width, image.size().height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    let mut file = encoder.write_header()?;
    let (mut rows, mut pixels, mut row) = (file.stream_writer()?, image.rgb(), Vec::new());
    for _ in 0..image.size().height {
        row.clear();
        row.extend(pixels.by_ref().take(image.size().width as usize));
        rows.write_all(row.as_flattened())?;
    }
    rows.finish()?;
    Ok(file.finish()?)
}
