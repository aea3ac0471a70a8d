//! A ring of mapped buffers that the passes write straight into.
//!
//! `Queue::write_buffer` would allocate and copy every frame. Here a buffer goes to the renderer when it is full,
//! and comes back mapped when the GPU has copied from it. If none is back, the frame is not drawn.
#![allow(unsafe_code)]

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use bytemuck::Pod;
use rayon::prelude::*;
use stridelab_memory::{Budget, Lease, WriteSlice};
use stridelab_sim::{DrawRecord, Picture, SimError, Sink, View};

use super::Gpu;
use super::gpu::PAGES;

const COPY_INDICES: usize = 1 << 16;

/// One frame's room, in pages.
pub(super) struct Buffers {
    pub records: Vec<wgpu::Buffer>,
    pub order: Vec<wgpu::Buffer>,
    pub slots: usize,
    _lease: Lease,
}

/// A filled and unmapped staging buffer. Dropping it, after any copy from it is submitted, sends it home.
pub struct Upload {
    buffers: Option<Buffers>,
    home: Sender<Buffers>,
    pub(super) slots: usize,
    pub(super) indices: usize,
    pub(super) share: f32,
    pub(super) grid: bool,
    pub(super) blend: stridelab_scene::Blend,
    pub view: View,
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
        _ = self.0.take().map(|buffers| self.1.send(buffers));
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        let all: Vec<wgpu::Buffer> = self.buffers().records.iter().chain(&self.buffers().order).cloned().collect();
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

    /// Mapped buffers with room for `slots`, if the ring has or can make any.
    fn take(&mut self, slots: usize) -> Result<Option<Buffers>, SimError> {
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
        let mut lease = self.budget.lease();
        match lease.resize(roomy_slots * (size_of::<DrawRecord>() + size_of::<u32>())) {
            // A shorter ring only draws less often.
            Err(_) if self.made_any => return Ok(None),
            leased => leased?,
        }
        (self.unmade, self.made_any) = (self.unmade - 1, true);
        let usage = wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC;
        let records = self.gpu.pages::<DrawRecord>("staged records", roomy_slots, usage);
        let order = self.gpu.pages::<u32>("staged order", roomy_slots, usage);
        self.gpu.check()?;
        Ok(Some(Buffers { records, order, slots: roomy_slots, _lease: lease }))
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

impl Sink for Staging {
    fn pages(&mut self, slots: usize) -> Result<Option<Vec<WriteSlice<'_, DrawRecord>>>, SimError> {
        self.views.clear();
        let Some(buffers) = self.take(slots)? else { return Ok(None) };
        self.views = views_of::<DrawRecord>(&buffers.records, self.gpu.page_records, slots)?;
        self.filling = Some((buffers, slots));
        Ok(Some(self.views.iter_mut().map(writable).collect()))
    }

    fn limit(&self) -> usize {
        self.limit
    }

    fn submit(&mut self, picture: Picture) -> Result<(), SimError> {
        self.views.clear();
        let (buffers, slots) = self.filling.take().expect("`pages` gave room");
        let mut views = views_of::<u32>(&buffers.order, self.gpu.page_records, picture.order.len())?;
        let piece_len = COPY_INDICES.min(self.gpu.page_records);
        let pieces: Vec<WriteSlice<u32>> = views.iter_mut().flat_map(|view| writable(view).pieces(piece_len)).collect();
        pieces
            .into_par_iter()
            .zip(picture.order.par_chunks(piece_len))
            .for_each(|(mut piece, order)| piece.stream(|mut stream| stream.push(order)));
        drop(views);
        buffers.records.iter().chain(&buffers.order).for_each(wgpu::Buffer::unmap);

        let (indices, share, view, serial) = (picture.order.len(), picture.share, *picture.view, self.submitted);
        self.submitted += 1;
        // Without a renderer the upload is dropped, and its buffers come straight back.
        _ = self.uploads.send(Upload {
            buffers: Some(buffers),
            home: self.home.clone(),
            slots,
            indices,
            share,
            grid: picture.grid,
            blend: picture.blend,
            view,
            serial,
        });
        Ok(())
    }
}
