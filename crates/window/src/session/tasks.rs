//! The long jobs that the panel can ask for, with their progress and their Cancel.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use stridelab_lab::command::CommandLine;
use stridelab_lab::compare::{self, Compare, DEFAULT_DURATION, DEFAULT_FRAMES, Variant, Vary};
use stridelab_lab::experiment::{Experiment, Results};
use stridelab_measure::{Progress, Stat};
use stridelab_memory::Budget;
use stridelab_report::Document;
use stridelab_scene::{Loading, Scene, Up};
use stridelab_sim::Simulation;
use stridelab_sim::settings::Key;

use crate::built_in::{EXPERIMENTS, LESSONS, SCENES};
use crate::pictures::screen_if_named;
use crate::ui::{Event, Task};

pub type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

/// Each report costs a paint, which could disturb what is being timed.
const REPORT_PERIOD: Duration = Duration::from_millis(500);
const LESSON_DURATION: Duration = Duration::from_secs(4);

/// Shows a task in the window until it is dropped.
pub struct Watched<'a> {
    tell: &'a dyn Fn(Event),
    cancelled: &'a AtomicBool,
    is_interrupted: fn() -> bool,
    reported: Option<Instant>,
}

impl<'a> Watched<'a> {
    pub fn new(tell: &'a dyn Fn(Event), cancelled: &'a AtomicBool, is_interrupted: fn() -> bool) -> Self {
        Self { tell, cancelled, is_interrupted, reported: None }
    }
}

impl Progress for Watched<'_> {
    fn report(&mut self, phase: &'static str, done: u64, of: u64) -> bool {
        if self.reported.is_none_or(|reported| reported.elapsed() >= REPORT_PERIOD) {
            self.reported = Some(Instant::now());
            (self.tell)(Event::Task(Some(Task { phase, done, of })));
        }
        !(self.cancelled.load(Relaxed) || (self.is_interrupted)())
    }
}

impl Drop for Watched<'_> {
    fn drop(&mut self) {
        (self.tell)(Event::Task(None));
    }
}

/// Starts from the particles as they stand, and leaves them so.
pub fn compare(
    running: &Simulation,
    vary: Vary,
    stat: Stat,
    adapter: Option<&str>,
    progress: &mut dyn Progress,
) -> Fallible<Document> {
    let values: Vec<String> = vary.0.iter().map(ToString::to_string).collect();
    let command = CommandLine::new(["compare"])
        .scene(&running.scene().title())
        .flags("up", running.scene().unusual_up())
        .settings(&(&running.settings()).into(), &Key::named_by(running.scene()))
        .flag("vary", format!("{}={}", vary.0[0].key(), values.join(",")))
        .flags("stat", Some(stat).filter(|&stat| stat != Stat::default()));
    let variants = Variant::grid(running.scene(), running.settings(), &[vary])?;
    let budget = running.budget().whole();
    let screen = screen_if_named(false, &Variant::settings_of(&variants), adapter, &budget)?;
    let job = Compare { variants, frames: DEFAULT_FRAMES, stat, duration: DEFAULT_DURATION, size: running.view().size };
    Ok(compare::document(&job.run(Some(running), screen, &budget, progress)?, command.finish()))
}

pub fn open_scene(name: &str, up: Up, budget: &Budget, progress: &mut dyn Progress) -> Fallible<Scene> {
    let progress = &mut |done, of| progress.report("reading", done, of);
    Ok(Scene::load_with_up(name, up, &mut Loading { budget, progress, built_in: SCENES })?)
}

pub fn open_experiment(name: &str, budget: &Budget, progress: &mut dyn Progress) -> Fallible<Experiment> {
    let progress = &mut |done, of| progress.report("reading", done, of);
    Ok(Experiment::load(name, EXPERIMENTS, &mut Loading { budget, progress, built_in: SCENES })?)
}

pub fn experiment(
    name: &str,
    adapter: Option<&str>,
    budget: &Budget,
    progress: &mut dyn Progress,
) -> Fallible<Document> {
    let experiment = open_experiment(name, budget, progress)?;
    let screen = screen_if_named(false, &Variant::settings_of(&experiment.variants), adapter, budget)?;
    let results = experiment.run(DEFAULT_DURATION, screen, budget, progress)?;
    Ok(experiment.document(&results, CommandLine::new(["experiment"]).scene(name).finish()))
}

pub fn lesson(name: &str, budget: &Budget, progress: &mut dyn Progress) -> Fallible<(Experiment, Results)> {
    let experiment = Experiment::open(name, LESSONS, SCENES)?;
    let results = experiment.run(LESSON_DURATION, None, budget, progress)?;
    Ok((experiment, results))
}
