//! The commands that run one scene: `run`, `render` and the window.

use super::Failure;
use super::args::RunArgs;
use super::output::{prepare, publish, save};
use super::progress::Bar;
use crate::measure::{Machine, Recorder, Summary, Trace};
#[cfg(feature = "gui")]
use crate::render::{Gpu, Offscreen};
use crate::report::{OutputFile, summary};
use crate::run::Run;
use crate::sim::{NoSink, Sink};

#[cfg(feature = "gui")]
fn offscreen(plan: &crate::run::Plan, machine: &mut Machine) -> Result<Offscreen, Failure> {
    let gpu = Gpu::headless()?;
    machine.adapter = Some(gpu.name());
    let offscreen = Offscreen::new(&gpu, plan.size, &plan.budget)?;
    plan.check(Offscreen::BYTES_PER_PARTICLE, Offscreen::need(plan.size).bytes() as usize)?;
    Ok(offscreen)
}

fn print_summary(summary: &Summary, json: bool) -> Result<(), Failure> {
    publish(summary, &summary::document(summary), json, None)
}

pub fn run(args: &RunArgs) -> Result<(), Failure> {
    let plan = args.scene.plan(&args.switches, Some(args.frames))?;
    let (machine, mut sink): (Machine, Box<dyn Sink>) = match Machine::probe() {
        #[cfg(feature = "gui")]
        mut machine if args.draw => {
            let sink = Box::new(offscreen(&plan, &mut machine)?);
            (machine, sink)
        }
        machine => (machine, Box::new(NoSink)),
    };
    let mut simulation = plan.start()?;
    let export = args.export.as_deref().map(|path| prepare(path, plan.scene.cloud_files())).transpose()?;
    // Both are checked before either replaces an older file.
    args.trace.iter().chain(&args.record).try_for_each(|path| OutputFile::prepare(path).map(drop))?;
    let trace = args.trace.as_deref().map(Trace::create).transpose()?;
    let recorder = args.record.as_deref().map(Recorder::create).transpose()?;
    let job =
        Run { plan: &plan, frames: args.frames, machine: &machine, sink: &mut *sink, first_drawn: 0, recorder, trace };
    let summary = job.finish(&mut simulation, &mut Bar::new())?;
    let exported = export.map_or(Ok(()), |file| save(file, |out| simulation.export(out)));
    print_summary(&summary, args.format.json).and(exported)
}

#[cfg(feature = "gui")]
pub fn render(args: &super::args::RenderArgs) -> Result<(), Failure> {
    let plan = args.scene.plan(&args.switches, Some(args.frames))?;
    let out = OutputFile::prepare(&args.out)?;
    let mut machine = Machine::probe();
    let mut sink = offscreen(&plan, &mut machine)?;
    let mut simulation = plan.start()?;
    simulation.color_by = args.color_by;
    let (frames, first_drawn) = (args.frames, args.frames - 1);
    let job = Run { plan: &plan, frames, machine: &machine, sink: &mut sink, first_drawn, recorder: None, trace: None };
    let summary = job.finish(&mut simulation, &mut Bar::new())?;
    let image = sink.read(wgpu::TextureFormat::Rgba8Unorm)?.ok_or(Failure::Interrupted)?;
    save(out, |out| out.write_all(&image.to_png()))?;
    if args.format.json { print_summary(&summary, true) } else { Ok(()) }
}

#[cfg(feature = "gui")]
pub fn window(args: &super::args::WindowArgs) -> Result<(), Failure> {
    let summary = crate::app::open(crate::app::Options {
        plan: args.scene.plan(&args.switches, args.frames)?,
        frames: args.frames,
        record: args.record.clone(),
        draw_limit: args.draw_limit,
        color_by: args.color_by,
        is_interrupted: super::progress::is_interrupted,
    })?;
    summary.map_or(Ok(()), |summary| print_summary(&summary, args.json))
}
