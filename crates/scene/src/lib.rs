//! Scene files and point clouds, parsed into checked values. Units are seconds, metres and degrees; y is up.

mod adjust;
mod cloud;
mod cloud_scene;
mod emitter;
mod loading;
mod parse;
mod ply;
mod point;
#[cfg(test)]
mod tests;
mod up;

use std::path::Path;
use std::sync::Arc;

use glam::DVec3;
use stridelab_input::toml_file::{self, BuiltIn, FileError, Unchecked, has_extension};

pub use self::adjust::{Parameter, ParameterId, Part};
pub use self::cloud::{Cloud, CloudFacts};
pub use self::emitter::{Between, Coloring, Emitter, OverLife, Shape};
pub use self::loading::Loading;
pub use self::parse::MAX_WARMUP_FRAMES;
pub use self::ply::{MovingPoint, write_ply};
pub use self::point::Point;
pub use self::up::Up;

pub const STEPS_PER_SECOND: f64 = 60.0;
pub const MAX_GLOW: f64 = 4.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    /// A built-in name, or the path as the user gave it.
    pub name: String,
    pub seed: u64,
    /// Frames that run first, unrecorded.
    pub warmup: u32,
    pub camera: Camera,
    /// Whether the ground is drawn.
    pub grid: bool,
    pub blend: Blend,
    /// How many times bright light is added again, blurred. At most [`MAX_GLOW`].
    pub glow: f64,
    pub light: Option<Light>,
    pub emitters: Vec<Emitter>,
    pub forces: Vec<Force>,
    pub pair_forces: Vec<PairForce>,
    pub colliders: Vec<Collider>,
    /// The settings that it opens with. The simulation knows what they mean.
    pub settings: Vec<Unchecked>,
    /// Set if the scene is a point cloud's file.
    pub cloud: Option<Arc<Cloud>>,
    pub text: SceneText,
    /// Whether it was [adjusted](Self::adjusted) since it was opened, so that `name` no longer gives it.
    pub is_adjusted: bool,
}

/// The scene file that a scene was read from. A point cloud has none. It takes no part in comparing scenes.
#[derive(Clone, Debug, Default)]
pub struct SceneText(Option<Arc<str>>);

impl PartialEq for SceneText {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Camera {
    /// After circling its target, about the vertical.
    pub fn turned(self, degrees: f64) -> Self {
        let turn = glam::DQuat::from_rotation_y(degrees.to_radians());
        Self { position: self.target + turn * (self.position - self.target), ..self }
    }
}

/// How a particle is drawn over what is behind it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Blend {
    /// It hides that, as far as it is opaque.
    #[default]
    Alpha,
    /// It adds its light to that, so the drawing order does not show.
    Additive,
}

/// A sun, from which the particles and the spheres cast shadows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    /// Towards the sun, and of unit length.
    pub direction: DVec3,
    /// The factors on a particle's sRGB colour in full sun, and in full shadow.
    pub color: DVec3,
    pub shadow: DVec3,
    /// A factor on `color` for the particles. Even the outermost of a dense cloud lie in some shadow, which this makes up for.
    pub intensity: f64,
    /// A factor on how much sunlight each particle stops. At 1 it stops as much as it hides from a camera.
    pub density: f64,
}

impl Light {
    /// What a key that is left out stands for.
    const DEFAULT: Self = Self {
        direction: DVec3::new(-0.6, 0.64, 0.48),
        color: DVec3::new(1.0, 246.0 / 255.0, 230.0 / 255.0),
        shadow: DVec3::new(48.0 / 255.0, 58.0 / 255.0, 88.0 / 255.0),
        intensity: 1.3,
        density: 1.0,
    };
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    pub position: DVec3,
    pub target: DVec3,
    /// Vertical.
    pub fov: f64,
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
    /// `strength` is the share of the difference from `velocity` that is lost a second.
    Wind {
        velocity: DVec3,
        strength: f64,
    },
    /// Accelerations around the axis and towards it, which peak at `radius`, and along it, which peaks on it.
    Vortex {
        position: DVec3,
        axis: DVec3,
        radius: f64,
        strength: f64,
        pull: f64,
        lift: f64,
    },
    /// `strength` is the typical acceleration; the largest eddies are `scale` wide and change over `period`.
    Turbulence {
        strength: f64,
        scale: f64,
        period: f64,
    },
}

/// A force between all particles that are closer than `radius`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PairForce {
    pub radius: f64,
    pub kind: PairKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PairKind {
    Flock(Flocking),
    /// `viscosity` is the share of the difference from the neighbours' velocity that is lost in a step.
    Fluid {
        viscosity: f64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flocking {
    /// The acceleration away from one neighbour, at the distance where it is greatest.
    pub separation: f64,
    /// The share of the difference from the neighbours' velocity that is lost a second.
    pub alignment: f64,
    /// The acceleration towards the neighbours' centre, if that were a radius away.
    pub cohesion: f64,
    /// The speed that each returns to.
    pub speed: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Collider {
    pub solid: Solid,
    pub contact: Contact,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Solid {
    /// A half-space. The normal is of unit length and points out of it.
    Plane {
        point: DVec3,
        normal: DVec3,
    },
    Sphere {
        position: DVec3,
        radius: f64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Contact {
    /// `bounce` is the share of the speed into the surface that comes back out; `friction` is Coulomb's coefficient.
    Bounce {
        bounce: f64,
        friction: f64,
    },
    Kill,
}

impl Scene {
    /// Opens a built-in name, a `.toml` file or a `.ply` file.
    pub fn load(name: &str, loading: &mut Loading) -> Result<Self, FileError> {
        Self::load_with_up(name, Up::default(), loading)
    }

    /// The same, with the axis that points up if it is a `.ply` file.
    pub fn load_with_up(name: &str, up: Up, loading: &mut Loading) -> Result<Self, FileError> {
        if has_extension(name, "ply") {
            return Ok(Self::of_cloud(name, Cloud::open(name.as_ref(), up, loading)?));
        }
        toml_file::open(name, "scene, no .ply file", loading.built_in, |name, text| Self::read(name, text, loading))
    }

    /// [`Self::load`] with no budget and nobody watching.
    pub fn open(name: &str, built_in: &[BuiltIn]) -> Result<Self, FileError> {
        Loading::freely(built_in, |loading| Self::load(name, loading))
    }

    /// The same for the text of a scene file.
    pub fn parse(name: &str, text: &str) -> Result<Self, FileError> {
        Loading::freely(&[], |loading| Self::read(name, text, loading))
    }

    /// Its name, for results. That of an adjusted scene opens nothing, rather than other particles.
    pub fn title(&self) -> String {
        format!("{}{}", self.name, if self.is_adjusted { " (adjusted)" } else { "" })
    }

    /// The files that it was read from.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let clouds = self.emitters.iter().filter_map(|emitter| emitter.cloud()?.file.as_deref());
        has_extension(&self.name, "toml").then(|| Path::new(&self.name)).into_iter().chain(clouds)
    }

    /// What `--up` must say to open it again, if it must be given.
    pub fn unusual_up(&self) -> Option<Up> {
        self.cloud.as_ref().map(|cloud| cloud.up).filter(|&up| up != Up::default())
    }

    /// About how many particles are alive once births and deaths balance.
    pub fn population(&self) -> f64 {
        self.population_after(0.0)
    }

    /// The same for a run of this length, through which emitters of immortal particles may go on adding.
    pub fn population_after(&self, seconds: f64) -> f64 {
        self.emitters.iter().map(|emitter| emitter.population(seconds)).sum()
    }
}
