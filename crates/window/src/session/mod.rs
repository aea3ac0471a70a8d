//! The simulation's thread: obeys the panel, and steps at most 60 times a second.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use stridelab_advise::Subject;
use stridelab_input::toml_file::has_extension;
use stridelab_lab::command::struct_file_hint;
use stridelab_lab::experiment::Experiment;
use stridelab_lab::recording::document::Named;
use stridelab_lab::recording::{Recorder, RecordingFiles, Summary};
use stridelab_lab::run::RunError;
use stridelab_measure::Bandwidth;
use stridelab_report::output::{Ending, Spared};
use stridelab_report::units::counted;
use stridelab_scene::{ParameterId, Scene};
use stridelab_sim::settings::{Renderer, Setting, Settings};
use stridelab_sim::{Setup, SimError, Simulation, View};
use stridelab_sort::Sort;
use stridelab_store::Handle;

use super::files::{self, SceneWatch};
use super::logbook::Logbook;
use super::output::{PictureOutput, Sent};
use super::pacer::Pacer;
use super::paint_gate::PaintGate;
use super::pending_rows::{Fate, PendingRow};
use super::tasks::{self, Fallible, Watched};
use super::{AppError, Options};
use crate::ui::{Adjustment, Command, Event, Notice, Snapshot};

/// How often a paused simulation looks for Ctrl-C, and for a buffer to redraw into.
const IDLE_PERIOD: Duration = Duration::from_millis(30);

pub enum Message {
    Command(Command),
    View(View),
    Fate {
        serial: u64,
        fate: Fate,
    },
    /// Something failed on another thread.
    Problem(&'static str),
    Quit,
}

pub struct Worker {
    options: Options,
    simulation: Simulation,
    output: PictureOutput,
    tell: Box<dyn Fn(Event) + Send>,
    /// Set from the main thread, since a task reads no messages.
    pub cancelled: Arc<AtomicBool>,
    paint_gate: PaintGate,
    watch: Option<SceneWatch>,
    logbook: Logbook,
    /// The older file that `--record` names, if there is one.
    spared: Option<Spared>,
    bandwidths: HashMap<usize, Option<Bandwidth>>,

    /// The next frame that counts, across restarts.
    frame: u64,
    /// The frame whose `--switch`es are next.
    switched_until: u64,
    paused: bool,
    /// The picture is behind the particles or the view.
    needs_redraw: bool,
    followed: Option<Handle>,
}

impl Worker {
    pub fn new(
        mut options: Options,
        mut simulation: Simulation,
        mut output: PictureOutput,
        paint_gate: PaintGate,
        tell: Box<dyn Fn(Event) + Send>,
    ) -> Result<Self, AppError> {
        if options.plan.all_settings().iter().any(|settings| settings.renderer == Renderer::Gpu) {
            output.open_gpu(options.adapter.as_deref(), &options.plan.budget)?;
        }
        simulation.auto_renderer = output.auto_renderer();
        let mut spared = None;
        let mut logbook = Logbook::new(&simulation, output.machine(), options.plan.frames.is_some());
        if let Some(files) = options.record.take() {
            // With `--frames` the recording is a script's, and has the rows that `run` would give it.
            let recorder = Recorder::start(files).map_err(RunError::from)?;
            spared = recorder.spared();
            logbook.start_recording(recorder, options.plan.frames.is_some());
        }
        Ok(Self {
            watch: SceneWatch::new(&simulation.scene().name),
            cancelled: Arc::default(),
            paint_gate,
            options,
            simulation,
            output,
            tell,
            logbook,
            spared,
            bandwidths: HashMap::new(),
            frame: 0,
            switched_until: 0,
            paused: false,
            needs_redraw: false,
            followed: None,
        })
    }

    /// However it ends, the recording is left whole.
    pub fn run(mut self, messages: &Receiver<Message>) -> Result<Option<Summary>, RunError> {
        let outcome = self.serve(messages);
        let has_all_frames = self.options.plan.frames.map_or(!(self.options.is_interrupted)(), |it| it == self.frame);
        let ending = if outcome.is_ok() && has_all_frames { Ending::Complete } else { Ending::CutShort };
        let saved = self.logbook.stop_recording(&mut self.simulation, ending);
        self.spared.iter().filter(|spared| spared.partial.exists()).for_each(|spared| eprintln!("{spared}"));
        outcome?;
        saved?;
        Ok(self.logbook.summary(&mut self.simulation)?)
    }

    fn serve(&mut self, messages: &Receiver<Message>) -> Result<(), RunError> {
        let mut pacer = Pacer::new(Instant::now());
        for name in std::mem::take(&mut self.options.opened) {
            let outcome = self.obey(Command::Open(name));
            self.complain(outcome);
        }
        self.publish();
        while !(self.options.is_interrupted)()
            && (Some(self.frame) != self.options.plan.frames || self.simulation.warmup_left() > 0)
        {
            let can_redraw = self.paused && self.needs_redraw && self.output.has_room(&self.simulation)?;
            let patience = if can_redraw { Duration::ZERO } else { IDLE_PERIOD };
            match if self.paused { messages.recv_timeout(patience) } else { pacer.receive(messages) } {
                Ok(Message::Quit) | Err(RecvTimeoutError::Disconnected) => break,
                Ok(Message::Command(command)) => {
                    let asked = if let Command::Switch(setting) = command { Some(setting) } else { None };
                    let outcome = self.obey(command);
                    if let (Some(setting), Err(_)) = (asked, &outcome) {
                        (self.tell)(Event::Refused(setting));
                    }
                    self.complain(outcome);
                    self.publish();
                }
                Ok(Message::Problem(text)) => {
                    self.complain(Err(text));
                    self.publish();
                }
                Ok(Message::View(view)) => {
                    self.simulation.set_view(view);
                    self.needs_redraw = true;
                }
                Ok(Message::Fate { serial, fate }) => {
                    if let (Some(number), Fate::Drawn(Some(time))) =
                        (self.logbook.pending_rows.settle(serial, fate), fate)
                    {
                        (self.tell)(Event::GpuTime { number, time });
                    }
                }
                Err(RecvTimeoutError::Timeout) if can_redraw => self.redraw(),
                Err(RecvTimeoutError::Timeout) if self.paused => {}
                Err(RecvTimeoutError::Timeout) => {
                    pacer.step(Instant::now());
                    self.step()?;
                }
            }
            if let Some(name) = self.watch.as_mut().and_then(|watch| watch.has_changed().then(|| watch.name.clone())) {
                let event = if name == self.simulation.scene().name { Event::Reloaded } else { Event::Restarted };
                let outcome = self.open(&name, event);
                self.needs_redraw = true;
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

    fn obey(&mut self, command: Command) -> Fallible<()> {
        let settings = self.simulation.settings();
        self.needs_redraw = true;
        match command {
            Command::Switch(setting @ Setting::Renderer(renderer)) => {
                self.prepare(renderer)?;
                self.simulation.switch(setting)?;
            }
            Command::Switch(setting) if !setting.key().changes_particles() => self.simulation.switch(setting)?,
            Command::Switch(setting) => {
                self.restart(self.simulation.scene().clone(), settings.with(setting), Event::Restarted)?
            }
            Command::Restart => self.restart(self.simulation.scene().clone(), settings, Event::Restarted)?,
            Command::Adjust(id, value) => self.adjust(id, value)?,
            Command::Open(name) if has_extension(&name, "csv") => {
                let path = std::path::Path::new(&name);
                let recording = Named::read(path, path.file_name().unwrap_or_default().display().to_string())?;
                (self.tell)(Event::Recording(Box::new(recording)));
            }
            Command::Open(name) if Subject::is_file(&name) => return Err(struct_file_hint(&name).into()),
            Command::Open(name) if Experiment::is_file(&name) => {
                let experiment = tasks::open_experiment(&name, &self.simulation.budget().whole(), &mut self.watched())?;
                (self.tell)(Event::Experiment(Box::new(experiment)));
            }
            Command::Open(name) => self.open(&name, Event::Restarted)?,
            Command::Pause(paused) => self.paused = paused,
            Command::Step => {
                self.paused = true;
                self.step()?;
            }
            Command::Record(true) if !self.logbook.is_recording() => {
                // Frames from before the click stay out of it.
                self.release_rows(None)?;
                let files =
                    files::in_a_writable_folder(|it| RecordingFiles::numbered(it, &files::stem(&self.simulation)))?;
                self.logbook.start_recording(Recorder::start(files)?, false);
            }
            Command::Record(true) | Command::Browse => {}
            Command::Record(false) => {
                if let Some((path, frames)) = self.logbook.stop_recording(&mut self.simulation, Ending::Complete)? {
                    let text =
                        format!("Saved {} to {}, with a summary beside it", counted(frames, "frame"), path.display());
                    (self.tell)(Event::Notice(Notice::Done(text)));
                }
            }
            Command::LimitDrawing(limit) => self.output.draw_limit = limit,
            Command::Pick { pixel, reach } => self.followed = self.simulation.pick(pixel, reach),
            Command::Unfollow => self.followed = None,
            Command::ColorBy(color_by) => self.simulation.color_by = color_by,
            Command::Swirl(swirling) => self.simulation.swirl(swirling),
            Command::Up(up) => {
                if self.simulation.scene().cloud.is_some() {
                    let (before, name) = (self.options.plan.up, self.simulation.scene().name.clone());
                    self.options.plan.up = up;
                    self.open(&name, Event::Restarted).inspect_err(|_| self.options.plan.up = before)?;
                }
            }
            Command::Compare(vary, stat) => {
                let document =
                    tasks::compare(&self.simulation, vary, stat, self.options.adapter.as_deref(), &mut self.watched())?;
                (self.tell)(Event::Result(document));
            }
            Command::Experiment(name) => {
                let document = tasks::experiment(
                    &name,
                    self.options.adapter.as_deref(),
                    &self.simulation.budget().whole(),
                    &mut self.watched(),
                )?;
                (self.tell)(Event::Result(document));
            }
            Command::Measure(name) => self.measure(name)?,
            // It is read only once the task has ended.
            Command::Cancel => self.cancelled.store(false, Relaxed),
            Command::Save(keepsake) => {
                let path = files::save(keepsake, &mut self.simulation, self.options.adapter.as_deref())?;
                (self.tell)(Event::Notice(Notice::Done(format!("Saved {}", path.display()))));
            }
        }
        Ok(())
    }

    /// Leaves the lesson's scene running, in the case that its claim is held against.
    fn measure(&mut self, name: &str) -> Fallible<()> {
        let (mut experiment, results) = tasks::lesson(name, &self.simulation.budget().whole(), &mut self.watched())?;
        let claim = experiment.claims.remove(0);
        let variant = experiment.variants.swap_remove(claim.against);
        // These suit the measurement, but would spoil the picture.
        let is_kept =
            |it: &Setting| matches!(it, Setting::Threads(_) | Setting::Renderer(_) | Setting::Sort(Sort::None));
        let settings =
            variant.settings.iter().filter(|it| !is_kept(it)).fold(self.simulation.settings(), Settings::with);
        (self.tell)(Event::Measured(Box::new((claim, results.comparison))));
        (self.watch, self.paused) = (None, false);
        Ok(self.restart(variant.scene, settings, Event::Restarted)?)
    }

    /// Refuses `gpu` if there is no adapter.
    fn prepare(&mut self, renderer: Renderer) -> Fallible<()> {
        let Options { adapter, plan, .. } = &self.options;
        if renderer == Renderer::Gpu && self.output.open_gpu(adapter.as_deref(), &plan.budget)? {
            self.release_rows(None)?;
            self.logbook.machine = self.output.machine();
            self.logbook.turn_to(&self.simulation);
        }
        Ok(())
    }

    fn watched(&self) -> Watched<'_> {
        Watched::new(&self.tell, &self.cancelled, self.options.is_interrupted)
    }

    /// A scene file is watched even if it is broken, so that mending it opens it.
    fn open(&mut self, name: &str, event: Event) -> Fallible<()> {
        let watch = SceneWatch::new(name);
        let is_watched = watch.is_some();
        self.watch = watch.or(self.watch.take());
        let budget = self.simulation.budget().whole();
        let up = self.options.plan.up;
        let scene = tasks::open_scene(name, up, &budget, &mut self.watched())?;
        let scene = Scene { warmup: self.options.plan.warmup.unwrap_or(scene.warmup), ..scene };
        // What the user has switched stays, unless this scene and the last open differently in it.
        let opening = |scene: &Scene| Settings::opening(scene, &self.options.plan.given);
        let (before, after) = (opening(self.simulation.scene())?, opening(&scene)?);
        let mut settings = after.changes_from(&before).fold(self.simulation.settings(), Settings::with);
        if scene.cloud.is_some() && name != self.simulation.scene().name {
            // A count that was chosen for another scene would thin or repeat its points.
            (settings.particles, settings.capacity) = Default::default();
        }
        self.prepare(settings.renderer)?;
        self.restart(Arc::new(scene), settings, event)?;
        self.watch.take_if(|_| !is_watched);
        Ok(())
    }

    fn adjust(&mut self, id: ParameterId, now: f64) -> Fallible<()> {
        let before = self.simulation.scene().clone();
        let scene = before.adjusted(id, now)?;
        self.release_rows(None)?;
        let handles_resolve = self.simulation.adjust(Arc::new(scene))?;
        self.followed.take_if(|_| !handles_resolve);
        self.logbook.turn_to(&self.simulation);
        let was = before.parameters(id.part).iter().find(|parameter| parameter.id == id).map_or(now, |it| it.value);
        let name = format!("{} {}", before.name_of(id.part), id.key);
        (self.tell)(Event::Adjusted(Adjustment { id, name, was, now }));
        Ok(())
    }

    /// `event` tells the panels.
    fn restart(&mut self, scene: Arc<Scene>, settings: Settings, event: Event) -> Result<(), RunError> {
        self.release_rows(None)?;
        self.output.admit(&self.simulation, Setup { scene: &scene, settings })?;
        self.simulation.restart(scene, settings)?;
        self.logbook.turn_to(&self.simulation);
        self.followed = None;
        (self.tell)(event);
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
        let warmup_left = self.simulation.warmup_left();
        self.paint_gate.begin_step();
        let drawn = self.output.draw(&mut self.simulation, Simulation::frame);
        self.paint_gate.end_step(matches!(drawn, Ok((_, Sent::Picture))));
        let (cost, sent) = match drawn {
            Ok(drawn) => drawn,
            Err(error @ SimError::Device(_)) => return Err(error.into()),
            Err(error) if self.options.plan.frames.is_some() => return Err(error.into()),
            Err(error) => {
                self.paused = true;
                self.complain(Err(format!("Paused: {error}")));
                self.publish();
                return Ok(());
            }
        };
        let (number, settings) = (self.frame as i64 - i64::from(warmup_left), self.simulation.resolved_settings());
        let awaited = if let Sent::Upload { serial } = sent { Some(serial) } else { None };
        self.needs_redraw = sent == Sent::Nothing;
        self.frame += u64::from(warmup_left == 0);
        let entry = PendingRow { number, is_warmup: warmup_left > 0, cost, settings, awaited, made: Instant::now() };
        self.logbook.pending_rows.push(entry);
        (self.tell)(Event::Frame { number, is_warmup: warmup_left > 0, cost: Box::new(cost), settings });
        self.publish();
        Ok(())
    }

    /// Brings the picture of a paused simulation up to date.
    fn redraw(&mut self) {
        self.needs_redraw = false;
        let outcome = self.output.draw(&mut self.simulation, Simulation::redraw).map(drop);
        self.complain(outcome);
        self.publish();
    }

    fn publish(&mut self) {
        let threads = self.simulation.resolved_settings().threads.count();
        let machine = &self.logbook.machine;
        let measure = || Bandwidth::measure(machine, threads, self.simulation.budget());
        let adapter = machine.adapter.as_ref().zip(machine.staging.as_ref());
        let snapshot = Snapshot {
            bandwidth: *self.bandwidths.entry(threads).or_insert_with(measure),
            paused: self.paused,
            warmup_is_given: self.options.plan.warmup.is_some(),
            recording: self.logbook.state().clone(),
            followed: self.followed.map(|handle| self.simulation.follow(handle)),
            machine: machine.to_string(),
            adapter: adapter.map_or("none in use".into(), |(name, staging)| format!("{name}, {staging} staging")),
            draw_limit: self.output.draw_limit,
            max_drawn: self.output.max_drawn(&self.simulation) as u64,
            drawn: self.output.drawn,
            ..Snapshot::of(&self.simulation)
        };
        (self.tell)(Event::Snapshot(Box::new(snapshot)));
    }

    fn release_rows(&mut self, now: Option<Instant>) -> Result<(), RunError> {
        while let Err(error) = self.logbook.release_rows(now) {
            // A script asked for this recording and must hear that it failed; a person can see the notice.
            if self.options.plan.frames.is_some() {
                return Err(error.into());
            }
            self.complain(Err(format!("Recording stopped: {error}")));
        }
        Ok(())
    }
}
