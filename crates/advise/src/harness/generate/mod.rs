//! Writes the code that goes round the user's.
//!
//! In every language the timed library exports the same C functions, where `L` is a layout:
//!
//! | function | does |
//! |---|---|
//! | `stridelab_setup(records, n)` | makes the records in the user's own array |
//! | `stridelab_reset()` | runs the user's `reset` |
//! | `stridelab_L_put(memory, n, first, count, records)` | copies plain records into the container at `memory` |
//! | `stridelab_L_take(memory, n, first, count, records)` | copies them out |
//! | `stridelab_L_pass_K(memory, n, origin)` | runs pass `K` once; pointers between records count from `origin` |

mod c;
mod c_header;
mod rust;
mod rust_adoption;

pub use self::c::C;
pub use self::rust::Rust;
use super::shape::Shape;
use super::storage::Storage;
use super::uses::{Access, PassUse};

#[derive(Default)]
pub struct Generated {
    pub main: String,
    /// Files that `main` includes.
    pub snippets: Vec<SnippetFile>,
}

/// A snippet on the same lines as in the struct file, so that the compiler's line numbers are the user's.
pub struct SnippetFile {
    pub name: String,
    pub text: String,
    pub as_written: String,
}

pub trait Generator {
    /// A library whose debug information has the record.
    fn probe(&self) -> Generated;
    /// A library whose undefined symbols tell what each pass uses.
    fn marks(&self, shape: &Shape) -> Generated;
    /// The timed library.
    fn containers(&self, containers: &[Container]) -> Generated;
    /// What a user takes away.
    fn adoption(&self, container: &Container) -> String;
}

/// One layout of a record, with an identifier for each column and array.
pub struct Container<'a> {
    shape: &'a Shape,
    storage: &'a Storage,
    uses: &'a [PassUse],
    column_names: Vec<String>,
    array_names: Vec<String>,
}

impl<'a> Container<'a> {
    pub fn new(shape: &'a Shape, storage: &'a Storage, uses: &'a [PassUse]) -> Self {
        let column_names = identifiers(shape.columns.iter().map(|column| &*column.name));
        let array_names = identifiers(storage.arrays.iter().map(|array| &*array.name));
        Self { shape, storage, uses, column_names, array_names }
    }
}

/// A distinct identifier for each name: `position.x` becomes `position_x`.
fn identifiers<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    // The container's own members.
    let mut taken = vec!["count".to_owned(), "origin".to_owned()];
    for name in names {
        let words = name.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        let mut identifier = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
        if !identifier.starts_with(|letter: char| letter.is_ascii_alphabetic() || letter == '_') {
            identifier.insert(0, 'n');
        }
        while taken.contains(&identifier) {
            identifier.push('_');
        }
        taken.push(identifier);
    }
    taken.split_off(2)
}

fn used(accesses: &[Access]) -> impl Iterator<Item = usize> {
    (0..accesses.len()).filter(|&column| accesses[column] != Access::None)
}

fn written(accesses: &[Access]) -> impl Iterator<Item = usize> {
    (0..accesses.len()).filter(|&column| accesses[column] == Access::Written)
}

/// Replaces each `@key@` of a template. What is put in is not searched again, so it may be the user's text.
fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let value = |key| values.iter().find(|(known, _)| *known == key).unwrap_or_else(|| panic!("no value for {key}")).1;
    template.split('@').enumerate().map(|(index, part)| if index % 2 == 1 { value(part) } else { part }).collect()
}

/// The offsets and sizes of the integers in which a column is compared.
fn pieces(column: &crate::harness::shape::Column) -> impl Iterator<Item = (usize, usize)> {
    let bytes = [8, 4, 2, 1].into_iter().find(|&bytes| column.bytes().is_multiple_of(bytes)).unwrap_or(1);
    let bytes = if column.word.is_float() { column.word.bytes() } else { bytes };
    (0..column.bytes()).step_by(bytes).map(move |offset| (offset, bytes))
}
