//! The constants that `harness/` is compiled with: where one layout keeps each field.

use std::fmt::Write;

use crate::arrangement::{Arrangement, Piece};
use crate::shape::RecordShape;

/// How many times the records may move into the layout in one run.
pub const MAX_MOVES: usize = 1 << 18;
/// Arrays start an odd number of cache lines apart, so that they do not compete for the same sets.
const STAGGER_BYTES: usize = 5 * 64;

pub struct Constants<'a> {
    pub shape: &'a RecordShape,
    pub arrangement: &'a Arrangement,
    /// The members that a run sums up.
    pub used: &'a [usize],
    pub capacity: usize,
    pub sites: usize,
    pub stages: usize,
    pub is_probe: bool,
    pub is_plain: bool,
    pub has_follower: bool,
}

impl Constants<'_> {
    fn lead_bytes(&self, array: usize) -> usize {
        // Room for a pointer to a whole record, through which bit-fields are reached.
        (self.shape.bytes.next_multiple_of(4096) + array * STAGGER_BYTES % 4096).next_multiple_of(self.shape.align)
    }

    /// The arguments `first, tile_bytes, bytes` for what lies `offset` bytes into the record, in a piece of an array.
    pub fn place(&self, (array, piece): (usize, &Piece), offset: usize) -> String {
        format!(
            "{}, {}, {}",
            self.first((array, piece), offset),
            self.arrangement.arrays[array].tile_bytes,
            piece.bytes
        )
    }

    fn first(&self, (array, piece): (usize, &Piece), offset: usize) -> String {
        format!("advise_array{array} + {}", self.lead_bytes(array) + piece.start + offset - piece.offset)
    }

    pub fn static_bytes(&self) -> usize {
        (0..self.arrangement.arrays.len()).map(|array| self.array_bytes(array)).sum()
    }

    fn array_bytes(&self, array: usize) -> usize {
        2 * self.lead_bytes(array)
            + self.capacity.div_ceil(self.arrangement.tile) * self.arrangement.arrays[array].tile_bytes
    }

    fn column(&self, (array, piece): (usize, &Piece)) -> String {
        format!(
            " X({}, {}, {}, {})",
            piece.offset,
            piece.bytes,
            self.first((array, piece), piece.offset),
            self.arrangement.arrays[array].tile_bytes
        )
    }

    /// What comes before the user's code, and before `timing.c`.
    pub fn prelude(&self) -> String {
        let Self { shape, arrangement, .. } = self;
        let arrays =
            (0..arrangement.arrays.len()).map(|array| format!(" X(advise_array{array}, {})", self.array_bytes(array)));
        let used_columns = match arrangement.arrays.is_empty() {
            true => String::from_iter(
                self.used.iter().map(|&it| format!(" X({}, 1, (char *)0, 0)", shape.members[it].offset)),
            ),
            false => arrangement
                .pieces()
                .filter(|(_, it)| self.used.contains(&it.member))
                .map(|it| self.column(it))
                .collect(),
        };
        let digests = self.used.iter().enumerate().flat_map(|(number, &member)| {
            shape.members[member]
                .numbers
                .iter()
                .map(move |it| format!(" DIGEST_{}({number}, {}, {})", it.kind, it.bytes.start, it.bytes.len()))
        });
        let number = |value: usize| format!(" {value}");
        let defines = [
            ("BYTES", number(shape.bytes)),
            ("TILE_SHIFT", number(arrangement.tile.ilog2() as usize)),
            ("CAPACITY", number(self.capacity)),
            ("SITES", number(self.sites)),
            ("STAGES", number(self.stages)),
            ("MAX_MOVES", number(MAX_MOVES)),
            ("DIGESTS", number(self.used.len())),
            ("IS_PROBE", number(self.is_probe.into())),
            ("ALL_MOVE", number(self.is_plain.into())),
            ("HAS_FOLLOWER", number(self.has_follower.into())),
            ("HAS_COLUMNS", number((!arrangement.arrays.is_empty()).into())),
            ("ARRAYS(X)", arrays.collect()),
            ("COLUMNS(X)", arrangement.pieces().map(|it| self.column(it)).collect()),
            ("USED_COLUMNS(X)", used_columns),
            ("DIGEST_RECORD", digests.collect()),
        ];
        let mut text = "#line 1 \"<advise>\"\n".to_owned();
        defines.iter().for_each(|(name, value)| _ = writeln!(text, "#define ADVISE_{name}{value}"));
        text += include_str!("harness/access.h");
        for (number, member) in shape.members.iter().enumerate().filter(|(_, it)| !it.parts.is_empty()) {
            let offsets = member.span().step_by(member.part_bytes());
            let firsts =
                offsets.map(|offset| arrangement.holding(offset, 1).map_or("0".into(), |it| self.first(it, offset)));
            _ = writeln!(
                text,
                "static char *const advise_parts{number}[] __attribute__((unused)) = {{{}}};",
                Vec::from_iter(firsts).join(", ")
            );
        }
        text
    }
}
