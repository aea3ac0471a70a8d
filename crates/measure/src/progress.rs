//! How a long job tells where it stands, and learns that it should stop.

pub trait Progress {
    /// Returns whether to go on.
    fn report(&mut self, phase: &'static str, done: u64, of: u64) -> bool;

    /// The job will take about this long in all, which is clearly more than was asked for.
    fn forecast(&mut self, _total: std::time::Duration) {}
}

/// Lets a job run to its end.
pub struct Unwatched;

impl Progress for Unwatched {
    fn report(&mut self, _phase: &'static str, _done: u64, _of: u64) -> bool {
        true
    }
}
