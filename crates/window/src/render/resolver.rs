//! Puts a picture on an 8-bit target, with the same sRGB bytes whether or not the target's format encodes them.

use stridelab_raster::Image;
use strum::VariantArray;

use super::Gpu;
use super::pipeline::{Recipe, bind, texture};

/// What a picture's texels hold.
#[derive(Clone, Copy, PartialEq, VariantArray)]
pub enum Texels {
    /// Linear light from 0 to 1.
    Blended,
    /// Linear light of any brightness.
    Added,
    /// The bytes of an [`Image`].
    FromCpu,
}

/// A picture on the GPU.
#[derive(Clone)]
pub struct Source {
    pub view: wgpu::TextureView,
    pub texels: Texels,
}

impl Source {
    /// Copies `image` to the GPU, into the texture of `earlier` if that suits it.
    pub fn upload(gpu: &Gpu, image: &Image, earlier: Option<Self>) -> Self {
        let size = image.size();
        let suits = |it: &Self| (it.view.texture().width(), it.view.texture().height()) == (size.width, size.height);
        let view =
            earlier.filter(|it| it.texels == Texels::FromCpu && suits(it)).map(|it| it.view).unwrap_or_else(|| {
                let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
                texture(&gpu.device, size, wgpu::TextureFormat::Rgba8UnormSrgb, usage).create_view(&Default::default())
            });
        let (target, bytes) = (view.texture(), bytemuck::cast_slice(image.pixels()));
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * size.width), ..Default::default() };
        gpu.queue.write_texture(target.as_image_copy(), bytes, layout, target.size());
        Self { view, texels: Texels::FromCpu }
    }
}

pub struct Resolver {
    device: wgpu::Device,
    /// One for each kind of [`Texels`].
    pipelines: Vec<wgpu::RenderPipeline>,
}

impl Resolver {
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        let pipeline = |&texels: &Texels| {
            let switches = [
                ("ENCODE", !format.is_srgb()),
                ("ROLL_OFF", texels == Texels::Added),
                ("SWAP_RED_AND_BLUE", texels == Texels::FromCpu),
            ];
            let constants = &switches.map(|(name, is_on)| (name, u8::from(is_on).into()));
            let source = include_str!("../../shaders/resolve.wgsl");
            Recipe { label: "resolve", source, layout: None, target: format.into(), constants }.build(&gpu.device)
        };
        Self { device: gpu.device.clone(), pipelines: Texels::VARIANTS.iter().map(pipeline).collect() }
    }

    /// Fills the pass's viewport.
    pub fn draw(&self, pass: &mut wgpu::RenderPass, source: &Source) {
        let (pipeline, picture) =
            (&self.pipelines[source.texels as usize], wgpu::BindingResource::TextureView(&source.view));
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &bind(&self.device, &pipeline.get_bind_group_layout(0), [picture]), &[]);
        pass.draw(0..3, 0..1);
    }
}
