//! A struct's bytes and holes, and a struct file to fill in for it.

use std::path::Path;

use serde::Serialize;
use stridelab_measure::{FORMAT, Progress};
use stridelab_report::units::names;
use stridelab_report::{Block, ByteKind, ByteMap, ByteSpan, Document, Table};

use super::passes::each_example;
use crate::harness::{Harness, HarnessError, Language, Layout, Program, Shape, Snippet, Storage};

#[derive(Serialize)]
struct FieldFacts {
    name: String,
    #[serde(rename = "type")]
    type_name: String,
    offset: usize,
    bytes: usize,
    columns: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct RecordFacts {
    record_bytes: usize,
    padding_bytes: usize,
    /// With the fields in falling order of alignment.
    reordered_bytes: usize,
    fields: Vec<FieldFacts>,
}

impl RecordFacts {
    pub fn new(Harness { shape, .. }: &Harness) -> Self {
        let fields = shape.fields.iter().map(|field| FieldFacts {
            name: field.name.clone(),
            type_name: field.type_name.clone(),
            offset: field.offset,
            bytes: field.bytes,
            columns: shape.columns[field.columns.clone()].iter().map(|column| column.name.clone()).collect(),
        });
        Self {
            record_bytes: shape.bytes,
            padding_bytes: shape.holes().iter().map(ExactSizeIterator::len).sum(),
            reordered_bytes: Storage::new(Layout::AosReordered, shape, &[]).map_or(shape.bytes, |it| it.bytes(1)),
            fields: fields.collect(),
        }
    }
}

#[derive(Serialize)]
pub struct Outline {
    format: u32,
    compiler: String,
    #[serde(flatten)]
    record: RecordFacts,
    #[serde(skip)]
    shape: Shape,
    #[serde(skip)]
    program: Program,
}

impl Outline {
    /// Compiles `source`, which is relative to the current directory.
    pub fn new(
        source: &Path,
        language: Language,
        record_type: &str,
        flags: Vec<String>,
        progress: &mut dyn Progress,
    ) -> Result<Self, HarnessError> {
        let program = Program {
            directory: ".".into(),
            file_name: "--type".into(),
            source: source.to_owned(),
            language,
            record_type: record_type.into(),
            flags,
            setup: Snippet::default(),
            reset: Snippet::default(),
            passes: Vec::new(),
        };
        let harness = Harness::new(program, &mut || progress.report("compiling", 0, 1))?;
        let (compiler, record) = (harness.compiler(), RecordFacts::new(&harness));
        Ok(Self { format: FORMAT, compiler, record, shape: harness.shape, program: harness.program })
    }

    pub fn document(&self) -> Document {
        let (shape, name) = (&self.shape, &self.program.record_type.text);
        let RecordFacts { record_bytes, padding_bytes, reordered_bytes, .. } = self.record;
        let (holes, align) = (shape.holes(), shape.align);
        let padding =
            if padding_bytes > 0 { format!("{padding_bytes} of them padding") } else { "with no padding".into() };
        let mut blocks =
            vec![Block::Finding(format!("`{name}` has {record_bytes} bytes, {padding}, and is aligned to {align}."))];
        let spans =
            shape.fields.iter().zip([ByteKind::Field, ByteKind::NextField].into_iter().cycle()).map(|(field, kind)| {
                ByteSpan { label: field.name.clone(), bytes: field.offset..field.offset + field.bytes, kind }
            });
        blocks.push(Block::Bytes(ByteMap::new(shape.bytes, spans.collect(), &holes)));
        let ends = shape.fields.iter().skip(1).map(|next| next.offset).chain([shape.bytes]);
        let rows = shape.fields.iter().zip(ends).map(|(field, end)| {
            let hole =
                holes.iter().filter(|hole| (field.offset..end).contains(&hole.start)).map(ExactSizeIterator::len);
            let figures = [field.offset, field.bytes, field.columns.len()].map(|figure| figure.to_string());
            let hole = hole.reduce(|a, b| a + b).map(|bytes| bytes.to_string()).unwrap_or_default();
            [&[field.name.clone(), format!("{:.40}", field.type_name)][..], &figures, &[hole]].concat()
        });
        blocks.push(Block::Table(Table::new(2, &["field", "type", "offset", "bytes", "columns", "padding"], rows)));
        if reordered_bytes < record_bytes {
            let order = names(shape.reordered(&[]).into_iter().map(|field| &field.name));
            blocks.push(Block::Text(format!("In this order it has {reordered_bytes} bytes: {order}.")));
        }
        Document { title: format!("stridelab advise: {name}"), blocks }
    }

    /// The name of the struct file, without its extension.
    pub fn file_stem(&self) -> String {
        let name = self.program.record_type.text.split('<').next().unwrap_or_default();
        let mut words = name.rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_');
        words.find(|word| !word.is_empty()).unwrap_or("struct").to_lowercase()
    }

    /// A struct file for the current directory.
    pub fn struct_file(&self) -> String {
        let Program { source, record_type, flags, language, .. } = &self.program;
        // JSON's strings and lists are TOML's too.
        let [source, record_type, flags] =
            [serde_json::json!(source.to_string_lossy()), record_type.text.as_str().into(), flags.as_slice().into()];
        let (p, example) = match language {
            Language::C => ("a pointer to it", "integrate(p, 0.016f);"),
            Language::Cpp => ("a reference to it", "integrate(p, 0.016f);"),
            Language::Rust => ("a `&mut` to it", "integrate(p, 0.016);"),
        };
        let each = each_example(*language);
        format!(
            "# Fill in `setup` and `code`, then give this file to `stridelab advise`, which compiles and runs them.\n\
            format = 1\nsource = {source}\ntype = {record_type}\ncount = 1_000_000\nflags = {flags}\n\n\
            # An expression that makes record i of n, such as \"spawn(i, n)\". at(j) is the address of record j.\n\
            setup = \"\"\n\n\
            # One [[pass]] for each loop of a frame. Its code runs for record i of n, and p is {p}.\n\
            # get(j) copies another record out, and set(j, copy) puts it back.\n\
            # To visit all records: {each}\n\
            [[pass]]\nname = \"update\"\ncode = \"\"    # such as \"{example}\"\n"
        )
    }
}
