//! Which data layout suits a user's own program.
//!
//! A [`Subject`] is a struct file. `native` rewrites a C or C++ program so that it runs in any layout, and `rust`
//! builds a Rust program's passes in each. `race` runs those programs in interleaved rounds, `referee` holds each run
//! against the unchanged program's, and `emit` hands a layout over as code.
//!
//! The user's code and compiler only ever run in a sandbox, where they cannot change the user's files.

mod arrangement;
mod backend;
mod choice;
mod compilers;
mod document;
mod emit;
mod error;
mod judge;
mod log;
mod native;
mod outline;
mod plan;
mod process;
mod race;
mod referee;
mod runner;
mod rust;
pub mod seal;
mod shape;
mod stretch;
mod subject;

pub use self::arrangement::Candidate;
pub use self::compilers::Compiler;
pub use self::error::AdviseError;
pub use self::error::REQUIREMENTS;
pub use self::outline::Outline;
pub use self::race::{Advice, Race};
pub use self::subject::{Language, Subject};
