//! Unbounded space, cut into cubes that are numbered row by row with 32-bit keys.
//!
//! Keys wrap, so cells that are far apart may share one. That costs time and never a result, since every candidate's
//! distance is tested.

/// What a step along y and along z adds to a key. With 1,627 cells along each side, a cube of space fills the keys.
const ROW: i64 = 1627;
const PLANE: i64 = 2_647_139;
/// From a key to those of the nine rows of cells around it, ascending.
pub const ROW_OFFSETS: [i64; 9] = [-PLANE - ROW, -PLANE, -PLANE + ROW, -ROW, 0, ROW, PLANE - ROW, PLANE, PLANE + ROW];

/// Adding 1.5 × 2⁵² rounds to a whole number, which the low bits then hold.
const ROUNDER: f64 = 6_755_399_441_055_744.0;

/// Where a cell is. Past 2⁵¹ cells, floats no longer hold consecutive integers, but there only equal coordinates are near.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell([u64; 3]);

impl Cell {
    /// The origin has the middle key, so that few scenes wrap.
    #[inline(always)]
    pub fn key(self) -> u32 {
        let [x, y, z] = self.0.map(|number| number as u32);
        x.wrapping_add(y.wrapping_mul(ROW as u32)).wrapping_add(z.wrapping_mul(PLANE as u32)) ^ 1 << 31
    }
}

#[derive(Clone, Copy)]
pub struct Cells {
    per_metre: f64,
}

impl Cells {
    /// Cells a little wider than `radius`, so that no rounding puts two neighbours two cells apart.
    pub fn new(radius: f64) -> Self {
        Self { per_metre: 1.0 / (radius * 1.0001) }
    }

    /// `position` is the bits of three floats.
    #[inline(always)]
    pub fn at(self, position: [u32; 3]) -> Cell {
        Cell(position.map(|bits| (f64::from(f32::from_bits(bits)) * self.per_metre + ROUNDER).to_bits()))
    }
}
