//! A range of virtual memory. The part that is not committed faults when touched, and so does a page past its end.

use std::ptr::NonNull;

use mmap_rs::{MmapFlags, MmapMut, MmapNone, MmapOptions, ReservedNone};

use crate::HUGE_PAGE_BYTES;

/// Whether addresses can be reserved without taking memory.
pub const HAS_VIRTUAL_MEMORY: bool = true;

pub fn page_bytes() -> usize {
    MmapOptions::page_size()
}

pub struct Range {
    /// Kept apart, because merging mappings in `mmap-rs` leaks the reservation on Windows.
    committed: Vec<MmapMut>,
    uncommitted: ReservedNone,
}

impl Range {
    /// Of whole pages, aligned to a huge page if they would fill one. Also returns its first address.
    pub fn reserve(bytes: usize) -> Result<(Self, NonNull<u8>), String> {
        let mut uncommitted = reserve_aligned(bytes).map_err(|error| error.to_string())?;
        let base = NonNull::new(uncommitted.as_mut_ptr()).expect("a mapping is never at address zero");
        Ok((Self { committed: Vec::new(), uncommitted }, base))
    }

    /// Makes the next whole pages usable, as zeroes.
    pub fn commit_more(&mut self, bytes: usize) -> Result<(), String> {
        // Commit, then unprotect: Windows cannot change the protection of pages that are only reserved.
        let piece = self.uncommitted.split_to(bytes).and_then(MmapNone::try_from);
        let piece = piece.and_then(|piece| piece.make_mut().map_err(|(_, error)| error));
        piece.map(|piece| self.committed.push(piece)).map_err(|error| error.to_string())
    }
}

fn reserve_aligned(bytes: usize) -> Result<ReservedNone, mmap_rs::Error> {
    let (page, huge) = (page_bytes(), bytes >= HUGE_PAGE_BYTES);
    let alignment = if huge { HUGE_PAGE_BYTES } else { page };
    // The slack leaves room to align, and at least one guard page at the end.
    let map = |flags| MmapOptions::new(bytes + alignment)?.with_flags(flags).reserve_none();
    let plain = || map(MmapFlags::empty());
    // A kernel built without huge pages rejects the advice.
    let mut range = if huge { map(MmapFlags::TRANSPARENT_HUGE_PAGES).or_else(|_| plain()) } else { plain() }?;
    // The rest of the slack goes back, since it would count against a limit on addresses.
    let gap_bytes = range.start().next_multiple_of(alignment) - range.start();
    if gap_bytes > 0 {
        range.split_to(gap_bytes)?;
    }
    if range.size() > bytes + page {
        range.split_off(bytes + page)?;
    }
    Ok(range)
}
