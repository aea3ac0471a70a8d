//! A camera and a picture size, as the constants that culling and drawing need.

use std::fmt;
use std::str::FromStr;

use glam::Vec3;
use stridelab_scene::Camera;

use crate::math::{across, narrow, narrow3, sin_cos};

pub const NEAR_METRES: f32 = 0.05;
/// The renderer widens tiny particles to about a pixel, so they can show from this far outside the picture.
const MARGIN_PIXELS: f64 = 2.0;
const MAX_PIXELS_PER_SIDE: u32 = 16_384;

/// In pixels, neither of them zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

impl Size {
    pub fn pixels(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }
}

impl Default for Size {
    fn default() -> Self {
        Self { width: 1280, height: 720 }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}x{}", self.width, self.height)
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let side = |text: &str| text.trim().parse().ok().filter(|side| (1..=MAX_PIXELS_PER_SIDE).contains(side));
        let sides = text.split_once(['x', 'X', '×']);
        let size = sides.and_then(|(width, height)| Some(Self { width: side(width)?, height: side(height)? }));
        size.ok_or_else(|| format!("expected a size such as 1280x720, each side from 1 to {MAX_PIXELS_PER_SIDE}"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub eye: [f32; 3],
    pub right: [f32; 3],
    pub up: [f32; 3],
    pub forward: [f32; 3],
    /// Half the picture's width and height at a depth of 1 m.
    pub slopes: [f32; 2],
    /// The same with the margin.
    pub(crate) cull_slopes: [f32; 2],
    pub size: Size,
    pub camera: Camera,
}

impl View {
    pub fn new(camera: Camera, size: Size) -> Self {
        let forward = (camera.target - camera.position) / camera.target.distance(camera.position);
        let [right, up] = across(forward);
        let (sine, cosine) = sin_cos(camera.fov / 2.0);
        let slope_per_pixel = sine / cosine / (f64::from(size.height) / 2.0);
        let slopes =
            |margin| [size.width, size.height].map(|side| narrow((f64::from(side) / 2.0 + margin) * slope_per_pixel));
        Self {
            eye: narrow3(camera.position),
            right: narrow3(right),
            up: narrow3(up),
            forward: narrow3(forward),
            slopes: slopes(0.0),
            cull_slopes: slopes(MARGIN_PIXELS),
            size,
            camera,
        }
    }

    /// Pixels per metre at a depth of 1 m.
    pub fn focal_length(&self) -> f32 {
        self.size.height as f32 / 2.0 / self.slopes[1]
    }

    pub fn depth_of(&self, point: [f32; 3]) -> f32 {
        (Vec3::from(point) - Vec3::from(self.eye)).dot(self.forward.into())
    }

    /// The unit vector from the eye through a pixel.
    pub(crate) fn ray_through(&self, [x, y]: [f32; 2]) -> Vec3 {
        let [right, up] = [x - self.size.width as f32 / 2.0, self.size.height as f32 / 2.0 - y];
        let ray =
            Vec3::from(self.forward) * self.focal_length() + Vec3::from(self.right) * right + Vec3::from(self.up) * up;
        ray / ray.length()
    }

    /// The pixel, from the top left, at which a point in front of the camera shows.
    pub fn project(&self, point: [f32; 3]) -> Option<[f32; 2]> {
        let (offset, depth) = (Vec3::from(point) - Vec3::from(self.eye), self.depth_of(point));
        let [x, y] = [self.right, self.up].map(|axis| offset.dot(axis.into()) * self.focal_length() / depth);
        (depth > NEAR_METRES).then_some([self.size.width as f32 / 2.0 + x, self.size.height as f32 / 2.0 - y])
    }
}
