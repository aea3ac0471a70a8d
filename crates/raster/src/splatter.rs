//! The memory for drawing, and the steps of a picture on all threads.

use std::sync::Mutex;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use stridelab_memory::{Budget, Buffer, MemoryError};
use stridelab_sim::{Picture, Size};

use crate::Image;
use crate::binning::{BATCH_PARTICLES, BinnedBatch, Binning, Scratch};
use crate::blend::Blending;
use crate::disc::Projection;
use crate::glow::{Glow, Halo};
use crate::ground::{Clearing, Ground};
use crate::resolve::Resolving;
use crate::tile::{HEIGHT, PixelTile, TilePage};

/// This many batches are binned, and then blended while they are still in the last-level cache. So memory does not
/// grow past half a million particles.
const MAX_BATCHES: usize = 64;

/// One thread's working memory.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Workspace {
    spare: PixelTile,
    scratch: Scratch,
    halo: Halo,
}

/// The lengths of a splatter's buffers.
#[derive(Clone, Copy, PartialEq)]
struct Lens {
    tiles: usize,
    batches: usize,
    workspaces: usize,
}

impl Lens {
    fn new(size: Size, particles: usize, threads: usize) -> Self {
        let tiles = TilePage::all(size).next().map_or(1, |page| page.tiles());
        let batches = particles.div_ceil(BATCH_PARTICLES).clamp(1, MAX_BATCHES).next_power_of_two();
        Self { tiles, batches, workspaces: threads.min(batches.max(tiles)) }
    }
}

/// Draws pictures of one size, on the current rayon pool.
pub struct Splatter {
    lens: Lens,
    tiles: Buffer<PixelTile>,
    is_drawn: Vec<bool>,
    batches: Buffer<BinnedBatch>,
    /// For each batch, where each of its bins starts.
    starts: Buffer<u32>,
    workspaces: Buffer<Workspace>,
    glow: Glow,
}

fn allocate<T: Pod>(len: usize, budget: &Budget) -> Result<Buffer<T>, MemoryError> {
    let mut buffer = Buffer::new(len, budget);
    buffer.grow(len).map(|()| buffer)
}

/// Gives each task, in order, to whichever thread is free. Tiles differ too much in cost to be divided beforehand.
fn share<T: Send>(
    workspaces: &mut [Workspace],
    tasks: impl Iterator<Item = T> + Send,
    work: impl Fn(&mut Workspace, T) + Sync,
) {
    let tasks = Mutex::new(tasks);
    let next = || tasks.lock().ok()?.next();
    let threads = workspaces.par_iter_mut().with_max_len(1);
    threads.for_each(|workspace| std::iter::from_fn(next).for_each(|task| work(workspace, task)));
}

impl Splatter {
    /// Takes all the memory that pictures of this size will need. It draws any number of particles, but fastest up to
    /// `particles`.
    pub fn new(size: Size, particles: usize, budget: &Budget) -> Result<Self, MemoryError> {
        let lens = Lens::new(size, particles, rayon::current_num_threads());
        Ok(Self {
            lens,
            tiles: allocate(lens.tiles, budget)?,
            is_drawn: vec![false; lens.tiles],
            batches: allocate(lens.batches, budget)?,
            starts: allocate(lens.batches * (lens.tiles + 1), budget)?,
            workspaces: allocate(lens.workspaces, budget)?,
            glow: Glow::new(size, budget)?,
        })
    }

    /// What [`Self::new`] takes from `budget` on a pool of this many threads.
    pub fn bytes(size: Size, particles: usize, threads: usize, budget: &Budget) -> usize {
        fn bytes<T: Pod>(len: usize, budget: &Budget) -> usize {
            Buffer::<T>::peak_bytes(len, len, budget)
        }
        let Lens { tiles, batches, workspaces } = Lens::new(size, particles, threads);
        bytes::<PixelTile>(tiles, budget)
            + bytes::<BinnedBatch>(batches, budget)
            + bytes::<u32>(batches * (tiles + 1), budget)
            + bytes::<Workspace>(workspaces, budget)
            + Glow::bytes(size, budget)
    }

    /// Whether a new splatter for this job would be no better, on the current pool.
    pub fn suits(&self, size: Size, particles: usize) -> bool {
        let wanted = Lens::new(size, particles, rayon::current_num_threads());
        // A count that wavers around a power of two must not replace the memory in every frame.
        wanted == self.lens || self.lens == Lens::new(size, 2 * particles, rayon::current_num_threads())
    }

    /// The picture's view and `image` must have the size that the splatter was made for.
    pub fn draw(&mut self, picture: &Picture, image: &mut Image) {
        assert_eq!(picture.view.size, image.size());
        let (ground, pages, glows) =
            (Ground::new(picture), Vec::from_iter(TilePage::all(image.size())), picture.style.glow > 0.0);
        if glows {
            for page in &pages {
                self.splat(picture, &ground, page);
                let tasks = self.glow.gatherings(page, &self.tiles, &self.is_drawn);
                share(&mut self.workspaces[..self.lens.workspaces], tasks, |_, gathering| picture.isa.run(gathering));
            }
            self.glow.blur(picture.style.glow);
        }
        for page in &pages {
            // The glow needs every page before any is resolved, and only the latest one's tiles are kept.
            if !glows || pages.len() > 1 {
                self.splat(picture, &ground, page);
            }
            let pixels = &mut image.pixels_mut()[page.rows.start * page.width..page.rows.end * page.width];
            self.resolve(picture, &ground, page, pixels);
        }
    }

    fn splat(&mut self, picture: &Picture, ground: &Ground, page: &TilePage) {
        let projection = Projection::new(picture);
        self.is_drawn.fill(false);
        for order in picture.order.chunks(self.lens.batches * BATCH_PARTICLES) {
            self.bin(picture, &projection, page, order);
            self.blend(picture, ground, page, order.len().div_ceil(BATCH_PARTICLES));
        }
    }

    fn bin(&mut self, picture: &Picture, projection: &Projection, page: &TilePage, order: &[u32]) {
        let (records, workspaces) = (picture.records, &mut self.workspaces[..self.lens.workspaces]);
        let tasks =
            order.chunks(BATCH_PARTICLES).zip(self.batches.iter_mut()).zip(self.starts.chunks_mut(page.tiles() + 1));
        share(workspaces, tasks, |Workspace { scratch, .. }, ((order, batch), starts)| {
            picture.isa.run(Binning { projection, page, records, order, scratch, batch, starts });
        });
    }

    fn blend(&mut self, picture: &Picture, ground: &Ground, page: &TilePage, batches: usize) {
        let binned = self.batches[..batches].iter().zip(self.starts.chunks(page.tiles() + 1));
        let tasks = self.tiles[..page.tiles()].iter_mut().zip(&mut self.is_drawn).enumerate();
        share(&mut self.workspaces[..self.lens.workspaces], tasks, |_, (index, (tile, is_drawn))| {
            let (place, corner, across) = (page.place_of(index), page.corner_of(index), page.tiles_across());
            let runs =
                binned.clone().map(|(batch, starts)| batch.run_for(starts, place, across)).filter(|run| run.len > 0);
            if runs.clone().next().is_none() {
                return;
            }
            if !std::mem::replace(is_drawn, true) {
                picture.isa.run(Clearing { ground, tile, corner });
            }
            picture.isa.run(Blending {
                tile,
                corner,
                runs,
                blend: picture.style.blend,
                opacities: picture.style.opacities,
            });
        });
    }

    fn resolve(&mut self, picture: &Picture, ground: &Ground, page: &TilePage, pixels: &mut [u32]) {
        let (tiles, is_drawn, blend) = (&*self.tiles, &*self.is_drawn, picture.style.blend);
        let glow = (picture.style.glow > 0.0).then_some(&self.glow);
        let tasks = pixels.chunks_mut(HEIGHT * page.width).enumerate();
        share(&mut self.workspaces[..self.lens.workspaces], tasks, |Workspace { spare, halo, .. }, (row, pixels)| {
            picture.isa.run(Resolving { page, tiles, is_drawn, row, pixels, ground, blend, glow, halo, spare });
        });
    }
}
