//! The constants that `harness/` is compiled with: where one layout keeps each field.

use std::fmt::Write;

use super::modes::Mode;
use super::record::NativeRecord;
use crate::arrangement::{Arrangement, Piece};
use crate::shape::Numbers;

/// How many times the records may move into the layout in one run.
pub const MAX_MOVES: usize = 1 << 18;
/// Arrays start an odd number of cache lines apart, so that they do not compete for the same sets.
const STAGGER_BYTES: usize = 5 * 64;

/// One build's choices.
pub struct Constants<'a> {
    /// Of its files.
    pub name: String,
    pub record: &'a NativeRecord,
    pub arrangement: &'a Arrangement,
    /// By site. The last is the follower's.
    pub modes: &'a [Mode],
    /// The members that a run sums up.
    pub used: &'a [usize],
    /// `None` in the probe, which moves no record.
    pub capacity: Option<usize>,
}

impl Constants<'_> {
    pub fn follower_mode(&self) -> Mode {
        self.modes[self.modes.len() - 1]
    }

    /// Room for a pointer to a whole record, through which bit-fields are reached.
    fn lead_bytes(&self, array: usize) -> usize {
        let shape = &self.record.shape;
        (shape.bytes.next_multiple_of(4096) + array * STAGGER_BYTES % 4096).next_multiple_of(shape.align)
    }

    /// The arguments `first, tile_bytes, bytes` for what lies `offset` bytes into the record, in a piece of an array.
    pub fn place(&self, (array, piece): (usize, &Piece), offset: usize) -> String {
        let tile_bytes = self.arrangement.arrays[array].tile_bytes;
        format!("{}, {tile_bytes}, {}", self.first((array, piece), offset), piece.bytes)
    }

    fn first(&self, (array, piece): (usize, &Piece), offset: usize) -> String {
        format!("advise_array{array} + {}", self.lead_bytes(array) + piece.start + offset - piece.offset)
    }

    pub fn array_bytes(&self) -> impl Iterator<Item = usize> {
        let tiles = self.capacity.unwrap_or(0).div_ceil(self.arrangement.tile);
        self.arrangement
            .arrays
            .iter()
            .zip(0..)
            .map(move |(it, array)| 2 * self.lead_bytes(array) + tiles * it.tile_bytes)
    }

    /// What comes before the user's code, and before `timing.c`.
    pub fn prelude(&self, stages: usize) -> String {
        let (shape, arrangement) = (&self.record.shape, self.arrangement);
        let column = |it: (usize, &Piece)| format!(" X({}, {})", it.1.offset, self.place(it, it.1.offset));
        let (mut used_columns, mut digests) = (String::new(), String::new());
        for (number, &used) in self.used.iter().enumerate() {
            used_columns.extend(arrangement.pieces().filter(|(_, it)| it.member == used).map(column));
            if arrangement.arrays.is_empty() {
                _ = write!(used_columns, " X({}, (char *)0, 0, 1)", shape.members[used].offset);
            }
            for Numbers { kind, bytes } in &shape.members[used].numbers {
                _ = write!(digests, " DIGEST_{kind}({number}, {}, {})", bytes.start, bytes.len());
            }
        }
        let numbers = [
            ("BYTES", shape.bytes),
            ("TILE_SHIFT", arrangement.tile.ilog2() as usize),
            ("CAPACITY", self.capacity.unwrap_or(0)),
            ("SITES", self.modes.len()),
            ("STAGES", stages),
            ("MAX_MOVES", MAX_MOVES),
            ("DIGESTS", self.used.len()),
            ("IS_PROBE", self.capacity.is_none().into()),
            ("ALL_MOVE", self.record.is_plain.into()),
            ("HAS_FOLLOWER", (self.follower_mode() != Mode::Plain).into()),
            ("HAS_COLUMNS", (!arrangement.arrays.is_empty()).into()),
        ];
        let arrays = self.array_bytes().enumerate().map(|(array, bytes)| format!(" X(advise_array{array}, {bytes})"));
        let lists = [
            ("ARRAYS(X)", arrays.collect()),
            ("COLUMNS(X)", arrangement.pieces().map(column).collect()),
            ("USED_COLUMNS(X)", used_columns),
            ("DIGEST_RECORD", digests),
        ];
        let mut text = "#line 1 \"<advise>\"\n".to_owned();
        for (name, value) in numbers.map(|(name, value)| (name, value.to_string())).into_iter().chain(lists) {
            _ = writeln!(text, "#define ADVISE_{name} {value}");
        }
        text += include_str!("harness/access.h");
        for (number, member) in shape.members.iter().enumerate().filter(|(_, it)| !it.parts.is_empty()) {
            let first = |offset| arrangement.holding(offset, 1).map_or("0".into(), |it| self.first(it, offset)) + ", ";
            let firsts = String::from_iter(member.span().step_by(member.part_bytes()).map(first));
            _ = writeln!(text, "static char *const advise_parts{number}[] __attribute__((unused)) = {{{firsts}}};");
        }
        text
    }
}
