//! What a pass reads and writes, as the optimiser sees it.
//!
//! The pass is compiled on a record whose every column comes from an external symbol, and that touches another symbol
//! if the column has changed. The symbols that survive optimisation are the answer. It covers branches that are never
//! taken, and it can only err towards too many columns: a record that is handed to a function that was not inlined
//! counts as read and written whole.
//!
//! LLVM keeps every column of a record in which an array is indexed at run time. So the pass is also compiled on a
//! global record, where the machine code has each byte's address, and columns that it does not touch there are dropped.

use std::collections::HashSet;
use std::ops::Range;

use object::{Object, ObjectSymbol};

use super::error::Result;
use super::machine_code::{Library, Touch};
use super::shape::{Column, Field, Shape};

/// The global record.
pub(crate) const IN_PLACE: &str = "stridelab_record_in_place";

/// The function that runs a pass on that record.
pub(crate) fn in_place_symbol(pass: usize) -> String {
    format!("stridelab_in_place_{pass}")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    None,
    Read,
    /// And perhaps read.
    Written,
}

/// For each column.
#[derive(Clone, Debug, PartialEq)]
pub struct PassUse {
    /// Of `p`.
    pub own: Vec<Access>,
    /// Through `get` and `set`.
    pub others: Vec<Access>,
}

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Mark {
    OwnRead,
    OwnWritten,
    OtherRead,
    OtherWritten,
}

impl Mark {
    pub fn symbol(self, pass: usize, column: usize) -> String {
        format!("stridelab_{self}_{pass}_{column}")
    }
}

impl PassUse {
    pub(crate) fn read_all(library: &[u8], passes: usize, shape: &Shape) -> Result<Vec<Self>> {
        let (file, code) = (object::File::parse(library)?, Library::parse(library)?);
        let symbols = file.dynamic_symbols().chain(file.symbols()).filter(|symbol| symbol.is_undefined());
        let kept: HashSet<&str> =
            symbols.filter_map(|symbol| Some(symbol.name().ok()?.trim_start_matches('_'))).collect();
        let accesses = |pass, read: Mark, written: Mark| {
            let has = |mark: Mark, column| kept.contains(&*mark.symbol(pass, column));
            let access = |column| match (has(read, column), has(written, column)) {
                (_, true) => Access::Written,
                (true, _) => Access::Read,
                _ => Access::None,
            };
            (0..shape.columns.len()).map(access).collect()
        };
        let of_pass = |pass| {
            let mut own: Vec<Access> = accesses(pass, Mark::OwnRead, Mark::OwnWritten);
            if let Some(touches) = code.touches(&in_place_symbol(pass), IN_PLACE) {
                own.iter_mut()
                    .zip(upper_bounds(shape, &touches))
                    .for_each(|(access, most)| *access = most.min(*access));
            }
            Self { own, others: accesses(pass, Mark::OtherRead, Mark::OtherWritten) }
        };
        Ok((0..passes).map(of_pass).collect())
    }

    /// In any record.
    pub fn access(&self, column: usize) -> Access {
        self.own[column].max(self.others[column])
    }

    pub fn reaches_others(&self) -> bool {
        self.others.iter().any(|&access| access != Access::None)
    }

    /// The columns that `set` must change in `p` too, if its target is `p`'s own record.
    pub(crate) fn set_in_own(&self) -> impl Iterator<Item = usize> {
        (0..self.own.len()).filter(|&column| self.others[column] == Access::Written && self.own[column] != Access::None)
    }
}

/// The most that these instructions can do to each column.
fn upper_bounds(shape: &Shape, touches: &[Touch]) -> Vec<Access> {
    let overlap = |a: &Range<usize>, b: Range<usize>| a.start < b.end && b.start < a.end;
    let columns =
        shape.fields.iter().flat_map(|field| shape.columns[field.columns.clone()].iter().map(move |it| (field, it)));
    let bound = |(field, column): (&Field, &Column)| {
        let effect = |touch: &Touch| match touch {
            Touch::Load(bytes) if overlap(bytes, column.range()) => Access::Read,
            Touch::Store(bytes) if overlap(bytes, column.range()) => Access::Written,
            // An index stays within its field, and the compiler may have moved the base out of a long array.
            Touch::Near(bytes) if column.words > 1 || overlap(bytes, field.offset..field.offset + field.bytes) => {
                Access::Written
            }
            _ => Access::None,
        };
        touches.iter().map(effect).max().unwrap_or(Access::None)
    };
    columns.map(bound).collect()
}
