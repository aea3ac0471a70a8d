//! What can stop a simulation from starting, switching or going on.

use bytesize::ByteSize;

use crate::memory::MemoryError;
use crate::simd::UnsupportedKernel;

#[derive(Debug, thiserror::Error)]
pub enum SimError {
    #[error(
        "{count} {noun} need about {}, but the memory budget is {}; about {fitting} would fit",
        ByteSize(*.needed_bytes), ByteSize(*.limit_bytes)
    )]
    TooMany { count: u64, noun: &'static str, needed_bytes: u64, limit_bytes: u64, fitting: u64 },
    #[error("`particles` cannot scale a scene whose population is zero")]
    NothingToScale,
    #[error("the clock has run out after 828 days; restart the scene")]
    ClockRanOut,
    #[error("the graphics adapter can draw at most {0} particles")]
    TooManyToDraw(usize),
    #[error("the graphics device failed: {0}")]
    Device(String),
    #[error("could not start the threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error(transparent)]
    Kernel(#[from] UnsupportedKernel),
    #[error(transparent)]
    Store(#[from] crate::store::Error),
    #[error(transparent)]
    Memory(#[from] MemoryError),
}
