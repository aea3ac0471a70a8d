//! Drawing without a window, and reading the picture back.

use std::sync::mpsc::{Receiver, channel};

use stridelab_lab::screen::GpuRenderer;
use stridelab_measure::Machine;
use stridelab_memory::Budget;
use stridelab_raster::Image;
use stridelab_sim::cost::{Stage, Timer, Times};
use stridelab_sim::{Destination, Picture, Request, SimError, Sink, Size};

use super::pipeline::{begin_pass, texture};
use super::{Gpu, Resolver, ScenePass, Staging, Upload};

/// Staged, and again on the device, which may share main memory.
const BYTES_PER_SLOT: u64 = 2 * Staging::BYTES_PER_SLOT;
/// A pixel is held in linear light, resolved, and read back.
const BYTES_PER_PIXEL: u64 = 16 + 4 + 4;

/// A sink that waits for the GPU to draw each frame.
pub struct Offscreen {
    gpu: Gpu,
    staging: Staging,
    uploads: Receiver<Upload>,
    scene: ScenePass,
    resolver: Resolver,
    format: wgpu::TextureFormat,
}

impl Offscreen {
    pub fn new(gpu: &Gpu, budget: &Budget) -> Self {
        Self::with_format(gpu, wgpu::TextureFormat::Rgba8Unorm, budget)
    }

    /// Pictures are read through a target of `format`, which must be 8-bit RGBA.
    pub(super) fn with_format(gpu: &Gpu, format: wgpu::TextureFormat, budget: &Budget) -> Self {
        let ((staging, uploads), resolver) = (Staging::new(gpu, 1, budget), Resolver::new(gpu, format));
        Self { gpu: gpu.clone(), staging, uploads, scene: ScenePass::new(gpu), resolver, format }
    }
}

/// Runs a pass over a black target of `format`, which must be 8-bit RGBA, and reads the result into `image`.
pub fn read_pass(
    gpu: &Gpu,
    format: wgpu::TextureFormat,
    image: &mut Image,
    draw: impl FnOnce(&mut wgpu::RenderPass<'static>),
) -> Result<(), SimError> {
    let size = image.size();
    let target = texture(&gpu.device, size, format, wgpu::TextureUsages::COPY_SRC);
    let row_bytes = (4 * size.width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
    let buffer = gpu.buffer("pixels", row_bytes as usize * size.height as usize, usage);

    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let view = target.create_view(&Default::default());
    draw(&mut begin_pass(&mut encoder, &view, wgpu::Color::BLACK, None));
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
    image.set_rgb(texels.map(|&[red, green, blue, _]| [red, green, blue]));
    Ok(())
}

impl GpuRenderer for Offscreen {
    fn read(&self, image: &mut Image) -> Result<(), SimError> {
        let Some(picture) = self.scene.picture() else { return Ok(()) };
        read_pass(&self.gpu, self.format, image, |pass| self.resolver.draw(pass, &picture))
    }

    fn bytes(&self, slots: u64, size: Size) -> u64 {
        slots * BYTES_PER_SLOT + size.pixels() * BYTES_PER_PIXEL
    }

    fn machine(&self) -> Machine {
        self.gpu.machine()
    }
}

impl Sink for Offscreen {
    fn destination(&mut self, request: Request) -> Result<Destination<'_>, SimError> {
        self.gpu.check_size(request.size)?;
        self.staging.destination(request)
    }

    fn submit(&mut self, picture: Picture, times: &mut Times) -> Result<(), SimError> {
        let (view, (report, reported)) = (*picture.view, channel());
        self.staging.submit(picture, times)?;
        times.measure(Stage::Draw, || {
            self.scene.draw(self.uploads.try_recv().ok(), &view, move |time| _ = report.send(time));
            self.gpu.poll(true).and(self.gpu.take_shortage())
        })?;
        reported.try_iter().flatten().for_each(|time| times.add(Timer::GpuDraw, time));
        Ok(())
    }
}
