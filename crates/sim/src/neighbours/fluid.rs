//! A weakly compressible fluid, by smoothed-particle hydrodynamics with Wendland's C2 kernel.
//!
//! One search sums each particle's density, and a second the pressure and the viscosity. Pressure is the gradient of
//! an energy, at walls too, and never pulls. The stiffness follows from the radius and the length of a substep.

use stridelab_simd::{Floats, Simd, Vec3};

use super::packed::Seen;
use super::search::{Interaction, Reach};
use crate::math::narrow;
use crate::step::physics::Wall;
use crate::substeps::{SPEED_OF_SOUND, Substeps};

/// The sum of the kernel, which is 1 at a particle itself, where each fills a cube of half a radius.
const REST_DENSITY: f32 = 2.49;
/// A denser fluid pushes no harder, which keeps a crowd from exploding.
const MAX_COMPRESSION: f32 = 0.4;
/// In radii. A wall adds nothing to the density this far away, and this share of [`REST_DENSITY`] at its surface,
/// which is what a lone particle lacks. It then holds the first layer off as more fluid would.
const WALL_REACH: f32 = 0.6;
const WALL_SHARE: f32 = 0.6;

/// What is left of the radius at a distance of `q` radii, and the kernel there.
#[inline(always)]
fn kernel<S: Simd>(simd: S, q: S::Floats) -> [S::Floats; 2] {
    // The search leaves out what is a radius away. This is zero from a little nearer on, however `q` was rounded.
    let left = (simd.float(1.0 - 4.0 * f32::EPSILON) - q).at_least(simd.float(0.0));
    let squared = left * left;
    [left, squared * squared * (simd.float(5.0) - simd.float(4.0) * left)]
}

#[inline(always)]
fn compression<S: Simd>(simd: S, density: S::Floats) -> S::Floats {
    let excess = density * simd.float(1.0 / REST_DENSITY) - simd.float(1.0);
    excess.at_least(simd.float(0.0)).at_most(simd.float(MAX_COMPRESSION))
}

/// From 0 at the wall's reach to 1 at its surface and inside it.
#[inline(always)]
fn closeness<S: Simd>(simd: S, reach: Reach, wall: &Wall, own: &Seen<S>) -> S::Floats {
    let height = Vec3::splat(simd, wall.normal).dot(own.position) - simd.float(wall.offset / 2.0);
    let closeness = simd.float(1.0) - height * simd.float(1.0 / (WALL_REACH * reach.radius));
    closeness.at_least(simd.float(0.0)).at_most(simd.float(1.0))
}

pub struct Fluid {
    reach: Reach,
    speed_unit: f32,
    viscosity: f32,
    /// Those that bounce.
    walls: Vec<Wall>,
}

impl Fluid {
    pub fn new(reach: Reach, viscosity: f64, substeps: Substeps, mut walls: Vec<Wall>) -> Self {
        let speed_unit = narrow(2.0 * f64::from(reach.radius) * substeps.per_second());
        walls.retain(|wall| wall.rebound.is_some());
        Self { reach, speed_unit, viscosity: narrow(viscosity), walls }
    }

    /// The two searches, in their order.
    pub fn interactions(&self) -> (Density<'_>, Pressure<'_>) {
        let Self { reach, speed_unit, viscosity, ref walls } = *self;
        (Density { reach, walls }, Pressure { reach, speed_unit, viscosity, walls })
    }
}

#[derive(Clone, Copy)]
pub struct Density<'a> {
    reach: Reach,
    walls: &'a [Wall],
}

impl Interaction<1, 2> for Density<'_> {
    const COLUMNS: usize = 3;

    fn reach(&self) -> Reach {
        self.reach
    }

    #[inline(always)]
    fn terms<S: Simd>(&self, simd: S, _: &Seen<S>, _: &Seen<S>, distance_squared: S::Floats) -> [S::Floats; 1] {
        let [_, weight] = kernel(simd, distance_squared.sqrt() * simd.float(1.0 / self.reach.radius));
        [weight]
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, own: &Seen<S>, [mut density]: [S::Floats; 1]) -> [S::Floats; 2] {
        for wall in self.walls {
            let closeness = closeness(simd, self.reach, wall, own);
            density = density + closeness * closeness * simd.float(WALL_SHARE * REST_DENSITY);
        }
        [density, compression(simd, density)]
    }
}

#[derive(Clone, Copy)]
pub struct Pressure<'a> {
    reach: Reach,
    /// One radius per substep, in m/s.
    speed_unit: f32,
    viscosity: f32,
    walls: &'a [Wall],
}

impl Interaction<3, 3> for Pressure<'_> {
    const COLUMNS: usize = 8;

    fn reach(&self) -> Reach {
        self.reach
    }

    /// The kernel's slope is −20q(1 − q)³.
    #[inline(always)]
    fn terms<S: Simd>(&self, simd: S, own: &Seen<S>, other: &Seen<S>, distance_squared: S::Floats) -> [S::Floats; 3] {
        let (offset, per_radius) = (other.position - own.position, 1.0 / self.reach.radius);
        let [left, weight] = kernel(simd, distance_squared.sqrt() * simd.float(per_radius));
        let stiffness = 20.0 * SPEED_OF_SOUND * SPEED_OF_SOUND / REST_DENSITY * self.speed_unit * per_radius;
        let pressure = own.compression + other.compression;
        let drag = simd.float(2.0 * self.viscosity) / own.density.at_least(simd.float(1.0));
        let Vec3 { x, y, z } = (other.velocity - own.velocity) * (weight * drag)
            - offset * (left * left * left * (pressure * simd.float(stiffness)));
        [x, y, z]
    }

    /// A wall pushes by the slope of its share of the density.
    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, own: &Seen<S>, [x, y, z]: [S::Floats; 3]) -> [S::Floats; 3] {
        let mut kick = Vec3::<S> { x, y, z };
        let stiffness = 2.0 * WALL_SHARE / WALL_REACH * SPEED_OF_SOUND * SPEED_OF_SOUND * self.speed_unit;
        let pressure = own.compression * simd.float(stiffness);
        for wall in self.walls {
            kick = kick + Vec3::splat(simd, wall.normal) * (pressure * closeness(simd, self.reach, wall, own));
        }
        [kick.x, kick.y, kick.z]
    }
}
