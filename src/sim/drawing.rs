//! The buffers between the store and a sink: extraction fills them, and the sort orders them.

use rayon::prelude::*;

use super::particle::Particle;
use super::passes::{Extract, Fused, Move, Output, Staged};
use super::sink::DrawRecord;
use super::sweep::sweep;
use super::view::View;
use crate::layout::set_bits;
use crate::memory::{Budget, Buffer, MemoryError, WriteSlice};
use crate::simd::Isa;
use crate::sort::Segments;
use crate::store::Store;

/// What extraction needs besides the particles.
#[derive(Clone, Copy)]
pub struct Extraction<'a> {
    pub isa: Isa,
    pub view: &'a View,
    pub styles: &'a [u32],
    /// Ages and moves the particles in the same sweep.
    pub fused_with: Option<Move<'a>>,
}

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

    /// How many records a frame of this store needs room for.
    pub fn slots_for(store: &Store<Particle>) -> usize {
        store.raw().extent().next_multiple_of(store.raw().mapping().chunk_slots())
    }

    pub fn extract(
        &mut self,
        store: &mut Store<Particle>,
        pages: Vec<WriteSlice<DrawRecord>>,
        job: Extraction,
    ) -> Result<(), MemoryError> {
        let (slots, chunk_slots) = (Self::slots_for(store), store.raw().mapping().chunk_slots());
        self.lens.clear();
        self.chunk_slots = chunk_slots;
        let keys = self.keys.scratch(slots)?.chunks_mut(chunk_slots);
        let shown = self.shown.scratch(slots / 64)?.chunks_mut(chunk_slots / 64);
        let records = pages.into_iter().flat_map(|page| page.pieces(chunk_slots));
        let outputs: Vec<Output> =
            keys.zip(shown).zip(records).map(|((keys, shown), records)| Output { keys, records, shown }).collect();
        assert_eq!(outputs.len(), slots / chunk_slots, "the sink gave too little room");

        let lens =
            store.raw_mut().par_chunks().zip(outputs).map_init(Staged::default, |staged, (mut chunk, output)| {
                let extract = Extract::new(job.view, job.styles, output, staged);
                match job.fused_with {
                    Some(motion) => sweep(job.isa, &mut chunk, Fused(motion, extract)).1.finish(),
                    None => sweep(job.isa, &mut chunk, extract).finish(),
                }
            });
        lens.collect_into_vec(&mut self.lens);
        Ok(())
    }

    pub fn segments(&self) -> Segments<'_> {
        Segments::new(&self.keys, self.chunk_slots, &self.lens)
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
