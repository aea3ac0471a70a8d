//! The input after the split: window after window, and within each, bucket after bucket.

use std::ops::Range;

use bytemuck::Pod;
use stridelab_memory::{CACHE_LINE_BYTES, prefetch};
use stridelab_simd::MAX_LANES;

use crate::Pair;

/// In indices, gaps included.
pub const WINDOW: usize = 1 << 16;

/// Each window's starts are on a cache line of their own, which is asked for so many windows early.
const ROWS_AHEAD: usize = 8;

/// What is kept of a key and its index between the split and the finish.
pub trait WindowEntry: Pod + Send + Sync {
    /// Whether it has only the low 16 bits of each.
    const IS_SHORT: bool;

    fn new(key: u32, index: u32) -> Self;

    /// If it is short, only the low 16 bits are right.
    fn key(self) -> u32;

    /// `window_start` is the first index of the entry's window.
    fn index(self, window_start: u32) -> u32;
}

impl WindowEntry for u32 {
    const IS_SHORT: bool = true;

    #[inline(always)]
    fn new(key: u32, index: u32) -> Self {
        key << 16 | index & 0xffff
    }

    #[inline(always)]
    fn key(self) -> u32 {
        self >> 16
    }

    #[inline(always)]
    fn index(self, window_start: u32) -> u32 {
        window_start | self & 0xffff
    }
}

impl WindowEntry for Pair {
    const IS_SHORT: bool = false;

    #[inline(always)]
    fn new(key: u32, index: u32) -> Self {
        Pair::new(key, index)
    }

    #[inline(always)]
    fn key(self) -> u32 {
        Pair::key(self)
    }

    #[inline(always)]
    fn index(self, _window_start: u32) -> u32 {
        Pair::index(self)
    }
}

#[derive(Clone, Copy)]
pub struct Windows<'a, E> {
    pub entries: &'a [E],
    /// For each window, where each of its buckets starts in `entries`, and where the last ends.
    pub starts: &'a [u32],
    pub buckets: usize,
}

impl<'a, E: WindowEntry> Windows<'a, E> {
    /// Where each window has some buckets, with the window's first index.
    #[inline(always)]
    pub fn runs(self, buckets: &Range<usize>) -> impl Iterator<Item = (u32, Range<usize>)> {
        let rows = self.starts.chunks_exact(self.buckets + 1).enumerate();
        rows.map(|(window, row)| ((window * WINDOW) as u32, row[buckets.start] as usize..row[buckets.end] as usize))
    }

    /// Copies out the keys of some buckets, through `convert`, and their indices.
    #[inline(always)]
    pub fn load<K: Copy>(
        self,
        buckets: &Range<usize>,
        keys: &mut [K],
        indices: &mut [u32],
        convert: impl Fn(u32) -> K,
    ) {
        let mut loaded = 0;
        for (first, run) in self.runs(buckets) {
            let (entries, keys, indices) = (&self.entries[run.start..], &mut keys[loaded..], &mut indices[loaded..]);
            loaded += run.len();
            // Whole vectors where there is room: the next run overwrites what is too much.
            let vectors = run.len().div_ceil(MAX_LANES).min(entries.len().min(keys.len()) / MAX_LANES);
            let targets = keys.as_chunks_mut::<MAX_LANES>().0.iter_mut().zip(indices.as_chunks_mut::<MAX_LANES>().0);
            for (&entries, (keys, indices)) in entries.as_chunks::<MAX_LANES>().0[..vectors].iter().zip(targets) {
                for lane in 0..MAX_LANES {
                    keys[lane] = convert(entries[lane].key());
                }
                for lane in 0..MAX_LANES {
                    indices[lane] = entries[lane].index(first);
                }
                // Keeps the compiler from vectorising across vectors, which short runs never reach.
                std::hint::black_box(());
            }
            for place in vectors * MAX_LANES..run.len() {
                (keys[place], indices[place]) = (convert(entries[place].key()), entries[place].index(first));
            }
        }
    }
}

/// The entries of the bucket that comes next, which lie in runs too short for the hardware to foresee.
pub struct Upcoming<'a, E> {
    /// Without the windows that have been begun.
    windows: Windows<'a, E>,
    buckets: Range<usize>,
    run: Range<usize>,
}

impl<'a, E: WindowEntry> Upcoming<'a, E> {
    const LINE_ENTRIES: usize = CACHE_LINE_BYTES / size_of::<E>();

    pub fn new(windows: Windows<'a, E>, buckets: Range<usize>) -> Self {
        Self { windows, buckets, run: 0..0 }
    }

    /// Asks for the lines of the next 32 entries.
    #[inline(always)]
    pub fn prefetch_some(&mut self) {
        self.prefetch_two_lines();
        if !E::IS_SHORT {
            self.prefetch_two_lines();
        }
    }

    #[inline(always)]
    fn prefetch_two_lines(&mut self) {
        if self.run.is_empty() {
            let Some(row) = self.windows.starts.split_off(..self.windows.buckets + 1) else { return };
            prefetch(row.as_ptr().wrapping_add(ROWS_AHEAD * row.len() + self.buckets.end));
            let start = row[self.buckets.start] as usize;
            self.run = start - start % Self::LINE_ENTRIES..row[self.buckets.end] as usize;
        }
        let line = self.windows.entries.as_ptr().wrapping_add(self.run.start);
        prefetch(line);
        prefetch(line.wrapping_add(Self::LINE_ENTRIES));
        self.run.start += 2 * Self::LINE_ENTRIES;
    }
}
