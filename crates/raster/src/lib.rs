//! Draws a frame's particles on the CPU, as `shaders/` draws them on a GPU.
//!
//! The picture is divided into tiles that fit the first-level cache. `binning` projects the sorted particles and lists
//! each under the tiles that it touches, `blend` draws each tile's list, `glow` blurs what is bright, and `resolve`
//! encodes the result as sRGB. `splatter` runs those steps on all threads.
//!
//! Each pixel is blended in the frame's order with exactly rounded arithmetic, so every kernel and every number of
//! threads gives the same pixels.

mod binning;
mod blend;
mod color;
mod disc;
pub mod glow;
mod ground;
mod image;
pub mod reference;
mod resolve;
mod splatter;
#[cfg(test)]
mod tests;
mod tile;

pub use color::BACKGROUND;
pub use image::Image;
pub use splatter::Splatter;
