//! Where each layout keeps each column. Both code generators follow this.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::shape::{Field, Shape};
use super::uses::{Access, PassUse};

/// Each array starts on a new page, and this much further into it than the one before, so that the arrays do not
/// compete for the same cache sets.
pub(crate) const STAGGER_BYTES: usize = 192;
pub(crate) const PAGE_BYTES: usize = 4096;

/// In the order of the effort to adopt them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumMessage, strum::VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Layout {
    /// your array, as it is
    Aos,
    /// one array, with the used fields first and no needless padding
    AosReordered,
    /// one array of the fields that the passes use, and one of the rest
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

impl Layout {
    /// The records in one element of an array.
    pub fn lanes(self) -> usize {
        match self {
            Self::Aosoa4 => 4,
            Self::Aosoa8 => 8,
            Self::Aosoa16 => 16,
            _ => 1,
        }
    }

    pub fn about(self) -> &'static str {
        strum::EnumMessage::get_documentation(&self).expect("every layout has a comment")
    }

    /// The name of a function that the library exports for this layout.
    pub fn symbol(self, function: &str) -> String {
        format!("stridelab_{self:?}_{function}")
    }

    pub fn pass_symbol(self, pass: usize) -> String {
        self.symbol(&format!("pass_{pass}"))
    }
}

/// A column within an array's element.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placed {
    pub column: usize,
    pub offset: usize,
    /// The padding before it.
    pub gap_bytes: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub name: String,
    pub columns: Vec<Placed>,
    pub element_bytes: usize,
    /// The padding after its last column.
    pub tail_bytes: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Storage {
    pub layout: Layout,
    pub arrays: Vec<Array>,
}

impl Field {
    /// Whether any of these passes uses it.
    pub fn is_hot(&self, uses: &[PassUse]) -> bool {
        uses.iter().any(|pass| self.columns.clone().any(|column| pass.access(column) != Access::None))
    }
}

impl Shape {
    /// The used fields first, and then by falling alignment.
    pub fn reordered(&self, uses: &[PassUse]) -> Vec<&Field> {
        let mut fields = Vec::from_iter(&self.fields);
        fields.sort_by_key(|field| (!field.is_hot(uses), Reverse(field.align)));
        fields
    }
}

impl Storage {
    /// `None` for `hot-cold`, if every field is hot or none is.
    pub fn new(layout: Layout, shape: &Shape, uses: &[PassUse]) -> Option<Self> {
        let rows = |name: &str, fields: &[&Field]| {
            let columns = fields.iter().flat_map(|field| {
                field
                    .columns
                    .clone()
                    .map(|column| (column, if column == field.columns.start { field.align } else { 1 }))
            });
            Array::new(name, shape, 1, columns)
        };
        let arrays = match layout {
            Layout::Aos => {
                let placed = shape.columns.iter().enumerate();
                let columns = placed.map(|(column, it)| Placed { column, offset: it.offset, gap_bytes: 0 }).collect();
                vec![Array { name: "records".into(), columns, element_bytes: shape.bytes, tail_bytes: 0 }]
            }
            Layout::AosReordered => vec![rows("records", &shape.reordered(uses))],
            Layout::HotCold => {
                let (hot, cold): (Vec<_>, Vec<_>) = shape.reordered(uses).into_iter().partition(|it| it.is_hot(uses));
                (!hot.is_empty() && !cold.is_empty()).then(|| vec![rows("hot", &hot), rows("cold", &cold)])?
            }
            Layout::SoaField => shape.fields.iter().map(|field| rows(&field.name, &[field])).collect(),
            Layout::Soa => (shape.columns.iter().enumerate())
                .map(|(index, column)| Array::new(&column.name, shape, 1, [(index, 1)]))
                .collect(),
            Layout::Aosoa4 | Layout::Aosoa8 | Layout::Aosoa16 => {
                // A column's lanes start on a multiple of their size, so that no vector straddles two cache lines.
                let align = |column: usize| (shape.columns[column].word.bytes() * layout.lanes()).min(64);
                let mut columns = Vec::from_iter((0..shape.columns.len()).map(|column| (column, align(column))));
                columns.sort_by_key(|&(_, align)| Reverse(align));
                vec![Array::new("tiles", shape, layout.lanes(), columns)]
            }
        };
        Some(Self { layout, arrays })
    }

    /// The number of the array that holds a column.
    pub fn array_of(&self, column: usize) -> usize {
        let holds = |array: &Array| array.columns.iter().any(|placed| placed.column == column);
        self.arrays.iter().position(holds).expect("every column has its place")
    }

    /// Without the room between the arrays.
    pub fn bytes(&self, count: usize) -> usize {
        self.arrays.iter().map(|array| array.element_bytes * count.div_ceil(self.layout.lanes())).sum()
    }

    /// At least what the container asks for.
    pub fn reserved_bytes(&self, count: usize) -> usize {
        self.bytes(count) + 2 * PAGE_BYTES * self.arrays.len()
    }
}

impl Array {
    /// Lays out columns as a C struct would, each with the alignment that comes with it or else that of its word.
    fn new(name: &str, shape: &Shape, lanes: usize, columns: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let (mut end, mut widest) = (0usize, 1);
        let place = |(column, align): (usize, usize)| {
            let align = align.max(shape.columns[column].word.bytes());
            let offset = end.next_multiple_of(align);
            let placed = Placed { column, offset, gap_bytes: offset - end };
            (end, widest) = (offset + shape.columns[column].bytes() * lanes, widest.max(align));
            placed
        };
        let columns = columns.into_iter().map(place).collect();
        let element_bytes = end.next_multiple_of(widest);
        Self { name: name.to_owned(), columns, element_bytes, tail_bytes: element_bytes - end }
    }
}
