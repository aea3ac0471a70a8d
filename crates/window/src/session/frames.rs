//! One frame of the session, and the snapshot that tells the panels of it.

use stridelab_lab::run::RunError;
use stridelab_measure::Bandwidth;
use stridelab_platform::Instant;
use stridelab_sim::{SimError, Simulation};

use super::looping::Looping;
use super::output::Sent;
use super::pending_rows::PendingRow;
use super::{Session, saving};
use crate::Fallible;
use crate::ui::{Command, Event, Notice, Snapshot};

impl Session {
    pub(super) fn step(&mut self) -> Result<(), RunError> {
        if self.simulation.warmup_left() == 0 && self.switched_until == self.frame {
            self.switched_until += 1;
            for setting in self.options.plan.switches_at(self.frame).collect::<Vec<_>>() {
                let outcome = self.obey(Command::Switch(setting));
                self.link.complain(outcome);
            }
        }
        let warmup_left = self.simulation.warmup_left();
        self.link.host.begin_frame();
        let drawn = self.output.draw(&mut self.simulation, Simulation::frame);
        self.link.host.end_frame(matches!(drawn, Ok((_, Sent::Picture))));
        let (cost, sent) = match drawn {
            Ok(drawn) => drawn,
            Err(error @ SimError::Device(_)) => return Err(error.into()),
            Err(error) if self.options.plan.frames.is_some() => return Err(error.into()),
            Err(error) => {
                self.paused = true;
                self.answer(Err(format!("Paused: {error}")));
                return Ok(());
            }
        };
        let gesture = self.simulation.touch().map(|touch| touch.gesture);
        if std::mem::replace(&mut self.gesture, gesture) != gesture {
            self.release_rows(None)?;
            self.logbook.turn_to(&self.simulation);
            self.link.tell(Event::Touched(gesture));
        }
        let (number, settings) = (self.frame as i64 - i64::from(warmup_left), self.simulation.resolved_settings());
        let awaited = if let Sent::Upload { serial } = sent { Some(serial) } else { None };
        self.needs_redraw = sent == Sent::Nothing;
        self.frame += u64::from(warmup_left == 0);
        let entry = PendingRow { number, is_warmup: warmup_left > 0, cost, settings, awaited, made: Instant::now() };
        self.logbook.pending_rows.push(entry);
        self.link.tell(Event::Frame { number, is_warmup: warmup_left > 0, cost: Box::new(cost), settings });
        let outcome = self.extend_loop();
        self.answer(outcome);
        Ok(())
    }

    fn extend_loop(&mut self) -> Fallible<()> {
        let Some(mut looping) = self.looping.take() else { return Ok(()) };
        looping.follow(&mut self.simulation)?;
        if looping.progress() < 1.0 {
            self.looping = Some(looping);
        } else {
            let sentence = self.link.host.save(&saving::stem(&self.simulation), "gif", &looping.finish()?)?;
            self.link.tell(Event::Notice(Notice::Done(sentence)));
        }
        Ok(())
    }

    /// Brings the picture of a paused simulation up to date.
    pub(super) fn redraw(&mut self) {
        self.needs_redraw = false;
        let outcome = self.output.draw(&mut self.simulation, Simulation::redraw).map(drop);
        self.answer(outcome);
    }

    /// On the current number of threads, once.
    pub(super) fn measure_bandwidth(&mut self) {
        let threads = self.simulation.resolved_settings().threads.count();
        let measure = || Bandwidth::measure(&self.logbook.machine, threads, self.simulation.budget());
        self.bandwidths.entry(threads).or_insert_with(measure);
    }

    pub(super) fn publish(&mut self) {
        let machine = &self.logbook.machine;
        let adapter = machine.adapter.as_ref().zip(machine.staging.as_ref());
        let bandwidth = self.bandwidths.get(&self.simulation.resolved_settings().threads.count());
        let snapshot = Snapshot {
            bandwidth: bandwidth.copied().flatten(),
            awaits_bandwidth: bandwidth.is_none(),
            paused: self.paused,
            warmup_is_given: self.options.plan.warmup.is_some(),
            recording: self.logbook.state().clone(),
            loop_progress: self.looping.as_ref().map(Looping::progress),
            followed: self.followed.map(|handle| self.simulation.follow(handle)),
            machine: machine.to_string(),
            adapter: adapter.map_or("none in use".into(), |(name, staging)| format!("{name}, {staging} staging")),
            draw_limit: self.output.draw_limit,
            max_drawn: self.output.max_drawn(&self.simulation) as u64,
            drawn: self.output.drawn,
            ..Snapshot::of(&self.simulation)
        };
        self.link.tell(Event::Snapshot(Box::new(snapshot)));
    }
}
