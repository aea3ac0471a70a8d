//! A run's frames in memory, from a live run or from a file.

use std::ops::Range;
use std::path::PathBuf;

use stridelab_measure::{Machine, Stats};
use stridelab_scene::Scene;
use stridelab_sim::cost::{FrameCost, Timer};
use stridelab_sim::settings::{Key, Settings};

use crate::SettingTexts;

/// The columns of counts, between `frame` and the times.
pub(super) const COUNTS: [&str; 5] = ["live", "visible", "drawn", "dropped", "committed_bytes"];

/// The column that is 1 in the rows of a warm-up.
pub(super) const WARMING_UP: &str = "warming_up";
/// The column of [`Heading::scene_keys`], with spaces between them.
pub(super) const SCENE_KEYS: &str = "scene_keys";

/// Why a recording cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {reason}", path.display())]
pub struct RecordingError {
    pub(super) path: PathBuf,
    pub(super) reason: String,
}

/// What a frame ran, where and after how long a warm-up. A file may lack any of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Heading {
    pub scene: Option<String>,
    pub warmup: Option<u32>,
    pub machine: Option<String>,
    /// The settings that the scene's file names. To run it again they must be given even at their defaults.
    pub scene_keys: Vec<Key>,
}

impl Heading {
    pub fn new(scene: &Scene, machine: &Machine) -> Self {
        Self {
            scene: Some(scene.title()),
            warmup: Some(scene.warmup),
            machine: Some(machine.to_string()),
            scene_keys: Key::named_by(scene),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row {
    /// Negative in the first warm-up, which only the window records.
    pub frame: i64,
    pub is_warmup: bool,
    pub cost: FrameCost,
    pub settings: Settings,
}

impl Row {
    pub(super) fn counts(&self) -> [u64; COUNTS.len()] {
        let cost = &self.cost;
        [cost.live, cost.visible, cost.drawn, cost.dropped, cost.committed_bytes]
    }
}

/// The rows between two switches, or a switch and the edge of a warm-up.
#[derive(Clone, Debug, PartialEq)]
pub struct Stretch {
    pub rows: Range<usize>,
    pub settings: SettingTexts,
    pub is_warmup: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Recording {
    /// That of the last row.
    pub heading: Heading,
    pub frames: Vec<i64>,
    pub stretches: Vec<Stretch>,
    /// A column for each timer, with NaN where it did not run.
    pub(super) times_ms: [Vec<f64>; Timer::COUNT],
    pub(super) last_counts: [Option<u64>; COUNTS.len()],
    /// Whether it was read from a file without `gpu_draw_ms`.
    pub(super) lacks_gpu_column: bool,
}

impl Recording {
    pub fn push(&mut self, row: &Row) {
        self.last_counts = row.counts().map(Some);
        let mut times = Timer::all().map(|timer| row.cost.times.ms(timer));
        let times = std::array::from_fn(|_| times.next().flatten());
        self.append(row.frame, row.is_warmup, times, Some((&row.settings).into()));
    }

    /// `settings` may be left out if they are those of the row before.
    pub(super) fn append(
        &mut self,
        frame: i64,
        is_warmup: bool,
        times_ms: [Option<f64>; Timer::COUNT],
        settings: Option<SettingTexts>,
    ) {
        let row = self.frames.len();
        match self.stretches.last_mut() {
            Some(last) if last.is_warmup == is_warmup && settings.as_ref().is_none_or(|it| *it == last.settings) => {
                last.rows.end += 1;
            }
            last => {
                let settings = settings.or(last.map(|last| last.settings.clone())).unwrap_or_default();
                self.stretches.push(Stretch { rows: row..row + 1, settings, is_warmup });
            }
        }
        self.frames.push(frame);
        self.times_ms.iter_mut().zip(times_ms).for_each(|(column, time)| column.push(time.unwrap_or(f64::NAN)));
    }

    pub fn rows(&self) -> Range<usize> {
        0..self.frames.len()
    }

    /// How many particles the last frame drew.
    pub fn last_drawn(&self) -> Option<u64> {
        self.last_counts[2]
    }

    pub fn warmup_rows(&self) -> usize {
        self.stretches.iter().filter(|stretch| stretch.is_warmup).map(|stretch| stretch.rows.len()).sum()
    }

    /// The stretches that a summary covers: those after a warm-up, or all if there is nothing but warm-up.
    pub fn measured(&self) -> impl Iterator<Item = &Stretch> {
        let is_all_warmup = self.warmup_rows() == self.frames.len();
        self.stretches.iter().filter(move |stretch| is_all_warmup || !stretch.is_warmup)
    }

    /// Frame number and time, for each of these rows in which the timer ran.
    pub fn series(&self, timer: Timer, rows: Range<usize>) -> impl Iterator<Item = (i64, f64)> + Clone + '_ {
        let times = self.times_ms[timer.index()][rows.clone()].iter().copied();
        self.frames[rows].iter().copied().zip(times).filter(|(_, time)| !time.is_nan())
    }

    pub fn stats(&self, timer: Timer, rows: Range<usize>) -> Option<Stats> {
        Stats::of(self.series(timer, rows).map(|(_, time)| time))
    }
}
