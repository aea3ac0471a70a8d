//! Orders keys without moving them: every sort here yields the indices of the keys, smallest key first.
//!
//! All work is on `u32` keys. Inside, a key and its index travel together as a [`Pair`].

mod baselines;
mod counting;
mod engine;
mod explain;
mod key;
mod radix;
mod sample;
mod segments;
mod sorter;
mod workspace;

pub use engine::{Engine, Sort};
pub use explain::{DigitPass, digit_passes};
pub use key::{Pair, SortKey, ordered_bits};
pub use segments::Segments;
pub use sorter::Sorter;
