//! Drawing without a window, and reading the picture back.

use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use stridelab_memory::Budget;
use stridelab_sim::{Destination, DrawRecord, Picture, SimError, Sink, Size};

use super::pipeline::{begin_pass, texture};
use super::{Gpu, GpuError, Resolver, ScenePass, Staging, Upload};

/// sRGB pixels, row by row from the top.
pub struct Image {
    pub size: Size,
    pub pixels: Vec<[u8; 3]>,
}

impl Image {
    pub fn to_png(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.size.width, self.size.height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
        let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(self.pixels.as_flattened()));
        written.expect("an image has as many pixels as its size says");
        bytes
    }
}

/// A sink that draws every particle of each frame that it is waited for.
pub struct Offscreen {
    gpu: Gpu,
    size: Size,
    pub staging: Staging,
    uploads: Receiver<Upload>,
    scene: ScenePass,
}

impl Offscreen {
    /// Staged, and again on the device, which may share main memory.
    pub const BYTES_PER_SLOT: u64 = 2 * (size_of::<DrawRecord>() + size_of::<u32>()) as u64;
    /// A pixel is held in linear light, resolved, read back, packed and encoded.
    pub const BYTES_PER_PIXEL: u64 = 8 + 4 + 4 + 3 + 3;

    pub fn new(gpu: &Gpu, size: Size, budget: &Budget) -> Result<Self, GpuError> {
        let most = gpu.device.limits().max_texture_dimension_2d;
        if size.width.max(size.height) > most {
            return Err(GpuError::TooLarge(most));
        }
        budget.whole().admit(size.pixels(), "pixels", |pixels| pixels * Self::BYTES_PER_PIXEL)?;
        let (staging, uploads) = Staging::new(gpu, 1, budget);
        Ok(Self { gpu: gpu.clone(), size, staging, uploads, scene: ScenePass::new(gpu) })
    }

    /// The latest picture through a target of `format`, which must be 8-bit RGBA. `None` if nothing was drawn.
    pub fn read(&self, format: wgpu::TextureFormat) -> Result<Option<Image>, SimError> {
        let Self { gpu, size, .. } = self;
        let Some(picture) = self.scene.picture() else { return Ok(None) };
        let target = texture(&gpu.device, *size, format, wgpu::TextureUsages::COPY_SRC);
        let row_bytes = (4 * size.width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let buffer = gpu.buffer("pixels", row_bytes as usize * size.height as usize, usage);

        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let view = target.create_view(&Default::default());
        Resolver::new(gpu, format).draw(&mut begin_pass(&mut encoder, &view, wgpu::Color::BLACK, None), picture);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row_bytes), ..Default::default() };
        encoder.copy_texture_to_buffer(
            target.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            target.size(),
        );
        encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., drop);
        gpu.queue.submit([encoder.finish()]);
        gpu.poll(true)?;

        let bytes = buffer.get_mapped_range(..).map_err(|error| SimError::Device(error.to_string()))?;
        let texels = bytes.chunks(row_bytes as usize).flat_map(|row| &row.as_chunks::<4>().0[..size.width as usize]);
        Ok(Some(Image { size: *size, pixels: texels.map(|&[red, green, blue, _]| [red, green, blue]).collect() }))
    }
}

impl stridelab_lab::run::Screen for Offscreen {}

impl Sink for Offscreen {
    fn destination(&mut self, slots: usize) -> Result<Destination<'_>, SimError> {
        self.staging.destination(slots)
    }

    fn limit(&self) -> usize {
        self.staging.limit()
    }

    fn submit(&mut self, picture: Picture) -> Result<(), SimError> {
        self.staging.submit(picture)
    }

    fn wait(&mut self) -> Result<Option<Duration>, SimError> {
        let (report, reported) = channel();
        if let Ok(upload) = self.uploads.try_recv() {
            let view = upload.view;
            self.scene.draw(Some(upload), &view, move |time| _ = report.send(time));
        }
        self.gpu.poll(true)?;
        Ok(reported.try_recv().ok().flatten())
    }
}
