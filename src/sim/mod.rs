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
mod frame;
mod inspect;
mod lookups;
mod math;
mod particle;
mod passes;
mod physics;
mod previous_order;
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
#[cfg(feature = "cli")]
pub(crate) use math::mix;
pub use particle::{IMMORTAL, Part, Particle};
pub use passes::parts_of;
pub use physics::{Attractor, Physics, SOFTENING_RADIUS, STEP_SECONDS};
pub use simulation::Simulation;
pub use sink::{DrawRecord, NoSink, Picture, Sink};
pub use traffic::SweptBytes;
pub use view::{NEAR_METRES, Size, View};
