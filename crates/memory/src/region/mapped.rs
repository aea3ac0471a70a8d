//! One range of addresses, committed from its start. The rest of the range faults when touched.

use std::ptr::NonNull;

use mmap_rs::{MmapFlags, MmapMut, MmapNone, MmapOptions, ReservedNone};

use super::{Budget, HUGE_PAGE_BYTES, Lease, MemoryError};

pub(super) struct Region {
    base: NonNull<u8>,
    reserved_bytes: usize,
    /// Kept apart, because merging mappings in `mmap-rs` leaks the reservation on Windows.
    committed: Vec<MmapMut>,
    uncommitted: ReservedNone,
    lease: Lease,
}

// SAFETY: `base` points into mappings that the region owns, and the region itself never reads through it.
unsafe impl Send for Region {}
// SAFETY: as above.
unsafe impl Sync for Region {}

fn refused(wanted_bytes: usize) -> impl Fn(mmap_rs::Error) -> MemoryError {
    move |error| MemoryError::Refused { wanted_bytes, reason: error.to_string() }
}

/// What a region of `bytes` takes once it is committed whole.
pub(super) fn whole_pages(bytes: usize) -> usize {
    bytes.next_multiple_of(MmapOptions::page_size())
}

impl Region {
    /// Reserves addresses for `bytes`, aligned to a huge page if they would fill one.
    pub fn reserve(bytes: usize, budget: &Budget) -> Result<Self, MemoryError> {
        let page = MmapOptions::page_size();
        // No system has this many addresses; the cap only keeps the sums below from overflowing.
        let reserved_bytes = bytes.clamp(1, isize::MAX as usize).next_multiple_of(page);
        let huge = reserved_bytes >= HUGE_PAGE_BYTES;
        let alignment = if huge { HUGE_PAGE_BYTES } else { page };
        // The slack leaves room to align, and at least one guard page at the end.
        let map = |flags| MmapOptions::new(reserved_bytes + alignment)?.with_flags(flags).reserve_none();
        let plain = || map(MmapFlags::empty());
        // A kernel built without huge pages rejects the advice.
        let mapped = if huge { map(MmapFlags::TRANSPARENT_HUGE_PAGES).or_else(|_| plain()) } else { plain() };
        let mut uncommitted = mapped.map_err(refused(bytes))?;
        // The rest of the slack goes back, since it would count against a limit on addresses.
        let gap_bytes = uncommitted.start().next_multiple_of(alignment) - uncommitted.start();
        if gap_bytes > 0 {
            uncommitted.split_to(gap_bytes).map_err(refused(bytes))?;
        }
        if uncommitted.size() > reserved_bytes + page {
            uncommitted.split_off(reserved_bytes + page).map_err(refused(bytes))?;
        }
        Ok(Self {
            base: NonNull::new(uncommitted.as_mut_ptr()).expect("a mapping is never at address zero"),
            reserved_bytes,
            committed: Vec::new(),
            uncommitted,
            lease: budget.lease(),
        })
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
        let before = self.committed_bytes();
        let after = bytes.min(self.reserved_bytes).next_multiple_of(MmapOptions::page_size());
        if after <= before {
            return Ok(());
        }
        self.lease.resize(after)?;
        let piece = self.uncommitted.split_to(after - before);
        // Commit, then unprotect: Windows cannot change the protection of pages that are only reserved.
        match piece.and_then(MmapNone::try_from).and_then(|piece| piece.make_mut().map_err(|(_, error)| error)) {
            Ok(piece) => {
                self.committed.push(piece);
                Ok(())
            }
            Err(error) => {
                // The failed piece has been unmapped, so the range now ends before it.
                self.reserved_bytes = before;
                self.lease.resize(before)?;
                Err(refused(after - before)(error))
            }
        }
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
