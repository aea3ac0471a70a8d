//! The session's thread, which sleeps until a message or the next step is due.

use std::sync::mpsc::{Receiver, RecvTimeoutError, TryRecvError};
use std::time::{Duration, Instant};

use stridelab_lab::run::RunError;
use stridelab_window::{Message, Pacer, Session, Work};

/// How often a paused simulation looks for Ctrl-C, and for a buffer to redraw into.
const IDLE_PERIOD: Duration = Duration::from_millis(30);
const LONGEST_NAP: Duration = Duration::from_millis(3);

pub fn serve(session: &mut Session) -> Result<(), RunError> {
    let mut pacer = Pacer::new(Instant::now());
    loop {
        let work = session.next_work()?;
        let message = match work {
            Work::Finished => return Ok(()),
            Work::Lap => Err(RecvTimeoutError::Timeout),
            Work::Step => receive_until_due(&session.inbox, &pacer),
            Work::Redraw => session.inbox.recv_timeout(Duration::ZERO),
            Work::Rest => session.inbox.recv_timeout(IDLE_PERIOD),
        };
        match message {
            Ok(message) => session.hear(message)?,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
            Err(RecvTimeoutError::Timeout) => {
                if work == Work::Step {
                    pacer.step(Instant::now());
                }
                session.perform(work)?;
            }
        }
    }
}

/// On Windows `recv_timeout` wakes only every 15.6 ms, which would judder; `sleep` has a precise timer there.
fn receive_until_due(messages: &Receiver<Message>, pacer: &Pacer) -> Result<Message, RecvTimeoutError> {
    loop {
        match (messages.try_recv(), pacer.wait(Instant::now())) {
            (Ok(message), _) => return Ok(message),
            (Err(TryRecvError::Disconnected), _) => return Err(RecvTimeoutError::Disconnected),
            (Err(TryRecvError::Empty), Duration::ZERO) => return Err(RecvTimeoutError::Timeout),
            (Err(TryRecvError::Empty), wait) => std::thread::sleep(wait.min(LONGEST_NAP)),
        }
    }
}
