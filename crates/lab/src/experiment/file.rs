//! The experiment format: its keys, their defaults and their limits.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use clap::ValueEnum;
use stridelab_input::toml_file::{self, BuiltIn, Entry, FileError, Parsed};
use stridelab_measure::Stat;
use stridelab_scene::{Loading, MAX_WARMUP_FRAMES, Scene};
use stridelab_sim::cost::Timer;
use stridelab_sim::settings::{Key, Setting, Settings};

use super::{Claim, Experiment, Quantity};
use crate::compare::{DEFAULT_FRAMES, MAX_CASES, MAX_FRAMES, Variant, timers};

const DEFAULT_SCENE: &str = "fountain";
const MAX_CLAIMS: usize = 64;
/// What a case may set besides the settings. The top of the file sets these and the settings for all cases.
const STAGING: [&str; 3] = ["scene", "warmup", "turn"];

fn keys_with(others: &[&'static str]) -> Vec<&'static str> {
    others.iter().copied().chain(STAGING).chain(Key::of_comparisons().map(Key::column)).collect()
}

impl Experiment {
    /// Whether this is a `.toml` file with an experiment's keys, and so no scene.
    pub fn is_file(name: &str) -> bool {
        toml_file::has_any_key(name, &["question", "prediction", "case", "claim"])
    }

    /// Opens a built-in name or a `.toml` file.
    pub fn load(name: &str, built_in: &[BuiltIn], loading: &mut Loading) -> Parsed<Self> {
        toml_file::open(name, "experiment", built_in, |name, text| Self::read(name, text, loading))
    }

    /// [`Self::load`] with no budget and nobody watching.
    pub fn open(name: &str, built_in: &[BuiltIn], scenes: &[BuiltIn]) -> Parsed<Self> {
        Loading::freely(scenes, |loading| Self::load(name, built_in, loading))
    }

    /// The same for the text of a file.
    pub fn parse(name: &str, text: &str, scenes: &[BuiltIn]) -> Parsed<Self> {
        Loading::freely(scenes, |loading| Self::read(name, text, loading))
    }

    fn read(name: &str, text: &str, loading: &mut Loading) -> Parsed<Self> {
        let keys = keys_with(&["question", "prediction", "frames", "case", "claim"]);
        toml_file::parse(name, text, &keys, |root| {
            let mut variants: Vec<Variant> = Vec::new();
            let mut scenes = Scenes { file: Path::new(name), loading, read: HashMap::new() };
            root.each("case", MAX_CASES, |case| {
                variant(root, case, &variants, &mut scenes).map(|variant| variants.push(variant))
            })?;
            let claims = root.each("claim", MAX_CLAIMS, |table| claim(table, &variants))?;
            if claims.is_empty() {
                return Err(FileError::new(
                    name,
                    "an experiment needs two `[[case]]`s and a `[[claim]]` about them".into(),
                ));
            }
            Ok(Self {
                name: name.to_owned(),
                question: root.required("question")?.quoted()?.to_owned(),
                prediction: root.required("prediction")?.quoted()?.to_owned(),
                frames: root.or("frames", DEFAULT_FRAMES, |frames| frames.whole(1..=MAX_FRAMES))?,
                variants,
                claims,
            })
        })
    }
}

/// The scenes that a file names, each read once.
struct Scenes<'a, 'l> {
    file: &'a Path,
    loading: &'a mut Loading<'l>,
    read: HashMap<String, Scene>,
}

impl Scenes<'_, '_> {
    /// A built-in name, or a path from the experiment's folder.
    fn get(&mut self, name: &str) -> Parsed<Scene> {
        if !self.read.contains_key(name) {
            let path = Path::new(name).extension().map_or(name.into(), |_| self.file.with_file_name(name));
            self.read.insert(name.to_owned(), Scene::load(&path.to_string_lossy(), self.loading)?);
        }
        Ok(self.read[name].clone())
    }
}

fn variant(root: Entry, case: Entry, earlier: &[Variant], scenes: &mut Scenes) -> Parsed<Variant> {
    case.table(&keys_with(&["name"]))?;
    let settings_in = |table: Entry| -> Parsed<Vec<Setting>> {
        let given = Key::of_comparisons().filter_map(|key| Some((key, table.get(key.column())?)));
        given.map(|(key, value)| key.parse(value.as_typed()).map_err(|error| value.error(error.to_string()))).collect()
    };
    let own = settings_in(case)?;
    let label = case.or("name", Setting::label(own.clone()), |name| name.quoted().map(str::to_owned))?;
    if label.is_empty() || earlier.iter().any(|other| other.label == label) {
        return Err(case.error("this case needs a `name` that no other has"));
    }
    let [scene, warmup, turn] = STAGING.map(|key| case.get(key).or(root.get(key)));
    let name = scene.map_or(Ok(DEFAULT_SCENE), Entry::quoted)?;
    let warmup = warmup.map(|frames| frames.whole(0..=MAX_WARMUP_FRAMES.into())).transpose()?;
    let opened = scenes.get(name).map_err(|error| scene.unwrap_or(case).error(error.to_string()))?;
    Ok(Variant {
        label,
        settings: Settings::opening(&opened, &[settings_in(root)?, own].concat())?,
        scene: Arc::new(Scene { warmup: warmup.map_or(opened.warmup, |frames| frames as u32), ..opened }),
        turn_degrees: turn.map_or(Ok(0.0), |turn| turn.number(-180.0..=180.0))?,
    })
}

fn claim(table: Entry, variants: &[Variant]) -> Parsed<Claim> {
    table.table(&["says", "why", "quantity", "stage", "stat", "case", "against", "at_least", "at_most"])?;
    let (labels, names) =
        (Vec::from_iter(variants.iter().map(|case| &*case.label)), Vec::from_iter(timers().map(Timer::name)));
    let stages = table.or("stage", vec![Timer::Total.index()], |stages| {
        stages.one_or_many().into_iter().map(|stage| stage.place_among("stage", &names)).collect()
    })?;
    let bound = |key| table.or(key, None, |bound| bound.number(1e-6..=1e6).map(Some));
    let stats: Vec<String> = Stat::value_variants().iter().map(Stat::to_string).collect();
    let stat =
        table.or("stat", 0, |stat| stat.place_among("stat", &Vec::from_iter(stats.iter().map(String::as_str))))?;
    let claim = Claim {
        says: table.required("says")?.quoted()?.to_owned(),
        why: table.or("why", "", Entry::quoted)?.trim().to_owned(),
        quantity: [Quantity::Time, Quantity::CopiedBytes, Quantity::CopyingFrame]
            [table.or("quantity", 0, |it| it.place_among("quantity", &["time", "copied_bytes", "copying_frame"]))?],
        stages,
        stat: Stat::value_variants()[stat],
        case: table.required("case")?.place_among("case", &labels)?,
        against: table.required("against")?.place_among("case", &labels)?,
        at_least: bound("at_least")?,
        at_most: bound("at_most")?,
    };
    match (claim.at_least, claim.at_most) {
        _ if claim.case == claim.against => Err(table.error("a claim's `case` and `against` must differ")),
        (None, None) => Err(table.error("a claim needs `at_least` or `at_most`: how many times as fast `case` is")),
        (Some(least), Some(most)) if least > most => Err(table.error("`at_least` is above `at_most`")),
        _ => Ok(claim),
    }
}
