//! An arrangement as C and C++ declare it: a struct for each array's tile.

use crate::arrangement::Arrangement;
use crate::shape::{Member, RecordShape};

pub struct Tiles<'a> {
    pub shape: &'a RecordShape,
    /// How many records a tile has.
    pub size: usize,
    /// The cells of each array.
    pub arrays: Vec<Vec<TileCell<'a>>>,
}

/// One member of a tile.
pub struct TileCell<'a> {
    pub member: &'a Member,
    /// What follows the member's name in the user's record, if this is one scalar of it.
    pub suffix: &'a str,
    pub name: String,
    pub array: usize,
}

impl<'a> Tiles<'a> {
    /// The members that stayed in the user's array get an array of their own.
    pub fn new(shape: &'a RecordShape, arrangement: &Arrangement) -> Self {
        let cell = |array, member: usize, part: Option<usize>| {
            let member = &shape.members[member];
            let suffix = part.map_or("", |part| &member.parts[part]);
            let name = (member.name.clone() + suffix).replace(['+', '.', '['], "_").replace(']', "");
            let is_taken = !suffix.is_empty() && shape.members.iter().any(|other| other.name == name);
            TileCell { member, suffix, name: name + if is_taken { "_part" } else { "" }, array }
        };
        let arrays = arrangement.arrays.iter().enumerate();
        let mut arrays = Vec::from_iter(
            arrays.map(|(number, it)| Vec::from_iter(it.pieces.iter().map(|it| cell(number, it.member, it.part)))),
        );
        let stayed = (0..shape.members.len()).filter(|&member| arrangement.pieces().all(|(_, it)| it.member != member));
        let stayed = Vec::from_iter(stayed.map(|member| cell(arrays.len(), member, None)));
        arrays.extend((!stayed.is_empty()).then_some(stayed));
        Self { shape, size: arrangement.tile, arrays }
    }

    /// In the order of the user's record.
    pub fn cells(&self) -> Vec<&TileCell<'a>> {
        let mut cells = Vec::from_iter(self.arrays.iter().flatten());
        cells.sort_by_key(|cell| (cell.member.offset, cell.member.parts.iter().position(|part| part == cell.suffix)));
        cells
    }

    /// The last word of the type's name, without its template arguments.
    pub fn stem(&self) -> &str {
        let name = self.shape.name.split('<').next().unwrap_or_default();
        name.rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap_or_default()
    }

    /// The members of one array's tile. `type_of` names a cell's type.
    pub fn declarations(&self, array: usize, indent: &str, type_of: impl Fn(&TileCell) -> String) -> String {
        let lanes = if self.size > 1 { format!("[{}]", self.size) } else { String::new() };
        // Only one array of whole records keeps the alignment that the user's struct asks for.
        let widest = self.shape.members.iter().map(|it| it.align).max().unwrap_or(1);
        let mut aligned =
            (self.arrays.len() == 1 && self.shape.align > widest).then(|| format!("alignas({}) ", self.shape.align));
        let lines = self.arrays[array]
            .iter()
            .map(|it| format!("{indent}{}{} {}{lanes};\n", aligned.take().unwrap_or_default(), type_of(it), it.name));
        lines.collect()
    }

    /// The cell of record `i`. `arrays` stands before each array's name, and `end` after it.
    pub fn place(&self, cell: &TileCell, arrays: &str, end: &str) -> String {
        match self.size {
            1 => format!("{arrays}array{}{end}[i].{}", cell.array, cell.name),
            size => format!("{arrays}array{}{end}[i / {size}].{}[i % {size}]", cell.array, cell.name),
        }
    }
}

impl TileCell<'_> {
    /// The name of its type, if that is a plain number.
    pub fn number_type(&self) -> Option<&str> {
        let words = ["float", "double", "int", "unsigned", "signed", "char", "short", "long"];
        let name = if self.suffix.starts_with('[') {
            self.member.type_name.split('[').next()?.trim()
        } else {
            &self.member.type_name
        };
        name.split(' ').all(|word| words.contains(&word)).then_some(name)
    }
}
