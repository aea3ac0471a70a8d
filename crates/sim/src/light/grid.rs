//! The nodes of a box that faces the sun. x and y lie across the rays, and z leads away from the sun.
//!
//! Nodes are stored by y, then z, then x. So a plane of one y holds whole rays, and a vector holds neighbouring ones.

use glam::Vec3 as Point;
use stridelab_simd::{Floats, Simd, Vec3, Words};

/// How many nodes there are along x and y, and along z.
pub const SIDE: usize = 128;
pub const SLICES: usize = 64;
pub const PLANE_NODES: usize = SLICES * SIDE;
pub const NODES: usize = SIDE * PLANE_NODES;
pub const LAST_NODE: Point = Point::new((SIDE - 1) as f32, (SIDE - 1) as f32, (SLICES - 1) as f32);

#[derive(Clone, Copy)]
pub struct Sphere {
    pub centre: Point,
    pub radius: f32,
}

pub struct Grid {
    /// Unit vectors along x, y and z.
    pub axes: [[f32; 3]; 3],
    /// The first node, in metres along the axes.
    pub first: Point,
    pub nodes_per_metre: Point,
}

/// The cell that a point lies in. A point outside the box counts as on its nearest face.
pub struct Cell<S: Simd> {
    /// Of its first node.
    pub index: S::Words,
    /// How far the point is towards the next node along each axis, from 0 to 1.
    pub share: Vec3<S>,
}

impl Grid {
    /// In metres along the axes.
    pub fn turn(&self, point: Point) -> Point {
        self.axes.map(|axis| point.dot(axis.into())).into()
    }

    #[inline(always)]
    pub fn cell_of<S: Simd>(&self, simd: S, point: Vec3<S>) -> Cell<S> {
        let ((x, share_x), (y, share_y), (z, share_z)) =
            (self.along(simd, 0, point), self.along(simd, 1, point), self.along(simd, 2, point));
        let index = y.shl(PLANE_NODES.ilog2()) | z.shl(SIDE.ilog2()) | x;
        Cell { index, share: Vec3 { x: share_x, y: share_y, z: share_z } }
    }

    #[inline(always)]
    fn along<S: Simd>(&self, simd: S, axis: usize, point: Vec3<S>) -> (S::Words, S::Floats) {
        let metres = point.dot(Vec3::splat(simd, self.axes[axis])) - simd.float(self.first[axis]);
        let most = simd.float(LAST_NODE[axis] - 1.0 / 1024.0);
        let place = (metres * simd.float(self.nodes_per_metre[axis])).at_least(simd.float(0.0)).at_most(most);
        let node = place.to_words_clamped(most);
        (node, place - node.to_floats())
    }
}
