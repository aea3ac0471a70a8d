//! Pictures outside the window's own: choosing a renderer, checking it, and saving what it drew.

mod check;
mod screens;

use std::io::{self, Write};

pub use check::check_picture;
pub use screens::{ScreenError, open_screen, screen_if_named};
use stridelab_raster::Image;
use stridelab_report::figure::{Figure, Fonts};

pub fn write_png(image: &Image, out: &mut dyn Write) -> io::Result<()> {
    write_pixels([image.size().width, image.size().height], image.rgb(), out)
}

/// As a PNG.
pub fn write_slide(slide: &Figure, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(&slide.to_png(Fonts::WithSystem))
}

/// Row by row, so that it needs no second copy of the picture.
fn write_pixels(
    [width, height]: [u32; 2],
    mut pixels: impl Iterator<Item = [u8; 3]>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut encoder = png::Encoder::new(out, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
    let mut file = encoder.write_header()?;
    let (mut rows, mut row) = (file.stream_writer()?, Vec::new());
    for _ in 0..height {
        row.clear();
        row.extend(pixels.by_ref().take(width as usize));
        rows.write_all(row.as_flattened())?;
    }
    rows.finish()?;
    Ok(file.finish()?)
}
