//! The keys of `[[emitter]]`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::DVec3;
use stridelab_input::toml_file::{Entry, Parsed};

use super::values::{Kinds, MAX_MAGNITUDE, amount, between, color, direction, positive, range, sides, stops, vector};
use crate::{Between, Cloud, Coloring, Emitter, Loading, OverLife, Scene, Shape, Up};

const MAX_LIFE_SECONDS: f64 = 3600.0;
/// A little more than one step.
const LEAST_SECONDS_BETWEEN_BURSTS: f64 = 0.017;

const SHAPES: Kinds = Kinds(&[
    ("point", &[]),
    ("sphere", &["radius"]),
    ("disc", &["radius"]),
    ("ring", &["radius"]),
    ("box", &["extent"]),
    ("lattice", &["extent"]),
    ("line", &["end"]),
    ("cloud", &["file", "scale", "up"]),
]);
const KEYS: &str = "position axis blur direction spread rays speed orbit life start rate duration burst every \
    scatter color opacity size color_over_life opacity_over_life size_over_life";

/// The point clouds that a scene file names, each read once.
pub struct Clouds<'a, 'l> {
    folder: &'a Path,
    loading: &'a mut Loading<'l>,
    read: HashMap<(PathBuf, Up), Arc<Cloud>>,
}

impl<'a, 'l> Clouds<'a, 'l> {
    pub fn beside(scene: &'a str, loading: &'a mut Loading<'l>) -> Self {
        Self { folder: Path::new(scene).parent().unwrap_or(Path::new("")), loading, read: HashMap::new() }
    }

    pub fn with_those_of(mut self, scene: &Scene) -> Self {
        for emitter in &scene.emitters {
            if let Shape::Cloud { cloud, .. } = &emitter.shape {
                self.read.extend(cloud.file.clone().map(|file| ((file, cloud.up), cloud.clone())));
            }
        }
        self
    }

    fn get(&mut self, file: Entry, up: Up) -> Parsed<Arc<Cloud>> {
        let key = (self.folder.join(file.quoted()?), up);
        if !self.read.contains_key(&key) {
            let cloud = Cloud::open(&key.0, up, self.loading).map_err(|error| file.error(error.to_string()))?;
            self.read.insert(key.clone(), Arc::new(cloud));
        }
        Ok(self.read[&key].clone())
    }
}

pub fn read(table: Entry, clouds: &mut Clouds) -> Parsed<Emitter> {
    let default = Emitter::DEFAULT;
    let kind = SHAPES.choose(table, "shape", &Vec::from_iter(KEYS.split(' ')))?;
    if table.get("rate").or(table.get("burst")).is_none() {
        return Err(table.error("an emitter needs a `rate`, a `burst` or both"));
    }
    if let ("lattice", Some(rate)) = (kind, table.get("rate")) {
        return Err(rate.error("a lattice is filled by a `burst`, and takes no `rate`"));
    }
    let needs = [("every", "burst"), ("scatter", "burst")];
    let curves = ["color_over_life", "opacity_over_life", "size_over_life"].map(|key| (key, "life"));
    for (key, needed) in needs.into_iter().chain(curves) {
        if let (Some(idle), None) = (table.get(key), table.get(needed)) {
            return Err(idle.error(format!("`{key}` does nothing without a `{needed}`")));
        }
    }
    let position = table.or("position", default.position, vector)?;
    let over_life = OverLife {
        color: table.or("color_over_life", Vec::new(), |list| stops(list, color))?,
        opacity: table.or("opacity_over_life", Vec::new(), |list| stops(list, Entry::share))?,
        size: table.or("size_over_life", Vec::new(), |list| stops(list, |factor| factor.number(0.0..=1000.0)))?,
    };
    let natural_color = match kind {
        "cloud" => Coloring::OfPoint,
        _ if over_life.color.is_empty() => default.color,
        _ => Coloring::Between(Between::only(DVec3::ONE)),
    };
    Ok(Emitter {
        position,
        axis: table.or("axis", default.axis, direction)?,
        blur: table.or("blur", default.blur, sides)?,
        direction: table.or("direction", default.direction, direction)?,
        spread: table.or("spread", default.spread, |spread| spread.number(0.0..=180.0))?,
        rays: table.or("rays", None, |rays| rays.whole(1..=65_536).map(|rays| Some(rays as u32)))?,
        speed: table.or("speed", default.speed, |speed| range(speed, MAX_MAGNITUDE))?,
        orbit: table.or("orbit", default.orbit, |orbit| orbit.number(-1000.0..=1000.0))?,
        life: table.or("life", None, |life| range(life, MAX_LIFE_SECONDS).map(Some))?,
        start: table.or("start", default.start, amount)?,
        rate: table.or("rate", default.rate, amount)?,
        duration: table.or("duration", None, |duration| amount(duration).map(Some))?,
        burst: table.or("burst", 0, |burst| burst.whole(0..=4_000_000_000))? as f64,
        every: table.or("every", None, |every| every.number(LEAST_SECONDS_BETWEEN_BURSTS..=MAX_MAGNITUDE).map(Some))?,
        scatter: table.or("scatter", default.scatter, sides)?,
        color: table.or("color", natural_color, |colors| between(colors, color).map(Coloring::Between))?,
        opacity: table.or("opacity", default.opacity, Entry::share)?,
        size: table.or("size", default.size, positive)?,
        over_life,
        // Last, since a cloud may take a while.
        shape: shape(table, kind, position, clouds)?,
    })
}

fn shape(table: Entry, kind: &str, position: DVec3, clouds: &mut Clouds) -> Parsed<Shape> {
    let radius = table.or("radius", 1.0, amount)?;
    Ok(match kind {
        "point" => Shape::Point,
        "sphere" => Shape::Sphere { radius },
        "disc" => Shape::Disc { radius },
        "ring" => Shape::Ring { radius },
        "box" => Shape::Box { extent: table.or("extent", DVec3::ONE, sides)? },
        "lattice" => Shape::Lattice { extent: table.or("extent", DVec3::ONE, sides)? },
        "line" => Shape::Line { span: table.or("end", position + DVec3::X, vector)? - position },
        _ => {
            let (file, scale) = (table.required("file")?, table.or("scale", 1.0, positive)?);
            let axis = |up: Entry| up.quoted()?.parse().map_err(|_| up.must_be("one of y, z, -y, -z, x, -x"));
            let cloud = clouds.get(file, table.or("up", Up::default(), axis)?)?;
            if cloud.reach() * scale / cloud.zoom > MAX_MAGNITUDE {
                return Err(file.error(format!("this cloud reaches past {MAX_MAGNITUDE} m; give it a smaller `scale`")));
            }
            Shape::Cloud { scale: scale / cloud.zoom, cloud }
        }
    })
}
