//! Times render passes with timestamp queries.

use std::time::Duration;

use super::Gpu;

const BYTES: usize = 2 * size_of::<u64>();

/// For one picture only. Metal may resolve a query before it is written, and a reused one would then give an earlier
/// picture's time.
pub(super) struct Stopwatch {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
}

impl Stopwatch {
    /// `None` on an adapter without timestamps.
    pub fn new(gpu: &Gpu) -> Option<Self> {
        let descriptor =
            wgpu::QuerySetDescriptor { label: Some("timestamps"), ty: wgpu::QueryType::Timestamp, count: 2 };
        gpu.has_timestamps().then(|| Self {
            queries: gpu.device.create_query_set(&descriptor),
            resolved: gpu.buffer("timestamps", BYTES, wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC),
        })
    }

    /// For a pass that begins the timed work, ends it, or does both.
    pub fn timestamps(&self, begins: bool, ends: bool) -> wgpu::RenderPassTimestampWrites<'_> {
        wgpu::RenderPassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: begins.then_some(0),
            end_of_pass_write_index: ends.then_some(1),
        }
    }

    /// Calls `report` from a later poll, once the GPU has run the encoder's work.
    pub fn read(
        self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        report: impl FnOnce(Option<Duration>) + Send + 'static,
    ) {
        let readback = gpu.buffer("timestamps", BYTES, wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST);
        encoder.resolve_query_set(&self.queries, 0..2, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(&self.resolved, 0, &readback, 0, BYTES as u64);
        let (mapped, tick_ns) = (readback.clone(), f64::from(gpu.queue.get_timestamp_period()));
        encoder.map_buffer_on_submit(&readback, wgpu::MapMode::Read, .., move |_| {
            let stamps = mapped.get_mapped_range(..).ok().map(|bytes| bytemuck::pod_read_unaligned::<[u64; 2]>(&bytes));
            report(stamps.and_then(|stamps| elapsed(stamps, tick_ns)));
        });
    }
}

/// `None` if a timestamp was not written, which leaves zero, or has Metal's error value, which is all ones.
fn elapsed([start, end]: [u64; 2], tick_ns: f64) -> Option<Duration> {
    let time = (0 < start && start < end && end < u64::MAX).then(|| (end - start) as f64 * tick_ns)?;
    Some(Duration::from_nanos(time as u64)).filter(|time| !time.is_zero())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_or_stale_timestamp_gives_no_time() {
        assert_eq!(elapsed([100, 350], 4.0), Some(Duration::from_micros(1)));
        for stamps in [[0, 0], [0, 350], [100, 0], [100, 100], [350, 100], [100, u64::MAX], [u64::MAX; 2]] {
            assert_eq!(elapsed(stamps, 4.0), None, "{stamps:?}");
        }
        assert_eq!(elapsed([100, 350], 0.0), None);
    }
}
