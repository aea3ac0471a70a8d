use std::sync::Arc;

use stridelab_lab::recording::{Recorder, Recording, RecordingFiles};
use stridelab_lab::run::{Run, RunError, RunPlan};
use stridelab_lab::screen::Screen;
use stridelab_measure::Progress;
use stridelab_memory::Budget;
use stridelab_report::output::Claims;
use stridelab_scene::Scene;
use stridelab_sim::settings::Renderer;
use stridelab_sim::{SimError, Size};

use super::pixels::gpu;
use crate::render::{Gpu, Offscreen};

struct LoseAtFrame<'a>(u64, &'a Gpu);

impl Progress for LoseAtFrame<'_> {
    fn report(&mut self, phase: &'static str, done: u64, _of: u64) -> bool {
        if (phase, done) == ("running", self.0) {
            self.1.device.destroy();
        }
        true
    }
}

#[test]
fn a_lost_device_ends_a_run_with_an_error_and_a_whole_recording() {
    let (gpu, folder) = (gpu(), tempfile::tempdir().unwrap());
    let plan = RunPlan {
        given: Vec::new(),
        scene: Arc::new(Scene::parse("test", "[[emitter]]\nburst = 100").unwrap()),
        warmup: None,
        up: Default::default(),
        frames: None,
        settings: Default::default(),
        switches: Vec::new(),
        size: Size { width: 64, height: 64 },
        budget: Budget::unlimited(),
    };
    let (path, mut screen) = (folder.path().join("run.csv"), Screen::on_cpu(&plan.budget));
    screen.gpu = Some(Box::new(Offscreen::new(&gpu, &plan.budget)));
    screen.auto = Renderer::Gpu;
    let files = RecordingFiles::claim(&path, &mut Claims::new([])).unwrap();
    let recorder = Some(Recorder::start(files).unwrap());
    let run = Run { plan: &plan, frames: 99, screen: Some(screen), shots: None, recorder, trace: None };
    let outcome = run.finish(&mut plan.start().unwrap(), &mut LoseAtFrame(5, &gpu));
    assert!(matches!(outcome, Err(RunError::Sim(SimError::Device(_)))), "{outcome:?}");
    assert_eq!(Recording::read(&path).unwrap().frames, [0, 1, 2, 3, 4]);
    assert!(path.with_extension("summary.json").exists());
}

#[test]
fn the_panic_of_eguis_renderer_on_a_lost_device_becomes_an_error() {
    use egui::epaint::{ClippedPrimitive, Mesh, Primitive};

    let gpu = gpu();
    let mut renderer = egui_wgpu::Renderer::new(&gpu.device, wgpu::TextureFormat::Rgba8Unorm, Default::default());
    let (mut mesh, clip_rect) = (Mesh::default(), egui::Rect::EVERYTHING);
    mesh.add_colored_rect(egui::Rect::ZERO, egui::Color32::RED);
    let meshes = [ClippedPrimitive { clip_rect, primitive: Primitive::Mesh(mesh) }];
    let screen = egui_wgpu::ScreenDescriptor { size_in_pixels: [64, 64], pixels_per_point: 1.0 };
    let mut encoder = gpu.device.create_command_encoder(&Default::default());

    gpu.device.destroy();
    assert!(gpu.poll(true).is_err());
    let mut returned = false;
    let outcome = gpu.guard(|| {
        renderer.update_buffers(&gpu.device, &gpu.queue, &mut encoder, &meshes, &screen);
        returned = true;
    });
    assert!(matches!(outcome, Err(SimError::Device(_))) && !returned, "{outcome:?}");
}
