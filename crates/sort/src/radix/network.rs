//! Finishes a bucket of evenly spread keys with one scatter and a sorting network.
//!
//! The keys are spread by value over the columns of a matrix, a little over half full. What tells a key from the others
//! of its column is packed above its position in the bucket, which makes all of them distinct and the sort stable.
//! Batcher's network then runs down a whole vector of columns at once, with no branch and no shuffle.

use stridelab_memory::{Budget, Buffer, MemoryError, prefetch};
use stridelab_simd::{Floats, MAX_LANES, Simd, Words};

use super::windows::{Upcoming, WindowEntry};
use crate::sample::bit_width;

const ROWS: usize = 32;
/// With random keys, about one column in a thousand then overflows.
const KEYS_PER_COLUMN: usize = 18;
/// If more than one key in this many overflows, the keys are too uneven for the network.
const OVERFLOW_SHARE: usize = 16;
const BATCH_KEYS: usize = 128;

pub struct Network {
    space: Buffer<u32>,
}

/// An odd number of cache lines a row, so that a column does not lie on a single cache set.
fn columns_for(keys: usize) -> usize {
    (keys.div_ceil(KEYS_PER_COLUMN * MAX_LANES) | 1) * MAX_LANES
}

/// The matrix, its cursors, the sorted keys and the overflow.
fn words_for(keys: usize) -> usize {
    (ROWS + 1) * columns_for(keys) + keys + ROWS + keys / OVERFLOW_SHARE
}

impl Network {
    pub fn new(budget: &Budget) -> Self {
        Self { space: Buffer::new(3 * super::plan::CACHED_KEYS, budget) }
    }

    pub fn peak_bytes(max_keys: usize, budget: &Budget) -> usize {
        Buffer::<u32>::peak_bytes(words_for(max_keys), 3 * super::plan::CACHED_KEYS, budget)
    }

    pub fn prepare(&mut self, max_keys: usize) -> Result<(), MemoryError> {
        self.space.scratch(words_for(max_keys)).map(drop)
    }

    /// Orders keys of at most `span`, or returns false if they do not suit.
    #[inline(always)]
    pub fn sort<S: Simd, E: WindowEntry>(
        &mut self,
        simd: S,
        keys: &[u32],
        indices: &[u32],
        span: u32,
        order: &mut [u32],
        upcoming: &mut Upcoming<E>,
    ) -> Result<bool, MemoryError> {
        let len = keys.len();
        let position_bits = bit_width(len as u32 - 1);
        let (columns, space) = (columns_for(len), self.space.scratch(words_for(len))?);
        if bit_width(span / columns as u32) + 2 + position_bits > u32::BITS {
            return Ok(false);
        }
        let (matrix, space) = space.split_at_mut(ROWS * columns);
        let (cursors, space) = space.split_at_mut(columns);
        let (sorted, overflow) = space.split_at_mut(len + ROWS);

        let Some(overflowed) = spread(simd, keys, span, position_bits, matrix, cursors, overflow) else {
            return Ok(false);
        };
        finish(simd, matrix, cursors, sorted, order, upcoming);
        let position_of = |packed: u32| (packed & ((1 << position_bits) - 1)) as usize;
        merge(&mut sorted[..len], &mut overflow[..overflowed], |packed| {
            (keys[position_of(packed)], position_of(packed))
        });
        for (index, &packed) in order.iter_mut().zip(&*sorted) {
            *index = indices[position_of(packed)];
        }
        Ok(true)
    }
}

/// Appends each packed key to its column, or to `overflow`. Returns how many overflowed, unless too many did.
///
/// Afterwards a column's cursor is the place in the matrix at which its next key would go.
#[inline(always)]
fn spread<S: Simd>(
    simd: S,
    keys: &[u32],
    span: u32,
    position_bits: u32,
    matrix: &mut [u32],
    cursors: &mut [u32],
    overflow: &mut [u32],
) -> Option<usize> {
    let columns = cursors.len();
    matrix.fill(u32::MAX);
    cursors.iter_mut().zip(0..).for_each(|(cursor, column)| *cursor = column);
    // Rounding is monotonic, so a greater key never gets an earlier column.
    let width = span / columns as u32 + 1;
    let (scale, last_column) = (simd.float(2.0 / width as f32), simd.float((columns - 1) as f32));
    let (mut batch_columns, mut batch_packed, mut padded) = ([0; BATCH_KEYS], [0; BATCH_KEYS], [0; BATCH_KEYS]);
    let mut positions = simd.iota();
    let mut overflowed = 0;
    for batch in keys.chunks(BATCH_KEYS) {
        let whole = match batch.first_chunk::<BATCH_KEYS>() {
            Some(whole) => whole,
            None => {
                padded[..batch.len()].copy_from_slice(batch);
                &padded
            }
        };
        for first in (0..BATCH_KEYS).step_by(S::LANES) {
            let keys = simd.read(&whole[first..]);
            // Halved, since the conversion is signed. Rounding may move a key one column either way.
            let column = (keys.shr(1).to_floats() * scale).to_words_clamped(last_column);
            let within = keys - column * simd.word(width) + simd.word(width);
            simd.write(&mut batch_columns[first..], column);
            simd.write(&mut batch_packed[first..], within.shl(position_bits) | positions);
            positions = positions + simd.word(S::LANES as u32);
        }
        for (&column, &packed) in batch_columns.iter().zip(&batch_packed[..batch.len()]) {
            let cursor = &mut cursors[column as usize];
            if let Some(place) = matrix.get_mut(*cursor as usize) {
                *place = packed;
                *cursor += columns as u32;
            } else {
                *overflow.get_mut(overflowed)? = packed;
                overflowed += 1;
            }
        }
    }
    Some(overflowed)
}

/// Sorts every column, and writes the columns end to end. `sorted` needs [`ROWS`] words of slack. Meanwhile it asks for
/// the lines of `order` and of the next bucket.
#[inline(always)]
fn finish<S: Simd, E: WindowEntry>(
    simd: S,
    matrix: &[u32],
    cursors: &[u32],
    sorted: &mut [u32],
    order: &[u32],
    upcoming: &mut Upcoming<E>,
) {
    let columns = cursors.len();
    let per_column = simd.float(1.0 / columns as f32);
    let (mut transposed, mut heights) = ([0; ROWS * MAX_LANES], [0; MAX_LANES]);
    let mut written = 0;
    for first in (0..columns).step_by(S::LANES) {
        let mut rows = [simd.word(0); ROWS];
        for (row, words) in rows.iter_mut().enumerate() {
            *words = simd.read(&matrix[row * columns + first..]);
        }
        sort_rows::<S>(&mut rows);
        for (quad, &rows) in rows.as_chunks::<4>().0.iter().enumerate() {
            simd.write_quads(&mut transposed[4 * quad..], ROWS, rows);
        }
        let advanced = simd.read(&cursors[first..]) - simd.iota() - simd.word(first as u32);
        let rounded = advanced.to_floats() * per_column + simd.float(0.5);
        simd.write(&mut heights, rounded.to_words_clamped(simd.float(ROWS as f32)));
        // Each column is written whole, and the next one overwrites its padding.
        for (column, &height) in transposed.as_chunks::<ROWS>().0.iter().zip(&heights[..S::LANES]) {
            sorted[written..][..ROWS].copy_from_slice(column);
            written += height as usize;
            upcoming.prefetch_some();
            prefetch(order.as_ptr().wrapping_add(written));
        }
    }
}

/// Merges `overflow` into the front of `sorted`, whose last `overflow.len()` places are free.
#[inline(always)]
fn merge<K: Ord>(sorted: &mut [u32], overflow: &mut [u32], rank: impl Fn(u32) -> K) {
    overflow.sort_unstable_by_key(|&packed| rank(packed));
    let mut end = sorted.len() - overflow.len();
    for (smaller, &packed) in overflow.iter().enumerate().rev() {
        let place = sorted[..end].partition_point(|&other| rank(other) < rank(packed));
        sorted.copy_within(place..end, place + smaller + 1);
        sorted[place + smaller] = packed;
        end = place;
    }
}

/// Batcher's odd-even merge sort as a list of exchanges, depth first so that few rows are in use at a time.
struct Exchanges {
    pairs: [(usize, usize); 256],
    len: usize,
}

impl Exchanges {
    const ALL: Self = {
        let mut all = Self { pairs: [(0, 0); 256], len: 0 };
        all.sort(0, ROWS);
        all
    };

    const fn sort(&mut self, first: usize, len: usize) {
        if len > 1 {
            self.sort(first, len / 2);
            self.sort(first + len / 2, len / 2);
            self.merge(first, len, 1);
        }
    }

    /// Merges every `step`-th of `len` rows, whose halves are each sorted.
    const fn merge(&mut self, first: usize, len: usize, step: usize) {
        if 2 * step >= len {
            return self.push(first, first + step);
        }
        self.merge(first, len, 2 * step);
        self.merge(first + step, len, 2 * step);
        let mut row = first + step;
        while row + step < first + len {
            self.push(row, row + step);
            row += 2 * step;
        }
    }

    const fn push(&mut self, low: usize, high: usize) {
        self.pairs[self.len] = (low, high);
        self.len += 1;
    }
}

/// Unrolled by macro: only with constant row numbers can the rows stay in registers.
#[inline(always)]
fn sort_rows<S: Simd>(rows: &mut [S::Words; ROWS]) {
    macro_rules! exchanges {
        ($index:expr, []) => {
            if const { $index < Exchanges::ALL.len } {
                let (low, high) = const { Exchanges::ALL.pairs[$index] };
                (rows[low], rows[high]) = (rows[low].min(rows[high]), rows[low].max(rows[high]));
            }
        };
        ($first:expr, [$half:literal $($rest:literal)*]) => {
            exchanges!($first, [$($rest)*]);
            exchanges!($first + $half, [$($rest)*]);
        };
    }
    exchanges!(0, [128 64 32 16 8 4 2 1]);
}
