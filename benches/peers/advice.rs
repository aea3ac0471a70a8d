//! Does `advise` tell the truth? Its ratios against those of the same structs and passes as real Rust.

use std::time::Duration;

use stridelab::Layout;
use stridelab_advise::estimate::{Advise, Struct};
use stridelab_measure::{Ratio, Stat, Unwatched, Verdict};
use stridelab_memory::Budget;
use stridelab_sim::settings::{Cache, Threads};
use stridelab_simd::Isa;

use crate::race::*;
use crate::structs::{ByHand, Frame, boid, entity, narrow, projectile};

const LAYOUTS: [Layout; 3] = [Layout::Aos, Layout::Soa, Layout::Aosoa8];
const BYTES_OUT_OF_CACHE: usize = 100 << 20;
const BYTES_IN_CACHE: usize = 256 << 10;

pub fn all() {
    println!("| struct | where | layout | by hand | `advise` | they differ by |\n|---|---|---|--:|--:|--:|");
    for subject in [boid::BY_HAND, entity::BY_HAND, narrow::BY_HAND, projectile::BY_HAND] {
        let described = Struct::parse(subject.name, &format!("count = 1\n{}", subject.file)).unwrap();
        assert_eq!(described.record_bytes(), subject.record_bytes);
        for (place, bytes, cache) in
            [("memory", BYTES_OUT_OF_CACHE, Cache::Cold), ("cache", BYTES_IN_CACHE, Cache::Warm)]
        {
            let count = (bytes / subject.record_bytes).next_multiple_of(64);
            let (theirs, ours) = (by_hand(&subject, count, cache), advised(&described, count, cache));
            if cache == Cache::Warm {
                println!("| {} | {place} | the winner | {} | {} | |", subject.name, winner(&theirs), winner(&ours));
                continue;
            }
            for (index, layout) in LAYOUTS.iter().enumerate().skip(1) {
                let [theirs, ours] = [&theirs, &ours].map(|ratios| ratios[index][0].ratio);
                let difference = (ours / theirs - 1.0) * 100.0;
                println!("| {} | {place} | `{layout}` | {theirs:.3} | {ours:.3} | {difference:+.0}% |", subject.name);
            }
        }
    }
}

/// The time of each of [`LAYOUTS`] over that of each.
type Ratios = [[Ratio; 3]; 3];

fn winner(ratios: &Ratios) -> String {
    let beats_the_others =
        |&one: &usize| (0..3).all(|other| other == one || ratios[one][other].verdict == Verdict::Faster);
    (0..3).find(beats_the_others).map_or("unclear".into(), |one| format!("`{}`", LAYOUTS[one]))
}

fn by_hand(subject: &ByHand, count: usize, cache: Cache) -> Ratios {
    let mut forms = (subject.forms)(count);
    let lap = |form: &mut Box<dyn Frame>| match cache {
        Cache::Cold => timed(|| form.frame()),
        Cache::Warm => (0..10).map(|_| timed(|| form.frame())).min().unwrap(),
    };
    let laps = race(3 * ROUNDS, forms.iter_mut().map(|form| entry("", || lap(form))).collect());
    assert!(forms.iter().all(|form| form.digest() == forms[0].digest()));
    let seconds = |form: usize| laps[form].rounds.iter().map(Duration::as_secs_f64);
    std::array::from_fn(|one| std::array::from_fn(|other| Ratio::of(seconds(one).zip(seconds(other))).unwrap()))
}

/// `aos` is scalar, as a user's code is; the others are with SIMD.
fn advised(subject: &Struct, count: usize, cache: Cache) -> Ratios {
    let duration = Duration::from_secs(if cache == Cache::Cold { 12 } else { 1 });
    let job = Advise { subject: subject.clone(), threads: Threads(Some(1)), cache, duration };
    let contest = job.contest(count, &LAYOUTS, duration, &Budget::unlimited(), &mut Unwatched).unwrap();
    let cases = LAYOUTS.map(|layout| if layout == Layout::Aos { 0 } else { contest.case_of(layout, Isa::best()) });
    let (laps, total) = (&contest.comparison.laps, contest.comparison.total());
    cases.map(|one| cases.map(|other| laps.ratio(one, other, &[total], Stat::P50).unwrap()))
}
