//! Input that needs less than the full sort. The sample says what is worth checking, and all keys confirm it.

use rayon::prelude::*;
use stridelab_simd::{Isa, Job, Simd};

use crate::sample::Extent;
use crate::segments::Partition;
use crate::workspace::Workspace;

/// Up to this many distinct digits, one pass over main memory beats splitting first.
const MAX_DIGITS: u32 = 1 << 10;

/// Writes the order and returns true, if the keys ascend, strictly descend, or have a small range.
pub fn take(isa: Isa, input: Partition, space: &mut Workspace) -> bool {
    let (samples, order) = (&space.samples, &mut space.order[..input.all.len()]);
    let ascending = samples.is_sorted() && is_ordered(input, |a, b| a <= b);
    if ascending || samples.is_sorted_by(|a, b| a > b) && is_ordered(input, |a, b| a > b) {
        input.map_into(order, |_, index| index);
        if !ascending {
            order.reverse();
        }
        return true;
    }
    if isa.run(Survey(std::iter::once(&samples[..]))).span() >= MAX_DIGITS {
        return false;
    }
    let survey = |part| isa.run(Survey(input.segments(part).map(|(_, keys)| keys)));
    let extent = (0..input.parts()).into_par_iter().map(survey).reduce(|| Extent::EMPTY, Extent::join);
    let is_small = extent.span() < MAX_DIGITS;
    if is_small {
        space.count_into_order(input, extent.span() as usize + 1, move |key| extent.reduce(key) as usize);
    }
    is_small
}

fn is_ordered(input: Partition, in_order: impl Fn(u32, u32) -> bool + Sync) -> bool {
    let ends = input.all.iter().filter_map(|(_, keys)| Some((*keys.first()?, *keys.last()?)));
    // Without an early exit inside a segment, so that it vectorises.
    let within = |keys: &[u32]| keys.iter().zip(keys.iter().skip(1)).fold(true, |all, (&a, &b)| all & in_order(a, b));
    ends.is_sorted_by(|before, after| in_order(before.1, after.0))
        && (0..input.parts()).into_par_iter().all(|part| input.segments(part).all(|(_, keys)| within(keys)))
}

struct Survey<I>(I);

impl<'a, I: Iterator<Item = &'a [u32]>> Job for Survey<I> {
    type Output = Extent;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Extent {
        let mut extent = Extent::EMPTY;
        for keys in self.0 {
            extent = extent.join(Extent::of(simd, keys));
        }
        extent
    }
}
