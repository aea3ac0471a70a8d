//! A record's bytes: its members, and the numbers in them.

use std::ops::Range;

use serde::Serialize;

#[derive(Clone, Debug)]
pub struct RecordShape {
    /// As code outside its namespace writes it.
    pub name: String,
    pub bytes: usize,
    pub align: usize,
    /// In order of offset.
    pub members: Vec<Member>,
}

/// A field, or several that share their bytes: neighbouring bit-fields, or an anonymous union.
#[derive(Clone, Debug, Serialize)]
pub struct Member {
    /// The names of several are joined by `+`.
    pub name: String,
    #[serde(rename = "type")]
    pub type_name: String,
    pub offset: usize,
    pub bytes: usize,
    #[serde(skip)]
    pub align: usize,
    /// False for one that owns memory. It stays in the user's array.
    #[serde(skip)]
    pub can_move: bool,
    /// If it is a short vector, what follows its name to reach each scalar, such as `.x` or `[0]`.
    #[serde(skip)]
    pub parts: Vec<String>,
    /// The bytes that are compared between runs. Padding is not among them.
    #[serde(skip)]
    pub numbers: Vec<Numbers>,
    /// The declaration of several, as C writes it.
    #[serde(skip)]
    pub shared: Option<Shared>,
}

#[derive(Clone, Debug)]
pub struct Shared {
    pub declaration: String,
    pub is_bit_fields: bool,
    /// Where the class that declares them starts in the record.
    pub class_offset: usize,
}

/// Neighbouring values of one kind, counted from the start of the record.
#[derive(Clone, Debug)]
pub struct Numbers {
    pub kind: NumberKind,
    pub bytes: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
pub enum NumberKind {
    Integers,
    Floats,
    Doubles,
    Pointers,
    LongDoubles,
}

/// A longer vector stays whole, as in the store.
pub const MAX_PARTS: usize = 16;

impl Numbers {
    pub fn push(list: &mut Vec<Self>, kind: NumberKind, bytes: Range<usize>) {
        match list.last_mut().filter(|last| last.kind == kind && last.bytes.end == bytes.start) {
            Some(last) => last.bytes.end = bytes.end,
            None => list.push(Self { kind, bytes }),
        }
    }
}

impl Member {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.name.split('+')
    }

    pub fn span(&self) -> Range<usize> {
        self.offset..self.offset + self.bytes
    }

    pub fn part_bytes(&self) -> usize {
        self.bytes / self.parts.len().max(1)
    }
}

impl RecordShape {
    /// The bytes between the members, and after the last.
    pub fn holes(&self) -> Vec<Range<usize>> {
        let starts = self.members.iter().map(|member| member.offset).chain([self.bytes]);
        let ends = [0].into_iter().chain(self.members.iter().map(|member| member.span().end));
        ends.zip(starts).map(|(end, start)| end..start).filter(|hole| !hole.is_empty()).collect()
    }

    /// With the members in falling order of alignment.
    pub fn reordered_bytes(&self) -> usize {
        self.members.iter().map(|member| member.bytes).sum::<usize>().next_multiple_of(self.align)
    }
}
