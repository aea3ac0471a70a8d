//! Keys to an exact order, against the sorting crates.
//!
//! A peer is timed from the same keys to sorted (key, index) pairs. Unlike ours, it need not be stable, and need
//! not take the indices out.

use rayon::prelude::*;
use rdst::RadixSort as _;
use stridelab_memory::{Budget, SweptBytes};
use stridelab_simd::Isa;
use stridelab_sort::{Engine, Segments, Sort};
use strum::VariantArray;
use voracious_radix_sort::RadixSort as _;

use crate::patterns::Pattern;
use crate::race::*;

#[derive(Clone, Copy, Default)]
#[repr(C, align(8))]
pub struct Keyed {
    pub index: u32,
    pub key: u32,
}

impl PartialEq for Keyed {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl PartialOrd for Keyed {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        self.key.partial_cmp(&other.key)
    }
}

impl rdst::RadixKey for Keyed {
    const LEVELS: usize = 4;

    #[inline]
    fn get_level(&self, level: usize) -> u8 {
        (self.key >> (8 * level)) as u8
    }
}

impl voracious_radix_sort::Radixable<u32> for Keyed {
    type Key = u32;

    #[inline]
    fn key(&self) -> u32 {
        self.key
    }
}

/// An exact sort out of the cache cannot place a key at first sight. It reads the key, writes and reads at least four
/// bytes for it on the way, and writes the index.
pub fn least_bytes(keys: usize) -> SweptBytes {
    SweptBytes { one_way: 16.0 * keys as f64, ..SweptBytes::default() }
}

pub type Peer = (&'static str, fn(&mut [Keyed]));

const RADIX_CRATES: [Peer; 4] = [
    ("radsort", |pairs| radsort::sort_by_key(pairs, |pair| pair.key)),
    ("rdst", |pairs| pairs.radix_sort_builder().with_parallel(false).with_single_threaded_tuner().sort()),
    ("voracious", |pairs| pairs.voracious_sort()),
    ("voracious, stable", |pairs| pairs.voracious_stable_sort()),
];
const STD: Peer = ("sort_unstable_by_key", |pairs| pairs.sort_unstable_by_key(|pair| pair.key));
pub const PARALLEL: [Peer; 4] = [
    ("rdst, parallel", |pairs| pairs.radix_sort_unstable()),
    ("voracious, parallel", |pairs| pairs.voracious_mt_sort(rayon::current_num_threads())),
    ("par_sort_unstable_by_key", |pairs| pairs.par_sort_unstable_by_key(|pair| pair.key)),
    ("par_sort_by_key", |pairs| pairs.par_sort_by_key(|pair| pair.key)),
];

/// Ours comes first in the result.
fn race_on(input: Segments, threads: usize, rounds: usize, peers: &[Peer]) -> Vec<Laps> {
    let (pool, keys) = (&pool(threads), &input.iter().flat_map(|(_, keys)| keys.iter().copied()).collect::<Vec<_>>());
    let mut expected = keys.clone();
    expected.sort_unstable();
    let (mut engine, mut results) =
        (Engine::new(0, &Budget::unlimited()), vec![vec![Keyed::default(); keys.len()]; peers.len()]);
    let ours = entry("ours", || pool.install(|| timed(|| _ = engine.sort(Sort::Radix, Isa::best(), input).unwrap())));
    let theirs = peers.iter().zip(&mut results).map(|(&(name, sort), pairs)| {
        let mut pack_and_sort = move || {
            pairs.par_chunks_mut(1 << 16).zip(keys.par_chunks(1 << 16)).enumerate().for_each(
                |(task, (pairs, keys))| {
                    for (offset, (pair, &key)) in pairs.iter_mut().zip(keys).enumerate() {
                        *pair = Keyed { key, index: ((task << 16) + offset) as u32 };
                    }
                },
            );
            sort(pairs);
        };
        entry(name, move || pool.install(|| timed(&mut pack_and_sort)))
    });
    let laps = race(rounds, [ours].into_iter().chain(theirs).collect());
    assert!(engine.order().iter().map(|&index| input.key(index)).eq(expected.iter().copied()));
    assert!(
        results.iter().all(|pairs| pairs.iter().map(|pair| keys[pair.index as usize]).eq(expected.iter().copied()))
    );
    laps
}

pub fn real_depths() {
    for (scene, particles) in
        [("fountain", "4M"), ("drift", "4M"), ("orbits", "4M"), ("fountain", "1M"), ("fountain", "16M")]
    {
        let simulation = warmed_up(scene, &format!("particles={particles} layout=soa"));
        let input = simulation.keys();
        for threads in std::collections::BTreeSet::from([1, all_threads()]) {
            let peers = [&RADIX_CRATES[..], if threads == 1 { &[STD] } else { &PARALLEL }].concat();
            let laps = race_on(input, threads, if particles == "16M" { 9 } else { ROUNDS }, &peers);
            let limit = memory_limit(threads)(least_bytes(input.len()));
            let work = format!("`{scene}` {particles}, threads {threads}");
            print_row(&work, input.len(), &laps[0], &fastest(laps[1..].to_vec()), Some(limit));
            if (scene, particles, threads) == ("fountain", "4M", 1) {
                print_row(&work, input.len(), &laps[0], &laps[peers.len()], Some(limit));
            }
        }
    }
}

pub fn patterns() {
    for pattern in Pattern::VARIANTS {
        let keys = pattern.keys(PARTICLES, 1);
        let lens: Vec<u32> = keys.chunks(4096).map(|segment| segment.len() as u32).collect();
        let laps = race_on(Segments::new(&keys, 4096, &lens), 1, 9, &RADIX_CRATES);
        print_row(&pattern.to_string(), PARTICLES, &laps[0], &fastest(laps[1..].to_vec()), None);
    }
}

/// Random keys, as many as a power of two that fits in memory, on all threads.
pub fn largest() {
    let (budget, threads) = (stridelab_measure::default_budget(), all_threads());
    let fits = |&count: &usize| {
        4 * count + Engine::peak_bytes(Sort::Radix, count, count, threads, &budget) < budget.limit_bytes()
    };
    let count = (20..=30).map(|power| 1 << power).rfind(fits).unwrap();
    let (keys, lens) = (Pattern::RandomBits.keys(count, 1), vec![4096; count / 4096]);
    let (mut engine, input) = (Engine::new(count, &budget), Segments::new(&keys, 4096, &lens));
    let laps = race(5, vec![entry("", || timed(|| _ = engine.sort(Sort::Radix, Isa::best(), input).unwrap()))]);
    let key = |index: u32| (keys[index as usize], index);
    assert!(engine.order().len() == count && engine.order().par_windows(2).all(|pair| key(pair[0]) < key(pair[1])));
    let each = laps[0].median_ns() / count as f64;
    println!("{count} keys on {threads} threads: {each:.2} ns a key, or {:.2} ns of a core", each * threads as f64);
}
