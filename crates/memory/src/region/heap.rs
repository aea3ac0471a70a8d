//! A range that is allocated whole from the heap, and zeroed as it is committed. It has no guard page.

use std::alloc::{Layout, alloc, dealloc};
use std::ptr::NonNull;

/// Whether addresses can be reserved without taking memory.
pub const HAS_VIRTUAL_MEMORY: bool = false;

/// As on most systems, so that arrays fall on the same cache sets as they do there.
pub fn page_bytes() -> usize {
    4096
}

pub struct Range {
    base: NonNull<u8>,
    layout: Layout,
    committed_bytes: usize,
}

impl Range {
    /// Also returns its first address.
    pub fn reserve(bytes: usize) -> Result<(Self, NonNull<u8>), String> {
        let full = || "WebAssembly's heap has no such room".to_owned();
        let layout = Layout::from_size_align(bytes.max(1), page_bytes()).map_err(|_| full())?;
        // SAFETY: the size is not zero.
        let base = NonNull::new(unsafe { alloc(layout) }).ok_or_else(full)?;
        Ok((Self { base, layout, committed_bytes: 0 }, base))
    }

    /// Makes the next whole pages usable, as zeroes.
    pub fn commit_more(&mut self, bytes: usize) -> Result<(), String> {
        assert!(bytes <= self.layout.size() - self.committed_bytes);
        // SAFETY: these bytes are inside the allocation, and have not been handed out.
        unsafe { self.base.add(self.committed_bytes).write_bytes(0, bytes) };
        self.committed_bytes += bytes;
        Ok(())
    }
}

impl Drop for Range {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { dealloc(self.base.as_ptr(), self.layout) };
    }
}
