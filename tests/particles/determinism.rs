//! The same particles, bit for bit, under every setting that promises so.

use std::collections::HashSet;
use std::sync::Arc;

use fastrand::Rng;
use stridelab_memory::Budget;
use stridelab_scene::Scene;
use stridelab_sim::cost::Stage;
use stridelab_sim::settings::{Key, Setting, Settings};
use stridelab_sim::{Checksums, Followed, NoSink, Simulation, Size};
use stridelab_simd::Isa;
use stridelab_sort::Sort;
use strum::VariantArray;

use crate::settings;

/// Short lives, a killing plane, births that do not fit, and counts that are no multiple of eight.
const CHURN: &str = "warmup = 5
    emitter = [
        { rate = 41_003, life = [0.02, 0.3], spread = 170, position = [0, 0.6, 0], color = ['#102030', '#f0e0d0'] },
        { burst = 1237, spread = 90, speed = [0, 60], position = [1, 2, 3], size = 0.5 },
        { rate = 977, duration = 0.2, life = 0.1 },
    ]
    force = [{ kind = 'gravity' }, { kind = 'drag' }, { kind = 'attractor' }]
    collider = [{ kill = true }, { point = [2, 0, 0], normal = [-1, 0.2, 0] }]";
const FRAMES: usize = 30;

fn start(scene: Scene, settings: Settings) -> Simulation {
    let mut simulation = Simulation::new(Arc::new(scene), settings, Size::default(), &Budget::unlimited()).unwrap();
    while simulation.warmup_left() > 0 {
        simulation.warm_up_step().unwrap();
    }
    simulation
}

fn churn(settings: Settings) -> Simulation {
    start(Scene::parse("churn", CHURN).unwrap(), settings)
}

fn finish(mut simulation: Simulation, frames: usize) -> Checksums {
    (0..frames).for_each(|_| _ = simulation.frame(&mut NoSink).unwrap());
    simulation.checksums().unwrap()
}

/// For each key that leaves the particles unchanged, the values to try.
fn free_choices() -> Vec<Vec<Setting>> {
    let values = |key: Key| match key {
        Key::Threads => ["1", "2", "5"].map(|text| key.parse(text).unwrap()).to_vec(),
        Key::Lookups => ["0", "333"].map(|text| key.parse(text).unwrap()).to_vec(),
        Key::Kernel => Isa::available().map(|isa| Setting::Kernel(isa.kernel())).collect(),
        _ => key.choices(),
    };
    Key::all().filter(|key| !key.changes_particles()).map(values).collect()
}

#[test]
fn every_pair_of_values_gives_one_checksum_through_random_switches() {
    let base = settings("capacity=5003 occupancy=70%");
    let mut reference = churn(base);
    let last = (0..FRAMES).map(|_| reference.frame(&mut NoSink).unwrap()).last().unwrap();
    assert!(last.dropped > 0 && last.visible > 1000 && last.visible < last.live);
    let expected = reference.checksums().unwrap();

    let choices = free_choices();
    let pairs_in = |all: Vec<Setting>| -> Vec<String> {
        let pairs =
            all.iter().flat_map(|a| all.iter().filter(|b| a.key() != b.key()).map(move |b| format!("{a:?} {b:?}")));
        pairs.collect()
    };
    let mut uncovered: HashSet<String> = pairs_in(choices.concat()).into_iter().collect();
    let mut random = Rng::with_seed(10);
    while !uncovered.is_empty() {
        let chosen: Vec<Setting> = choices.iter().map(|values| *random.choice(values).unwrap()).collect();
        let first = chosen.iter().fold(base, |settings, &setting| settings.with(setting));
        pairs_in(chosen).iter().for_each(|pair| _ = uncovered.remove(pair));

        let mut simulation = churn(first);
        for frame in 0..FRAMES {
            // The first settings run undisturbed for a while, through births, deaths and reuse.
            while frame >= 12 && random.u8(..3) == 0 {
                let values = random.choice(&choices).unwrap();
                simulation.switch(*random.choice(values).unwrap()).unwrap();
            }
            let cost = simulation.frame(&mut NoSink).unwrap();
            assert!(
                frame < FRAMES - 1
                    || (cost.live, cost.visible, cost.dropped) == (last.live, last.visible, last.dropped)
            );
        }
        let checksums = simulation.checksums().unwrap();
        assert_eq!(checksums.particles, expected.particles, "{first:?}");
        assert_eq!(checksums.draw == expected.draw, simulation.settings().sort.is_exact(), "{first:?}");
    }
}

/// These values are a promise: figures measured on these scenes stay comparable, on every platform.
#[test]
fn the_benchmark_scenes_keep_their_checksums() {
    let pinned = [
        ("fountain", "41ef082519362846 a18c4bf1da945531"),
        ("drift", "bc1b82487351f389 486ac42f4d0658d4"),
        ("orbits", "75e39056a8e708a6 f3ed41a0a5a289b8"),
        ("growth", "4638fb1be3ddbe3e 6bb8721d0655f397"),
    ];
    for words in ["", "layout=aos kernel=scalar threads=1", "layout=soa threads=5 passes=fused"] {
        let checksums = pinned.map(|(name, _)| {
            let checksums = finish(start(crate::open(name), settings(&format!("particles=20k {words}"))), 20);
            format!("{} {}", checksums.particles, checksums.draw)
        });
        assert_eq!(checksums, pinned.map(|(_, checksums)| checksums), "{words}");
    }
}

#[test]
fn exact_sorts_agree_on_the_drawing_and_the_others_do_not() {
    let run = |sort| finish(start(crate::open("drift"), Settings { sort, ..settings("particles=90k threads=5") }), 2);
    let expected = run(Sort::Radix);
    for &sort in Sort::VARIANTS {
        let checksums = run(sort);
        assert_eq!(
            (checksums.particles, checksums.draw == expected.draw),
            (expected.particles, sort.is_exact()),
            "{sort}"
        );
    }
}

#[test]
fn another_seed_or_another_frame_gives_another_checksum() {
    let runs = [("", 3), ("seed=1", 3), ("", 4)].map(|(words, frames)| finish(churn(settings(words)), frames));
    assert_eq!(runs.iter().flat_map(|run| [run.particles, run.draw]).collect::<HashSet<_>>().len(), 6);
}

#[test]
fn a_fork_and_a_restart_replay_the_same_frames() {
    let mut original = churn(settings("capacity=4000"));
    let fork = original.fork(settings("capacity=4000 layout=soa deletion=swap expiry=heap threads=1")).unwrap();
    let expected = finish(fork, 10);
    original.switch(Key::Seed.parse("0").unwrap()).unwrap();
    assert_eq!(original.clock(), 0);
    assert_eq!(finish(original, 5 + 10), expected);
}

#[test]
fn occupancy_keeps_its_share_and_only_the_stages_that_ran_have_a_time() {
    let mut simulation = start(crate::open("drift"), settings("particles=50k occupancy=10% passes=fused"));
    let ran = |simulation: &mut Simulation| {
        let cost = simulation.frame(&mut NoSink).unwrap();
        assert!(cost.live.abs_diff(5000) < 250);
        Stage::VARIANTS.iter().copied().filter(|&stage| cost.times.get(stage).is_some()).collect::<Vec<_>>()
    };
    assert_eq!(ran(&mut simulation), [Stage::Spawn, Stage::Move, Stage::Remove, Stage::Sort]);
    simulation.switch(Key::Layout.parse("soa").unwrap()).unwrap();
    simulation.switch(Key::Lookups.parse("10").unwrap()).unwrap();
    assert_eq!(
        ran(&mut simulation),
        [Stage::Spawn, Stage::Move, Stage::Remove, Stage::Lookup, Stage::Sort, Stage::Migrate]
    );
}

#[test]
fn a_switch_that_memory_cannot_hold_is_refused_and_the_particles_go_on() {
    let (scene, settings) = (Arc::new(crate::open("drift")), settings("particles=400k threads=2"));
    let start = |limit| Simulation::new(scene.clone(), settings, Size::default(), &Budget::new(limit)).unwrap();
    let mut tight = start(55 << 20);
    tight.frame(&mut NoSink).unwrap();
    for (key, value) in [(Key::Layout, "soa"), (Key::Particles, "4M"), (Key::Lookups, "50M")] {
        let refusal = tight.switch(key.parse(value).unwrap()).unwrap_err();
        assert!(refusal.to_string().contains("55.0 MiB"), "{refusal}");
    }
    assert_eq!(tight.settings(), settings);
    assert_eq!(finish(tight, 2), finish(start(usize::MAX), 3));
}

#[test]
fn a_picked_particle_is_followed_through_switches_until_it_dies() {
    let scene = Scene::parse("test", "warmup = 10\n[[emitter]]\nrate = 600\nlife = 0.5\nspread = 90").unwrap();
    let view = stridelab_sim::View::new(scene.camera, Size::default());
    let mut simulation = start(scene, Settings::default());
    let (handle, chosen) = simulation.store().iter().nth(40).unwrap();
    assert_eq!(simulation.pick(view.project(chosen.position).unwrap(), 5.0), Some(handle));
    assert_eq!(simulation.pick([1.0, 1.0], 5.0), None);
    for setting in free_choices().concat() {
        simulation.switch(setting).unwrap();
        assert!(matches!(simulation.follow(handle), Followed::Live { particle, .. } if particle == chosen));
    }
    (0..35).for_each(|_| _ = simulation.frame(&mut NoSink).unwrap());
    let Followed::Stale { successor: Some(successor), .. } = simulation.follow(handle) else { panic!("not reused") };
    assert_eq!((successor.id(), successor.generation()), (handle.id(), handle.generation() + 2));
}

#[test]
fn a_scene_with_every_key_keeps_its_checksums_in_every_layout_kernel_and_form() {
    let scene = crate::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/format-1/scene.toml"));
    for layout in Key::Layout.choices() {
        for isa in Isa::available() {
            for words in ["threads=1", "passes=fused deletion=swap expiry=buckets threads=3"] {
                let chosen = settings(words).with(layout).with(Setting::Kernel(isa.kernel()));
                let Checksums { particles, draw } = finish(start(scene.clone(), chosen), 20);
                assert_eq!(format!("{particles} {draw}"), "b6f5311e0bffd26f cd51e09afb00714e", "{chosen:?}");
            }
        }
    }
}

#[test]
fn the_benchmark_scenes_each_have_a_million_particles() {
    for (name, warmup) in [("fountain", 240), ("drift", 120), ("orbits", 120), ("growth", 0)] {
        let scene = crate::open(name);
        assert_eq!((scene.population(), scene.warmup), (1e6, warmup), "{name}");
    }
}

#[test]
fn every_built_in_scene_has_about_a_million_particles_and_room_for_them() {
    for file in crate::built_in::SCENES {
        let scene = crate::open(file.name);
        assert!((scene.population() / 1e6 - 1.0).abs() < 0.1, "{}: {}", file.name, scene.population());
        let counts = start(scene, settings("particles=4k")).frame(&mut NoSink).unwrap();
        assert!(counts.dropped == 0 && counts.visible > 0, "{}: {counts:?}", file.name);
    }
}
