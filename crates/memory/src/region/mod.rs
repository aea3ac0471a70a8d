//! One range of addresses, committed from its start and charged to a budget.
//!
//! `mapped.rs` takes it from virtual memory. WebAssembly has none, so `heap.rs` gives the same `Range` there.

#[cfg_attr(target_family = "wasm", path = "heap.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "mapped.rs")]
mod range;

use std::ptr::NonNull;

pub use self::range::HAS_VIRTUAL_MEMORY;
use self::range::{Range, page_bytes};
use super::{Budget, Lease, MemoryError};

pub(super) struct Region {
    range: Range,
    base: NonNull<u8>,
    reserved_bytes: usize,
    lease: Lease,
}

// SAFETY: `base` points into a range that the region owns, and the region itself never reads through it.
unsafe impl Send for Region {}
// SAFETY: as above.
unsafe impl Sync for Region {}

/// What a region of `bytes` takes once it is committed whole.
pub(super) fn whole_pages(bytes: usize) -> usize {
    // No system has this many addresses to give; the cap only keeps sums from overflowing.
    bytes.min(isize::MAX as usize).next_multiple_of(page_bytes())
}

impl Region {
    /// Reserves addresses for `bytes`.
    pub fn reserve(bytes: usize, budget: &Budget) -> Result<Self, MemoryError> {
        let reserved_bytes = whole_pages(bytes.max(1));
        let (range, base) =
            Range::reserve(reserved_bytes).map_err(|reason| MemoryError::Refused { wanted_bytes: bytes, reason })?;
        Ok(Self { range, base, reserved_bytes, lease: budget.lease() })
    }

    /// Reserves and commits `bytes`.
    pub fn allocate(bytes: usize, budget: &Budget) -> Result<Self, MemoryError> {
        budget.lease().resize(bytes)?;
        let mut region = Self::reserve(bytes, budget)?;
        region.commit(bytes)?;
        Ok(region)
    }

    /// Makes the first `bytes` usable, or the whole reservation if that is smaller.
    pub fn commit(&mut self, bytes: usize) -> Result<(), MemoryError> {
        let (before, after) = (self.committed_bytes(), whole_pages(bytes.min(self.reserved_bytes)));
        if after <= before {
            return Ok(());
        }
        self.lease.resize(after)?;
        self.range.commit_more(after - before).or_else(|reason| {
            // The failed piece has been unmapped, so the range now ends before it.
            self.reserved_bytes = before;
            self.lease.resize(before)?;
            Err(MemoryError::Refused { wanted_bytes: after - before, reason })
        })
    }

    #[inline(always)]
    pub fn base(&self) -> NonNull<u8> {
        self.base
    }

    pub fn reserved_bytes(&self) -> usize {
        self.reserved_bytes
    }

    pub fn committed_bytes(&self) -> usize {
        self.lease.bytes()
    }
}
