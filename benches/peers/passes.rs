//! Single passes on one thread, timed inside our own frames.

use std::time::Duration;

use stridelab::Layout;
use stridelab_input::short_count;
use stridelab_sim::cost::{Stage, Times};
use stridelab_sim::{Particle, Physics, STEP_SECONDS, Simulation};
use stridelab_simd::{Isa, Kernel};
use strum::VariantArray;

use crate::handwritten::*;
use crate::race::*;

fn age_and_move(times: &Times) -> Duration {
    [Stage::Age, Stage::Move].iter().filter_map(|&stage| times.get(stage)).sum()
}

/// A peer does both in one loop, which is its best form.
fn in_one_loop(work: impl FnOnce()) -> Times {
    let mut times = Times::default();
    times.measure(Stage::Move, work);
    times
}

#[inline(always)]
fn step(physics: &Physics, particle: &mut Particle) {
    particle.age += STEP_SECONDS;
    advance(physics, &mut particle.position, &mut particle.velocity);
}

fn limit_of(simulation: &Simulation, stages: &[Stage]) -> Option<f64> {
    let (swept, limit) = (simulation.swept_bytes(), memory_limit(1));
    Some(stages.iter().map(|&stage| swept[&stage.into()]).map(limit).sum())
}

/// Peers' loops are compiled for AVX2, so ours get no wider vectors.
fn on_the_peers_kernel(scene: &str, count: usize) -> Simulation {
    let kernel = Isa::new(Kernel::Avx2).map_or(Kernel::Auto, Isa::kernel);
    warmed_up(scene, &format!("sort=none particles={count} kernel={kernel}"))
}

pub fn against_containers() {
    among_attractors(200_000, &[Layout::Aosoa8]);
    among_attractors(PARTICLES, Layout::VARIANTS);
    drifting();
}

/// Against the faster of two peers: one loops over the scene's attractors, and one has them as constants.
fn among_attractors(count: usize, layouts: &[Layout]) {
    let start = on_the_peers_kernel("orbits", count);
    let (physics, [mut listed, mut constant]) = (&Physics::new(start.scene()), [(); 2].map(|()| particles_of(&start)));
    let mut ours = Vec::from_iter(layouts.iter().map(|layout| fork(&start, &format!("layout={layout} threads=1"))));
    // A small store is timed in the cache, on its second turn.
    let turns = if count < PARTICLES { 2 } else { 1 };
    let our_turn =
        |ours: &mut Simulation| (0..turns).fold(Duration::ZERO, |_, _| frame_times(ours).get(Stage::Move).unwrap());
    let mut contestants = Vec::from_iter(ours.iter_mut().map(|ours| entry("ours", || our_turn(ours))));
    fn their_turn(turns: usize, particles: &mut [Particle], advance: impl Fn(&mut Particle)) -> Duration {
        (0..turns).fold(Duration::ZERO, |_, _| {
            particles.iter_mut().for_each(|particle| particle.age += STEP_SECONDS);
            timed(|| {
                with_avx2(
                    #[inline(always)]
                    || {
                        for particle in &mut *particles {
                            advance(particle)
                        }
                    },
                )
            })
        })
    }
    contestants.extend([
        entry("`Vec<Particle>`, glam", || {
            their_turn(turns, &mut listed, |it| advance(physics, &mut it.position, &mut it.velocity))
        }),
        entry("`Vec<Particle>`, glam, constants", || {
            their_turn(turns, &mut constant, |it| advance_in_orbits(&mut it.position, &mut it.velocity))
        }),
    ]);
    let laps = race(ROUNDS, contestants);
    for (ours, our_laps) in ours.iter().zip(&laps) {
        assert!(
            [&listed, &constant].iter().all(|it| digest(it.iter().map(|it| (it.position, it.age))) == digest_of(ours))
        );
        let work = format!("`move` on `orbits` {}, `{}`", short_count(count as u64), ours.settings().layout);
        let limit = limit_of(ours, &[Stage::Move]).filter(|_| count == PARTICLES);
        print_row(&work, count, our_laps, &fastest(laps[layouts.len()..].to_vec()), limit);
    }
}

fn drifting() {
    struct Position([f32; 3]);
    struct Velocity([f32; 3]);
    struct Age(f32);

    let start = on_the_peers_kernel("drift", PARTICLES);
    let (physics, mut vec) = (&Physics::new(start.scene()), particles_of(&start));
    let (mut slots, mut world) = (slotmap::DenseSlotMap::new(), hecs::World::new());
    for particle in &vec {
        slots.insert(*particle);
        world.spawn((Position(particle.position), Velocity(particle.velocity), Age(particle.age), particle.color));
    }
    let mut ours: Vec<_> =
        Layout::VARIANTS.iter().map(|layout| fork(&start, &format!("layout={layout} threads=1"))).collect();
    let mut contestants: Vec<_> =
        ours.iter_mut().map(|ours| entry(ours.settings().layout, || frame_times(ours))).collect();
    contestants.extend([
        entry("`Vec<Particle>`, glam", || {
            in_one_loop(|| with_avx2(|| vec.iter_mut().for_each(|particle| step(physics, particle))))
        }),
        entry("slotmap", || {
            in_one_loop(|| with_avx2(|| slots.values_mut().for_each(|particle| step(physics, particle))))
        }),
        entry("hecs", || {
            let all = world.query_mut::<(&mut Position, &mut Velocity, &mut Age)>().into_iter();
            let step = |(position, velocity, age): (&mut Position, &mut Velocity, &mut Age)| {
                age.0 += STEP_SECONDS;
                advance(physics, &mut position.0, &mut velocity.0);
            };
            in_one_loop(|| with_avx2(|| all.for_each(step)))
        }),
    ]);
    let laps = race(ROUNDS, contestants);
    let (our_laps, their_laps) = laps.split_at(ours.len());

    let expected = digest(vec.iter().map(|particle| (particle.position, particle.age)));
    assert!(ours.iter().all(|ours| digest_of(ours) == expected));
    assert_eq!(digest(slots.values().map(|particle| (particle.position, particle.age))), expected);
    assert_eq!(
        digest(world.query_mut::<(&Position, &Age)>().into_iter().map(|(position, age)| (position.0, age.0))),
        expected
    );

    let of_stage = |index: usize, stage| our_laps[index].map(|times| times.get(stage).unwrap());
    let index_of = |name: &str| our_laps.iter().position(|laps| laps.name == name).unwrap();
    let best = fastest(our_laps.iter().map(|laps| laps.map(age_and_move)));
    let limit = limit_of(&ours[index_of(&best.name)], &[Stage::Age, Stage::Move]);
    for theirs in their_laps {
        print_row(
            &format!("`age` and `move` on `drift`, `{}`", best.name),
            PARTICLES,
            &best,
            &theirs.map(age_and_move),
            limit,
        );
    }
    for (index, ours) in ours.iter().enumerate().filter(|&(index, _)| index != index_of("aos")) {
        let (work, aos) = (format!("`age`, `{}`", our_laps[index].name), of_stage(index_of("aos"), Stage::Age));
        print_row(
            &work,
            PARTICLES,
            &of_stage(index, Stage::Age),
            &Laps { name: "our `aos`".into(), ..aos },
            limit_of(ours, &[Stage::Age]),
        );
    }
}

pub fn against_handwritten() {
    let cases: [(&str, &[Stage]); 3] = [
        ("fountain", &[Stage::Expire]),
        ("drift", &[Stage::Age, Stage::Move, Stage::Extract]),
        ("orbits", &[Stage::Move]),
    ];
    for (scene, stages) in cases {
        let start = on_the_peers_kernel(scene, PARTICLES);
        one_layout::<Aos>(&start, Layout::Aos, stages);
        one_layout::<Aosoa8>(&start, Layout::Aosoa8, stages);
        one_layout::<Soa>(&start, Layout::Soa, stages);
    }
    one_layout::<Aosoa8>(&on_the_peers_kernel("drift", 1_000_000), Layout::Aosoa8, &[Stage::Move]);
}

fn one_layout<H: Handwritten>(start: &Simulation, layout: Layout, stages: &[Stage]) {
    let (mut ours, particles) = (fork(start, &format!("layout={layout} threads=1")), particles_of(start));
    let (mut theirs, physics, mut drawing) = (H::new(&particles), Physics::new(start.scene()), Drawing::new(start));
    let (mut dying, mut shown) = (vec![0; particles.len() / 8], 0);
    let their_frame = || {
        let mut times = Times::default();
        if stages == [Stage::Expire] {
            times.measure(Stage::Expire, || {
                with_avx2(
                    #[inline(always)]
                    || theirs.expire(start.clock(), &mut dying),
                )
            });
        }
        times.measure(Stage::Age, || {
            with_avx2(
                #[inline(always)]
                || theirs.age(),
            )
        });
        times.measure(Stage::Move, || {
            with_avx2(
                #[inline(always)]
                || theirs.advance(&physics),
            )
        });
        shown = times.measure(Stage::Extract, || {
            with_avx2(
                #[inline(always)]
                || theirs.extract(&mut drawing),
            )
        });
        times
    };
    let laps =
        race(ROUNDS, vec![entry("ours", || frame_times(&mut ours)), entry("a loop for that layout", their_frame)]);

    if stages == [Stage::Expire] {
        let due = particles[..8 * dying.len()].iter().filter(|particle| particle.death == start.clock()).count();
        assert_eq!(dying.iter().map(|bits| bits.count_ones() as usize).sum::<usize>(), due);
    } else {
        assert_eq!(digest(theirs.positions_and_ages()), digest_of(&ours));
        // We keep a margin of two pixels.
        assert!(shown.abs_diff(ours.keys().len()) < PARTICLES / 500);
    }
    let count = start.settings().particles.0.unwrap() as usize;
    for &stage in stages {
        let [our_laps, their_laps] = [0, 1].map(|index| laps[index].map(|times| times.get(stage).unwrap()));
        let work = format!("`{stage}` on `{}` {}, `{layout}`", start.scene().name, short_count(count as u64));
        print_row(&work, count, &our_laps, &their_laps, limit_of(&ours, &[stage]));
    }
}
