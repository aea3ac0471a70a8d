//! Runs a scene without a window.

use std::str::FromStr;
use std::sync::Arc;
use std::time::Instant;

use crate::cost::Timer;
use crate::measure::{Heading, Machine, Recorder, Recording, RecordingError, Row, Summary, Trace};
use crate::memory::{Budget, Need};
use crate::progress::Progress;
use crate::scene::Scene;
use crate::settings::{Key, Setting, Settings};
use crate::sim::{NoSink, Particle, SimError, Simulation, Sink, Size};

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error(transparent)]
    Sim(#[from] SimError),
    #[error(transparent)]
    Recording(#[from] RecordingError),
}

/// A setting that changes before a frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Switch {
    pub frame: u64,
    pub setting: Setting,
}

impl FromStr for Switch {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts =
            text.split_once(':').and_then(|(frame, rest)| Some((frame.trim().parse().ok()?, rest.split_once('=')?)));
        let (frame, (key, value)) = parts.ok_or("expected FRAME:KEY=VALUE, such as 100:layout=soa")?;
        Ok(Self {
            frame,
            setting: Key::named(key).and_then(|key| key.parse(value)).map_err(|error| error.to_string())?,
        })
    }
}

/// What to simulate, with or without a window.
#[derive(Clone)]
pub struct Plan {
    pub scene: Arc<Scene>,
    /// What `--warmup` gave in place of each scene's own.
    pub warmup: Option<u32>,
    pub settings: Settings,
    /// In order of frame.
    pub switches: Vec<Switch>,
    pub size: Size,
    pub budget: Budget,
}

impl Plan {
    pub fn start(&self) -> Result<Simulation, SimError> {
        self.check(0, 0)?;
        Simulation::new(self.scene.clone(), self.settings, self.size, &self.budget)
    }

    /// Refuses at once what would be refused at a later switch, as far as that can be foreseen, beside a sink that takes
    /// `bytes_each` for a particle and `other_bytes`.
    pub fn check(&self, bytes_each: usize, other_bytes: usize) -> Result<(), SimError> {
        let (mut settings, mut worst) = (self.settings, Simulation::need(&self.scene, &self.settings)?);
        for switch in &self.switches {
            let before = settings.strategy();
            settings = settings.with(switch.setting);
            let second_copy = if settings.strategy() == before { 0 } else { size_of::<Particle>() };
            let need = Simulation::need(&self.scene, &settings)?.plus(second_copy, 0);
            worst = std::cmp::max_by_key(worst, need, Need::bytes);
        }
        Ok(worst.plus(bytes_each, other_bytes + self.budget.used_bytes()).check(&self.budget)?)
    }

    pub fn switches_at(&self, frame: u64) -> impl Iterator<Item = Setting> + '_ {
        let onward = &self.switches[self.switches.partition_point(|switch| switch.frame < frame)..];
        onward.iter().take_while(move |switch| switch.frame == frame).map(|switch| switch.setting)
    }
}

/// Runs what is left of the warm-up, and returns whether it got to the end.
pub fn warm_up(simulation: &mut Simulation, progress: &mut dyn Progress) -> Result<bool, SimError> {
    while simulation.warmup_left() > 0 {
        if !progress.report("warming up", simulation.clock().into(), simulation.scene().warmup.into()) {
            return Ok(false);
        }
        simulation.warm_up_step()?;
    }
    Ok(true)
}

/// One headless run.
pub struct Run<'a> {
    pub plan: &'a Plan,
    pub frames: u64,
    pub machine: &'a Machine,
    /// Each frame from `first_drawn` on is drawn here, and waited for outside its timers.
    pub sink: &'a mut dyn Sink,
    pub first_drawn: u64,
    pub recorder: Option<Recorder>,
    pub trace: Option<Trace>,
}

impl Run<'_> {
    /// If it is stopped or fails, the frames so far are still recorded and summarised.
    pub fn finish(mut self, simulation: &mut Simulation, progress: &mut dyn Progress) -> Result<Summary, RunError> {
        let mut in_memory = Recording::default();
        let outcome = self.frames(simulation, &mut in_memory, progress);
        let checksums = outcome.and_then(|()| Ok(simulation.checksums()?));
        let summarise = |recording: &Recording| {
            Summary::of_run(recording, simulation, checksums.as_ref().ok().copied(), self.machine)
        };
        let summary = self.recorder.map_or_else(|| Ok(summarise(&in_memory)), |recorder| recorder.finish(summarise));
        let traced = self.trace.map_or(Ok(()), Trace::finish);
        checksums?;
        traced?;
        Ok(summary?)
    }

    fn frames(
        &mut self,
        simulation: &mut Simulation,
        in_memory: &mut Recording,
        progress: &mut dyn Progress,
    ) -> Result<(), RunError> {
        let heading = Arc::new(Heading::new(&self.plan.scene, self.machine));
        warm_up(simulation, progress)?;
        for frame in 0..self.frames {
            self.plan.switches_at(frame).try_for_each(|setting| simulation.switch(setting))?;
            if !(warm_up(simulation, progress)? && progress.report("running", frame, self.frames)) {
                break;
            }
            let sink: &mut dyn Sink = if frame >= self.first_drawn { self.sink } else { &mut NoSink };
            let mut cost = simulation.frame(sink)?;
            let ended = Instant::now();
            if let Some(time) = sink.wait()? {
                cost.times.add(Timer::GpuDraw, time);
            }
            let row = Row { frame, cost, settings: simulation.resolved_settings() };
            self.trace.iter_mut().try_for_each(|trace| trace.push(&row, ended))?;
            match &mut self.recorder {
                Some(recorder) => recorder.push(&heading, row)?,
                None => in_memory.push(&row),
            }
        }
        Ok(())
    }
}
