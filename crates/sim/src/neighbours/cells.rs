//! Unbounded space, cut into cubes that are numbered row by row with 32-bit keys.
//!
//! Keys wrap, so cells that are far apart may share one. That costs time and never a result, since every candidate's
//! distance is tested.

use glam::{DVec3, Vec3};

/// So many rows of cells touch a cell, with its own.
pub const ROWS_AROUND: usize = 9;
/// No key wraps or is shared among the cells that are at most this many from the origin along each axis.
const MAX_DENSE_CELLS: f64 = 800.0;
/// A dense numbering has room for the particles to spread by so many cells before the next grid.
const SPARE_CELLS: u32 = 4;

/// Adding 1.5 × 2⁵² rounds to a whole number, which the low bits then hold.
const ROUNDER: f64 = 6_755_399_441_055_744.0;

/// Where a cell is. Past 2⁵¹ cells, floats no longer hold consecutive integers, but there only equal coordinates are near.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell([u64; 3]);

/// What a step along y and along z adds to a key.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Numbering {
    row: u32,
    plane: u32,
}

impl Numbering {
    /// With 1,627 cells along each side, a cube of space fills the keys.
    pub const WIDE: Self = Self { row: 1627, plane: 2_647_139 };

    /// The origin has the middle key, so that few scenes wrap.
    #[inline(always)]
    pub fn key(self, cell: Cell) -> u32 {
        let [x, y, z] = cell.0.map(|number| number as u32);
        x.wrapping_add(y.wrapping_mul(self.row)).wrapping_add(z.wrapping_mul(self.plane)) ^ 1 << 31
    }

    /// From a key to those of the nine rows of cells around it, ascending.
    #[inline(always)]
    pub fn row_offsets(self) -> [i64; ROWS_AROUND] {
        let (row, plane) = (i64::from(self.row), i64::from(self.plane));
        [-plane - row, -plane, -plane + row, -row, 0, row, plane - row, plane, plane + row]
    }
}

/// A box around the particles, in metres.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub low: Vec3,
    pub high: Vec3,
}

impl Bounds {
    pub const EMPTY: Self = Self { low: Vec3::INFINITY, high: Vec3::NEG_INFINITY };

    pub fn join(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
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

    /// How many cells the box touches along x and y at most, with one on either side. `None` if it is empty or far out.
    fn sides(self, Bounds { low, high }: Bounds) -> Option<[u32; 2]> {
        let [low, high] = [low, high].map(|corner| corner.as_dvec3() * self.per_metre);
        let is_near = low.abs().max(high.abs()).cmple(DVec3::splat(MAX_DENSE_CELLS)).all();
        is_near.then(|| (high - low).truncate().to_array().map(|cells| cells as u32 + 4))
    }

    /// Rows and planes that are little longer than the box needs, since dense keys sort faster.
    pub fn numbering_for(self, bounds: Bounds) -> Numbering {
        let Some([x, y]) = self.sides(bounds) else { return Numbering::WIDE };
        Numbering { row: x + SPARE_CELLS, plane: (x + SPARE_CELLS) * (y + SPARE_CELLS) }
    }

    /// Whether `numbering` orders the box's cells as [`Numbering::WIDE`] does. Then the choice changes no bit.
    pub fn suit(self, numbering: Numbering, bounds: Bounds) -> bool {
        numbering == Numbering::WIDE
            || self.sides(bounds).is_some_and(|[x, y]| x <= numbering.row && y <= numbering.plane / numbering.row)
    }

    /// `position` is the bits of three floats.
    #[inline(always)]
    pub fn at(self, position: [u32; 3]) -> Cell {
        Cell(position.map(|bits| (f64::from(f32::from_bits(bits)) * self.per_metre + ROUNDER).to_bits()))
    }
}
