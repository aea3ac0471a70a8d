//! Loading and storing lanes of consecutive columns, in the best way for each access pattern.
//!
//! A [`Span`] checks once, when it is made, that memory really has the shape its pattern assumes. After that a load
//! checks only the slot. Spans behave like `Cell`s: they may overlap, and stay on one thread.

use std::marker::PhantomData;
use std::ops::Range;

use super::chunk::Marks;
use super::{Chunk, LANE_BYTES};
use crate::simd::Simd;

/// One lane column: slot *i* is at `start + i / tile * tile_bytes + i % tile * 4`.
#[derive(Clone, Copy)]
pub struct Lane {
    start: *mut u8,
    tile: usize,
    tile_bytes: usize,
}

/// The first `C` columns of some slots, whose number is a multiple of 64.
#[derive(Clone, Copy)]
pub struct View<'a, const C: usize> {
    columns: [Lane; C],
    slots: usize,
    borrow: PhantomData<&'a mut [u32]>,
}

impl<'a> Chunk<'a> {
    /// Panics unless the first `C` columns are lanes.
    #[inline]
    pub(crate) fn view<const C: usize>(&mut self) -> (View<'_, C>, &mut Marks<'a>) {
        let mapping = self.mapping();
        let mut columns = [Lane { start: std::ptr::null_mut(), tile: 1 << mapping.tile_shift, tile_bytes: 0 }; C];
        for (column, piece) in columns.iter_mut().zip(&mapping.columns[..C]) {
            assert!(piece.bytes == LANE_BYTES, "only lanes can be viewed");
            (column.start, column.tile_bytes) = (self.table.locate(piece, self.first_slot), piece.tile_bytes);
        }
        (View { columns, slots: self.slots(), borrow: PhantomData }, &mut self.marks)
    }
}

impl<'a, const C: usize> View<'a, C> {
    /// Some of the slots, numbered from zero. Both ends must be multiples of 64.
    #[inline]
    pub fn part(mut self, slots: Range<usize>) -> Self {
        assert!(slots.start <= slots.end && slots.end <= self.slots && (slots.start | slots.end).is_multiple_of(64));
        for column in &mut self.columns {
            let (tile, lane) = (slots.start >> column.tile.trailing_zeros(), slots.start & (column.tile - 1));
            column.start = column.start.wrapping_add(tile * column.tile_bytes + lane * LANE_BYTES);
        }
        Self { slots: slots.len(), ..self }
    }

    /// `N` columns from `first` on. Panics if memory is not shaped as `P` needs.
    #[inline(always)]
    pub fn span<P: Pattern, const N: usize>(&self, first: usize) -> Span<'a, P, N> {
        let onward = &self.columns[first..];
        assert!(P::fits::<N>(onward, self.slots), "the layout does not suit the access pattern");
        let columns = *onward.first_chunk().expect("the span is inside the record");
        Span { columns, slots: self.slots, marker: PhantomData }
    }
}

/// A small SoA buffer of `C` columns that stays in the first-level cache.
#[repr(align(64))]
pub struct Scratch<const C: usize>([[u32; SCRATCH_SLOTS]; C]);

const SCRATCH_SLOTS: usize = 128;

impl<const C: usize> Scratch<C> {
    pub const SLOTS: usize = SCRATCH_SLOTS;

    #[inline(always)]
    pub fn new() -> Self {
        Self([[0; SCRATCH_SLOTS]; C])
    }

    #[inline(always)]
    pub fn view(&mut self) -> View<'_, C> {
        let lane = |column: &mut [u32; SCRATCH_SLOTS]| Lane {
            start: column.as_mut_ptr().cast(),
            tile: SCRATCH_SLOTS,
            tile_bytes: SCRATCH_SLOTS * LANE_BYTES,
        };
        View { columns: self.0.each_mut().map(lane), slots: SCRATCH_SLOTS, borrow: PhantomData }
    }
}

/// `N` consecutive columns, reached through the pattern `P`.
pub struct Span<'a, P, const N: usize> {
    columns: [Lane; N],
    slots: usize,
    marker: PhantomData<(P, &'a mut [u32])>,
}

impl<P: Pattern, const N: usize> Span<'_, P, N> {
    /// The first slot of the vector that holds `slot`.
    #[inline(always)]
    fn checked<S: Simd>(&self, slot: usize) -> usize {
        assert!(slot < self.slots);
        slot & !(S::LANES - 1)
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, slot: usize) -> [S::Words; N] {
        // SAFETY: the pattern fits, and the whole vector is inside because `slots` is a multiple of 64.
        unsafe { P::load(simd, &self.columns, self.checked::<S>(slot)) }
    }

    #[inline(always)]
    pub fn store<S: Simd>(&self, simd: S, slot: usize, values: [S::Words; N]) {
        // SAFETY: as in `load`; the view borrows its slots exclusively and hands out no reference to them.
        unsafe { P::store(simd, &self.columns, self.checked::<S>(slot), values) }
    }

    /// Asks for the lines of a later slot, which may lie past the end.
    #[inline(always)]
    pub fn prefetch<S: Simd>(&self, slot: usize) {
        P::prefetch::<S, N>(&self.columns, slot);
    }
}

/// A way to move lanes between memory and registers.
///
/// `load` and `store` need columns that [`Pattern::fits`] accepted, and an aligned vector of slots inside them.
pub trait Pattern {
    /// How far ahead a sweep asks for its lines.
    const PREFETCH_SLOTS: usize;

    /// Whether the pattern can reach the first `N` of these columns.
    fn fits<const N: usize>(onward: &[Lane], slots: usize) -> bool;
    unsafe fn load<S: Simd, const N: usize>(simd: S, columns: &[Lane; N], slot: usize) -> [S::Words; N];
    unsafe fn store<S: Simd, const N: usize>(simd: S, columns: &[Lane; N], slot: usize, values: [S::Words; N]);
    fn prefetch<S: Simd, const N: usize>(columns: &[Lane; N], slot: usize);
}

pub mod pattern;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{Isa, Job};

    /// Blocks lie side by side, so only this check keeps a sweep out of its neighbour's.
    #[test]
    #[should_panic(expected = "slot < self.slots")]
    fn a_planted_overrun_of_a_view_is_caught() {
        struct Overrun;
        impl Job for Overrun {
            type Output = ();

            fn run<S: Simd>(self, simd: S) {
                Scratch::<2>::new().view().span::<pattern::Columns, 1>(0).load(simd, SCRATCH_SLOTS);
            }
        }
        Isa::best().run(Overrun);
    }
}
