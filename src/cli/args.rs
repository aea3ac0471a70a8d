//! The command line. The settings' flags are derived from [`Key`].

use std::path::PathBuf;
use std::sync::Arc;

use bytesize::ByteSize;
use clap::{Arg, ArgMatches, Args, FromArgMatches, Parser, Subcommand};

use super::Failure;
use crate::measure::default_budget;
use crate::memory::Budget;
use crate::run::{Plan, Switch};
use crate::scene::{BUILT_IN, MOST_WARMUP_FRAMES, Scene};
use crate::settings::{Key, Setting, Settings, parse_count};
use crate::sim::Size;

const EXAMPLES: &str = "\
Examples:
  stridelab orbits --particles 4M
  stridelab run fountain --frames 600 --switch 300:layout=soa --record run.csv
  stridelab info";

/// Millions of particles whose storage you switch while they fly. Without a command, opens the window.
#[derive(Parser)]
#[command(name = "stridelab", version, args_conflicts_with_subcommands = true, after_help = EXAMPLES, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[cfg(feature = "gui")]
    #[command(flatten)]
    pub window: WindowArgs,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run without a window and print what the frames cost
    Run(RunArgs),
    /// Save the last frame as a picture, with every particle drawn
    #[cfg(feature = "gui")]
    Render(RenderArgs),
    /// Show the CPU, its caches, bandwidth and kernels, the adapter and the built-in scenes
    Info(Format),
}

#[derive(Args)]
pub struct Format {
    /// Print the result as one JSON object
    #[arg(long)]
    pub json: bool,
}

#[cfg(feature = "gui")]
#[derive(Args)]
pub struct WindowArgs {
    /// Close after this many frames, and print their summary
    #[arg(long, value_name = "N", value_parser = count)]
    pub frames: Option<u64>,
    /// Record every frame from the start, and write a summary beside the file
    #[arg(long, value_name = "FILE.csv", value_parser = ending_in("csv"))]
    pub record: Option<PathBuf>,
    /// Thin what is drawn, never what is simulated and sorted; `auto` limits software and integrated adapters
    #[arg(long, value_name = "N|auto|all", default_value_t)]
    pub draw_limit: crate::render::DrawLimit,
    /// Print the summary of --frames as one JSON object
    #[arg(long, requires = "frames")]
    pub json: bool,
    #[command(flatten)]
    pub switches: Switches,
    #[command(flatten)]
    pub scene: SceneArgs,
}

#[derive(Args)]
pub struct RunArgs {
    /// How many frames to run after the warm-up
    #[arg(long, value_name = "N", value_parser = count)]
    pub frames: u64,
    /// Record every frame, and write a summary beside the file
    #[arg(long, value_name = "FILE.csv", value_parser = ending_in("csv"))]
    pub record: Option<PathBuf>,
    /// Upload and draw every frame offscreen, which needs a graphics adapter
    #[cfg(feature = "gui")]
    #[arg(long)]
    pub draw: bool,
    #[command(flatten)]
    pub format: Format,
    #[command(flatten)]
    pub switches: Switches,
    #[command(flatten)]
    pub scene: SceneArgs,
}

#[cfg(feature = "gui")]
#[derive(Args)]
pub struct RenderArgs {
    /// How many frames to run after the warm-up
    #[arg(long, value_name = "N", value_parser = positive_count)]
    pub frames: u64,
    /// Where to save the picture
    #[arg(long, value_name = "FILE.png", value_parser = ending_in("png"))]
    pub out: PathBuf,
    #[command(flatten)]
    pub format: Format,
    #[command(flatten)]
    pub switches: Switches,
    #[command(flatten)]
    pub scene: SceneArgs,
}

#[derive(Args, Default)]
pub struct Switches {
    /// Change a setting before that frame, as the panel does; may be repeated
    #[arg(long = "switch", value_name = "FRAME:KEY=VALUE")]
    list: Vec<Switch>,
}

#[derive(Args)]
pub struct SceneArgs {
    /// A built-in name (see `stridelab info`) or a .toml file
    #[arg(default_value = BUILT_IN[0].name)]
    scene: String,
    /// Frames to run first, unrecorded, in place of the scene's own number
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=i64::from(MOST_WARMUP_FRAMES)))]
    warmup: Option<u32>,
    /// The view, in pixels
    #[arg(long, value_name = "WxH", default_value_t)]
    size: Size,
    /// The memory budget, such as 4GiB [default: 80% of what is available]
    #[arg(long, value_name = "BYTES")]
    memory: Option<ByteSize>,
    #[command(flatten)]
    settings: SettingArgs,
}

impl SceneArgs {
    pub fn plan(&self, switches: &Switches, frames: Option<u64>) -> Result<Plan, Failure> {
        let mut switches = switches.list.clone();
        switches.sort_by_key(|switch| switch.frame);
        if let Some((last, frames)) = switches.last().zip(frames).filter(|(last, frames)| last.frame >= *frames) {
            return Err(Failure::Input(format!(
                "--switch at frame {} would never happen in {frames} frames, counted from 0",
                last.frame
            )));
        }
        let scene = Scene::open(&self.scene)?;
        let scene = Arc::new(Scene { warmup: self.warmup.unwrap_or(scene.warmup), ..scene });
        let budget = self.memory.map_or_else(default_budget, |bytes| Budget::new(bytes.as_u64() as usize));
        Ok(Plan { scene, settings: self.settings.0, switches, size: self.size, budget })
    }
}

struct SettingArgs(Settings);

impl Args for SettingArgs {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(Key::all().map(|key| {
            let heading = if key.changes_particles() { "Settings that change the particles" } else { "Settings" };
            let help = format!("{}\n[{}; default: {}]", key.about(), key.expected(), Settings::default().get(key));
            let parse = move |text: &str| key.parse(text).map_err(|_| format!("expected {}", key.expected()));
            Arg::new(key.column())
                .long(key.to_string())
                .value_name("VALUE")
                .value_parser(parse)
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
        Ok(Self(given.fold(Settings::default(), Settings::with)))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}

fn count(text: &str) -> Result<u64, &'static str> {
    parse_count(text).filter(|&count| count <= 4_000_000_000).ok_or("expected a count such as 300 or 10k")
}

fn positive_count(text: &str) -> Result<u64, &'static str> {
    count(text).and_then(|count| if count == 0 { Err("expected at least 1") } else { Ok(count) })
}

/// Insisting on the extension also keeps an output from replacing an input of another kind.
fn ending_in(extension: &'static str) -> impl clap::builder::TypedValueParser<Value = PathBuf> {
    clap::builder::TypedValueParser::try_map(clap::builder::PathBufValueParser::new(), move |path: PathBuf| {
        let fits = path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension));
        if fits { Ok(path) } else { Err(format!("expected a file name that ends in .{extension}")) }
    })
}
