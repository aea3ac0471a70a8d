//! The page's address, whose query says what the desktop's flags say.

use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;

use stridelab_assets::{DEFAULT_SCENE, EXPERIMENTS, LESSONS, SCENES};
use stridelab_input::parse_count;
use stridelab_input::toml_file::{BuiltIn, suggestion};
use stridelab_lab::run::{RunPlan, Switch};
use stridelab_scene::{Loading, MAX_WARMUP_FRAMES, Scene, Up};
use stridelab_sim::settings::{Key, Particles, Setting, Settings};
use stridelab_sim::{ColorBy, Size};
use stridelab_window::render::DrawLimit;
use stridelab_window::{Options, availability};
use strum::VariantArray;

/// What one thread moves and draws at a lively pace. It holds where the address names no scene, count or frames.
const OPENING_COUNT: Particles = Particles(Some(250_000));
/// Beside the settings.
const NAMES: [&str; 10] =
    ["scene", "lesson", "experiment", "frames", "warmup", "switch", "size", "color-by", "draw-limit", "adapter"];

#[derive(Debug, Default)]
pub struct Address {
    scene: Option<&'static str>,
    /// The name of a lesson or an experiment to show.
    pub topic: Option<Topic>,
    frames: Option<u64>,
    warmup: Option<u32>,
    given: Vec<Setting>,
    switches: Vec<Switch>,
    /// Of the picture. Without one, the window fills the page.
    pub size: Option<Size>,
    color_by: ColorBy,
    draw_limit: DrawLimit,
    /// Whether a software adapter may draw.
    pub takes_any_adapter: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Topic {
    Lesson(&'static str),
    Experiment(&'static str),
}

fn one_of(value: &str, files: &[BuiltIn]) -> Result<&'static str, String> {
    let names = Vec::from_iter(files.iter().map(|file| file.name));
    names.iter().copied().find(|name| name.eq_ignore_ascii_case(value)).ok_or_else(|| suggestion(value, &names))
}

fn parsed<T: FromStr<Err: Display>>(value: &str) -> Result<T, String> {
    value.parse().map_err(|error: T::Err| error.to_string())
}

fn count_up_to(most: u64, value: &str) -> Result<u64, String> {
    parse_count(value).filter(|&count| count <= most).ok_or(format!("expected a count of at most {most}"))
}

/// Mail and chat programs add these to the links that pass through them.
fn is_tracker(name: &str) -> bool {
    name.starts_with("utm-") || name.ends_with("clid")
}

impl Address {
    /// From the query's names and values, already decoded.
    pub fn parse<'a>(query: impl IntoIterator<Item = [&'a str; 2]>) -> Result<Self, String> {
        let mut address = Self::default();
        for [name, value] in query {
            let taken = address.take(&name.trim().to_lowercase().replace('_', "-"), value.trim());
            taken.map_err(|reason| format!("The address has `{name}={value}`: {reason}"))?;
        }
        address.switches.sort_by_key(|switch| switch.frame);
        match address.switches.last().zip(address.frames) {
            Some((last, frames)) if last.frame >= frames => {
                Err(format!("A switch at frame {} would never happen in {frames} frames, counted from 0.", last.frame))
            }
            _ => Ok(address),
        }
    }

    fn take(&mut self, name: &str, value: &str) -> Result<(), String> {
        match name {
            "scene" => {
                self.scene = Some(one_of(value, SCENES).map_err(|hint| format!("no such scene is built in; {hint}"))?)
            }
            "lesson" => self.topic = Some(Topic::Lesson(one_of(value, LESSONS)?)),
            "experiment" => self.topic = Some(Topic::Experiment(one_of(value, EXPERIMENTS)?)),
            "frames" => self.frames = Some(count_up_to(4_000_000_000, value)?),
            "warmup" => self.warmup = Some(count_up_to(MAX_WARMUP_FRAMES.into(), value)? as u32),
            "switch" => self.switches.push(parsed(value)?),
            "size" => self.size = Some(parsed(value)?),
            "draw-limit" => self.draw_limit = parsed(value)?,
            "color-by" => {
                let found = ColorBy::VARIANTS.iter().find(|it| it.to_string().eq_ignore_ascii_case(value));
                let names = Vec::from_iter(ColorBy::VARIANTS.iter().map(ToString::to_string));
                self.color_by = *found.ok_or(format!("expected one of {}", names.join(", ")))?;
            }
            "adapter" if value.eq_ignore_ascii_case("any") => self.takes_any_adapter = true,
            "adapter" => return Err("a browser offers one adapter; `any` takes it even if it is software".into()),
            _ if is_tracker(name) => {}
            _ => {
                let known = Vec::from_iter(NAMES.into_iter().chain(Key::all().map(<&str>::from)));
                let key =
                    Key::named(name).map_err(|_| format!("that name is unknown; {}", suggestion(name, &known)))?;
                self.given.push(key.parse(value).map_err(|_| format!("expected {}", key.expected()))?);
            }
        }
        Ok(())
    }

    pub fn options(&self) -> Result<Options, Box<dyn std::error::Error>> {
        let budget = stridelab_measure::default_budget();
        let loading = &mut Loading { budget: &budget, progress: &mut |_, _| true, built_in: SCENES };
        let scene = Scene::load_with_up(self.scene.unwrap_or(DEFAULT_SCENE), Up::default(), loading)?;
        let scene = Arc::new(Scene { warmup: self.warmup.unwrap_or(scene.warmup), ..scene });
        let names_count = self.given.iter().any(|setting| setting.key() == Key::Particles);
        let suggested_count = (self.scene.is_none() && self.frames.is_none() && !names_count).then_some(OPENING_COUNT);
        let settings = Settings::opening(&scene, &self.given)?;
        let plan = RunPlan {
            settings: Settings { particles: suggested_count.unwrap_or(settings.particles), ..settings },
            given: self.given.clone(),
            scene,
            warmup: self.warmup,
            up: Up::default(),
            frames: self.frames,
            switches: self.switches.clone(),
            size: self.size.unwrap_or_default(),
            budget,
        };
        availability::check(plan.all_settings().iter().flat_map(Settings::iter))?;
        Ok(Options { plan, opened: Vec::new(), draw_limit: self.draw_limit, color_by: self.color_by, suggested_count })
    }
}

/// The names and values that open what this command of the desktop's window opens.
pub fn query_of(command: &str) -> Vec<[String; 2]> {
    let words = shlex::split(command).unwrap_or_default();
    let [_program, scene, flags @ ..] = &words[..] else { return Vec::new() };
    let flags = flags.as_chunks().0.iter().map(|[flag, value]| [flag.trim_start_matches('-').into(), value.clone()]);
    [["scene".to_owned(), scene.clone()]].into_iter().chain(flags).collect()
}

#[cfg(test)]
mod tests {
    use stridelab_window::ui::Snapshot;

    use super::*;

    fn parse(query: &str) -> Result<Address, String> {
        Address::parse(query.split('&').filter_map(|pair| pair.split_once('=')).map(<[&str; 2]>::from))
    }

    #[test]
    fn a_copied_link_opens_the_same_settings() {
        let options = parse("Scene=Smoke&LAYOUT=soa&particles=3k&block_size=16KiB&color-by=age&utm_source=x");
        let simulation = options.unwrap().options().unwrap().start().unwrap();
        let query = query_of(&Snapshot::of(&simulation).command_line());
        let again = Address::parse(query.iter().map(|[name, value]| [&**name, &**value])).unwrap().options().unwrap();
        assert_eq!((&*again.plan.scene.name, again.color_by), ("smoke", ColorBy::Age));
        assert_eq!(
            (again.plan.settings, again.plan.settings.particles),
            (simulation.settings(), Particles(Some(3000)))
        );
    }

    #[test]
    fn only_an_address_that_leaves_the_count_open_gets_a_small_one() {
        let count = |query| parse(query).unwrap().options().unwrap().plan.settings.particles.0;
        let queries = ["", "lesson=handles", "scene=fountain", "frames=9", "particles=2k"];
        assert_eq!(queries.map(count), [Some(250_000), Some(250_000), None, None, Some(2000)]);
    }

    #[test]
    fn a_bad_value_is_named_with_what_was_expected() {
        for (query, words) in [
            ("layuot=soa", "`layuot=soa`: that name is unknown; did you mean `layout`?"),
            ("scene=smok", "did you mean `smoke`?"),
            ("lesson=<b>", "expected one of layouts,"),
            ("particles=lots", "a count such as 250k"),
            ("frames=5&switch=5:layout=aos", "would never happen"),
        ] {
            let message = parse(query).unwrap_err();
            assert!(message.contains(words), "{message}");
        }
    }
}
