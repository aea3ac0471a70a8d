//! A page: one thread, a coarse clock, and no files but those that the user has handed over.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::OnceLock;
use std::time::Duration;

use rayon::{ThreadPoolBuildError, ThreadPoolBuilder};
pub use web_time::Instant;

use crate::OpenFile;

pub const HAS_THREADS: bool = false;

/// The least of this many steps is the tick; the others may span several.
const MEASURED_STEPS: usize = 32;
const LONGEST_MEASUREMENT: Duration = Duration::from_millis(20);

pub fn clock_tick() -> Option<Duration> {
    static TICK: OnceLock<Duration> = OnceLock::new();
    Some(*TICK.get_or_init(|| {
        let (start, mut least) = (Instant::now(), Duration::MAX);
        for _ in 0..MEASURED_STEPS {
            let before = Instant::now();
            // Browsers give the time as a float, whose rounding is no step.
            let steps = std::iter::repeat_with(|| (before.elapsed().as_nanos() as u64 + 500) / 1000);
            least = steps.filter(|&micros| micros > 0).map(Duration::from_micros).take(1).fold(least, Duration::min);
            if start.elapsed() > LONGEST_MEASUREMENT {
                break;
            }
        }
        least
    }))
}

pub fn whole_ticks(time: Duration) -> Duration {
    clock_tick().map_or(time, |tick| tick * time.div_duration_f64(tick).round() as u32)
}

pub fn available_threads() -> usize {
    1
}

/// Where no thread can be started, rayon's loops run on the one that calls them.
pub struct Pool(());

impl Pool {
    pub fn new(threads: usize) -> Result<Self, ThreadPoolBuildError> {
        // More are refused, with rayon's own error.
        if threads > 1 { ThreadPoolBuilder::new().num_threads(threads).build().map(|_| Self(())) } else { Ok(Self(())) }
    }

    pub fn threads(&self) -> usize {
        1
    }

    #[inline]
    pub fn install<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        work()
    }
}

#[derive(Clone)]
struct Held(Rc<Vec<u8>>);

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

thread_local!(static FILES: RefCell<HashMap<OsString, Held>> = RefCell::default());

/// From now on, any path that ends in `name` opens these bytes. A page is not told a file's folder.
pub fn hold_file(name: &str, bytes: Vec<u8>) {
    FILES.with_borrow_mut(|files| files.insert(name.into(), Held(Rc::new(bytes))));
}

pub fn open_file(path: &Path) -> io::Result<OpenFile> {
    let held = path.file_name().and_then(|name| FILES.with_borrow(|files| files.get(name).cloned()));
    let missing = "a page can read only the files that you drop on it or open; choose them all together";
    let held = held.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, missing))?;
    Ok(OpenFile { bytes: held.0.len() as u64, reader: Box::new(io::Cursor::new(held)) })
}

/// There are no folders, so the path stays as it is.
pub fn absolute_path(path: &Path) -> io::Result<PathBuf> {
    Ok(path.to_owned())
}
