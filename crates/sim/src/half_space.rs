//! Half-spaces in `f64`, and the nearest point that lies in all of them.

use glam::DVec3;

/// The points whose [height](Self::height) is not below zero.
#[derive(Clone, Copy, Debug, Default)]
pub struct HalfSpace {
    /// Of unit length.
    pub normal: DVec3,
    /// The boundary's distance from the origin, along the normal.
    pub offset: f64,
}

impl HalfSpace {
    pub fn height(self, point: DVec3) -> f64 {
        self.normal.dot(point) - self.offset
    }

    /// Whether the point is outside by more than rounding can explain.
    pub fn excludes(self, point: DVec3) -> bool {
        self.height(point) < -1e-13 * (self.offset.abs() + point.abs().element_sum())
    }
}

/// The point nearest to `target` that lies in every half-space, or `None` if they share no point.
///
/// Seidel's algorithm: if the nearest point so far misses the next half-space, the answer lies on that one's boundary.
/// So it is sought on a face, then on an edge, and then in a corner.
#[inline(always)]
pub fn nearest_point(target: DVec3, spaces: &[HalfSpace]) -> Option<DVec3> {
    nearest_across(target, spaces, [], |on_face, spaces, first| {
        nearest_across(on_face, spaces, [first], |on_edge, spaces, second| {
            nearest_across(on_edge, spaces, [first, second], |corner, spaces, _| {
                spaces.iter().all(|space| !space.excludes(corner)).then_some(corner)
            })
        })
    })
}

/// The point may only move at right angles to `fixed`, which are orthonormal. `on_boundary` goes on from a boundary's
/// nearest point, with the earlier half-spaces and one more fixed direction.
#[inline(always)]
fn nearest_across<const N: usize>(
    target: DVec3,
    spaces: &[HalfSpace],
    fixed: [DVec3; N],
    on_boundary: impl Fn(DVec3, &[HalfSpace], DVec3) -> Option<DVec3>,
) -> Option<DVec3> {
    let mut point = target;
    for (index, space) in spaces.iter().enumerate() {
        if space.excludes(point) {
            let free = fixed.iter().fold(space.normal, |rest, &axis| rest - axis * rest.dot(axis));
            if free.length_squared() < 1e-18 {
                return None;
            }
            let nearest = target - free * (space.height(target) / free.length_squared());
            point = on_boundary(nearest, &spaces[..index], free / free.length())?;
        }
    }
    Some(point)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_point_is_on_a_face_an_edge_or_a_corner_or_there_is_none() {
        let octant = DVec3::AXES.map(|normal| HalfSpace { normal, offset: 1.0 });
        for target in [[2.0, 3.0, 4.0], [-2.0, 3.0, 4.0], [-2.0, 3.0, 0.0], [-2.0, -3.0, 0.5]].map(DVec3::from) {
            assert_eq!(nearest_point(target, &octant), Some(target.max(DVec3::ONE)));
        }
        let apart = [octant[0], HalfSpace { normal: DVec3::NEG_X, offset: 0.0 }];
        assert_eq!(nearest_point(DVec3::ZERO, &apart), None);
    }
}
