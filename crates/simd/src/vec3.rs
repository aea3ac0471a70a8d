//! A three-component vector in every lane.

use std::ops::{Add, Mul, Sub};

use super::{Floats, Mask, Simd};

#[derive(Clone, Copy)]
pub struct Vec3<S: Simd> {
    pub x: S::Floats,
    pub y: S::Floats,
    pub z: S::Floats,
}

impl<S: Simd> Vec3<S> {
    #[inline(always)]
    pub fn splat(simd: S, [x, y, z]: [f32; 3]) -> Self {
        Self { x: simd.float(x), y: simd.float(y), z: simd.float(z) }
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> S::Floats {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    /// The part at right angles to a unit vector.
    #[inline(always)]
    pub fn across(self, axis: Self) -> Self {
        self - axis * self.dot(axis)
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        Self { x: self.x * other.x, y: self.y * other.y, z: self.z * other.z }
    }

    #[inline(always)]
    pub fn select(mask: S::Mask, yes: Self, no: Self) -> Self {
        Self { x: mask.select(yes.x, no.x), y: mask.select(yes.y, no.y), z: mask.select(yes.z, no.z) }
    }

    /// Zeroes each component that is smaller than `least` in magnitude.
    #[inline(always)]
    pub fn flush(self, simd: S, least: f32) -> Self {
        let (least, zero) = (simd.float(least), simd.float(0.0));
        if S::LANES == 1 && least.lt(self.x.abs().at_most(self.y.abs()).at_most(self.z.abs())).bits() != 0 {
            return self;
        }
        Self {
            x: self.x.abs().lt(least).select(zero, self.x),
            y: self.y.abs().lt(least).select(zero, self.y),
            z: self.z.abs().lt(least).select(zero, self.z),
        }
    }
}

impl<S: Simd> Add for Vec3<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl<S: Simd> Sub for Vec3<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl<S: Simd> Mul<S::Floats> for Vec3<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: S::Floats) -> Self {
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}
