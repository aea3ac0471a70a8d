//! The buffers between the store and a sink: extraction fills them, and the sort orders them.

use rayon::prelude::*;
use stridelab_memory::{Budget, Buffer, MemoryError, WriteSlice};
use stridelab_sort::Segments;
use stridelab_store::lanes::LaneChunk;
use stridelab_store::{Store, set_bits};

use crate::drawing::extract::{ChunkOutput, Staged};
use crate::drawing::sink::DrawRecord;
use crate::particle::Particle;

/// The keys of one frame. Each chunk packs its visible particles at its own first slot.
pub struct Extracted {
    keys: Buffer<u32>,
    shown: Buffer<u64>,
    lens: Vec<u32>,
    chunk_slots: usize,
}

impl Extracted {
    pub fn new(expected_slots: usize, budget: &Budget) -> Self {
        let (keys, shown) = (Buffer::new(expected_slots, budget), Buffer::new(expected_slots / 64, budget));
        Self { keys, shown, lens: Vec::new(), chunk_slots: 64 }
    }

    pub fn peak_bytes(slots: usize, expected_slots: usize, budget: &Budget) -> usize {
        Buffer::<u32>::peak_bytes(slots, expected_slots, budget)
            + Buffer::<u64>::peak_bytes(slots / 64, expected_slots / 64, budget)
    }

    /// How many records a frame of this store needs room for, after these births.
    pub fn slots_for(store: &Store<Particle>, births: usize) -> usize {
        store.slots().count_after(births).next_multiple_of(store.slots().mapping().chunk_slots())
    }

    /// Makes room for a frame, and forgets the latest one.
    pub fn reserve(&mut self, slots: usize) -> Result<(), MemoryError> {
        self.lens.clear();
        self.keys.scratch(slots)?;
        self.shown.scratch(slots / 64).map(drop)
    }

    /// Room must have been reserved. `sweep` fills a chunk's output, and returns how many particles it wrote.
    pub fn extract(
        &mut self,
        store: &mut Store<Particle>,
        pages: Vec<WriteSlice<DrawRecord>>,
        sweep: impl Fn(&mut LaneChunk<Particle>, ChunkOutput, &mut Staged) -> u32 + Sync,
    ) {
        let (slots, chunk_slots) = (Self::slots_for(store, 0), store.slots().mapping().chunk_slots());
        self.chunk_slots = chunk_slots;
        let keys = self.keys[..slots].chunks_mut(chunk_slots);
        let shown = self.shown[..slots / 64].chunks_mut(chunk_slots / 64);
        let records = pages.into_iter().flat_map(|page| page.pieces(chunk_slots));
        let outputs: Vec<_> = keys.zip(shown).zip(records).collect();
        assert_eq!(outputs.len(), slots / chunk_slots, "the sink gave too little room");

        let chunks = store.par_lane_chunks().zip(outputs).enumerate();
        let lens = chunks.map_init(Staged::default, |staged, (index, (mut chunk, ((keys, shown), mut records)))| {
            let first_slot = index * chunk_slots;
            records.stream(|records| sweep(&mut chunk, ChunkOutput { first_slot, keys, records, shown }, staged))
        });
        lens.collect_into_vec(&mut self.lens);
    }

    pub fn segments(&self) -> Segments<'_> {
        Segments::new(&self.keys, self.chunk_slots, &self.lens)
    }

    /// How many records each chunk has, from its first slot on.
    pub fn lens(&self) -> &[u32] {
        &self.lens
    }

    pub fn slots(&self) -> usize {
        self.lens.len() * self.chunk_slots
    }

    pub fn chunk_slots(&self) -> usize {
        self.chunk_slots
    }

    /// The slots, at the time of extraction, of a chunk's visible particles, in the order of their records.
    pub fn shown_slots(&self, chunk: usize) -> impl Iterator<Item = usize> + '_ {
        let first = chunk * self.chunk_slots;
        set_bits(&self.shown[first / 64..][..self.chunk_slots / 64]).map(move |bit| first + bit)
    }
}
