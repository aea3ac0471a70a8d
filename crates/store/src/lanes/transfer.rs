//! Moves columns between memory and registers, in the best way for how the layout keeps them.

use stridelab_memory::{CACHE_LINE_BYTES, prefetch};
use stridelab_simd::{MAX_LANES, Simd};

use super::ColumnSet;
use crate::layout::fixed::{ColumnAddresses, MAX_UNROLLED};
use crate::raw::SlotTable;
use crate::typed::access::Bases;
use crate::{LANE_BYTES, Place, Record, StaticLayout};

/// How some consecutive columns lie.
#[derive(Clone, Copy)]
enum Access {
    /// Each is loaded by itself: whole if its lanes lie side by side, and otherwise word by word.
    Single,
    /// Side by side in rows. They are loaded four at a time and transposed in registers, since gathers would be a straw
    /// man. Three columns need a fourth after them.
    Rows,
    /// Arrays of three-column vectors, and then columns that are loaded singly.
    Triples,
}

/// The cache lines that a pass needs for a group of slots.
pub(super) struct Prefetches {
    count: usize,
    /// So many slots have [`LINES_IN_FLIGHT`] of these lines.
    least_slots_ahead: usize,
    /// A column of the line's array, and the line's distance from the start of the group.
    lines: [(usize, usize); MAX_UNROLLED],
}

/// A sweep that asks for fewer lines than this ahead of time waits for memory's latency, not for its bandwidth.
const LINES_IN_FLIGHT: usize = 80;

/// How far ahead a sweep asks for its lines. The fewer bytes a slot has in the array, the further.
const fn prefetch_slots(place: &Place) -> usize {
    match place.tile_bytes {
        _ if place.tile_shift > 0 => 128,
        LANE_BYTES => 256,
        ..=12 => 128,
        _ => 64,
    }
}

impl<T: Record, L: StaticLayout> ColumnAddresses<T, L> {
    const PLACES: &'static [Place] = {
        let places = Self::ADDRESSES.places.split_at(Self::COLUMNS).0;
        let mut column = 0;
        while column < places.len() && places[column].bytes == LANE_BYTES {
            column += 1;
        }
        assert!(column * LANE_BYTES == size_of::<T>(), "lanes need a record of at most 64 columns of four bytes");
        places
    };

    const fn are_in_a_row(first: usize, count: usize) -> bool {
        let mut column = first;
        while column + 1 < first + count && column + 1 < Self::PLACES.len() {
            if Self::PLACES[column].joined(&Self::PLACES[column + 1]).is_none() {
                return false;
            }
            column += 1;
        }
        first + count <= Self::PLACES.len()
    }

    const fn access(first: usize, count: usize) -> Access {
        assert!(first + count <= Self::PLACES.len(), "the record has no such column");
        if count >= 3 && Self::are_in_a_row(first, if count == 3 { 4 } else { count }) {
            return Access::Rows;
        }
        let mut triples = 0;
        while triples < count / 3
            && Self::are_in_a_row(first + 3 * triples, 3)
            && Self::PLACES[first + 3 * triples].tile_bytes == 3 * LANE_BYTES
        {
            triples += 1;
        }
        if triples > 0 && triples == count / 3 { Access::Triples } else { Access::Single }
    }

    #[inline(always)]
    fn locate(bases: &Bases, column: usize, slot: usize) -> *mut u8 {
        let place = &Self::PLACES[column];
        bases[place.array].wrapping_add(place.offset(slot))
    }

    /// # Safety
    /// `slot` must start an aligned vector of slots inside the arrays, which nothing else uses meanwhile.
    #[inline(always)]
    pub(super) unsafe fn load_column<S: Simd>(simd: S, bases: &Bases, column: usize, slot: usize) -> S::Words {
        let (from, stride) = (Self::locate(bases, column, slot), Self::PLACES[column].tile_bytes);
        // SAFETY: an aligned vector lies in one tile of 16, in one or two tiles of 8, or in consecutive rows.
        unsafe {
            match const { Self::TILE_SHIFT } {
                3 => simd.load_eights(from, stride),
                4 => simd.load(from),
                _ if const { L::LAYOUT.rule().lanes_side_by_side() > 0 } || stride == LANE_BYTES => simd.load(from),
                _ => simd.load_strided(from, stride),
            }
        }
    }

    /// # Safety
    /// As for [`Self::load_column`].
    #[inline(always)]
    pub(super) unsafe fn store_column<S: Simd>(simd: S, bases: &Bases, column: usize, slot: usize, words: S::Words) {
        let (to, stride) = (Self::locate(bases, column, slot), Self::PLACES[column].tile_bytes);
        // SAFETY: as in `load_column`.
        unsafe {
            match const { Self::TILE_SHIFT } {
                3 => simd.store_eights(to, stride, words),
                4 => simd.store(to, words),
                _ if const { L::LAYOUT.rule().lanes_side_by_side() > 0 } || stride == LANE_BYTES => {
                    simd.store(to, words)
                }
                _ => simd.store_strided(to, stride, words),
            }
        }
    }

    /// # Safety
    /// As for [`Self::load_column`], and the four columns from `first` on must lie in a row.
    #[inline(always)]
    pub(super) unsafe fn load_quad<S: Simd>(simd: S, bases: &Bases, first: usize, slot: usize) -> [S::Words; 4] {
        // SAFETY: as the caller promises.
        unsafe { simd.load_quads(Self::locate(bases, first, slot), Self::PLACES[first].tile_bytes) }
    }

    /// # Safety
    /// As for [`Self::load_quad`].
    #[inline(always)]
    pub(super) unsafe fn store_quad<S: Simd>(simd: S, bases: &Bases, first: usize, slot: usize, quad: [S::Words; 4]) {
        // SAFETY: as the caller promises.
        unsafe { simd.store_quads(Self::locate(bases, first, slot), Self::PLACES[first].tile_bytes, quad) }
    }

    /// # Safety
    /// As for [`Self::load_column`].
    #[inline(always)]
    pub(super) unsafe fn load_columns<S: Simd, const FIRST: usize, const N: usize>(
        simd: S,
        bases: &Bases,
        slot: usize,
    ) -> [S::Words; N] {
        let (mut values, mut loaded) = ([simd.word(0); N], 0);
        // SAFETY: `access` has checked how the columns lie. The last quad steps back to stay among them.
        unsafe {
            if const { S::LANES > 1 && matches!(Self::access(FIRST, N), Access::Rows) } {
                for quad in 0..N.div_ceil(4) {
                    let first = (4 * quad).min(N.saturating_sub(4));
                    let words = Self::load_quad(simd, bases, FIRST + first, slot);
                    values[4 * quad..N.min(first + 4)].copy_from_slice(&words[4 * quad - first..N.min(4)]);
                }
                return values;
            }
            if const { matches!(Self::access(FIRST, N), Access::Triples) } {
                for triple in 0..N / 3 {
                    let words = simd.load_triples(Self::locate(bases, FIRST + 3 * triple, slot));
                    values[3 * triple..][..3].copy_from_slice(&words);
                }
                loaded = N / 3 * 3;
            }
            for (column, value) in values.iter_mut().enumerate().skip(loaded) {
                *value = Self::load_column(simd, bases, FIRST + column, slot);
            }
        }
        values
    }

    /// # Safety
    /// As for [`Self::load_column`].
    #[inline(always)]
    pub(super) unsafe fn store_columns<S: Simd, const FIRST: usize, const N: usize>(
        simd: S,
        bases: &Bases,
        slot: usize,
        values: [S::Words; N],
    ) {
        let mut stored = 0;
        // SAFETY: as in `load_columns`.
        unsafe {
            if const { S::LANES > 1 && N >= 4 && matches!(Self::access(FIRST, N), Access::Rows) } {
                for quad in 0..N.div_ceil(4) {
                    let first = (4 * quad).min(N - 4);
                    let words = [values[first], values[first + 1], values[first + 2], values[first + 3]];
                    Self::store_quad(simd, bases, FIRST + first, slot, words);
                }
                return;
            }
            if const { matches!(Self::access(FIRST, N), Access::Triples) } {
                for triple in 0..N / 3 {
                    let words = [values[3 * triple], values[3 * triple + 1], values[3 * triple + 2]];
                    simd.store_triples(Self::locate(bases, FIRST + 3 * triple, slot), words);
                }
                stored = N / 3 * 3;
            }
            for (column, &value) in values.iter().enumerate().skip(stored) {
                Self::store_column(simd, bases, FIRST + column, slot, value);
            }
        }
    }

    /// The lines on which `group_slots` slots have these columns.
    pub(super) const fn prefetches(columns: ColumnSet, group_slots: usize) -> Prefetches {
        let (mut found, mut visit) = (Prefetches { count: 0, least_slots_ahead: 0, lines: [(0, 0); MAX_UNROLLED] }, 0);
        while visit < group_slots * Self::PLACES.len() {
            let (slot, column) = (visit / Self::PLACES.len(), visit % Self::PLACES.len());
            let (place, mut known) = (&Self::PLACES[column], 0);
            let line = place.offset(slot) / CACHE_LINE_BYTES * CACHE_LINE_BYTES;
            while known < found.count
                && !(Self::PLACES[found.lines[known].0].array == place.array && found.lines[known].1 == line)
            {
                known += 1;
            }
            if columns.covers(ColumnSet::of(column..column + 1)) && known == found.count {
                found.lines[known] = (column, line);
                found.count += 1;
            }
            visit += 1;
        }
        if let Some(slots) = (LINES_IN_FLIGHT * group_slots).checked_div(found.count) {
            found.least_slots_ahead = slots.next_multiple_of(MAX_LANES);
        }
        found
    }

    /// Asks for the lines of a later group, which may lie past the end.
    #[inline(always)]
    pub(super) fn prefetch_ahead(prefetches: &Prefetches, bases: &Bases, first_slot: usize) {
        for &(column, line) in &prefetches.lines[..prefetches.count] {
            let place = &Self::PLACES[column];
            let slot = first_slot + prefetch_slots(place).max(prefetches.least_slots_ahead);
            prefetch(bases[place.array].wrapping_add(place.distance(slot) + line));
        }
    }
}

/// Asks for the lines on which a slot has the `N` columns from `FIRST` on.
///
/// # Safety
/// The table must hold `T` at the addresses of `L`, and have memory for the slot.
#[inline(always)]
pub(super) unsafe fn prefetch_slot<T: Record, L: StaticLayout, const FIRST: usize, const N: usize>(
    _: L,
    table: &SlotTable,
    slot: usize,
) {
    // SAFETY: as the caller promises.
    let bases = unsafe { table.block_of(slot, ColumnAddresses::<T, L>::ARRAYS) };
    let step = const { if N > 1 && ColumnAddresses::<T, L>::are_in_a_row(FIRST, N) && N <= 16 { N - 1 } else { 1 } };
    for place in ColumnAddresses::<T, L>::PLACES[FIRST..FIRST + N].iter().step_by(step) {
        prefetch(bases[place.array].wrapping_add(place.offset(slot)));
    }
}
