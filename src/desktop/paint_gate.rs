//! Where the window is painted by the cores that are being timed, frames and paints take turns.
//!
//! Neither waits for long, so a slow frame does not hold up input, and a stalled display does not stop the frames.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A paint that has not begun this soon after its picture is waiting for the display.
const LONGEST_DELAY: Duration = Duration::from_millis(4);
/// A paint that takes longer has stalled, and is using no core.
const LONGEST_PAINT: Duration = Duration::from_millis(500);

#[derive(Default)]
struct State {
    is_stepping: bool,
    /// When a picture was sent whose paint has not begun.
    sent: Option<Instant>,
    /// When the paint that is under way began.
    painting: Option<Instant>,
}

#[derive(Clone, Default)]
pub struct PaintGate(Arc<(Mutex<State>, Condvar)>);

impl PaintGate {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_stepping(&self) -> bool {
        self.state().is_stepping
    }

    pub fn begin_paint(&self) {
        let mut state = self.state();
        (state.sent, state.painting) = (None, Some(Instant::now()));
    }

    pub fn end_paint(&self) {
        self.state().painting = None;
        self.0.1.notify_all();
    }

    /// Waits for the latest picture's paint, and for no later one, so that a drag cannot starve the simulation.
    pub fn begin_step(&self) {
        let (mut state, arrived) = (self.state(), Instant::now());
        loop {
            let painting = state.painting.filter(|began| *began < arrived + LONGEST_DELAY);
            let deadline = painting.map(|began| began + LONGEST_PAINT).max(state.sent.map(|sent| sent + LONGEST_DELAY));
            let Some(wait) = deadline.and_then(|deadline| deadline.checked_duration_since(Instant::now())) else {
                break;
            };
            state = self.0.1.wait_timeout(state, wait).unwrap_or_else(PoisonError::into_inner).0;
        }
        state.is_stepping = true;
    }

    pub fn end_step(&self, has_sent_picture: bool) {
        let mut state = self.state();
        (state.is_stepping, state.sent) = (false, has_sent_picture.then(Instant::now));
    }
}
