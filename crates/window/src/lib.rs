//! The window, on a desktop or in a browser. It knows neither: each gives it a [`Host`], a [`WindowSystem`] and a
//! [`display::Display`], and calls its two halves in its own time.
//!
//! The [`Session`] runs the simulation, one piece of [`Work`] a call. The [`Front`] lays out the panels and paints. They
//! share only channels and the latest picture, so a desktop runs them on two threads and a page on one.

pub mod availability;
pub mod display;
mod error;
mod front;
mod host;
mod options;
mod pacer;
mod picture_rate;
pub mod render;
mod session;
pub mod ui;

use stridelab_assets as built_in;

pub use self::error::AppError;
pub use self::front::{Front, WindowSystem};
pub use self::host::{Fallible, Host, NamedFile, RecordingSink};
pub use self::options::Options;
pub use self::pacer::Pacer;
pub use self::session::{Message, Session, Work};
