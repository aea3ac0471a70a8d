//! The process in which the user's code runs: this program again, with the built library loaded.
//!
//! It reads one JSON [`Request`](protocol::Request) per line, and prints its replies among whatever the user's code
//! prints. It ends when its standard input does, so it cannot outlive its parent.

mod client;
mod protocol;
mod records;
mod server;

pub use self::client::{Worker, WorkerOptions};
pub use self::protocol::{Difference, LapOrder, LapResult, Step};
pub use self::server::serve;

/// A program that is started with this as its only argument must call [`serve`].
pub const WORKER_ARGUMENT: &str = "--advise-worker";
