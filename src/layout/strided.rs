//! Columns chosen at run time, reached a strip of slots at a time.
//!
//! A strip is several vectors long, so that choosing how to load is paid once for all of them. Like spans, these
//! views behave as `Cell`s do: they may overlap, and stay on one thread.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Range;

use super::table::copy_small;
use super::{Chunk, LANE_BYTES, Table};
use crate::simd::Simd;

pub const fn strip_vectors<S: Simd>() -> usize {
    if S::LANES == 1 { 8 } else { 4 }
}

/// A power of two, and at most 64.
pub const fn strip_slots<S: Simd>() -> usize {
    strip_vectors::<S>() * S::LANES
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Read,
    Update,
    Write,
}

/// The same `bytes` of each slot: slot *i* has them at `start + i / tile * tile_bytes + i % tile * bytes`.
#[derive(Clone, Copy)]
pub struct Strided<'a, S> {
    start: *mut u8,
    bytes: usize,
    tile_shift: u32,
    tile_bytes: usize,
    /// From a strip's first vector to its second and to its third.
    steps: [usize; 2],
    /// Whether 16 bytes from the start of each slot's piece are inside its row.
    holds_a_quad: bool,
    strips: usize,
    borrow: PhantomData<(S, &'a Cell<u8>)>,
}

impl Chunk<'_> {
    /// A view of each of these ranges of columns. Panics unless those of each range are adjacent.
    pub(crate) fn strided<S: Simd>(&mut self, ranges: impl Iterator<Item = Range<usize>>) -> Vec<Strided<'_, S>> {
        let mapping = self.mapping();
        let view = |columns| {
            let piece = mapping.joined(columns).expect("the columns are adjacent");
            let (start, room) = (self.table.locate(&piece, self.first_slot), piece.tile_bytes - piece.start);
            Strided::new(start, piece.bytes, mapping.tile_shift, piece.tile_bytes, room, self.slots())
        };
        ranges.map(view).collect()
    }
}

impl Table {
    /// Copies adjacent columns of a slot to their place in a plain record, or with `write` from it.
    #[inline(always)]
    pub(crate) fn exchange(&mut self, slot: usize, columns: Range<usize>, record: &[Cell<u8>], write: bool) {
        let piece = self.mapping().joined(columns).expect("the columns are adjacent");
        let (stored, plain) = (self.locate(&piece, slot), &record[piece.record_offset..][..piece.bytes]);
        let plain = plain.as_ptr().cast::<u8>().cast_mut();
        // SAFETY: both have the piece's bytes; the table is exclusive, and cells may be written.
        unsafe { if write { copy_small(plain, stored, piece.bytes) } else { copy_small(stored, plain, piece.bytes) } }
    }
}

impl<'a, S: Simd> Strided<'a, S> {
    fn new(start: *mut u8, bytes: usize, tile_shift: u32, tile_bytes: usize, room: usize, slots: usize) -> Self {
        let (holds_a_quad, strips) = (room >= 4 * LANE_BYTES, slots / strip_slots::<S>());
        let view =
            Self { start, bytes, tile_shift, tile_bytes, steps: [0; 2], holds_a_quad, strips, borrow: PhantomData };
        Self { steps: [view.offset(S::LANES), view.offset(2 * S::LANES)], ..view }
    }

    /// The same `bytes` of each of some plain records.
    pub fn of_rows(rows: &'a [Cell<u8>], row_bytes: usize, bytes: Range<usize>) -> Self {
        let first = &rows[..row_bytes][bytes.clone()];
        let start = rows.as_ptr().cast::<u8>().cast_mut().wrapping_add(bytes.start);
        Self::new(start, first.len(), 0, row_bytes, row_bytes - bytes.start, rows.len() / row_bytes)
    }

    pub fn words(&self) -> usize {
        self.bytes / LANE_BYTES
    }

    #[inline(always)]
    fn offset(&self, slot: usize) -> usize {
        (slot >> self.tile_shift) * self.tile_bytes + (slot & ((1 << self.tile_shift) - 1)) * self.bytes
    }

    #[inline(always)]
    fn first_of(&self, strip: usize) -> *mut u8 {
        assert!(strip < self.strips);
        self.start.wrapping_add(self.offset(strip * strip_slots::<S>()))
    }

    /// Calls `visit` with the number and the `N` columns of each vector. Columns only written come as zeroes.
    #[inline(always)]
    pub fn each_vector<const N: usize>(
        &self,
        simd: S,
        strip: usize,
        usage: Use,
        mut visit: impl FnMut(usize, &mut [S::Words; N]),
    ) {
        assert!(self.bytes == N * LANE_BYTES && N <= 4 && (N == 1 || self.tile_shift == 0));
        let (first, [step, pair_step], stride) = (self.first_of(strip), self.steps, self.tile_bytes);
        macro_rules! sweep {
            ($at:ident, $words:ident: $width:expr, $load:expr, $store:expr) => {
                for vector in 0..strip_vectors::<S>() {
                    let $at = first.wrapping_add(vector / 2 * pair_step + vector % 2 * step);
                    let mut $words = [simd.word(0); $width];
                    if usage != Use::Write || $width > N {
                        // SAFETY: the strip is inside the view, and the caller's branch matches the view's shape.
                        unsafe { $load };
                    }
                    visit(vector, $words.first_chunk_mut().expect("each shape has at least N columns"));
                    if usage != Use::Read {
                        // SAFETY: as above; the view is exclusive, so bytes loaded beside it may be stored again.
                        unsafe { $store };
                    }
                }
            };
        }
        if S::LANES > 1 && N == 1 && (self.tile_shift >= 4 || self.tile_shift == 0 && stride == LANE_BYTES) {
            sweep!(at, words: 1, words[0] = simd.load(at), simd.store(at, words[0]));
        } else if S::LANES > 1 && N == 1 && self.tile_shift == 3 {
            sweep!(at, words: 1, words[0] = simd.load_eights(at, stride), simd.store_eights(at, stride, words[0]));
        } else if S::LANES > 1 && N == 3 && stride == 3 * LANE_BYTES {
            sweep!(at, words: 3, words = simd.load_triples(at), simd.store_triples(at, words));
        } else if S::LANES > 1 && N > 1 && self.holds_a_quad {
            sweep!(at, words: 4, words = simd.load_quads(at, stride), simd.store_quads(at, stride, words));
        } else {
            assert!(S::LANES == 1 || self.tile_shift == 0);
            sweep!(
                at, words: N,
                for (column, word) in words.iter_mut().enumerate() {
                    *word = simd.load_strided(at.add(column * LANE_BYTES), stride);
                },
                for (column, &word) in words.iter().enumerate() {
                    simd.store_strided(at.add(column * LANE_BYTES), stride, word);
                }
            );
        }
    }

    /// Passes a strip's bytes through `change`, up to eight at a time. One lane takes a slot at a time; more lanes take
    /// all the slots that lie side by side.
    #[inline(always)]
    pub fn each_word(&self, strip: usize, usage: Use, mut change: impl FnMut(u64) -> u64) {
        let first = self.first_of(strip);
        let tile = if self.tile_bytes == self.bytes { strip_slots::<S>() } else { 1 << self.tile_shift };
        let together = if S::LANES == 1 { 1 } else { tile.min(strip_slots::<S>()) };
        let step = self.offset(together);
        macro_rules! pass {
            ($word:ty, $at:expr) => {{
                let at = $at.cast::<$word>();
                // SAFETY: the word is inside a run of the strip's bytes, which the view has to itself.
                unsafe {
                    let word = change(if usage == Use::Write { 0 } else { at.read_unaligned().into() });
                    if usage != Use::Read {
                        at.write_unaligned(word as $word);
                    }
                }
            }};
        }
        let runs = (0..strip_slots::<S>() / together).map(|run| first.wrapping_add(run * step));
        match self.bytes * together {
            1 => {
                for at in runs {
                    pass!(u8, at)
                }
            }
            2 => {
                for at in runs {
                    pass!(u16, at)
                }
            }
            4 => {
                for at in runs {
                    pass!(u32, at)
                }
            }
            8 => {
                for at in runs {
                    pass!(u64, at)
                }
            }
            bytes => {
                for at in runs {
                    for word in 0..bytes / 8 {
                        pass!(u64, at.wrapping_add(8 * word));
                    }
                    if bytes & 4 != 0 {
                        pass!(u32, at.wrapping_add(bytes & !7));
                    }
                    for byte in bytes & !3..bytes {
                        pass!(u8, at.wrapping_add(byte));
                    }
                }
            }
        }
    }
}
