//! The renderer on a real adapter, which may be a software one.

mod losses;
mod pixels;
