//! Runs contestants in shuffled rounds, and prints rows of the table.

use std::sync::Arc;
use std::time::{Duration, Instant};

use stridelab_measure::{Bandwidth, Machine, Ratio, Shuffler, Streamer, median};
use stridelab_memory::{Budget, SweptBytes};
use stridelab_report::units::three_digits;
use stridelab_scene::Scene;
use stridelab_sim::cost::Times;
use stridelab_sim::settings::{Key, Settings};
use stridelab_sim::{NoSink, Particle, Simulation, Size};

pub const PARTICLES: usize = 4_000_000;
pub const ROUNDS: usize = 15;

/// Does the work once and returns what it measured.
pub struct Contestant<'a, T>(pub String, pub Box<dyn FnMut() -> T + 'a>);

pub fn entry<'a, T>(name: impl ToString, work: impl FnMut() -> T + 'a) -> Contestant<'a, T> {
    Contestant(name.to_string(), Box::new(work))
}

pub fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// One contestant's result in each round.
#[derive(Clone)]
pub struct Laps<T = Duration> {
    pub name: String,
    pub rounds: Vec<T>,
}

/// The first round warms buffers up and is left out. Each turn starts with cold caches, so that nobody pays for writing
/// back what another left in them.
pub fn race<T>(rounds: usize, mut contestants: Vec<Contestant<T>>) -> Vec<Laps<T>> {
    let mut laps: Vec<_> = contestants.iter().map(|entry| Laps { name: entry.0.clone(), rounds: Vec::new() }).collect();
    let mut shuffler = Shuffler::new(0);
    let mut flusher = Streamer::for_flushing(&Machine::probe(), all_threads(), &Budget::unlimited()).unwrap();
    for round in 0..=rounds {
        for index in shuffler.order(contestants.len()) {
            flusher.stream(false);
            let result = contestants[index].1();
            laps[index].rounds.extend((round > 0).then_some(result));
        }
    }
    laps
}

impl<T> Laps<T> {
    pub fn map(&self, time: impl Fn(&T) -> Duration) -> Laps {
        Laps { name: self.name.clone(), rounds: self.rounds.iter().map(time).collect() }
    }
}

impl Laps {
    pub fn median_ns(&self) -> f64 {
        median(self.rounds.iter().map(|time| time.as_nanos() as f64)).unwrap()
    }

    /// Round by round.
    pub fn over(&self, other: &Self) -> Ratio {
        Ratio::of(self.rounds.iter().zip(&other.rounds).map(|(a, b)| (a.as_secs_f64(), b.as_secs_f64()))).unwrap()
    }
}

pub fn fastest(laps: impl IntoIterator<Item = Laps>) -> Laps {
    laps.into_iter().min_by(|a, b| a.median_ns().total_cmp(&b.median_ns())).unwrap()
}

/// Times are in nanoseconds for each of `items`. So is `limit_ns`.
pub fn print_row(work: &str, items: usize, ours: &Laps, theirs: &Laps, limit_ns: Option<f64>) {
    let each = |ns: f64| three_digits(ns / items as f64);
    let (ours_ns, theirs_ns, limit) =
        (each(ours.median_ns()), each(theirs.median_ns()), limit_ns.map(each).unwrap_or_default());
    let Ratio { ratio, low, high, .. } = theirs.over(ours);
    println!(
        "| {work} | {ours_ns} | {} | {theirs_ns} | **{ratio:.2}×** ({low:.2} to {high:.2}) | {limit} |",
        theirs.name
    );
}

pub fn pool(threads: usize) -> rayon::ThreadPool {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap()
}

pub fn all_threads() -> usize {
    stridelab_sim::settings::Threads(None).count()
}

/// The nanoseconds that main memory needs for some bytes.
pub fn memory_limit(threads: usize) -> impl Fn(SweptBytes) -> f64 {
    let limit = Bandwidth::measure(&Machine::probe(), threads, &Budget::unlimited()).unwrap();
    move |bytes| 1e9 * limit.least_seconds(bytes)
}

/// `base` with the `key=value` words applied.
pub fn settings(base: Settings, words: &str) -> Settings {
    let pairs = words.split_whitespace().map(|pair| pair.split_once('=').unwrap());
    pairs.fold(base, |settings, (key, value)| settings.with(Key::named(key).unwrap().parse(value).unwrap()))
}

/// A built-in scene of [`PARTICLES`], unless the words say otherwise, at the end of its warm-up.
pub fn warmed_up(scene: &str, words: &str) -> Simulation {
    let settings = settings(Settings::default(), &format!("particles={PARTICLES} {words}"));
    let mut simulation = Simulation::new(
        Arc::new(Scene::open(scene, crate::built_in::SCENES).unwrap()),
        settings,
        Size::default(),
        &Budget::unlimited(),
    )
    .unwrap();
    while simulation.warmup_left() > 0 {
        simulation.warm_up_step().unwrap();
    }
    simulation
}

pub fn fork(simulation: &Simulation, words: &str) -> Simulation {
    simulation.fork(settings(simulation.settings(), words)).unwrap()
}

pub fn frame_times(simulation: &mut Simulation) -> Times {
    simulation.frame(&mut NoSink).unwrap().times
}

pub fn particles_of(simulation: &Simulation) -> Vec<Particle> {
    simulation.store().iter().map(|(_, particle)| particle).collect()
}

/// Equal for the same positions and ages in any order.
pub fn digest(particles: impl IntoIterator<Item = ([f32; 3], f32)>) -> u64 {
    let words = particles.into_iter().flat_map(|([x, y, z], age)| [x, y, z, age]);
    // Adding zero makes the two zeros one.
    words.map(|value| u64::from((value + 0.0).to_bits())).sum()
}

pub fn digest_of(simulation: &Simulation) -> u64 {
    digest(simulation.store().iter().map(|(_, particle)| (particle.position, particle.age)))
}

/// The path of the app, which is built first.
pub fn app() -> std::path::PathBuf {
    let mut build = std::process::Command::new(env!("CARGO"));
    build.args(["build", "--release", "--quiet"]).current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
    assert!(build.status().unwrap().success());
    std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("release").join("stridelab")
}
