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

mod sweep;
mod transfer;

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;
use rayon::prelude::*;
pub use stridelab_simd::{Floats, Isa, Job, Kernel, Mask, Simd, UnsupportedKernel, Vec3, Words};

use self::sweep::{Direct, ThroughScratch};
use self::transfer::prefetch_slot;
use crate::raw::Span;
use crate::typed::access::read;
use crate::{LANE_BYTES, Layout, LayoutType, Storable, Store, Switchable};

/// Some of a record's columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ColumnSet(u64);

impl ColumnSet {
    /// No column.
    pub const NONE: Self = Self(0);

    /// These columns.
    pub const fn of(columns: Range<usize>) -> Self {
        Self(((1u128 << columns.end) - (1 << columns.start)) as u64)
    }

    /// The columns of both.
    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether it has every column of `other`.
    pub const fn covers(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }

    /// Its columns, ascending.
    pub fn iter(self) -> impl Iterator<Item = usize> {
        (0..64).filter(move |column| self.0 >> column & 1 == 1)
    }
}

/// Work that is done to one vector of records at a time.
///
/// A vector may hold holes. They are stepped like records, which is cheaper than masking them and does no harm.
pub trait LanePass<T>: Sized {
    /// The columns that it loads. They are prefetched, and loading any other does not compile.
    const READS: ColumnSet;
    /// The columns that it stores.
    const WRITES: ColumnSet;

    /// It and all vector code under it must be `#[inline(always)]`, to be compiled for the instruction set.
    fn step<S: Simd>(&mut self, simd: S, records: &mut impl Lanes<S>);
}

/// One vector of records: [`Simd::LANES`] consecutive slots.
pub trait Lanes<S: Simd> {
    /// The `N` columns from `FIRST` on. Ask for neighbours together: AoS then transposes them in registers.
    fn load<const FIRST: usize, const N: usize>(&self) -> [S::Words; N];

    /// The reverse of [`Self::load`].
    fn store<const FIRST: usize, const N: usize>(&mut self, columns: [S::Words; N]);

    /// The first lane's slot, counted from the start of its chunk.
    fn slot_in_chunk(&self) -> usize;

    /// A bit for each lane that holds a record which is not marked for removal.
    fn mask(&self) -> u32;

    /// Marks the records in these lanes for [`Store::remove_marked`]. Holes are ignored.
    fn mark_for_removal(&mut self, lanes: u32);
}

/// Exclusive access to consecutive slots, for a pass that has state of its own in each chunk.
pub struct LaneChunk<'a, T, L = Switchable> {
    span: Span<'a>,
    marked: &'a mut [u64],
    types: PhantomData<(&'a mut T, L)>,
}

impl<T: Storable + Pod + Send, L: LayoutType> Store<T, L> {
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

impl<T: Storable + Pod, L: LayoutType> LaneChunk<'_, T, L> {
    /// Runs `pass` over the chunk, and hands it back.
    pub fn run<P: LanePass<T>>(&mut self, isa: Isa, pass: P) -> P {
        let (span, marked, layout) = (self.span, &mut *self.marked, self.span.table.mapping().layout());
        // SAFETY: the table holds `T` in this layout, and the chunk has its span to itself.
        unsafe {
            if const { L::FIXED.is_none() } && layout == Layout::AosScratch {
                return isa.run(ThroughScratch::<T, P>::new(span, marked, pass));
            }
            with_static_layout!(L, layout, |fixed| isa.run(Direct::<T, _, P>::new(fixed, span, marked, pass)))
        }
    }
}
