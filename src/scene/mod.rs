//! Scene files, parsed into checked values. Units are seconds, metres and degrees; y is up.

mod parse;
#[cfg(test)]
mod tests;

use glam::DVec3;

pub use self::parse::MOST_WARMUP_FRAMES;
use crate::toml_file::{self, BuiltIn, FileError, built_in};

/// The default comes first.
pub const BUILT_IN: &[BuiltIn] = built_in!("scenes": "fountain", "drift", "orbits", "growth");
pub const STEPS_PER_SECOND: f64 = 60.0;
/// How long an emitter that never stops, of particles that never die, counts towards the population.
const ENDLESS_SECONDS: f64 = 10.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    /// A built-in name, or the path as the user gave it.
    pub name: String,
    pub seed: u64,
    /// Frames that run first, unrecorded.
    pub warmup: u32,
    pub camera: Camera,
    pub emitters: Vec<Emitter>,
    pub forces: Vec<Force>,
    pub colliders: Vec<Plane>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub position: DVec3,
    pub target: DVec3,
    /// Vertical.
    pub fov: f64,
}

/// Each particle gets a value evenly from between the two ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Between<T> {
    pub low: T,
    pub high: T,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Emitter {
    pub position: DVec3,
    /// Of unit length.
    pub direction: DVec3,
    /// The cone's half-angle.
    pub spread: f64,
    pub speed: Between<f64>,
    /// `None` is immortal.
    pub life: Option<Between<f64>>,
    pub rate: f64,
    /// How long `rate` lasts; `None` is for ever.
    pub duration: Option<f64>,
    pub burst: f64,
    /// sRGB, from 0 to 1.
    pub color: Between<DVec3>,
    pub opacity: f64,
    /// The diameter.
    pub size: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Force {
    Gravity {
        acceleration: DVec3,
    },
    /// `strength` is the share of velocity lost a second.
    Drag {
        strength: f64,
    },
    /// `strength` is the acceleration 1 m away.
    Attractor {
        position: DVec3,
        strength: f64,
    },
}

/// The surface of a solid half-space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plane {
    pub point: DVec3,
    /// Of unit length, and pointing out of the solid.
    pub normal: DVec3,
    pub contact: Contact,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Contact {
    /// The share of the speed into the plane that comes back out.
    Bounce(f64),
    Kill,
}

impl Scene {
    /// Opens a built-in name or a `.toml` file.
    pub fn open(name: &str) -> Result<Self, FileError> {
        toml_file::open(name, "scene", BUILT_IN, Self::parse)
    }

    /// About how many particles are alive once births and deaths balance.
    pub fn population(&self) -> f64 {
        self.emitters.iter().map(|emitter| emitter.burst + emitter.rate * emitter.counted_seconds()).sum()
    }
}

impl Emitter {
    fn counted_seconds(&self) -> f64 {
        let mean_life = self.life.map(|life| (life.low + life.high) / 2.0);
        mean_life.into_iter().chain(self.duration).reduce(f64::min).unwrap_or(ENDLESS_SECONDS)
    }
}
