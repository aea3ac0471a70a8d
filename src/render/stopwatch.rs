//! Times a render pass with timestamp queries.

use std::time::Duration;

use super::Gpu;

const BYTES: usize = 2 * size_of::<u64>();

pub(super) struct Stopwatch {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
}

impl Stopwatch {
    /// `None` on an adapter without timestamps.
    pub fn new(gpu: &Gpu) -> Option<Self> {
        let descriptor =
            wgpu::QuerySetDescriptor { label: Some("timestamps"), ty: wgpu::QueryType::Timestamp, count: 2 };
        gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| Self {
            queries: gpu.device.create_query_set(&descriptor),
            resolved: gpu.buffer("timestamps", BYTES, wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC),
        })
    }

    pub fn around_pass(&self) -> wgpu::RenderPassTimestampWrites<'_> {
        wgpu::RenderPassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: Some(0),
            end_of_pass_write_index: Some(1),
        }
    }

    /// Calls `report` from a later poll, once the GPU has run the encoder's work.
    pub fn read(
        &self,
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
            let ticks = stamps.and_then(|[start, end]| end.checked_sub(start));
            report(ticks.map(|ticks| Duration::from_nanos((ticks as f64 * tick_ns) as u64)));
        });
    }
}
