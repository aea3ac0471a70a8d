//! Columns chosen at run time, reached a strip of slots at a time.
//!
//! A strip is several vectors long, so that choosing how to load is paid once for all of them. These views behave
//! as `Cell`s do: they may overlap, and stay on one thread.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Range;

use stridelab_memory::{CACHE_LINE_BYTES, prefetch};
use stridelab_simd::Simd;
use stridelab_store::bytes::ByteChunk;
use stridelab_store::{LANE_BYTES, Place};

pub const MAX_STRIP_VECTORS: usize = 32;
pub const MAX_STRIP_SLOTS: usize = 64;

pub const fn strip_vectors<S: Simd>() -> usize {
    if S::LANES == 1 { MAX_STRIP_VECTORS } else { MAX_STRIP_SLOTS / S::LANES }
}

/// A power of two.
pub const fn strip_slots<S: Simd>() -> usize {
    strip_vectors::<S>() * S::LANES
}

/// Within eight slots, or two vectors, every layout has one stride.
const fn group_vectors<S: Simd>() -> usize {
    if S::LANES == 1 { 8 } else { 2 }
}

/// The same value. With one lane, it keeps the compiler from making a vector of it and its neighbours.
#[inline(always)]
pub fn keep_scalar<S: Simd>(value: f64) -> f64 {
    // SAFETY: the reference is to a local that holds a value.
    if S::LANES == 1 { unsafe { std::ptr::read_volatile(&value) } } else { value }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Read,
    Update,
    Write,
}

/// The same `bytes` of each slot.
#[derive(Clone, Copy)]
pub struct Strided<'a, S> {
    start: *mut u8,
    place: Place,
    /// From a group's first vector to its second.
    step: usize,
    /// From a strip's first group to its second and to its third.
    group_steps: [usize; 2],
    strip_bytes: usize,
    /// Whether 16 bytes from the start of each slot's piece are inside its row.
    holds_a_quad: bool,
    strips: usize,
    borrow: PhantomData<(S, &'a Cell<u8>)>,
}

impl<'a, S: Simd> Strided<'a, S> {
    fn new(start: *mut u8, place: Place, slots: usize) -> Self {
        Self {
            start,
            place,
            step: place.distance(S::LANES),
            group_steps: [1, 2].map(|groups| place.distance(groups * group_vectors::<S>() * S::LANES)),
            strip_bytes: place.distance(strip_slots::<S>()),
            holds_a_quad: place.tile_bytes - place.start >= 4 * LANE_BYTES,
            strips: slots / strip_slots::<S>(),
            borrow: PhantomData,
        }
    }

    /// A view of each of these ranges of columns. Panics unless those of each range are adjacent.
    pub fn of_chunk(chunk: &'a mut ByteChunk, ranges: impl Iterator<Item = Range<usize>>) -> Vec<Self> {
        ranges
            .map(|columns| chunk.locate(columns))
            .map(|(start, place)| Self::new(start, place, chunk.slots()))
            .collect()
    }

    /// The same `bytes` of each of some plain records.
    pub fn of_rows(rows: &'a [Cell<u8>], row_bytes: usize, bytes: Range<usize>) -> Self {
        assert!(bytes.start <= bytes.end && bytes.end <= row_bytes);
        let start = rows.as_ptr().cast::<u8>().cast_mut().wrapping_add(bytes.start);
        Self::new(start, Place::in_rows(row_bytes, bytes), rows.len() / row_bytes)
    }

    pub fn words(&self) -> usize {
        self.place.bytes / LANE_BYTES
    }

    #[inline(always)]
    fn first_of(&self, strip: usize) -> *mut u8 {
        assert!(strip < self.strips);
        self.start.wrapping_add(strip * self.strip_bytes)
    }

    /// Asks for the lines of the next strip. A real loop is short enough for the CPU to run that far ahead by itself,
    /// and walks memory in the order that its prefetchers expect; one that takes a column at a time does neither.
    #[inline(always)]
    pub fn look_ahead(&self, strip: usize) {
        let next = self.start.wrapping_add((strip + 1) * self.strip_bytes);
        if self.strip_bytes > self.place.bytes * strip_slots::<S>() {
            let (mut offset, step) = (0, self.place.tile_bytes.max(CACHE_LINE_BYTES));
            while offset < self.strip_bytes {
                prefetch(next.wrapping_add(offset));
                offset += step;
            }
        }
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
        assert!(self.place.bytes == N * LANE_BYTES && N <= 4 && (N == 1 || self.place.tile_shift == 0));
        let (first, [group_step, pair_step], stride) = (self.first_of(strip), self.group_steps, self.place.tile_bytes);
        macro_rules! sweep {
            ($at:ident, $words:ident: $width:expr, $load:expr, $store:expr) => {
                for group in 0..strip_vectors::<S>() / group_vectors::<S>() {
                    let first = first.wrapping_add(group / 2 * pair_step + group % 2 * group_step);
                    for vector in 0..group_vectors::<S>() {
                        let $at = first.wrapping_add(vector * self.step);
                        let mut $words = [simd.word(0); $width];
                        if usage != Use::Write || $width > N {
                            // SAFETY: the strip is inside the view, and the caller's branch matches the view's shape.
                            unsafe { $load };
                        }
                        let columns = $words.first_chunk_mut().expect("each shape has at least N columns");
                        visit(group * group_vectors::<S>() + vector, columns);
                        if usage != Use::Read {
                            // SAFETY: as above; the view is exclusive, so bytes loaded beside it may be stored again.
                            unsafe { $store };
                        }
                    }
                }
            };
        }
        if S::LANES > 1 && N == 1 && (self.place.tile_shift >= 4 || self.place.tile_shift == 0 && stride == LANE_BYTES)
        {
            sweep!(at, words: 1, words[0] = simd.load(at), simd.store(at, words[0]));
        } else if S::LANES > 1 && N == 1 && self.place.tile_shift == 3 {
            sweep!(at, words: 1, words[0] = simd.load_eights(at, stride), simd.store_eights(at, stride, words[0]));
        } else if S::LANES > 1 && N == 3 && stride == 3 * LANE_BYTES {
            sweep!(at, words: 3, words = simd.load_triples(at), simd.store_triples(at, words));
        } else if S::LANES > 1 && N > 1 && self.holds_a_quad {
            sweep!(at, words: 4, words = simd.load_quads(at, stride), simd.store_quads(at, stride, words));
        } else {
            assert!(S::LANES == 1 || self.place.tile_shift == 0);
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

    /// Calls `visit` with the number and the value of each slot of a strip. A column only written comes as zeroes.
    #[inline(always)]
    pub fn each_double(&self, strip: usize, usage: Use, mut visit: impl FnMut(usize, &mut f64)) {
        assert!(self.place.bytes == size_of::<f64>());
        let first = self.first_of(strip);
        macro_rules! sweep {
            ($step:expr) => {
                for group in (0..strip_slots::<S>()).step_by(8) {
                    let first = first.wrapping_add(self.place.distance(group));
                    let at = |slot: usize| first.wrapping_add(slot * $step).cast::<f64>();
                    let mut values = [0.0; 8];
                    for slot in (0..8).filter(|_| usage != Use::Write) {
                        // SAFETY: the strip is inside the view, and within eight slots every layout has one stride.
                        values[slot] = unsafe { at(slot).read_unaligned() };
                    }
                    values.iter_mut().enumerate().for_each(|(slot, value)| visit(group + slot, value));
                    for slot in (0..8).filter(|_| usage != Use::Read) {
                        // SAFETY: as above, and the view is exclusive.
                        unsafe { at(slot).write_unaligned(values[slot]) };
                    }
                }
            };
        }
        match self.place.distance(1) {
            8 => sweep!(8),
            step => sweep!(step),
        }
    }

    /// Passes a strip's bytes through `change`, up to eight at a time. One lane takes a slot at a time; more lanes take
    /// all the slots that lie side by side.
    #[inline(always)]
    pub fn each_word(&self, strip: usize, usage: Use, mut change: impl FnMut(u64) -> u64) {
        let first = self.first_of(strip);
        let tile =
            if self.place.tile_bytes == self.place.bytes { strip_slots::<S>() } else { 1 << self.place.tile_shift };
        let together = if S::LANES == 1 { 1 } else { tile.min(strip_slots::<S>()) };
        let (step, [group_step, pair_step]) = (self.place.distance(together), self.group_steps);
        // One lane goes by groups, since a strip spans several tiles.
        let (groups, runs) =
            if S::LANES == 1 { (strip_slots::<S>() / 8, 8) } else { (1, strip_slots::<S>() / together) };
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
        macro_rules! each_run {
            ($at:ident => $body:expr) => {
                for group in 0..groups {
                    let first = first.wrapping_add(group / 2 * pair_step + group % 2 * group_step);
                    for run in 0..runs {
                        let $at = first.wrapping_add(run * step);
                        $body
                    }
                }
            };
        }
        match self.place.bytes * together {
            1 => each_run!(at => pass!(u8, at)),
            2 => each_run!(at => pass!(u16, at)),
            4 => each_run!(at => pass!(u32, at)),
            8 => each_run!(at => pass!(u64, at)),
            bytes => each_run!(at => {
                for word in 0..bytes / 8 {
                    pass!(u64, at.wrapping_add(8 * word));
                }
                if bytes & 4 != 0 {
                    pass!(u32, at.wrapping_add(bytes & !7));
                }
                for byte in bytes & !3..bytes {
                    pass!(u8, at.wrapping_add(byte));
                }
            }),
        }
    }
}
