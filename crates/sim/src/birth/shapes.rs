//! Where in its emitter a particle is born, and the orbit that it inherits there.

use std::sync::Arc;

use glam::DVec3;
use stridelab_scene::{Cloud, Emitter, Shape};
use stridelab_simd::{Floats, MAX_LANES, Mask, Simd, Vec3, Words};

use crate::math::{draw, frame_of, narrow, narrow3, on_cap, on_circle, unit_interval, unpack_color};
use crate::step::physics::Physics;

/// The draws before this one belong to the launch.
const FIRST_DRAW: u32 = 6;

#[derive(Clone)]
enum Figure {
    Point,
    Sphere(f32),
    Disc(f32),
    Ring(f32),
    Box([f32; 3]),
    Lattice(DVec3),
    Line([f32; 3]),
    Cloud(Arc<Cloud>, f32),
}

#[derive(Clone)]
pub struct BirthShape {
    figure: Figure,
    /// The emitter's axis comes last.
    frame: [[f32; 3]; 3],
    blur: [f32; 3],
    orbit: f32,
}

/// A vector of births within their emitter.
pub struct BirthSample<S: Simd> {
    /// From the emitter's position; `None` for a sharp point.
    pub offset: Option<Vec3<S>>,
    /// Of a cloud's points.
    pub color: Vec3<S>,
    pub transparency: S::Words,
}

impl BirthShape {
    pub fn new(emitter: &Emitter) -> Self {
        let figure = match &emitter.shape {
            Shape::Point => Figure::Point,
            Shape::Sphere { radius } => Figure::Sphere(narrow(*radius)),
            Shape::Disc { radius } => Figure::Disc(narrow(*radius)),
            Shape::Ring { radius } => Figure::Ring(narrow(*radius)),
            Shape::Box { extent } => Figure::Box(narrow3(*extent)),
            Shape::Lattice { extent } => Figure::Lattice(*extent),
            Shape::Line { span } => Figure::Line(narrow3(*span)),
            Shape::Cloud { cloud, scale } => Figure::Cloud(cloud.clone(), narrow(*scale)),
        };
        Self { figure, frame: frame_of(emitter.axis), blur: narrow3(emitter.blur), orbit: narrow(emitter.orbit) }
    }

    /// In a burst, `index` counts its births, which are shared out evenly over a cloud's points.
    #[inline(always)]
    pub fn sample<S: Simd>(&self, simd: S, identity: S::Words, index: S::Words, burst: Option<u64>) -> BirthSample<S> {
        let (zero, blurred) = (Vec3::splat(simd, [0.0; 3]), self.blur != [0.0; 3]);
        let mut sample = BirthSample { offset: None, color: zero, transparency: simd.word(0) };
        if matches!(self.figure, Figure::Point) && !blurred {
            return sample;
        }
        let mut bits = [identity; 5];
        for (bits, number) in bits.iter_mut().zip(FIRST_DRAW..) {
            *bits = draw(simd, identity, number);
        }
        let [first, second, third, tilt, turn] = bits;
        let offset = match &self.figure {
            Figure::Point => zero,
            // The largest of three even draws is spread as the cube root of one.
            Figure::Sphere(radius) => {
                let reach = unit_interval(simd, first.max(second).max(third)) * simd.float(*radius);
                on_cap(simd, &self.frame, 2.0, [tilt, turn]) * reach
            }
            Figure::Disc(radius) => self.rim(simd, turn) * (unit_interval(simd, first).sqrt() * simd.float(*radius)),
            Figure::Ring(radius) => self.rim(simd, turn) * simd.float(*radius),
            Figure::Box(extent) => {
                let (x, y, z) = (unit_interval(simd, first), unit_interval(simd, second), unit_interval(simd, third));
                (Vec3 { x, y, z } - Vec3::splat(simd, [0.5; 3])).times(Vec3::splat(simd, *extent))
            }
            Figure::Lattice(extent) => on_lattice(simd, *extent, index, burst.unwrap_or(1)),
            Figure::Line(span) => Vec3::splat(simd, *span) * unit_interval(simd, first),
            Figure::Cloud(cloud, scale) => {
                let [x, y, z, color] = match burst {
                    Some(births) => fetch(simd, cloud, index, births),
                    None => fetch(simd, cloud, first, 1 << 32),
                };
                (sample.color, sample.transparency) = (unpack_color(simd, color), color.shr(24));
                Vec3 { x: x.as_floats(), y: y.as_floats(), z: z.as_floats() } * simd.float(*scale)
            }
        };
        sample.offset = Some(offset);
        if blurred {
            let (x, y) = (bell(simd, identity, FIRST_DRAW + 5), bell(simd, identity, FIRST_DRAW + 7));
            let z = bell(simd, identity, FIRST_DRAW + 9);
            sample.offset = Some(offset + Vec3 { x, y, z }.times(Vec3::splat(simd, self.blur)));
        }
        sample
    }

    #[inline(always)]
    fn rim<S: Simd>(&self, simd: S, turn: S::Words) -> Vec3<S> {
        let [right, up] = on_circle(simd, turn);
        Vec3::splat(simd, self.frame[0]) * right + Vec3::splat(simd, self.frame[1]) * up
    }

    /// Adds the emitter's share of the velocity at which the attractors' pull towards the axis holds a circle.
    #[inline(always)]
    pub fn add_orbit<S: Simd>(
        &self,
        simd: S,
        physics: &Physics,
        position: Vec3<S>,
        offset: Vec3<S>,
        velocity: &mut Vec3<S>,
    ) {
        if self.orbit == 0.0 {
            return;
        }
        let (axis, zero) = (Vec3::splat(simd, self.frame[2]), simd.float(0.0));
        let outward = offset.across(axis);
        let kick = physics.attract(simd, position, Vec3::splat(simd, [0.0; 3]));
        let (speed_squared, distance_squared) =
            (kick.dot(outward) / simd.float(-physics.step_seconds), outward.dot(outward));
        let circles = zero.lt(speed_squared) & simd.float(1e-12).lt(distance_squared);
        let turning = circles.select(speed_squared / distance_squared, zero).sqrt();
        *velocity = *velocity + axis.cross(outward) * (turning * simd.float(self.orbit));
    }
}

/// The middles of these cells of a box that is cut into at least `count`, as close to cubes as can be.
#[inline(always)]
fn on_lattice<S: Simd>(simd: S, extent: DVec3, index: S::Words, count: u64) -> Vec3<S> {
    let cells_at = |spacing: f64| (extent / spacing).round().max(DVec3::ONE);
    let (mut fine, mut coarse) = (0.0, extent.max_element().max(1e-12));
    for _ in 0..40 {
        let spacing = (fine + coarse) / 2.0;
        if cells_at(spacing).element_product() > count as f64 { fine = spacing } else { coarse = spacing }
    }
    let [across, _, deep] = cells_at(coarse).to_array().map(|cells| cells as u64);
    let cells = DVec3::from([across, count.div_ceil(across * deep).max(1), deep].map(|cells| cells as f64));
    let (mut indices, mut columns) = ([0; MAX_LANES], [[0; MAX_LANES]; 3]);
    simd.write(&mut indices, index);
    for (lane, index) in indices[..S::LANES].iter().copied().map(u64::from).enumerate() {
        let cell =
            DVec3::from([index % across, index / (across * deep), index / across % deep].map(|cell| cell as f64));
        for (column, value) in columns.iter_mut().zip(narrow3(((cell + 0.5) / cells - 0.5) * extent)) {
            column[lane] = value.to_bits();
        }
    }
    let (x, y, z) = (simd.read(&columns[0]), simd.read(&columns[1]), simd.read(&columns[2]));
    Vec3 { x: x.as_floats(), y: y.as_floats(), z: z.as_floats() }
}

/// The columns of the points that lie `rank / of` of the way through the cloud.
#[inline(always)]
fn fetch<S: Simd>(simd: S, cloud: &Cloud, rank: S::Words, of: u64) -> [S::Words; 4] {
    let (points, mut ranks, mut columns) = (cloud.points(), [0; MAX_LANES], [[0; MAX_LANES]; 4]);
    simd.write(&mut ranks, rank);
    for (lane, &rank) in ranks[..S::LANES].iter().enumerate() {
        // Lanes past the last birth are thrown away.
        let place = (u128::from(rank) * points.len() as u128 / u128::from(of)).min(points.len() as u128 - 1);
        let point = points[place as usize];
        let words: [u32; 4] = bytemuck::cast(point);
        for (column, word) in columns.iter_mut().zip(words) {
            column[lane] = word;
        }
    }
    [simd.read(&columns[0]), simd.read(&columns[1]), simd.read(&columns[2]), simd.read(&columns[3])]
}

/// Close to a standard normal: the sum of the four halves of two draws.
#[inline(always)]
fn bell<S: Simd>(simd: S, identity: S::Words, number: u32) -> S::Floats {
    let (first, second, half) = (draw(simd, identity, number), draw(simd, identity, number + 1), simd.word(0xffff));
    let sum = (first & half) + first.shr(16) + (second & half) + second.shr(16);
    (sum.to_floats() - simd.float(2.0 * 65_535.0)) * simd.float(1.732_050_8 / 65_536.0)
}
