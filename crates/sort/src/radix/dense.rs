//! Finishes a bucket with a counter for every key that it can hold.
//!
//! Millions of depths leave few floats between them unused, so this is what most buckets of a real frame take.

use stridelab_memory::{Budget, Buffer, MemoryError, prefetch};
use stridelab_simd::Simd;

use super::windows::{Upcoming, WindowEntry};
use crate::sample::bit_width;

/// Counters and positions are 16 bits, so that twice as many stay in the cache and none needs a bounds check.
const COUNTERS: usize = 1 << 16;
/// With more counters than this for each key, adding them up costs more than the network.
const MAX_COUNTERS_PER_KEY: usize = 48;
/// Consecutive keys have their counters in one column of a matrix, so that adding up needs no sum across lanes.
const COLUMNS: usize = 32;
const ROW_WORDS: usize = COLUMNS / 2;
/// So many indices fill a cache line.
const LINE_KEYS: usize = 16;

/// The counters of one bucket.
#[derive(Clone, Copy)]
pub struct Matrix {
    row_bits: u32,
}

impl Matrix {
    /// For `len` keys of at most `span`, if they are dense enough.
    pub fn suiting(len: usize, span: u32) -> Option<Self> {
        let matrix = Self { row_bits: bit_width(span).saturating_sub(COLUMNS.ilog2()) };
        (len < COUNTERS && (span as usize) < COUNTERS && matrix.len() <= MAX_COUNTERS_PER_KEY * len).then_some(matrix)
    }

    fn len(self) -> usize {
        COLUMNS << self.row_bits
    }

    #[inline(always)]
    pub fn counter_of(self, key: u32) -> u16 {
        ((key << COLUMNS.ilog2() | key >> self.row_bits) & (self.len() as u32 - 1)) as u16
    }
}

pub struct Dense {
    counters: Buffer<u16>,
}

impl Dense {
    pub const BYTES: usize = COUNTERS * size_of::<u16>();

    pub fn new(budget: &Budget) -> Self {
        Self { counters: Buffer::new(COUNTERS, budget) }
    }

    pub fn prepare(&mut self) -> Result<(), MemoryError> {
        self.counters.grow(COUNTERS)
    }

    /// `keys` are from [`Matrix::counter_of`]. Counting hides the wait for the lines of `order`, and placing hides that
    /// for the next bucket.
    #[inline(always)]
    pub fn sort<S: Simd, E: WindowEntry>(
        &mut self,
        simd: S,
        matrix: Matrix,
        keys: &[u16],
        indices: &[u32],
        order: &mut [u32],
        mut upcoming: Upcoming<E>,
    ) {
        let counters: &mut [u16; COUNTERS] = self.counters.first_chunk_mut().expect("it has been prepared");
        counters[..matrix.len()].fill(0);
        let (lines, rest) = keys.as_chunks::<LINE_KEYS>();
        for (line, keys) in lines.iter().enumerate() {
            prefetch(order.as_ptr().wrapping_add(line * LINE_KEYS));
            for &key in keys {
                counters[usize::from(key)] += 1;
            }
        }
        rest.iter().for_each(|&key| counters[usize::from(key)] += 1);
        add_up(simd, bytemuck::cast_slice_mut(&mut counters[..matrix.len()]));

        let (index_lines, index_rest) = indices[..keys.len()].as_chunks::<LINE_KEYS>();
        let mut place = |key: u16, index| {
            let position = &mut counters[usize::from(key)];
            order[usize::from(std::mem::replace(position, *position + 1))] = index;
        };
        for (keys, indices) in lines.iter().zip(index_lines) {
            upcoming.prefetch_some();
            for lane in 0..LINE_KEYS {
                place(keys[lane], indices[lane]);
            }
        }
        rest.iter().zip(index_rest).for_each(|(&key, &index)| place(key, index));
    }
}

/// Replaces each counter with the sum of those before it, column after column. No sum carries into the other half
/// of its word.
#[inline(always)]
fn add_up<S: Simd>(simd: S, rows: &mut [[u32; ROW_WORDS]]) {
    let mut starts = [0; ROW_WORDS];
    for first in (0..ROW_WORDS).step_by(S::LANES) {
        let mut sums = simd.word(0);
        for row in rows.iter() {
            sums = sums + simd.read(&row[first..]);
        }
        simd.write(&mut starts[first..], sums);
    }
    let mut before = 0;
    for sum in bytemuck::cast_slice_mut::<_, u16>(&mut starts) {
        before += std::mem::replace(sum, before);
    }
    let mut sums = [simd.word(0); ROW_WORDS];
    for vector in 0..ROW_WORDS / S::LANES {
        sums[vector] = simd.read(&starts[vector * S::LANES..]);
    }
    for row in rows {
        for vector in 0..ROW_WORDS / S::LANES {
            let counts = simd.read(&row[vector * S::LANES..]);
            simd.write(&mut row[vector * S::LANES..], sums[vector]);
            sums[vector] = sums[vector] + counts;
        }
    }
}
