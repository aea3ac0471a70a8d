//! What each of the panels' commands does.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use stridelab_input::toml_file::has_extension;
use stridelab_lab::experiment::Experiment;
use stridelab_lab::recording::document::Named;
use stridelab_report::output::Ending;
use stridelab_sim::settings::Setting;

use super::looping::Looping;
use super::tasks::RunningTask;
use super::{Session, saving, scenes};
use crate::ui::{Command, Event, Notice};
use crate::{Fallible, availability};

impl Session {
    pub(super) fn obey(&mut self, command: Command) -> Fallible<()> {
        self.needs_redraw = true;
        match command {
            Command::Switch(setting) => self.switch(setting)?,
            Command::Restart => {
                self.restart(self.simulation.scene().clone(), self.simulation.settings(), Event::Restarted)?
            }
            Command::Adjust(id, value) => self.adjust(id, value)?,
            Command::Open(name) => self.open_file(&name)?,
            Command::Pause(paused) => self.paused = paused,
            Command::Step => {
                self.paused = true;
                self.step()?;
            }
            Command::Record(true) if !self.logbook.is_recording() => {
                // Frames from before the click stay out of it.
                self.release_rows(None)?;
                self.logbook.start_recording(self.link.host.record(&saving::stem(&self.simulation))?, false);
            }
            Command::Record(true) | Command::Browse => {}
            Command::Record(false) => {
                let saved = self.logbook.stop_recording(&mut self.simulation, Ending::Complete)?;
                saved.into_iter().for_each(|sentence| self.link.tell(Event::Notice(Notice::Done(sentence))));
            }
            Command::LimitDrawing(limit) => self.output.draw_limit = limit,
            Command::Pick { pixel, reach } => self.followed = self.simulation.pick(pixel, reach),
            Command::Unfollow => self.followed = None,
            Command::ColorBy(color_by) => self.simulation.color_by = color_by,
            Command::Swirl(swirling) => self.simulation.swirl(swirling),
            Command::Touch(touch) => self.simulation.set_touch(touch),
            Command::Split(is_split) => self.simulation.set_split(is_split),
            Command::Loop if self.looping.is_some() => {}
            Command::Loop => (self.looping, self.paused) = (Some(Looping::start(&self.simulation)?), false),
            Command::Up(up) => self.turn_cloud(up)?,
            Command::Compare(vary, stat) => {
                self.task = Some(RunningTask::compare(&self.simulation, vary, stat, &self.link)?)
            }
            Command::Experiment(name) => {
                self.task = Some(RunningTask::experiment(&name, &self.simulation, &self.link)?)
            }
            Command::Measure(name) => self.task = Some(RunningTask::lesson(name, &self.simulation, &self.link)?),
            Command::MeasureBandwidth => self.measure_bandwidth(),
            // It is read only once the task has ended.
            Command::Cancel => self.link.cancelled.store(false, Relaxed),
            Command::Save(keepsake) => {
                let sentence = saving::save(keepsake, &mut self.simulation, &self.link)?;
                self.link.tell(Event::Notice(Notice::Done(sentence)));
            }
        }
        Ok(())
    }

    fn switch(&mut self, setting: Setting) -> Fallible<()> {
        availability::check([setting])?;
        if let Setting::Renderer(renderer) = setting {
            self.prepare(renderer)?;
        }
        if !setting.key().changes_particles() {
            return Ok(self.simulation.switch(setting)?);
        }
        Ok(self.restart(self.simulation.scene().clone(), self.simulation.settings().with(setting), Event::Restarted)?)
    }

    fn open_file(&mut self, name: &str) -> Fallible<()> {
        if has_extension(name, "csv") {
            let path = Path::new(name);
            let recording = Named::read(path, path.file_name().unwrap_or_default().display().to_string())?;
            self.link.tell(Event::Recording(Box::new(recording)));
        } else if let Some(refusal) = self.link.host.refusal_of(name) {
            return Err(refusal.into());
        } else if Experiment::is_file(name) {
            let experiment = scenes::read_experiment(name, &self.simulation.budget().whole(), &self.link)?;
            self.link.tell(Event::Experiment(Box::new(experiment)));
        } else {
            self.open_scene(name, Event::Restarted)?;
        }
        Ok(())
    }
}
