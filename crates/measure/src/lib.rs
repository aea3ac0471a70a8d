//! Times cases in interleaved rounds, and says how sure the result is. It knows nothing of what is being timed.

mod clock;
mod comparison;
mod estimates;
mod interleaving;
mod laps;
mod machine;
mod progress;
mod rounds;
mod stats;

pub use clock::Clock;
pub use comparison::{Case, CaseSettings, Comparison, FORMAT, Finding, Load, StageResult};
pub use estimates::Estimates;
pub use interleaving::{Interleaving, Standing};
pub use laps::{Lap, Laps};
pub use machine::bandwidth::{Bandwidth, Streamer, Traffic};
pub use machine::caches::CpuCache;
pub use machine::description::{Machine, Provenance};
pub use machine::limits::{MemoryLimits, address_limit_bytes, default_budget};
pub use machine::noise::{Conditions, LoadMeter};
pub use progress::{Progress, Unwatched};
pub use rounds::{Ratio, Shuffler, Verdict};
pub use stats::{Bin, Stat, Stats, histogram, median, percentile};
