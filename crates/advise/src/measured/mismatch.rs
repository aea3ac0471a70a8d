//! A layout that ended with other records than the user's own array, and the likely reason.

use serde::Serialize;
use stridelab_report::units::{count, names};

use crate::harness::{Access, Build, Column, Difference, Layout, Word};

/// Floats that agree this closely differ by rounding.
const ROUNDING: f64 = 1e-3;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    OutsideState,
    Rounding,
    NotANumber,
    OwnRecord,
    Address,
}

#[derive(Clone, Debug, Serialize)]
pub struct Mismatch {
    pub layout: Layout,
    /// How many differ.
    records: usize,
    first_record: usize,
    /// Those that differ in the first record.
    fields: Vec<String>,
    /// Of the first of those fields, in the user's own array and in this layout.
    values: [String; 2],
    /// Those that write that field.
    passes: Vec<String>,
    pub cause: Cause,
}

fn as_float(column: &Column, bytes: &[u8]) -> Option<f64> {
    match column.word {
        Word::F32 => Some(f32::from_ne_bytes(bytes.try_into().ok()?).into()),
        Word::F64 => Some(f64::from_ne_bytes(bytes.try_into().ok()?)),
        _ => None,
    }
}

fn as_text(column: &Column, bytes: &[u8]) -> String {
    let whole = || bytes.iter().rev().fold(0u64, |all, &byte| all << 8 | u64::from(byte));
    match (column.word, as_float(column, bytes)) {
        (Word::F32, Some(value)) => format!("{:?}", value as f32),
        (_, Some(value)) => format!("{value:?}"),
        _ if column.words > 1 => format!("{:.48}…", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>()),
        (Word::Signed(size), _) => ((whole() << (64 - 8 * size)) as i64 >> (64 - 8 * size)).to_string(),
        (Word::Pointer, _) => format!("{:#x}", whole()),
        _ => whole().to_string(),
    }
}

impl Mismatch {
    pub fn new(layout: Layout, difference: &Difference, build: &Build) -> Self {
        let Difference { records, first_record, columns, values } = difference;
        let (shape, program) = (&build.harness.shape, &build.harness.program);
        let mut mismatch = Self {
            layout,
            records: *records,
            first_record: *first_record,
            fields: columns.iter().map(|&column| shape.columns[column].name.clone()).collect(),
            values: Default::default(),
            passes: Vec::new(),
            cause: Cause::OutsideState,
        };
        // It did not happen again, so it does not follow from the records.
        let Some(&index) = columns.first() else { return mismatch };
        let column = &shape.columns[index];
        let writers =
            program.passes.iter().zip(&build.uses).filter(|(_, usage)| usage.access(index) == Access::Written);
        mismatch.values = values.each_ref().map(|bytes| as_text(column, bytes));
        mismatch.passes = writers.clone().map(|(pass, _)| pass.name.clone()).collect();
        mismatch.cause = match values.each_ref().map(|bytes| as_float(column, bytes)) {
            _ if layout == Layout::Aos => Cause::OutsideState,
            [Some(own), Some(other)] if own.is_nan() && other.is_nan() => Cause::NotANumber,
            [Some(own), Some(other)] if (own - other).abs() <= ROUNDING * own.abs().max(1e-3) => Cause::Rounding,
            _ if writers.clone().any(|(_, usage)| usage.reaches_others()) => Cause::OwnRecord,
            _ => Cause::Address,
        };
        mismatch
    }

    /// Whether one message does for both.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.cause, self.fields.first()) == (other.cause, other.fields.first())
    }

    /// For layouts that differ alike.
    pub fn message(alike: &[&Self]) -> String {
        let Self { layout, records, first_record, fields, values: [own, other], passes, cause } = alike[0];
        let opening = match layout {
            Layout::Aos => "Two runs on your own array, from the same records, end differently".to_owned(),
            _ => format!(
                "No verdict on {}, where the records end other than in your array",
                names(alike.iter().map(|it| it.layout))
            ),
        };
        let detail = fields.first().map_or(String::new(), |field| {
            let writers =
                if passes.is_empty() { String::new() } else { format!(" It is written by {}.", names(passes)) };
            let records = count(*records as u64);
            format!(
                " `{field}` of record {first_record} is {other} and not {own}; records that differ: {records}.{writers}"
            )
        });
        let reason = match cause {
            Cause::OutsideState => {
                "A pass probably uses something outside the records, such as a global, a random generator or the clock. \
                Restore it in `reset`, which runs before each case."
            }
            Cause::Rounding => {
                "That looks like rounding. With `-ffast-math` or fused multiply-adds, the compiler may order the \
                arithmetic differently in each layout."
            }
            Cause::NotANumber => "Both are NaN, whose bits depend on the order of operands. Find where the NaN arises.",
            Cause::OwnRecord => {
                "The pass may `get` record `i` after it has changed `p`. In your array `p` is that record, but in the \
                other layouts it is a copy until the pass ends. Skip `i`, or call `get` first."
            }
            Cause::Address => {
                "The pass may depend on the address of `p`, which is a copy in the other layouts: `at(i)` is the \
                record's address. Or it reads uninitialised memory, or `-ffast-math` has reordered its arithmetic."
            }
        };
        format!("{opening}.{detail} {reason}")
    }
}
