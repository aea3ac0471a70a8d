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

    /// Lets `write` fill the slice from its start, without fetching the lines first where the CPU can.
    ///
    /// Such stores need a fence before anything else touches the memory. It is issued here, on return or unwinding,
    /// where no `mem::forget` can skip it.
    #[inline(always)]
    pub fn stream<R>(&mut self, write: impl FnOnce(Stream<T>) -> R) -> R {
        let _fence = FenceOnDrop;
        write(Stream { next: self.start, room: self.len, borrow: PhantomData })
    }
}

/// Appends to a [`WriteSlice`]. It stays on its thread and inside [`WriteSlice::stream`], and writes nothing twice.
pub struct Stream<'a, T> {
    next: NonNull<T>,
    room: usize,
    borrow: PhantomData<&'a mut [T]>,
}

impl<T: Pod> Stream<'_, T> {
    /// Panics past the end of the slice.
    #[inline(always)]
    pub fn push(&mut self, values: &[T]) {
        assert!(values.len() <= self.room);
        let (source, target) = (bytemuck::cast_slice::<T, u8>(values), self.next.as_ptr().cast::<u8>());
        // SAFETY: the values fit.
        (self.next, self.room) = (unsafe { self.next.add(values.len()) }, self.room - values.len());
        #[cfg(target_arch = "x86_64")]
        if target.addr().is_multiple_of(16) && source.len().is_multiple_of(16) {
            use std::arch::x86_64::{_mm_loadu_si128, _mm_stream_si128};
            for (index, piece) in source.as_chunks::<16>().0.iter().enumerate() {
                // SAFETY: in bounds and aligned by the checks above; `WriteSlice::stream` issues the fence.
                unsafe { _mm_stream_si128(target.add(16 * index).cast(), _mm_loadu_si128(piece.as_ptr().cast())) };
            }
            return;
        }
        // SAFETY: in bounds by the assertion, and nothing else refers to the target.
        unsafe { target.copy_from_nonoverlapping(source.as_ptr(), source.len()) };
    }
}

struct FenceOnDrop;

impl Drop for FenceOnDrop {
    #[inline(always)]
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: SSE is part of x86-64.
        unsafe {
            std::arch::x86_64::_mm_sfence();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_appends_at_any_alignment_and_stops_at_the_end() {
        let mut words = [0u32; 14];
        WriteSlice::from(&mut words[..13]).stream(|mut stream| {
            [&[1; 4][..], &[2; 1], &[3; 8]].into_iter().for_each(|values| stream.push(values));
            #[cfg(panic = "unwind")]
            assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| stream.push(&[4]))).is_err());
        });
        assert_eq!(words, [1, 1, 1, 1, 2, 3, 3, 3, 3, 3, 3, 3, 3, 0]);
    }
}
