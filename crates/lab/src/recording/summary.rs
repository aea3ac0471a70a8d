//! A run in a few figures, in the shape of its JSON.

use std::collections::BTreeMap;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use stridelab_measure::{FORMAT, Machine, Provenance, Stats};
use stridelab_scene::CloudFacts;
use stridelab_sim::cost::Timer;
use stridelab_sim::settings::{Key, Renderer};
use stridelab_sim::{Checksums, Simulation};

use super::{Recording, Stretch};
use crate::SettingTexts;

/// A value for each timer that ran. In JSON the stages are nested under `stages`, and the others stand beside it.
#[derive(Clone, Debug, PartialEq)]
pub struct Timings<T>(pub BTreeMap<Timer, T>);

impl<T> Timings<T> {
    pub fn of(mut value: impl FnMut(Timer) -> Option<T>) -> Self {
        Self(Timer::all().filter_map(|timer| Some((timer, value(timer)?))).collect())
    }
}

impl<T: Serialize> Serialize for Timings<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Stages<'a, T>(&'a BTreeMap<Timer, T>);

        impl<T: Serialize> Serialize for Stages<'_, T> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.range(..Timer::Total).map(|(timer, value)| (timer.name(), value)))
            }
        }

        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("stages", &Stages(&self.0))?;
        self.0.range(Timer::Total..).try_for_each(|(timer, value)| map.serialize_entry(timer.name(), value))?;
        map.end()
    }
}

/// Settings and counts are those of the last frame.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    format: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scene: Option<String>,
    pub settings: SettingTexts,
    pub machine: Provenance,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warmup: Option<u32>,
    /// How many the timings cover.
    pub frames: usize,
    /// How many of the recorded frames belong to a warm-up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recorded_warmup: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub live: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub visible: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dropped: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub committed_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checksum: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub draw_checksum: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cloud: Option<CloudFacts>,
    #[serde(flatten)]
    pub timings: Timings<Stats>,
    pub warnings: Vec<String>,
}

fn warnings(machine: &Provenance, recording: &Recording) -> Vec<String> {
    let mut warnings = machine.warnings();
    if recording.measured().any(|stretch| stretch.is_warmup) {
        warnings.push("Every frame is from the warm-up, while the population was still building up.".into());
    }
    let is_drawn = recording.last_drawn().is_some_and(|drawn| drawn > 0);
    let by_gpu = |it: &&Stretch| it.settings.0.get(&Key::Renderer).is_none_or(|it| *it == Renderer::Gpu.to_string());
    let has_time = |it: &Stretch| recording.series(Timer::GpuDraw, it.rows.clone()).next().is_some();
    let gpu_stretches = Vec::from_iter(recording.measured().filter(by_gpu));
    if is_drawn && !recording.lacks_gpu_column && !gpu_stretches.is_empty() && !gpu_stretches.into_iter().any(has_time)
    {
        warnings.push("`gpu_draw` is unknown: the adapter gave no usable timestamps.".into());
    }
    warnings
}

impl Summary {
    /// What the CSV alone can tell.
    pub fn of(recording: &Recording) -> Self {
        let [live, visible, _drawn, dropped, committed_bytes] = recording.last_counts;
        let stopped = dropped.filter(|&count| count > 0).map(|count| {
            format!("Births that did not fit the capacity, or found no room outside the colliders: {count}.")
        });
        let machine = Provenance { name: recording.heading.machine.clone(), details: None };
        Self {
            format: FORMAT,
            scene: recording.heading.scene.clone(),
            settings: recording.stretches.last().map(|last| last.settings.clone()).unwrap_or_default(),
            warnings: stopped.into_iter().chain(warnings(&machine, recording)).collect(),
            machine,
            warmup: recording.heading.warmup,
            frames: recording.measured().map(|stretch| stretch.rows.len()).sum(),
            recorded_warmup: Some(recording.warmup_rows()).filter(|&rows| rows > 0),
            live,
            visible,
            dropped,
            committed_bytes,
            checksum: None,
            draw_checksum: None,
            cloud: None,
            timings: Timings::of(|timer| {
                let series = recording.measured().flat_map(|stretch| recording.series(timer, stretch.rows.clone()));
                Stats::of(series.map(|(_, time)| time))
            }),
        }
    }

    /// The same, with what the simulation knows after its last frame.
    pub fn of_run(
        recording: &Recording,
        simulation: &Simulation,
        checksums: Option<Checksums>,
        machine: &Machine,
    ) -> Self {
        let recorded = Self::of(recording);
        let now = simulation.counts();
        Self {
            scene: Some(simulation.title()),
            settings: if recorded.frames > 0 { recorded.settings } else { (&simulation.resolved_settings()).into() },
            machine: machine.into(),
            warnings: now.warnings().chain(warnings(&machine.into(), recording)).collect(),
            warmup: Some(simulation.scene().warmup),
            live: recorded.live.or(Some(now.live)),
            visible: recorded.visible.or(Some(now.visible)),
            dropped: recorded.dropped.or(Some(now.dropped)),
            committed_bytes: recorded.committed_bytes.or(Some(now.committed_bytes)),
            checksum: checksums.map(|checksums| checksums.particles.to_string()),
            draw_checksum: checksums.map(|checksums| checksums.draw.to_string()),
            cloud: simulation.scene().cloud.as_ref().map(|cloud| cloud.facts),
            ..recorded
        }
    }
}
