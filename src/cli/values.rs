//! How the values of flags are read. The settings' flags are derived from [`Key`].

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use clap::{Arg, ArgMatches, Args, FromArgMatches};
use stridelab_input::parse_count;
use stridelab_input::toml_file::suggestion;
use stridelab_sim::cost::Timer;
use stridelab_sim::settings::{Key, Setting, Settings};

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
        let fits = extensions.iter().any(|extension| stridelab_input::toml_file::has_extension(&path, extension));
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

/// How much slower than the baseline the median of one timer may be.
#[derive(Clone, Copy)]
pub struct Tolerance {
    pub timer: Timer,
    pub percent: f64,
}

impl FromStr for Tolerance {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('=').and_then(|(name, share)| {
            let percent = share.trim().strip_suffix('%')?.trim().parse().ok();
            Some((name.trim(), percent.filter(|percent| (0.0..1e9).contains(percent))?))
        });
        let (name, percent) = parts.ok_or("expected STAGE=PERCENT, such as total=10%")?;
        let names: Vec<&str> = Timer::all().map(Timer::name).collect();
        let timer = Timer::all().find(|timer| timer.name().eq_ignore_ascii_case(&name.replace('-', "_")));
        Ok(Self {
            timer: timer.ok_or_else(|| format!("unknown stage `{name}`; {}", suggestion(name, &names)))?,
            percent,
        })
    }
}
