//! What each fluid remembers of each particle from one substep to the next.
//!
//! It is kept by id, so no layout, deletion or reordering moves it. An entry counts only while its generation is the
//! particle's, so a birth need not clear one.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use stridelab_memory::{Budget, Buffer, MemoryError};
use stridelab_scene::{PairKind, Scene};
use stridelab_store::{Handle, Slots, Store};

use crate::math::hash_words;
use crate::particle::Particle;

/// A generation and a [`State`].
const WORDS: usize = 4;

#[derive(Clone, Copy)]
pub struct State {
    /// In the previous substep, or zero if the particle took no part in that.
    pub density: f32,
    pub compression: f32,
    /// In J/kg, when the fluid first met it.
    pub birth_energy: f32,
}

/// A table for each of a scene's fluids.
pub struct FluidHistory(Vec<Buffer<u32>>);

fn count_fluids(scene: &Scene) -> usize {
    scene.pair_forces.iter().filter(|force| matches!(force.kind, PairKind::Fluid { .. })).count()
}

impl FluidHistory {
    pub fn new(scene: &Scene, expected_ids: usize, budget: &Budget) -> Self {
        Self((0..count_fluids(scene)).map(|_| Buffer::new(WORDS * expected_ids, budget)).collect())
    }

    pub fn peak_bytes(scene: &Scene, ids: usize, budget: &Budget) -> usize {
        count_fluids(scene) * Buffer::<u32>::peak_bytes(WORDS * ids, WORDS * ids, budget)
    }

    /// An entry in each table, and the store's generation that it is checked against.
    pub fn touched_bytes_per_particle(&self) -> usize {
        (self.0.len() * WORDS + usize::from(!self.0.is_empty())) * size_of::<u32>()
    }

    pub fn reserve(&mut self, ids: usize) -> Result<(), MemoryError> {
        self.0.iter_mut().try_for_each(|table| table.grow(WORDS * ids))
    }

    /// Takes over what `other` knows of these ids. Any that it has no entry for are new to it.
    pub fn copy_from(&mut self, other: &Self, ids: usize) -> Result<(), MemoryError> {
        self.reserve(ids)?;
        for (table, other) in self.0.iter_mut().zip(&other.0) {
            let len = other.len().min(WORDS * ids);
            table[..len].copy_from_slice(&other[..len]);
        }
        Ok(())
    }

    /// Of the particle in a live slot, and of its states.
    pub fn hash(&self, store: &Store<Particle>, slot: u32) -> u64 {
        let (particle, handle) = store.get_at(slot as usize).zip(store.slots().handle_at(slot as usize)).expect(LIVE);
        let entries = self.0.iter().map(|table| &table[WORDS * handle.id() as usize..][..WORDS]);
        let current = entries.filter(|entry| entry[0] == handle.generation());
        current.fold(particle.hash(0), |hash, entry| hash_words(hash, &[0, entry[1], entry[2], entry[3]]))
    }

    /// Room must have been reserved for the store's ids.
    pub fn of_fluid<'a>(&'a mut self, number: usize, store: &'a Store<Particle>) -> States<'a> {
        States { entries: self.0[number].as_atomic().as_chunks().0, slots: store.slots() }
    }
}

const LIVE: &str = "the grid lists only live slots";

/// One fluid's table. Threads may use it at once, each for particles of its own.
#[derive(Clone, Copy)]
pub struct States<'a> {
    entries: &'a [[AtomicU32; WORDS]],
    slots: Slots<'a>,
}

impl<'a> States<'a> {
    #[inline(always)]
    pub fn at(self, slot: u32) -> Entry<'a> {
        let handle = self.slots.handle_at(slot as usize).expect(LIVE);
        Entry { words: &self.entries[handle.id() as usize], handle }
    }
}

/// One particle's place in a table.
pub struct Entry<'a> {
    words: &'a [AtomicU32; WORDS],
    handle: Handle,
}

impl Entry<'_> {
    /// `None` for a particle that the fluid has not met.
    #[inline(always)]
    pub fn get(&self) -> Option<State> {
        let float = |word: usize| f32::from_bits(self.words[word].load(Relaxed));
        let state = State { density: float(1), compression: float(2), birth_energy: float(3) };
        (self.words[0].load(Relaxed) == self.handle.generation()).then_some(state)
    }

    #[inline(always)]
    pub fn set(&self, state: State) {
        self.words[0].store(self.handle.generation(), Relaxed);
        self.words[3].store(state.birth_energy.to_bits(), Relaxed);
        self.update(state.density, state.compression);
    }

    /// For a particle that has a state.
    #[inline(always)]
    pub fn update(&self, density: f32, compression: f32) {
        self.words[1].store(density.to_bits(), Relaxed);
        self.words[2].store(compression.to_bits(), Relaxed);
    }
}
