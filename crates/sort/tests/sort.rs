//! Every sort, on every kernel and several thread counts, against the standard library's stable sort.

#[path = "common/patterns.rs"]
mod patterns;

use fastrand::Rng;
use patterns::Pattern;
use stridelab_memory::Budget;
use stridelab_simd::Isa;
use stridelab_sort::{Engine, Segments, Sort, Sorter, ordered_bits};
use strum::VariantArray;

/// WebAssembly has no threads, and rayon runs on the calling one there.
struct Pool(Option<rayon::ThreadPool>);

impl Pool {
    fn new(threads: usize) -> Self {
        let build = || rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        Self(cfg!(not(target_family = "wasm")).then(build))
    }

    fn install(&self, work: impl FnOnce() + Send) {
        match &self.0 {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }
}

/// Keys laid out with gaps, as `extract` leaves them, and their stable order.
struct Case {
    keys: Vec<u32>,
    lens: Vec<u32>,
    expected: Vec<u32>,
}

const STRIDE: usize = 256;

impl Case {
    fn new(mut keys: &[u32]) -> Self {
        let mut random = Rng::with_seed(keys.len() as u64);
        let mut case = Self { keys: Vec::new(), lens: Vec::new(), expected: Vec::new() };
        while !keys.is_empty() {
            let len = random.choice([0, 1, 77, 255, STRIDE, STRIDE]).unwrap().min(keys.len());
            case.expected.extend((case.keys.len() as u32..).take(len));
            case.keys.extend(keys.split_off(..len).unwrap());
            case.keys.extend((len..STRIDE).map(|_| random.u32(..)));
            case.lens.push(len as u32);
        }
        case.expected.sort_by_key(|&index| case.keys[index as usize]);
        case
    }

    fn check(&self, engine: &mut Engine, sort: Sort, isa: Isa, name: &str) {
        let mut order = engine.sort(sort, isa, Segments::new(&self.keys, STRIDE, &self.lens)).unwrap().to_vec();
        let key = |&index: &u32| self.keys[index as usize];
        match sort {
            Sort::Unstable => order.chunk_by_mut(|a, b| key(a) == key(b)).for_each(<[u32]>::sort),
            // These only have to be permutations.
            Sort::RadixCoarse | Sort::None => order.sort_by_key(|index| (key(index), *index)),
            _ => {}
        }
        assert!(order == self.expected, "{sort} on {}: {name}, {} keys", isa.kernel(), self.expected.len());
    }
}

/// Checks each case with one engine per thread count, so that stale buffers would show.
fn check_all(cases: impl Iterator<Item = (String, Vec<u32>)>, sorts: &[Sort], threads: &[usize]) {
    let mut rigs: Vec<_> =
        threads.iter().map(|threads| (Pool::new(*threads), Engine::new(0, &Budget::unlimited()))).collect();
    for (name, keys) in cases {
        let case = Case::new(&keys);
        for (pool, engine) in &mut rigs {
            pool.install(|| {
                for &sort in sorts {
                    let kernels = Isa::available().take(if sort == Sort::Radix { usize::MAX } else { 1 });
                    kernels.for_each(|isa| case.check(engine, sort, isa, &name));
                }
            });
        }
    }
}

fn patterns_at(lens: impl IntoIterator<Item = usize>) -> impl Iterator<Item = (String, Vec<u32>)> {
    let all = |len| Pattern::VARIANTS.iter().map(move |pattern| (pattern.to_string(), pattern.keys(len, len as u64)));
    lens.into_iter().flat_map(all)
}

#[test]
fn every_length_up_to_1025() {
    let cases = (0..=1025).flat_map(|len| {
        // Ranges that lead to one counting pass, to the network and to several passes.
        [4, 19, 32].map(|bits| {
            let keys = Pattern::RandomBits.keys(len, 1).into_iter().map(|key| key >> (32 - bits));
            (format!("{bits} bits"), keys.collect())
        })
    });
    check_all(cases, Sort::VARIANTS, &[1, 2, 5]);
}

#[test]
fn every_pattern_through_every_sort() {
    check_all(patterns_at([3, 1000, 170_001]), Sort::VARIANTS, &[1, 2, 5]);
}

#[test]
fn both_sides_of_the_thresholds_for_splitting_threads_and_large_buckets() {
    let lens = [1 << 13, 1 << 16, 1 << 17].into_iter().flat_map(|len| [len - 1, len, len + 1]);
    check_all(patterns_at(lens.chain([600_000])), &[Sort::Radix], &[1, 2, 5]);
    // One crowded cell of exactly this size, among keys spread far and wide.
    let crowds = [(1 << 17) - 1, 1 << 17, (1 << 17) + 1].into_iter().flat_map(|len| [9, 15].map(|bits| (len, bits)));
    let cases = crowds.map(|(len, bits)| {
        let mut random = Rng::with_seed(4);
        let mut keys: Vec<u32> = (0..len).map(|_| random.u32(..1 << bits)).collect();
        keys.extend((0..5000).map(|_| random.u32(1 << 31..)));
        random.shuffle(&mut keys);
        (format!("a crowd of {bits} bits"), keys)
    });
    check_all(cases, &[Sort::Radix], &[1, 2]);
}

/// Such keys are split into equal cells, and only 16 bits of each are kept.
#[test]
fn a_bell_of_depths_with_thin_tails_outliers_and_one_overfull_cell() {
    let cases = [(20_000, 19), (300_000, 23), (700_000, 21)].into_iter().flat_map(|(len, bits)| {
        [0, 0x4321_fedc, u32::MAX - (4 << bits)].map(|least| {
            let mut random = Rng::with_seed(11);
            let key = |_| match random.u16(..2000) {
                0 => random.u32(..),
                1..230 if len == 700_000 => least + (1 << bits) + random.u32(..50),
                _ => least + (0..4).map(|_| random.u32(..1 << bits)).sum::<u32>(),
            };
            (format!("a bell of {bits} bits from {least}"), (0..len).map(key).collect())
        })
    });
    check_all(cases, &[Sort::Radix], &[1, 3]);
}

#[test]
fn segments_may_straddle_windows_and_leave_some_empty() {
    let (stride, lens) = (150_001, [150_001, 0, 7, 0, 66_000]);
    for bits in [20, 32] {
        let keys = Vec::from_iter(Pattern::RandomBits.keys(5 * stride, 12).into_iter().map(|key| key >> (32 - bits)));
        let mut expected =
            Vec::from_iter((0..5).flat_map(|at| (at * stride as u32..).take(lens[at as usize] as usize)));
        expected.sort_by_key(|&index| keys[index as usize]);
        let mut engine = Engine::new(0, &Budget::unlimited());
        assert!(engine.sort(Sort::Radix, Isa::best(), Segments::new(&keys, stride, &lens)).unwrap() == expected);
    }
}

#[test]
fn both_sides_of_every_key_range() {
    let cases = (1..=32).flat_map(|bits| [-1i64, 0].map(|step| ((1i64 << bits) + step).min(u32::MAX.into()) as u32));
    let cases = cases.flat_map(|span| [100, 4096, 4097, 30_000].map(|len| (span, len))).map(|(span, len)| {
        let mut random = Rng::with_seed(5);
        let keys = (0..len).map(|_| random.u32(..=span)).chain([0, span]).map(|key| u32::MAX - key);
        (format!("span {span}"), keys.collect())
    });
    check_all(cases, &[Sort::Radix], &[1]);
}

#[test]
fn every_combination_of_constant_and_varying_digits() {
    let cases = (0..256u32).map(|varying| {
        let mask: u32 = (0..8).filter(|digit| varying >> digit & 1 == 1).map(|digit| 0xf << (4 * digit)).sum();
        let len = if varying % 5 == 0 { 70_000 } else { 9000 };
        let keys =
            Pattern::RandomBits.keys(len, varying.into()).into_iter().map(|key| key & mask | 0x5a5a_5a5a & !mask);
        (format!("mask {mask:08x}"), keys.collect())
    });
    check_all(cases, &[Sort::Radix, Sort::RadixTextbook], &[1, 2]);
}

#[test]
fn one_key_that_the_sample_misses_spoils_a_shortcut() {
    let shortcuts = [Pattern::Ascending, Pattern::Descending, Pattern::AllEqual, Pattern::TwoValues];
    let cases = shortcuts.into_iter().flat_map(|pattern| {
        (0..12).map(move |seed| {
            let (mut keys, place) = (pattern.keys(70_000, 6), Rng::with_seed(seed).usize(1..70_000));
            keys[place] = [0, u32::MAX, keys[place - 1]][seed as usize % 3];
            (format!("{pattern} but for key {place}"), keys)
        })
    });
    check_all(cases, &[Sort::Radix], &[1, 2]);
}

#[test]
fn crowded_keys_are_sorted_exactly_with_no_memory_beyond_the_estimate() {
    let keys: Vec<u32> = (0..400_000u32).map(|index| if index % 50 == 0 { index << 12 } else { index % 3 }).collect();
    let estimate = Engine::peak_bytes(Sort::Radix, keys.len(), keys.len(), 1, &Budget::unlimited());
    let used_bytes = [estimate, usize::MAX].map(|limit| {
        let (budget, pool) = (Budget::new(limit), Pool::new(1));
        let mut engine = Engine::new(keys.len(), &budget);
        pool.install(|| Case::new(&keys).check(&mut engine, Sort::Radix, Isa::best(), "crowded"));
        budget.used_bytes()
    });
    assert!(used_bytes[1] > estimate, "the keys must be crowded enough to want more");
}

#[test]
fn the_coarse_sort_is_out_by_no_more_than_a_thousandth_of_the_range() {
    let mut keys: Vec<u32> = Pattern::RandomBits.keys(50_000, 7).iter().map(|key| key >> 8).collect();
    keys.push(u32::MAX);
    let (mut engine, lens) = (Engine::new(0, &Budget::unlimited()), [keys.len() as u32]);
    let order = engine.sort(Sort::RadixCoarse, Isa::best(), Segments::new(&keys, keys.len(), &lens)).unwrap();
    assert_eq!(order.last(), Some(&50_000));
    // The first and last cells also take the few keys outside the sampled bounds.
    let inner = &order[500..49_500];
    assert!(inner.windows(2).all(|pair| keys[pair[0] as usize] < keys[pair[1] as usize] + (1 << 24) / 1000));
}

fn stable_order<K>(keys: &[K], compare: impl Fn(&K, &K) -> std::cmp::Ordering) -> Vec<u32> {
    let mut order: Vec<u32> = (0..keys.len() as u32).collect();
    order.sort_by(|&a, &b| compare(&keys[a as usize], &keys[b as usize]));
    order
}

#[test]
fn special_floats_and_ties_come_out_as_total_cmp_has_them() {
    let specials = [0.0, f32::INFINITY, f32::NAN, 1e-45, 1e-39, f32::MIN_POSITIVE, f32::MAX, 1.0];
    let (mut random, mut sorter) = (Rng::with_seed(8), Sorter::new());
    for len in [16, 1000, 100_000] {
        let mut draw = |_| {
            let value = if random.bool() { random.choice(specials).unwrap() } else { f32::from_bits(random.u32(..)) };
            if random.bool() { -value } else { value }
        };
        let floats: Vec<f32> = (0..len).map(&mut draw).collect();
        assert!(sorter.order(&floats).unwrap() == stable_order(&floats, f32::total_cmp));
        let keys = floats.into_iter().map(ordered_bits).collect();
        check_all(std::iter::once(("special floats".to_owned(), keys)), Sort::VARIANTS, &[1, 2, 5]);
    }
}

#[test]
fn the_sorter_orders_integers_of_both_widths() {
    let (mut random, mut sorter) = (Rng::with_seed(9), Sorter::new());
    for len in [0, 1, 5000, 90_000] {
        for mask in [u64::MAX, 0xffff, 0xf_0000_000f, 0xffff << 40] {
            let wide: Vec<u64> = (0..len).map(|_| random.u64(..) & mask).collect();
            assert!(sorter.order(&wide).unwrap() == stable_order(&wide, Ord::cmp));
            let narrow: Vec<u32> = wide.iter().map(|&key| key as u32).collect();
            assert!(sorter.order(&narrow).unwrap() == stable_order(&narrow, Ord::cmp));
        }
    }
}

#[test]
fn the_sorter_notices_one_key_out_of_step_with_all_others() {
    let mut sorter = Sorter::new();
    // Every segment of 4,096 still ascends.
    let mut keys: Vec<u32> = (0..100_000).collect();
    keys.swap(4095, 4096);
    assert!(sorter.order(&keys).unwrap() == keys);
    assert_eq!(sorter.order(&[3u64, 2, 1 << 32, 5]).unwrap(), [1, 0, 3, 2]);
}

/// Only millions of keys make buckets long enough for a full table of counters, or for a wide network.
#[test]
fn millions_of_keys_with_buckets_on_both_sides_of_the_most_counters() {
    let (mut random, mut sorter) = (Rng::with_seed(10), Sorter::new());
    for (len, span) in [(4_000_000, 30_000_000), (4_000_000, 40_000_000), (9_000_000, 120_000_000)] {
        let keys: Vec<u32> = (0..len).map(|_| random.u32(..span)).collect();
        let order = sorter.order(&keys).unwrap();
        assert_eq!(order.len(), len);
        assert!(order.iter().map(|&index| (keys[index as usize], index)).is_sorted_by(|a, b| a < b));
    }
}
