//! The renderer and the panels, without a window.
#![cfg(feature = "gui")]

mod panels;
mod pixels;
