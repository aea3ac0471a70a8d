//! The simulation's thread: obeys the panel, steps at most 60 times a second, and keeps the recording.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::Options;
use super::courtesy::Courtesy;
use super::files::{self, SceneWatch};
use super::ledger::{Entry, Fate, Ledger};
use super::pacer::Pacer;
use super::tasks::{self, Outcome, Watched};
use crate::measure::{Bandwidth, Heading, Machine, Probe, Recorder, Recording, Row, Summary};
use crate::render::{Gpu, Staging};
use crate::run::RunError;
use crate::scene::{Loading, Scene};
use crate::settings::Threads;
use crate::sim::{SimError, Simulation, View};
use crate::store::Handle;
use crate::toml_file::has_extension;
use crate::ui::{Command, Event, Notice, RecordingState, Snapshot};

/// How often a paused simulation looks for Ctrl-C, and for a buffer to redraw into.
const IDLE_PERIOD: Duration = Duration::from_millis(30);

pub enum Message {
    Command(Command),
    View(View),
    Fate { serial: u64, fate: Fate },
    Quit,
}

pub struct Worker {
    options: Options,
    simulation: Simulation,
    gpu: Gpu,
    staging: Staging,
    tell: Box<dyn Fn(Event) + Send>,
    /// Set from the main thread, since a task reads no messages.
    pub cancelled: Arc<AtomicBool>,
    pub courtesy: Courtesy,
    watch: Option<SceneWatch>,
    machine: Machine,
    heading: Arc<Heading>,
    bandwidths: HashMap<usize, Option<Bandwidth>>,

    /// The next frame that counts, across restarts.
    frame: u64,
    /// The frame whose `--switch`es are next.
    switched_until: u64,
    paused: bool,
    /// The picture is behind the particles or the view.
    needs_redraw: bool,
    followed: Option<Handle>,

    ledger: Ledger,
    recorder: Option<Recorder>,
    recording: RecordingState,
    /// Every frame, for the summary of `--frames`.
    all_frames: Recording,
}

impl Worker {
    pub fn new(
        options: Options,
        simulation: Simulation,
        gpu: Gpu,
        mut staging: Staging,
        tell: Box<dyn Fn(Event) + Send>,
    ) -> Result<Self, RunError> {
        let machine = Machine { adapter: Some(gpu.name()), ..Machine::probe() };
        staging.limit = options.draw_limit.on(&gpu);
        let recorder = options.record.as_deref().map(Recorder::create).transpose()?;
        let mut worker = Self {
            heading: Arc::new(Heading::new(simulation.scene(), &machine)),
            watch: SceneWatch::new(&simulation.scene().name),
            cancelled: Arc::default(),
            courtesy: Courtesy::default(),
            options,
            simulation,
            gpu,
            staging,
            tell,
            machine,
            bandwidths: HashMap::new(),
            frame: 0,
            switched_until: 0,
            paused: false,
            needs_redraw: false,
            followed: None,
            ledger: Ledger::default(),
            recorder: None,
            recording: RecordingState::Idle,
            all_frames: Recording::default(),
        };
        recorder.into_iter().for_each(|recorder| worker.start_recording(recorder));
        Ok(worker)
    }

    /// However it ends, the recording is left whole.
    pub fn run(mut self, messages: &Receiver<Message>) -> Result<Option<Summary>, RunError> {
        let outcome = self.serve(messages);
        let saved = self.stop_recording();
        outcome.and(saved)?;
        let checksums = self.options.frames.map(|_| self.simulation.checksums()).transpose()?;
        Ok(checksums
            .map(|checksums| Summary::of_run(&self.all_frames, &self.simulation, Some(checksums), &self.machine)))
    }

    fn serve(&mut self, messages: &Receiver<Message>) -> Result<(), RunError> {
        let mut pacer = Pacer::new(Instant::now());
        self.publish();
        while !(self.options.is_interrupted)()
            && (Some(self.frame) != self.options.frames || self.simulation.warmup_left() > 0)
        {
            match messages.recv_timeout(if self.paused { IDLE_PERIOD } else { pacer.wait(Instant::now()) }) {
                Ok(Message::Quit) | Err(RecvTimeoutError::Disconnected) => break,
                Ok(Message::Command(command)) => {
                    let outcome = self.obey(command);
                    self.complain(outcome);
                    self.publish();
                }
                Ok(Message::View(view)) => {
                    self.simulation.set_view(view);
                    self.needs_redraw = true;
                }
                Ok(Message::Fate { serial, fate }) => {
                    if let (Some(number), Fate::Drawn(Some(time))) = (self.ledger.settle(serial, fate), fate) {
                        (self.tell)(Event::GpuTime { number, time });
                    }
                }
                Err(RecvTimeoutError::Timeout) if self.paused => self.redraw()?,
                Err(RecvTimeoutError::Timeout) => {
                    self.courtesy.give_way();
                    pacer.step(Instant::now());
                    self.step()?;
                }
            }
            if let Some(name) = self.watch.as_mut().and_then(|watch| watch.has_changed().then(|| watch.name.clone())) {
                let outcome = self.obey(Command::Open(name));
                self.complain(outcome);
                self.publish();
            }
            self.release_rows(Some(Instant::now()))?;
        }
        Ok(())
    }

    fn complain(&self, outcome: Result<(), impl ToString>) {
        if let Err(error) = outcome {
            (self.tell)(Event::Notice(Notice::Problem(error.to_string())));
        }
    }

    fn obey(&mut self, command: Command) -> Outcome<()> {
        let settings = self.simulation.settings();
        self.needs_redraw = true;
        match command {
            Command::Switch(setting) if !setting.key().changes_particles() => self.simulation.switch(setting)?,
            Command::Switch(setting) => self.restart(self.simulation.scene().clone(), settings.with(setting))?,
            Command::Restart => self.restart(self.simulation.scene().clone(), settings)?,
            Command::Open(name) if has_extension(&name, "csv") => {
                let path = std::path::Path::new(&name);
                let (name, recording) =
                    (path.file_name().unwrap_or_default().display().to_string(), Recording::read(path)?);
                (self.tell)(Event::Overlay { name, recording: Box::new(recording) });
            }
            Command::Open(name) => self.open(&name)?,
            Command::Pause(paused) => self.paused = paused,
            Command::Step => {
                self.paused = true;
                self.step()?;
            }
            Command::Record(true) if self.recorder.is_none() => {
                // Frames from before the click stay out of it.
                self.release_rows(None)?;
                let recorder = Recorder::create_numbered(&std::env::current_dir()?, &files::stem(&self.simulation))?;
                self.start_recording(recorder);
            }
            Command::Record(true) | Command::Browse => {}
            Command::Record(false) => self.stop_recording()?,
            Command::LimitDrawing(limit) => {
                (self.options.draw_limit, self.staging.limit) = (limit, limit.on(&self.gpu))
            }
            Command::Pick { pixel, reach } => self.followed = self.simulation.pick(pixel, reach),
            Command::Unfollow => self.followed = None,
            Command::ColorBy(color_by) => self.simulation.color_by = color_by,
            Command::Swirl(swirling) => self.simulation.swirl(swirling),
            Command::Compare(vary, stat) => {
                let document = tasks::compare(&self.simulation, vary, stat, &mut self.watched())?;
                (self.tell)(Event::Result(document));
            }
            Command::Experiment(name) => {
                let document = tasks::experiment(name, self.simulation.budget(), &mut self.watched())?;
                (self.tell)(Event::Result(document));
            }
            // It is read only once the task has ended.
            Command::Cancel => self.cancelled.store(false, Relaxed),
            Command::Save(keepsake) => {
                let path = files::save(keepsake, &mut self.simulation)?;
                (self.tell)(Event::Notice(Notice::Done(format!("Saved {}", path.display()))));
            }
        }
        Ok(())
    }

    fn watched(&self) -> Watched<'_> {
        Watched::new(&self.tell, &self.cancelled, self.options.is_interrupted)
    }

    /// A scene file is watched even if it is broken, so that mending it opens it.
    fn open(&mut self, name: &str) -> Outcome<()> {
        let watch = SceneWatch::new(name);
        let is_watched = watch.is_some();
        self.watch = watch.or(self.watch.take());
        let scene =
            Scene::load(name, &mut Loading { budget: self.simulation.budget(), progress: &mut self.watched() })?;
        let scene = Scene { warmup: self.options.plan.warmup.unwrap_or(scene.warmup), ..scene };
        self.restart(Arc::new(scene), self.simulation.settings())?;
        self.watch.take_if(|_| !is_watched);
        Ok(())
    }

    fn restart(&mut self, scene: Arc<Scene>, settings: crate::settings::Settings) -> Result<(), RunError> {
        self.release_rows(None)?;
        self.simulation.restart(scene, settings)?;
        self.heading = Arc::new(Heading::new(self.simulation.scene(), &self.machine));
        self.followed = None;
        (self.tell)(Event::Restarted);
        Ok(())
    }

    fn step(&mut self) -> Result<(), RunError> {
        if self.simulation.warmup_left() == 0 && self.switched_until == self.frame {
            self.switched_until += 1;
            for setting in self.options.plan.switches_at(self.frame).collect::<Vec<_>>() {
                let outcome = self.obey(Command::Switch(setting));
                self.complain(outcome);
            }
        }
        let (warmup_left, serial) = (self.simulation.warmup_left(), self.staging.submitted);
        let cost = match self.simulation.frame(&mut self.staging) {
            Ok(cost) => cost,
            Err(error @ SimError::Device(_)) => return Err(error.into()),
            Err(error) if self.options.frames.is_some() => return Err(error.into()),
            Err(error) => {
                self.paused = true;
                self.complain(Err(format!("Paused: {error}")));
                self.publish();
                return Ok(());
            }
        };
        let (number, settings) = (self.frame as i64 - i64::from(warmup_left), self.simulation.resolved_settings());
        let awaited = (self.staging.submitted > serial).then_some(serial);
        self.needs_redraw = awaited.is_none();
        self.frame += u64::from(warmup_left == 0);
        self.ledger.push(Entry { number, is_warmup: warmup_left > 0, cost, settings, awaited, made: Instant::now() });
        (self.tell)(Event::Frame { number, cost: Box::new(cost), settings });
        self.publish();
        Ok(())
    }

    /// Brings the picture of a paused simulation up to date, once a buffer is free.
    fn redraw(&mut self) -> Result<(), RunError> {
        if self.needs_redraw {
            self.gpu.poll(false)?;
            if self.staging.has_room() {
                self.needs_redraw = false;
                let outcome = self.simulation.redraw(&mut self.staging).map(drop);
                self.complain(outcome);
                self.publish();
            }
        }
        Ok(())
    }

    fn publish(&mut self) {
        let threads = Threads::count(self.simulation.resolved_settings().threads);
        let measure =
            || Probe::beyond_the_caches(&self.machine, self.simulation.budget()).ok()?.measure_on(threads).ok();
        let snapshot = Snapshot {
            bandwidth: *self.bandwidths.entry(threads).or_insert_with(measure),
            paused: self.paused,
            warmup_is_given: self.options.plan.warmup.is_some(),
            recording: self.recording.clone(),
            followed: self.followed.map(|handle| self.simulation.follow(handle)),
            adapter: self.machine.adapter.clone().unwrap_or_default(),
            draw_limit: self.options.draw_limit,
            most_drawn: self.staging.limit as u64,
            ..Snapshot::of(&self.simulation)
        };
        (self.tell)(Event::Snapshot(Box::new(snapshot)));
    }

    fn release_rows(&mut self, now: Option<Instant>) -> Result<(), RunError> {
        while let Some(entry) = self.ledger.release(now) {
            if entry.is_warmup {
                continue;
            }
            let row = Row { frame: entry.number as u64, cost: entry.cost, settings: entry.settings };
            if self.options.frames.is_some() {
                self.all_frames.push(&row);
            }
            let (Some(recorder), RecordingState::Writing { frames, .. }) = (&mut self.recorder, &mut self.recording)
            else {
                continue;
            };
            *frames += 1;
            if let Err(error) = recorder.push(&self.heading, row) {
                (self.recorder, self.recording) = (None, RecordingState::Idle);
                // A script asked for this recording and must hear that it failed; a person can see the notice.
                if self.options.frames.is_some() {
                    return Err(error.into());
                }
                self.complain(Err(format!("Recording stopped: {error}")));
            }
        }
        Ok(())
    }

    fn start_recording(&mut self, recorder: Recorder) {
        self.recording = RecordingState::Writing { path: recorder.path().to_owned(), frames: 0 };
        self.recorder = Some(recorder);
    }

    fn stop_recording(&mut self) -> Result<(), RunError> {
        self.release_rows(None)?;
        let Some(recorder) = self.recorder.take() else { return Ok(()) };
        self.recording = RecordingState::Idle;
        let (path, checksums) = (recorder.path().to_owned(), self.simulation.checksums().ok());
        let summary =
            recorder.finish(|recording| Summary::of_run(recording, &self.simulation, checksums, &self.machine))?;
        self.recording = RecordingState::Saved { path, frames: summary.frames as u64 };
        Ok(())
    }
}
