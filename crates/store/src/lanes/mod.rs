//! SIMD passes that are written once, for every layout and every instruction set. The particles run on these.
//!
//! A pass sees the record as numbered columns of four bytes, so column *c* is at byte `4 * c`. The record must be
//! plain data, of at most 64 such columns; for another, the pass does not compile.
//!
//! ```
//! # use stridelab_store as stridelab;
//! use stridelab::lanes::{ColumnSet, Floats, Isa, LanePass, Lanes, Mask, Simd, Words};
//! use stridelab::{Record, Store};
//!
//! #[repr(C)]
//! #[derive(Clone, Copy, Record, bytemuck::Pod, bytemuck::Zeroable)]
//! # #[record(crate = stridelab_store)]
//! struct Spark {
//!     position: [f32; 3],
//!     heat: f32,
//! }
//!
//! #[derive(Clone, Copy)]
//! struct Cool;
//!
//! impl LanePass<Spark> for Cool {
//!     const READS: ColumnSet = ColumnSet::of(3..4);
//!     const WRITES: ColumnSet = ColumnSet::of(3..4);
//!
//!     #[inline(always)]
//!     fn step<S: Simd>(&mut self, simd: S, sparks: &mut impl Lanes<S>) {
//!         let [heat] = sparks.load::<3, 1>();
//!         let heat = heat.as_floats() - simd.float(1.0);
//!         sparks.store::<3, 1>([heat.to_bits()]);
//!         sparks.mark_for_removal(heat.lt(simd.float(0.0)).bits());
//!     }
//! }
//!
//! let mut sparks = Store::<Spark>::default();
//! let hot = sparks.insert(Spark { position: [0.0; 3], heat: 5.0 })?;
//! sparks.insert(Spark { position: [0.0; 3], heat: 0.5 })?;
//! sparks.run_lanes(Isa::best(), Cool);
//! assert_eq!((sparks.remove_marked(), sparks.get(hot).unwrap().heat), (1, 4.0));
//! # Ok::<(), stridelab::Error>(())
//! ```

mod pass;
mod sweep;
mod transfer;

use std::marker::PhantomData;

use bytemuck::Pod;
use rayon::prelude::*;
pub use stridelab_simd::{Floats, Isa, Job, Kernel, Mask, Simd, UnsupportedKernel, Vec3, Words};

pub use self::pass::{ColumnSet, LanePass, Lanes};
use self::sweep::{Direct, ThroughScratch};
use self::transfer::prefetch_slot;
use crate::raw::Span;
use crate::typed::access::read;
use crate::{LANE_BYTES, Layout, LayoutType, Record, Store, Switchable};

/// Exclusive access to consecutive slots, for a pass that has state of its own in each chunk.
pub struct LaneChunk<'a, T, L = Switchable> {
    span: Span<'a>,
    marked: &'a mut [u64],
    types: PhantomData<(&'a mut T, L)>,
}

impl<T: Record + Pod + Send, L: LayoutType> Store<T, L> {
    /// Runs a copy of `pass` over each chunk, on rayon's threads.
    pub fn run_lanes(&mut self, isa: Isa, pass: impl LanePass<T> + Copy + Sync) {
        self.par_lane_chunks().for_each(|mut chunk| _ = chunk.run(isa, pass));
    }

    /// Copies the `N` columns from `FIRST` on, out of each of `slots` into a row: neighbours, read through indices.
    /// A hole gives whatever it holds. [`Simd::read_quads`] turns rows into vectors.
    ///
    /// # Panics
    /// If a slot is past the [count](crate::Slots::count), or there are fewer rows than slots.
    pub fn gather<const FIRST: usize, const N: usize>(&self, slots: &[u32], rows: &mut [[u32; N]]) {
        const { assert!((FIRST + N) * LANE_BYTES <= size_of::<T>(), "the record has no such column") };
        let (table, extent, rows) = (&self.raw.tables.table, self.raw.extent(), &mut rows[..slots.len()]);
        with_static_layout!(L, table.mapping().layout(), |fixed| for (row, &slot) in rows.iter_mut().zip(slots) {
            assert!((slot as usize) < extent, "the store has no such slot");
            // SAFETY: the table holds `T` in this layout, and `&self` keeps writers away. In a store of plain data
            // every slot below the extent is initialised, and any bytes make a row.
            *row = unsafe { read::<T, [u32; N], _>(fixed, table, slot as usize, FIRST * LANE_BYTES) };
        })
    }

    /// Asks for the cache lines that [`Self::gather`] will need for these slots, and does not wait for them.
    pub fn prefetch<const FIRST: usize, const N: usize>(&self, slots: &[u32]) {
        let (table, extent) = (&self.raw.tables.table, self.raw.extent());
        with_static_layout!(L, table.mapping().layout(), |fixed| for &slot in slots {
            if (slot as usize) < extent {
                // SAFETY: the table holds `T` in this layout, and has memory for every slot below the extent.
                unsafe { prefetch_slot::<T, _, FIRST, N>(fixed, table, slot as usize) };
            }
        })
    }

    /// Every chunk, empty ones too. Chunk *i* starts at *i* times [`Mapping::chunk_slots`](crate::Mapping::chunk_slots).
    pub fn par_lane_chunks(&mut self) -> impl IndexedParallelIterator<Item = LaneChunk<'_, T, L>> {
        let (extent, chunk_slots) = (self.raw.extent(), self.raw.mapping().chunk_slots());
        self.raw.may_have_marks = true;
        let tables = &mut self.raw.tables;
        let (table, live) = (&tables.table, tables.live.words(extent).par_chunks(chunk_slots / 64));
        live.zip(tables.marked.words_mut(extent).par_chunks_mut(chunk_slots / 64)).enumerate().map(
            move |(index, (live, marked))| LaneChunk {
                span: Span { table, first_slot: index * chunk_slots, live, packed_len: None },
                marked,
                types: PhantomData,
            },
        )
    }
}

impl<T: Record + Pod, L: LayoutType> LaneChunk<'_, T, L> {
    /// Runs `pass` over the chunk, and hands it back.
    pub fn run<P: LanePass<T>>(&mut self, isa: Isa, pass: P) -> P {
        let (span, marked, layout) = (self.span, &mut *self.marked, self.span.table.mapping().layout());
        // SAFETY: the table holds `T` in this layout, and the chunk has its span to itself.
        unsafe {
            if const { L::STATIC_LAYOUT.is_none() } && layout == Layout::AosScratch {
                return isa.run(ThroughScratch::<T, P>::new(span, marked, pass));
            }
            with_static_layout!(L, layout, |fixed| isa.run(Direct::<T, _, P>::new(fixed, span, marked, pass)))
        }
    }
}
