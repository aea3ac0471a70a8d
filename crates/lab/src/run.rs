//! Runs a scene without a window.

use std::str::FromStr;
use std::sync::Arc;
use std::time::Instant;

use stridelab_measure::{Machine, Progress};
use stridelab_memory::{Allocation, Budget};
use stridelab_raster::Image;
use stridelab_report::output::{ClaimError, Ending, WriteError};
use stridelab_scene::{Scene, Up};
use stridelab_sim::cost::FrameCost;
use stridelab_sim::settings::{Key, Renderer, Setting, Settings};
use stridelab_sim::{Footprint, NoSink, Setup, SimError, Simulation, Size, View, admit};

use crate::recording::{Heading, Recorder, Recording, Row, Summary, Trace};
use crate::screen::Screen;

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error(transparent)]
    Sim(#[from] SimError),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error(transparent)]
    Claim(#[from] ClaimError),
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
pub struct RunPlan {
    pub scene: Arc<Scene>,
    /// What `--warmup` gave in place of each scene's own.
    pub warmup: Option<u32>,
    /// What `--up` gave, for point clouds.
    pub up: Up,
    /// How many frames follow the warm-up, if that is known.
    pub frames: Option<u64>,
    pub settings: Settings,
    /// What flags gave, which wins over what a scene names.
    pub given: Vec<Setting>,
    /// In order of frame.
    pub switches: Vec<Switch>,
    pub size: Size,
    pub budget: Budget,
}

impl RunPlan {
    pub fn start(&self) -> Result<Simulation, SimError> {
        self.check(|_| 0)?;
        Simulation::for_frames(self.scene.clone(), self.settings, self.frames.unwrap_or(0), self.size, &self.budget)
    }

    /// The settings at the start, and after each switch.
    pub fn all_settings(&self) -> Vec<Settings> {
        let switched = self.switches.iter().scan(self.settings, |settings, switch| {
            *settings = settings.with(switch.setting);
            Some(*settings)
        });
        [self.settings].into_iter().chain(switched).collect()
    }

    /// Refuses at once a run that memory could not hold with its pictures.
    pub fn check_drawn(&self, screen: &Screen) -> Result<(), SimError> {
        let all_settings = self.all_settings();
        screen.admit(&all_settings, self.size)?;
        self.check(|slots| screen.bytes(&all_settings, slots, self.size))
    }

    /// Refuses at once a run that memory could not hold to its end, switches included, beside a sink that takes
    /// `sink_bytes` for a number of slots.
    pub fn check(&self, sink_bytes: impl Fn(u64) -> u64) -> Result<(), SimError> {
        let setups =
            Vec::from_iter(self.all_settings().into_iter().map(|settings| Setup { scene: &self.scene, settings }));
        admit(&setups, self.frames.unwrap_or(0), &self.budget, |footprints| {
            let switches = footprints.windows(2).zip(setups.windows(2)).map(|(footprints, setups)| {
                let [before, after] = [setups[0].settings, setups[1].settings];
                footprints[1].bytes() + kept_through_a_switch(&footprints[0], before, after)
            });
            let slots = footprints.iter().map(|footprint| footprint.slots).max().unwrap_or(0);
            switches.fold(footprints[0].bytes(), u64::max) + sink_bytes(slots)
        })
    }

    pub fn switches_at(&self, frame: u64) -> impl Iterator<Item = Setting> + '_ {
        let onward = &self.switches[self.switches.partition_point(|switch| switch.frame < frame)..];
        onward.iter().take_while(move |switch| switch.frame == frame).map(|switch| switch.setting)
    }
}

/// What a simulation holds until its new settings are in place.
fn kept_through_a_switch(old: &Footprint, before: Settings, after: Settings) -> u64 {
    if !after.gives_the_particles_of(&before) {
        // A restart begins empty, apart from these.
        let allocates_at_once = matches!(after.allocation, Allocation::Fixed | Allocation::Reserve);
        return if allocates_at_once || after.lookups.0 > 0 { old.bytes() } else { 0 };
    }
    let rewrites = after.strategy() != before.strategy() || after.order != before.order;
    let migrated = if rewrites { old.store.migrated_bytes } else { 0 };
    let rebuilds = after.expiry != before.expiry || after.lookups != before.lookups;
    migrated + if rebuilds { old.bookkeeping_bytes } else { 0 }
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

/// The pictures to keep of a run: those of the frames `first`, `first + every` and so on. No others are drawn.
pub struct Shots<'a> {
    pub first: u64,
    pub every: u64,
    /// How far the camera circles its target each frame.
    pub turn_degrees: f64,
    /// Takes each picture, with its number.
    pub keep: &'a mut dyn FnMut(u64, &Image) -> Result<(), RunError>,
}

impl Shots<'_> {
    fn number_of(&self, frame: u64) -> Option<u64> {
        frame.checked_sub(self.first).filter(|since| since.is_multiple_of(self.every)).map(|since| since / self.every)
    }
}

/// Moves the camera to where it is after circling its target by so many degrees.
pub fn turn_camera(simulation: &mut Simulation, degrees: f64) {
    if degrees != 0.0 {
        simulation.set_view(View::new(simulation.scene().camera.turned(degrees), simulation.view().size));
    }
}

/// One headless run.
pub struct Run<'a> {
    pub plan: &'a RunPlan,
    pub frames: u64,
    /// Without one, nothing is drawn.
    pub screen: Option<Screen>,
    pub shots: Option<Shots<'a>>,
    pub recorder: Option<Recorder>,
    pub trace: Option<Trace>,
}

impl Run<'_> {
    /// If it is stopped or fails, the frames so far are still recorded and summarised.
    pub fn finish(mut self, simulation: &mut Simulation, progress: &mut dyn Progress) -> Result<Summary, RunError> {
        let (mut in_memory, machine) =
            (Recording::default(), self.screen.as_ref().map_or_else(Machine::probe, Screen::machine));
        simulation.auto_renderer = self.screen.as_ref().map_or(Renderer::Auto, |screen| screen.auto);
        let outcome = self.frames(simulation, &machine, &mut in_memory, progress);
        let ending = *outcome.as_ref().unwrap_or(&Ending::CutShort);
        let checksums = outcome.and_then(|_| Ok(simulation.checksums()?));
        let summarise =
            |recording: &Recording| Summary::of_run(recording, simulation, checksums.as_ref().ok().copied(), &machine);
        let summary =
            self.recorder.map_or_else(|| Ok(summarise(&in_memory)), |recorder| recorder.finish(ending, summarise));
        let traced = self.trace.map_or(Ok(()), |trace| trace.finish(ending));
        checksums?;
        traced?;
        Ok(summary?)
    }

    fn frames(
        &mut self,
        simulation: &mut Simulation,
        machine: &Machine,
        in_memory: &mut Recording,
        progress: &mut dyn Progress,
    ) -> Result<Ending, RunError> {
        let heading = Arc::new(Heading::new(&self.plan.scene, machine));
        warm_up(simulation, progress)?;
        for frame in 0..self.frames {
            self.plan.switches_at(frame).try_for_each(|setting| simulation.switch(setting))?;
            if !(warm_up(simulation, progress)? && progress.report("running", frame, self.frames)) {
                return Ok(Ending::CutShort);
            }
            let (cost, ended) = self.frame(simulation, frame)?;
            let row = Row { frame: frame as i64, is_warmup: false, cost, settings: simulation.resolved_settings() };
            self.trace.iter_mut().try_for_each(|trace| trace.push(&row, ended))?;
            match &mut self.recorder {
                Some(recorder) => recorder.push(&heading, row)?,
                None => in_memory.push(&row),
            }
        }
        Ok(Ending::Complete)
    }

    /// Returns what the frame cost, and when it ended.
    fn frame(&mut self, simulation: &mut Simulation, frame: u64) -> Result<(FrameCost, Instant), RunError> {
        turn_camera(simulation, self.shots.as_ref().map_or(0.0, |shots| shots.turn_degrees * frame as f64));
        let number = self.shots.as_ref().map_or(Some(frame), |shots| shots.number_of(frame));
        let Some((screen, number)) = self.screen.as_mut().zip(number) else {
            return Ok((simulation.frame(&mut NoSink)?, Instant::now()));
        };
        let ended = (simulation.frame(screen)?, Instant::now());
        if let Some(shots) = &mut self.shots
            && let Some(image) = screen.read()?
        {
            (shots.keep)(number, image)?;
        }
        Ok(ended)
    }
}
