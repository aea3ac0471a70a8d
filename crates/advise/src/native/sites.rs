//! The places in a flat file that a rewrite may change.

use std::ops::Range;

use crate::backend::{Remark, SourceLine};

pub type SourceRange = Range<usize>;

#[derive(Clone, Debug)]
pub struct Site {
    /// The same in every file that includes its line.
    pub number: usize,
    pub form: Form,
    pub span: SourceRange,
    pub line: SourceLine,
    /// An index into [`Findings::functions`].
    pub function: usize,
    /// The text that yields its record, unless that is an implicit `this`.
    pub record: Option<SourceRange>,
    pub record_text: String,
}

#[derive(Clone, Debug)]
pub enum Form {
    /// `p.member`, or with a `part`, `p.member.x`.
    Field {
        member: usize,
        part: Option<usize>,
        is_pointed_at: bool,
    },
    /// `p.member[k]`, in a short vector.
    Element {
        member: usize,
        bracket: usize,
    },
    /// A bit-field, or a field of an anonymous union. It has no place of its own, so the record before its name is
    /// replaced by a shifted one. That is the span, which is empty for an implicit `this`.
    Shared {
        member: usize,
        is_pointer: bool,
        class_offset: usize,
    },
    /// A record that is copied.
    Load,
    /// The left side of an assignment of a record, which ends at `end`.
    Store {
        equals: usize,
        end: usize,
    },
    /// `records[i]`.
    Subscript {
        bracket: usize,
    },
    /// What a range-for goes through. If it copies each record, the next site is a [`Self::LoopCopy`].
    Range {
        copies: bool,
    },
    LoopCopy,
    /// A `for` that steps a pointer or an iterator, and gets a counter beside it.
    Stepped(SteppedLoop),
}

#[derive(Clone, Debug)]
pub struct SteppedLoop {
    pub variable: String,
    /// After its `(`, after its first `;`, and before its `)`.
    pub marks: [usize; 3],
    pub uses: Vec<SourceRange>,
}

impl Form {
    pub fn member(&self) -> Option<usize> {
        match *self {
            Self::Field { member, .. } | Self::Element { member, .. } | Self::Shared { member, .. } => Some(member),
            _ => None,
        }
    }

    /// Whether it only shows the compiler an index, so that the program is right without it.
    pub fn is_hint(&self) -> bool {
        matches!(self, Self::Subscript { .. } | Self::Range { .. } | Self::Stepped(_))
    }
}

/// A change that every build gets.
#[derive(Clone, Debug)]
pub enum Detour {
    /// The name of a C library function that is given records, which becomes one of ours.
    Library { span: SourceRange, name: &'static str },
    /// A vector that is about to grow.
    Room { span: SourceRange, is_pointer: bool, adds_one: bool },
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    /// With its classes and namespaces.
    pub name: String,
    pub body: SourceRange,
    pub lines: Range<SourceLine>,
}

#[derive(Clone, Default)]
pub struct Findings {
    pub sites: Vec<Site>,
    pub detours: Vec<Detour>,
    pub functions: Vec<Function>,
    /// The closing brace of the record's definition, and the name that it has there.
    pub record_end: Option<(usize, String)>,
    pub suspects: Vec<Remark>,
    pub caveats: Vec<Remark>,
}
