//! Chooses what paints the canvas: WebGPU on a real adapter, and otherwise the CPU.

use stridelab_lab::run::RunPlan;
use stridelab_sim::settings::Renderer;
use stridelab_window::AppError;
use stridelab_window::display::{Area, Canvas, Display, GpuWindow};
use stridelab_window::render::Gpu;
use wasm_bindgen::JsValue;

use super::browser;

/// Also returns why `renderer=gpu` cannot draw apart from the window.
pub async fn open(canvas: JsValue, plan: &RunPlan, takes_any_adapter: bool) -> Result<(Display, String), AppError> {
    // A canvas keeps its first kind of context, so none is made before the device works.
    match find_gpu(plan, takes_any_adapter).await {
        Ok((instance, gpu)) => {
            let target = Target { instance, canvas };
            let surface = target.create_surface().map_err(AppError::paint)?;
            let reason = "a comparison waits for the GPU after each frame, which a page cannot do";
            Ok((Display::on_gpu(gpu, surface, Box::new(target))?, reason.into()))
        }
        Err(reason) => Ok((Display::on_cpu(Box::new(Pixels::default())), reason)),
    }
}

async fn find_gpu(plan: &RunPlan, takes_any_adapter: bool) -> Result<(wgpu::Instance, Gpu), String> {
    if plan.all_settings().iter().all(|settings| settings.renderer == Renderer::Cpu) {
        return Err("the address has `renderer=cpu`, so the page has left WebGPU alone".into());
    }
    if !wgpu::util::is_browser_webgpu_supported().await {
        return Err("this browser offers no WebGPU adapter".into());
    }
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let wishes =
        wgpu::RequestAdapterOptions { power_preference: wgpu::PowerPreference::HighPerformance, ..Default::default() };
    let adapter = instance.request_adapter(&wishes).await.map_err(|error| error.to_string())?;
    if adapter.get_info().device_type == wgpu::DeviceType::Cpu && !takes_any_adapter {
        return Err("this browser's adapter is software; `adapter=any` in the address takes it all the same".into());
    }
    Ok((instance, Gpu::on(adapter).await.map_err(|reason| format!("the adapter does not work: {reason}"))?))
}

struct Target {
    instance: wgpu::Instance,
    canvas: JsValue,
}

impl GpuWindow for Target {
    fn create_surface(&self) -> Result<wgpu::Surface<'static>, wgpu::CreateSurfaceError> {
        self.instance.create_surface(wgpu::SurfaceTarget::Canvas(self.canvas.clone().into()))
    }
}

#[derive(Default)]
struct Pixels {
    size: [usize; 2],
    whole: Vec<u32>,
    /// The area that changed, as the canvas wants it.
    rgba: Vec<u32>,
}

impl Canvas for Pixels {
    fn present(&mut self, size: [usize; 2], paint: &mut dyn FnMut(&mut [u32], u8) -> Area) -> Result<(), AppError> {
        let age = u8::from(std::mem::replace(&mut self.size, size) == size);
        self.whole.resize(size[0] * size[1], 0);
        let Area { columns, rows } = paint(&mut self.whole, age);
        self.rgba.clear();
        for row in rows.clone() {
            let pixels = &self.whole[row * size[0]..][columns.clone()];
            self.rgba.extend(pixels.iter().map(|pixel| (pixel << 8 | 0xff).swap_bytes()));
        }
        browser::put_pixels(bytemuck::cast_slice(&self.rgba), columns.start, rows.start, columns.len());
        Ok(())
    }
}
