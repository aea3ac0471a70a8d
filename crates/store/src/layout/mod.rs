//! Where column *c* of slot *i* lives.
//!
//! A [`Layout`](crate::Layout) decides which columns share an array, and how many records lie side by side in it: 1 in AoS, 8 in
//! AoSoA8. `place.rs` has the only formula for an address. [`Mapping`] applies it at run time, and [`fixed`] at
//! compile time.

#[macro_use]
pub mod fixed;
mod mapping;
mod place;
#[cfg(test)]
mod tests;

pub use mapping::Mapping;
pub use place::Place;
pub(crate) use place::TileLane;
