//! Statistics, interleaved rounds, recordings and the machine probe.

mod bandwidth;
mod caches;
mod cgroup;
mod comparison;
mod laps;
mod limits;
mod machine;
mod noise;
mod reader;
mod recorder;
mod recording;
mod rounds;
mod stats;
mod summary;
mod trace;

pub use bandwidth::{Bandwidth, Probe, Traffic};
pub use caches::CpuCache;
pub use comparison::{Case, Comparison, Finding, Load, StageResult};
pub use laps::{Lap, Laps};
pub use limits::{MemoryLimits, address_limit_bytes, default_budget};
pub use machine::Machine;
pub use noise::Conditions;
pub use recorder::{Recorder, RecordingFiles};
pub use recording::{FORMAT, Heading, Recording, RecordingError, Row, SettingTexts, Stretch};
pub use rounds::{Ratio, Shuffler, Verdict};
pub use stats::{Bin, Stat, Stats, histogram, median, percentile};
pub use summary::{Provenance, Summary, Timings};
pub use trace::Trace;
