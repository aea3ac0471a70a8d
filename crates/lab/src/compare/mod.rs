//! Compares settings in interleaved rounds.
//!
//! Each lap replays the same frames from one snapshot, in newly allocated memory, so that neither the moment in the
//! scene nor one lucky placement decides anything. Setting a lap up is not timed.

mod comparing;
mod document;
mod finding;
mod scaling;
pub mod spreadsheet;
mod vary;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use stridelab_measure::{Case, Comparison, Lap, Progress, Stat, Streamer};
use stridelab_memory::Budget;
use stridelab_scene::Scene;
use stridelab_sim::cost::Timer;
use stridelab_sim::settings::{Cache, Setting, Settings};
use stridelab_sim::{Setup, SimError, Simulation, Sink, Size, admit};

pub use self::comparing::Comparing;
pub use self::document::document;
pub use self::vary::Vary;
use crate::run::turn_camera;
use crate::screen::Screen;

pub const MAX_CASES: usize = 256;
pub const DEFAULT_FRAMES: u64 = 10;
pub const MAX_FRAMES: u64 = 100_000;
pub const DEFAULT_DURATION: Duration = Duration::from_secs(10);

#[derive(Debug, thiserror::Error)]
pub enum CompareError {
    #[error("`{0}` and `{1}` should hold the same particles, but their checksums differ; this is a bug in stridelab")]
    Mismatch(String, String),
    #[error("the comparison was stopped")]
    Stopped,
    #[error(transparent)]
    Sim(#[from] SimError),
}

impl From<stridelab_memory::MemoryError> for CompareError {
    fn from(error: stridelab_memory::MemoryError) -> Self {
        Self::Sim(error.into())
    }
}

/// What one case runs.
#[derive(Clone, Debug)]
pub struct Variant {
    pub label: String,
    pub scene: Arc<Scene>,
    pub settings: Settings,
    /// How far the camera circles its target each frame.
    pub turn_degrees: f64,
}

impl Variant {
    /// Every combination, with the last key changing fastest.
    pub fn grid(scene: &Arc<Scene>, base: Settings, varied: &[Vary]) -> Result<Vec<Self>, String> {
        let mut combinations: Vec<Vec<Setting>> = vec![Vec::new()];
        for Vary(values) in varied {
            if combinations[0].iter().any(|earlier| earlier.key() == values[0].key()) {
                return Err(format!("`{}` is varied twice; list all its values in one --vary", values[0].key()));
            }
            if combinations.len() * values.len() > MAX_CASES {
                return Err(format!("a comparison may have at most {MAX_CASES} cases"));
            }
            let longer =
                combinations.iter().flat_map(|start| values.iter().map(|&value| [start, &[value][..]].concat()));
            combinations = longer.collect();
        }
        let variant = |chosen: Vec<Setting>| Self {
            settings: chosen.iter().copied().fold(base, Settings::with),
            label: Setting::label(chosen),
            scene: scene.clone(),
            turn_degrees: 0.0,
        };
        Ok(combinations.into_iter().map(variant).collect())
    }

    pub fn settings_of(variants: &[Self]) -> Vec<Settings> {
        variants.iter().map(|variant| variant.settings).collect()
    }

    /// The variant's own settings may be slow or large on purpose, so its snapshot takes only what shapes the particles.
    fn snapshot_settings(&self) -> Settings {
        let shaping = self.settings.iter().filter(|setting| setting.key().changes_particles());
        shaping.fold(Settings::default(), Settings::with)
    }

    fn has_the_particles_of(&self, scene: &Arc<Scene>, settings: &Settings) -> bool {
        *scene == self.scene && self.settings.gives_the_particles_of(settings)
    }

    fn can_start_from(&self, snapshot: &Simulation) -> bool {
        self.has_the_particles_of(snapshot.scene(), &snapshot.settings())
    }
}

#[derive(Clone, Debug)]
pub struct Compare {
    pub variants: Vec<Variant>,
    /// In each lap; at least one.
    pub frames: u64,
    pub stat: Stat,
    pub duration: Duration,
    pub size: Size,
}

impl Compare {
    /// All of it in one call; see [`Comparing`].
    pub fn run(
        &self,
        running: Option<&Simulation>,
        screen: Option<Screen>,
        budget: &Budget,
        progress: &mut dyn Progress,
    ) -> Result<Comparison, CompareError> {
        let mut comparing = Comparing::start(self.clone(), running, screen, budget)?;
        loop {
            if let Some(comparison) = comparing.advance(running, progress)? {
                return Ok(comparison);
            }
        }
    }

    fn is_cold(&self) -> bool {
        self.variants.iter().any(|variant| variant.settings.cache == Cache::Cold)
    }

    /// The most that any variant uses.
    fn threads(&self) -> usize {
        self.variants.iter().map(|variant| variant.settings.threads.count()).max().unwrap_or(1)
    }

    /// The first variant of each kind of particles that `running` does not have.
    fn starters(&self, running: Option<&Simulation>) -> impl Iterator<Item = &Variant> {
        let is_starter = move |&(index, variant): &(usize, &Variant)| {
            let shares = |other: &Variant| variant.has_the_particles_of(&other.scene, &other.settings);
            !running.is_some_and(|running| variant.can_start_from(running))
                && !self.variants[..index].iter().any(shares)
        };
        self.variants.iter().enumerate().filter(is_starter).map(|(_, variant)| variant)
    }

    /// Memory must hold every snapshot, and one lap at a time.
    fn check(
        &self,
        running: Option<&Simulation>,
        screen: Option<&Screen>,
        flush_bytes: usize,
        budget: &Budget,
    ) -> Result<(), SimError> {
        let snapshots = self.starters(running).map(|it| Setup { scene: &it.scene, settings: it.snapshot_settings() });
        let laps = self.variants.iter().map(|it| Setup { scene: &it.scene, settings: it.settings });
        let setups: Vec<Setup> = snapshots.chain(laps).collect();
        let frames = self.frames + running.map_or(0, |running| running.clock().into());
        let all_settings = Variant::settings_of(&self.variants);
        screen.map_or(Ok(()), |screen| screen.admit(&all_settings, self.size))?;
        admit(&setups, frames, &budget.whole(), |footprints| {
            let (snapshots, laps) = footprints.split_at(setups.len() - self.variants.len());
            let kept: u64 = snapshots.iter().map(|snapshot| snapshot.store.held_bytes).sum();
            let warm_ups = snapshots.iter().map(|snapshot| snapshot.frame_bytes);
            let drawing = |slots| screen.map_or(0, |screen| screen.bytes(&all_settings, slots, self.size));
            kept + laps
                .iter()
                .map(|lap| lap.bytes() + drawing(lap.slots) + flush_bytes as u64)
                .chain(warm_ups)
                .max()
                .unwrap_or(0)
        })
    }

    /// Also returns the frame in which the store copied most to grow, if it copied at all.
    fn lap(
        &self,
        simulation: &mut Simulation,
        variant: &Variant,
        sink: &mut dyn Sink,
        mut flusher: Option<&mut Streamer>,
        go_on: &mut dyn FnMut() -> bool,
    ) -> Result<(Lap, Option<usize>), SimError> {
        // Faults the buffers in, and gives `stable` an order to start from.
        simulation.redraw(sink)?;
        let (mut lap, mut largest_copy) = (Lap::default(), (0, None));
        for frame in (1..=self.frames).take_while(|_| go_on()) {
            turn_camera(simulation, variant.turn_degrees * frame as f64);
            if let Some(flusher) = &mut flusher {
                simulation.pool().install(|| flusher.stream(false));
            }
            let (copied_before, times) = (simulation.store().copied_bytes(), simulation.frame(sink)?.times);
            let copied = simulation.store().copied_bytes().saturating_sub(copied_before);
            if copied > largest_copy.0 {
                largest_copy = (copied, Some(lap.0.len()));
            }
            lap.0.push(timers().map(|timer| times.ms(timer)).collect());
        }
        Ok((lap, largest_copy.1))
    }
}

/// The columns of a lap.
pub fn timers() -> impl Iterator<Item = Timer> {
    Timer::stages().chain([Timer::Total])
}

/// Cases with the same start must end with the same checksum.
pub fn check_agreement(cases: &[Case], start_of: impl Fn(usize) -> usize) -> Result<(), CompareError> {
    let mut firsts = BTreeMap::new();
    for (index, case) in cases.iter().enumerate() {
        let first = *firsts.entry(start_of(index)).or_insert(case);
        if first.checksum != case.checksum {
            return Err(CompareError::Mismatch(first.label.clone(), case.label.clone()));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cases_from_one_snapshot_must_agree_and_others_need_not() {
        let case = |(label, sum): (&str, &str)| Case { label: label.into(), checksum: sum.into(), ..Case::default() };
        let cases = [("a", "1"), ("b", "2"), ("c", "1"), ("d", "3")].map(case);
        assert!(check_agreement(&cases[..3], |case| case % 2).is_ok());
        assert!(check_agreement(&cases, |case| case % 2).unwrap_err().to_string().starts_with("`b` and `d` should"));
    }
}
