//! How the values of flags are read. The settings' flags are derived from [`Key`].

use std::path::PathBuf;
use std::time::Duration;

use clap::{Arg, ArgMatches, Args, FromArgMatches};
use stridelab_sim::settings::{Key, Setting, Settings, parse_count};

/// The settings that were given.
pub struct SettingArgs(pub Vec<Setting>);

impl Args for SettingArgs {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(Key::all().map(|key| {
            let heading = if key.changes_particles() { "Settings that change the particles" } else { "Settings" };
            let help = format!("{}\n[{}; default: {}]", key.about(), key.expected(), Settings::default().get(key));
            Arg::new(key.column())
                .long(key.to_string())
                .value_name("VALUE")
                .value_parser(setting(key))
                .help(help)
                .help_heading(heading)
        }))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for SettingArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = Key::all().filter_map(|key| matches.get_one::<Setting>(key.column()).copied());
        Ok(Self(given.collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}

pub fn count(text: &str) -> Result<u64, &'static str> {
    parse_count(text).filter(|&count| count <= 4_000_000_000).ok_or("expected a count such as 300 or 10k")
}

pub fn positive_count(text: &str) -> Result<u64, &'static str> {
    count(text).and_then(|count| if count == 0 { Err("expected at least 1") } else { Ok(count) })
}

pub fn degrees(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|degrees| (-180.0..=180.0).contains(degrees)).ok_or("expected degrees from -180 to 180")
}

/// Insisting on the extension catches a name that was given to the wrong flag.
pub fn ending_in(extensions: &'static [&'static str]) -> impl clap::builder::TypedValueParser<Value = PathBuf> {
    clap::builder::TypedValueParser::try_map(clap::builder::PathBufValueParser::new(), move |path: PathBuf| {
        let fits = extensions.iter().any(|extension| stridelab_scene::toml_file::has_extension(&path, extension));
        if fits { Ok(path) } else { Err(format!("expected a file name that ends in .{}", extensions.join(" or ."))) }
    })
}

pub fn setting(key: Key) -> impl Fn(&str) -> Result<Setting, String> + Clone {
    move |text| key.parse(text).map_err(|_| format!("expected {}", key.expected()))
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected seconds from 0.001 to 86400")
}
