//! An operating system.

use std::io;
use std::path::Path;
pub use std::path::absolute as absolute_path;
use std::time::Duration;
pub use std::time::Instant;

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use crate::OpenFile;

pub const HAS_THREADS: bool = true;

/// The step in which [`Instant`] advances, if it is coarse enough to matter.
pub fn clock_tick() -> Option<Duration> {
    None
}

/// A measured time, without what is finer than the tick.
#[inline]
pub fn whole_ticks(time: Duration) -> Duration {
    time
}

pub fn available_threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The threads that rayon's loops run on.
pub struct Pool(ThreadPool);

impl Pool {
    pub fn new(threads: usize) -> Result<Self, ThreadPoolBuildError> {
        ThreadPoolBuilder::new().num_threads(threads).thread_name(|index| format!("worker {index}")).build().map(Self)
    }

    pub fn threads(&self) -> usize {
        self.0.current_num_threads()
    }

    #[inline]
    pub fn install<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        self.0.install(work)
    }
}

pub fn open_file(path: &Path) -> io::Result<OpenFile> {
    let file = std::fs::File::open(path)?;
    Ok(OpenFile { bytes: file.metadata()?.len(), reader: Box::new(file) })
}
