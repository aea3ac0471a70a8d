//! One record at a time through a handle, against the arenas that a store would replace. One thread.

use std::time::Duration;

use stridelab::{Aos, Aosoa8, Handle, Layout, LayoutType, Record, Soa, Store, Strategy, Switchable, column_of};

use crate::race::*;

const RECORDS: usize = 2_000_000;

#[derive(Clone, Copy, Default, Record)]
struct Unit {
    health: u32,
    rest: [u32; 11],
}

impl Unit {
    #[inline(always)]
    fn total(self) -> u64 {
        self.rest.into_iter().fold(self.health, u32::wrapping_add).into()
    }
}

trait Container {
    type Key: Copy;
    fn empty(&mut self);
    fn put(&mut self, unit: Unit) -> Self::Key;
    fn fetch(&self, key: Self::Key) -> Option<Unit>;
    fn health(&self, key: Self::Key) -> Option<u32>;
    fn take(&mut self, key: Self::Key) -> Option<Unit>;
}

impl<L: LayoutType> Container for Store<Unit, L> {
    type Key = Handle;

    fn empty(&mut self) {
        self.clear();
    }

    #[inline(always)]
    fn put(&mut self, unit: Unit) -> Handle {
        self.insert(unit).unwrap()
    }

    #[inline(always)]
    fn fetch(&self, key: Handle) -> Option<Unit> {
        self.get(key)
    }

    #[inline(always)]
    fn health(&self, key: Handle) -> Option<u32> {
        self.get_field(key, column_of!(Unit, health))
    }

    #[inline(always)]
    fn take(&mut self, key: Handle) -> Option<Unit> {
        self.remove(key)
    }
}

macro_rules! arena {
    ($arena:ty, $key:ty) => {
        impl Container for $arena {
            type Key = $key;

            /// After random removals the free list is shuffled. Filling and clearing puts it in order again, as
            /// `clear` does ours, and keeps the memory.
            fn empty(&mut self) {
                (0..RECORDS).for_each(|_| _ = self.insert(Unit::default()));
                self.clear();
            }

            #[inline(always)]
            fn put(&mut self, unit: Unit) -> $key {
                self.insert(unit)
            }

            #[inline(always)]
            fn fetch(&self, key: $key) -> Option<Unit> {
                self.get(key).copied()
            }

            #[inline(always)]
            fn health(&self, key: $key) -> Option<u32> {
                self.get(key).map(|unit| unit.health)
            }

            #[inline(always)]
            fn take(&mut self, key: $key) -> Option<Unit> {
                self.remove(key)
            }
        }
    };
}

arena!(slotmap::SlotMap<slotmap::DefaultKey, Unit>, slotmap::DefaultKey);
arena!(thunderdome::Arena<Unit>, thunderdome::Index);

const WORK: [&str; 4] = ["insert", "look-up", "one field", "removal"];

/// Every container is emptied and refilled, so that none is timed on faulting its memory in.
fn exercise<'a, C: Container + 'a>(name: &str, mut container: C) -> Contestant<'a, [Duration; 4]> {
    let mut keys = Vec::with_capacity(RECORDS);
    entry(name, move || {
        container.empty();
        keys.clear();
        let unit = |health| Unit { health, rest: [1; 11] };
        let insert = timed(|| keys.extend((0..RECORDS as u32).map(|number| container.put(unit(number)))));
        fastrand::Rng::with_seed(0).shuffle(&mut keys);
        let mut sums = [0u64; 3];
        let look_up = timed(|| sums[0] = keys.iter().map(|&key| container.fetch(key).unwrap().total()).sum());
        let field = timed(|| sums[1] = keys.iter().map(|&key| u64::from(container.health(key).unwrap()) + 11).sum());
        let removal = timed(|| sums[2] = keys.iter().map(|&key| container.take(key).unwrap().total()).sum());
        assert_eq!(sums, [(11..RECORDS as u64 + 11).sum::<u64>(); 3]);
        [insert, look_up, field, removal]
    })
}

pub fn all() {
    let switchable = Store::<Unit, Switchable>::new(RECORDS, Strategy::default().with_layout(Layout::Aos)).unwrap();
    let laps = race(
        ROUNDS,
        vec![
            exercise("`Aos`", Store::<Unit, Aos>::default()),
            exercise("`Aosoa8`", Store::<Unit, Aosoa8>::default()),
            exercise("`Soa`", Store::<Unit, Soa>::default()),
            exercise("a switchable store in `aos`", switchable),
            exercise("slotmap", slotmap::SlotMap::with_capacity(RECORDS)),
            exercise("thunderdome", thunderdome::Arena::with_capacity(RECORDS)),
        ],
    );
    let (ours, peers) = laps.split_at(4);
    for ours in ours {
        for (index, work) in WORK.iter().enumerate() {
            let theirs = fastest(peers.iter().map(|laps| laps.map(|times| times[index])));
            print_row(&format!("{work}, {}", ours.name), RECORDS, &ours.map(|times| times[index]), &theirs, None);
        }
    }
}
