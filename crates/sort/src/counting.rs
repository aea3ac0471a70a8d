//! One stable counting pass over all keys, on all threads.

use rayon::prelude::*;

use super::Pair;
use super::segments::Partition;

/// Pairs in consecutive parts, which can be read side by side.
pub(super) trait Source: Sync {
    fn parts(&self) -> usize;
    fn each(&self, part: usize, visit: impl FnMut(Pair));
}

impl Source for Partition<'_> {
    fn parts(&self) -> usize {
        Partition::parts(self)
    }

    #[inline(always)]
    fn each(&self, part: usize, mut visit: impl FnMut(Pair)) {
        for (first, keys) in self.segments(part) {
            keys.iter().enumerate().for_each(|(offset, &key)| visit(Pair::new(key, first + offset as u32)));
        }
    }
}

/// Pairs from an earlier pass, cut as the input was.
pub(super) struct Pairs<'a>(pub &'a [Pair], pub Partition<'a>);

impl Source for Pairs<'_> {
    fn parts(&self) -> usize {
        self.1.parts()
    }

    #[inline(always)]
    fn each(&self, part: usize, visit: impl FnMut(Pair)) {
        self.0[self.1.ranks(part)].iter().copied().for_each(visit);
    }
}

/// Calls `place(position, pair)` with each pair's position in the stable order of `digit(key)`, which is below
/// `digits`.
pub(super) fn pass(
    source: &impl Source,
    digits: usize,
    digit: impl Fn(u32) -> usize + Sync + Copy,
    counts: &mut Vec<u32>,
    place: impl Fn(usize, Pair) + Sync + Copy,
) {
    // Rows far enough apart that no two threads write to one cache line.
    let row = digits + 32;
    counts.clear();
    counts.resize(source.parts() * row, 0);
    counts.par_chunks_mut(row).enumerate().for_each(|(part, counts)| {
        source.each(part, move |pair| counts[digit(pair.key())] += 1);
    });
    let mut position = 0;
    for digit in 0..digits {
        for count in counts[digit..].iter_mut().step_by(row) {
            position += std::mem::replace(count, position);
        }
    }
    counts.par_chunks_mut(row).enumerate().for_each(|(part, positions)| {
        source.each(part, move |pair| {
            let position = &mut positions[digit(pair.key())];
            let taken = std::mem::replace(position, *position + 1);
            place(taken as usize, pair);
        });
    });
}
