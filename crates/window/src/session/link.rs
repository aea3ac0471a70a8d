//! The session's way to the panels and to its host, and how a long job shows its progress there.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::Sender;
use std::time::Duration;

use stridelab_measure::Progress;
use stridelab_platform::Instant;

use crate::Host;
use crate::ui::{Event, Notice, Task};

/// Each report costs a paint, which could disturb what is being timed.
const REPORT_PERIOD: Duration = Duration::from_millis(500);

pub struct Link {
    pub host: Box<dyn Host>,
    pub events: Sender<Event>,
    /// Set by the front, since no message is read during a job.
    pub cancelled: Arc<AtomicBool>,
}

impl Link {
    pub fn tell(&self, event: Event) {
        self.host.notice(&event);
        let ends_batch = matches!(event, Event::Snapshot(_));
        _ = self.events.send(event);
        if ends_batch {
            self.host.wake();
        }
    }

    pub fn complain(&self, outcome: Result<(), impl ToString>) {
        if let Err(error) = outcome {
            self.tell(Event::Notice(Notice::Problem(error.to_string())));
        }
    }

    /// Runs a job that ends within this call, such as reading a file, under a progress bar.
    pub fn watching<T>(&self, job: impl FnOnce(&mut dyn Progress) -> T) -> T {
        let outcome = job(&mut Watched { link: self, reported: &mut None });
        self.tell(Event::Task(None));
        outcome
    }
}

/// Shows a job in the window, and tells it of Cancel.
pub struct Watched<'a> {
    pub link: &'a Link,
    pub reported: &'a mut Option<Instant>,
}

impl Progress for Watched<'_> {
    fn report(&mut self, phase: &'static str, done: u64, of: u64) -> bool {
        if self.reported.is_none_or(|reported| reported.elapsed() >= REPORT_PERIOD) {
            *self.reported = Some(Instant::now());
            self.link.tell(Event::Task(Some(Task { phase, done, of })));
        }
        !(self.link.cancelled.load(Relaxed) || self.link.host.is_interrupted())
    }
}
