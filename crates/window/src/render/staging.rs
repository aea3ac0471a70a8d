//! A ring of buffers that carry a frame's records and order to the renderer, by one of the [`StagingPath`]s.
//!
//! `Queue::write_buffer` would allocate and copy every frame. Here a buffer goes to the renderer when it is full,
//! and comes back mapped when the GPU has copied from it. If none is back, the frame is not drawn.
#![allow(unsafe_code)]

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use bytemuck::Pod;
use rayon::prelude::*;
use stridelab_memory::{Budget, Buffer, Lease, WriteSlice};
use stridelab_sim::cost::{Stage, Times};
use stridelab_sim::{Destination, DrawRecord, GroundLight, Picture, Request, SimError, Sink, Style};

use super::gpu::{PAGES, Pages, STAGED};
use super::{Gpu, StagingPath};

const ELEMENTS_PER_TASK: usize = 1 << 16;

/// One frame's room.
pub(super) struct Buffers {
    pub memory: Memory,
    pub slots: usize,
}

pub(super) enum Memory {
    /// In pages.
    Mapped {
        records: Vec<wgpu::Buffer>,
        order: Vec<wgpu::Buffer>,
        _lease: Lease,
    },
    Cpu {
        records: Buffer<DrawRecord>,
        order: Buffer<u32>,
    },
}

impl Memory {
    fn mapped_pages(&self) -> Vec<wgpu::Buffer> {
        match self {
            Self::Mapped { records, order, .. } => [&records[..], order].concat(),
            Self::Cpu { .. } => Vec::new(),
        }
    }
}

/// A filled and unmapped staging buffer. Dropping it, after any copy from it is submitted, sends it home.
pub struct Upload {
    buffers: Option<Buffers>,
    home: Sender<Buffers>,
    pub(super) slots: usize,
    pub(super) indices: usize,
    pub(super) style: Style,
    pub(super) ground_light: Option<GroundLight>,
    /// How many uploads came before it.
    pub serial: u64,
}

impl Upload {
    pub(super) fn buffers(&self) -> &Buffers {
        self.buffers.as_ref().expect("they are taken only when it is dropped")
    }
}

/// Sends the buffers home when the last of their mappings has finished.
struct ReturnToPoolOnDrop(Option<Buffers>, Sender<Buffers>);

impl Drop for ReturnToPoolOnDrop {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(|buffers| _ = self.1.send(buffers));
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        let all = self.buffers().memory.mapped_pages();
        let on_last_drop = Arc::new(ReturnToPoolOnDrop(self.buffers.take(), self.home.clone()));
        for buffer in all {
            let on_last_drop = on_last_drop.clone();
            // A mapping that failed shows when its range is asked for.
            buffer.map_async(wgpu::MapMode::Write, .., move |_| drop(on_last_drop));
        }
    }
}

pub struct Staging {
    gpu: Gpu,
    budget: Budget,
    /// How many more sets of buffers the ring may make.
    unmade: usize,
    made_any: bool,
    home: Sender<Buffers>,
    returned: Receiver<Buffers>,
    uploads: Sender<Upload>,
    /// The views come first, so that they are dropped before their buffers.
    views: Vec<wgpu::BufferViewMut>,
    filling: Option<(Buffers, usize)>,
    pub limit: usize,
    /// How many uploads have been sent.
    pub submitted: u64,
}

impl Staging {
    /// Of one set of buffers, which is enough to draw, with its eighth to spare.
    pub const BYTES_PER_SLOT: u64 = (9 * (size_of::<DrawRecord>() + size_of::<u32>()) as u64).div_ceil(8);

    pub fn new(gpu: &Gpu, ring_len: usize, budget: &Budget) -> (Self, Receiver<Upload>) {
        let ((home, returned), (uploads, filled)) = (channel(), channel());
        let (gpu, budget, views) = (gpu.clone(), budget.clone(), Vec::new());
        let (unmade, limit) = (ring_len, usize::MAX);
        (
            Self {
                gpu,
                budget,
                unmade,
                made_any: false,
                home,
                returned,
                uploads,
                views,
                filling: None,
                limit,
                submitted: 0,
            },
            filled,
        )
    }

    /// Whether the next frame can be drawn.
    pub fn has_room(&mut self) -> bool {
        self.filling = self.filling.take().or_else(|| Some((self.returned.try_recv().ok()?, 0)));
        self.filling.is_some() || self.unmade > 0
    }

    /// Buffers with room for `slots`, if the ring has or can make any.
    fn take(&mut self, slots: usize) -> Result<Option<Buffers>, SimError> {
        self.gpu.take_shortage()?;
        let max_slots = PAGES * self.gpu.page_records;
        if slots > max_slots {
            return Err(SimError::TooManyToDraw(max_slots));
        }
        let roomy_slots = (slots + slots / 8 + 1).next_multiple_of(4096).min(max_slots);
        let abandoned = self.filling.take().map(|(buffers, _)| buffers);
        match abandoned.or_else(|| self.returned.try_recv().ok()) {
            Some(buffers) if (slots..=4 * roomy_slots).contains(&buffers.slots) => return Ok(Some(buffers)),
            Some(_outgrown) => (self.unmade, self.made_any) = (self.unmade + 1, false),
            None if self.unmade == 0 => return Ok(None),
            None => {}
        }
        let memory = match self.allocate(roomy_slots) {
            // A shorter ring only draws less often.
            Err(_) if self.made_any => return Ok(None),
            memory => memory?,
        };
        (self.unmade, self.made_any) = (self.unmade - 1, true);
        self.gpu.check()?;
        Ok(Some(Buffers { memory, slots: roomy_slots }))
    }

    fn allocate(&self, slots: usize) -> Result<Memory, SimError> {
        if self.gpu.staging == StagingPath::HandedOver {
            let (mut records, mut order) = (Buffer::new(slots, &self.budget), Buffer::new(slots, &self.budget));
            // The first touch of a page is not to be charged to `extract`.
            records.scratch(slots)?.fill(DrawRecord([0; 4]));
            order.grow(slots)?;
            return Ok(Memory::Cpu { records, order });
        }
        let mut lease = self.budget.lease();
        lease.resize(slots * (size_of::<DrawRecord>() + size_of::<u32>()))?;
        let Pages { records, order } = self.gpu.pages(slots, STAGED)?;
        Ok(Memory::Mapped { records, order, _lease: lease })
    }
}

/// Views of the first `len` elements of paged buffers.
fn views_of<T>(pages: &[wgpu::Buffer], page_len: usize, len: usize) -> Result<Vec<wgpu::BufferViewMut>, SimError> {
    let views = pages
        .iter()
        .zip((0..len).step_by(page_len))
        .map(|(page, first)| page.get_mapped_range_mut(..(page_len.min(len - first) * size_of::<T>()) as u64));
    views.collect::<Result<_, _>>().map_err(|error| SimError::Device(error.to_string()))
}

fn writable<T: Pod>(view: &mut wgpu::BufferViewMut) -> WriteSlice<'_, T> {
    let len = view.len() / size_of::<T>();
    // SAFETY: the view is the only access to its range, which is ordinary mapped memory, and the result borrows it.
    unsafe { WriteSlice::from_raw(view.slice(..).as_raw_element_ptr().cast(), len) }
}

/// Copies `values` into mapped pages, on all threads.
fn fill<T: Pod + Send + Sync>(pages: &[wgpu::Buffer], page_len: usize, values: &[T]) -> Result<(), SimError> {
    let (mut views, piece_len) = (views_of::<T>(pages, page_len, values.len())?, ELEMENTS_PER_TASK.min(page_len));
    let pieces: Vec<WriteSlice<T>> = views.iter_mut().flat_map(|view| writable(view).pieces(piece_len)).collect();
    let tasks = pieces.into_par_iter().zip(values.par_chunks(piece_len));
    tasks.for_each(|(mut piece, values)| piece.stream(|mut stream| stream.push(values)));
    Ok(())
}

impl Sink for Staging {
    fn destination(&mut self, Request { slots, reads_records, .. }: Request) -> Result<Destination<'_>, SimError> {
        self.views.clear();
        let Some(buffers) = self.take(slots)? else { return Ok(Destination::Nowhere) };
        Ok(match &mut self.filling.insert((buffers, slots)).0.memory {
            _ if reads_records => Destination::CpuMemory,
            Memory::Cpu { records, .. } => Destination::Pages(vec![(&mut records[..slots]).into()]),
            Memory::Mapped { .. } if self.gpu.staging == StagingPath::Copied => Destination::CpuMemory,
            Memory::Mapped { records, .. } => {
                self.views = views_of::<DrawRecord>(records, self.gpu.page_records, slots)?;
                Destination::Pages(self.views.iter_mut().map(writable).collect())
            }
        })
    }

    fn limit(&self) -> usize {
        self.limit
    }

    fn submit(&mut self, picture: Picture, times: &mut Times) -> Result<(), SimError> {
        times.measure(Stage::Upload, || self.send(picture))
    }
}

impl Staging {
    fn send(&mut self, picture: Picture) -> Result<(), SimError> {
        self.views.clear();
        let (mut buffers, slots) = self.filling.take().expect("`destination` gave room");
        match &mut buffers.memory {
            Memory::Cpu { records, order } => {
                records[..picture.records.len()].copy_from_slice(picture.records);
                order[..picture.order.len()].copy_from_slice(picture.order);
            }
            Memory::Mapped { records, order, .. } => {
                fill(records, self.gpu.page_records, picture.records)?;
                fill(order, self.gpu.page_records, picture.order)?;
                records.iter().chain(&*order).for_each(wgpu::Buffer::unmap);
            }
        }

        let (indices, serial) = (picture.order.len(), self.submitted);
        self.submitted += 1;
        // Without a renderer the upload is dropped, and its buffers come straight back.
        _ = self.uploads.send(Upload {
            buffers: Some(buffers),
            home: self.home.clone(),
            slots,
            indices,
            style: picture.style,
            ground_light: picture.ground_light.cloned(),
            serial,
        });
        Ok(())
    }
}
