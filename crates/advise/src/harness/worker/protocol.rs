//! What the worker and its parent say to each other.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::harness::shape::Shape;
use crate::harness::storage::Layout;

/// Starts a line that is a reply.
pub const REPLY_PREFIX: &str = "\u{1}stridelab ";

#[derive(Serialize, Deserialize)]
pub struct Start {
    pub library: PathBuf,
    /// To remove if the parent dies.
    pub folder: PathBuf,
    pub shape: Shape,
    pub count: usize,
    /// Enough for any layout.
    pub container_bytes: usize,
    /// Read before each frame, to empty the caches.
    pub flush_bytes: usize,
}

/// A pass within a frame.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Step {
    pub pass: usize,
    pub sweeps: usize,
}

/// Some frames in one layout, from the records that `setup` made.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LapOrder {
    pub layout: Layout,
    pub steps: Vec<Step>,
    pub frames: usize,
    /// Whether the worker announces each pass, so that a crash can be blamed on it. That disturbs the times.
    pub is_watched: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LapResult {
    /// For each frame, for each step.
    pub times_ms: Vec<Vec<f64>>,
    /// Of the records at the end, without their padding.
    pub checksum: u64,
}

/// How a lap's records differ from those of the same lap in the user's own array.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Difference {
    pub records: usize,
    pub first_record: usize,
    /// The columns that differ in the first such record.
    pub columns: Vec<usize>,
    /// The first of those columns' bytes, in the user's array and in the other.
    pub values: [Vec<u8>; 2],
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    Start(Start),
    /// With `is_guarded`, any access to the user's own array from another layout is a crash.
    Lap {
        order: LapOrder,
        is_guarded: bool,
    },
    Compare(LapOrder),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Activity {
    Loading,
    Setup,
    Reset,
    Pass(usize),
    /// Any pass of a lap that is not watched.
    Passes,
    /// The worker's own work, which has no time limit.
    Copying,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Doing(Activity),
    Ready,
    Lap(LapResult),
    Compared(Difference),
    Failed(String),
}
