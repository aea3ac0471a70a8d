//! Scene files, parsed into checked values. Units are seconds, metres and degrees; y is up.

mod builtin;
mod parse;
mod reader;
#[cfg(test)]
mod tests;

use std::path::Path;

use glam::DVec3;

pub use self::builtin::{BUILT_IN, BuiltIn};
pub use self::parse::MOST_WARMUP_FRAMES;
pub use self::reader::SceneError;

pub const STEPS_PER_SECOND: f64 = 60.0;
/// How long an emitter that never stops, of particles that never die, counts towards the population.
const ENDLESS_SECONDS: f64 = 10.0;
const MOST_FILE_BYTES: u64 = 1 << 20;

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
    pub fn open(name: &str) -> Result<Self, SceneError> {
        if let Some(built_in) = BUILT_IN.iter().find(|scene| scene.name.eq_ignore_ascii_case(name)) {
            return Self::parse(built_in.name, built_in.text);
        }
        if !Path::new(name).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
            let names: Vec<&str> = BUILT_IN.iter().map(|scene| scene.name).collect();
            let hint = reader::suggestion(name, &names);
            return Err(SceneError::new(name, format!("this is no built-in scene and no .toml file; {hint}")));
        }
        let mut text = String::new();
        let file = std::fs::File::open(name).map(|file| std::io::Read::take(file, MOST_FILE_BYTES + 1));
        let bytes = file.and_then(|mut file| std::io::Read::read_to_string(&mut file, &mut text));
        if bytes.map_err(|error| SceneError::new(name, error.to_string()))? as u64 > MOST_FILE_BYTES {
            return Err(SceneError::new(name, "a scene file may have at most 1 MiB".into()));
        }
        Self::parse(name, &text)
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
