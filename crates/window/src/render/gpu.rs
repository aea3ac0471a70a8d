//! The device, its limits, and its errors, which wgpu would otherwise turn into panics.

use std::pin::pin;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Waker};

use stridelab_measure::Machine;
use stridelab_sim::settings::Renderer;
use stridelab_sim::{DrawRecord, SimError, Size};

use super::StagingPath;
use super::adapters::{PassedOver, note};
use super::unwind::catch_quietly;

/// How many pages of records the particle shader binds, beside one of indices.
pub(super) const PAGES: usize = 7;

#[derive(Clone)]
pub struct Gpu {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// A power of two, and at least 4,096.
    pub page_records: usize,
    pub staging: StagingPath,
    /// Whether pictures are blended in 32-bit floats, and not in 16.
    pub blends_full_floats: bool,
    /// The adapters that were tried before this one.
    pub passed_over: Vec<PassedOver>,
    failure: Arc<OnceLock<String>>,
    short_of_slots: Arc<AtomicUsize>,
}

pub(super) fn name_of(info: &wgpu::AdapterInfo) -> String {
    let is_software = info.device_type == wgpu::DeviceType::Cpu;
    // A browser may keep the name to itself.
    let name = if info.name.is_empty() { "an unnamed adapter" } else { &info.name };
    format!("{name} ({:?}{})", info.backend, if is_software { ", software" } else { "" })
}

impl Gpu {
    pub async fn on(adapter: wgpu::Adapter) -> Result<Self, String> {
        let limits = adapter.limits();
        let pulls_vertices = adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::VERTEX_STORAGE);
        if !pulls_vertices || limits.max_storage_buffers_per_shader_stage <= PAGES as u32 {
            return Err(format!("its vertex shaders cannot read {} storage buffers", PAGES + 1));
        }
        let page_bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(1 << 30);
        // A browser rounds timestamps, and does not say how coarsely.
        let is_browser = adapter.get_info().backend == wgpu::Backend::BrowserWebGpu;
        let timestamps = if is_browser { wgpu::Features::empty() } else { wgpu::Features::TIMESTAMP_QUERY };
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & (timestamps | wgpu::Features::FLOAT32_BLENDABLE),
            required_limits: limits,
            ..Default::default()
        };
        let (device, queue) = adapter.request_device(&descriptor).await.map_err(|error| error.to_string())?;

        let failure = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (failure.clone(), failure.clone());
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| _ = on_error.set(error.to_string())));
        device.set_device_lost_callback(move |_, message| _ = on_loss.set(format!("it was lost. {message}")));
        let page_records = 1 << (page_bytes as usize / size_of::<DrawRecord>()).ilog2();
        let staging = StagingPath::of(adapter.get_info().device_type, adapter.get_info().backend);
        Ok(Self {
            blends_full_floats: device.features().contains(wgpu::Features::FLOAT32_BLENDABLE),
            adapter,
            device,
            queue,
            page_records,
            staging,
            passed_over: Vec::new(),
            failure,
            short_of_slots: Arc::default(),
        })
    }

    /// The device's first error, if it has had one.
    pub fn check(&self) -> Result<(), SimError> {
        self.failure.get().map_or(Ok(()), |failure| Err(SimError::Device(failure.clone())))
    }

    /// Runs the callbacks of finished work, first waiting for all of it if `wait` is set.
    pub fn poll(&self, wait: bool) -> Result<(), SimError> {
        let kind = if wait { wgpu::PollType::wait_indefinitely() } else { wgpu::PollType::Poll };
        self.guard(|| self.device.poll(kind))?.map(drop).map_err(|error| SimError::Device(error.to_string()))
    }

    /// For the calls that panic on a lost device whatever handler is set: wgpu's `poll`, and egui's `update_buffers`.
    pub fn guard<T>(&self, call: impl FnOnce() -> T) -> Result<T, SimError> {
        let outcome = catch_quietly(call).map_err(SimError::Device);
        self.check().and(outcome)
    }

    pub fn check_size(&self, size: Size) -> Result<(), SimError> {
        let most = self.device.limits().max_texture_dimension_2d;
        if size.width.max(size.height) > most { Err(SimError::TooLargeToDraw(most)) } else { Ok(()) }
    }

    /// Says on standard error which adapters failed before this one.
    pub fn note_passed_over(&self) {
        note(&self.passed_over);
    }

    /// What `renderer=auto` stands for, with this adapter.
    pub fn auto_renderer(&self) -> Renderer {
        if self.is_software() { Renderer::Cpu } else { Renderer::Gpu }
    }

    pub fn is_software(&self) -> bool {
        self.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    }

    pub fn name(&self) -> String {
        name_of(&self.adapter.get_info())
    }

    /// This machine, drawing with this adapter.
    pub fn machine(&self) -> Machine {
        Machine { adapter: Some(self.name()), staging: Some(self.staging.to_string()), ..Machine::probe() }
    }

    pub fn has_timestamps(&self) -> bool {
        self.device.features().contains(wgpu::Features::TIMESTAMP_QUERY)
    }

    pub(super) fn buffer(&self, label: &str, bytes: usize, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let mapped_at_creation = usage.contains(wgpu::BufferUsages::MAP_WRITE);
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size: bytes as u64,
            usage,
            mapped_at_creation,
        })
    }

    /// Room for the records and the order of this many slots. Lack of memory is refused, and leaves the device sound.
    pub(super) fn pages(&self, slots: usize, usage: wgpu::BufferUsages) -> Result<Pages, SimError> {
        let of = |label: &str, element_bytes: usize| {
            let page = |first: usize| {
                let scope = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
                let buffer = self.buffer(label, self.page_records.min(slots - first) * element_bytes, usage);
                // A browser answers later. There, the first use of a failed buffer is an error of the device.
                match pin!(scope.pop()).poll(&mut Context::from_waker(Waker::noop())) {
                    Poll::Ready(Some(_)) => Err(SimError::GpuMemory(slots)),
                    _ => Ok(buffer),
                }
            };
            (0..slots).step_by(self.page_records).map(page).collect::<Result<_, _>>()
        };
        Ok(Pages { records: of("records", size_of::<DrawRecord>())?, order: of("order", size_of::<u32>())? })
    }

    /// Refuses a number of slots that the adapter could not draw, by taking their memory for a moment.
    pub fn admit(&self, slots: usize) -> Result<(), SimError> {
        if slots > PAGES * self.page_records {
            return Err(SimError::TooManyToDraw(PAGES * self.page_records));
        }
        let _staged = (self.staging != StagingPath::HandedOver).then(|| self.pages(slots, STAGED)).transpose()?;
        self.pages(slots, RESIDENT).map(drop)
    }

    /// Keeps a lack of memory on the thread that draws for the thread that simulates.
    pub(super) fn note_shortage(&self, slots: usize) {
        self.short_of_slots.store(slots, Relaxed);
    }

    pub(super) fn take_shortage(&self) -> Result<(), SimError> {
        match self.short_of_slots.swap(0, Relaxed) {
            0 => Ok(()),
            slots => Err(SimError::GpuMemory(slots)),
        }
    }
}

/// The usage of the pages that the CPU fills, and of those that the shaders read.
pub(super) const STAGED: wgpu::BufferUsages = wgpu::BufferUsages::MAP_WRITE.union(wgpu::BufferUsages::COPY_SRC);
pub(super) const RESIDENT: wgpu::BufferUsages = wgpu::BufferUsages::STORAGE.union(wgpu::BufferUsages::COPY_DST);

/// Buffers of [`Gpu::page_records`] elements each, but for the last.
pub(super) struct Pages {
    pub records: Vec<wgpu::Buffer>,
    pub order: Vec<wgpu::Buffer>,
}
