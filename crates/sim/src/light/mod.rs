//! Sunlight and shadows, from one grid of densities that faces the sun.
//!
//! `fit` places the grid around the bulk of the particles. `deposit` adds each particle to it, seen or not, so that the
//! camera changes no shadow. `depths` sums it along the sun's rays into optical depths. `shade` then tints each draw
//! record by the depth at its place, and `ground` does the same for a map of the ground.
//!
//! Sums over particles are in whole numbers, so neither their order in storage nor the number of threads changes a pixel.

mod deposit;
mod depths;
mod fit;
mod grid;
mod ground;
mod shade;

use std::sync::Mutex;

use rayon::prelude::*;
use stridelab_memory::{Budget, Buffer, MemoryError};
use stridelab_scene::{Light, Scene, Solid};
use stridelab_simd::Isa;
use stridelab_store::Store;

pub use self::deposit::Deposit;
use self::deposit::add_sphere;
use self::depths::{Accumulating, OpticalDepths};
pub use self::fit::Fit;
use self::fit::Sample;
use self::grid::{Grid, NODES, PLANE_NODES, Sphere};
pub use self::ground::GroundLight;
use self::shade::Shading;
use crate::drawing::buffers::Extracted;
use crate::drawing::looks::Palette;
use crate::math::{narrow, narrow3};
use crate::settings::{self, Settings};
use crate::{DrawRecord, Particle};

/// Each thread that deposits has a grid of its own. More would spend longer on adding the grids up than they save.
const MAX_GRIDS: usize = 6;

pub struct Lighting {
    light: Light,
    spheres: Vec<Sphere>,
    /// A particle goes into the eight nodes around its centre, so a cell must be about as large as the particles.
    least_cell_metres: f32,
    /// All zero between frames.
    densities: Vec<Buffer<u32>>,
    depths: Buffer<u32>,
    /// If the scene draws its ground.
    pub ground: Option<GroundLight>,
}

/// One frame's particles, as `extract` has left them.
pub struct Unlit<'a> {
    pub store: &'a mut Store<Particle>,
    pub palette: Palette<'a>,
    pub extracted: &'a Extracted,
    pub records: &'a mut [DrawRecord],
    pub step: u32,
    pub isa: Isa,
}

fn light_of(scene: &Scene, settings: &Settings) -> Option<Light> {
    scene.light.filter(|_| settings.light == settings::Light::On)
}

impl Lighting {
    /// `None` if nothing is lit. It takes no memory until it is reserved.
    pub fn new(scene: &Scene, settings: &Settings, budget: &Budget) -> Option<Self> {
        let light = light_of(scene, settings)?;
        let spheres = scene.colliders.iter().filter_map(|collider| match collider.solid {
            Solid::Sphere { position, radius } => {
                Some(Sphere { centre: narrow3(position).into(), radius: narrow(radius) })
            }
            Solid::Plane { .. } => None,
        });
        let cover = |it: &&stridelab_scene::Emitter| it.population(0.0) * it.opacity * it.size * it.size;
        let covers_most = scene.emitters.iter().max_by(|a, b| cover(a).total_cmp(&cover(b)))?;
        Some(Self {
            light,
            spheres: spheres.collect(),
            least_cell_metres: narrow(covers_most.size),
            densities: (0..settings.threads.count().min(MAX_GRIDS)).map(|_| Buffer::new(NODES, budget)).collect(),
            depths: Buffer::new(NODES, budget),
            ground: scene.grid.then(|| GroundLight::new(&light)),
        })
    }

    pub fn peak_bytes(scene: &Scene, settings: &Settings, budget: &Budget) -> usize {
        let grids = light_of(scene, settings).map_or(0, |_| settings.threads.count().min(MAX_GRIDS) + 1);
        grids * Buffer::<u32>::peak_bytes(NODES, NODES, budget)
    }

    pub fn reserve(&mut self) -> Result<(), MemoryError> {
        self.densities.iter_mut().chain([&mut self.depths]).try_for_each(|grid| grid.grow(NODES))
    }

    /// Shades the records and the ground. Room must have been reserved.
    pub fn shine(&mut self, fit: &mut Fit, Unlit { store, palette, extracted, records, step, isa }: Unlit) {
        // The grid is placed by the sample of the step before. Without one, a sweep is made only to take it.
        if !fit.advance_to(step) {
            let anywhere = fit.grid(&self.light);
            let sample = self.deposit(store, palette, &anywhere, isa);
            self.densities.iter_mut().for_each(|densities| densities.fill(0));
            fit.start_at(step, sample.bulk(&anywhere, self.least_cell_metres));
        }
        let grid = fit.grid(&self.light);
        fit.aim_at(self.deposit(store, palette, &grid, isa).bulk(&grid, self.least_cell_metres));
        self.spheres.iter().for_each(|sphere| add_sphere(&mut self.densities[0], &grid, sphere));
        self.accumulate(isa);

        let (depths, light) = (OpticalDepths { grid: &grid, nodes: &self.depths[..NODES] }, &self.light);
        let chunks = records.par_chunks_mut(extracted.chunk_slots()).zip(extracted.lens());
        chunks.for_each(|(records, &len)| isa.run(Shading { depths, light, records, len: len as usize }));
        self.ground.iter_mut().for_each(|ground| ground.update(depths, &self.spheres, isa));
    }

    fn deposit(&mut self, store: &mut Store<Particle>, palette: Palette, grid: &Grid, isa: Isa) -> Sample {
        let (live, density) = (store.len(), narrow(self.light.density));
        let chunks = Mutex::new(store.par_lane_chunks().collect::<Vec<_>>().into_iter());
        let next = || chunks.lock().ok()?.next();
        let samples = self.densities.par_iter_mut().with_max_len(1).map(|densities| {
            let pass = Deposit::new(grid, palette, density, densities, Sample::among(live));
            std::iter::from_fn(next).fold(pass, |pass, mut chunk| chunk.run(isa, pass)).finish()
        });
        samples.reduce(|| Sample::among(live), Sample::join)
    }

    fn accumulate(&mut self, isa: Isa) {
        let mut grids = Vec::from_iter(self.densities.iter_mut().map(|grid| grid.chunks_mut(PLANE_NODES)));
        let planes = self.depths[..NODES].chunks_mut(PLANE_NODES).enumerate().map(|(y, depths)| Accumulating {
            y,
            densities: grids.iter_mut().flat_map(Iterator::next).collect(),
            depths,
        });
        planes.collect::<Vec<_>>().into_par_iter().for_each(|plane| isa.run(plane));
    }
}
