//! A comparison that is under way. Each call runs one step of a warm-up or one lap, so a page can paint between them.

use std::time::Duration;

use stridelab_measure::{Case, Comparison, Interleaving, Load, LoadMeter, Machine, Progress, Standing, Streamer};
use stridelab_memory::Budget;
use stridelab_sim::cost::Timer;
use stridelab_sim::settings::{Cache, Key, Renderer};
use stridelab_sim::{NoSink, SimError, Simulation, Sink};

use super::{Compare, CompareError, Variant, check_agreement, timers};
use crate::SettingTexts;
use crate::screen::Screen;

pub struct Comparing {
    job: Compare,
    machine: Machine,
    budget: Budget,
    /// With one, every frame is drawn.
    screen: Option<Screen>,
    /// One for each kind of particles that the running simulation does not have. The last may be warming up.
    snapshots: Vec<Simulation>,
    /// Once every snapshot is ready.
    racing: Option<Racing>,
}

struct Racing {
    rounds: Interleaving,
    /// Empties the caches, if a variant wants them cold.
    flusher: Option<Streamer>,
    aftermaths: Vec<Option<Aftermath>>,
    meter: LoadMeter,
}

impl Comparing {
    /// Refuses a job that memory cannot hold.
    ///
    /// Laps start from `running` where that has the variant's particles, and otherwise from the end of the warm-up.
    pub fn start(
        job: Compare,
        running: Option<&Simulation>,
        screen: Option<Screen>,
        budget: &Budget,
    ) -> Result<Self, SimError> {
        let machine = screen.as_ref().map_or_else(Machine::probe, Screen::machine);
        let flush_bytes = if job.is_cold() { machine.cache_flush_bytes(job.threads()) } else { 0 };
        job.check(running, screen.as_ref(), flush_bytes, budget)?;
        Ok(Self { job, machine, budget: budget.clone(), screen, snapshots: Vec::new(), racing: None })
    }

    /// `running` must be as it was at the start. Returns the result once there is one, and must then be dropped.
    pub fn advance(
        &mut self,
        running: Option<&Simulation>,
        progress: &mut dyn Progress,
    ) -> Result<Option<Comparison>, CompareError> {
        let Self { job, screen, budget, snapshots, racing: Some(racing), .. } = self else {
            return self.prepare(running, progress).map(|()| None);
        };
        let standing = racing.rounds.advance(progress, |case, go_on| {
            let variant = &job.variants[case];
            screen.iter_mut().for_each(Screen::release_memory);
            let used_before = budget.used_bytes();
            let mut simulation = start_of(variant, running, snapshots).1.fork(variant.settings)?;
            let flusher = racing.flusher.as_mut().filter(|_| variant.settings.cache == Cache::Cold);
            simulation.auto_renderer = screen.as_ref().map_or(Renderer::Auto, |screen| screen.auto);
            let sink: &mut dyn Sink = if let Some(screen) = screen { screen } else { &mut NoSink };
            let (lap, copying_frame) = job.lap(&mut simulation, variant, sink, flusher, go_on)?;
            let working_set_bytes = budget.used_bytes().saturating_sub(used_before);
            racing.aftermaths[case]
                .get_or_insert_with(|| Aftermath::of(&simulation, variant, working_set_bytes, copying_frame));
            Ok::<_, SimError>(lap)
        })?;
        match standing {
            Standing::GoingOn => Ok(None),
            Standing::Stopped => Err(CompareError::Stopped),
            Standing::Complete => self.conclude(running).map(Some),
        }
    }

    /// Takes one step towards having every snapshot.
    fn prepare(&mut self, running: Option<&Simulation>, progress: &mut dyn Progress) -> Result<(), CompareError> {
        let Self { job, machine, budget, snapshots, .. } = self;
        if let Some(snapshot) = snapshots.last_mut() {
            if snapshot.warmup_left() > 0 {
                let goes_on = progress.report("warming up", snapshot.clock().into(), snapshot.scene().warmup.into());
                return if goes_on { Ok(snapshot.warm_up_step()?) } else { Err(CompareError::Stopped) };
            }
            snapshot.release_buffers();
        }
        if let Some(variant) = job.starters(running).nth(snapshots.len()) {
            let (scene, settings) = (variant.scene.clone(), variant.snapshot_settings());
            snapshots.push(Simulation::for_frames(scene, settings, job.frames, job.size, budget)?);
            return Ok(());
        }
        let flusher = job.is_cold().then(|| Streamer::for_flushing(machine, job.threads(), budget)).transpose()?;
        let cases = job.variants.len();
        let meter = LoadMeter::start();
        let rounds = Interleaving::new(cases, job.duration, Duration::MAX);
        self.racing = Some(Racing { rounds, flusher, aftermaths: vec![None; cases], meter });
        Ok(())
    }

    fn conclude(&mut self, running: Option<&Simulation>) -> Result<Comparison, CompareError> {
        let Racing { rounds, flusher, aftermaths, meter } = self.racing.take().expect("the rounds have just ended");
        let (job, variants, machine, budget) = (&self.job, &self.job.variants, &self.machine, &self.budget);
        let crowding = meter.finish(job.threads());
        let (laps, aftermaths) = (rounds.laps, Vec::from_iter(aftermaths.into_iter().flatten()));
        let cases: Vec<Case> = aftermaths.iter().map(|aftermath| aftermath.case.clone()).collect();
        check_agreement(&cases, |case| start_of(&variants[case], running, &self.snapshots).0)?;
        // The probe of the bandwidth needs the room.
        drop((flusher, self.screen.take(), std::mem::take(&mut self.snapshots)));
        let names: Vec<&str> = timers().map(Timer::name).collect();
        let mut scenes = Vec::from_iter(variants.iter().map(|variant| variant.scene.title()));
        scenes.sort();
        scenes.dedup();
        let mut comparison = Comparison::new(&scenes.join(" and "), machine, job.stat, &names, cases, laps);
        (comparison.item, comparison.was_busy) = ("particle", crowding.is_some());
        comparison.warnings.extend(crowding);
        comparison.warnings.extend(aftermaths.iter().flat_map(|end| end.warnings.clone()));
        comparison.add_traffic(machine, budget, &Vec::from_iter(aftermaths.into_iter().map(|end| end.load)));
        Ok(comparison)
    }
}

/// The simulation that a variant's laps start from, with its place among them all.
fn start_of<'a>(
    variant: &Variant,
    running: Option<&'a Simulation>,
    snapshots: &'a [Simulation],
) -> (usize, &'a Simulation) {
    let mut all = running.into_iter().chain(snapshots).enumerate();
    all.find(|(_, snapshot)| variant.can_start_from(snapshot)).expect("each has a snapshot")
}

/// What a variant's first lap leaves behind.
#[derive(Clone)]
struct Aftermath {
    case: Case,
    load: Load,
    warnings: Vec<String>,
}

impl Aftermath {
    fn of(simulation: &Simulation, variant: &Variant, working_set_bytes: usize, copying_frame: Option<usize>) -> Self {
        let (counts, resolved) = (simulation.counts(), simulation.resolved_settings());
        let mut settings = SettingTexts::from(&resolved);
        settings.0.insert(Key::Cache, resolved.cache.to_string());
        let case = Case {
            label: variant.label.clone(),
            settings: settings.into(),
            count: resolved.particles.0,
            checksum: simulation.checksum().to_string(),
            live: counts.live,
            committed_bytes: counts.committed_bytes,
            copied_bytes: simulation.store().copied_bytes() as u64,
            copying_frame,
            working_set_bytes: working_set_bytes as u64,
            touched_bytes: Some(simulation.touched_bytes()),
            stages: Vec::new(),
        };
        let swept = simulation.swept_bytes().into_iter().map(|(timer, bytes)| (timer.index(), bytes)).collect();
        let warnings = counts.warnings().map(|warning| format!("`{}`: {warning}", variant.label)).collect();
        Self { case, warnings, load: Load { threads: resolved.threads.count(), swept } }
    }
}
