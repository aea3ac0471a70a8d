//! How many substeps a step is cut into, so that a fluid is stiff enough to bear its own weight.
//!
//! Sound crosses half a fluid's radius in a substep, and any more would be unstable. So a shorter substep is the only
//! way to a stiffer fluid. The count follows from the scene and the number of particles, never from where they are.

use glam::{DVec2, DVec3};
use stridelab_scene::{Contact, Force, PairKind, STEPS_PER_SECOND, Scene, Solid};

use crate::SimError;
use crate::half_space::{HalfSpace, nearest_point};
use crate::math::{across, cube_root, root};

pub const MAX_SUBSTEPS: u32 = 64;
/// In radii per substep. It sets a fluid's stiffness, and at 0.6 a splash boils over.
pub const SPEED_OF_SOUND: f32 = 0.5;
/// The share of its volume that a fluid at rest may lose under its own weight. It boils at about three times as much.
const MAX_MEAN_COMPRESSION: f64 = 0.08;
/// Inside this radius an attractor's pull falls to zero, as inside a ball of even density.
pub const SOFTENING_RADIUS: f32 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Substeps(u32);

/// One substep of a step.
#[derive(Clone, Copy)]
pub struct Substep {
    pub step: u32,
    pub index: u32,
    pub of: Substeps,
}

impl Substeps {
    pub const ONE: Self = Self(1);

    /// For at most `particles` particles, whose fluids have `radius_factor` times their radius.
    pub fn needed(scene: &Scene, radius_factor: f64, particles: f64) -> Result<Self, SimError> {
        let mut substeps = Self::ONE;
        for fluid in scene.pair_forces.iter().filter(|force| matches!(force.kind, PairKind::Fluid { .. })) {
            let radius = fluid.radius * radius_factor;
            let head = pressure_head(scene, particles * radius * radius * radius / 8.0, radius);
            // The mean compression is half the head over the square of the speed of sound.
            let sound = (head / (2.0 * MAX_MEAN_COMPRESSION)).sqrt();
            let needed = (sound / (f64::from(SPEED_OF_SOUND) * radius * STEPS_PER_SECOND)).ceil();
            if needed > f64::from(MAX_SUBSTEPS) {
                return Err(SimError::TooManySubsteps { needed: needed as u64, most: MAX_SUBSTEPS, radius });
            }
            substeps.0 = substeps.0.max(needed as u32);
        }
        Ok(substeps)
    }

    pub fn count(self) -> u32 {
        self.0
    }

    pub fn per_second(self) -> f64 {
        STEPS_PER_SECOND * f64::from(self.0)
    }

    /// The share kept in one substep of something that keeps `share` in a second.
    pub fn share_kept(self, share: f64) -> f64 {
        root(share, self.per_second() as u32)
    }

    pub fn of_step(self, step: u32) -> impl DoubleEndedIterator<Item = Substep> {
        (0..self.0).map(move |index| Substep { step, index, of: self })
    }
}

/// An estimate, on the high side, of the pressure over the density at the bottom of this much fluid at rest, in m²/s².
fn pressure_head(scene: &Scene, volume: f64, radius: f64) -> f64 {
    let solids = || scene.colliders.iter().filter(|it| it.contact != Contact::Kill).map(|it| it.solid);
    let (mut steady, mut head, width) = (DVec3::ZERO, 0.0, cube_root(volume).max(radius));
    for force in &scene.forces {
        match *force {
            Force::Gravity { acceleration } => steady += acceleration,
            Force::Wind { velocity, strength } => {
                steady += velocity * (1.0 - Substeps::ONE.share_kept(1.0 - strength)) * STEPS_PER_SECOND;
            }
            // The fluid gathers as near to it as the colliders allow.
            Force::Attractor { position, strength } => {
                let nearest = solids().map(|solid| depth_in(solid, position)).fold(0.0, f64::max);
                head += strength.abs() * (attractor_potential(nearest + width) - attractor_potential(nearest));
            }
            Force::Vortex { pull, lift, .. } => head += (pull.abs() + lift.abs()) * width,
            Force::Drag { .. } | Force::Turbulence { .. } => {}
        }
    }
    let Some(down) = steady.try_normalize() else { return head };
    let (mut planes, mut largest_ball) = (Vec::new(), 0.0);
    for solid in solids() {
        match solid {
            Solid::Plane { point, normal } => planes.push(HalfSpace { normal, offset: normal.dot(point) }),
            Solid::Sphere { radius, .. } => largest_ball = f64::max(largest_ball, radius),
        }
    }
    // Spheres may take room from the fluid, or make a bowl of their own.
    let depth = depth_between(&planes, -down, volume, width) + width.min(2.0 * largest_ball);
    head + if planes.is_empty() && largest_ball == 0.0 { 0.0 } else { steady.length() * depth.max(radius) }
}

fn depth_in(solid: Solid, point: DVec3) -> f64 {
    match solid {
        Solid::Plane { point: on, normal } => normal.dot(on - point),
        Solid::Sphere { position, radius } => radius - position.distance(point),
    }
}

/// For a strength of one.
pub fn attractor_potential(distance: f64) -> f64 {
    let soft = f64::from(SOFTENING_RADIUS);
    if distance < soft { (distance * distance / (soft * soft) - 3.0) / (2.0 * soft) } else { -1.0 / distance }
}

/// How deep `volume` stands between the planes: they are filled from their lowest point, in ever thicker slices.
fn depth_between(planes: &[HalfSpace], up: DVec3, volume: f64, width: f64) -> f64 {
    let far = 1e4 * planes.iter().fold(width, |far, plane| far.max(plane.offset.abs()));
    let Some(bottom) = nearest_point(up * -far, planes) else { return 0.0 };
    let (mut depth, mut filled) = (0.0, 0.0);
    while depth < far {
        let thickness = (depth / 16.0).max(width / 256.0);
        let area = cross_section(planes, bottom + up * (depth + thickness / 2.0), across(up), far);
        if area == 0.0 || filled + area * thickness >= volume {
            return depth + if area == 0.0 { 0.0 } else { (volume - filled) / area };
        }
        (depth, filled) = (depth + thickness, filled + area * thickness);
    }
    depth
}

/// The area that the planes leave of a square around `centre`, which reaches `far` along each of `axes`.
fn cross_section(planes: &[HalfSpace], centre: DVec3, axes: [DVec3; 2], far: f64) -> f64 {
    let edges =
        |corners: Vec<DVec2>| (0..corners.len()).map(move |at| [corners[at], corners[(at + 1) % corners.len()]]);
    let square = [[-far, -far], [far, -far], [far, far], [-far, far]].map(DVec2::from).to_vec();
    let corners = planes.iter().fold(square, |corners, plane| {
        let clipped = edges(corners).flat_map(|[from, to]| {
            let [before, after] = [from, to].map(|at| plane.height(centre + axes[0] * at.x + axes[1] * at.y));
            let crossing = || from + (to - from) * (before / (before - after));
            (before >= 0.0).then_some(from).into_iter().chain(((before >= 0.0) != (after >= 0.0)).then(crossing))
        });
        clipped.collect()
    });
    edges(corners).map(|[from, to]| from.perp_dot(to) / 2.0).sum::<f64>().abs()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_depth_in_a_box_a_funnel_and_on_an_open_floor_is_what_geometry_says() {
        let plane = |normal: [f64; 3], offset| HalfSpace { normal: DVec3::from(normal).normalize(), offset };
        let sides = |rise| [[1.0, rise, 0.0], [-1.0, rise, 0.0], [0.0, rise, 1.0], [0.0, rise, -1.0]];
        let floor = plane([0.0, 1.0, 0.0], 7.0);
        let tank = Vec::from_iter(sides(0.0).map(|normal| plane(normal, -1.0)).into_iter().chain([floor]));
        let funnel = sides(1.0).map(|normal| plane(normal, 0.0));
        // A pyramid of depth d with these sides holds 4d³/3.
        for (planes, depth) in [(&tank[..], 9.0), (&funnel, 3.0), (&[floor], 0.0)] {
            assert!((depth_between(planes, DVec3::Y, 36.0, 3.3) - depth).abs() < 0.02, "{depth}");
        }
    }
}
