//! What can stop a simulation from starting, switching or going on.

use stridelab_memory::{MemoryError, TooMany};
use stridelab_simd::UnsupportedKernel;

#[derive(Debug, thiserror::Error)]
pub enum SimError {
    #[error(transparent)]
    TooMany(#[from] TooMany),
    #[error("`particles` cannot scale a scene whose population is zero")]
    NothingToScale,
    #[error(
        "a fluid of radius {radius:.2e} m needs {needed} substeps a frame to bear its own weight here, and the most is \
         {most}; use fewer particles with a larger `radius`, shallower water or weaker forces"
    )]
    TooManySubsteps { needed: u64, most: u32, radius: f64 },
    #[error("a flock or a fluid may have at most {most} particles, and this one would reach {reached}")]
    TooManyInteracting { reached: u64, most: u64 },
    #[error("the clock has run out after 828 days; restart the scene")]
    ClockRanOut,
    #[error("the graphics adapter can draw at most {0} particles")]
    TooManyToDraw(usize),
    #[error("the graphics adapter makes pictures of at most {0} pixels a side")]
    TooLargeToDraw(u32),
    #[error("the graphics adapter has no memory left for {0} particles; use fewer, or `renderer=cpu`")]
    GpuMemory(usize),
    #[error("`renderer` is `gpu`, but no graphics adapter is open")]
    NoGpu,
    #[error("the graphics device failed: {0}")]
    Device(String),
    #[error("could not start the threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error(transparent)]
    Kernel(#[from] UnsupportedKernel),
    #[error(transparent)]
    Store(#[from] stridelab_store::Error),
    #[error(transparent)]
    Memory(#[from] MemoryError),
}
