//! The window's surface, and painting the scene and the panels onto it.

use std::sync::Arc;

use egui_wgpu::ScreenDescriptor;
use wgpu::CurrentSurfaceTexture as Acquired;
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

use super::AppError;
use crate::render::{Gpu, GpuError, Resolver, ScenePass, begin_pass};

pub struct Display {
    instance: wgpu::Instance,
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    is_configured: bool,
    pub gpu: Gpu,
    pub scene: ScenePass,
    resolver: Resolver,
    panels: egui_wgpu::Renderer,
}

impl Display {
    pub fn new(event_loop: &ActiveEventLoop, window: &Arc<Window>) -> Result<Self, AppError> {
        let handle = Box::new(event_loop.owned_display_handle());
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(handle));
        // Without any driver, there is no backend to make a surface with.
        let surface = instance.create_surface(window.clone()).map_err(|_| GpuError::NoAdapter)?;
        let gpu = Gpu::open(&instance, Some(&surface))?;
        let mut config = surface.get_default_config(&gpu.adapter, 1, 1).ok_or(GpuError::NoAdapter)?;
        // egui blends best on a target that does no conversion.
        let plain = [wgpu::TextureFormat::Bgra8Unorm, wgpu::TextureFormat::Rgba8Unorm];
        config.format = surface
            .get_capabilities(&gpu.adapter)
            .formats
            .into_iter()
            .find(|format| plain.contains(format))
            .unwrap_or(config.format);
        config.present_mode = wgpu::PresentMode::Fifo;
        Ok(Self {
            scene: ScenePass::new(&gpu),
            resolver: Resolver::new(&gpu, config.format),
            panels: egui_wgpu::Renderer::new(
                &gpu.device,
                config.format,
                egui_wgpu::RendererOptions { dithering: false, ..Default::default() },
            ),
            is_configured: false,
            window: window.clone(),
            instance,
            surface,
            config,
            gpu,
        })
    }

    /// The texture to paint on, or `None` if this frame must be left out and tried again.
    pub fn acquire(&mut self) -> Result<Option<wgpu::SurfaceTexture>, AppError> {
        let size = self.window.inner_size();
        if !(1..=self.gpu.device.limits().max_texture_dimension_2d).contains(&size.width.max(size.height))
            || size.width.min(size.height) == 0
        {
            return Ok(None);
        }
        if !self.is_configured || (self.config.width, self.config.height) != (size.width, size.height) {
            (self.config.width, self.config.height, self.is_configured) = (size.width, size.height, true);
            self.surface.configure(&self.gpu.device, &self.config);
            self.gpu.check()?;
        }
        let acquired = self.surface.get_current_texture();
        self.is_configured = !matches!(acquired, Acquired::Suboptimal(_) | Acquired::Outdated | Acquired::Lost);
        match acquired {
            Acquired::Success(texture) | Acquired::Suboptimal(texture) => return Ok(Some(texture)),
            Acquired::Lost => {
                self.surface = self.instance.create_surface(self.window.clone()).map_err(AppError::no_display)?
            }
            Acquired::Timeout | Acquired::Occluded | Acquired::Outdated | Acquired::Validation => self.gpu.check()?,
        }
        Ok(None)
    }

    /// Paints the scene's latest picture into `scene_pixels`, and the panels over it.
    pub fn paint(
        &mut self,
        target: wgpu::SurfaceTexture,
        scene_pixels: Option<egui::Rect>,
        context: &egui::Context,
        output: egui::FullOutput,
    ) {
        let Gpu { device, queue, .. } = &self.gpu;
        let egui::FullOutput { mut textures_delta, shapes, pixels_per_point, .. } = output;
        for (id, deltas) in textures_delta.set.drain() {
            deltas.iter().for_each(|delta| self.panels.update_texture(device, queue, id, delta));
        }
        let meshes = context.tessellate(shapes, pixels_per_point);
        let screen = ScreenDescriptor { size_in_pixels: [self.config.width, self.config.height], pixels_per_point };
        let mut encoder = device.create_command_encoder(&Default::default());
        let prepared = self.panels.update_buffers(device, queue, &mut encoder, &meshes, &screen);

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
        self.window.pre_present_notify();
        queue.present(target);
    }
}
