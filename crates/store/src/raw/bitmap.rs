//! A bit per slot, and the search for runs of set bits that lets a sweep skip holes whole.

use std::ops::Range;

use stridelab_memory::{Budget, Buffer, MemoryError};

pub struct Bitmap(Buffer<u64>);

impl Bitmap {
    pub fn new(expected_slots: usize, budget: &Budget) -> Self {
        Self(Buffer::new(expected_slots.div_ceil(64), budget))
    }

    pub fn grow(&mut self, slots: usize) -> Result<(), MemoryError> {
        self.0.grow(slots.div_ceil(64))
    }

    #[inline(always)]
    pub fn get(&self, slot: usize) -> bool {
        self.0[slot / 64] >> (slot % 64) & 1 == 1
    }

    #[inline(always)]
    pub fn set(&mut self, slot: usize, value: bool) {
        let word = &mut self.0[slot / 64];
        *word = *word & !(1 << (slot % 64)) | u64::from(value) << (slot % 64);
    }

    /// # Safety
    /// The bitmap must have grown to cover the slot.
    #[inline(always)]
    pub unsafe fn set_unchecked(&mut self, slot: usize, value: bool) {
        // SAFETY: as the caller promises.
        let word = unsafe { self.0.get_unchecked_mut(slot / 64) };
        *word = *word & !(1 << (slot % 64)) | u64::from(value) << (slot % 64);
    }

    pub fn fill(&mut self, slots: Range<usize>, value: bool) {
        let mut slot = slots.start;
        while slot < slots.end {
            let count = (64 - slot % 64).min(slots.end - slot);
            let mask = u64::MAX >> (64 - count) << (slot % 64);
            let word = &mut self.0[slot / 64];
            *word = if value { *word | mask } else { *word & !mask };
            slot += count;
        }
    }

    /// The words that cover the first `slots`.
    #[inline]
    pub fn words(&self, slots: usize) -> &[u64] {
        &self.0[..slots.div_ceil(64)]
    }

    pub fn words_mut(&mut self, slots: usize) -> &mut [u64] {
        &mut self.0[..slots.div_ceil(64)]
    }

    pub fn committed_bytes(&self) -> usize {
        self.0.committed_bytes()
    }
}

/// The positions of the set bits, ascending.
#[inline(always)]
pub fn set_bits(words: &[u64]) -> impl Iterator<Item = usize> + '_ {
    words.iter().enumerate().flat_map(|(index, &word)| {
        let without_lowest = |&word: &u64| Some(word & (word - 1)).filter(|&rest| rest != 0);
        let rests = std::iter::successors(Some(word).filter(|&word| word != 0), without_lowest);
        rests.map(move |rest| index * 64 + rest.trailing_zeros() as usize)
    })
}

/// The next run, from bit `from` on, of aligned groups of `group` bits (8 or 16) that each have a bit set.
#[inline(always)]
pub fn next_run(words: &[u64], from: usize, group: usize) -> Option<Range<usize>> {
    let lowest_bits = u64::MAX / ((1 << group) - 1);
    let highest_bits = lowest_bits << (group - 1);

    let mut index = from / 64;
    let mut word = words.get(index)? & u64::MAX << (from % 64);
    while word == 0 {
        index += 1;
        word = *words.get(index)?;
    }
    let start_bit = word.trailing_zeros() as usize & !(group - 1);
    let start = index * 64 + start_bit;

    word |= (1 << start_bit) - 1;
    loop {
        // Subtracting one borrows through an empty group; the lowest such mark is exact.
        let empty = word.wrapping_sub(lowest_bits) & !word & highest_bits;
        if empty != 0 {
            return Some(start..index * 64 + (empty.trailing_zeros() as usize & !(group - 1)));
        }
        index += 1;
        match words.get(index) {
            Some(&next) => word = next,
            None => return Some(start..index * 64),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_are_maximal_and_cover_exactly_the_groups_in_use() {
        let mut random = fastrand::Rng::with_seed(2);
        for round in 0..400 {
            let group = [8, 16][round % 2];
            let density = random.f64().powi(3);
            let bits: Vec<bool> = (0..256).map(|_| random.f64() < density).collect();
            let mut bitmap = Bitmap::new(256, &Budget::unlimited());
            bitmap.grow(256).unwrap();
            bitmap.fill(3..200, true);
            bits.iter().enumerate().for_each(|(slot, &bit)| bitmap.set(slot, bit));
            let words = bitmap.words(256);
            assert!(set_bits(words).eq((0..256).filter(|&slot| bits[slot])));

            let mut covered = vec![false; 256 / group];
            let mut from = 0;
            while let Some(run) = next_run(words, from, group) {
                assert!(from == 0 || run.start > from, "adjacent runs must be one run");
                covered[run.start / group..run.end / group].fill(true);
                from = run.end;
            }
            assert_eq!(covered, bits.chunks(group).map(|bits| bits.contains(&true)).collect::<Vec<_>>());
        }
    }
}
