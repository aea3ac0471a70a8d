//! All that passes between the panels and the session.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use stridelab_lab::command::CommandLine;
use stridelab_lab::compare::Vary;
use stridelab_lab::experiment::Experiment;
use stridelab_lab::lesson::Measurement;
use stridelab_lab::recording::document::Named;
use stridelab_measure::{Bandwidth, Stat};
use stridelab_memory::SweptBytes;
use stridelab_report::Document;
use stridelab_report::figure::Figure;
use stridelab_scene::{ParameterId, Scene, Up};
use stridelab_sim::cost::{FrameCost, Timer};
use stridelab_sim::settings::{Key, Setting, Settings};
use stridelab_sim::{ColorBy, Followed, Gesture, Occupation, Simulation, SweptColumns, Touch};
use stridelab_store::Mapping;

use crate::render::DrawLimit;

const MAX_BLOCK_CELLS: usize = 1024;

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Switch(Setting),
    /// Changes a number of the scene, and keeps the particles.
    Adjust(ParameterId, f64),
    /// A built-in name, a scene file, a point cloud, an experiment or a recording.
    Open(String),
    /// Asks which file to open.
    Browse,
    Restart,
    Pause(bool),
    /// Pauses, and runs one frame.
    Step,
    Record(bool),
    LimitDrawing(DrawLimit),
    /// Follows the particle at a pixel of the scene.
    Pick {
        pixel: [f32; 2],
        reach: f32,
    },
    Unfollow,
    ColorBy(ColorBy),
    Swirl(bool),
    /// Puts the pointer on the particles, moves it, or takes it off.
    Touch(Option<Touch>),
    /// Whether the right half of the picture is drawn unsorted.
    Split(bool),
    /// Saves the next few seconds as a GIF.
    Loop,
    /// Opens the point cloud again, with this axis of its file pointing up.
    Up(Up),
    Compare(Vary, Stat),
    /// Runs an experiment, by its built-in name or its path.
    Experiment(String),
    /// Runs the experiment that ends the lesson of this name, and then its scene.
    Measure(&'static str),
    /// Measures how fast memory is, unless that is known. It takes a moment and much memory, so it waits to be asked.
    MeasureBandwidth,
    /// Stops the task that is running.
    Cancel,
    Save(Keepsake),
}

/// Something to save as a new file.
#[derive(Clone, Debug, PartialEq)]
pub enum Keepsake {
    /// The scene, with every particle drawn.
    Screenshot,
    /// The scene as it has been adjusted, and as it is seen.
    Scene,
    Slide(SlideFormat, Figure),
    /// Every slide of the lesson that has this name.
    Slides {
        name: &'static str,
        format: SlideFormat,
        slides: Vec<Figure>,
    },
    Page(Document),
    /// A student's work in the lessons.
    HandIn(Document),
}

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum SlideFormat {
    Png,
    Svg,
}

/// A long job, during which the simulation stands still and nothing is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Task {
    pub phase: &'static str,
    pub done: u64,
    pub of: u64,
}

pub enum Event {
    Snapshot(Box<Snapshot>),
    Notice(Notice),
    /// A switch did not happen. A notice says why.
    Refused(Setting),
    /// `None` when it has ended.
    Task(Option<Task>),
    Result(Document),
    /// The figures for the lesson of this name.
    Measured(&'static str, Box<Measurement>),
    /// A recording was opened.
    Recording(Box<Named>),
    /// The frames that follow belong to a new run.
    Restarted,
    /// They belong to a new run of the same file, and go on in the same graph.
    Reloaded,
    /// The next frame is the first with this value.
    Adjusted(Adjustment),
    /// The next frame is the first in which the pointer does this, or nothing.
    Touched(Option<Gesture>),
    /// An experiment's file was opened, and is yet to run.
    Experiment(Box<Experiment>),
    /// Frames of a warm-up have numbers below the first recorded frame's.
    Frame {
        number: i64,
        is_warmup: bool,
        cost: Box<FrameCost>,
        settings: Settings,
    },
    GpuTime {
        number: i64,
        time: Duration,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Adjustment {
    pub id: ParameterId,
    /// Such as "drag strength".
    pub name: String,
    pub was: f64,
    pub now: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    /// Something that was refused, or did not work.
    Problem(String),
    Done(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum RecordingState {
    #[default]
    Idle,
    Writing {
        path: PathBuf,
        frames: u64,
    },
}

/// The simulation as it stood after its latest frame or command.
#[derive(Clone)]
pub struct Snapshot {
    pub scene: Arc<Scene>,
    pub settings: Settings,
    pub resolved: Settings,
    pub counts: FrameCost,
    /// The factor on each of the scene's rates.
    pub birth_scale: f64,
    pub warmup_left: u32,
    /// By `--warmup`, in place of the scene's own.
    pub warmup_is_given: bool,
    pub mapping: Mapping,
    pub occupation: Occupation,
    /// Never empty.
    pub sweeps: Vec<SweptColumns>,
    pub swept: BTreeMap<Timer, SweptBytes>,
    pub used_bytes: u64,
    pub color_by: ColorBy,
    pub swirling: bool,
    pub is_split: bool,
    /// From 0 to 1, while a loop is being saved.
    pub loop_progress: Option<f32>,
    pub paused: bool,
    pub recording: RecordingState,
    pub followed: Option<Followed>,
    pub machine: String,
    pub adapter: String,
    pub draw_limit: DrawLimit,
    /// What the draw limit comes to on this adapter.
    pub max_drawn: u64,
    /// How many particles the latest picture has.
    pub drawn: u64,
    /// On the current number of threads.
    pub bandwidth: Option<Bandwidth>,
    /// Whether that has yet to be measured.
    pub awaits_bandwidth: bool,
}

impl Snapshot {
    /// What the simulation itself knows; the rest is as at the start.
    pub fn of(simulation: &Simulation) -> Self {
        Self {
            scene: simulation.scene().clone(),
            settings: simulation.settings(),
            resolved: simulation.resolved_settings(),
            counts: simulation.counts(),
            birth_scale: simulation.birth_scale(),
            warmup_left: simulation.warmup_left(),
            warmup_is_given: false,
            mapping: simulation.store().slots().mapping().clone(),
            occupation: simulation.occupation(MAX_BLOCK_CELLS),
            sweeps: simulation.sweeps(),
            swept: simulation.swept_bytes(),
            used_bytes: simulation.budget().used_bytes() as u64,
            color_by: simulation.color_by,
            swirling: simulation.is_swirling(),
            is_split: simulation.is_split(),
            loop_progress: None,
            paused: false,
            recording: RecordingState::Idle,
            followed: None,
            machine: String::new(),
            adapter: String::new(),
            draw_limit: DrawLimit::default(),
            max_drawn: u64::MAX,
            drawn: 0,
            bandwidth: None,
            awaits_bandwidth: false,
        }
    }

    /// Applies the command optimistically, so that a key pressed twice during one slow frame steps twice. The simulation
    /// answers every command with a new snapshot, which undoes this if it refused.
    pub(super) fn anticipate(&mut self, command: &Command) {
        match *command {
            Command::Switch(setting) => self.settings = self.settings.with(setting),
            Command::Pause(paused) => self.paused = paused,
            Command::ColorBy(color_by) => self.color_by = color_by,
            Command::Swirl(swirling) => self.swirling = swirling,
            Command::Split(is_split) => self.is_split = is_split,
            _ => {}
        }
    }

    /// Opens the window on this scene with these settings.
    pub fn command_line(&self) -> String {
        let line = CommandLine::new([""; 0])
            .scene(&self.scene.title())
            .settings(&(&self.settings).into(), &Key::named_by(&self.scene));
        let own_warmup = Some(self.scene.warmup).filter(|_| self.warmup_is_given);
        line.flags("warmup", own_warmup)
            .flags("up", self.scene.unusual_up())
            .flags("draw-limit", Some(self.draw_limit).filter(|&limit| limit != DrawLimit::default()))
            .flags("color-by", Some(self.color_by).filter(|&color_by| color_by != ColorBy::default()))
            .finish()
    }
}
