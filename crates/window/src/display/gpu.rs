//! Paints the picture and the panels through wgpu.

use std::time::Duration;

use egui_wgpu::{RendererOptions, ScreenDescriptor};
use stridelab_raster::Image;
use stridelab_sim::{SimError, View};

use super::Panels;
use super::surface::Surface;
use crate::AppError;
use crate::render::{Gpu, Resolver, ScenePass, Source, Upload, begin_pass};

pub struct GpuDisplay {
    /// It comes first, so that it is dropped before its surface.
    target: Option<wgpu::SurfaceTexture>,
    surface: Surface,
    scene: ScenePass,
    /// The latest picture, if the CPU drew it.
    from_cpu: Option<Source>,
    resolver: Resolver,
    panels: egui_wgpu::Renderer,
}

impl GpuDisplay {
    pub(super) fn new(surface: Surface) -> Self {
        let (gpu, format) = (&surface.gpu, surface.format());
        let options = RendererOptions { dithering: false, ..Default::default() };
        let panels = egui_wgpu::Renderer::new(&gpu.device, format, options);
        let (scene, resolver) = (ScenePass::new(gpu), Resolver::new(gpu, format));
        Self { target: None, scene, from_cpu: None, resolver, panels, surface }
    }

    pub(super) fn gpu(&self) -> &Gpu {
        &self.surface.gpu
    }

    pub(super) fn acquire(&mut self, size: [u32; 2]) -> Result<bool, AppError> {
        self.target = self.surface.acquire(size)?;
        Ok(self.target.is_some())
    }

    pub(super) fn show(&mut self, image: &Image) {
        self.from_cpu = Some(Source::upload(&self.surface.gpu, image, self.from_cpu.take()));
    }

    /// As [`ScenePass::draw`] does. A picture from the CPU stays until there is an upload.
    pub fn draw(
        &mut self,
        upload: Option<Upload>,
        view: &View,
        report: impl FnOnce(Option<Duration>) + Send + 'static,
    ) {
        self.from_cpu.take_if(|_| upload.is_some());
        if self.from_cpu.is_none() {
            self.scene.draw(upload, view, report);
        }
    }

    pub(super) fn paint(&mut self, panels: Panels) -> Result<(), SimError> {
        let gpu @ Gpu { device, queue, .. } = &self.surface.gpu;
        let Panels { meshes, mut textures, pixels_per_point, scene } = panels;
        for (id, deltas) in textures.set.drain() {
            deltas.iter().for_each(|delta| self.panels.update_texture(device, queue, id, delta));
        }
        let (target, freed) = (self.target.take().expect("one was acquired"), std::mem::take(&mut textures.free));
        let size_in_pixels = [target.texture.width(), target.texture.height()];
        let screen = ScreenDescriptor { size_in_pixels, pixels_per_point };
        let mut encoder = device.create_command_encoder(&Default::default());
        let prepared = gpu.guard(|| self.panels.update_buffers(device, queue, &mut encoder, &meshes, &screen))?;

        let mut pass =
            begin_pass(&mut encoder, &target.texture.create_view(&Default::default()), wgpu::Color::BLACK, None);
        if let Some((area, picture)) = scene.zip(self.from_cpu.clone().or(self.scene.picture())) {
            pass.set_viewport(area.left(), area.top(), area.width(), area.height(), 0.0, 1.0);
            self.resolver.draw(&mut pass, &picture);
        }
        self.panels.render(&mut pass, &meshes, &screen);
        drop(pass);
        queue.submit(prepared.into_iter().chain([encoder.finish()]));
        freed.iter().for_each(|id| self.panels.free_texture(id));
        self.surface.present(target);
        gpu.check()
    }
}
