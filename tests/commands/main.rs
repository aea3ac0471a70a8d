//! The binary, run as a user runs it.
#![cfg(feature = "cli")]

mod bad_input;
mod compare;
mod formats;
mod pictures;
mod recordings;
mod run;
mod workspace;

#[cfg(target_os = "linux")]
mod advise;
#[cfg(target_os = "linux")]
mod interruptions;
#[cfg(target_os = "linux")]
mod outputs;
#[cfg(all(feature = "gui", target_os = "linux"))]
mod window;
