//! Can `compare`'s verdicts be trusted, and does measuring disturb what is measured?

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use stridelab_lab::compare::{Compare, DEFAULT_DURATION, DEFAULT_FRAMES, Variant};
use stridelab_lab::recording::{Heading, Recorder, RecordingFiles, Row, Summary};
use stridelab_measure::{Comparison, Machine, Stat, Unwatched, Verdict, median};
use stridelab_memory::Budget;
use stridelab_report::output::Claims;
use stridelab_scene::Scene;
use stridelab_sim::cost::{Stage, Timer};
use stridelab_sim::settings::Settings;
use stridelab_sim::{NoSink, Size};

use crate::race::*;

const RUNS: usize = 20;

pub fn all() {
    println!("| check | result |\n|---|--:|");
    false_verdicts("a setting against itself");
    let stop = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| come_and_go(&stop));
        false_verdicts("the same under a load that comes and goes");
        stop.store(true, Relaxed);
    });
    // A fifth more look-ups is a fifth more real work in one stage.
    let slower = |comparison: &Comparison| verdict(comparison, Stage::Lookup.into()) == Some(Verdict::Slower);
    let found = runs("lookups=100k,120k").filter(slower).count();
    println!("| a stage with 20% more work: runs that say `slower` | {found} of {RUNS} |");
}

/// Comparisons of `fountain` with every default.
fn runs(vary: &str) -> impl Iterator<Item = Comparison> {
    let variants = Variant::grid(
        &Arc::new(Scene::open("fountain", crate::built_in::SCENES).unwrap()),
        Settings::default(),
        &[vary.parse().unwrap()],
    );
    let job = Compare {
        variants: variants.unwrap(),
        frames: DEFAULT_FRAMES,
        stat: Stat::P50,
        duration: DEFAULT_DURATION,
        size: Size::default(),
    };
    (0..RUNS).map(move |_| job.run(None, None, &Budget::unlimited(), &mut Unwatched).unwrap())
}

fn verdict(comparison: &Comparison, timer: Timer) -> Option<Verdict> {
    Some(comparison.cases[1].stages.get(timer.index())?.finding.as_ref()?.ratio?.verdict)
}

fn false_verdicts(check: &str) {
    let verdicts: Vec<Verdict> = runs("layout=aosoa8,aosoa8")
        .flat_map(|run| Timer::all().filter_map(move |timer| verdict(&run, timer)))
        .collect();
    let wrong = verdicts.iter().filter(|&&verdict| verdict != Verdict::Unclear).count();
    println!("| {check}: verdicts other than `unclear` in {RUNS} runs | {wrong} of {} |", verdicts.len());
}

/// Takes a core and streams memory for up to two seconds, rests as long, and so on.
fn come_and_go(stop: &AtomicBool) {
    let (mut random, mut memory) = (fastrand::Rng::with_seed(0), vec![0u64; 16 << 20]);
    while !stop.load(Relaxed) {
        let until = std::time::Instant::now() + Duration::from_millis(random.u64(100..2000));
        while std::time::Instant::now() < until {
            std::hint::black_box(&mut memory).iter_mut().for_each(|word| *word += 1);
        }
        std::thread::sleep(Duration::from_millis(random.u64(100..2000)));
    }
}

/// All the recorder's work, on both its threads, is held against a frame: more than it can ever take from one.
pub fn overhead() {
    const ROWS: u64 = 216_000;
    let mut simulation = warmed_up("fountain", "particles=1M");
    let costs: Vec<_> = (0..300).map(|_| simulation.frame(&mut NoSink).unwrap()).collect();
    let total_ms = |cost: &stridelab_sim::cost::FrameCost| cost.times.ms(Timer::Total).unwrap();
    let shares =
        costs.iter().map(|cost| Timer::stages().filter_map(|timer| cost.times.ms(timer)).sum::<f64>() / total_ms(cost));
    println!("| check | result |\n|---|--:|");
    println!(
        "| the stages' share of `total` at 1M, in the worst of 300 frames | {:.2}% |",
        100.0 * shares.fold(1.0, f64::min)
    );

    let folder = tempfile::tempdir().unwrap();
    let (path, heading) =
        (folder.path().join("hour.csv"), Arc::new(Heading::new(simulation.scene(), &Machine::probe())));
    let mut recorder = Recorder::start(RecordingFiles::claim(&path, &mut Claims::new([])).unwrap()).unwrap();
    let rows = (0..ROWS).zip(costs.iter().cycle()).map(|(frame, &cost)| Row {
        frame: frame as i64,
        is_warmup: false,
        cost,
        settings: simulation.resolved_settings(),
    });
    let time = timed(|| {
        rows.for_each(|row| recorder.push(&heading, row).unwrap());
        recorder.finish(stridelab_report::output::Ending::Complete, Summary::of).unwrap();
    });
    let share = time.as_secs_f64() * 1e3 / ROWS as f64 / median(costs.iter().map(total_ms)).unwrap();
    println!("| recording a row, as a share of a 1M frame | {:.2}% |", 100.0 * share);

    let mut report = std::process::Command::new(crate::race::app());
    report.arg("report").arg(&path).arg("--out").arg(path.with_extension("html"));
    let time = timed(|| assert!(report.output().unwrap().status.success()));
    println!("| `report --out` of an hour's {ROWS} frames | {:.2} s |", time.as_secs_f64());
}
