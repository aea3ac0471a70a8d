//! The scene format: its keys, their defaults and their limits.

mod emitter;
mod physics;
mod values;

use glam::DVec3;
use stridelab_input::toml_file::{self, Entry, FileError, Parsed};

use self::emitter::Clouds;
use self::physics::AnyForce;
use self::values::{color, direction, vector};
use super::{Blend, Camera, Emitter, Light, Loading, MAX_GLOW, STEPS_PER_SECOND, Scene, SceneText};

pub const MAX_WARMUP_FRAMES: u32 = 1_000_000;
const MAX_EMITTERS: usize = 1024;
const MAX_FORCES: usize = 256;
const MAX_COLLIDERS: usize = 256;

impl Scene {
    pub(super) fn read(name: &str, text: &str, loading: &mut Loading) -> Parsed<Self> {
        Self::read_with_clouds(name, text, Clouds::beside(name, loading))
    }

    /// Reads another text in place of its own, without reading its clouds again.
    pub(super) fn read_again(&self, text: &str) -> Parsed<Self> {
        Loading::freely(&[], |loading| {
            Self::read_with_clouds(&self.name, text, Clouds::beside(&self.name, loading).with_those_of(self))
        })
    }

    fn read_with_clouds(name: &str, text: &str, mut clouds: Clouds) -> Parsed<Self> {
        let keys =
            ["seed", "warmup", "grid", "blend", "glow", "light", "camera", "settings", "emitter", "force", "collider"];
        toml_file::parse(name, text, &keys, |root| {
            let emitters = root.each("emitter", MAX_EMITTERS, |table| emitter::read(table, &mut clouds))?;
            if emitters.is_empty() {
                return Err(FileError::new(name, "a scene needs an `[[emitter]]` with a `rate` or a `burst`".into()));
            }
            let natural_warmup = natural_warmup(&emitters);
            let (mut forces, mut pair_forces) = (Vec::new(), Vec::new());
            root.each("force", MAX_FORCES, |table| {
                match physics::force(table)? {
                    AnyForce::Field(force) => forces.push(force),
                    AnyForce::Pair(force) => pair_forces.push(force),
                }
                Ok(())
            })?;
            Ok(Self {
                name: name.to_owned(),
                seed: root.or("seed", 0, |seed| seed.whole(0..=u64::MAX))?,
                warmup: root.or("warmup", natural_warmup, |frames| frames.whole(0..=MAX_WARMUP_FRAMES.into()))? as u32,
                camera: root.or("camera", DEFAULT_CAMERA, camera)?,
                grid: root.or("grid", true, Entry::flag)?,
                blend: root.or("blend", Blend::Alpha, blend)?,
                glow: root.or("glow", 0.0, |glow| glow.number(0.0..=MAX_GLOW))?,
                light: root.or("light", None, |table| light(table).map(Some))?,
                emitters,
                forces,
                pair_forces,
                colliders: root.each("collider", MAX_COLLIDERS, physics::collider)?,
                settings: root.or("settings", Vec::new(), Entry::unchecked)?,
                cloud: None,
                text: SceneText(Some(text.into())),
                is_adjusted: false,
            })
        })
    }
}

/// Until the population has built up, and at least until the first births.
fn natural_warmup(emitters: &[Emitter]) -> u64 {
    let build_up = emitters.iter().map(Emitter::build_up_seconds).fold(0.0, f64::max);
    let first_start = emitters.iter().map(|emitter| emitter.start).fold(f64::MAX, f64::min);
    let steps = (build_up * STEPS_PER_SECOND).ceil().max((first_start * STEPS_PER_SECOND).round() + 1.0);
    (steps as u64).min(MAX_WARMUP_FRAMES.into())
}

fn blend(word: Entry) -> Parsed<Blend> {
    Ok([Blend::Alpha, Blend::Additive][word.place_among("blend", &["alpha", "additive"])?])
}

fn light(table: Entry) -> Parsed<Light> {
    table.table(&["direction", "color", "shadow", "intensity", "density"])?;
    Ok(Light {
        direction: table.or("direction", Light::DEFAULT.direction, direction)?,
        color: table.or("color", Light::DEFAULT.color, color)?,
        shadow: table.or("shadow", Light::DEFAULT.shadow, color)?,
        intensity: table.or("intensity", Light::DEFAULT.intensity, |intensity| intensity.number(0.0..=10.0))?,
        density: table.or("density", Light::DEFAULT.density, |density| density.number(0.0..=1000.0))?,
    })
}

const DEFAULT_CAMERA: Camera =
    Camera { position: DVec3::new(0.0, 4.0, 14.0), target: DVec3::new(0.0, 3.0, 0.0), fov: 45.0 };

fn camera(table: Entry) -> Parsed<Camera> {
    table.table(&["position", "target", "fov"])?;
    let camera = Camera {
        position: table.or("position", DEFAULT_CAMERA.position, vector)?,
        target: table.or("target", DEFAULT_CAMERA.target, vector)?,
        fov: table.or("fov", DEFAULT_CAMERA.fov, |fov| fov.number(1.0..=170.0))?,
    };
    if camera.position.distance(camera.target) < 1e-6 {
        return Err(table.error("the camera's `position` and `target` must differ"));
    }
    Ok(camera)
}
