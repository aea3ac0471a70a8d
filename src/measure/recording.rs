//! A run's frames in memory, from a live run or from a file.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use super::{Machine, Stats};
use crate::cost::{FrameCost, Timer};
use crate::scene::Scene;
use crate::settings::{Key, Settings};

/// The version of the CSV and of the JSON.
pub const FORMAT: u32 = 1;
/// The columns of counts, between `frame` and the times.
pub(super) const COUNTS: [&str; 5] = ["live", "visible", "drawn", "dropped", "committed_bytes"];

#[derive(Debug, thiserror::Error)]
pub enum RecordingError {
    #[error("cannot write {}: {error}", path.display())]
    Write { path: PathBuf, error: std::io::Error },
    #[error("{}: {reason}", path.display())]
    Read { path: PathBuf, reason: String },
}

/// What a frame ran, where and after how long a warm-up. A file may lack any of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Heading {
    pub scene: Option<String>,
    pub warmup: Option<u32>,
    pub machine: Option<String>,
}

impl Heading {
    pub fn new(scene: &Scene, machine: &Machine) -> Self {
        Self { scene: Some(scene.name.clone()), warmup: Some(scene.warmup), machine: Some(machine.to_string()) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row {
    pub frame: u64,
    pub cost: FrameCost,
    pub settings: Settings,
}

impl Row {
    pub(super) fn counts(&self) -> [u64; COUNTS.len()] {
        let cost = &self.cost;
        [cost.live, cost.visible, cost.drawn, cost.dropped, cost.committed_bytes]
    }
}

/// Settings as they were written, since a recording may hold values that this version does not know.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SettingTexts(pub BTreeMap<Key, String>);

impl From<&Settings> for SettingTexts {
    fn from(settings: &Settings) -> Self {
        Self(settings.iter().map(|setting| (setting.key(), setting.to_string())).collect())
    }
}

impl SettingTexts {
    pub fn changes_from<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = (Key, &'a str)> {
        self.0.iter().filter(|&(key, text)| earlier.0.get(key) != Some(text)).map(|(&key, text)| (key, text.as_str()))
    }
}

impl serde::Serialize for SettingTexts {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let value = |text: &str| text.parse::<u64>().map_or_else(|_| text.into(), serde_json::Value::from);
        serializer.collect_map(self.0.iter().map(|(key, text)| (key.column(), value(text))))
    }
}

/// The rows between two switches.
#[derive(Clone, Debug, PartialEq)]
pub struct Stretch {
    pub rows: Range<usize>,
    pub settings: SettingTexts,
}

#[derive(Clone, Debug, Default)]
pub struct Recording {
    /// That of the last row.
    pub heading: Heading,
    pub frames: Vec<u64>,
    pub stretches: Vec<Stretch>,
    /// A column for each timer, with NaN where it did not run.
    pub(super) times_ms: [Vec<f64>; Timer::COUNT],
    pub(super) last_counts: [Option<u64>; COUNTS.len()],
}

impl Recording {
    pub fn push(&mut self, row: &Row) {
        self.last_counts = row.counts().map(Some);
        let mut times = Timer::all().map(|timer| row.cost.times.ms(timer));
        let settings = SettingTexts::from(&row.settings);
        let switched = self.stretches.last().is_none_or(|last| last.settings != settings);
        self.append(row.frame, std::array::from_fn(|_| times.next().flatten()), switched.then_some(settings));
    }

    /// `switched_to` begins a new stretch, and must for the first row.
    pub(super) fn append(
        &mut self,
        frame: u64,
        times_ms: [Option<f64>; Timer::COUNT],
        switched_to: Option<SettingTexts>,
    ) {
        let row = self.frames.len();
        self.stretches.extend(switched_to.map(|settings| Stretch { rows: row..row, settings }));
        self.stretches.last_mut().expect("the first row begins a stretch").rows.end += 1;
        self.frames.push(frame);
        self.times_ms.iter_mut().zip(times_ms).for_each(|(column, time)| column.push(time.unwrap_or(f64::NAN)));
    }

    pub fn rows(&self) -> Range<usize> {
        0..self.frames.len()
    }

    /// Frame number and time, for each of these rows in which the timer ran.
    pub fn series(&self, timer: Timer, rows: Range<usize>) -> impl Iterator<Item = (u64, f64)> + Clone + '_ {
        let times = self.times_ms[timer.index()][rows.clone()].iter().copied();
        self.frames[rows].iter().copied().zip(times).filter(|(_, time)| !time.is_nan())
    }

    pub fn stats(&self, timer: Timer, rows: Range<usize>) -> Option<Stats> {
        Stats::of(self.series(timer, rows).map(|(_, time)| time))
    }
}
