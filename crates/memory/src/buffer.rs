//! A growable array of plain values, for side tables and per-frame scratch.

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, AtomicU64};

use bytemuck::Pod;

use super::region::{Region, whole_pages};
use super::{Budget, CACHE_LINE_BYTES, HUGE_PAGE_BYTES, MemoryError};

/// A short buffer grows in small steps, to commit little more than it needs. A long one grows by whole huge pages,
/// since the kernel can use one only if all of it is committed before its first touch.
fn step_bytes(bytes: usize) -> usize {
    if bytes >= HUGE_PAGE_BYTES { HUGE_PAGE_BYTES } else { 64 << 10 }
}

/// An array that starts on a cache line and grows without moving, up to the length it expects.
pub struct Buffer<T> {
    start: NonNull<T>,
    len: usize,
    expected_len: usize,
    region: Option<Region>,
    budget: Budget,
}

// SAFETY: the buffer owns its elements, as a `Vec` does.
unsafe impl<T: Send> Send for Buffer<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Buffer<T> {}

impl<T: Pod> Buffer<T> {
    /// An empty buffer. On first use it reserves addresses, but no memory, for `expected_len` elements.
    pub fn new(expected_len: usize, budget: &Budget) -> Self {
        const { assert!(align_of::<T>() <= CACHE_LINE_BYTES && size_of::<T>() > 0) };
        Self { start: NonNull::dangling(), len: 0, expected_len, region: None, budget: budget.clone() }
    }

    /// The most that a buffer takes from `budget` on its way to `len` elements.
    pub fn peak_bytes(len: usize, expected_len: usize, budget: &Budget) -> usize {
        let bytes = len.saturating_mul(size_of::<T>()).min(isize::MAX as usize);
        let committed_bytes = bytes.next_multiple_of(step_bytes(bytes));
        let reserved_bytes = whole_pages(expected_len.saturating_mul(size_of::<T>()));
        match len {
            0 => 0,
            // It holds the old copy while it moves to one half as large again.
            _ if len > expected_len => {
                (committed_bytes / 2).saturating_mul(if budget.counts_addresses() { 5 } else { 4 })
            }
            _ if budget.counts_addresses() => reserved_bytes,
            _ => committed_bytes.min(reserved_bytes),
        }
    }

    /// Lengthens the buffer to at least `len`, keeping its contents. New elements are zero.
    #[inline]
    pub fn grow(&mut self, len: usize) -> Result<(), MemoryError> {
        if len <= self.len { Ok(()) } else { self.extend(len) }
    }

    /// The first `len` elements, holding whatever earlier use left there, or zeroes.
    pub fn scratch(&mut self, len: usize) -> Result<&mut [T], MemoryError> {
        if len > self.len {
            let bytes = len.saturating_mul(size_of::<T>());
            if self.region.as_ref().is_some_and(|region| bytes > region.reserved_bytes()) {
                *self = Self::new(self.expected_len, &self.budget);
            }
            self.extend(len)?;
        }
        Ok(&mut self[..len])
    }

    #[cold]
    fn extend(&mut self, len: usize) -> Result<(), MemoryError> {
        let bytes_for = |len: usize| len.saturating_mul(size_of::<T>()).min(isize::MAX as usize);
        let commit_bytes = bytes_for(len).next_multiple_of(step_bytes(bytes_for(len)));
        let region = match &mut self.region {
            Some(region) if bytes_for(len) <= region.reserved_bytes() => {
                region.commit(commit_bytes)?;
                region
            }
            outgrown => {
                let room = if len <= self.expected_len { self.expected_len } else { len.saturating_add(len / 2) };
                let mut region = Region::reserve(bytes_for(room), &self.budget)?;
                region.commit(commit_bytes)?;
                // SAFETY: the new region has committed more than `self.len` elements, apart from the old one.
                unsafe { self.start.copy_to_nonoverlapping(region.base().cast(), self.len) };
                outgrown.insert(region)
            }
        };
        self.start = region.base().cast();
        self.len = region.committed_bytes() / size_of::<T>();
        Ok(())
    }

    pub fn committed_bytes(&self) -> usize {
        self.region.as_ref().map_or(0, Region::committed_bytes)
    }
}

macro_rules! as_atomic {
    ($plain:ty, $atomic:ty) => {
        impl Buffer<$plain> {
            /// Lets several workers write scattered elements at once.
            pub fn as_atomic(&mut self) -> &[$atomic] {
                const { assert!(align_of::<$atomic>() == align_of::<$plain>()) };
                // SAFETY: the types have one size and alignment, and `&mut self` excludes every other access.
                unsafe { std::slice::from_raw_parts(self.start.as_ptr().cast(), self.len) }
            }
        }
    };
}

as_atomic!(u32, AtomicU32);
as_atomic!(u64, AtomicU64);

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: `len` elements are committed and page-aligned, and any bytes are a valid `Pod`.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and `&mut self` makes the access exclusive.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grows_in_place_up_to_the_expected_length_and_keeps_its_contents_past_it() {
        let mut buffer = Buffer::<u64>::new(1 << 20, &Budget::unlimited());
        buffer.grow(10).unwrap();
        buffer[9] = 7;
        let address = buffer.as_ptr();
        buffer.grow(1 << 20).unwrap();
        assert_eq!(buffer.as_ptr(), address);
        buffer.grow(3 << 20).unwrap();
        assert_eq!((buffer[9], buffer[(3 << 20) - 1]), (7, 0));
    }

    #[test]
    fn a_refused_growth_leaves_the_buffer_usable() {
        let budget = Budget::new(1 << 20);
        let mut buffer = Buffer::<u8>::new(0, &budget);
        buffer.grow(100).unwrap();
        buffer[99] = 1;
        assert!(matches!(buffer.grow(2 << 20), Err(MemoryError::OverBudget { .. })));
        assert!(buffer.grow(usize::MAX).is_err());
        assert_eq!((buffer[99], budget.used_bytes()), (1, buffer.committed_bytes()));
    }
}
