//! The keys of `[[force]]` and `[[collider]]`.

use glam::DVec3;
use stridelab_input::toml_file::{Entry, Parsed};

use super::values::{Kinds, amount, direction, positive, signed, vector};
use crate::{Collider, Contact, Flocking, Force, PairForce, PairKind, Solid};

const FORCES: Kinds = Kinds(&[
    ("gravity", &["acceleration"]),
    ("drag", &["strength"]),
    ("attractor", &["position", "strength"]),
    ("wind", &["velocity", "strength"]),
    ("vortex", &["position", "axis", "radius", "strength", "pull", "lift"]),
    ("turbulence", &["strength", "scale", "period"]),
    ("flock", &["radius", "separation", "alignment", "cohesion", "speed"]),
    ("fluid", &["radius", "viscosity"]),
]);
const SOLIDS: Kinds = Kinds(&[("plane", &["point", "normal"]), ("sphere", &["position", "radius"])]);

pub enum AnyForce {
    Field(Force),
    Pair(PairForce),
}

pub fn force(table: Entry) -> Parsed<AnyForce> {
    if table.get("kind").is_none() {
        return Err(table.error(format!("a force needs a `kind`: one of {}", FORCES.names().join(", "))));
    }
    let kind = match FORCES.choose(table, "kind", &[])? {
        "flock" => PairKind::Flock(Flocking {
            separation: table.or("separation", 4.0, amount)?,
            alignment: table.or("alignment", 0.9, Entry::share)?,
            cohesion: table.or("cohesion", 20.0, amount)?,
            speed: table.get("speed").map(amount).transpose()?,
        }),
        "fluid" => PairKind::Fluid { viscosity: table.or("viscosity", 0.1, Entry::share)? },
        kind => return field(table, kind).map(AnyForce::Field),
    };
    Ok(AnyForce::Pair(PairForce { radius: table.or("radius", 1.0, positive)?, kind }))
}

fn field(table: Entry, kind: &str) -> Parsed<Force> {
    Ok(match kind {
        "gravity" => Force::Gravity { acceleration: table.or("acceleration", DVec3::new(0.0, -9.8, 0.0), vector)? },
        "drag" => Force::Drag { strength: table.or("strength", 0.1, Entry::share)? },
        "attractor" => Force::Attractor {
            position: table.or("position", DVec3::Y * 5.0, vector)?,
            strength: table.or("strength", 20.0, signed)?,
        },
        "wind" => Force::Wind {
            velocity: table.or("velocity", DVec3::X, vector)?,
            strength: table.or("strength", 0.5, Entry::share)?,
        },
        "vortex" => Force::Vortex {
            position: table.or("position", DVec3::ZERO, vector)?,
            axis: table.or("axis", DVec3::Y, direction)?,
            radius: table.or("radius", 1.0, positive)?,
            strength: table.or("strength", 10.0, signed)?,
            pull: table.or("pull", 0.0, signed)?,
            lift: table.or("lift", 0.0, signed)?,
        },
        _ => Force::Turbulence {
            strength: table.or("strength", 2.0, amount)?,
            scale: table.or("scale", 4.0, positive)?,
            period: table.or("period", 8.0, positive)?,
        },
    })
}

pub fn collider(table: Entry) -> Parsed<Collider> {
    let solid = match SOLIDS.choose(table, "kind", &["bounce", "friction", "kill"])? {
        "plane" => Solid::Plane {
            point: table.or("point", DVec3::ZERO, vector)?,
            normal: table.or("normal", DVec3::Y, direction)?,
        },
        _ => Solid::Sphere {
            position: table.or("position", DVec3::ZERO, vector)?,
            radius: table.or("radius", 1.0, positive)?,
        },
    };
    if !table.or("kill", false, Entry::flag)? {
        let (bounce, friction) = (table.or("bounce", 0.4, Entry::share)?, table.or("friction", 0.0, amount)?);
        return Ok(Collider { solid, contact: Contact::Bounce { bounce, friction } });
    }
    match ["bounce", "friction"].into_iter().find_map(|key| Some((key, table.get(key)?))) {
        Some((key, stray)) => Err(stray.error(format!("a collider takes `{key}` or `kill = true`, not both"))),
        None => Ok(Collider { solid, contact: Contact::Kill }),
    }
}
