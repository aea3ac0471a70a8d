//! The expiry strategies that keep a schedule of deaths in place of scanning for them.
//!
//! A particle that dies early leaves its handle in the schedule. The handle is weak, so that is safe.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, VecDeque};

use stridelab_memory::{Budget, Lease, MemoryError};
use stridelab_store::{Handle, Store, column_of};

use crate::particle::{IMMORTAL, Particle};
use crate::settings::Expiry;

/// An allowance for one entry: 12 bytes, in a container that is at least half full.
pub const BYTES_PER_ENTRY: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Death {
    step: u32,
    handle: Handle,
}

enum Queue {
    Heap(BinaryHeap<Reverse<Death>>),
    Tree(BTreeSet<Death>),
    /// The front list is the current step's.
    Buckets(VecDeque<Vec<Handle>>),
}

pub struct Schedule {
    queue: Queue,
    entries: usize,
    due: Vec<Handle>,
    lease: Lease,
}

impl Schedule {
    /// A schedule of the store's particles before `step` runs, or `None` for a scan.
    pub fn new(
        expiry: Expiry,
        store: &Store<Particle>,
        step: u32,
        budget: &Budget,
    ) -> Result<Option<Self>, MemoryError> {
        let queue = match expiry {
            Expiry::Scan => return Ok(None),
            Expiry::Heap => Queue::Heap(BinaryHeap::new()),
            Expiry::Tree => Queue::Tree(BTreeSet::new()),
            Expiry::Buckets => Queue::Buckets(VecDeque::new()),
        };
        let mut schedule = Self { queue, entries: 0, due: Vec::new(), lease: budget.lease() };
        schedule.reserve(store.len())?;
        store.iter().for_each(|(handle, particle)| schedule.add(Death { step: particle.death, handle }, step));
        Ok(Some(schedule))
    }

    /// Makes sure that the budget holds this many more particles.
    pub fn reserve(&mut self, births: usize) -> Result<(), MemoryError> {
        self.lease.cover((self.entries + births) * BYTES_PER_ENTRY)
    }

    fn add(&mut self, death: Death, now: u32) {
        if death.step == IMMORTAL {
            return;
        }
        self.entries += 1;
        match &mut self.queue {
            Queue::Heap(heap) => heap.push(Reverse(death)),
            Queue::Tree(tree) => _ = tree.insert(death),
            Queue::Buckets(buckets) => {
                let wait = (death.step - now) as usize;
                buckets.resize_with(buckets.len().max(wait + 1), Vec::new);
                buckets[wait].push(death.handle);
            }
        }
    }

    /// Schedules the particles just spawned.
    pub fn add_births(&mut self, store: &Store<Particle>, step: u32) {
        for handle in store.latest_batch() {
            let death = store.get_field(handle, column_of!(Particle, death)).expect("it has just been born");
            self.add(Death { step: death, handle }, step);
        }
    }

    /// Marks the particles whose step this is.
    pub fn expire(&mut self, store: &mut Store<Particle>, step: u32) {
        self.due.clear();
        match &mut self.queue {
            Queue::Heap(heap) => {
                while heap.peek().is_some_and(|first| first.0.step == step) {
                    self.due.extend(heap.pop().map(|first| first.0.handle));
                }
            }
            Queue::Tree(tree) => {
                while tree.first().is_some_and(|first| first.step == step) {
                    self.due.extend(tree.pop_first().map(|first| first.handle));
                }
            }
            Queue::Buckets(buckets) => {
                if let Some(due) = buckets.pop_front() {
                    self.due = due;
                }
            }
        }
        self.entries -= self.due.len();
        for (rank, &handle) in self.due.iter().enumerate() {
            if let Some(&ahead) = self.due.get(rank + 16) {
                store.slots().prefetch(ahead);
            }
            store.mark_for_removal(handle);
        }
    }
}
