//! The commands that run one scene: `run` and the window.

use stridelab_lab::recording::{Recorder, RecordingFiles, Summary, Trace, facts};
use stridelab_lab::run::Run;
use stridelab_report::output::Claims;

use super::Failure;
use super::args::RunArgs;
use super::output::{ending, note_spared, publish, save_after};
use super::progress::TerminalBar;

pub fn print_summary(summary: &Summary, json: bool) -> Result<(), Failure> {
    publish(summary, &facts::document(summary), json, None)
}

pub fn run(args: &RunArgs) -> Result<(), Failure> {
    let plan = args.scene.plan(&args.switches, Some(args.frames))?;
    let screen = args.drawing.screen(&plan.all_settings(), &plan.budget)?;
    screen.iter().try_for_each(|screen| plan.check_drawn(screen))?;
    let mut simulation = plan.start()?;
    // All are checked before any replaces an older file.
    let mut claims = Claims::new(plan.scene.files());
    let export = args.export.as_deref().map(|path| claims.output(path)).transpose()?;
    let trace = args.trace.as_deref().map(|path| claims.output(path)).transpose()?;
    let recording = args.record.as_deref().map(|path| RecordingFiles::claim(path, &mut claims)).transpose()?;
    let (recorder, trace) = (recording.map(Recorder::start).transpose()?, trace.map(Trace::start).transpose()?);
    let spared = [recorder.as_ref().and_then(Recorder::spared), trace.as_ref().and_then(Trace::spared)];
    let job = Run { plan: &plan, frames: args.frames, screen, shots: None, recorder, trace };
    let summary = job.finish(&mut simulation, &mut TerminalBar::new());
    note_spared(spared.into_iter().flatten());
    let summary = summary?;
    let ending = ending(summary.frames, args.frames);
    let exported = export.map_or(Ok(()), |file| save_after(ending, file, |out| simulation.export(out)));
    print_summary(&summary, args.format.json).and(exported)
}

#[cfg(feature = "gui")]
pub fn window(args: &super::args::WindowArgs) -> Result<(), Failure> {
    use stridelab_input::toml_file::has_extension;

    let (named, mut opened) = (&args.scene.scene, Vec::new());
    if let Some(other) =
        args.other.as_ref().filter(|other| !has_extension(named, "csv") || !has_extension(other, "csv"))
    {
        return Err(Failure::Input(format!("`{other}` is one file too many: only two recordings open together")));
    }
    if has_extension(named, "csv") {
        opened.extend([named].into_iter().chain(&args.other).cloned());
        opened.iter().try_for_each(|path| stridelab_lab::recording::Recording::read(path.as_ref()).map(drop))?;
    }
    opened.extend(stridelab_lab::experiment::Experiment::is_file(named).then(|| named.clone()));
    // Those open over the default scene.
    let scene = if opened.is_empty() { named } else { crate::built_in::DEFAULT_SCENE };
    let plan = args.scene.plan_of(scene, &args.switches, args.frames)?;
    let mut claims = Claims::new(plan.scene.files().chain(opened.iter().map(AsRef::as_ref)));
    let desktop = crate::desktop::DesktopOptions {
        record: args.record.as_deref().map(|path| RecordingFiles::claim(path, &mut claims)).transpose()?,
        adapter: args.adapter.name.clone(),
        is_interrupted: super::process::is_interrupted,
        refusal_of: stridelab_lab::command::struct_file_hint,
    };
    let (draw_limit, color_by) = (args.draw_limit, args.color_by);
    let options = stridelab_window::Options { plan, opened, draw_limit, color_by, suggested_count: None };
    let summary = crate::desktop::open(options, desktop)?;
    summary.map_or(Ok(()), |summary| print_summary(&summary, args.json))
}
