//! The store's strategies against each other. Here "ours" and "theirs" are both stridelab.

use std::time::Duration;

use stridelab::{Layout, Store, Strategy, column_of};
use stridelab_memory::{Budget, Buffer};
use stridelab_sim::Particle;
use stridelab_sim::cost::{Stage, Timer};
use strum::VariantArray;

use crate::race::*;

pub fn all() {
    growth();
    sparse_sweep();
    block_size();
    lookups();
    free_list();
}

fn growth() {
    let worst_spawn = |allocation: &'static str| {
        entry(format!("`{allocation}`"), move || {
            let mut simulation =
                warmed_up("growth", &format!("particles=8M sort=none passes=fused allocation={allocation}"));
            (0..300).filter_map(|_| frame_times(&mut simulation).get(Stage::Spawn)).max().unwrap()
        })
    };
    let laps = race(6, ["blocks", "reserve", "doubling"].map(worst_spawn).into());
    for ours in &laps[..2] {
        print_row(&format!("worst `spawn` on `growth` 8M, in ms, {}", ours.name), 1_000_000, ours, &laps[2], None);
    }
}

fn sparse_sweep() {
    let start = warmed_up("drift", "sort=none");
    let [mut sparse, mut full] = std::array::from_fn(|_| fork(&start, "threads=1"));
    sparse.store_mut().retain(|handle, _| handle.id() / 4096 % 10 == 0);
    let sweeps = |simulation: &mut _| {
        let times = frame_times(simulation);
        [Stage::Age, Stage::Move, Stage::Extract].iter().filter_map(|&stage| times.get(stage)).sum::<Duration>()
    };
    let laps = race(ROUNDS, vec![entry("sparse", || sweeps(&mut sparse)), entry("a full store", || sweeps(&mut full))]);
    print_row("the sweeps, a tenth left in stretches of 4,096", PARTICLES, &laps[0], &laps[1], None);
}

pub fn migration() {
    let (start, pool) = (warmed_up("drift", "sort=none"), &pool(1));
    let particles = particles_of(&start);
    let copy = || {
        // Like a migration it follows the making of its source, which takes the pages that were freed last. Under a
        // hypervisor, those cost the least to touch.
        let [mut source, mut fresh] = [(); 2].map(|()| Buffer::<Particle>::new(PARTICLES, &Budget::unlimited()));
        source.scratch(PARTICLES).unwrap().copy_from_slice(&particles);
        timed(|| fresh.scratch(PARTICLES).unwrap().copy_from_slice(&source[..PARTICLES]))
    };
    let home = Strategy::default();
    let targets = Layout::VARIANTS[1..].iter().map(|&layout| (layout.to_string(), home.with_layout(layout)));
    let migrations =
        targets.chain([("swap".to_owned(), home.with_deletion(stridelab::Deletion::Swap))]).map(|(name, strategy)| {
            let start = &start;
            entry(name, move || {
                let mut store: Store<Particle> = start.store().duplicate(home).unwrap();
                let time = pool.install(|| timed(|| store.migrate(strategy).unwrap()));
                assert_eq!(
                    store.chunks_mut().next().unwrap().column(column_of!(Particle, age))[7],
                    start.store().get_at(7).unwrap().age
                );
                time
            })
        });
    let laps = race(2 * ROUNDS, [entry("a copy into fresh memory", copy)].into_iter().chain(migrations).collect());
    for ours in &laps[1..] {
        print_row(&format!("migrating `aosoa8` to `{}`, one thread", ours.name), PARTICLES, ours, &laps[0], None);
    }
}

/// Each of `values` against the first.
fn vary(scene: &str, fixed: &str, values: &[String], timer: Timer, items: usize) {
    let start = warmed_up(scene, fixed);
    let mut forks: Vec<_> = values.iter().map(|words| fork(&start, words)).collect();
    let contestants = forks
        .iter_mut()
        .zip(values)
        .map(|(fork, words)| entry(format!("`{words}`"), || frame_times(fork).get(timer).unwrap()));
    let laps = race(2 * ROUNDS, contestants.collect());
    assert!(forks.iter().all(|fork| fork.checksum() == forks[0].checksum()));
    for ours in &laps[1..] {
        print_row(&format!("`{}` on `{scene}`, {}", timer.name(), ours.name), items, ours, &laps[0], None);
    }
}

/// What `auto` should take.
pub fn kernels() {
    let mut kernels: Vec<String> =
        stridelab_simd::Isa::available().map(|isa| format!("kernel={}", isa.kernel())).collect();
    kernels.reverse();
    ["fountain", "orbits"].into_iter().for_each(|scene| vary(scene, "", &kernels, Timer::Total, PARTICLES));
}

fn block_size() {
    vary(
        "fountain",
        "",
        &["256KiB", "16KiB", "64KiB", "2MiB"].map(|size| format!("block-size={size}")),
        Timer::Total,
        PARTICLES,
    );
}

fn lookups() {
    let layouts = ["aos", "aosoa8", "soa"].map(|layout| format!("layout={layout}"));
    vary("drift", "lookups=1M sort=none", &layouts, Stage::Lookup.into(), 1_000_000);
}

/// Why the free ring is an array: taking a frame's ids from it, against following links through a side table.
fn free_list() {
    let mut random = fastrand::Rng::with_seed(0);
    let ring: Vec<u32> = (0..PARTICLES as u32).filter(|_| random.u8(..180) == 0).collect();
    let mut linked = vec![[0u32; 2]; PARTICLES];
    ring.windows(2).for_each(|pair| linked[pair[0] as usize][1] = pair[1]);
    let mut generations = vec![0u32; PARTICLES];
    let from_array = || timed(|| ring.iter().for_each(|&id| generations[id as usize] += 1));
    let from_links = || {
        let take = |id: u32, _| {
            linked[id as usize][0] += 1;
            linked[id as usize][1]
        };
        timed(|| _ = ring.iter().fold(ring[0], take))
    };
    let laps = race(ROUNDS, vec![entry("array", from_array), entry("a linked ring", from_links)]);
    assert!(generations.iter().eq(linked.iter().map(|[generation, _]| generation)));
    print_row("taking an id from the free ring", ring.len(), &laps[0], &laps[1], None);
}
