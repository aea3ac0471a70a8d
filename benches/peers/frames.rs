//! Whole undrawn frames: against the usual way, against the best from crates, and at other sizes and thread counts.

use std::time::Duration;

use rayon::prelude::*;
use stridelab_sim::cost::Timer;
use stridelab_sim::{Particle, Physics, STEP_SECONDS, Simulation};

use crate::handwritten::{Drawing, advance, key_of, record_of, with_avx2};
use crate::race::*;
use crate::sorts::{Keyed, PARALLEL};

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
    fn tuned_frame(&mut self, sort: fn(&mut [Keyed])) {
        const TASK: usize = 4096;
        let Self { particles, step, physics, drawing: Drawing { view, radii, records, .. }, pairs, .. } = self;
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

pub fn whole_frame() {
    let start = warmed_up("fountain", "");
    let mut reference = fork(&start, "sort=none");
    let next_births = |_| {
        total(&mut reference);
        reference.store().latest_batch().filter_map(|handle| reference.store().get(handle)).collect()
    };
    let births: Vec<Vec<Particle>> = (0..=ROUNDS).map(next_births).collect();

    let best = "layout=soa passes=fused";
    let words = ["", best, "threads=1", &format!("{best} threads=1")];
    let mut ours = words.map(|words| fork(&start, words));
    let mut peers: [Peer; 3] = std::array::from_fn(|_| Peer::new(&start, &births));
    let [usual, tuned @ ..] = &mut peers;
    let mut contestants: Vec<_> = ours.iter_mut().map(|ours| entry("our one thread", || total(ours))).collect();
    contestants.push(entry("the usual way, one thread", || timed(|| usual.usual_frame())));
    for (peer, (name, sort)) in tuned.iter_mut().zip(PARALLEL) {
        contestants.push(entry(format!("rayon, glam and {name}"), move || timed(|| peer.tuned_frame(sort))));
    }
    let laps = race(ROUNDS, contestants);

    let expected = digest_of(&reference);
    assert!(ours.iter().all(|ours| digest_of(ours) == expected));
    for peer in &peers {
        assert_eq!(digest(peer.particles.iter().map(|particle| (particle.position, particle.age))), expected);
        assert!(peer.pairs.is_sorted_by_key(|pair| pair.key));
    }
    let limit = memory_limit(all_threads());
    for (index, name) in [(1, format!("`{best}`")), (0, "the defaults".to_owned())] {
        let sweeps: f64 = ours[index].swept_bytes().values().map(|bytes| limit(bytes.one_way, bytes.updated)).sum();
        for theirs in [laps[4].clone(), fastest(laps[5..].to_vec()), laps[index + 2].clone()] {
            print_row(
                &format!("`fountain`, {name}"),
                PARTICLES,
                &laps[index],
                &theirs,
                Some(sweeps + limit(8.0 * PARTICLES as f64, 0.0)),
            );
        }
    }
}

pub fn scale() {
    let (mut small, mut large) = (warmed_up("drift", ""), warmed_up("drift", "particles=40M"));
    let laps = race(ROUNDS, vec![entry("ours", || total(&mut large) / 10), entry("ours at 4M", || total(&mut small))]);
    print_row("`drift` 40M, the defaults", PARTICLES, &laps[0], &laps[1], None);
}
