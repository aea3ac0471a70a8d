//! Refusing a job that memory cannot hold, before any of it is allocated.

use std::fmt;

use bytesize::ByteSize;

use super::Budget;

/// Estimates are sums of `usize`, which overflow past this count of things of 256 bytes. With 32 bits that is 16M.
const LARGEST_ESTIMATED: u64 = (usize::MAX / 256) as u64;

/// A job was refused because its estimate is past the budget.
#[derive(Clone, Debug, thiserror::Error)]
pub struct TooMany {
    count: u64,
    noun: &'static str,
    needed_bytes: u64,
    limit_bytes: u64,
    /// A round count that the budget does hold, or zero.
    pub fitting: u64,
}

impl fmt::Display for TooMany {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { count, noun, fitting, .. } = self;
        let (needed, limit) = (ByteSize(self.needed_bytes), ByteSize(self.limit_bytes));
        write!(formatter, "{count} {noun} need about {needed}, but the memory budget is {limit}; ")?;
        match fitting {
            0 => write!(formatter, "not even one would fit beside what the job needs at any size"),
            _ => write!(formatter, "about {fitting} would fit"),
        }
    }
}

impl Budget {
    /// Refuses `count` of something if `bytes_for(count)` do not fit beside what other jobs hold.
    ///
    /// `bytes_for` must never be too low. `noun` names what is counted, in the plural.
    pub fn admit(&self, count: u64, noun: &'static str, bytes_for: impl Fn(u64) -> u64) -> Result<(), TooMany> {
        let (limit_bytes, others_bytes) = (self.limit_bytes() as u64, self.used_by_others_bytes() as u64);
        let bytes_for = |count: u64| match count > LARGEST_ESTIMATED {
            true => (bytes_for(LARGEST_ESTIMATED) as f64 * count as f64 / LARGEST_ESTIMATED as f64) as u64,
            false => bytes_for(count),
        };
        let fits = |count| bytes_for(count).saturating_add(others_bytes) <= limit_bytes;
        if fits(count) {
            return Ok(());
        }
        let (mut fitting, mut too_many) = (0, count);
        while too_many - fitting > 1 {
            let middle = fitting.midpoint(too_many);
            if fits(middle) { fitting = middle } else { too_many = middle }
        }
        // The margin allows for a default budget that is a little smaller at the next try. Memory comes in slabs,
        // so a smaller count can need more, and the rounded one is checked again.
        fitting = two_digits(fitting - fitting / 50);
        while fitting > 0 && !fits(fitting) {
            fitting = two_digits(fitting - 1);
        }
        Err(TooMany { count, noun, needed_bytes: bytes_for(count).saturating_add(others_bytes), limit_bytes, fitting })
    }
}

/// Rounds down to two significant digits.
fn two_digits(count: u64) -> u64 {
    let unit = 10u64.pow(count.max(10).ilog10() - 1);
    count / unit * unit
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_whose_bytes_need_more_than_32_bits_is_refused_with_its_size() {
        let refusal = Budget::new(1 << 30).admit(1 << 31, "records", |count| (count as usize * 64) as u64).unwrap_err();
        assert_eq!((refusal.needed_bytes, refusal.fitting), (1 << 37, 16_000_000));
    }
}
