//! The numbers of a scene that can change while it runs.
//!
//! A change edits the scene's text, which is then read again. So it is checked as a file would be, and a saved text
//! is the running scene, with its comments.

use std::ops::RangeInclusive;

use stridelab_input::toml_file::FileError;
use toml_edit::{Array, DocumentMut, Item, Value};

use crate::{Between, Camera, Contact, Emitter, Force, PairKind, Scene, Solid};

/// A table of the scene file, by its place in the scene's own list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Emitter(usize),
    Force(usize),
    PairForce(usize),
    Collider(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ParameterId {
    pub part: Part,
    /// In the part's table.
    pub key: &'static str,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub id: ParameterId,
    /// Of a pair, the upper end; the lower one follows in proportion. Of gravity, the part along y.
    pub value: f64,
    /// What is worth trying. The file's own value may lie outside.
    pub usual: RangeInclusive<f64>,
    pub about: &'static str,
}

impl ParameterId {
    /// Whether it changes how many particles there are.
    pub fn changes_population(self) -> bool {
        matches!(self.key, "rate" | "life")
    }
}

impl Scene {
    /// Every part, in the order emitters, forces, colliders. A point cloud's file has none.
    pub fn parts(&self) -> Vec<Part> {
        let emitters = (0..self.emitters.len()).map(Part::Emitter);
        let forces = (0..self.forces.len()).map(Part::Force).chain((0..self.pair_forces.len()).map(Part::PairForce));
        let all = emitters.chain(forces).chain((0..self.colliders.len()).map(Part::Collider));
        all.filter(|_| self.text.0.is_some()).collect()
    }

    /// Such as "emitter 2", or "gravity" if there is one force of that kind.
    pub fn name_of(&self, part: Part) -> String {
        let kind = self.kind_of(part);
        let alike = Vec::from_iter(self.parts().into_iter().filter(|&other| self.kind_of(other) == kind));
        match alike.iter().position(|&other| other == part).filter(|_| alike.len() > 1) {
            Some(place) => format!("{kind} {}", place + 1),
            None => kind.to_owned(),
        }
    }

    fn kind_of(&self, part: Part) -> &'static str {
        match part {
            Part::Emitter(_) => "emitter",
            Part::Force(index) => match self.forces[index] {
                Force::Gravity { .. } => "gravity",
                Force::Drag { .. } => "drag",
                Force::Attractor { .. } => "attractor",
                Force::Wind { .. } => "wind",
                Force::Vortex { .. } => "vortex",
                Force::Turbulence { .. } => "turbulence",
            },
            Part::PairForce(index) if matches!(self.pair_forces[index].kind, PairKind::Flock(_)) => "flock",
            Part::PairForce(_) => "fluid",
            Part::Collider(index) if matches!(self.colliders[index].solid, Solid::Plane { .. }) => "plane",
            Part::Collider(_) => "sphere",
        }
    }

    /// `part` must be one of [`Self::parts`].
    pub fn parameters(&self, part: Part) -> Vec<Parameter> {
        let of = |key, value, usual, about| Parameter { id: ParameterId { part, key }, value, usual, about };
        match part {
            Part::Emitter(index) => {
                let &Emitter { rate, life, every, speed, spread, size, opacity, .. } = &self.emitters[index];
                let mut all = Vec::new();
                all.extend((rate > 0.0).then(|| of("rate", rate, 100.0..=2e6, "Births a second.")));
                // The rest of a birth is over once a single burst has happened.
                if rate > 0.0 || every.is_some() {
                    all.extend(
                        life.map(|life| of("life", life.high, 0.1..=12.0, "The longest life of a new particle, in s.")),
                    );
                    all.push(of("speed", speed.high, 0.0..=30.0, "The highest speed of a new particle, in m/s."));
                    all.push(of("spread", spread, 0.0..=180.0, "The half-angle of the cone of births, in degrees."));
                }
                all.push(of("size", size, 0.002..=0.5, "The diameter that is drawn, in m."));
                all.push(of("opacity", opacity, 0.0..=1.0, "How much of what is behind a particle it hides."));
                all
            }
            Part::Force(index) => match self.forces[index] {
                Force::Gravity { acceleration } => {
                    vec![of("acceleration", acceleration.y, -30.0..=30.0, "Upwards, in m/s².")]
                }
                Force::Drag { strength } => {
                    vec![of("strength", strength, 0.0..=1.0, "The share of velocity lost a second.")]
                }
                Force::Attractor { strength, .. } => {
                    vec![of("strength", strength, -100.0..=100.0, "The acceleration 1 m away; below zero it repels.")]
                }
                Force::Wind { strength, .. } => {
                    vec![of("strength", strength, 0.0..=1.0, "How quickly particles take on the wind's velocity.")]
                }
                Force::Vortex { strength, pull, lift, .. } => vec![
                    of("strength", strength, -60.0..=60.0, "The acceleration around the axis."),
                    of("pull", pull, -60.0..=60.0, "The acceleration towards the axis."),
                    of("lift", lift, -60.0..=60.0, "The acceleration along the axis."),
                ],
                Force::Turbulence { strength, .. } => {
                    vec![of("strength", strength, 0.0..=20.0, "The typical acceleration.")]
                }
            },
            Part::PairForce(index) => match self.pair_forces[index].kind {
                PairKind::Flock(flock) => vec![
                    of("separation", flock.separation, 0.0..=20.0, "The acceleration away from a close neighbour."),
                    of(
                        "alignment",
                        flock.alignment,
                        0.0..=1.0,
                        "How quickly a bird takes on its neighbours' velocity.",
                    ),
                    of("cohesion", flock.cohesion, 0.0..=80.0, "The acceleration towards the neighbours' centre."),
                ],
                PairKind::Fluid { viscosity } => vec![of("viscosity", viscosity, 0.0..=1.0, "How thick the fluid is.")],
            },
            Part::Collider(index) => match self.colliders[index].contact {
                Contact::Bounce { bounce, .. } => {
                    vec![of("bounce", bounce, 0.0..=1.0, "The share of speed that comes back.")]
                }
                Contact::Kill => Vec::new(),
            },
        }
    }

    /// The same scene with one parameter changed.
    pub fn adjusted(&self, id: ParameterId, value: f64) -> Result<Self, FileError> {
        if !self.parts().contains(&id.part) || !self.parameters(id.part).iter().any(|known| known.id == id) {
            return Err(FileError::new(&self.name, format!("the scene no longer has that `{}`", id.key)));
        }
        let pair = |ends: Between<f64>| {
            let low = if ends.high > 0.0 { (ends.low / ends.high * value * 1e6).round() / 1e6 } else { value };
            Array::from_iter([low.min(value), value]).into()
        };
        let new: Value = match (id.part, id.key) {
            (Part::Emitter(index), "speed") => pair(self.emitters[index].speed),
            (Part::Emitter(index), "life") => self.emitters[index].life.map_or(value.into(), pair),
            (Part::Force(index), _) => match self.forces[index] {
                Force::Gravity { acceleration } => Array::from_iter(acceleration.with_y(value).to_array()).into(),
                _ => value.into(),
            },
            _ => value.into(),
        };
        let mut document = self.document()?;
        replace(&mut table_of(&mut document, id.part)[id.key], new);
        Ok(Self { warmup: self.warmup, is_adjusted: true, ..self.read_again(&document.to_string())? })
    }

    /// A scene file that gives this scene from any folder, seen through `camera`.
    pub fn to_text(&self, camera: Camera) -> Result<String, FileError> {
        let mut document = self.document()?;
        if camera != self.camera {
            let table = document.entry("camera").or_insert(toml_edit::table());
            for (key, point) in [("position", camera.position), ("target", camera.target)] {
                let to_a_tenth_of_a_millimetre = point.to_array().map(|metres| (metres * 1e4).round() / 1e4);
                replace(&mut table[key], Array::from_iter(to_a_tenth_of_a_millimetre).into());
            }
        }
        for (index, emitter) in self.emitters.iter().enumerate() {
            if let Some(file) = emitter.cloud().and_then(|cloud| cloud.file.as_ref()) {
                let path = stridelab_platform::absolute_path(file)
                    .map_err(|error| FileError::new(&self.name, error.to_string()))?;
                document["emitter"][index]["file"] = toml_edit::value(path.to_string_lossy().as_ref());
            }
        }
        Ok(document.to_string())
    }

    fn document(&self) -> Result<DocumentMut, FileError> {
        let error = |message: String| FileError::new(&self.name, message);
        let text = self.text.0.as_ref().ok_or_else(|| error("a point cloud has no scene file".into()))?;
        text.parse().map_err(|cause: toml_edit::TomlError| error(cause.message().into()))
    }
}

/// Keeps the comment behind the old value.
fn replace(item: &mut Item, mut new: Value) {
    item.as_value().into_iter().for_each(|old| *new.decor_mut() = old.decor().clone());
    *item = Item::Value(new);
}

fn table_of(document: &mut DocumentMut, part: Part) -> &mut Item {
    // The file has one list of forces, and the scene two.
    let force = |wants_pairs: bool, index: usize| {
        let kinds =
            (0..).map_while(|place: usize| Some((place, document.get("force")?.get(place)?.get("kind")?.as_str()?)));
        let is_pair = |kind: &str| ["flock", "fluid"].iter().any(|pair| kind.trim().eq_ignore_ascii_case(pair));
        let (place, _) =
            kinds.filter(|(_, kind)| is_pair(kind) == wants_pairs).nth(index).expect("the scene was read from it");
        ("force", place)
    };
    let (list, place) = match part {
        Part::Emitter(index) => ("emitter", index),
        Part::Force(index) => force(false, index),
        Part::PairForce(index) => force(true, index),
        Part::Collider(index) => ("collider", index),
    };
    &mut document[list][place]
}

#[cfg(test)]
mod tests {
    use super::*;

    const TABLES: &str = "# mine\n[[emitter]]\nrate = 9 # a trickle\nlife = [1, 4]\n[[force]]\nkind = ' Flock'\n[[force]]\n\
        kind = 'gravity'\n[[force]]\nkind = 'fluid'\n[[force]]\nkind = 'vortex'\n[[collider]]\nkind = 'sphere'";
    const INLINE: &str = "emitter = [{ burst = 1 }, { rate = 2, speed = 0 }]\r\n\
        force = [{ kind = 'drag' }, { kind = 'attractor' }, { kind = 'wind' }, { kind = 'turbulence' }]";

    fn all_parameters(scene: &Scene) -> Vec<Parameter> {
        scene.parts().into_iter().flat_map(|part| scene.parameters(part)).collect()
    }

    #[test]
    fn each_parameter_changes_itself_alone_and_its_saved_text_reads_back() {
        for scene in [TABLES, INLINE].map(|text| Scene::parse("s", text).unwrap()) {
            for (place, Parameter { id, usual, .. }) in all_parameters(&scene).into_iter().enumerate() {
                for value in [*usual.start(), *usual.end()] {
                    let (adjusted, mut expected) = (scene.adjusted(id, value).unwrap(), all_parameters(&scene));
                    expected[place].value = value;
                    assert_eq!(all_parameters(&adjusted), expected);
                    assert_eq!(
                        all_parameters(&Scene::parse("s", &adjusted.to_text(scene.camera).unwrap()).unwrap()),
                        expected
                    );
                }
            }
        }
    }

    #[test]
    fn a_saved_scene_keeps_the_camera_however_its_file_gave_one() {
        for text in
            [TABLES, INLINE, "camera = { fov = 30 }\n[[emitter]]\nrate = 1", "camera.fov = 30\n[[emitter]]\nrate = 1"]
        {
            let scene = Scene::parse("s", text).unwrap();
            let camera =
                Camera { position: [1.5, -2.0, 3.25].into(), target: [0.0, 0.125, 9.0].into(), ..scene.camera };
            let saved = Scene::parse("s", &scene.to_text(camera).unwrap()).unwrap();
            assert_eq!(saved, Scene { camera, ..scene });
        }
    }

    #[test]
    fn comments_stay_a_pair_keeps_its_proportion_and_limits_hold() {
        let (scene, id) = (Scene::parse("s", TABLES).unwrap(), |key| ParameterId { part: Part::Emitter(0), key });
        let text = scene
            .adjusted(id("rate"), 200.0)
            .and_then(|it| it.adjusted(id("life"), 2.0)?.to_text(scene.camera))
            .unwrap();
        assert!(text.starts_with("# mine\n[[emitter]]\nrate = 200.0 # a trickle\nlife = [0.5, 2.0]\n"), "{text}");
        assert!(scene.adjusted(id("opacity"), 2.0).unwrap_err().to_string().contains("from 0 to 1"));
        assert!(scene.adjusted(ParameterId { part: Part::Emitter(1), key: "rate" }, 2.0).is_err());
    }
}
