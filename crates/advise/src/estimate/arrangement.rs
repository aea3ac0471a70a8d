//! A struct as the record of one layout. Arrays of structs are padded as C would; columns need no padding.

use std::cmp::Reverse;
use std::ops::Range;

use stridelab_store::{Field, Grouping, LANE_BYTES, Layout, Mapping, Schema, Strategy};

use super::file::{Member, Scalar, Struct};

pub struct Arrangement {
    pub schema: Schema,
    pub strategy: Strategy,
    pub mapping: Mapping,
    /// For each field, its columns.
    pub columns: Vec<Range<usize>>,
}

/// The size of a C struct with these members.
fn padded_bytes<'a>(members: impl Iterator<Item = &'a Member> + Clone) -> usize {
    let end =
        members.clone().fold(0, |end: usize, member| end.next_multiple_of(member.scalar.bytes()) + member.bytes());
    end.next_multiple_of(members.map(|member| member.scalar.bytes()).max().unwrap_or(1))
}

impl Struct {
    pub fn record_bytes(&self) -> usize {
        padded_bytes(self.fields.iter())
    }

    pub fn reordered(&self) -> Vec<&Member> {
        let mut fields: Vec<&Member> = self.fields.iter().collect();
        fields.sort_by_key(|field| Reverse(field.scalar.bytes()));
        fields
    }

    pub fn reordered_bytes(&self) -> usize {
        padded_bytes(self.reordered().into_iter())
    }
}

impl Member {
    /// Whether each element is a column.
    pub fn is_split(&self) -> bool {
        let width = self.scalar.bytes();
        width >= LANE_BYTES && field(0, self.bytes(), width).column_bytes() == width
    }

    /// `F32` or `F64` if a pass computes with it, and does not only read or write its bytes.
    pub fn arithmetic(&self) -> Option<Scalar> {
        Some(self.scalar).filter(|scalar| matches!(scalar, Scalar::F32 | Scalar::F64) && self.is_split())
    }
}

/// An array of numbers of this width. Those of four or eight bytes get a column each, as in a derived record.
fn field(offset: usize, bytes: usize, width: usize) -> Field {
    let whole = Field::sized("", offset, bytes, width);
    if width == size_of::<f64>() { whole.split_into(width) } else { whole }
}

impl Arrangement {
    pub fn new(subject: &Struct, layout: Layout) -> Self {
        let grouping = layout.grouping();
        let is_padded = layout.has_rows() && matches!(grouping, Grouping::Whole | Grouping::ByTemperature);
        let group_of = |member: &Member| if grouping == Grouping::ByTemperature { member.group } else { 0 };
        let (mut fields, mut offsets, mut end) = (Vec::new(), vec![0; subject.fields.len()], 0usize);
        for group in 0..subject.groups.len() {
            let members = subject.fields.iter().enumerate().filter(|(_, member)| group_of(member) == group);
            let start = end;
            let mut append = |end: &mut usize, bytes: usize, align: usize| {
                fields.push(field(*end, bytes, align).in_group(group));
                *end += bytes;
            };
            for (index, member) in members.clone() {
                let gap =
                    if is_padded { (end - start).next_multiple_of(member.scalar.bytes()) - (end - start) } else { 0 };
                append(&mut end, gap, 1);
                offsets[index] = end;
                append(&mut end, member.bytes(), member.scalar.bytes());
            }
            let tail = if is_padded { start + padded_bytes(members.map(|(_, member)| member)) - end } else { 0 };
            append(&mut end, tail, 1);
        }
        let schema = Schema::new(end, &fields).expect("the fields follow each other");
        let column_at = |offset: usize| schema.columns().partition_point(|column| column.offset < offset);
        let columns = offsets
            .iter()
            .zip(&subject.fields)
            .map(|(&offset, member)| column_at(offset)..column_at(offset + member.bytes()));
        // Lines between the columns of a block could not be declared as arrays.
        let strategy = Strategy::default().with_layout(layout).with_column_padding(grouping != Grouping::Whole);
        Self { columns: columns.collect(), mapping: Mapping::new(&schema, strategy), schema, strategy }
    }

    /// Where some columns are in the plain record.
    pub fn bytes_of(&self, columns: &Range<usize>) -> Range<usize> {
        let (first, last) = (self.schema.columns()[columns.start], self.schema.columns()[columns.end - 1]);
        first.offset..last.offset + last.bytes
    }
}
