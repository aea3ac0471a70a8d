//! Memory that may be written but not read, such as a mapped GPU buffer.

use std::marker::PhantomData;
use std::ptr::NonNull;

use bytemuck::Pod;

/// Like `&mut [T]` without the right to read.
pub struct WriteSlice<'a, T> {
    start: NonNull<T>,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: it stands for a `&mut [T]`, which may be sent.
unsafe impl<T: Send> Send for WriteSlice<'_, T> {}

impl<'a, T: Pod> From<&'a mut [T]> for WriteSlice<'a, T> {
    fn from(slice: &'a mut [T]) -> Self {
        Self { len: slice.len(), start: NonNull::from(slice).cast(), borrow: PhantomData }
    }
}

impl<T: Pod> WriteSlice<'_, T> {
    /// # Safety
    /// `len` elements from `start` must be writable from any thread, and used by nothing else, while the slice
    /// lives. They need not be aligned.
    pub unsafe fn from_raw(start: NonNull<T>, len: usize) -> Self {
        Self { start, len, borrow: PhantomData }
    }

    /// Cuts the slice into pieces of `len` elements; the last may be shorter.
    pub fn pieces(self, len: usize) -> impl Iterator<Item = Self> {
        (0..self.len).step_by(len).map(move |first| Self {
            // SAFETY: `first` is inside the slice. The pieces are disjoint, and the whole has been consumed.
            start: unsafe { self.start.add(first) },
            len: len.min(self.len - first),
            borrow: PhantomData,
        })
    }

    /// Writes `values` at `offset` without fetching the lines first, where the CPU can and alignment allows.
    ///
    /// Dropping the slice makes the writes visible to other threads.
    #[inline(always)]
    pub fn stream(&mut self, offset: usize, values: &[T]) {
        assert!(offset <= self.len && values.len() <= self.len - offset);
        let source: &[u8] = bytemuck::cast_slice(values);
        let target = self.start.as_ptr().wrapping_add(offset).cast::<u8>();
        #[cfg(target_arch = "x86_64")]
        if target.addr().is_multiple_of(16) && source.len().is_multiple_of(16) {
            use std::arch::x86_64::{_mm_loadu_si128, _mm_stream_si128};
            for (index, piece) in source.as_chunks::<16>().0.iter().enumerate() {
                // SAFETY: in bounds and aligned by the checks above; `drop` issues the fence these stores need.
                unsafe { _mm_stream_si128(target.add(16 * index).cast(), _mm_loadu_si128(piece.as_ptr().cast())) };
            }
            return;
        }
        // SAFETY: in bounds by the assertion, and nothing else refers to the target.
        unsafe { target.copy_from_nonoverlapping(source.as_ptr(), source.len()) };
    }
}

impl<T> Drop for WriteSlice<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: SSE is part of x86-64.
        unsafe {
            std::arch::x86_64::_mm_sfence();
        }
    }
}
