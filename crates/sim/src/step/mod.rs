//! The middle of a frame: particles expire, age and move, and some are looked up.

pub mod expiry;
pub mod lookups;
pub mod passes;
pub mod physics;
