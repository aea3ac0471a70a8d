//! A user's struct as fields and columns, from the compiler's debug information.

mod dwarf;
mod padding;

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub(crate) use self::dwarf::PROBE;
use self::dwarf::{Kind, Member, Type};
pub(crate) use self::padding::Padding;
use super::error::{HarnessError, Result};

const MAX_RECORD_BYTES: usize = 4096;
const MAX_COLUMNS: usize = 256;
/// Longer arrays stay whole, since loops index them at run time.
const MAX_SPLIT_ELEMENTS: usize = 4;
/// A matrix is split too.
const MAX_SPLIT_FLOATS: usize = 16;

/// What a column is made of. Integers have their size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Word {
    F32,
    F64,
    Signed(usize),
    Unsigned(usize),
    Pointer,
}

impl Word {
    fn unsigned(bytes: usize) -> Option<Self> {
        matches!(bytes, 1 | 2 | 4 | 8).then_some(Self::Unsigned(bytes))
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F64 => 8,
            Self::Signed(bytes) | Self::Unsigned(bytes) => bytes,
            Self::Pointer => size_of::<usize>(),
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }
}

/// The smallest part of a record that a layout moves: a number, a long array, a union or a run of bit-fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// Such as `position.x`.
    pub name: String,
    pub offset: usize,
    pub word: Word,
    pub words: usize,
}

impl Column {
    pub fn bytes(&self) -> usize {
        self.word.bytes() * self.words
    }

    pub fn range(&self) -> Range<usize> {
        self.offset..self.offset + self.bytes()
    }
}

/// A member of the record, or of one of its base classes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub type_name: String,
    pub offset: usize,
    pub bytes: usize,
    pub align: usize,
    pub columns: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub bytes: usize,
    pub align: usize,
    /// In the order of their offsets, as are the columns.
    pub fields: Vec<Field>,
    pub columns: Vec<Column>,
    pub(crate) padding: Padding,
}

impl Shape {
    /// From a library that was built round the probe. `name` is what the user calls the type.
    pub(crate) fn read(library: &[u8], name: &str) -> Result<Self> {
        let record = dwarf::read_record(library)?;
        let refuse = |problem: &str| Err(HarnessError::Type(format!("`{name}` {problem}")));
        let members = match &record.kind {
            _ if record.bytes > MAX_RECORD_BYTES => {
                return refuse(&format!(
                    "has {} bytes, and a record may have at most {MAX_RECORD_BYTES}",
                    record.bytes
                ));
            }
            Kind::Struct(members) => own_and_inherited(members, 0),
            Kind::Refused(reason) => return refuse(reason),
            _ => return refuse("is no struct, so it has no fields to lay out"),
        };
        let (mut fields, mut columns) = (Vec::new(), Vec::new());
        for member in &members {
            let Member { name: field, offset, ty, .. } = member;
            let field = if field.is_empty() { first_name(ty) } else { field };
            if let Some(reason) = obstacle(ty) {
                return refuse(&format!("cannot be laid out, because its member `{field}`, a `{}`, {reason}", ty.name));
            }
            let first = columns.len();
            split(ty, field, *offset, &mut columns);
            let (name, type_name, columns) = (field.to_owned(), ty.name.clone(), first..columns.len());
            let field = Field { name, type_name, offset: *offset, bytes: ty.bytes, align: ty.align, columns };
            fields.extend((!field.columns.is_empty()).then_some(field));
        }
        match columns.len() {
            0 => refuse("holds no data"),
            1..=MAX_COLUMNS => {
                Ok(Self { bytes: record.bytes, align: record.align, fields, columns, padding: Padding::of(&record) })
            }
            count => refuse(&format!("has {count} columns, and a record may have at most {MAX_COLUMNS}")),
        }
    }

    /// The bytes that belong to no column.
    pub fn holes(&self) -> Vec<Range<usize>> {
        let ends = [0].into_iter().chain(self.columns.iter().map(|column| column.range().end));
        let starts = self.columns.iter().map(|column| column.offset).chain([self.bytes]);
        ends.zip(starts).map(|(end, start)| end..start).filter(|hole| !hole.is_empty()).collect()
    }
}

/// The members of a struct, with those of its bases and anonymous structs among them. Each run of bit-fields becomes
/// one array of bytes.
fn own_and_inherited(members: &[Member], start: usize) -> Vec<Member> {
    let mut flat = Vec::new();
    for run in members.chunk_by(|one, next| one.bits.is_some() && next.bits.is_some()) {
        let (first, offset) = (&run[0], start + run[0].offset);
        match (&first.ty.kind, &run[run.len() - 1].bits) {
            (_, Some(last)) => {
                let bytes = last.end.div_ceil(8) - first.offset;
                let word = Word::unsigned(bytes).filter(|_| offset.is_multiple_of(bytes));
                let (align, kind) = (word.map_or(1, Word::bytes), word.map_or(Kind::Wide(bytes), Kind::Scalar));
                let name = run.iter().map(|member| &*member.name).collect::<Vec<_>>().join("+");
                let ty = Type { name: "bit-fields".into(), bytes, align, kind, cleans_up: false };
                flat.push(Member { name, offset, bits: None, ty });
            }
            (Kind::Struct(inner), _) if first.name.is_empty() => flat.extend(own_and_inherited(inner, offset)),
            _ => flat.push(Member { offset, ..first.clone() }),
        }
    }
    flat
}

/// What an anonymous union is called.
fn first_name(ty: &Type) -> &str {
    match &ty.kind {
        Kind::Struct(members) | Kind::Union(members) => members
            .first()
            .map_or("", |member| if member.name.is_empty() { first_name(&member.ty) } else { &member.name }),
        _ => "",
    }
}

impl Type {
    fn parts(&self) -> Vec<&Type> {
        match &self.kind {
            Kind::Array(element, _) => vec![element],
            Kind::Struct(members) | Kind::Union(members) => members.iter().map(|member| &member.ty).collect(),
            Kind::Enum(_, variants) => variants.iter().map(|variant| &variant.member.ty).collect(),
            _ => Vec::new(),
        }
    }

    fn holds_a_pointer(&self) -> bool {
        matches!(self.kind, Kind::Scalar(Word::Pointer)) || self.parts().into_iter().any(Self::holds_a_pointer)
    }

    /// The word that all of it is made of, with no padding.
    fn only_word(&self) -> Option<Word> {
        let parts = self.parts();
        let covered = match &self.kind {
            Kind::Scalar(word) => return Some(*word),
            Kind::Array(element, len) => element.bytes * len,
            Kind::Struct(_) => parts.iter().map(|part| part.bytes).sum(),
            Kind::Union(_) => parts.iter().map(|part| part.bytes).min()?,
            _ => return None,
        };
        let word = parts.first()?.only_word()?;
        (covered == self.bytes && parts.iter().all(|part| part.only_word() == Some(word))).then_some(word)
    }
}

/// Why a member cannot be moved as bytes.
fn obstacle(ty: &Type) -> Option<&'static str> {
    match ty.kind {
        Kind::Refused(reason) => Some(reason),
        _ if ty.cleans_up && ty.holds_a_pointer() => Some(
            "owns memory and cannot be moved as bytes. Keep it in a table beside the records, and store its index or a \
            plain pointer",
        ),
        _ => ty.parts().into_iter().find_map(obstacle),
    }
}

fn split(ty: &Type, name: &str, offset: usize, columns: &mut Vec<Column>) {
    let is_small_matrix =
        ty.only_word().is_some_and(|word| word.is_float() && ty.bytes <= MAX_SPLIT_FLOATS * word.bytes());
    match &ty.kind {
        _ if ty.bytes == 0 => {}
        Kind::Array(element, len) if *len <= MAX_SPLIT_ELEMENTS || is_small_matrix => {
            for index in 0..*len {
                split(element, &format!("{name}[{index}]"), offset + index * element.bytes, columns);
            }
        }
        Kind::Struct(members) => {
            let members = own_and_inherited(members, offset);
            for member in &members {
                let own = if member.name.is_empty() { first_name(&member.ty) } else { &member.name };
                // A wrapper adds nothing to the name, and rustc calls a tuple's members `__0` and so on.
                let path = format!("{name}.{}", own.trim_start_matches("__"));
                split(&member.ty, if members.len() == 1 { name } else { &path }, member.offset, columns);
            }
        }
        _ => {
            let widest = [8, 4, 2, 1].into_iter().find(|&bytes| bytes <= ty.align && ty.bytes.is_multiple_of(bytes));
            let word = ty.only_word().unwrap_or(Word::Unsigned(widest.unwrap_or(1)));
            columns.push(Column { name: name.to_owned(), offset, word, words: ty.bytes / word.bytes() });
        }
    }
}
