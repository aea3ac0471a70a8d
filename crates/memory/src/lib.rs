//! Aligned, zeroed bytes from virtual memory, counted against a budget.
//!
//! Everything handed out here starts as zeroes.
#![allow(unsafe_code)]

mod blocks;
mod budget;
mod buffer;
mod need;
mod region;
mod write_slice;

pub use blocks::{Allocation, BlockPlan, Blocks};
pub use budget::{Budget, Lease, MemoryError};
pub use buffer::Buffer;
pub use need::TooMany;
pub use region::HAS_VIRTUAL_MEMORY;
pub use write_slice::{Stream, WriteSlice};

/// The unit in which caches fetch memory. `stridelab info` says if the system reports another.
pub const CACHE_LINE_BYTES: usize = if cfg!(all(target_vendor = "apple", target_arch = "aarch64")) { 128 } else { 64 };
/// The size and alignment at which the kernel can back memory with one huge page.
pub const HUGE_PAGE_BYTES: usize = 2 << 20;

/// The memory that a sweep touches: whole cache lines, each counted once.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SweptBytes {
    /// Only read, or only written.
    pub one_way: f64,
    /// Read, and written back.
    pub updated: f64,
    /// Not touched, but right beside lines that are: at most one line for each of those. A CPU may fetch them unasked.
    pub skipped: f64,
}

/// Asks for the cache line at `address`. Any address is allowed: nothing is read.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: the instruction is a hint: it never faults, and changes no register and no memory.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}
