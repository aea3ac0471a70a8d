//! The renderer and the panels, without a window.
#![cfg(feature = "gui")]

mod losses;
mod panels;
mod pixels;
