//! Puts a user's own struct and loops into several layouts, with the user's own compiler, and runs them.
//!
//! A [`Harness`] compiles the [`Program`] three times, each time as a shared library:
//!
//! 1. with debug information, to read the struct's [`Shape`];
//! 2. with a symbol for each column, to see which of them each pass keeps: its [`PassUse`];
//! 3. inside a container for each [`Layout`], to be timed.
//!
//! The user's code only ever runs in a [`Worker`], a process of its own, so a crash or an endless loop is an error.

mod compilers;
mod error;
mod generate;
#[allow(clippy::module_inception)]
mod harness;
mod machine_code;
mod process;
mod program;
mod shape;
mod storage;
mod system;
mod toolchain;
mod uses;
mod worker;

pub use self::compilers::Compiler;
pub use self::error::HarnessError;
pub use self::harness::{Build, Harness};
pub use self::machine_code::{Call, MachineCode};
pub use self::process::GoOn;
pub use self::program::{Language, Pass, Program, Snippet};
pub use self::shape::{Column, Field, Shape, Word};
pub use self::storage::{Array, Layout, Storage};
pub use self::system::System;
pub use self::uses::{Access, PassUse};
pub use self::worker::{Difference, LapOrder, LapResult, Step, WORKER_ARGUMENT, Worker, WorkerOptions, serve};
