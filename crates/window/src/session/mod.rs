//! The running simulation, with its recording and its long jobs. No call waits, and none does more than one step.
//!
//! Its driver asks for the [next work](Session::next_work), has it [hear](Session::hear) the messages that arrive until
//! that is due, and then has it [performed](Session::perform).

mod commands;
mod frames;
mod link;
mod logbook;
mod looping;
mod output;
mod pending_rows;
mod saving;
mod scenes;
mod tasks;
mod watch;

use std::collections::HashMap;
use std::sync::mpsc::Receiver;

use stridelab_lab::recording::Summary;
use stridelab_lab::run::RunError;
use stridelab_measure::Bandwidth;
use stridelab_platform::Instant;
use stridelab_report::output::Ending;
use stridelab_sim::settings::Renderer;
use stridelab_sim::{Gesture, SimError, Simulation, View};
use stridelab_store::Handle;

pub(crate) use self::link::Link;
use self::logbook::Logbook;
use self::looping::Looping;
pub(crate) use self::output::{Mailbox, PictureOutput, WindowGpu};
pub(crate) use self::pending_rows::Fate;
use self::tasks::RunningTask;
use self::watch::SceneWatch;
use crate::ui::{Command, Event};
use crate::{AppError, Options, RecordingSink};

pub enum Message {
    Command(Command),
    View(View),
    Fate {
        serial: u64,
        fate: Fate,
    },
    /// Something failed outside the session.
    Problem(String),
    Quit,
}

/// What the session has to do next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    /// A frame, when the [`Pacer`](crate::Pacer) allows it.
    Step,
    /// One lap of a comparison. Messages must wait until the comparison is over.
    Lap,
    /// The picture of a paused simulation is out of date.
    Redraw,
    /// It is paused. It should still be performed now and then, to notice a scene file that has changed.
    Rest,
    Finished,
}

pub struct Session {
    pub inbox: Receiver<Message>,
    link: Link,
    options: Options,
    simulation: Simulation,
    output: PictureOutput,
    watch: Option<SceneWatch>,
    logbook: Logbook,
    task: Option<RunningTask>,
    looping: Option<Looping>,
    /// By the number of threads.
    bandwidths: HashMap<usize, Option<Bandwidth>>,

    /// The next frame that counts, across restarts.
    frame: u64,
    /// The frame whose `--switch`es are next.
    switched_until: u64,
    paused: bool,
    has_quit: bool,
    /// The picture is behind the particles or the view.
    needs_redraw: bool,
    followed: Option<Handle>,
    /// What the pointer did in the latest step.
    gesture: Option<Gesture>,
}

impl Session {
    pub(crate) fn new(
        options: Options,
        mut simulation: Simulation,
        mut output: PictureOutput,
        link: Link,
        inbox: Receiver<Message>,
    ) -> Result<Self, AppError> {
        if options.plan.all_settings().iter().any(|settings| settings.renderer == Renderer::Gpu) {
            output.open_gpu(&*link.host, &options.plan.budget)?;
        }
        simulation.auto_renderer = output.auto_renderer();
        Ok(Self {
            watch: SceneWatch::new(&simulation.scene().name),
            logbook: Logbook::new(&simulation, output.machine(), options.plan.frames.is_some()),
            inbox,
            link,
            options,
            simulation,
            output,
            task: None,
            looping: None,
            bandwidths: HashMap::new(),
            frame: 0,
            switched_until: 0,
            paused: false,
            has_quit: false,
            needs_redraw: false,
            followed: None,
            gesture: None,
        })
    }

    /// Opens the files that the options name, and tells the panels how things stand. Every frame goes to `recording`.
    pub fn begin(&mut self, recording: Option<Box<dyn RecordingSink>>) {
        if let Some(recording) = recording {
            // With `--frames` the recording is a script's, and has the rows that `run` would give it.
            self.logbook.start_recording(recording, self.options.plan.frames.is_some());
        }
        for name in std::mem::take(&mut self.options.opened) {
            let outcome = self.obey(Command::Open(name));
            self.link.complain(outcome);
        }
        self.publish();
    }

    pub fn next_work(&mut self) -> Result<Work, SimError> {
        let has_all_frames = Some(self.frame) == self.options.plan.frames && self.simulation.warmup_left() == 0;
        Ok(if self.has_quit || has_all_frames || self.link.host.is_interrupted() {
            Work::Finished
        } else if self.task.is_some() {
            Work::Lap
        } else if !self.paused {
            Work::Step
        } else if self.needs_redraw && self.output.has_room(&self.simulation)? {
            Work::Redraw
        } else {
            Work::Rest
        })
    }

    pub fn hear(&mut self, message: Message) -> Result<(), RunError> {
        match message {
            Message::Quit => self.has_quit = true,
            Message::Command(command) => {
                let asked = if let Command::Switch(setting) = command { Some(setting) } else { None };
                let outcome = self.obey(command);
                if let (Some(setting), Err(_)) = (asked, &outcome) {
                    self.link.tell(Event::Refused(setting));
                }
                self.answer(outcome);
            }
            Message::Problem(text) => self.answer(Err(text)),
            Message::View(view) => {
                self.simulation.set_view(view);
                self.needs_redraw = true;
            }
            Message::Fate { serial, fate } => {
                if let (Some(number), Fate::Drawn(Some(time))) = (self.logbook.pending_rows.settle(serial, fate), fate)
                {
                    self.link.tell(Event::GpuTime { number, time });
                }
            }
        }
        self.release_rows(Some(Instant::now()))
    }

    pub fn perform(&mut self, work: Work) -> Result<(), RunError> {
        match work {
            Work::Step => self.step()?,
            Work::Lap => self.advance_task(),
            Work::Redraw => self.redraw(),
            Work::Rest | Work::Finished => {}
        }
        if self.task.is_none() {
            self.reload_if_changed();
        }
        self.release_rows(Some(Instant::now()))
    }

    /// Leaves the recording whole, whatever the `outcome` of the work was. Returns the summary that `--frames` asks for.
    pub fn finish(mut self, outcome: Result<(), RunError>) -> Result<Option<Summary>, RunError> {
        let has_all_frames = self.options.plan.frames.map_or(!self.link.host.is_interrupted(), |it| it == self.frame);
        let ending = if outcome.is_ok() && has_all_frames { Ending::Complete } else { Ending::CutShort };
        let saved = self.logbook.stop_recording(&mut self.simulation, ending);
        outcome?;
        saved?;
        Ok(self.logbook.take_summary(&mut self.simulation)?)
    }

    /// In place of [`Self::finish`], for a window that stays open: returns the same summary, and pauses.
    pub fn hold(&mut self) -> Result<Option<Summary>, RunError> {
        self.release_rows(None)?;
        (self.options.plan.frames, self.paused, self.needs_redraw) = (None, true, true);
        self.publish();
        Ok(self.logbook.take_summary(&mut self.simulation)?)
    }

    /// Tells the panels of a failure, and how things stand now.
    fn answer(&mut self, outcome: Result<(), impl ToString>) {
        self.link.complain(outcome);
        self.publish();
    }

    fn release_rows(&mut self, now: Option<Instant>) -> Result<(), RunError> {
        while let Err(error) = self.logbook.release_rows(now) {
            // A script asked for this recording and must hear that it failed; a person can see the notice.
            if self.options.plan.frames.is_some() {
                return Err(error.into());
            }
            self.link.complain(Err(format!("Recording stopped: {error}")));
        }
        Ok(())
    }
}
