//! Adds the glow to a picture of floats, by the steps of `shaders/glow.wgsl`.

use stridelab_raster::glow::Pyramid;
use stridelab_scene::MAX_GLOW;
use stridelab_sim::Size;
use wgpu::{BlendFactor, LoadOp, RenderPipeline, TextureFormat, TextureView};

use super::pipeline::{Recipe, begin_pass_with, bind, texture, texture_layout};

const LEVEL_FORMAT: TextureFormat = TextureFormat::Rgba16Float;

/// The values of the shader's `STEP`.
#[derive(Clone, Copy)]
enum Step {
    Gather,
    Halve,
    Stretch,
}

pub struct GlowPass {
    device: wgpu::Device,
    layout: wgpu::BindGroupLayout,
    gather: RenderPipeline,
    halve: RenderPipeline,
    stretch_to_level: RenderPipeline,
    stretch_to_picture: RenderPipeline,
    /// For a picture of this size.
    levels: Option<(Size, Vec<TextureView>)>,
}

impl GlowPass {
    pub fn new(device: &wgpu::Device, picture_format: TextureFormat) -> Self {
        let layout = texture_layout(device);
        let bind_group_layouts = &[Some(&layout)];
        let pipeline_layout =
            device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() });
        // Every step adds its result, times a weight, to its target.
        let adding = wgpu::BlendComponent {
            src_factor: BlendFactor::Constant,
            dst_factor: BlendFactor::One,
            ..Default::default()
        };
        let pipeline = |step: Step, format: TextureFormat| {
            let target = wgpu::ColorTargetState {
                blend: Some(wgpu::BlendState { color: adding, alpha: adding }),
                ..format.into()
            };
            let (source, constants) =
                (include_str!("../../shaders/glow.wgsl"), &[("STEP", f64::from(step as u8)), ("MAX_GLOW", MAX_GLOW)]);
            Recipe { label: "glow", source, layout: Some(&pipeline_layout), target, constants }.build(device)
        };
        Self {
            device: device.clone(),
            gather: pipeline(Step::Gather, LEVEL_FORMAT),
            halve: pipeline(Step::Halve, LEVEL_FORMAT),
            stretch_to_level: pipeline(Step::Stretch, LEVEL_FORMAT),
            stretch_to_picture: pipeline(Step::Stretch, picture_format),
            layout,
            levels: None,
        }
    }

    /// `timestamps` go to its last pass.
    pub fn add_to(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        picture: &TextureView,
        glow: f32,
        mut timestamps: Option<wgpu::RenderPassTimestampWrites>,
    ) {
        let size = Size { width: picture.texture().width(), height: picture.texture().height() };
        let pyramid = Pyramid::new(size);
        self.levels.take_if(|(made_for, _)| *made_for != size);
        let (_, levels) = self.levels.get_or_insert_with(|| {
            let level = |&size| texture(&self.device, size, LEVEL_FORMAT, wgpu::TextureUsages::TEXTURE_BINDING);
            (size, pyramid.levels.iter().map(|size| level(size).create_view(&Default::default())).collect())
        });
        let mut run = |pipeline, source, target: &TextureView, load, factor: u32, weight: f64| {
            let mut pass = begin_pass_with(encoder, target, load, timestamps.take_if(|_| target == picture));
            pass.set_pipeline(pipeline);
            pass.set_bind_group(
                0,
                &bind(&self.device, &self.layout, [wgpu::BindingResource::TextureView(source)]),
                &[],
            );
            pass.set_blend_constant(wgpu::Color { r: weight, g: weight, b: weight, a: 0.0 });
            pass.draw(3 * factor..3 * factor + 3, 0..1);
        };
        let clear = LoadOp::Clear(wgpu::Color::TRANSPARENT);
        run(&self.gather, picture, &levels[0], clear, pyramid.block, 1.0);
        for [finer, coarser] in levels.array_windows() {
            run(&self.halve, finer, coarser, clear, 2, 1.0);
        }
        for [finer, coarser] in levels[1..].array_windows().rev() {
            run(&self.stretch_to_level, coarser, finer, LoadOp::Load, 2, 1.0);
        }
        run(&self.stretch_to_level, &levels[1], &levels[0], clear, 2, f64::from(pyramid.weight(glow)) / MAX_GLOW);
        run(&self.stretch_to_picture, &levels[0], picture, LoadOp::Load, pyramid.block, 1.0);
    }
}
