//! The particle, and the parts in which passes load it.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

/// 48 bytes. The order keeps what one pass uses on as few cache lines as it can, in every layout.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Particle {
    pub position: [f32; 3],
    pub velocity: [f32; 3],
    /// Seconds since birth.
    pub age: f32,
    /// The step in which it is removed.
    pub death: u32,
    /// sRGB, from 0 to 1.
    pub color: [f32; 3],
    /// Its place in the table of looks: its emitter's number, plus the number of emitters for each step of a cloud
    /// point's transparency.
    pub emitter: u32,
}

crate::record!(Particle { position, velocity, age, death; cold: color, emitter });

/// A step that the clock never reaches.
pub const IMMORTAL: u32 = u32::MAX;
pub(super) const COLUMNS: usize = size_of::<Particle>() / 4;

/// Consecutive columns that a pass loads or stores together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// Position and velocity.
    Motion,
    Position,
    Age,
    Death,
    /// Colour and emitter.
    Look,
}

impl Part {
    pub const fn columns(self) -> Range<usize> {
        match self {
            Self::Motion => 0..6,
            Self::Position => 0..3,
            Self::Age => 6..7,
            Self::Death => 7..8,
            Self::Look => 8..12,
        }
    }
}
