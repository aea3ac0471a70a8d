//! The layouts that are tried, and where each puts a record's members.

use std::cmp::Reverse;

use crate::shape::RecordShape;

/// From the easiest to adopt to the hardest, which is how ties are broken.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    serde::Serialize,
    strum::Display,
    strum::EnumMessage,
    clap::ValueEnum
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Candidate {
    /// your array, as it is
    Aos,
    /// one array, with the used fields first and no needless padding
    AosReordered,
    /// one array of the used fields, and one of the rest
    HotCold,
    /// an array for each field
    SoaField,
    /// an array for each scalar
    Soa,
    /// tiles of 16 records, scalar by scalar
    Aosoa16,
    /// tiles of 8 records, scalar by scalar
    Aosoa8,
    /// tiles of 4 records, scalar by scalar
    Aosoa4,
}

impl Candidate {
    /// The likeliest winners come first, for when time is too short for all.
    pub(crate) const BY_PROMISE: [Self; 8] = [
        Self::Aos,
        Self::Soa,
        Self::SoaField,
        Self::HotCold,
        Self::AosReordered,
        Self::Aosoa8,
        Self::Aosoa16,
        Self::Aosoa4,
    ];

    pub(crate) fn about(self) -> &'static str {
        strum::EnumMessage::get_documentation(&self).unwrap_or_default()
    }

    pub(crate) fn tile(self) -> usize {
        match self {
            Self::Aosoa16 => 16,
            Self::Aosoa8 => 8,
            Self::Aosoa4 => 4,
            _ => 1,
        }
    }
}

/// What the timed code does with one member.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// The array of `hot-cold` that it goes to. The hot one is 0.
    pub group: usize,
    /// Whether the code needs it in one piece, as when it passes a vector by reference.
    pub stays_whole: bool,
}

/// A member, or one scalar of it, at its place in an array.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Piece {
    pub member: usize,
    pub part: Option<usize>,
    /// In the user's record.
    pub offset: usize,
    pub bytes: usize,
    pub align: usize,
    /// In a tile.
    pub start: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PieceArray {
    pub pieces: Vec<Piece>,
    pub tile_bytes: usize,
}

#[derive(Clone, Debug)]
pub struct Arrangement {
    pub candidate: Candidate,
    /// How many records a tile has.
    pub tile: usize,
    /// None in `aos`. A member that cannot move is in none.
    pub arrays: Vec<PieceArray>,
}

impl Arrangement {
    pub fn new(candidate: Candidate, shape: &RecordShape, usages: &[Usage]) -> Self {
        let (tile, mut pieces) = (candidate.tile(), Vec::new());
        for (member, it) in
            shape.members.iter().enumerate().filter(|(_, it)| it.can_move && candidate != Candidate::Aos)
        {
            let whole = Piece { member, part: None, offset: it.offset, bytes: it.bytes, align: it.align, start: 0 };
            if candidate < Candidate::Soa || it.parts.is_empty() || usages[member].stays_whole {
                pieces.push(whole);
                continue;
            }
            let (bytes, align) = (it.part_bytes(), it.align.min(it.part_bytes()));
            let part = |part| Piece { part: Some(part), offset: it.offset + part * bytes, bytes, align, ..whole };
            pieces.extend((0..it.parts.len()).map(part));
        }
        let group = |piece: &Piece| usages[piece.member].group;
        pieces.sort_by_key(|piece| (group(piece), Reverse(piece.align)));
        let arrays = pieces.chunk_by(|a, b| match candidate {
            Candidate::HotCold => group(a) == group(b),
            Candidate::SoaField | Candidate::Soa => false,
            _ => true,
        });
        Self { candidate, tile, arrays: arrays.map(|pieces| PieceArray::new(pieces, tile)).collect() }
    }

    /// One for each of `candidates`, but of equal ones only the easiest to adopt.
    pub fn distinct(candidates: &[Candidate], shape: &RecordShape, usages: &[Usage]) -> Vec<Self> {
        let all = Vec::from_iter(candidates.iter().map(|&candidate| Self::new(candidate, shape, usages)));
        let is_the_users = |it: &Self| match &it.arrays[..] {
            [only] => {
                it.tile == 1 && only.tile_bytes == shape.bytes && only.pieces.iter().all(|it| it.start == it.offset)
            }
            _ => false,
        };
        let mut distinct: Vec<Self> = Vec::new();
        for next in all.into_iter().filter(|it| !is_the_users(it)) {
            match distinct.iter_mut().find(|known| known.arrays == next.arrays) {
                Some(known) => known.candidate = known.candidate.min(next.candidate),
                None => distinct.push(next),
            }
        }
        distinct
    }

    /// Each piece, with the number of its array.
    pub fn pieces(&self) -> impl Iterator<Item = (usize, &Piece)> {
        self.arrays.iter().enumerate().flat_map(|(number, array)| array.pieces.iter().map(move |piece| (number, piece)))
    }

    /// The piece that holds these bytes of the record.
    pub fn holding(&self, offset: usize, bytes: usize) -> Option<(usize, &Piece)> {
        self.pieces().find(|(_, piece)| piece.offset <= offset && offset + bytes <= piece.offset + piece.bytes)
    }
}

impl PieceArray {
    /// As C lays out a struct that has an array of `tile` for each piece.
    fn new(pieces: &[Piece], tile: usize) -> Self {
        let (mut pieces, mut end) = (pieces.to_vec(), 0usize);
        for piece in &mut pieces {
            piece.start = end.next_multiple_of(piece.align);
            end = piece.start + tile * piece.bytes;
        }
        Self { tile_bytes: end.next_multiple_of(pieces.iter().map(|piece| piece.align).max().unwrap_or(1)), pieces }
    }
}
