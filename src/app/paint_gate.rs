//! A software adapter paints with the cores that are being timed, so a frame lets a paint finish before it starts.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// A paint that takes longer has stalled, and is using no core.
const LONGEST_PAINT: Duration = Duration::from_millis(500);

/// When the paint that is under way began.
#[derive(Clone, Default)]
pub struct PaintGate(Arc<Mutex<Option<Instant>>>);

impl PaintGate {
    pub fn set_painting(&self, is_painting: bool) {
        self.0.lock().into_iter().for_each(|mut began| *began = is_painting.then(Instant::now));
    }

    /// Waits for one paint at most, so that a drag cannot starve the simulation.
    pub fn give_way(&self) {
        let painting = || *self.0.lock().ok()?;
        let Some(began) = painting() else { return };
        while painting() == Some(began) && began.elapsed() < LONGEST_PAINT {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
