//! All that passes between the panels and the simulation's thread.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::cost::{FrameCost, Timer};
use crate::layout::Mapping;
use crate::measure::Bandwidth;
use crate::render::DrawLimit;
use crate::scene::Scene;
use crate::settings::{Setting, Settings};
use crate::sim::{Followed, Occupation, Simulation, SweptBytes};

const MOST_BLOCK_CELLS: usize = 1024;

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Switch(Setting),
    /// A built-in name or a file.
    Open(String),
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
}

pub enum Event {
    Snapshot(Box<Snapshot>),
    Notice(Notice),
    /// The frames that follow belong to a new run.
    Restarted,
    /// Frames of a warm-up have numbers below the first recorded frame's.
    Frame {
        number: i64,
        cost: Box<FrameCost>,
        settings: Settings,
    },
    GpuTime {
        number: i64,
        time: Duration,
    },
}

/// Something that was refused, or did not work.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice(pub String);

#[derive(Clone, Debug, Default, PartialEq)]
pub enum RecordingState {
    #[default]
    Idle,
    Writing {
        path: PathBuf,
        frames: u64,
    },
    Saved {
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
    pub warmup_left: u32,
    pub mapping: Mapping,
    pub occupation: Occupation,
    pub swept: BTreeMap<Timer, SweptBytes>,
    pub used_bytes: u64,
    pub paused: bool,
    pub recording: RecordingState,
    pub followed: Option<Followed>,
    pub adapter: String,
    pub draw_limit: DrawLimit,
    /// What the draw limit comes to on this adapter.
    pub most_drawn: u64,
    /// On the current number of threads.
    pub bandwidth: Option<Bandwidth>,
}

impl Snapshot {
    /// What the simulation itself knows; the rest is as at the start.
    pub fn of(simulation: &Simulation) -> Self {
        Self {
            scene: simulation.scene().clone(),
            settings: simulation.settings(),
            resolved: simulation.resolved_settings(),
            counts: simulation.counts(),
            warmup_left: simulation.warmup_left(),
            mapping: simulation.store().raw().mapping().clone(),
            occupation: simulation.occupation(MOST_BLOCK_CELLS),
            swept: simulation.swept_bytes(),
            used_bytes: simulation.budget().used_bytes() as u64,
            paused: false,
            recording: RecordingState::Idle,
            followed: None,
            adapter: String::new(),
            draw_limit: DrawLimit::default(),
            most_drawn: u64::MAX,
            bandwidth: None,
        }
    }
}
