//! Whole frames: against the usual way, against the best from crates, and at other sizes and thread counts.

use std::time::Duration;

use rayon::prelude::*;
use stridelab_measure::median;
use stridelab_report::units::three_digits;
use stridelab_report::{Bar, Chart};
use stridelab_sim::cost::Timer;
use stridelab_sim::{Particle, Physics, STEP_SECONDS, Simulation};

use crate::drawing::{drawn_times, screen};
use crate::handwritten::{Drawing, advance, key_of, record_of, with_avx2};
use crate::race::*;
use crate::sorts::{Keyed, PARALLEL, least_bytes};
use crate::strips::{Splat, Strips};

fn total(simulation: &mut Simulation) -> Duration {
    frame_times(simulation).get(Timer::Total).unwrap()
}

/// A peer's particles. Its births are handed to it ready made, which spares it the spawn.
struct Peer<'a> {
    particles: Vec<Particle>,
    births: std::slice::Iter<'a, Vec<Particle>>,
    step: u32,
    physics: Physics,
    drawing: Drawing,
    pairs: Vec<Keyed>,
}

impl<'a> Peer<'a> {
    fn new(start: &Simulation, births: &'a [Vec<Particle>]) -> Self {
        let mut particles = particles_of(start);
        particles.reserve(PARTICLES / 20);
        let (physics, drawing) = (Physics::new(start.scene()), Drawing::new(start));
        Self { particles, births: births.iter(), step: start.clock(), physics, drawing, pairs: Vec::new() }
    }

    fn end_step(&mut self) {
        self.particles.extend(self.births.next().unwrap());
        self.step += 1;
    }

    fn usual_frame(&mut self) {
        let Self { particles, step, physics, drawing: Drawing { view, radii, records, .. }, pairs, .. } = self;
        particles.retain(|particle| particle.death != *step);
        pairs.clear();
        for (particle, index) in particles.iter_mut().zip(0..) {
            particle.age += STEP_SECONDS;
            advance(physics, &mut particle.position, &mut particle.velocity);
            let key = key_of(view, particle.position, radii[particle.emitter as usize]);
            pairs.extend((key != u32::MAX).then_some(Keyed { key, index }));
        }
        pairs.sort_unstable_by_key(|pair| pair.key);
        records.iter_mut().zip(pairs).for_each(|(record, pair)| *record = record_of(particles[pair.index as usize]));
        self.end_step();
    }

    /// One fused parallel sweep, swap removal, and no gather: the records are drawn through the sorted pairs.
    fn tuned_frame<R: Send>(
        &mut self,
        sort: fn(&mut [Keyed]),
        records: &mut [R],
        record_of: impl Fn(Particle) -> R + Sync,
    ) {
        const TASK: usize = 4096;
        let Self { particles, step, physics, drawing: Drawing { view, radii, .. }, pairs, .. } = self;
        pairs.resize(particles.len(), Keyed::default());
        let tasks = particles.par_chunks_mut(TASK).zip(pairs.par_chunks_mut(TASK)).zip(records.par_chunks_mut(TASK));
        let dead = tasks.enumerate().flat_map_iter(|(task, ((particles, pairs), records))| {
            with_avx2(
                #[inline(always)]
                || {
                    let mut dead = Vec::new();
                    for (index, ((particle, pair), record)) in
                        (task * TASK..).zip(particles.iter_mut().zip(pairs).zip(records))
                    {
                        particle.age += STEP_SECONDS;
                        advance(physics, &mut particle.position, &mut particle.velocity);
                        *pair = Keyed {
                            key: key_of(view, particle.position, radii[particle.emitter as usize]),
                            index: index as u32,
                        };
                        *record = record_of(*particle);
                        if particle.death == *step {
                            pair.key = u32::MAX;
                            dead.push(index);
                        }
                    }
                    dead
                },
            )
        });
        dead.collect::<Vec<_>>().into_iter().rev().for_each(|index| _ = particles.swap_remove(index));
        sort(pairs);
        self.end_step();
    }
}

/// The simulation after a race's frames, and the births of each.
fn run_ahead(start: &Simulation) -> (Simulation, Vec<Vec<Particle>>) {
    let mut reference = fork(start, "sort=none");
    let next_births = |_| {
        total(&mut reference);
        reference.store().latest_batch().filter_map(|handle| reference.store().get(handle)).collect()
    };
    let births = (0..=ROUNDS).map(next_births).collect();
    (reference, births)
}

pub fn whole_frame() {
    let start = warmed_up("fountain", "");
    let (reference, births) = run_ahead(&start);

    let best = "layout=soa passes=fused";
    let words = ["", best, "threads=1", &format!("{best} threads=1")];
    let mut ours = words.map(|words| fork(&start, words));
    let mut peers: [Peer; 3] = std::array::from_fn(|_| Peer::new(&start, &births));
    let [usual, tuned @ ..] = &mut peers;
    let mut contestants: Vec<_> = ours.iter_mut().map(|ours| entry("our one thread", || total(ours))).collect();
    contestants.push(entry("the usual way, one thread", || timed(|| usual.usual_frame())));
    for (peer, (name, sort)) in tuned.iter_mut().zip(PARALLEL) {
        let mut records = std::mem::take(&mut peer.drawing.records);
        contestants.push(entry(format!("rayon, glam and {name}"), move || {
            timed(|| peer.tuned_frame(sort, &mut records, record_of))
        }));
    }
    let laps = race(ROUNDS, contestants);

    let expected = digest_of(&reference);
    assert!(ours.iter().all(|ours| digest_of(ours) == expected));
    for peer in &peers {
        assert_eq!(digest(peer.particles.iter().map(|particle| (particle.position, particle.age))), expected);
        assert!(peer.pairs.is_sorted_by_key(|pair| pair.key));
    }
    let limit = memory_limit(all_threads());
    let least_ns = |index: usize| {
        let sweeps: f64 = ours[index].swept_bytes().into_values().map(&limit).sum();
        sweeps + limit(least_bytes(PARTICLES))
    };
    let (usual, tuned) = (&laps[4], &fastest(laps[5..].to_vec()));
    for (index, name) in [(1, format!("`{best}`")), (0, "the defaults".to_owned())] {
        for theirs in [usual, tuned, &laps[index + 2]] {
            print_row(&format!("`fountain`, {name}"), PARTICLES, &laps[index], theirs, Some(least_ns(index)));
        }
    }
}

pub fn drawn_frame() {
    let start = warmed_up("fountain", "renderer=cpu");
    let ((reference, births), best) = (run_ahead(&start), "layout=soa passes=fused");
    let mut ours = [best, ""].map(|words| (fork(&start, words), screen()));
    let mut blank = screen();
    blank.limit = 0;
    fork(&start, "").redraw(&mut blank).unwrap();
    let ground = blank.read().unwrap().unwrap();

    let alphas = Vec::from_iter(start.scene().emitters.iter().map(|it| ((it.opacity * 255.0 + 0.5) as u32) << 24));
    let (view, Drawing { radii, .. }) = (start.view(), Drawing::new(&start));
    let splat_of = |particle: Particle| {
        let (emitter, [.., rgba]) = (particle.emitter as usize, record_of(particle));
        Splat::new(&view, particle.position, radii[emitter], rgba & 0xff_ffff | alphas[emitter])
    };
    let (name, sort) = PARALLEL.into_iter().find(|(name, _)| name.starts_with("rdst")).unwrap();
    let mut peers =
        [1, 2, 4].map(|per_thread| (Peer::new(&start, &births), Strips::new(ground, per_thread * all_threads())));
    let mut contestants = Vec::from_iter(
        ours.iter_mut()
            .map(|(simulation, screen)| entry("ours", || drawn_times(simulation, screen).get(Timer::Total).unwrap())),
    );
    for (peer, strips) in &mut peers {
        let (mut splats, splat_of) = (vec![Splat::default(); peer.particles.capacity()], &splat_of);
        contestants.push(entry(format!("rayon, glam, {name}, and a splatter over strips"), move || {
            timed(|| {
                peer.tuned_frame(sort, &mut splats, splat_of);
                strips.draw(&splats, &peer.pairs[..peer.pairs.partition_point(|pair| pair.key != u32::MAX)]);
            })
        }));
    }
    let laps = race(ROUNDS, contestants);

    assert!(ours.iter().all(|(ours, _)| digest_of(ours) == digest_of(&reference)));
    // A peer's picture lacks its last frame's births, which lie at the four emitters.
    let expected = Vec::from_iter(ours[0].1.read().unwrap().unwrap().rgb().flatten());
    for (_, strips) in &peers {
        let pairs = expected.iter().zip(strips.pixels.as_flattened());
        assert!(pairs.filter(|(ours, theirs)| ours.abs_diff(**theirs) > 3).count() < expected.len() / 1000);
    }
    let theirs = &fastest(laps[2..].to_vec());
    print_row(&format!("`fountain`, `{best}`"), PARTICLES, &laps[0], theirs, None);
    print_row("`fountain`, the defaults", PARTICLES, &laps[1], theirs, None);
    let bars = [
        ("rayon, glam, rdst and a plain splatter", theirs),
        ("stridelab, the defaults", &laps[1]),
        ("stridelab, best settings", &laps[0]),
    ];
    save_chart(bars.map(|(label, laps)| Bar::plain(label, laps.median_ns() / 1e6)).into());
}

/// The chart that opens `docs/performance.md`.
fn save_chart(bars: Vec<Bar>) {
    let chart = Chart::of_times("A whole frame of 4M particles, drawn on the CPU at 1280×720", bars);
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/frame.svg");
    std::fs::write(path, chart.on_a_page().to_svg()).unwrap();
    eprintln!("wrote {path}");
}

/// The share of a frame's work during which the other core idles, and what Amdahl's law makes of it.
///
/// It is taken from the CPU time of two threads, so cores that slow each other through memory do not count as serial.
pub fn serial_share() {
    assert!(all_threads() >= 2, "the serial share needs two cores");
    println!(
        "| settings | serial share | ns on one thread | predicted on 8 | on 16 | bytes a particle |\n|---|--:|--:|--:|--:|--:|"
    );
    let start = warmed_up("fountain", "");
    for words in ["layout=aosoa8 passes=separate", "layout=soa passes=fused"] {
        let [mut one, mut two] = [1, 2].map(|threads| fork(&start, &format!("{words} threads={threads}")));
        let share = |_| {
            let (before, wall) = (cpu_time::ProcessTime::now(), total(&mut two));
            // A thread's CPU time is booked when it goes to sleep.
            std::thread::sleep(Duration::from_millis(5));
            2.0 * wall.as_secs_f64() / before.elapsed().as_secs_f64() - 1.0
        };
        let share = median((0..200).map(share)).unwrap().max(0.0);
        let one_ns = race(ROUNDS, vec![entry("", || total(&mut one))])[0].median_ns() / PARTICLES as f64;
        let [on_1, on_8, on_16] = [1.0, 8.0, 16.0].map(|cores| three_digits(one_ns * (share + (1.0 - share) / cores)));
        let swept: f64 = one.swept_bytes().values().map(|bytes| bytes.one_way + 2.0 * bytes.updated).sum();
        let bytes = swept / PARTICLES as f64 + least_bytes(1).one_way;
        println!("| `{words}` | {:.1}% | {on_1} | {on_8} | {on_16} | {bytes:.0} |", 100.0 * share);
    }
}

pub fn scale() {
    let (mut small, mut large) = (warmed_up("drift", ""), warmed_up("drift", "particles=40M"));
    let laps = race(ROUNDS, vec![entry("ours", || total(&mut large) / 10), entry("ours at 4M", || total(&mut small))]);
    print_row("`drift` 40M, the defaults", PARTICLES, &laps[0], &laps[1], None);
}
