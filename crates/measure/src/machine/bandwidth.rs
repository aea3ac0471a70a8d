//! The speed at which this machine streams main memory: the limit that a pass is held against.

use std::hint::black_box;
use std::time::Duration;

use rayon::prelude::*;
use serde::Serialize;
use stridelab_memory::{Budget, Buffer, MemoryError, SweptBytes};
use stridelab_platform::{Instant, Pool};
use stridelab_simd::{Isa, Job, Simd};

use crate::Machine;

/// One core keeps more requests in flight over several streams than over one.
const STREAMS: usize = 4;
const TASK_WORDS: usize = 1 << 19;
const LINE_WORDS: usize = 16;
/// A gapped sweep takes turns to use and to skip this many lines, as `move` does in tiles of eight.
const GAP_LINES: usize = 3;

/// In bytes of distinct memory a second, so a line that is read and written back counts once.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Bandwidth {
    pub threads: usize,
    pub read_bytes_per_second: f64,
    pub update_bytes_per_second: f64,
    /// The same for a sweep that updates three lines and skips three.
    pub gapped_update_bytes_per_second: f64,
}

impl Bandwidth {
    /// `None` if the system has no memory or no threads to spare for it.
    pub fn measure(machine: &Machine, threads: usize, budget: &Budget) -> Option<Self> {
        let bytes = probe_bytes(machine.cache_flush_bytes(threads)).min(budget.limit_bytes() / 4);
        let mut probe = Streamer::untouched(bytes, budget).ok()?;
        Some(Pool::new(threads).ok()?.install(|| {
            // A page goes to the NUMA node of the thread that touches it first, as the particles' pages do.
            probe.words.par_chunks_mut(TASK_WORDS).for_each(|words| words.fill(1));
            probe.measure()
        }))
    }

    /// The time that main memory needs for a sweep.
    pub fn least_seconds(&self, SweptBytes { one_way, updated, skipped }: SweptBytes) -> f64 {
        let per_skipped_byte =
            (1.0 / self.gapped_update_bytes_per_second - 1.0 / self.update_bytes_per_second).max(0.0);
        one_way / self.read_bytes_per_second + updated / self.update_bytes_per_second + skipped * per_skipped_byte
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
    /// That time, over the time for as many bytes with no lines skipped between them.
    pub cost_of_gaps: f64,
}

impl Traffic {
    pub fn new(swept: SweptBytes, time_ms: f64, limit: &Bandwidth) -> Self {
        let (bytes, seconds) = (swept.one_way + swept.updated, time_ms / 1e3);
        let least_seconds = limit.least_seconds(swept);
        Self {
            touched_bytes: bytes as u64,
            gb_per_second: bytes / seconds / 1e9,
            share_of_limit: least_seconds / seconds,
            cost_of_gaps: if swept.skipped > 0.0 {
                least_seconds / limit.least_seconds(SweptBytes { skipped: 0.0, ..swept })
            } else {
                1.0
            },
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

    fn stream_with_gaps(&mut self) -> Duration {
        let (start, isa) = (Instant::now(), Isa::best());
        self.words[..self.len].par_chunks_mut(TASK_WORDS).for_each(|words| isa.run(GappedStream(words)));
        start.elapsed()
    }

    /// The best of a few rounds, since interference only ever slows one.
    fn measure(&mut self) -> Bandwidth {
        let rounds: [[Duration; 3]; 5] =
            std::array::from_fn(|_| [self.stream(false), self.stream(true), self.stream_with_gaps()]);
        let rate = |kind: usize| {
            rounds.iter().map(|round| self.bytes() as f64 / round[kind].as_secs_f64()).fold(0.0, f64::max)
        };
        Bandwidth {
            threads: rayon::current_num_threads(),
            read_bytes_per_second: rate(0),
            update_bytes_per_second: rate(1),
            gapped_update_bytes_per_second: rate(2) / 2.0,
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

struct GappedStream<'a>(&'a mut [u32]);

impl Job for GappedStream<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let (tiles, _) = self.0.as_chunks_mut::<LINE_WORDS>().0.as_chunks_mut::<{ 2 * GAP_LINES }>();
        let stream_tiles = tiles.len() / STREAMS;
        for step in 0..stream_tiles {
            for stream in 0..STREAMS {
                for line in &mut tiles[stream * stream_tiles + step][..GAP_LINES] {
                    stridelab_memory::prefetch(std::ptr::from_ref(line).wrapping_add(8 * 2 * GAP_LINES));
                    let next = simd.read(line) + simd.word(1);
                    simd.write(line, next);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::CpuCache;

    #[test]
    fn skipped_lines_are_charged_only_where_the_machine_pays_for_them() {
        let traffic = |gapped_update_bytes_per_second| {
            let limit = Bandwidth {
                threads: 1,
                read_bytes_per_second: 4e9,
                update_bytes_per_second: 2e9,
                gapped_update_bytes_per_second,
            };
            let found = Traffic::new(SweptBytes { one_way: 0.0, updated: 1e9, skipped: 1e9 }, 1000.0, &limit);
            [found.gb_per_second, found.share_of_limit, found.cost_of_gaps].map(|value| value as f32)
        };
        assert_eq!([traffic(1e9), traffic(2e9), traffic(3e9)], [[1.0, 1.0, 2.0], [1.0, 0.5, 1.0], [1.0, 0.5, 1.0]]);
    }

    #[test]
    fn the_probe_outgrows_all_twelve_caches_of_an_epyc() {
        let caches = vec![CpuCache { level: 3, bytes: 32 << 20, instances: 12, line_bytes: 64 }];
        let epyc = Machine { caches, ..Machine::probe() };
        assert_eq!([1, 4, 96].map(|threads| probe_bytes(epyc.cache_flush_bytes(threads)) >> 20), [256, 1024, 1536]);
    }
}
