//! A weakly compressible fluid, by smoothed-particle hydrodynamics with Wendland's C2 kernel.
//!
//! One search sums each particle's density, and a second the pressure and the viscosity. Pressure never pulls. The
//! stiffness follows from the radius and the length of a substep.
//!
//! The fluid gives back no more energy than it has taken. So a particle's *compression*, which is its stored energy and
//! sets its pressure, does not follow from its density alone. It starts at zero, and grows only as far as the
//! particles' own motion has pressed them together. Density beyond that is *overlap*: particles were born there, or came
//! out of a crowd. Overlap has no pressure. It is turned into compression a little at a time, and only while the
//! particles together have less energy than they were born with. So water from a tap takes up its full volume.

use stridelab_memory::Buffer;
use stridelab_simd::{Floats, Isa, Mask, Simd, Vec3};

use super::grid::Grid;
use super::history::{State, States};
use super::packed::{Packed, Seen};
use super::search::{Interaction, Reach, Search};
use crate::math::narrow;
use crate::step::physics::{Physics, Wall};
use crate::substeps::{SPEED_OF_SOUND, Substeps};

/// The sum of the kernel, which is 1 at a particle itself, where each fills a cube of half a radius.
const REST_DENSITY: f32 = 2.49;
/// A denser fluid pushes no harder.
const MAX_COMPRESSION: f32 = 0.4;
/// In radii. A wall adds nothing to the density this far away, and this share of [`REST_DENSITY`] at its surface,
/// which is what a lone particle lacks. It then holds the first layer off as more fluid would.
const WALL_REACH: f32 = 0.6;
const WALL_SHARE: f32 = 0.6;
/// The pressure looks ahead by this share of the latest change in compression. That damps sound, and so takes away more
/// than the steps' errors add, whatever the viscosity. It does not slow a flow that keeps its volume. At 1 it is unstable.
const SOUND_DAMPING: f32 = 0.4;
/// In densities per radius. Where the density is steeper, as beside a clump, the fluid is softer, since a substep would
/// be too long for its full stiffness.
const MAX_STEEPNESS: f32 = 1.0;
/// The most overlap that becomes compression in a substep, and the share of the lost energy that may go into that.
const MAX_RELEASE: f64 = 0.002;
const RELEASED_SHARE: f64 = 0.01;

/// What is left of the radius at a distance of `q` radii, and the kernel there.
#[inline(always)]
fn kernel<S: Simd>(simd: S, q: S::Floats) -> [S::Floats; 2] {
    // The search leaves out what is a radius away. This is zero from a little nearer on, however `q` was rounded.
    let left = (simd.float(1.0 - 4.0 * f32::EPSILON) - q).at_least(simd.float(0.0));
    let squared = left * left;
    [left, squared * squared * (simd.float(5.0) - simd.float(4.0) * left)]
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

    /// Leaves each particle's change of velocity in the workspace's kicks.
    pub fn kick(&self, work: &mut Workspace, physics: &Physics, isa: Isa) {
        let Self { reach, speed_unit, viscosity, ref walls } = *self;
        let release = self.recall(work, physics);
        let compress = Compress { reach, speed_unit, release, walls };
        Search { grid: work.grid, places: work.packed.places(), isa }.run(&compress, work.kicks.as_atomic());
        Self::remember(work);
        let push = Push { reach, speed_unit, viscosity, walls };
        Search { grid: work.grid, places: work.packed.places(), isa }.run(&push, work.kicks.as_atomic());
    }

    /// Notes each particle's previous density and compression. Returns how much overlap each may release.
    fn recall(&self, Workspace { grid, packed, states, .. }: &mut Workspace, physics: &Physics) -> f32 {
        let sound = f64::from(SPEED_OF_SOUND * self.speed_unit);
        let (states, stiffness) = (*states, sound * sound);
        let sums = packed.annotate(grid.slots(), |sums: &mut Balance, particle| {
            let (entry, energy) = (states.at(particle.slot), physics.energy(particle.position, particle.velocity));
            let State { density, compression, birth_energy } = entry.get().unwrap_or_else(|| {
                let newborn = State { density: 0.0, compression: 0.0, birth_energy: energy as f32 };
                entry.set(newborn);
                newborn
            });
            let stored = stiffness * f64::from(compression * compression) / 2.0;
            sums.lost_energy += f64::from(birth_energy) - energy - stored;
            if density == 0.0 || density * (1.0 / REST_DENSITY) - 1.0 > compression + 1e-6 {
                sums.overlapping += 1.0;
                sums.compression += f64::from(compression);
            }
            [density, compression]
        });
        let total = |part: fn(&Balance) -> f64| sums.iter().map(part).sum::<f64>();
        let (count, compression) = (total(|it| it.overlapping).max(1.0), total(|it| it.compression));
        // Releasing r costs each of those particles stiffness × (compression × r + r²/2).
        let affordable = (total(|it| it.lost_energy) * RELEASED_SHARE / stiffness).max(0.0);
        narrow((((compression * compression + 2.0 * count * affordable).sqrt() - compression) / count).min(MAX_RELEASE))
    }

    /// Keeps what [`Compress`] found, and notes what [`Push`] needs of it.
    ///
    /// A particle that acts on no other, in a crowded cell, is left out altogether. A push that nothing pushed back
    /// against would add energy.
    fn remember(Workspace { grid, packed, kicks, states }: &mut Workspace) {
        let (results, grid, states) = (kicks.as_chunks::<3>().0, *grid, *states);
        packed.annotate(grid.slots(), |(), particle| {
            let (entry, [density, compression, pressure]) = (states.at(particle.slot), results[particle.slot as usize]);
            if !grid.acts(particle.rank) {
                entry.update(0.0, 0.0);
                return [0.0; 2];
            }
            entry.update(f32::from_bits(density), f32::from_bits(compression));
            [1.0 / f32::from_bits(density), f32::from_bits(pressure)]
        });
    }
}

/// What a fluid works on in a substep.
pub struct Workspace<'a> {
    pub grid: &'a Grid,
    /// Filled in the grid's order.
    pub packed: &'a mut Packed,
    /// Three words for each slot.
    pub kicks: &'a mut Buffer<u32>,
    pub states: States<'a>,
}

/// Sums over some particles.
#[derive(Default)]
struct Balance {
    /// In J/kg: how much less they have than at their births, stored energy included.
    lost_energy: f64,
    /// How many may have overlap, and the compression of those.
    overlapping: f64,
    compression: f64,
}

/// The slope of the walls' share of the density, per radius. It points away from them.
#[inline(always)]
fn wall_slope<S: Simd>(simd: S, wall: &Wall, closeness: S::Floats) -> Vec3<S> {
    Vec3::splat(simd, wall.normal) * (closeness * simd.float(2.0 * WALL_SHARE * REST_DENSITY / WALL_REACH))
}

/// The first search. From notes of the previous density and compression, it gives the new ones, and the pressure over
/// the density.
#[derive(Clone, Copy)]
struct Compress<'a> {
    reach: Reach,
    speed_unit: f32,
    release: f32,
    walls: &'a [Wall],
}

impl Interaction<6, 3> for Compress<'_> {
    const COLUMNS: usize = 8;

    fn reach(&self) -> Reach {
        self.reach
    }

    /// The density, the part of it from neighbours that took part last time, its slope, and the rate at which the
    /// neighbours leave. The kernel's slope is −20q(1 − q)³.
    #[inline(always)]
    fn terms<S: Simd>(&self, simd: S, own: &Seen<S>, other: &Seen<S>, distance_squared: S::Floats) -> [S::Floats; 6] {
        let ([left, weight], zero) =
            (kernel(simd, distance_squared.sqrt() * simd.float(1.0 / self.reach.radius)), simd.float(0.0));
        let slope = (other.position - own.position) * (left * left * left);
        let known = zero.lt(other.notes[0]).select(weight, zero);
        [weight, known, slope.x, slope.y, slope.z, slope.dot(other.velocity - own.velocity)]
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, own: &Seen<S>, sums: [S::Floats; 6]) -> [S::Floats; 3] {
        let ([mut density, mut known, x, y, z, leaving], [previous_density, previous]) = (sums, own.notes);
        let (zero, one, most) = (simd.float(0.0), simd.float(1.0), simd.float(MAX_COMPRESSION));
        // From the halved units of `Seen` to radii and substeps.
        let (per_radius, per_speed) = (simd.float(20.0 / self.reach.radius), simd.float(2.0 / self.speed_unit));
        let (mut slope, mut leaving) = (Vec3::<S> { x, y, z } * per_radius, leaving * per_radius);
        for wall in self.walls {
            let closeness = closeness(simd, self.reach, wall, own);
            let share = closeness * closeness * simd.float(WALL_SHARE * REST_DENSITY);
            let away = wall_slope(simd, wall, closeness);
            (density, known, slope, leaving) =
                (density + share, known + share, slope - away, leaving + away.dot(own.velocity));
        }
        let per_density = one / density;
        let steepness = slope.dot(slope).sqrt() * per_density * (one + previous);
        let firmness = (simd.float(MAX_STEEPNESS) / steepness).at_most(one);

        // Each measure of the growth overstates it in its own case: the densities when particles come far into reach
        // in one substep, and the velocities when they jitter.
        let growth = (known / previous_density - one).at_most((zero - leaving) * per_speed * per_density);
        let pressed = (previous + (one + previous) * growth * firmness).at_least(zero);
        let compression = zero.lt(previous_density).select(pressed, zero) + simd.float(self.release);
        let excess = density * simd.float(1.0 / REST_DENSITY) - one;
        let compression = compression.at_most(excess).at_least(zero).at_most(most);
        let pressure =
            (compression + (compression - previous) * simd.float(SOUND_DAMPING)).at_least(zero).at_most(most);
        [density, compression, pressure * (one + compression) * per_density * firmness]
    }
}

/// The second search. From notes of one over the density and of the pressure over the density, it gives the change of
/// velocity. What one particle gains, the other loses.
#[derive(Clone, Copy)]
struct Push<'a> {
    reach: Reach,
    /// One radius per substep, in m/s.
    speed_unit: f32,
    viscosity: f32,
    walls: &'a [Wall],
}

impl Interaction<3, 3> for Push<'_> {
    const COLUMNS: usize = 8;

    fn reach(&self) -> Reach {
        self.reach
    }

    #[inline(always)]
    fn terms<S: Simd>(&self, simd: S, own: &Seen<S>, other: &Seen<S>, distance_squared: S::Floats) -> [S::Floats; 3] {
        let (offset, per_radius) = (other.position - own.position, 1.0 / self.reach.radius);
        let [left, weight] = kernel(simd, distance_squared.sqrt() * simd.float(per_radius));
        let stiffness = 20.0 * SPEED_OF_SOUND * SPEED_OF_SOUND * self.speed_unit * per_radius;
        let pressure = own.notes[1] + other.notes[1];
        let drag = simd.float(2.0 * self.viscosity) * own.notes[0].at_most(other.notes[0]);
        let Vec3 { x, y, z } = (other.velocity - own.velocity) * (weight * drag)
            - offset * (left * left * left * (pressure * simd.float(stiffness)));
        [x, y, z]
    }

    /// A wall pushes by the slope of its share of the density.
    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, own: &Seen<S>, [x, y, z]: [S::Floats; 3]) -> [S::Floats; 3] {
        let (mut kick, [per_density, pressure]) = (Vec3::<S> { x, y, z }, own.notes);
        let pressure = pressure * simd.float(SPEED_OF_SOUND * SPEED_OF_SOUND * self.speed_unit);
        for wall in self.walls {
            kick = kick + wall_slope(simd, wall, closeness(simd, self.reach, wall, own)) * pressure;
        }
        let Vec3 { x, y, z } = Vec3::select(simd.float(0.0).lt(per_density), kick, Vec3::splat(simd, [0.0; 3]));
        [x, y, z]
    }
}
