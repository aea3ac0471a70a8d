//! The particle, and the groups of columns in which passes load it.

use bytemuck::{Pod, Zeroable};
use stridelab_simd::{Floats, Simd, Vec3, Words};
use stridelab_store::Record;
use stridelab_store::lanes::{ColumnSet, Lanes};

/// 48 bytes. The order keeps what one pass uses on as few cache lines as it can, in every layout.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Record)]
#[record(crate = stridelab_store)]
#[repr(C)]
pub struct Particle {
    pub position: [f32; 3],
    pub velocity: [f32; 3],
    /// Seconds since birth.
    pub age: f32,
    /// The step in which it is removed.
    pub death: u32,
    /// sRGB, from 0 to 1.
    #[record(cold)]
    pub color: [f32; 3],
    /// Its place in the table of looks: its emitter's number, plus the number of emitters for each step of a cloud
    /// point's transparency.
    #[record(cold)]
    pub emitter: u32,
}

impl Particle {
    pub(crate) fn hash(&self, seed: u64) -> u64 {
        crate::math::hash_words(seed, bytemuck::cast_slice(std::slice::from_ref(self)))
    }
}

/// A step that the clock never reaches.
pub const IMMORTAL: u32 = u32::MAX;
pub(crate) const COLUMNS: usize = size_of::<Particle>() / 4;

pub const POSITION: ColumnSet = ColumnSet::of(0..3);
pub const VELOCITY: ColumnSet = ColumnSet::of(3..6);
/// Position and velocity.
pub const MOTION: ColumnSet = ColumnSet::of(0..6);
pub const AGE: ColumnSet = ColumnSet::of(6..7);
pub const DEATH: ColumnSet = ColumnSet::of(7..8);
/// Colour and emitter.
pub const LOOK: ColumnSet = ColumnSet::of(8..12);
pub const EMITTER: ColumnSet = ColumnSet::of(11..12);

#[inline(always)]
fn vec3<S: Simd>(x: S::Words, y: S::Words, z: S::Words) -> Vec3<S> {
    Vec3 { x: x.as_floats(), y: y.as_floats(), z: z.as_floats() }
}

/// One vector of particles, by the names of their fields.
pub trait ParticleLanes<S: Simd>: Lanes<S> {
    /// Position and velocity.
    #[inline(always)]
    fn motion(&self) -> (Vec3<S>, Vec3<S>) {
        let [x, y, z, vx, vy, vz] = self.load::<0, 6>();
        (vec3(x, y, z), vec3(vx, vy, vz))
    }

    #[inline(always)]
    fn set_motion(&mut self, position: Vec3<S>, velocity: Vec3<S>) {
        let (Vec3 { x, y, z }, Vec3 { x: vx, y: vy, z: vz }) = (position, velocity);
        self.store::<0, 6>([x.to_bits(), y.to_bits(), z.to_bits(), vx.to_bits(), vy.to_bits(), vz.to_bits()]);
    }

    #[inline(always)]
    fn position(&self) -> Vec3<S> {
        let [x, y, z] = self.load::<0, 3>();
        vec3(x, y, z)
    }

    #[inline(always)]
    fn age(&self) -> S::Floats {
        self.load::<6, 1>()[0].as_floats()
    }

    #[inline(always)]
    fn set_age(&mut self, age: S::Floats) {
        self.store::<6, 1>([age.to_bits()]);
    }

    #[inline(always)]
    fn death(&self) -> S::Words {
        self.load::<7, 1>()[0]
    }

    #[inline(always)]
    fn emitter(&self) -> S::Words {
        self.load::<11, 1>()[0]
    }

    /// Colour and emitter.
    #[inline(always)]
    fn look(&self) -> (Vec3<S>, S::Words) {
        let [red, green, blue, emitter] = self.load::<8, 4>();
        (vec3(red, green, blue), emitter)
    }
}

impl<S: Simd, L: Lanes<S>> ParticleLanes<S> for L {}
