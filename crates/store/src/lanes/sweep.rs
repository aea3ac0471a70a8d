//! Runs a pass over a chunk. The only place where instruction set, layout and holes meet.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use bytemuck::Pod;
use stridelab_simd::{Job, Simd};

use super::transfer::Prefetches;
use super::{ColumnSet, LanePass, Lanes};
use crate::layout::fixed::{ColumnAddresses, MAX_UNROLLED};
use crate::raw::{Span, next_run};
use crate::typed::access::Bases;
use crate::{Aos, Record, Soa, StaticLayout};

/// So many slots of each column stay in the first-level cache.
const SCRATCH_SLOTS: usize = 128;

/// Holes are skipped in aligned groups of this many slots.
const fn group_slots<S: Simd>() -> usize {
    if S::LANES > 8 { S::LANES } else { 8 }
}

/// Which slots of a chunk hold a record, and which of those are marked for removal.
struct Marks<'a> {
    live: &'a [u64],
    marked: &'a mut [u64],
}

impl Marks<'_> {
    /// The next stretch of `within` in which every group of slots holds a record.
    #[inline(always)]
    fn next_run<S: Simd>(&self, within: Range<usize>) -> Option<Range<usize>> {
        next_run(&self.live[..within.end / 64], within.start, group_slots::<S>())
    }
}

/// Only this file makes one, and always for an aligned vector of slots inside arrays that it has to itself.
struct Vector<'a, 'm, T, L, P, S> {
    simd: S,
    bases: &'a Bases,
    marks: &'a mut Marks<'m>,
    /// In the arrays, which may cover only part of the chunk.
    slot: usize,
    slot_in_chunk: usize,
    types: PhantomData<(T, L, P)>,
}

impl<T: Record + Pod, L: StaticLayout, P: LanePass<T>, S: Simd> Lanes<S> for Vector<'_, '_, T, L, P, S> {
    #[inline(always)]
    fn load<const FIRST: usize, const N: usize>(&self) -> [S::Words; N] {
        const { assert!(P::READS.covers(ColumnSet::of(FIRST..FIRST + N)), "a pass may load only its `READS`") };
        // SAFETY: see the type. Every slot of a store of plain data is initialised, as are the `READS` in scratch.
        unsafe { ColumnAddresses::<T, L>::load_columns::<S, FIRST, N>(self.simd, self.bases, self.slot) }
    }

    #[inline(always)]
    fn store<const FIRST: usize, const N: usize>(&mut self, columns: [S::Words; N]) {
        const { assert!(P::WRITES.covers(ColumnSet::of(FIRST..FIRST + N)), "a pass may store only its `WRITES`") };
        // SAFETY: see the type. Any bits are valid plain data.
        unsafe { ColumnAddresses::<T, L>::store_columns::<S, FIRST, N>(self.simd, self.bases, self.slot, columns) }
    }

    #[inline(always)]
    fn slot_in_chunk(&self) -> usize {
        self.slot_in_chunk
    }

    #[inline(always)]
    fn mask(&self) -> u32 {
        let word = self.slot_in_chunk / 64;
        ((self.marks.live[word] & !self.marks.marked[word]) >> (self.slot_in_chunk % 64)) as u32 & S::ALL
    }

    #[inline(always)]
    fn mark_for_removal(&mut self, lanes: u32) {
        if lanes != 0 {
            let word = self.slot_in_chunk / 64;
            self.marks.marked[word] |= u64::from(lanes & S::ALL) << (self.slot_in_chunk % 64) & self.marks.live[word];
        }
    }
}

/// A pass over a chunk in the layout `L`.
pub(super) struct Direct<'a, T, L, P> {
    span: Span<'a>,
    marks: Marks<'a>,
    pass: P,
    types: PhantomData<(T, L)>,
}

impl<'a, T: Record + Pod, L: StaticLayout, P: LanePass<T>> Direct<'a, T, L, P> {
    /// # Safety
    /// The span's table must hold `T` at the addresses of `L`, and nothing else may touch the span while this lives.
    #[inline(always)]
    pub unsafe fn new(_: L, span: Span<'a>, marked: &'a mut [u64], pass: P) -> Self {
        Self { span, marks: Marks { live: span.live, marked }, pass, types: PhantomData }
    }

    #[inline(always)]
    fn prefetch<S: Simd>(bases: &Bases, first_slot: usize) {
        // A tile wider than a group is asked for once, since asking for a line twice slows the sweep.
        let (lines, slots): &(Prefetches, usize) = const {
            let tile_slots = 1 << ColumnAddresses::<T, L>::TILE_SHIFT;
            let slots = if tile_slots > group_slots::<S>() { tile_slots } else { group_slots::<S>() };
            &(ColumnAddresses::<T, L>::prefetches(P::READS, slots), slots)
        };
        if first_slot.is_multiple_of(*slots) {
            ColumnAddresses::<T, L>::prefetch_ahead(lines, bases, first_slot);
        }
    }

    /// Steps one group of slots, in arrays that begin at the chunk's slot `base`.
    #[inline(always)]
    fn step_group<S: Simd>(simd: S, pass: &mut P, bases: &Bases, marks: &mut Marks, base: usize, first: usize) {
        for vector in 0..group_slots::<S>() / S::LANES {
            let slot = first + vector * S::LANES;
            let types = PhantomData::<(T, L, P)>;
            pass.step(simd, &mut Vector { simd, bases, marks, slot, slot_in_chunk: base + slot, types });
        }
    }
}

/// The first slot of each group in a run.
#[inline(always)]
fn groups_of<S: Simd>(run: &Range<usize>) -> impl Iterator<Item = usize> + use<S> {
    (run.start / group_slots::<S>()..run.end / group_slots::<S>()).map(|group| group * group_slots::<S>())
}

impl<T: Record + Pod, L: StaticLayout, P: LanePass<T>> Job for Direct<'_, T, L, P> {
    type Output = P;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> P {
        let Self { span, mut marks, mut pass, .. } = self;
        // SAFETY: `new` was promised the layout; a record that is too wide does not compile in `prefetch`.
        let (bases, mut rest) = (unsafe { ColumnAddresses::<T, L>::bases(&span) }, 0..span.slots());
        while let Some(run) = marks.next_run::<S>(rest.clone()) {
            rest.start = run.end;
            for first in groups_of::<S>(&run) {
                Self::prefetch::<S>(&bases, first);
                Self::step_group(simd, &mut pass, &bases, &mut marks, 0, first);
            }
        }
        pass
    }
}

/// Transposes the columns that the pass uses into a small SoA buffer, steps that, and writes back what may have changed.
pub(super) struct ThroughScratch<'a, T, P>(Direct<'a, T, Aos, P>);

#[repr(align(64))]
struct Scratch {
    _columns: [[u32; SCRATCH_SLOTS]; MAX_UNROLLED],
}

impl<'a, T: Record + Pod, P: LanePass<T>> ThroughScratch<'a, T, P> {
    /// # Safety
    /// As for [`Direct::new`] in `Aos`.
    #[inline(always)]
    pub unsafe fn new(span: Span<'a>, marked: &'a mut [u64], pass: P) -> Self {
        // SAFETY: the caller's promise is the one needed.
        Self(unsafe { Direct::new(Aos, span, marked, pass) })
    }

    /// Copies some columns of one vector from the rows to the scratch, or back.
    ///
    /// Four columns of which two or more are wanted move together. So all that goes back has come in, if the columns
    /// that go back are among those that came in.
    ///
    /// # Safety
    /// Both slots must start aligned vectors inside their arrays, and what is read must be initialised.
    #[inline(always)]
    unsafe fn copy<S: Simd, const BACK: bool>(
        simd: S,
        wanted: ColumnSet,
        rows: &Bases,
        row: usize,
        scratch: &Bases,
        slot: usize,
    ) {
        let columns = ColumnAddresses::<T, Aos>::COLUMNS;
        for first in (0..columns.div_ceil(4)).map(|quad| 4 * quad) {
            let bits = wanted.0 >> first & 15;
            // SAFETY: as the caller promises; the columns of plain records lie in a row.
            unsafe {
                if bits.count_ones() >= 2 && first + 4 <= columns && BACK {
                    let mut quad = [simd.word(0); 4];
                    for (index, words) in quad.iter_mut().enumerate() {
                        *words = ColumnAddresses::<T, Soa>::load_column(simd, scratch, first + index, slot);
                    }
                    ColumnAddresses::<T, Aos>::store_quad(simd, rows, first, row, quad);
                } else if bits.count_ones() >= 2 && first + 4 <= columns {
                    for (index, words) in
                        ColumnAddresses::<T, Aos>::load_quad(simd, rows, first, row).into_iter().enumerate()
                    {
                        ColumnAddresses::<T, Soa>::store_column(simd, scratch, first + index, slot, words);
                    }
                } else {
                    for column in first..columns.min(first + 4) {
                        if wanted.0 >> column & 1 == 1 && BACK {
                            let words = ColumnAddresses::<T, Soa>::load_column(simd, scratch, column, slot);
                            ColumnAddresses::<T, Aos>::store_column(simd, rows, column, row, words);
                        } else if wanted.0 >> column & 1 == 1 {
                            let words = ColumnAddresses::<T, Aos>::load_column(simd, rows, column, row);
                            ColumnAddresses::<T, Soa>::store_column(simd, scratch, column, slot, words);
                        }
                    }
                }
            }
        }
    }
}

impl<T: Record + Pod, P: LanePass<T>> Job for ThroughScratch<'_, T, P> {
    type Output = P;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> P {
        let Direct { span, mut marks, mut pass, .. } = self.0;
        let mut buffer = MaybeUninit::<Scratch>::uninit();
        let mut scratch: Bases = [std::ptr::null_mut(); MAX_UNROLLED];
        let first_column = buffer.as_mut_ptr().cast::<[u32; SCRATCH_SLOTS]>();
        unrolled!(ColumnAddresses::<T, Soa>::ARRAYS, |column| scratch[column] =
            first_column.wrapping_add(column).cast());
        // SAFETY: as in `Direct`.
        let rows = unsafe { ColumnAddresses::<T, Aos>::bases(&span) };
        for base in (0..span.slots()).step_by(SCRATCH_SLOTS) {
            let mut rest = base..span.slots().min(base + SCRATCH_SLOTS);
            while let Some(run) = marks.next_run::<S>(rest.clone()) {
                rest.start = run.end;
                for row in run.clone().step_by(S::LANES) {
                    if row.is_multiple_of(group_slots::<S>()) {
                        Direct::<T, Aos, P>::prefetch::<S>(&rows, row);
                    }
                    // SAFETY: the run lies inside the span, and inside this stretch of the scratch's length.
                    unsafe { Self::copy::<S, false>(simd, P::READS.and(P::WRITES), &rows, row, &scratch, row - base) };
                }
                for first in groups_of::<S>(&run) {
                    Direct::<T, Soa, P>::step_group(simd, &mut pass, &scratch, &mut marks, base, first - base);
                }
                for row in run.step_by(S::LANES) {
                    // SAFETY: as above, and these columns came in.
                    unsafe { Self::copy::<S, true>(simd, P::WRITES, &rows, row, &scratch, row - base) };
                }
            }
        }
        pass
    }
}
