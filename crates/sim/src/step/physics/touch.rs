//! The pointer as a force. It acts on a cone around the ray from the eye, so it reaches whatever lies under the pointer,
//! at any depth. Particles in the cone take on the velocity of a flow, as they do in a wind, so none gets faster than that.

use stridelab_scene::STEPS_PER_SECOND;
use stridelab_simd::{Floats, Simd, Vec3};

use crate::math::narrow;
use crate::substeps::Substeps;
use crate::{NEAR_METRES, View};

/// The share of the difference from the flow that is left after a second, on the ray itself.
const KEPT_PER_SECOND: f64 = 1e-6;
/// A pointer that jumps across the picture drags no faster than this many of the picture's heights a second.
const MAX_SWEEP: f32 = 2.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumMessage, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Gesture {
    /// Drags the particles under the pointer along, and swirls them.
    #[default]
    Stir,
    /// Draws the particles in towards the pointer.
    Pull,
    /// Drives the particles away from the pointer.
    Blast,
}

impl Gesture {
    /// The radius in which it acts, in heights of the picture.
    pub fn reach(self) -> f32 {
        match self {
            Self::Stir => 0.13,
            Self::Pull => 0.3,
            Self::Blast => 0.16,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Touch {
    pub gesture: Gesture,
    /// From the picture's top left.
    pub pixel: [f32; 2],
}

/// A touch as the constants of one substep.
#[derive(Clone, Copy, Debug)]
pub struct Cone {
    eye: [f32; 3],
    ray: glam::Vec3,
    /// The radius at a depth of 1 m.
    slope: f32,
    /// The pointer's velocity at a depth of 1 m.
    sweep: glam::Vec3,
    /// The flow's speeds around the ray and away from it, 1 m from the ray.
    around: f32,
    outward: f32,
    share: f32,
}

impl Cone {
    /// `earlier` is that of the step before.
    pub fn new(Touch { gesture, pixel }: Touch, view: &View, earlier: Option<Self>, substeps: Substeps) -> Self {
        let (ray, height) = (view.ray_through(pixel), 2.0 * view.slopes[1]);
        // Input comes at its own pace, so the velocity is a running mean.
        let sweep = earlier.map_or(glam::Vec3::ZERO, |it| it.sweep.lerp((ray - it.ray) * STEPS_PER_SECOND as f32, 0.3));
        let sweep = if sweep.length() < 1e-6 { glam::Vec3::ZERO } else { sweep.clamp_length_max(MAX_SWEEP * height) };
        let (around, outward) = match gesture {
            Gesture::Stir => (6.0, -0.5),
            Gesture::Pull => (2.0, -3.5),
            Gesture::Blast => (0.0, 12.0),
        };
        let share = narrow(1.0 - substeps.share_kept(KEPT_PER_SECOND));
        Self { eye: view.eye, ray, slope: gesture.reach() * height, sweep, around, outward, share }
    }

    /// The velocity one substep later. Outside the cone it keeps its bits.
    #[inline(always)]
    pub fn act<S: Simd>(&self, simd: S, position: Vec3<S>, velocity: Vec3<S>) -> Vec3<S> {
        let (ray, offset) = (Vec3::splat(simd, self.ray.into()), position - Vec3::splat(simd, self.eye));
        let depth = offset.dot(ray);
        let (beside, radius) = (offset - ray * depth, depth * simd.float(self.slope));
        let inside = simd.float(1.0) - beside.dot(beside) / (radius * radius);
        let flow = Vec3::splat(simd, self.sweep.into()) * depth
            + ray.cross(beside) * simd.float(self.around)
            + beside * simd.float(self.outward);
        let is_reached = simd.float(0.0).lt(inside) & simd.float(NEAR_METRES).lt(depth);
        Vec3::select(is_reached, velocity + (flow - velocity) * (inside * inside * simd.float(self.share)), velocity)
    }
}
