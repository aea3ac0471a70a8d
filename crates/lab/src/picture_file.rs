//! A picture as a PNG file.

use std::io::{self, Write};

use stridelab_raster::Image;
use stridelab_sim::Size;

/// Row by row, so that it needs no second copy of the picture.
pub fn write_png(image: &Image, out: &mut dyn Write) -> io::Result<()> {
    let (Size { width, height }, mut pixels) = (image.size(), image.rgb());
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
