//! The scene format: its keys, their defaults and their limits.

use glam::DVec3;

use super::{Between, Camera, Contact, Emitter, Force, Plane, STEPS_PER_SECOND, Scene};
use crate::toml_file::{self, Entry, FileError};

/// The limit on lengths, speeds, rates and strengths, which keeps their squares and cubes within `f32`.
const MOST: f64 = 1e9;
const MOST_LIFE_SECONDS: f64 = 3600.0;
pub const MOST_WARMUP_FRAMES: u32 = 1_000_000;
const MOST_EMITTERS: usize = 1024;
const MOST_FORCES: usize = 256;
const MOST_COLLIDERS: usize = 256;

type Read<T> = Result<T, FileError>;

impl Scene {
    pub fn parse(name: &str, text: &str) -> Read<Self> {
        let keys = ["seed", "warmup", "camera", "emitter", "force", "collider"];
        toml_file::parse(name, text, &keys, |root| Self::read(name, root))
    }

    fn read(name: &str, root: Entry) -> Read<Self> {
        let emitters = root.each("emitter", MOST_EMITTERS, emitter)?;
        if emitters.is_empty() {
            return Err(FileError::new(name, "a scene needs an `[[emitter]]` with a `rate` or a `burst`".into()));
        }
        let longest_life =
            emitters.iter().filter_map(|emitter| emitter.life).fold(0.0, |longest, life| life.high.max(longest));
        let natural_warmup = ((longest_life * STEPS_PER_SECOND).ceil() as u64).max(1);
        Ok(Self {
            name: name.to_owned(),
            seed: root.or("seed", 0, |seed| seed.whole(0..=u64::MAX))?,
            warmup: root.or("warmup", natural_warmup, |frames| frames.whole(0..=MOST_WARMUP_FRAMES.into()))? as u32,
            camera: root.or("camera", DEFAULT_CAMERA, camera)?,
            emitters,
            forces: root.each("force", MOST_FORCES, force)?,
            colliders: root.each("collider", MOST_COLLIDERS, collider)?,
        })
    }
}

const DEFAULT_CAMERA: Camera =
    Camera { position: DVec3::new(0.0, 4.0, 14.0), target: DVec3::new(0.0, 3.0, 0.0), fov: 45.0 };

fn camera(table: Entry) -> Read<Camera> {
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

fn emitter(table: Entry) -> Read<Emitter> {
    table.table(&[
        "shape",
        "position",
        "direction",
        "spread",
        "speed",
        "life",
        "rate",
        "duration",
        "burst",
        "color",
        "opacity",
        "size",
    ])?;
    table.or("shape", "point", |shape| shape.word(&["point"]))?;
    if table.get("rate").or(table.get("burst")).is_none() {
        return Err(table.error("an emitter needs a `rate`, a `burst` or both"));
    }
    let default_color = DVec3::new(102.0, 170.0, 255.0) / 255.0;
    Ok(Emitter {
        position: table.or("position", DVec3::ZERO, vector)?,
        direction: table.or("direction", DVec3::Y, direction)?,
        spread: table.or("spread", 12.0, |spread| spread.number(0.0..=180.0))?,
        speed: table.or("speed", Between { low: 8.0, high: 11.0 }, |speed| range(speed, MOST))?,
        life: table.or("life", None, |life| range(life, MOST_LIFE_SECONDS).map(Some))?,
        rate: table.or("rate", 0.0, |rate| rate.number(0.0..=MOST))?,
        duration: table.or("duration", None, |duration| duration.number(0.0..=MOST).map(Some))?,
        burst: table.or("burst", 0, |burst| burst.whole(0..=4_000_000_000))? as f64,
        color: table
            .or("color", Between { low: default_color, high: default_color }, |colors| between(colors, color))?,
        opacity: table.or("opacity", 1.0, Entry::share)?,
        size: table.or("size", 0.02, |size| size.number(1e-6..=1e6))?,
    })
}

fn force(table: Entry) -> Read<Force> {
    table.table(&["kind", "acceleration", "strength", "position"])?;
    let kind = table.get("kind").ok_or_else(|| table.error("a force needs a `kind`: gravity, drag or attractor"))?;
    Ok(match kind.word(&["gravity", "drag", "attractor"])? {
        "gravity" => Force::Gravity {
            acceleration: table.table(&["kind", "acceleration"])?.or(
                "acceleration",
                DVec3::new(0.0, -9.8, 0.0),
                vector,
            )?,
        },
        "drag" => Force::Drag { strength: table.table(&["kind", "strength"])?.or("strength", 0.1, Entry::share)? },
        _ => Force::Attractor {
            position: table.table(&["kind", "position", "strength"])?.or("position", DVec3::Y * 5.0, vector)?,
            strength: table.or("strength", 20.0, |strength| strength.number(-MOST..=MOST))?,
        },
    })
}

fn collider(table: Entry) -> Read<Plane> {
    table.table(&["kind", "point", "normal", "bounce", "kill"])?;
    table.or("kind", "plane", |kind| kind.word(&["plane"]))?;
    let contact = match (table.or("kill", false, Entry::flag)?, table.get("bounce")) {
        (true, Some(bounce)) => return Err(bounce.error("a collider takes `bounce` or `kill = true`, not both")),
        (true, None) => Contact::Kill,
        (false, _) => Contact::Bounce(table.or("bounce", 0.4, Entry::share)?),
    };
    Ok(Plane {
        point: table.or("point", DVec3::ZERO, vector)?,
        normal: table.or("normal", DVec3::Y, direction)?,
        contact,
    })
}

fn vector(entry: Entry) -> Read<DVec3> {
    let Some(&[x, y, z]) = entry.items().as_deref() else {
        return Err(entry.must_be("three numbers, as in [0, 1, 0]"));
    };
    Ok(DVec3::new(x.number(-MOST..=MOST)?, y.number(-MOST..=MOST)?, z.number(-MOST..=MOST)?))
}

fn direction(entry: Entry) -> Read<DVec3> {
    let vector = vector(entry)?;
    if vector.length() < 1e-100 { Err(entry.must_be("a direction")) } else { Ok(vector / vector.length()) }
}

/// A pair, or one value that stands for both ends.
fn between<T: Copy>(entry: Entry, read: impl Fn(Entry) -> Read<T>) -> Read<Between<T>> {
    match entry.items().as_deref() {
        None => read(entry).map(|value| Between { low: value, high: value }),
        Some(&[low, high]) => Ok(Between { low: read(low)?, high: read(high)? }),
        Some(_) => Err(entry.must_be("one value or a pair")),
    }
}

fn range(entry: Entry, most: f64) -> Read<Between<f64>> {
    let range = between(entry, |end| end.number(0.0..=most))?;
    if range.low <= range.high { Ok(range) } else { Err(entry.must_be("a pair with the smaller number first")) }
}

fn color(entry: Entry) -> Read<DVec3> {
    let digits = entry.text().and_then(|text| text.trim().strip_prefix('#'));
    let digits = digits.filter(|digits| digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
    let packed = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
    let [_, red, green, blue] = packed.ok_or_else(|| entry.must_be("a colour such as \"#66aaff\""))?.to_be_bytes();
    Ok(DVec3::new(red.into(), green.into(), blue.into()) / 255.0)
}
