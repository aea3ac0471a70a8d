//! Where the window's frames end up: in the recording, if one is running, and in the summary of `--frames`.

use std::sync::Arc;

use stridelab_lab::recording::{Heading, Recording, Row, Summary};
use stridelab_measure::Machine;
use stridelab_platform::Instant;
use stridelab_report::output::{Ending, WriteError};
use stridelab_report::units::counted;
use stridelab_sim::{SimError, Simulation};

use super::pending_rows::PendingRows;
use crate::RecordingSink;
use crate::ui::RecordingState;

pub struct Logbook {
    pub machine: Machine,
    pub pending_rows: PendingRows,
    heading: Arc<Heading>,
    recorder: Option<Box<dyn RecordingSink>>,
    state: RecordingState,
    /// Whether the recording leaves the warm-up out, as `run` does.
    skips_warmup: bool,
    /// The number of the latest row. A restart's warm-up counts on from there, so that rows stay in order.
    last_frame: Option<i64>,
    /// Every frame, if a summary of them is wanted.
    all_frames: Option<Recording>,
}

impl Logbook {
    pub fn new(simulation: &Simulation, machine: Machine, keeps_all: bool) -> Self {
        let (heading, all_frames) =
            (Arc::new(Heading::new(simulation.scene(), &machine)), keeps_all.then(Recording::default));
        Self {
            machine,
            pending_rows: PendingRows::default(),
            heading,
            recorder: None,
            state: RecordingState::Idle,
            skips_warmup: false,
            last_frame: None,
            all_frames,
        }
    }

    pub fn state(&self) -> &RecordingState {
        &self.state
    }

    pub fn is_recording(&self) -> bool {
        self.recorder.is_some()
    }

    /// The rows of the earlier scene must have been released.
    pub fn turn_to(&mut self, simulation: &Simulation) {
        self.heading =
            Arc::new(Heading { scene: Some(simulation.title()), ..Heading::new(simulation.scene(), &self.machine) });
    }

    /// Takes the rows whose GPU time has arrived or is overdue. A failed write ends the recording.
    pub fn release_rows(&mut self, now: Option<Instant>) -> Result<(), WriteError> {
        while let Some(entry) = self.pending_rows.release(now) {
            let row =
                Row { frame: entry.number, is_warmup: entry.is_warmup, cost: entry.cost, settings: entry.settings };
            self.all_frames.iter_mut().filter(|_| !row.is_warmup).for_each(|all| all.push(&row));
            if row.is_warmup && self.skips_warmup {
                continue;
            }
            if let (Some(recorder), RecordingState::Writing { frames, .. }) = (&mut self.recorder, &mut self.state) {
                *frames += 1;
                let frame = *self.last_frame.insert(self.last_frame.map_or(row.frame, |last| last + 1));
                let row = Row { frame, ..row };
                if let Err(error) = recorder.push(&self.heading, row) {
                    (self.recorder, self.state) = (None, RecordingState::Idle);
                    return Err(error);
                }
            }
        }
        Ok(())
    }

    pub fn start_recording(&mut self, recorder: Box<dyn RecordingSink>, skips_warmup: bool) {
        (self.skips_warmup, self.last_frame) = (skips_warmup, None);
        self.state = RecordingState::Writing { path: recorder.path().to_owned(), frames: 0 };
        self.recorder = Some(recorder);
    }

    /// Returns a sentence that says where it went, if one was being written.
    pub fn stop_recording(
        &mut self,
        simulation: &mut Simulation,
        ending: Ending,
    ) -> Result<Option<String>, WriteError> {
        self.release_rows(None)?;
        let Some(recorder) = self.recorder.take() else { return Ok(None) };
        let (state, checksums) = (std::mem::take(&mut self.state), simulation.checksums().ok());
        let frames = if let RecordingState::Writing { frames, .. } = state { frames } else { 0 };
        let summarise = |recording: &Recording| Summary::of_run(recording, simulation, checksums, &self.machine);
        recorder.finish(&counted(frames, "frame"), ending, &summarise).map(Some)
    }

    /// Of every frame, if they were kept.
    pub fn take_summary(&mut self, simulation: &mut Simulation) -> Result<Option<Summary>, SimError> {
        let Some(all_frames) = &self.all_frames.take() else { return Ok(None) };
        let checksums = simulation.checksums()?;
        Ok(Some(Summary::of_run(all_frames, simulation, Some(checksums), &self.machine)))
    }
}
