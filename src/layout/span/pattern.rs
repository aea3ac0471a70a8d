//! The access patterns, one for each [`Access`](crate::layout::Access).

use super::{Lane, Pattern};
use crate::layout::LANE_BYTES;
use crate::memory::{CACHE_LINE_BYTES, prefetch};
use crate::simd::Simd;

/// Every column is contiguous.
pub struct Columns;

impl Pattern for Columns {
    const PREFETCH_SLOTS: usize = 256;

    #[inline(always)]
    fn fits<const N: usize>(onward: &[Lane], slots: usize) -> bool {
        onward[..N].iter().all(|column| column.tile >= slots)
    }

    #[inline(always)]
    unsafe fn load<S: Simd, const N: usize>(simd: S, columns: &[Lane; N], slot: usize) -> [S::Words; N] {
        let mut values = [simd.word(0); N];
        for (value, column) in values.iter_mut().zip(columns) {
            // SAFETY: all of the view's slots are in one tile.
            *value = unsafe { simd.load(column.start.add(slot * LANE_BYTES)) };
        }
        values
    }

    #[inline(always)]
    unsafe fn store<S: Simd, const N: usize>(simd: S, columns: &[Lane; N], slot: usize, values: [S::Words; N]) {
        for (&value, column) in values.iter().zip(columns) {
            // SAFETY: all of the view's slots are in one tile.
            unsafe { simd.store(column.start.add(slot * LANE_BYTES), value) };
        }
    }

    #[inline(always)]
    fn prefetch<S: Simd, const N: usize>(columns: &[Lane; N], slot: usize) {
        for column in columns {
            prefetch(column.start.wrapping_add(slot * LANE_BYTES));
        }
    }
}

/// Tiles of `L` slots, column after column. A vector may span two tiles of eight.
pub struct Tiles<const L: usize>;

impl<const L: usize> Tiles<L> {
    #[inline(always)]
    fn locate(first: &Lane, column: usize, slot: usize) -> *mut u8 {
        first.start.wrapping_add(slot / L * first.tile_bytes + (column * L + slot % L) * LANE_BYTES)
    }
}

impl<const L: usize> Pattern for Tiles<L> {
    const PREFETCH_SLOTS: usize = 128;

    #[inline(always)]
    fn fits<const N: usize>(onward: &[Lane], _slots: usize) -> bool {
        const { assert!(L == 8 || L == 16) };
        adjacent(&onward[..N], L)
    }

    #[inline(always)]
    unsafe fn load<S: Simd, const N: usize>(simd: S, columns: &[Lane; N], slot: usize) -> [S::Words; N] {
        let mut values = [simd.word(0); N];
        for (column, value) in values.iter_mut().enumerate() {
            let from = Self::locate(&columns[0], column, slot);
            // SAFETY: an aligned vector lies inside one tile of 16, or in whole or one part of tiles of 8.
            *value = unsafe { if L == 8 { simd.load_eights(from, columns[0].tile_bytes) } else { simd.load(from) } };
        }
        values
    }

    #[inline(always)]
    unsafe fn store<S: Simd, const N: usize>(simd: S, columns: &[Lane; N], slot: usize, values: [S::Words; N]) {
        for (column, &value) in values.iter().enumerate() {
            let to = Self::locate(&columns[0], column, slot);
            // SAFETY: as in `load`.
            unsafe { if L == 8 { simd.store_eights(to, columns[0].tile_bytes, value) } else { simd.store(to, value) } }
        }
    }

    #[inline(always)]
    fn prefetch<S: Simd, const N: usize>(columns: &[Lane; N], slot: usize) {
        for tile in 0..S::LANES.div_ceil(L) {
            for line in 0..(N * L * LANE_BYTES).div_ceil(CACHE_LINE_BYTES) {
                prefetch(Self::locate(&columns[0], 0, slot + tile * L).wrapping_add(line * CACHE_LINE_BYTES));
            }
        }
    }
}

/// Whether the columns follow each other in tiles of `tile` slots.
#[inline(always)]
fn adjacent(columns: &[Lane], tile: usize) -> bool {
    columns.iter().enumerate().all(|(index, column)| {
        let follows = column.start == columns[0].start.wrapping_add(index * tile * LANE_BYTES);
        follows && column.tile == tile && column.tile_bytes == columns[0].tile_bytes
    })
}

/// Rows of many columns, loaded four columns at a time and transposed in registers.
///
/// A span of three also reads the column after it. A single column is picked out word by word, which is less work
/// than transposing its neighbours.
pub struct Rows;

impl Pattern for Rows {
    const PREFETCH_SLOTS: usize = 64;

    #[inline(always)]
    fn fits<const N: usize>(onward: &[Lane], _slots: usize) -> bool {
        onward.get(..if N == 3 { 4 } else { N }).is_some_and(|columns| adjacent(columns, 1))
    }

    #[inline(always)]
    unsafe fn load<S: Simd, const N: usize>(simd: S, columns: &[Lane; N], slot: usize) -> [S::Words; N] {
        let stride = columns[0].tile_bytes;
        let row = columns[0].start.wrapping_add(slot * stride);
        let mut values = [simd.word(0); N];
        if N < 3 {
            for (column, value) in values.iter_mut().enumerate() {
                // SAFETY: the columns are adjacent in each row.
                *value = unsafe { simd.load_strided(row.add(column * LANE_BYTES), stride) };
            }
            return values;
        }
        for quad in 0..N.div_ceil(4) {
            let first = (4 * quad).min(N.saturating_sub(4));
            // SAFETY: the last quad steps back to stay inside the span; for three columns `fits` checked a fourth.
            let loaded = unsafe { simd.load_quads(row.add(first * LANE_BYTES), stride) };
            values[4 * quad..N.min(first + 4)].copy_from_slice(&loaded[4 * quad - first..N.min(4)]);
        }
        values
    }

    #[inline(always)]
    unsafe fn store<S: Simd, const N: usize>(simd: S, columns: &[Lane; N], slot: usize, values: [S::Words; N]) {
        let stride = columns[0].tile_bytes;
        let row = columns[0].start.wrapping_add(slot * stride);
        if N < 4 || S::LANES == 1 {
            for (column, &value) in values.iter().enumerate() {
                // SAFETY: the columns are adjacent in each row.
                unsafe { simd.store_strided(row.add(column * LANE_BYTES), stride, value) };
            }
            return;
        }
        for quad in 0..N.div_ceil(4) {
            let first = (4 * quad).min(N - 4);
            let quad = [values[first], values[first + 1], values[first + 2], values[first + 3]];
            // SAFETY: the last quad steps back to stay inside the span.
            unsafe { simd.store_quads(row.add(first * LANE_BYTES), stride, quad) };
        }
    }

    #[inline(always)]
    fn prefetch<S: Simd, const N: usize>(columns: &[Lane; N], slot: usize) {
        for row in slot..slot + S::LANES.max(8) {
            prefetch(columns[0].start.wrapping_add(row * columns[0].tile_bytes));
        }
    }
}

/// An array per field. A span must be three-lane fields followed by single lanes.
pub struct Fields;

impl Pattern for Fields {
    const PREFETCH_SLOTS: usize = 128;

    #[inline(always)]
    fn fits<const N: usize>(onward: &[Lane], _slots: usize) -> bool {
        let packed = |field: &[Lane]| adjacent(field, 1) && field[0].tile_bytes == field.len() * LANE_BYTES;
        let (triples, singles) = onward[..N].split_at(N / 3 * 3);
        triples.chunks(3).all(packed) && singles.chunks(1).all(packed)
    }

    #[inline(always)]
    unsafe fn load<S: Simd, const N: usize>(simd: S, columns: &[Lane; N], slot: usize) -> [S::Words; N] {
        let mut values = [simd.word(0); N];
        for triple in 0..N / 3 {
            // SAFETY: the field is packed, three lanes a slot.
            let loaded = unsafe { simd.load_triples(columns[3 * triple].start.add(slot * 3 * LANE_BYTES)) };
            values[3 * triple..][..3].copy_from_slice(&loaded);
        }
        for single in N / 3 * 3..N {
            // SAFETY: the field is packed, one lane a slot.
            values[single] = unsafe { simd.load(columns[single].start.add(slot * LANE_BYTES)) };
        }
        values
    }

    #[inline(always)]
    unsafe fn store<S: Simd, const N: usize>(simd: S, columns: &[Lane; N], slot: usize, values: [S::Words; N]) {
        for triple in 0..N / 3 {
            let field = [values[3 * triple], values[3 * triple + 1], values[3 * triple + 2]];
            // SAFETY: the field is packed, three lanes a slot.
            unsafe { simd.store_triples(columns[3 * triple].start.add(slot * 3 * LANE_BYTES), field) };
        }
        for single in N / 3 * 3..N {
            // SAFETY: the field is packed, one lane a slot.
            unsafe { simd.store(columns[single].start.add(slot * LANE_BYTES), values[single]) };
        }
    }

    #[inline(always)]
    fn prefetch<S: Simd, const N: usize>(columns: &[Lane; N], slot: usize) {
        for triple in 0..N / 3 {
            for line in 0..(S::LANES.max(8) * 3 * LANE_BYTES).div_ceil(CACHE_LINE_BYTES) {
                prefetch(columns[3 * triple].start.wrapping_add(slot * 3 * LANE_BYTES + line * CACHE_LINE_BYTES));
            }
        }
        for single in &columns[N / 3 * 3..] {
            prefetch(single.start.wrapping_add(slot * LANE_BYTES));
        }
    }
}
