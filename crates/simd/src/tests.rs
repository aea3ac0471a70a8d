//! Every instruction set of this CPU against plain Rust.

use super::*;

fn lanes_of<S: Simd>(simd: S, words: S::Words) -> Vec<u32> {
    let mut lanes = vec![0; S::LANES];
    simd.write(&mut lanes, words);
    lanes
}

struct Arithmetic;

impl Job for Arithmetic {
    type Output = ();

    fn run<S: Simd>(self, simd: S) {
        let edges = [0.0, -0.0, 1.0, -1.5, 254.9, 1e-40, 3e9, f32::MAX, f32::INFINITY, f32::NAN].map(f32::to_bits);
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut draw = || if random.bool() { random.u32(..) } else { random.choice(edges).unwrap() };
            let [left, right]: [Vec<u32>; 2] = std::array::from_fn(|_| (0..S::LANES).map(|_| draw()).collect());
            let pairs = || left.iter().copied().zip(right.iter().copied());
            let words = |got, oracle: &dyn Fn(u32, u32) -> u32| {
                assert_eq!(lanes_of(simd, got), pairs().map(|(a, b)| oracle(a, b)).collect::<Vec<_>>());
            };
            let floats = |got: S::Floats, oracle: &dyn Fn(f32, f32) -> f32| {
                for (got, (a, b)) in lanes_of(simd, got.to_bits()).into_iter().zip(pairs()) {
                    let expected = oracle(f32::from_bits(a), f32::from_bits(b));
                    assert!(got == expected.to_bits() || f32::from_bits(got).is_nan() && expected.is_nan());
                }
            };
            let (a, b) = (simd.read(&left), simd.read(&right));
            words(a + b, &u32::wrapping_add);
            words(a - b, &u32::wrapping_sub);
            words(a * b, &u32::wrapping_mul);
            words((a & b) ^ (a | b.shl(5)) ^ a.shr(31), &|a, b| (a & b) ^ (a | b << 5) ^ a >> 31);
            words(a.min(b), &Ord::min);
            words(a.max(b), &Ord::max);
            words(a.le(b).select_words(a, simd.word(7)), &|a, b| if a <= b { a } else { 7 });
            words(a.to_floats().to_bits(), &|a, _| (a as i32 as f32).to_bits());
            let (x, y) = (a.as_floats(), b.as_floats());
            words(x.to_words_clamped(simd.float(255.0)), &|a, _| u32::from(f32::from_bits(a) as u8));
            words(x.to_words_clamped(simd.float(8e6)), &|a, _| (f32::from_bits(a) as u32).min(8_000_000));
            words(x.to_words_clamped(simd.float(1e9)), &|a, _| (f32::from_bits(a) as u32).min(1_000_000_000));
            floats(x.at_least(y), &|x, y| if x > y { x } else { y });
            floats(x.at_most(y), &|x, y| if x < y { x } else { y });
            floats(x + y, &|x, y| x + y);
            floats(x - y, &|x, y| x - y);
            floats(x * y, &|x, y| x * y);
            floats(x / y, &|x, y| x / y);
            floats(x.abs().sqrt(), &|x, _| x.abs().sqrt());
            floats((x.lt(y) | a.eq(b)).select(x, y), &|x, y| if x < y { x } else { y });
            let equal = pairs().enumerate().map(|(lane, (a, b))| u32::from(a == b) << lane).sum::<u32>();
            assert_eq!((a.eq(b) & a.le(b)).bits(), equal);
        }
    }
}

struct Shuffles;

impl Job for Shuffles {
    type Output = ();

    fn run<S: Simd>(self, simd: S) {
        for keep in 0..=S::ALL {
            let expected: Vec<u32> = (0..S::LANES as u32).filter(|lane| keep >> lane & 1 == 1).collect();
            assert_eq!(lanes_of(simd, simd.iota().compress(keep))[..expected.len()], expected);
            assert_eq!(lanes_of(simd, simd.set_lanes(keep))[..expected.len()], expected);
        }
        for len in [1, 8, 9, 16, 300] {
            let table: Vec<u32> = (0..len).map(|index| 1000 + index).collect();
            let indices: Vec<u32> = (0..S::LANES as u32).map(|lane| (lane * 7 + 5) % len).collect();
            let expected: Vec<u32> = indices.iter().map(|index| 1000 + index).collect();
            assert_eq!(lanes_of(simd, simd.look_up(&table, simd.read(&indices))), expected);
            simd.look_up(&table, simd.word(u32::MAX));
        }
    }
}

struct Transposes;

impl Job for Transposes {
    type Output = ();

    fn run<S: Simd>(self, simd: S) {
        let source: Vec<u32> = (1..=12 * MAX_LANES as u32).collect();
        let from = source.as_ptr().cast::<u8>();
        // Loads `columns` and stores them again; lane `i` of column `c` belongs at word `place(i) + c`.
        let check = |columns: &[S::Words], place: &dyn Fn(usize) -> usize, store: &dyn Fn(*mut u8)| {
            let mut expected = vec![0; source.len()];
            for (column, &words) in columns.iter().enumerate() {
                for (lane, word) in lanes_of(simd, words).into_iter().enumerate() {
                    assert_eq!(word, source[place(lane) + column]);
                    expected[place(lane) + column] = word;
                }
            }
            let mut stored = vec![0; source.len()];
            store(stored.as_mut_ptr().cast());
            assert_eq!(stored, expected);
        };
        // SAFETY: source and targets hold 16 rows of 48 bytes, and no access below reaches further.
        unsafe {
            let quads = simd.load_quads(from, 48);
            check(&quads, &|lane| 12 * lane, &|to| simd.store_quads(to, 48, quads));
            let triples = simd.load_triples(from);
            check(&triples, &|lane| 3 * lane, &|to| simd.store_triples(to, triples));
            let strided = simd.load_strided(from, 20);
            check(&[strided], &|lane| 5 * lane, &|to| simd.store_strided(to, 20, strided));
            let eights = simd.load_eights(from, 384);
            check(&[eights], &|lane| lane / 8 * 96 + lane % 8, &|to| simd.store_eights(to, 384, eights));
        }
    }
}

#[test]
fn arithmetic_gives_the_bits_of_plain_rust() {
    Isa::available().for_each(|isa| isa.run(Arithmetic));
}

#[test]
fn compress_and_look_up_pick_the_right_lanes() {
    Isa::available().for_each(|isa| isa.run(Shuffles));
}

#[test]
fn transposing_loads_and_stores_touch_exactly_their_words() {
    Isa::available().for_each(|isa| isa.run(Transposes));
}

/// Every test of the kernels runs those that `Isa::available` lists. This one checks that list against the CPU, and
/// names what is left untested, past the harness's capture. `STRIDELAB_REQUIRE_KERNELS=avx2,avx512` makes that fail.
#[test]
fn every_kernel_of_this_cpu_is_tested_and_the_others_are_named() {
    #[cfg(target_arch = "x86_64")]
    let has = [is_x86_feature_detected!("avx2"), is_x86_feature_detected!("avx512f"), false, false];
    #[cfg(not(target_arch = "x86_64"))]
    let has = [false, false, cfg!(target_arch = "aarch64"), cfg!(target_feature = "simd128")];
    let required = std::env::var("STRIDELAB_REQUIRE_KERNELS").unwrap_or_default();
    for (kernel, has) in [Kernel::Avx2, Kernel::Avx512, Kernel::Neon, Kernel::Simd128].into_iter().zip(has) {
        assert_eq!(Isa::available().any(|isa| isa.kernel() == kernel), has, "{kernel}");
        if !has {
            assert!(!required.split(',').any(|name| name == kernel.to_string()), "this CPU cannot test `{kernel}`");
            let notice = format!("NOT TESTED: the `{kernel}` kernel, which this CPU cannot run\n");
            std::io::Write::write_all(&mut std::io::stderr(), notice.as_bytes()).unwrap();
        }
    }
}

#[test]
fn the_cpus_vector_kernel_is_offered_and_a_foreign_one_is_refused() {
    #[cfg(target_arch = "x86_64")]
    let (own, present, foreign) = (Kernel::Avx2, is_x86_feature_detected!("avx2"), Kernel::Neon);
    #[cfg(target_arch = "wasm32")]
    let (own, present, foreign) = (Kernel::Simd128, cfg!(target_feature = "simd128"), Kernel::Avx2);
    #[cfg(not(any(target_arch = "x86_64", target_arch = "wasm32")))]
    let (own, present, foreign) = (Kernel::Neon, cfg!(target_arch = "aarch64"), Kernel::Avx2);
    assert_eq!(Isa::new(own).is_ok(), present);
    assert_eq!(Isa::best().kernel() != Kernel::Scalar, present);
    assert!(Isa::new(foreign).unwrap_err().to_string().contains("it has `scalar`"));
}
