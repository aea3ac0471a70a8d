//! A run's frames: in memory, as a CSV file, as a trace, summarised, and reported.

pub mod document;
pub mod facts;
mod frames;
mod naming;
mod reader;
mod recorder;
mod summary;
mod trace;
pub mod view;
mod writer;

pub use frames::{Heading, Recording, RecordingError, Row, Stretch};
pub use naming::other_work;
pub use recorder::{Recorder, RecordingFiles};
pub use summary::{Summary, Timings};
pub use trace::Trace;
pub use writer::RowWriter;
