//! The comparisons that the panels can ask for. Each runs a lap at a time, while the simulation stands still.

use std::time::Duration;

use stridelab_lab::command::CommandLine;
use stridelab_lab::compare::{self, Compare, Comparing, DEFAULT_DURATION, DEFAULT_FRAMES, Variant, Vary};
use stridelab_lab::experiment::Experiment;
use stridelab_lab::lesson::Measurement;
use stridelab_measure::{Comparison, Progress, Stat};
use stridelab_platform::Instant;
use stridelab_sim::Simulation;
use stridelab_sim::settings::{Key, Renderer, Setting, Settings};
use stridelab_sort::Sort;

use super::link::Watched;
use super::{Link, Session, scenes};
use crate::built_in::{LESSONS, SCENES};
use crate::ui::Event;
use crate::{Fallible, availability};

const LESSON_DURATION: Duration = Duration::from_secs(4);

/// What becomes of the figures. The strings are the commands that repeat them.
enum Purpose {
    /// It starts from the particles as they stand, and leaves them so.
    Compare(String),
    Experiment(Experiment, String),
    Lesson(&'static str, Experiment),
}

impl Purpose {
    fn start_from<'a>(&self, running: &'a Simulation) -> Option<&'a Simulation> {
        matches!(self, Self::Compare(_)).then_some(running)
    }
}

pub struct RunningTask {
    comparing: Comparing,
    purpose: Purpose,
    /// When the panels last heard of its progress.
    reported: Option<Instant>,
}

impl RunningTask {
    pub fn compare(running: &Simulation, vary: Vary, stat: Stat, link: &Link) -> Fallible<Self> {
        let values: Vec<String> = vary.0.iter().map(ToString::to_string).collect();
        let command = CommandLine::new(["compare"])
            .scene(&running.scene().title())
            .flags("up", running.scene().unusual_up())
            .settings(&(&running.settings()).into(), &Key::named_by(running.scene()))
            .flag("vary", format!("{}={}", vary.0[0].key(), values.join(",")))
            .flags("stat", Some(stat).filter(|&stat| stat != Stat::default()));
        let variants = Variant::grid(running.scene(), running.settings(), &[vary])?;
        let job =
            Compare { variants, frames: DEFAULT_FRAMES, stat, duration: DEFAULT_DURATION, size: running.view().size };
        Self::start(job, Purpose::Compare(command.finish()), running, link)
    }

    pub fn experiment(name: &str, running: &Simulation, link: &Link) -> Fallible<Self> {
        let experiment = scenes::read_experiment(name, &running.budget().whole(), link)?;
        let command = CommandLine::new(["experiment"]).scene(name).finish();
        Self::start(experiment.job(DEFAULT_DURATION), Purpose::Experiment(experiment, command), running, link)
    }

    pub fn lesson(name: &'static str, running: &Simulation, link: &Link) -> Fallible<Self> {
        let experiment = Experiment::open(name, LESSONS, SCENES)?;
        Self::start(experiment.job(LESSON_DURATION), Purpose::Lesson(name, experiment), running, link)
    }

    fn start(job: Compare, purpose: Purpose, running: &Simulation, link: &Link) -> Fallible<Self> {
        let (all_settings, budget) = (Variant::settings_of(&job.variants), running.budget().whole());
        availability::check(all_settings.iter().flat_map(Settings::iter))?;
        let draws = all_settings.iter().any(|settings| settings.renderer != Renderer::Auto);
        let screen = draws.then(|| link.host.open_screen(&all_settings, &budget)).transpose()?;
        let comparing = Comparing::start(job, purpose.start_from(running), screen, &budget)?;
        let mut reported = None;
        Watched { link, reported: &mut reported }.report("starting", 0, 1);
        Ok(Self { comparing, purpose, reported })
    }
}

impl Session {
    pub(super) fn advance_task(&mut self) {
        let Some(mut task) = self.task.take() else { return };
        let progress = &mut Watched { link: &self.link, reported: &mut task.reported };
        let advanced = task.comparing.advance(task.purpose.start_from(&self.simulation), progress);
        let Some(outcome) = advanced.transpose() else { return self.task = Some(task) };
        drop(task.comparing);
        self.link.tell(Event::Task(None));
        let outcome = outcome.map_err(Into::into).and_then(|comparison| self.conclude(task.purpose, comparison));
        self.answer(outcome);
    }

    fn conclude(&mut self, purpose: Purpose, comparison: Comparison) -> Fallible<()> {
        match purpose {
            Purpose::Compare(command) => self.link.tell(Event::Result(compare::document(&comparison, command))),
            Purpose::Experiment(experiment, command) => {
                self.link.tell(Event::Result(experiment.document(&experiment.judge(comparison), command)))
            }
            // Leaves the lesson's scene running, in the case that its first claim is held against.
            Purpose::Lesson(name, experiment) => {
                let variant = experiment.variants[experiment.claims[0].against].clone();
                // These suit the measurement, but would spoil the picture.
                let is_kept =
                    |it: &Setting| matches!(it, Setting::Threads(_) | Setting::Renderer(_) | Setting::Sort(Sort::None));
                let settings =
                    variant.settings.iter().filter(|it| !is_kept(it)).fold(self.simulation.settings(), Settings::with);
                self.link.tell(Event::Measured(name, Box::new(Measurement::new(&experiment, comparison))));
                (self.watch, self.paused) = (None, false);
                self.restart(variant.scene, settings, Event::Restarted)?;
            }
        }
        Ok(())
    }
}
