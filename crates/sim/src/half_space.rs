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
pub fn nearest_point(target: DVec3, spaces: &[HalfSpace]) -> Option<DVec3> {
    nearest_across(target, spaces, [DVec3::ZERO; 3], 0)
}

/// Seidel's algorithm: if the nearest point so far misses the next half-space, the answer lies on that one's boundary.
///
/// The point may only move at right angles to the first `fixed_count` of `fixed`, which are orthonormal.
fn nearest_across(target: DVec3, spaces: &[HalfSpace], mut fixed: [DVec3; 3], fixed_count: usize) -> Option<DVec3> {
    let mut point = target;
    for (index, space) in spaces.iter().enumerate() {
        if space.excludes(point) {
            let free = fixed[..fixed_count].iter().fold(space.normal, |rest, &axis| rest - axis * rest.dot(axis));
            if fixed_count == fixed.len() || free.length_squared() < 1e-18 {
                return None;
            }
            fixed[fixed_count] = free / free.length();
            let on_boundary = target - free * (space.height(target) / free.length_squared());
            point = nearest_across(on_boundary, &spaces[..index], fixed, fixed_count + 1)?;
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
