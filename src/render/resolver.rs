//! Puts the linear picture on an 8-bit target, with the same sRGB bytes whether or not its format encodes them.

use super::Gpu;
use super::pipeline::{Recipe, bind};

pub struct Resolver {
    device: wgpu::Device,
    pipeline: wgpu::RenderPipeline,
}

impl Resolver {
    pub fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        let (source, encode) = (include_str!("../../shaders/resolve.wgsl"), !format.is_srgb());
        let recipe = Recipe {
            label: "resolve",
            source,
            layout: None,
            target: format.into(),
            constants: &[("ENCODE", u8::from(encode).into())],
        };
        Self { device: gpu.device.clone(), pipeline: recipe.build(&gpu.device) }
    }

    /// Fills the pass's viewport.
    pub fn draw(&self, pass: &mut wgpu::RenderPass, picture: &wgpu::TextureView) {
        let picture = wgpu::BindingResource::TextureView(picture);
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &bind(&self.device, &self.pipeline.get_bind_group_layout(0), [picture]), &[]);
        pass.draw(0..3, 0..1);
    }
}
