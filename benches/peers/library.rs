//! `Store<T>` through its public interface, against the containers that it would replace. One thread.

use std::time::Duration;

use stridelab::sim::Particle;
use stridelab::{Handle, Layout, Store, Strategy, column_of};

use crate::race::*;

const RECORDS: usize = 2_000_000;

trait Container {
    type Key: Copy;
    fn put(&mut self, particle: Particle) -> Self::Key;
    fn fetch(&self, key: Self::Key) -> Particle;
    fn take(&mut self, key: Self::Key);
    /// Updates one field of every record.
    fn sweep(&mut self);
}

impl Container for Store<Particle> {
    type Key = Handle;

    #[inline(always)]
    fn put(&mut self, particle: Particle) -> Handle {
        self.insert(particle).unwrap()
    }

    #[inline(always)]
    fn fetch(&self, key: Handle) -> Particle {
        self.get(key).unwrap()
    }

    #[inline(always)]
    fn take(&mut self, key: Handle) {
        self.remove(key).unwrap();
    }

    fn sweep(&mut self) {
        self.chunks_mut()
            .for_each(|chunk| chunk.column_mut(column_of!(Particle, age)).iter_mut().for_each(|age| *age += 1.0));
    }
}

/// Has no handles: a removal moves another record, and nobody is told.
impl Container for Vec<Particle> {
    type Key = usize;

    #[inline(always)]
    fn put(&mut self, particle: Particle) -> usize {
        self.push(particle);
        self.len() - 1
    }

    #[inline(always)]
    fn fetch(&self, key: usize) -> Particle {
        self[key]
    }

    #[inline(always)]
    fn take(&mut self, key: usize) {
        self.swap_remove(key.min(self.len() - 1));
    }

    fn sweep(&mut self) {
        self.iter_mut().for_each(|particle| particle.age += 1.0);
    }
}

macro_rules! arena {
    ($arena:ty, $key:ty) => {
        impl Container for $arena {
            type Key = $key;

            #[inline(always)]
            fn put(&mut self, particle: Particle) -> $key {
                self.insert(particle)
            }

            #[inline(always)]
            fn fetch(&self, key: $key) -> Particle {
                self[key]
            }

            #[inline(always)]
            fn take(&mut self, key: $key) {
                self.remove(key).unwrap();
            }

            fn sweep(&mut self) {
                self.iter_mut().for_each(|(_, particle)| particle.age += 1.0);
            }
        }
    };
}

arena!(slotmap::SlotMap<slotmap::DefaultKey, Particle>, slotmap::DefaultKey);
arena!(thunderdome::Arena<Particle>, thunderdome::Index);

const WORK: [&str; 4] = ["insert", "random look-up", "sweep of one field", "random removal"];

/// Every container is cleared and refilled, so that none is timed on faulting its memory in.
fn exercise<'a, C: Container + 'a>(name: &str, mut container: C, clear: fn(&mut C)) -> Contestant<'a, [Duration; 4]> {
    let mut keys = Vec::with_capacity(RECORDS);
    entry(name, move || {
        clear(&mut container);
        keys.clear();
        let particle = |emitter| Particle { emitter, ..bytemuck::Zeroable::zeroed() };
        let insert = timed(|| keys.extend((0..RECORDS as u32).map(|number| container.put(particle(number)))));
        fastrand::Rng::with_seed(0).shuffle(&mut keys);
        let sweep = timed(|| container.sweep());
        let mut sum = 0;
        let words = |key| bytemuck::cast::<_, [u32; 12]>(container.fetch(key)).into_iter().fold(0, u32::wrapping_add);
        let look_up = timed(|| sum = keys.iter().map(|&key| u64::from(words(key))).sum());
        assert_eq!(sum, (0..RECORDS as u64).map(|number| number + u64::from(1f32.to_bits())).sum::<u64>());
        [insert, look_up, sweep, timed(|| keys.iter().for_each(|&key| container.take(key)))]
    })
}

pub fn all() {
    let store = |layout| Store::<Particle>::new(RECORDS, Strategy::default().with_layout(layout)).unwrap();
    let mut contestants: Vec<_> = [Layout::Aos, Layout::Aosoa8, Layout::Soa]
        .map(|layout| exercise(&layout.to_string(), store(layout), Store::clear))
        .into();
    contestants.extend([
        exercise("`Vec`", Vec::with_capacity(RECORDS), Vec::clear),
        exercise("slotmap", slotmap::SlotMap::new(), |map| *map = slotmap::SlotMap::with_capacity(RECORDS)),
        exercise("thunderdome", thunderdome::Arena::new(), |arena| *arena = thunderdome::Arena::with_capacity(RECORDS)),
    ]);
    let laps = race(ROUNDS, contestants);
    println!("| nanoseconds a record | {} |\n|---|{}", WORK.join(" | "), "--:|".repeat(WORK.len()));
    for laps in &laps {
        let each = |work: usize| {
            stridelab::report::units::three_digits(laps.map(|times| times[work]).median_ns() / RECORDS as f64)
        };
        println!("| {} | {} |", laps.name, [0, 1, 2, 3].map(each).join(" | "));
    }
}
