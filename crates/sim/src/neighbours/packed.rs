//! What forces read of each particle, copied out of the store in the order of the ranks.
//!
//! A particle is a candidate of some thirty others. It is read through its slot once, and from here after that.

use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use rayon::prelude::*;
use stridelab_memory::{Budget, Buffer, MemoryError};
use stridelab_simd::{Floats, Isa, Job, MAX_LANES, Simd, Vec3, Words};
use stridelab_store::Store;

use crate::particle::Particle;

/// Every [place](Places) then fits in 32 bits, with a margin for the ups and downs of a population.
pub const MAX_INTERACTING: u64 = 500_000_000;
pub const TILE_RANKS: usize = MAX_LANES;
const COLUMNS: usize = 8;
const NOTES: usize = 6;
const TILE_WORDS: usize = COLUMNS * TILE_RANKS;
const TILES_PER_TASK: usize = 32;
const RANKS_PER_TASK: usize = TILES_PER_TASK * TILE_RANKS;

/// A particle in each lane, as forces see it.
#[derive(Clone, Copy)]
pub struct Seen<S: Simd> {
    /// Halved, so that no difference overflows.
    pub position: Vec3<S>,
    /// Halved too.
    pub velocity: Vec3<S>,
    /// What a force has [noted](Packed::annotate) of the particle for its next search.
    pub notes: [S::Floats; 2],
}

impl<S: Simd> Seen<S> {
    #[inline(always)]
    fn new([x, y, z, vx, vy, vz, first, second]: [S::Floats; COLUMNS]) -> Self {
        Self { position: Vec3 { x, y, z }, velocity: Vec3 { x: vx, y: vy, z: vz }, notes: [first, second] }
    }
}

/// The columns of [`Seen`] for consecutive ranks, a cache line each.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Tile([[u32; TILE_RANKS]; COLUMNS]);

/// One particle, in metres and seconds.
pub struct Ranked {
    pub rank: usize,
    pub slot: u32,
    pub position: DVec3,
    pub velocity: DVec3,
}

pub struct Packed(Buffer<Tile>);

/// A search reads a tile's length from any rank's place.
fn tiles_for(ranks: usize) -> usize {
    ranks.div_ceil(TILE_RANKS) + 1
}

impl Packed {
    pub const BYTES_PER_PARTICLE: usize = size_of::<Tile>() / TILE_RANKS;

    pub fn new(expected_slots: usize, budget: &Budget) -> Self {
        Self(Buffer::new(tiles_for(expected_slots), budget))
    }

    pub fn peak_bytes(slots: usize, expected_slots: usize, budget: &Budget) -> usize {
        Buffer::<Tile>::peak_bytes(tiles_for(slots), tiles_for(expected_slots), budget)
    }

    pub fn reserve(&mut self, slots: usize) -> Result<(), MemoryError> {
        self.0.scratch(tiles_for(slots)).map(drop)
    }

    /// Copies the position and velocity in each of `slots`. Room must have been reserved.
    pub fn fill(&mut self, store: &Store<Particle>, slots: &[u32], isa: Isa) {
        assert!(u32::try_from(Places::of(slots.len())).is_ok(), "the scene's size has been checked");
        self.0.par_chunks_mut(TILES_PER_TASK).zip(slots.par_chunks(RANKS_PER_TASK)).for_each(|(tiles, slots)| {
            let mut rows = [[0; 6]; RANKS_PER_TASK];
            store.prefetch::<0, 6>(slots);
            store.gather::<0, 6>(slots, &mut rows);
            isa.run(Transpose { rows: &rows, tiles });
        });
    }

    /// Sets the notes of each of `slots` to what `note` makes of its rank, slot, position and velocity.
    ///
    /// `note` may also add to a sum. There is one for each fixed stretch of ranks, and they are returned in order, so
    /// no number of threads changes a bit of them.
    pub fn annotate<T: Default + Send>(
        &mut self,
        slots: &[u32],
        note: impl Fn(&mut T, Ranked) -> [f32; 2] + Sync,
    ) -> Vec<T> {
        let tasks = self.0.par_chunks_mut(TILES_PER_TASK).zip(slots.par_chunks(RANKS_PER_TASK)).enumerate();
        let sums = tasks.map(|(task, (tiles, slots))| {
            let mut sum = T::default();
            for (index, &slot) in slots.iter().enumerate() {
                let (Tile(columns), lane) = (&mut tiles[index / TILE_RANKS], index % TILE_RANKS);
                let whole = |column: usize| 2.0 * f64::from(f32::from_bits(columns[column][lane]));
                let vector = |first: usize| DVec3::new(whole(first), whole(first + 1), whole(first + 2));
                let ranked =
                    Ranked { rank: task * RANKS_PER_TASK + index, slot, position: vector(0), velocity: vector(3) };
                let [first, second] = note(&mut sum, ranked);
                (columns[NOTES][lane], columns[NOTES + 1][lane]) = (first.to_bits(), second.to_bits());
            }
            sum
        });
        sums.collect()
    }

    pub fn places(&self) -> Places<'_> {
        Places(bytemuck::cast_slice(&self.0))
    }
}

/// The particles by *place*, which is the index of the first word of each.
#[derive(Clone, Copy)]
pub struct Places<'a>(&'a [u32]);

impl Places<'_> {
    #[inline(always)]
    pub fn of(rank: usize) -> usize {
        rank / TILE_RANKS * TILE_WORDS + rank % TILE_RANKS
    }

    /// Consecutive particles of one tile. Past the last rank, a lane holds anything.
    #[inline(always)]
    pub fn vector<S: Simd>(self, simd: S, place: usize) -> Seen<S> {
        let (words, mut values) = (&self.0[place..place + TILE_WORDS], [simd.float(0.0); COLUMNS]);
        for (column, value) in values.iter_mut().enumerate() {
            *value = simd.read(&words[column * TILE_RANKS..]).as_floats();
        }
        Seen::new(values)
    }

    /// One particle in every lane.
    #[inline(always)]
    pub fn splat<S: Simd>(self, simd: S, place: u32) -> Seen<S> {
        let (words, mut values) = (&self.0[place as usize..place as usize + TILE_WORDS], [simd.float(0.0); COLUMNS]);
        for (column, value) in values.iter_mut().enumerate() {
            *value = simd.word(words[column * TILE_RANKS]).as_floats();
        }
        Seen::new(values)
    }

    /// The least and the greatest coordinates of `count` consecutive particles of one tile.
    #[inline(always)]
    pub fn bounds(self, place: usize, count: usize) -> [[f32; 3]; 2] {
        let (mut low, mut high) = ([f32::INFINITY; 3], [f32::NEG_INFINITY; 3]);
        for (axis, (low, high)) in low.iter_mut().zip(&mut high).enumerate() {
            for value in self.0[place + axis * TILE_RANKS..][..count].iter().copied().map(f32::from_bits) {
                (*low, *high) = (if value < *low { value } else { *low }, if value > *high { value } else { *high });
            }
        }
        [low, high]
    }

    /// Asks for the first `columns` of a rank's tile.
    #[inline(always)]
    pub fn prefetch(self, rank: usize, columns: usize) {
        for column in 0..columns {
            stridelab_memory::prefetch(self.0.as_ptr().wrapping_add(Self::of(rank) + column * TILE_RANKS));
        }
    }
}

/// Turns rows of the store's words into columns in the units of [`Seen`].
struct Transpose<'a> {
    rows: &'a [[u32; 6]; RANKS_PER_TASK],
    tiles: &'a mut [Tile],
}

impl Job for Transpose<'_> {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        for (Tile(columns), rows) in self.tiles.iter_mut().zip(self.rows.as_chunks::<TILE_RANKS>().0) {
            for lane in (0..TILE_RANKS).step_by(S::LANES) {
                let words = rows[lane..].as_flattened();
                let ([x, y, z, _], [_, vx, vy, vz]) = (simd.read_quads(words, 6), simd.read_quads(&words[2..], 6));
                for (column, words) in columns.iter_mut().zip([x, y, z, vx, vy, vz]) {
                    simd.write(&mut column[lane..], (words.as_floats() * simd.float(0.5)).to_bits());
                }
            }
        }
    }
}
