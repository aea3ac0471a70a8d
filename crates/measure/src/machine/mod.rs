//! The machine that the figures come from: its caches, its bandwidth, its limits and its noise.

pub mod bandwidth;
pub mod caches;
mod cgroup;
pub mod description;
pub mod limits;
pub mod noise;
