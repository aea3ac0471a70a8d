//! The particle, its passes, and one frame, drawn into a [`Sink`].
//!
//! Every setting but the four that restart a scene gives the same particles, bit for bit. So arithmetic here is
//! only what IEEE 754 rounds exactly, set-up included, and random numbers depend on a particle's birth and never on
//! its slot.
//!
//! `frame` runs the folders in turn: `neighbours`, `birth`, `step`, `light` and `drawing`. `inspect` looks on from outside every timer.

pub mod cost;
pub mod settings;

mod birth;
mod drawing;
mod error;
mod frame;
mod half_space;
mod inspect;
mod light;
mod math;
mod neighbours;
mod particle;
mod simulation;
mod sizing;
mod step;
mod substeps;

pub use drawing::looks::{ColorBy, RAMP};
pub use drawing::opacity::OpacityScale;
pub use drawing::sink::{Destination, DrawRecord, NoSink, Picture, Request, Sink, Style};
pub use drawing::view::{NEAR_METRES, Size, View};
pub use error::SimError;
pub use inspect::checksum::{Checksum, Checksums};
pub use inspect::follow::{Followed, Occupation};
pub use inspect::traffic::SweptColumns;
pub use light::GroundLight;
pub use math::mix;
pub use particle::{IMMORTAL, Particle};
pub use simulation::Simulation;
pub use sizing::{Footprint, Setup, admit};
pub use step::physics::{Attractor, Gesture, Physics, STEP_SECONDS, Touch};
pub use substeps::{MAX_SUBSTEPS, SOFTENING_RADIUS};
