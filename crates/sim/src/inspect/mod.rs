//! What can be learnt from a simulation between its frames.

pub mod checksum;
mod export;
pub mod follow;
pub mod traffic;
