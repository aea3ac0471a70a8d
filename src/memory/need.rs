//! Refusing a job that memory cannot hold, before any of it is allocated.

use bytesize::ByteSize;

use super::Budget;

/// An estimate of a job's memory. A job that passes is still held to the budget as it grows.
#[derive(Clone, Copy, Debug)]
pub struct Need {
    pub count: u64,
    /// What is counted, in the plural.
    pub noun: &'static str,
    pub bytes_each: usize,
    /// What a smaller count would not save.
    pub other_bytes: usize,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "{} {} need about {}, but the memory budget is {}; about {} would fit",
    .need.count, .need.noun, ByteSize(.need.bytes()), ByteSize(*.limit_bytes as u64), .need.fitting(*.limit_bytes)
)]
pub struct TooMany {
    need: Need,
    limit_bytes: usize,
}

impl Need {
    pub fn plus(self, bytes_each: usize, other_bytes: usize) -> Self {
        Self { bytes_each: self.bytes_each + bytes_each, other_bytes: self.other_bytes + other_bytes, ..self }
    }

    pub fn check(self, budget: &Budget) -> Result<(), TooMany> {
        let limit_bytes = budget.limit_bytes();
        if self.bytes() <= limit_bytes as u64 { Ok(()) } else { Err(TooMany { need: self, limit_bytes }) }
    }

    pub fn bytes(&self) -> u64 {
        self.count.saturating_mul(self.bytes_each as u64).saturating_add(self.other_bytes as u64)
    }

    /// Allows for slabs and buffers that are committed ahead of need, and keeps two digits.
    fn fitting(&self, limit_bytes: usize) -> usize {
        let free_bytes = limit_bytes.saturating_sub(self.other_bytes);
        let fitting = (free_bytes - (free_bytes / 2).min(40 << 20)) / 10 * 9 / self.bytes_each;
        let unit = 10usize.pow(fitting.max(10).ilog10() - 1);
        fitting / unit * unit
    }
}
