//! Draws the ground and the particles into a picture of floats.
//!
//! A million faint particles would round away to nothing in eight bits, and blending must happen in linear light.
//! Half floats round away the faintest too, so they serve only where the adapter blends nothing wider.

use std::time::Duration;

use stridelab_raster::BACKGROUND;
use stridelab_scene::Blend;
use stridelab_sim::{DrawRecord, GroundLight, NEAR_METRES, OpacityScale, Size, Style, View};
use wgpu::BufferUsages;

use super::glow_pass::GlowPass;
use super::gpu::{PAGES, Pages, RESIDENT};
use super::pipeline::{Recipe, begin_pass, bind, texture, texture_layout};
use super::resolver::{Source, Texels};
use super::staging::Memory;
use super::stopwatch::Stopwatch;
use super::{Gpu, Upload};

/// A half float near 1 has steps of 2⁻¹¹, and a disc's edge adds much less than its alpha.
const LEAST_HALF_FLOAT_ALPHA: f32 = 1.0 / 128.0;

fn format_on(gpu: &Gpu) -> wgpu::TextureFormat {
    if gpu.blends_full_floats { wgpu::TextureFormat::Rgba32Float } else { wgpu::TextureFormat::Rgba16Float }
}

/// `View` in `shaders/view.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Uniforms {
    eye: [f32; 3],
    near: f32,
    right: [f32; 3],
    slope_x: f32,
    up: [f32; 3],
    slope_y: f32,
    forward: [f32; 3],
    widening: f32,
    half_size: [f32; 2],
    page_bits: u32,
    hiding: f32,
    opacity_base: u32,
    opacity_step: u32,
    least_alpha: f32,
    is_ground_lit: u32,
    sunlit_ground: glam::Vec4,
    shaded_ground: glam::Vec4,
}

/// The GPU's copy of an upload.
#[derive(Default)]
struct Resident {
    records: Vec<wgpu::Buffer>,
    order: Vec<wgpu::Buffer>,
    /// One for each page of the order.
    bindings: Vec<wgpu::BindGroup>,
    slots: usize,
    indices: usize,
    style: Style,
    /// In full sun and in full shadow, if the ground is lit.
    ground_colors: Option<[glam::Vec4; 2]>,
}

pub struct ScenePass {
    gpu: Gpu,
    grid: wgpu::RenderPipeline,
    particles: wgpu::RenderPipeline,
    uniforms: wgpu::Buffer,
    view_binding: wgpu::BindGroup,
    pages_layout: wgpu::BindGroupLayout,
    /// The squares of a [`GroundLight`].
    ground_map: wgpu::Texture,
    ground_binding: wgpu::BindGroup,
    /// Made when a picture first glows.
    glow: Option<GlowPass>,
    resident: Resident,
    picture: Option<(Size, wgpu::TextureView)>,
}

impl ScenePass {
    pub fn new(gpu: &Gpu) -> Self {
        let device = &gpu.device;
        let layout_of = |count: u32, visibility, ty| {
            let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
            let entry = |binding| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
            let entries: Vec<_> = (0..count).map(entry).collect();
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
        };
        let view_layout = layout_of(1, wgpu::ShaderStages::VERTEX_FRAGMENT, wgpu::BufferBindingType::Uniform);
        let pages_layout = layout_of(
            1 + PAGES as u32,
            wgpu::ShaderStages::VERTEX,
            wgpu::BufferBindingType::Storage { read_only: true },
        );
        let pipeline = |label, source: &str, bind_group_layouts: &[Option<&wgpu::BindGroupLayout>]| {
            let layout = device
                .create_pipeline_layout(&wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() });
            let target = wgpu::ColorTargetState {
                blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
                ..format_on(gpu).into()
            };
            let source = &[include_str!("../../shaders/view.wgsl"), source].concat();
            Recipe { label, source, layout: Some(&layout), target, constants: &[] }.build(device)
        };
        let uniforms = gpu.buffer("view", size_of::<Uniforms>(), BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        let (side, usage) =
            (GroundLight::SIDE as u32, wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST);
        let ground_map = texture(device, Size { width: side, height: side }, wgpu::TextureFormat::Rgba8Unorm, usage);
        let (ground_layout, ground_view) = (texture_layout(device), ground_map.create_view(&Default::default()));
        Self {
            gpu: gpu.clone(),
            grid: pipeline(
                "grid",
                include_str!("../../shaders/grid.wgsl"),
                &[Some(&view_layout), Some(&ground_layout)],
            ),
            particles: pipeline(
                "particles",
                include_str!("../../shaders/particles.wgsl"),
                &[Some(&view_layout), Some(&pages_layout)],
            ),
            view_binding: bind(device, &view_layout, [uniforms.as_entire_binding()]),
            uniforms,
            pages_layout,
            ground_map,
            ground_binding: bind(device, &ground_layout, [wgpu::BindingResource::TextureView(&ground_view)]),
            glow: None,
            resident: Resident::default(),
            picture: None,
        }
    }

    /// The latest picture, in linear light.
    pub fn picture(&self) -> Option<Source> {
        let texels = if self.resident.style.blend == Blend::Additive { Texels::Added } else { Texels::Blended };
        self.picture.as_ref().map(|(_, view)| Source { view: view.clone(), texels })
    }

    /// Draws `upload`, or else the latest one again, as seen from `view`.
    ///
    /// `report` gets the GPU's time for the drawing from a later poll, or `None` if the adapter cannot tell.
    pub fn draw(
        &mut self,
        upload: Option<Upload>,
        view: &View,
        report: impl FnOnce(Option<Duration>) + Send + 'static,
    ) {
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        if let Some(upload) = &upload {
            self.copy(upload, &mut encoder);
        }
        self.gpu.queue.write_buffer(&self.uniforms, 0, bytemuck::bytes_of(&self.uniforms_for(view)));
        self.picture.take_if(|(size, _)| *size != view.size);
        let (_, picture) = self.picture.get_or_insert_with(|| {
            let picture =
                texture(&self.gpu.device, view.size, format_on(&self.gpu), wgpu::TextureUsages::TEXTURE_BINDING);
            (view.size, picture.create_view(&Default::default()))
        });

        let (stopwatch, [r, g, b]) = (Stopwatch::new(&self.gpu), BACKGROUND.map(f64::from));
        let Style { grid, glow, .. } = self.resident.style;
        let timestamps = |begins, ends| stopwatch.as_ref().map(|stopwatch| stopwatch.timestamps(begins, ends));
        let mut pass =
            begin_pass(&mut encoder, picture, wgpu::Color { r, g, b, a: 1.0 }, timestamps(true, glow == 0.0));
        pass.set_bind_group(0, &self.view_binding, &[]);
        if grid {
            pass.set_bind_group(1, &self.ground_binding, &[]);
            pass.set_pipeline(&self.grid);
            pass.draw(0..6, 0..1);
        }
        pass.set_pipeline(&self.particles);
        let (indices, page_len) = (self.resident.indices, self.gpu.page_records);
        for (binding, first) in self.resident.bindings.iter().zip((0..indices).step_by(page_len)) {
            pass.set_bind_group(1, binding, &[]);
            pass.draw(0..3 * page_len.min(indices - first) as u32, 0..1);
        }
        drop(pass);
        if glow > 0.0 {
            let glow_pass = self.glow.get_or_insert_with(|| GlowPass::new(&self.gpu.device, format_on(&self.gpu)));
            glow_pass.add_to(&mut encoder, picture, glow, timestamps(false, true));
        }

        match stopwatch {
            Some(stopwatch) => stopwatch.read(&self.gpu, &mut encoder, report),
            None => report(None),
        }
        self.gpu.queue.submit([encoder.finish()]);
    }

    fn uniforms_for(&self, view: &View) -> Uniforms {
        let View { eye, right, up, forward, slopes: [slope_x, slope_y], size, .. } = *view;
        let half_size = [size.width as f32 / 2.0, size.height as f32 / 2.0];
        let (Style { widening, opacities, blend, .. }, page_bits) =
            (self.resident.style, self.gpu.page_records.ilog2());
        let [sunlit_ground, shaded_ground] = self.resident.ground_colors.unwrap_or_default();
        let (opacity_base, opacity_step) = match opacities {
            OpacityScale::Linear => (0, 0),
            OpacityScale::Logarithmic { base, step } => (base, step),
        };
        Uniforms {
            eye,
            near: NEAR_METRES,
            right,
            slope_x,
            up,
            slope_y,
            forward,
            widening,
            half_size,
            page_bits,
            hiding: if blend == Blend::Additive { 0.0 } else { 1.0 },
            opacity_base,
            opacity_step,
            least_alpha: if self.gpu.blends_full_floats { 0.0 } else { LEAST_HALF_FLOAT_ALPHA },
            is_ground_lit: self.resident.ground_colors.is_some().into(),
            sunlit_ground,
            shaded_ground,
        }
    }

    fn copy(&mut self, upload: &Upload, encoder: &mut wgpu::CommandEncoder) {
        let staged = upload.buffers();
        if !(upload.slots..=4 * staged.slots).contains(&self.resident.slots) {
            self.resident = Resident::default();
            let Ok(pages) = self.gpu.pages(staged.slots, RESIDENT) else { return self.gpu.note_shortage(staged.slots) };
            self.resident = self.bind_pages(pages, staged.slots);
        }
        let page_len = self.gpu.page_records;
        let mut copy = |from: &[wgpu::Buffer], to: &[wgpu::Buffer], len: usize, element_bytes: usize| {
            for ((from, to), first) in from.iter().zip(to).zip((0..len).step_by(page_len)) {
                encoder.copy_buffer_to_buffer(from, 0, to, 0, (page_len.min(len - first) * element_bytes) as u64);
            }
        };
        let write = |bytes: &[u8], to: &[wgpu::Buffer], element_bytes: usize| {
            let pages = bytes.chunks(page_len * element_bytes).zip(to);
            pages.for_each(|(bytes, to)| self.gpu.queue.write_buffer(to, 0, bytes));
        };
        match &staged.memory {
            Memory::Mapped { records, order, .. } => {
                copy(records, &self.resident.records, upload.slots, size_of::<DrawRecord>());
                copy(order, &self.resident.order, upload.indices, size_of::<u32>());
            }
            Memory::Cpu { records, order } => {
                write(bytemuck::cast_slice(&records[..upload.slots]), &self.resident.records, size_of::<DrawRecord>());
                write(bytemuck::cast_slice(&order[..upload.indices]), &self.resident.order, size_of::<u32>());
            }
        }
        (self.resident.indices, self.resident.style) = (upload.indices, upload.style);
        self.resident.ground_colors = upload.ground_light.as_ref().map(|GroundLight { sunlit, shaded, squares }| {
            let layout =
                wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * GroundLight::SIDE as u32), ..Default::default() };
            self.gpu.queue.write_texture(
                self.ground_map.as_image_copy(),
                bytemuck::cast_slice(squares),
                layout,
                self.ground_map.size(),
            );
            [sunlit, shaded].map(|&color| glam::Vec3::from(color).extend(0.0))
        });
    }

    fn bind_pages(&self, Pages { records, order }: Pages, slots: usize) -> Resident {
        // Bindings that no index reaches repeat the pages that exist.
        let binding = |order| {
            let buffers = std::iter::once(order).chain(records.iter().cycle().take(PAGES));
            bind(&self.gpu.device, &self.pages_layout, buffers.map(wgpu::Buffer::as_entire_binding))
        };
        Resident { bindings: order.iter().map(binding).collect(), records, order, slots, ..Resident::default() }
    }
}
