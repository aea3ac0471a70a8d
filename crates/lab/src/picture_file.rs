//! A picture as a PNG file, and pictures as a looping GIF.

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

/// How coarsely a GIF's palette samples a picture, from 1 to 30.
const PALETTE_SPEED: i32 = 10;
/// A picture of every third frame makes 20 a second, which a GIF's hundredths of a second can say exactly.
pub const GIF_EVERY: u64 = 3;
/// The encoder holds a picture as RGBA, as indices, and compressed: at worst 12 bits each, in a vector that doubles.
pub const GIF_BYTES_PER_PIXEL: u64 = 4 + 1 + 3;

pub struct GifWriter<W: Write> {
    encoder: gif::Encoder<W>,
    sides: [u16; 2],
}

impl<W: Write> GifWriter<W> {
    pub fn start(out: W, size: Size) -> io::Result<Self> {
        let sides = [size.width, size.height].map(|side| side as u16);
        let mut encoder = gif::Encoder::new(out, sides[0], sides[1], &[]).map_err(io::Error::other)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(io::Error::other)?;
        Ok(Self { encoder, sides })
    }

    pub fn push(&mut self, rgb: impl Iterator<Item = [u8; 3]>, hundredths: u16) -> io::Result<()> {
        let mut pixels = Vec::from_iter(rgb.map(|[red, green, blue]| [red, green, blue, u8::MAX]));
        let frame = gif::Frame::from_rgba_speed(self.sides[0], self.sides[1], pixels.as_flattened_mut(), PALETTE_SPEED);
        self.encoder.write_frame(&gif::Frame { delay: hundredths, ..frame }).map_err(io::Error::other)
    }

    pub fn finish(self) -> io::Result<W> {
        self.encoder.into_inner().map_err(io::Error::other)
    }
}
