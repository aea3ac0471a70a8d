//! Paints the scene and the panels onto the window's surface.

use egui_wgpu::{RendererOptions, ScreenDescriptor};
use stridelab_sim::SimError;

use super::surface::Surface;
use crate::render::{Gpu, Resolver, ScenePass, begin_pass};

pub struct Display {
    pub surface: Surface,
    pub scene: ScenePass,
    resolver: Resolver,
    panels: egui_wgpu::Renderer,
}

impl Display {
    pub fn new(surface: Surface) -> Self {
        let (gpu, format) = (&surface.gpu, surface.format());
        let options = RendererOptions { dithering: false, ..Default::default() };
        let panels = egui_wgpu::Renderer::new(&gpu.device, format, options);
        Self { scene: ScenePass::new(gpu), resolver: Resolver::new(gpu, format), panels, surface }
    }

    pub fn gpu(&self) -> &Gpu {
        &self.surface.gpu
    }

    /// Paints the scene's latest picture into `scene_pixels`, and the panels over it.
    pub fn paint(
        &mut self,
        target: wgpu::SurfaceTexture,
        scene_pixels: Option<egui::Rect>,
        context: &egui::Context,
        output: egui::FullOutput,
    ) -> Result<(), SimError> {
        let gpu @ Gpu { device, queue, .. } = &self.surface.gpu;
        let egui::FullOutput { mut textures_delta, shapes, pixels_per_point, .. } = output;
        for (id, deltas) in textures_delta.set.drain() {
            deltas.iter().for_each(|delta| self.panels.update_texture(device, queue, id, delta));
        }
        let meshes = context.tessellate(shapes, pixels_per_point);
        let size_in_pixels = [target.texture.width(), target.texture.height()];
        let screen = ScreenDescriptor { size_in_pixels, pixels_per_point };
        let mut encoder = device.create_command_encoder(&Default::default());
        let prepared = gpu.guard(|| self.panels.update_buffers(device, queue, &mut encoder, &meshes, &screen))?;

        let mut pass =
            begin_pass(&mut encoder, &target.texture.create_view(&Default::default()), wgpu::Color::BLACK, None);
        if let Some((area, picture)) = scene_pixels.zip(self.scene.picture()) {
            pass.set_viewport(area.left(), area.top(), area.width(), area.height(), 0.0, 1.0);
            self.resolver.draw(&mut pass, picture);
        }
        self.panels.render(&mut pass, &meshes, &screen);
        drop(pass);
        queue.submit(prepared.into_iter().chain([encoder.finish()]));
        textures_delta.free.drain().for_each(|id| self.panels.free_texture(&id));
        self.surface.present(target);
        gpu.check()
    }
}
