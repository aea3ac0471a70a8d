//! The speed at which this machine streams main memory: the limit that a pass is held against.

use std::hint::black_box;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde::Serialize;
use stridelab_memory::{Budget, Buffer, MemoryError};
use stridelab_sim::{SimError, SweptBytes};
use stridelab_simd::{Isa, Job, Simd};

use super::Machine;

/// One core keeps more requests in flight over several streams than over one.
const STREAMS: usize = 4;
const TASK_WORDS: usize = 1 << 19;

/// In bytes of distinct memory a second, so a line that is read and written back counts once.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Bandwidth {
    pub threads: usize,
    pub read_bytes_per_second: f64,
    pub update_bytes_per_second: f64,
}

/// A sweep's use of memory, against the machine's limit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Traffic {
    pub touched_bytes: u64,
    pub gb_per_second: f64,
    /// The time that main memory needs for these bytes, over the time taken. Above 1, caches supplied some.
    pub share_of_limit: f64,
}

impl Traffic {
    pub fn new(swept: SweptBytes, time_ms: f64, limit: &Bandwidth) -> Self {
        let (bytes, seconds) = (swept.one_way + swept.updated, time_ms / 1e3);
        let least_seconds = swept.one_way / limit.read_bytes_per_second + swept.updated / limit.update_bytes_per_second;
        Self {
            touched_bytes: bytes as u64,
            gb_per_second: bytes / seconds / 1e9,
            share_of_limit: least_seconds / seconds,
        }
    }
}

/// Memory to stream, on the current rayon pool.
pub struct Probe {
    words: Buffer<u32>,
    len: usize,
}

impl Probe {
    pub fn new(bytes: usize, budget: &Budget) -> Result<Self, MemoryError> {
        let len = (bytes / 4).next_multiple_of(TASK_WORDS);
        let mut words = Buffer::new(len, budget);
        words.scratch(len)?.fill(1);
        Ok(Self { words, len })
    }

    /// A probe several times the size of the last cache.
    pub fn beyond_the_caches(machine: &Machine, budget: &Budget) -> Result<Self, MemoryError> {
        Self::new((4 * machine.cache_flush_bytes()).min(1 << 30).min(budget.limit_bytes() / 4), budget)
    }

    /// A probe whose reading empties the caches.
    pub fn for_flushing(machine: &Machine, budget: &Budget) -> Result<Self, MemoryError> {
        Self::new(machine.cache_flush_bytes(), budget)
    }

    pub fn bytes(&self) -> usize {
        self.len * 4
    }

    pub fn stream(&mut self, write_back: bool) -> Duration {
        let (start, isa) = (Instant::now(), Isa::best());
        self.words[..self.len].par_chunks_mut(TASK_WORDS).for_each(|words| isa.run(Stream { words, write_back }));
        start.elapsed()
    }

    pub fn measure_on(&mut self, threads: usize) -> Result<Bandwidth, SimError> {
        Ok(rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(|| self.measure()))
    }

    /// The best of a few rounds, since interference only ever slows one.
    fn measure(&mut self) -> Bandwidth {
        let rounds: [[Duration; 2]; 5] = std::array::from_fn(|_| [self.stream(false), self.stream(true)]);
        let rate = |kind: usize| {
            rounds.iter().map(|round| self.bytes() as f64 / round[kind].as_secs_f64()).fold(0.0, f64::max)
        };
        Bandwidth {
            threads: rayon::current_num_threads(),
            read_bytes_per_second: rate(0),
            update_bytes_per_second: rate(1),
        }
    }
}

struct Stream<'a> {
    words: &'a mut [u32],
    write_back: bool,
}

impl Job for Stream<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        const LINE_WORDS: usize = 16;
        let (lines, _) = self.words.as_chunks_mut::<LINE_WORDS>();
        let mut sum = simd.word(1);
        let stream_lines = lines.len() / STREAMS;
        for step in 0..stream_lines {
            for stream in 0..STREAMS {
                // Each stream starts a few lines further on, and wraps, to keep them on different cache sets.
                let line = stream * stream_lines + ((step + 5 * stream) & (stream_lines - 1));
                stridelab_memory::prefetch(lines.as_ptr().wrapping_add(line + 16));
                sum = sum + simd.read(&lines[line]);
                if self.write_back {
                    simd.write(&mut lines[line], sum);
                }
            }
        }
        black_box(sum);
    }
}
