//! The commands that run one scene: `run`, `render` and the window.

use super::Failure;
use super::args::RunArgs;
use super::output::{note, print};
use super::progress::Bar;
use crate::measure::{Machine, Recorder, Summary};
use crate::report::terminal;
use crate::run::Run;
use crate::sim::{NoSink, Sink};
#[cfg(feature = "gui")]
use crate::{
    render::{Gpu, Offscreen},
    run::Plan,
};

#[cfg(feature = "gui")]
fn offscreen(plan: &Plan, machine: &mut Machine) -> Result<Offscreen, Failure> {
    let gpu = Gpu::headless()?;
    machine.adapter = Some(gpu.name());
    Ok(Offscreen::new(&gpu, plan.size, &plan.budget)?)
}

fn print_summary(summary: &Summary, json: bool) -> Result<(), Failure> {
    if cfg!(debug_assertions) {
        note("warning: this is a debug build, whose times say little; build with --release");
    }
    print(summary, json, terminal::summary)
}

pub fn run(args: &RunArgs) -> Result<(), Failure> {
    let plan = args.scene.plan(&args.switches, Some(args.frames))?;
    let simulation = plan.start()?;
    let (machine, mut sink): (Machine, Box<dyn Sink>) = match Machine::probe() {
        #[cfg(feature = "gui")]
        mut machine if args.draw => {
            let sink = Box::new(offscreen(&plan, &mut machine)?);
            (machine, sink)
        }
        machine => (machine, Box::new(NoSink)),
    };
    let recorder = args.record.as_deref().map(Recorder::create).transpose()?;
    let observer = &mut |_: &_| Ok(());
    let job = Run {
        plan: &plan,
        frames: args.frames,
        machine: &machine,
        sink: &mut *sink,
        first_drawn: 0,
        recorder,
        observer,
    };
    let summary = job.finish(simulation, &mut Bar::new())?;
    print_summary(&summary, args.format.json)
}

#[cfg(feature = "gui")]
pub fn render(args: &super::args::RenderArgs) -> Result<(), Failure> {
    let plan = args.scene.plan(&args.switches, Some(args.frames))?;
    let simulation = plan.start()?;
    let out = super::output::OutputFile::prepare(&args.out)?;
    let mut machine = Machine::probe();
    let mut sink = offscreen(&plan, &mut machine)?;
    let (frames, observer) = (args.frames, &mut |_: &_| Ok(()));
    let job = Run {
        plan: &plan,
        frames,
        machine: &machine,
        sink: &mut sink,
        first_drawn: frames - 1,
        recorder: None,
        observer,
    };
    let summary = job.finish(simulation, &mut Bar::new())?;
    out.save(&sink.read(wgpu::TextureFormat::Rgba8Unorm)?.ok_or(Failure::Interrupted)?.to_png())?;
    print(&summary, args.format.json, |_| String::new())
}

#[cfg(feature = "gui")]
pub fn window(args: &super::args::WindowArgs) -> Result<(), Failure> {
    let summary = crate::app::open(crate::app::Options {
        plan: args.scene.plan(&args.switches, args.frames)?,
        frames: args.frames,
        record: args.record.clone(),
        draw_limit: args.draw_limit,
        is_interrupted: super::progress::is_interrupted,
    })?;
    summary.map_or(Ok(()), |summary| print_summary(&summary, args.json))
}
