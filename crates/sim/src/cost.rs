//! The stages of a frame, and what one frame cost.

use std::time::Duration;

use stridelab_platform::Instant;
use strum::{EnumCount, EnumMessage, VariantArray};

/// In the order in which they run, except that a migration comes before its frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumCount, VariantArray)]
#[derive(strum::Display, strum::IntoStaticStr, EnumMessage)]
#[strum(serialize_all = "snake_case")]
pub enum Stage {
    /// Sorts the particles by the cell of space that each is in, to find their neighbours.
    Grid,
    /// Rewrites the store in the order of the cells, so that neighbours in space are neighbours in memory.
    Reorder,
    /// Reads each particle's neighbours through their indices, and sums the forces between them.
    Interact,
    /// Makes the new particles and inserts them; the store grows here.
    Spawn,
    /// Finds the particles whose time is up, and marks them.
    Expire,
    /// Adds the time step to each particle's age: it uses 4 of the 48 bytes, so the layout matters most here.
    Age,
    /// Applies the forces and colliders to position and velocity: it uses 24 of the 48 bytes.
    Move,
    /// Culls to the view, and writes a depth key and a 16-byte draw record for each visible particle.
    Extract,
    /// Works out how much sunlight reaches each particle and the ground, and shades the draw records.
    Light,
    /// Takes the marked particles out of the store, in the way that `deletion` says.
    Remove,
    /// Reads whole particles through random handles, as game code would.
    Lookup,
    /// Orders the visible particles from back to front. It reads only keys, so no layout changes it.
    Sort,
    /// Hands the draw records and their order to the GPU.
    Upload,
    /// Draws the particles on the CPU, or waits for the GPU to draw them. A window on a GPU never waits.
    Draw,
    /// Copies the particles into a new layout or strategy: paid once, at a switch.
    Migrate,
}

/// Anything of which a frame has a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Timer {
    Stage(Stage),
    /// The wall time of all the frame's stages, without waits for the display.
    Total,
    GpuDraw,
}

impl Timer {
    pub const COUNT: usize = Stage::COUNT + 2;

    pub fn all() -> impl Iterator<Item = Self> + Clone {
        Self::stages().chain([Self::Total, Self::GpuDraw])
    }

    pub fn stages() -> impl Iterator<Item = Self> + Clone {
        Stage::VARIANTS.iter().copied().map(Self::Stage)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Stage(stage) => stage.into(),
            Self::Total => "total",
            Self::GpuDraw => "gpu_draw",
        }
    }

    /// What it times, in a sentence.
    pub fn about(self) -> &'static str {
        match self {
            Self::Stage(stage) => stage.get_documentation().unwrap_or_default(),
            Self::Total => "All the stages of a frame, without waits for the display.",
            Self::GpuDraw => "The GPU's own time for drawing the particles, where the adapter can tell it.",
        }
    }

    /// Its place in [`Self::all`].
    pub fn index(self) -> usize {
        match self {
            Self::Stage(stage) => stage as usize,
            Self::Total => Stage::COUNT,
            Self::GpuDraw => Stage::COUNT + 1,
        }
    }
}

impl From<Stage> for Timer {
    fn from(stage: Stage) -> Self {
        Self::Stage(stage)
    }
}

/// One frame's times. What did not run has none, which is not the same as zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Times([Option<Duration>; Timer::COUNT]);

impl Times {
    pub fn get(&self, timer: impl Into<Timer>) -> Option<Duration> {
        self.0[timer.into().index()]
    }

    pub fn ms(&self, timer: impl Into<Timer>) -> Option<f64> {
        self.get(timer).map(|time| time.as_nanos() as f64 / 1e6)
    }

    pub fn add(&mut self, timer: impl Into<Timer>, time: Duration) {
        *self.0[timer.into().index()].get_or_insert_default() += stridelab_platform::whole_ticks(time);
    }

    /// Runs `work` and adds its time to `stage`.
    pub fn measure<R>(&mut self, stage: Stage, work: impl FnOnce() -> R) -> R {
        let start = Instant::now();
        let result = work();
        self.add(stage, start.elapsed());
        result
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FrameCost {
    pub times: Times,
    pub live: u64,
    pub visible: u64,
    /// Fewer than `visible` under a draw limit, and zero for a frame that was not drawn.
    pub drawn: u64,
    /// Births that were stopped since the scene started, because they did not fit the capacity or found no room.
    pub dropped: u64,
    /// Those of `dropped` for which the colliders left no room.
    pub without_room: u64,
    pub committed_bytes: u64,
}

impl FrameCost {
    /// A sentence for each reason why births were stopped. Every command that ran the scene shows them.
    pub fn warnings(&self) -> impl Iterator<Item = String> + use<> {
        let reasons = [
            (self.dropped - self.without_room, "did not fit; raise `capacity`, or leave it at `auto`"),
            (self.without_room, "found no room outside the colliders; check which way each plane's `normal` points"),
        ];
        let sentence = |(count, reason)| format!("{count} {} {reason}.", if count == 1 { "birth" } else { "births" });
        reasons.into_iter().filter(|&(count, _)| count > 0).map(sentence)
    }
}
