//! The input of a sort: keys in segments with gaps between them, and its division among threads.

use std::ops::Range;

/// Fewer keys than this are not worth a thread.
const MIN_KEYS_PER_PART: usize = 1 << 15;
/// Indices are 32 bits.
pub const MAX_KEYS: usize = 4_100_000_000;

/// How many threads are worth using.
pub(super) fn parts_for(keys: usize, threads: usize) -> usize {
    (keys / MIN_KEYS_PER_PART).clamp(1, threads)
}

/// Segment *i* is the first `lens[i]` keys from `i * stride` on. A key's index is its position in `keys`.
///
/// The gaps let workers write their keys without first agreeing on where.
#[derive(Clone, Copy)]
pub struct Segments<'a> {
    keys: &'a [u32],
    stride: usize,
    lens: &'a [u32],
    len: usize,
}

impl<'a> Segments<'a> {
    pub fn new(keys: &'a [u32], stride: usize, lens: &'a [u32]) -> Self {
        assert!(keys.len() <= MAX_KEYS, "a sort takes at most {MAX_KEYS} keys");
        Self { keys, stride, lens, len: lens.iter().map(|&len| len as usize).sum() }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn key(&self, index: u32) -> u32 {
        self.keys[index as usize]
    }

    /// Each segment's first index and keys.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = (u32, &'a [u32])> {
        self.range(0..self.lens.len())
    }

    #[inline(always)]
    fn range(self, segments: Range<usize>) -> impl DoubleEndedIterator<Item = (u32, &'a [u32])> {
        segments.map(move |segment| {
            let first = segment * self.stride;
            (first as u32, &self.keys[first..][..self.lens[segment] as usize])
        })
    }

    /// No index reaches this.
    pub(super) fn index_end(&self) -> usize {
        self.lens.last().map_or(0, |&len| (self.lens.len() - 1) * self.stride + len as usize)
    }

    /// The same as [`Self::iter`], cut to some indices.
    #[inline(always)]
    pub(super) fn within(self, indices: Range<usize>) -> impl Iterator<Item = (u32, &'a [u32])> {
        let segments = indices.start / self.stride..indices.end.div_ceil(self.stride).min(self.lens.len());
        self.range(segments).map(move |(first, keys)| {
            let [start, end] = [indices.start, indices.end].map(|at| at.saturating_sub(first as usize).min(keys.len()));
            (first + start as u32, &keys[start..end])
        })
    }

    /// Divides the segments into runs of about equal numbers of keys, one for each thread that is worth using.
    pub(super) fn partition(self, cuts: &'a mut Vec<Cut>) -> Partition<'a> {
        let parts = parts_for(self.len, rayon::current_num_threads());
        cuts.clear();
        cuts.push(Cut { segment: 0, rank: 0 });
        let mut rank = 0;
        for (segment, &len) in self.lens.iter().enumerate() {
            if cuts.len() < parts && rank as u64 * parts as u64 >= self.len as u64 * cuts.len() as u64 {
                cuts.push(Cut { segment, rank });
            }
            rank += len as usize;
        }
        cuts.push(Cut { segment: self.lens.len(), rank });
        Partition { all: self, cuts }
    }
}

/// Where a part starts, and how many keys come before it.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    segment: usize,
    rank: usize,
}

/// Consecutive parts of the input, in order.
#[derive(Clone, Copy)]
pub(super) struct Partition<'a> {
    pub all: Segments<'a>,
    cuts: &'a [Cut],
}

impl<'a> Partition<'a> {
    pub fn parts(&self) -> usize {
        self.cuts.len() - 1
    }

    /// Which keys the part has, counting without the gaps.
    pub fn ranks(&self, part: usize) -> Range<usize> {
        self.cuts[part].rank..self.cuts[part + 1].rank
    }

    #[inline(always)]
    pub fn segments(&self, part: usize) -> impl DoubleEndedIterator<Item = (u32, &'a [u32])> + use<'a> {
        self.all.range(self.cuts[part].segment..self.cuts[part + 1].segment)
    }

    /// Sets element *i* of `out` from the *i*-th key and its index, on all threads.
    pub fn map_into<T: Send>(&self, out: &mut [T], map: impl Fn(u32, u32) -> T + Sync) {
        self.each_part(0..self.parts(), out, &|part, mut out| {
            for (first, keys) in self.segments(part) {
                let targets = out.split_off_mut(..keys.len()).expect("there is an element for each key");
                for (offset, (target, &key)) in targets.iter_mut().zip(keys).enumerate() {
                    *target = map(key, first + offset as u32);
                }
            }
        });
    }

    fn each_part<T: Send>(&self, parts: Range<usize>, out: &mut [T], work: &(impl Fn(usize, &mut [T]) + Sync)) {
        if parts.len() == 1 {
            return work(parts.start, out);
        }
        let middle = parts.start.midpoint(parts.end);
        let (left, right) = out.split_at_mut(self.cuts[middle].rank - self.cuts[parts.start].rank);
        rayon::join(
            || self.each_part(parts.start..middle, left, work),
            || self.each_part(middle..parts.end, right, work),
        );
    }
}
