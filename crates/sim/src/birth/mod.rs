//! The start of a frame: who is born, where, and with what.

pub mod emission;
pub mod shapes;
pub mod spawn;
