//! The speed at which this machine streams main memory: the limit that a pass is held against.

use std::hint::black_box;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde::Serialize;
use stridelab_memory::{Budget, Buffer, MemoryError, SweptBytes};
use stridelab_simd::{Isa, Job, Simd};

use crate::Machine;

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

impl Bandwidth {
    /// `None` if the system has no memory or no threads to spare for it.
    pub fn measure(machine: &Machine, threads: usize, budget: &Budget) -> Option<Self> {
        let bytes = probe_bytes(machine.cache_flush_bytes(threads)).min(budget.limit_bytes() / 4);
        let mut probe = Streamer::untouched(bytes, budget).ok()?;
        Some(rayon::ThreadPoolBuilder::new().num_threads(threads).build().ok()?.install(|| {
            // A page goes to the NUMA node of the thread that touches it first, as the particles' pages do.
            probe.words.par_chunks_mut(TASK_WORDS).for_each(|words| words.fill(1));
            probe.measure()
        }))
    }
}

/// Eight times the last caches, or past 1 GiB at least four times.
fn probe_bytes(flush_bytes: usize) -> usize {
    (4 * flush_bytes).min(1 << 30).max(2 * flush_bytes)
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
pub struct Streamer {
    words: Buffer<u32>,
    len: usize,
}

impl Streamer {
    fn untouched(bytes: usize, budget: &Budget) -> Result<Self, MemoryError> {
        let len = (bytes / 4).next_multiple_of(TASK_WORDS);
        let mut words = Buffer::new(len, budget);
        words.scratch(len)?;
        Ok(Self { words, len })
    }

    /// A probe whose reading, on this many threads, empties their caches.
    pub fn for_flushing(machine: &Machine, threads: usize, budget: &Budget) -> Result<Self, MemoryError> {
        let mut probe = Self::untouched(machine.cache_flush_bytes(threads), budget)?;
        probe.words.fill(1);
        Ok(probe)
    }

    pub fn bytes(&self) -> usize {
        self.len * 4
    }

    pub fn stream(&mut self, write_back: bool) -> Duration {
        let (start, isa) = (Instant::now(), Isa::best());
        self.words[..self.len].par_chunks_mut(TASK_WORDS).for_each(|words| isa.run(Stream { words, write_back }));
        start.elapsed()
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::CpuCache;

    #[test]
    fn the_probe_outgrows_all_twelve_caches_of_an_epyc() {
        let caches = vec![CpuCache { level: 3, bytes: 32 << 20, instances: 12, line_bytes: 64 }];
        let epyc = Machine { caches, ..Machine::probe() };
        assert_eq!([1, 4, 96].map(|threads| probe_bytes(epyc.cache_flush_bytes(threads)) >> 20), [256, 1024, 1536]);
    }
}
