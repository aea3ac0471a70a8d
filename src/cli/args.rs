//! The commands and their flags.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bytesize::ByteSize;
use clap::{Args, Parser, Subcommand};
use stridelab_input::toml_file::has_extension;
use stridelab_lab::command::struct_file_hint;
use stridelab_lab::compare::{DEFAULT_FRAMES, MAX_FRAMES, Vary};
use stridelab_lab::experiment::Experiment;
use stridelab_lab::run::{RunPlan, Switch};
use stridelab_lab::screen::Screen;
use stridelab_measure::{MemoryLimits, Stat};
use stridelab_memory::Budget;
use stridelab_report::output::{Claims, OutputFile};
use stridelab_scene::{MAX_WARMUP_FRAMES, Scene, Up};
use stridelab_sim::Size;
use stridelab_sim::settings::{Cache, Key, Setting, Settings};

use super::Failure;
use super::progress::load;
use super::values::Tolerance;
use super::values::{SettingArgs, count, ending_in, seconds, setting};
use crate::pictures::screen_if_named;

const EXAMPLES: &str = "\
Examples:
  stridelab orbits --particles 4M
  stridelab run fountain --frames 600 --switch 300:layout=soa --record run.csv
  stridelab compare --vary layout=aos,aosoa8,soa
  stridelab advise entity
  stridelab info";

/// Millions of particles whose storage you switch while they fly. Without a command, opens the window.
#[derive(Parser)]
#[command(name = "stridelab", version, args_conflicts_with_subcommands = true, after_help = EXAMPLES, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Action>,
    #[cfg(feature = "gui")]
    #[command(flatten)]
    pub window: WindowArgs,
}

#[derive(Subcommand)]
pub enum Action {
    /// Run without a window and print what the frames cost
    Run(RunArgs),
    /// Save the last frame, a sequence of frames or an animation, with every particle drawn
    #[command(after_help = "Examples:\n  stridelab render galaxy --frames 1 --out galaxy.png\n  \
                            stridelab render splash --frames 300 --out f%04d.png\n  \
                            stridelab render flock --frames 180 --size 640x360 --out flock.gif")]
    Render(RenderArgs),
    /// Compare settings in interleaved rounds, with a 95% interval for each stage
    #[command(after_help = "Examples:\n  stridelab compare --vary layout=aos,aosoa8,soa --out layouts.html\n  \
                            stridelab compare growth --vary allocation=blocks,doubling --frames 300 --stat max")]
    Compare(CompareArgs),
    /// Show the statistics and graphs of recordings
    #[command(after_help = "Examples:\n  stridelab report run.csv --out run.html\n  \
                            stridelab report new.csv --baseline old.csv --fail-slower total=10%")]
    Report(ReportArgs),
    /// Test a textbook's claim on this machine
    #[command(after_help = "Examples:\n  stridelab experiment\n  stridelab experiment one-field --out one-field.html")]
    Experiment(ExperimentArgs),
    /// Measure which layout suits your own struct and loops
    #[command(
        after_help = "Examples:\n  stridelab advise game.cpp --type Unit -- -Iengine\n  stridelab advise unit.toml --out unit.html --emit unit_store.h\n  stridelab advise entity"
    )]
    #[cfg(feature = "cli")]
    Advise(AdviseArgs),
    /// Describe this machine, and list the built-in scenes and structs
    Info(InfoArgs),
    /// Print a script that lets a shell complete stridelab's commands and flags
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Format {
    /// Print the result as one JSON object
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct AdapterArg {
    /// A part of the graphics adapter's name or backend, such as `radeon` or `vulkan` [default: the best that works]
    #[cfg_attr(feature = "gui", arg(id = "adapter", long = "adapter", value_name = "NAME"))]
    #[cfg_attr(not(feature = "gui"), arg(skip))]
    pub name: Option<String>,
}

#[derive(Args)]
pub struct Drawing {
    /// Draw every frame, without a window. Naming a renderer does the same
    #[arg(long)]
    draw: bool,
    #[command(flatten)]
    adapter: AdapterArg,
}

impl Drawing {
    /// `None` if a job with these settings draws nothing.
    pub fn screen(&self, all_settings: &[Settings], budget: &Budget) -> Result<Option<Screen>, Failure> {
        match screen_if_named(self.draw, all_settings, self.adapter.name.as_deref(), budget)? {
            None if self.adapter.name.is_some() => Err(Failure::Input("--adapter needs --draw or --renderer".into())),
            screen => Ok(screen),
        }
    }
}

#[derive(Args)]
pub struct InfoArgs {
    /// Also test every kernel against the known checksums, and each renderer against a plain reference; exit with 1 on a mismatch
    #[arg(long)]
    pub check: bool,
    #[cfg(feature = "gui")]
    #[command(flatten)]
    pub adapter: AdapterArg,
    #[command(flatten)]
    pub format: Format,
}

#[cfg(feature = "gui")]
#[derive(Args)]
pub struct WindowArgs {
    /// Close after this many frames, and print their summary
    #[arg(long, value_name = "N", value_parser = count)]
    pub frames: Option<u64>,
    /// Record every frame from the start, and write a summary beside the file
    #[arg(long, value_name = "FILE.csv", value_parser = ending_in(&["csv"]))]
    pub record: Option<PathBuf>,
    /// Thin what is drawn, never what is simulated and sorted; `auto` limits only an integrated GPU
    #[arg(long, value_name = "N|auto|all", default_value_t)]
    pub draw_limit: crate::render::DrawLimit,
    /// What a particle's colour shows
    #[arg(long, value_name = "WHAT", default_value_t, ignore_case = true)]
    pub color_by: stridelab_sim::ColorBy,
    #[command(flatten)]
    pub adapter: AdapterArg,
    /// Print the summary of --frames as one JSON object
    #[arg(long, requires = "frames")]
    pub json: bool,
    #[command(flatten)]
    pub switches: Switches,
    #[command(flatten)]
    pub scene: SceneArgs,
    /// If SCENE is a recording, a second one to hold against it
    #[arg(value_name = "OTHER.csv")]
    pub other: Option<String>,
}

#[derive(Args)]
pub struct RunArgs {
    /// How many frames to run after the warm-up
    #[arg(long, value_name = "N", value_parser = count)]
    pub frames: u64,
    /// Record every frame, and write a summary beside the file
    #[arg(long, value_name = "FILE.csv", value_parser = ending_in(&["csv"]))]
    pub record: Option<PathBuf>,
    /// Write every frame in the Chrome trace format, for Perfetto
    #[arg(long, value_name = "FILE.json", value_parser = ending_in(&["json"]))]
    pub trace: Option<PathBuf>,
    /// Write the particles of the last frame as a point cloud, with their colours and velocities
    #[arg(long, value_name = "FILE.ply", value_parser = ending_in(&["ply"]))]
    pub export: Option<PathBuf>,
    #[command(flatten)]
    pub drawing: Drawing,
    #[command(flatten)]
    pub format: Format,
    #[command(flatten)]
    pub switches: Switches,
    #[command(flatten)]
    pub scene: SceneArgs,
}

#[derive(Args)]
pub struct RenderArgs {
    /// How many frames to run after the warm-up
    #[arg(long, value_name = "N", value_parser = super::values::positive_count)]
    pub frames: u64,
    /// FILE.png for the last frame, a name with %d or %04d for a picture of each frame, or FILE.gif for a loop
    #[arg(long, value_name = "FILE", value_parser = ending_in(&["png", "gif"]))]
    pub out: PathBuf,
    /// Keep only every Nth frame of a sequence or a loop [default: 1, and 3 for a loop]
    #[arg(long, value_name = "N", value_parser = super::values::positive_count)]
    pub every: Option<u64>,
    /// Circle the camera about its target by this much each frame
    #[arg(long, value_name = "DEGREES", default_value_t = 0.0, allow_negative_numbers = true, value_parser = super::values::degrees)]
    pub turn: f64,
    /// Sort only the left half of the picture, and draw the right in storage order
    #[arg(long)]
    pub split: bool,
    /// What a particle's colour shows
    #[arg(long, value_name = "WHAT", default_value_t, ignore_case = true)]
    pub color_by: stridelab_sim::ColorBy,
    #[command(flatten)]
    pub adapter: AdapterArg,
    #[command(flatten)]
    pub format: Format,
    #[command(flatten)]
    pub switches: Switches,
    #[command(flatten)]
    pub scene: SceneArgs,
}

#[derive(Args)]
pub struct CompareArgs {
    /// The values of one setting to compare, against the first, or a range such as particles=1k..16M; repeat it for a grid
    #[arg(long, value_name = "KEY=A,B,…", required = true)]
    pub vary: Vec<Vary>,
    /// How many frames each case runs in a round
    #[arg(long, value_name = "N", default_value_t = DEFAULT_FRAMES, value_parser = clap::value_parser!(u64).range(1..=MAX_FRAMES))]
    pub frames: u64,
    /// Which figure stands for the frames of a round
    #[arg(long, default_value_t, ignore_case = true)]
    pub stat: Stat,
    #[command(flatten)]
    pub drawing: Drawing,
    #[command(flatten)]
    pub rounds: Rounds,
    #[command(flatten)]
    pub cache: CacheArg,
    #[command(flatten)]
    pub results: ResultArgs,
    #[command(flatten)]
    pub scene: SceneArgs,
}

#[cfg(feature = "cli")]
#[derive(Args)]
pub struct AdviseArgs {
    /// A struct file (.toml), a built-in name (see `stridelab info`), or with --type a source file
    #[arg(value_name = "STRUCT")]
    pub subject: String,
    /// With --type, the program's other source files
    #[arg(value_name = "SOURCE", requires = "record_type")]
    pub more_sources: Vec<PathBuf>,
    /// Show the bytes and holes of this type in a C, C++ or Rust source, and write a struct file for it
    #[arg(long = "type", value_name = "TYPE", conflicts_with = "emit")]
    pub record_type: Option<String>,
    /// With --type, flags for the compiler
    #[arg(last = true, value_name = "FLAGS", requires = "record_type")]
    pub flags: Vec<String>,
    /// Write the best layout's container: a header for C and C++, or for Rust the lines that adopt our store
    #[arg(long, value_name = "FILE")]
    pub emit: Option<PathBuf>,
    /// The layout that --emit writes, in place of the best
    #[arg(long, value_name = "LAYOUT", ignore_case = true, conflicts_with = "record_type")]
    pub layout: Option<stridelab_advise::Candidate>,
    /// Also time the tiled layouts, aosoa4 to aosoa16
    #[arg(long, conflicts_with = "record_type")]
    pub tiles: bool,
    /// How long the rounds take, compiling apart
    #[arg(long, value_name = "S", default_value = "20", value_parser = seconds)]
    pub seconds: Duration,
    /// End your program if one call, or the code between two, takes this long
    #[arg(long, value_name = "S", default_value = "60", value_parser = seconds)]
    pub timeout: Duration,
    /// Let your compiler and program write wherever you can, as on a system that cannot confine them
    #[arg(long)]
    pub unconfined: bool,
    /// How many threads OpenMP uses, or `all`
    #[arg(long, value_name = "N", value_parser = setting(Key::Threads))]
    pub threads: Option<Setting>,
    #[command(flatten)]
    pub cache: CacheArg,
    #[command(flatten)]
    pub page: PageArgs,
    #[command(flatten)]
    pub memory: Memory,
}

#[derive(Args)]
pub struct ExperimentArgs {
    /// A built-in name or a .toml file; without one, lists the built-in experiments
    #[arg(value_name = "NAME|FILE")]
    pub name: Option<String>,
    #[command(flatten)]
    pub rounds: Rounds,
    #[command(flatten)]
    pub results: ResultArgs,
    #[command(flatten)]
    pub memory: Memory,
}

#[derive(Args)]
pub struct ReportArgs {
    /// Recordings, of which several are held against the first; or one folder of the pages that a class handed in
    #[arg(value_name = "RUN.csv|FOLDER", required = true)]
    pub recordings: Vec<PathBuf>,
    /// The recording to hold them against
    #[arg(long, value_name = "OLD.csv")]
    pub baseline: Option<PathBuf>,
    /// Exit with 3 if a median is this much slower than the baseline's; may be repeated
    #[arg(long, value_name = "STAGE=PERCENT", requires = "baseline", value_delimiter = ',')]
    pub fail_slower: Vec<Tolerance>,
    #[command(flatten)]
    pub page: PageArgs,
}

#[derive(Args)]
pub struct Rounds {
    /// About how long to measure; six rounds always run, and a note says at the start if they take longer
    #[arg(long, value_name = "S", default_value = "10", value_parser = seconds)]
    pub seconds: Duration,
}

#[derive(Args)]
pub struct CacheArg {
    /// Whether other work empties the caches between frames, as in a real game [cold or warm; default: cold]
    #[arg(long, value_name = "VALUE", value_parser = setting(Key::Cache))]
    cache: Option<Setting>,
}

impl CacheArg {
    pub fn get(&self) -> Cache {
        self.cache.into_iter().fold(Settings::default(), Settings::with).cache
    }
}

#[derive(Args)]
pub struct PageArgs {
    /// Also write the result: FILE.html is one page with its graphs, and FILE.svg or FILE.png a slide
    #[arg(long, value_name = "FILE", value_parser = ending_in(&["html", "svg", "png"]))]
    out: Option<PathBuf>,
    #[command(flatten)]
    pub format: Format,
}

impl PageArgs {
    pub fn claim<'a>(&self, inputs: impl IntoIterator<Item = &'a Path>) -> Result<Option<OutputFile>, Failure> {
        self.claim_among(&mut Claims::new(inputs))
    }

    pub fn claim_among(&self, claims: &mut Claims) -> Result<Option<OutputFile>, Failure> {
        Ok(self.out.as_deref().map(|path| claims.output(path)).transpose()?)
    }
}

#[derive(Args)]
pub struct ResultArgs {
    /// Also write the result: FILE.html is one page with its graphs, FILE.svg or FILE.png a slide, and FILE.csv a row for each case and stage
    #[arg(long, value_name = "FILE", value_parser = ending_in(&["html", "svg", "png", "csv"]))]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub format: Format,
}

impl ResultArgs {
    pub fn claim<'a>(&self, inputs: impl IntoIterator<Item = &'a Path>) -> Result<Option<OutputFile>, Failure> {
        Ok(self.out.as_deref().map(|path| Claims::new(inputs).output(path)).transpose()?)
    }
}

#[derive(Args)]
pub struct Memory {
    /// The memory budget, such as 4GiB [default: 80% of what is available]
    #[arg(long, value_name = "BYTES")]
    memory: Option<ByteSize>,
}

impl Memory {
    pub fn budget(&self) -> Budget {
        MemoryLimits::probe().budget(self.memory.map(|bytes| bytes.as_u64()))
    }
}

#[derive(Args, Default)]
pub struct Switches {
    /// Change a setting before that frame, as the panel does; may be repeated
    #[arg(long = "switch", value_name = "FRAME:KEY=VALUE")]
    list: Vec<Switch>,
}

#[derive(Args)]
pub struct SceneArgs {
    /// A built-in name (see `stridelab info`), a .toml file or a .ply file
    #[arg(default_value = crate::built_in::DEFAULT_SCENE)]
    pub scene: String,
    /// Frames to run first, unrecorded, in place of the scene's own number
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=i64::from(MAX_WARMUP_FRAMES)))]
    warmup: Option<u32>,
    /// The axis of a .ply file that points up [y, z, -y, -z, x or -x; default: y]
    #[arg(long, value_name = "AXIS", allow_hyphen_values = true, value_parser = str::parse::<Up>)]
    up: Option<Up>,
    /// The view, in pixels
    #[arg(long, value_name = "WxH", default_value_t)]
    size: Size,
    #[command(flatten)]
    memory: Memory,
    #[command(flatten)]
    settings: SettingArgs,
}

impl SceneArgs {
    pub fn plan(&self, switches: &Switches, frames: Option<u64>) -> Result<RunPlan, Failure> {
        if Experiment::is_file(&self.scene) {
            return Err(Failure::Input(format!("{} is an experiment; run it with `stridelab experiment`", self.scene)));
        }
        self.plan_of(&self.scene, switches, frames)
    }

    /// The same, with another scene than the one that was named.
    pub fn plan_of(&self, scene: &str, switches: &Switches, frames: Option<u64>) -> Result<RunPlan, Failure> {
        if let Some(hint) = struct_file_hint(scene) {
            return Err(Failure::Input(hint));
        }
        let mut switches = switches.list.clone();
        switches.sort_by_key(|switch| switch.frame);
        if let Some((last, frames)) = switches.last().zip(frames).filter(|(last, frames)| last.frame >= *frames) {
            return Err(Failure::Input(format!(
                "--switch at frame {} would never happen in {frames} frames, counted from 0",
                last.frame
            )));
        }
        if self.up.is_some() && !has_extension(scene, "ply") {
            return Err(Failure::Input(
                "--up turns a .ply file; in a scene file, give the cloud's emitter an `up`".into(),
            ));
        }
        let (budget, up) = (self.memory.budget(), self.up.unwrap_or_default());
        let scene = load(&budget, |loading| Scene::load_with_up(scene, up, loading))?;
        let scene = Arc::new(Scene { warmup: self.warmup.unwrap_or(scene.warmup), ..scene });
        Ok(RunPlan {
            settings: Settings::opening(&scene, &self.settings.0)?,
            given: self.settings.0.clone(),
            scene,
            warmup: self.warmup,
            up,
            frames,
            switches,
            size: self.size,
            budget,
        })
    }
}
