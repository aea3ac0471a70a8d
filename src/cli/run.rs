//! The commands that run one scene: `run`, `render` and the window.

use stridelab_lab::measure::{Machine, Recorder, RecordingFiles, Summary, Trace};
use stridelab_lab::output::Claims;
use stridelab_lab::report::summary;
use stridelab_lab::run::Run;
use stridelab_sim::{NoSink, Sink};

use super::Failure;
use super::args::RunArgs;
use super::output::{publish, save};
use super::progress::TerminalBar;
#[cfg(feature = "gui")]
use crate::render::{Gpu, Offscreen};

#[cfg(feature = "gui")]
fn offscreen(plan: &stridelab_lab::run::RunPlan, machine: &mut Machine) -> Result<Offscreen, Failure> {
    let gpu = Gpu::headless()?;
    machine.adapter = Some(gpu.name());
    let offscreen = Offscreen::new(&gpu, plan.size, &plan.budget)?;
    plan.check(Offscreen::BYTES_PER_SLOT, plan.size.pixels() * Offscreen::BYTES_PER_PIXEL)?;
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
    // All are checked before any replaces an older file.
    let mut claims = Claims::new(plan.scene.files());
    let export = args.export.as_deref().map(|path| claims.output(path)).transpose()?;
    let trace = args.trace.as_deref().map(|path| claims.output(path)).transpose()?;
    let recording = args.record.as_deref().map(|path| RecordingFiles::claim(path, &mut claims)).transpose()?;
    let (recorder, trace) = (recording.map(Recorder::start).transpose()?, trace.map(Trace::start).transpose()?);
    let job =
        Run { plan: &plan, frames: args.frames, machine: &machine, sink: &mut *sink, first_drawn: 0, recorder, trace };
    let summary = job.finish(&mut simulation, &mut TerminalBar::new())?;
    let exported = export.map_or(Ok(()), |file| save(file, |out| simulation.export(out)));
    print_summary(&summary, args.format.json).and(exported)
}

#[cfg(feature = "gui")]
pub fn render(args: &super::args::RenderArgs) -> Result<(), Failure> {
    let plan = args.scene.plan(&args.switches, Some(args.frames))?;
    let out = Claims::new(plan.scene.files()).output(&args.out)?;
    let mut machine = Machine::probe();
    let mut sink = offscreen(&plan, &mut machine)?;
    let mut simulation = plan.start()?;
    simulation.color_by = args.color_by;
    let (frames, first_drawn) = (args.frames, args.frames - 1);
    let job = Run { plan: &plan, frames, machine: &machine, sink: &mut sink, first_drawn, recorder: None, trace: None };
    let summary = job.finish(&mut simulation, &mut TerminalBar::new())?;
    let image = sink.read(wgpu::TextureFormat::Rgba8Unorm)?.ok_or(Failure::Interrupted)?;
    save(out, |out| out.write_all(&image.to_png()))?;
    if args.format.json { print_summary(&summary, true) } else { Ok(()) }
}

#[cfg(feature = "gui")]
pub fn window(args: &super::args::WindowArgs) -> Result<(), Failure> {
    let plan = args.scene.plan(&args.switches, args.frames)?;
    let mut claims = Claims::new(plan.scene.files());
    let summary = crate::app::open(crate::app::Options {
        record: args.record.as_deref().map(|path| RecordingFiles::claim(path, &mut claims)).transpose()?,
        plan,
        draw_limit: args.draw_limit,
        color_by: args.color_by,
        is_interrupted: super::process::is_interrupted,
    })?;
    summary.map_or(Ok(()), |summary| print_summary(&summary, args.json))
}
