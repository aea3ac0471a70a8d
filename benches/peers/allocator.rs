//! Gives the peers what our own buffers have: huge pages, and memory that is reused and not faulted in again.
//!
//! Several of the sorting crates allocate inside each call and offer no way to keep a buffer.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Mutex;

use mmap_rs::{MmapFlags, MmapOptions};

const HUGE_PAGE_BYTES: usize = 2 << 20;
const LEAST_BYTES: usize = 128 << 10;

/// For each power of two, the address of a free block, which holds the address of the next.
struct Recycler(Mutex<[usize; usize::BITS as usize]>);

#[global_allocator]
static RECYCLER: Recycler = Recycler(Mutex::new([0; usize::BITS as usize]));

fn class_of(layout: Layout) -> Option<usize> {
    (layout.size() >= LEAST_BYTES && layout.align() <= HUGE_PAGE_BYTES)
        .then(|| layout.size().next_power_of_two().ilog2() as usize)
}

fn map(bytes: usize) -> Option<usize> {
    let options = MmapOptions::new(bytes + HUGE_PAGE_BYTES).ok()?.with_flags(MmapFlags::TRANSPARENT_HUGE_PAGES);
    let mapping = std::mem::ManuallyDrop::new(options.map_mut().ok()?);
    Some(mapping.as_ptr().expose_provenance().next_multiple_of(HUGE_PAGE_BYTES))
}

// SAFETY: a block is at least as large and as aligned as its layout, and is on a free list only while unused.
unsafe impl GlobalAlloc for Recycler {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        let Some(class) = class_of(layout) else { return unsafe { System.alloc(layout) } };
        let mut free = self.0.lock().unwrap();
        let block = std::ptr::with_exposed_provenance_mut::<usize>(free[class]);
        if block.is_null() {
            return std::ptr::with_exposed_provenance_mut(map(1 << class).unwrap_or(0));
        }
        // SAFETY: `dealloc` wrote the link there.
        free[class] = unsafe { block.read() };
        block.cast()
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the same layout sent the block to `System`.
        let Some(class) = class_of(layout) else { return unsafe { System.dealloc(block, layout) } };
        let mut free = self.0.lock().unwrap();
        // SAFETY: the block is ours again, and large and aligned enough for a link.
        unsafe { block.cast::<usize>().write(free[class]) };
        free[class] = block.expose_provenance();
    }
}
