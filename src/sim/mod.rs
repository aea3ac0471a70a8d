//! The particle, its passes, and one frame, drawn into a [`Sink`].
//!
//! Every setting but the four that restart a scene gives the same particles, bit for bit. So arithmetic here is
//! only what IEEE 754 rounds exactly, set-up included, and random numbers depend on a particle's birth and never on
//! its slot.

mod checksum;
mod drawing;
mod emission;
mod error;
mod expiry;
mod export;
mod frame;
mod inspect;
mod looks;
mod lookups;
mod math;
mod particle;
mod passes;
mod physics;
mod previous_order;
mod shapes;
mod simulation;
mod sink;
mod sizing;
mod spawn;
mod sweep;
mod thinning;
mod traffic;
mod view;

pub use checksum::{Checksum, Checksums};
pub use error::SimError;
pub use inspect::{Followed, Occupation};
pub use looks::{ColorBy, RAMP};
#[cfg(feature = "cli")]
pub(crate) use math::mix;
pub use particle::{IMMORTAL, Part, Particle};
pub use physics::{Attractor, Physics, SOFTENING_RADIUS, STEP_SECONDS};
pub use simulation::Simulation;
pub use sink::{DrawRecord, NoSink, Picture, Sink};
pub use sizing::{Footprint, Setup, admit};
pub use traffic::{SweptBytes, SweptParts};
pub use view::{NEAR_METRES, Size, View};
