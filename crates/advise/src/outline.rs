//! `advise --type`: a type's bytes and holes, and a struct file for it.

use std::cmp::Reverse;
use std::path::PathBuf;

use serde::Serialize;
use stridelab_measure::{FORMAT, Progress};
use stridelab_report::units::names;
use stridelab_report::{Block, ByteKind, ByteMap, ByteSpan, Document, Table};

use crate::error::Advised;
use crate::native::{Fit, Guess, discover};
use crate::process::open_sandbox;
use crate::shape::{Member, RecordShape};
use crate::subject::{Language, Subject};

#[derive(Serialize)]
pub struct RecordFacts {
    compiler: String,
    record_bytes: usize,
    padding_bytes: usize,
    /// With the fields in falling order of alignment.
    reordered_bytes: usize,
    fields: Vec<Member>,
}

impl RecordFacts {
    pub fn new(shape: &RecordShape, compiler: &str) -> Self {
        Self {
            compiler: compiler.to_owned(),
            record_bytes: shape.bytes,
            padding_bytes: shape.holes().iter().map(ExactSizeIterator::len).sum(),
            reordered_bytes: shape.reordered_bytes(),
            fields: shape.members.clone(),
        }
    }
}

#[derive(Serialize)]
pub struct Outline {
    format: u32,
    #[serde(flatten)]
    record: RecordFacts,
    #[serde(flatten)]
    guess: Guess,
    #[serde(skip)]
    shape: RecordShape,
    #[serde(skip)]
    subject: Subject,
}

impl Outline {
    /// `sources` are relative to the current directory. This runs none of their code.
    pub fn new(
        sources: &[PathBuf],
        language: Language,
        record_type: &str,
        flags: Vec<String>,
        is_confined: bool,
        progress: &mut dyn Progress,
    ) -> Advised<Self> {
        let subject = Subject::of_type(sources, language, record_type, flags);
        let sandbox = open_sandbox(is_confined)?;
        let go_on = &mut || progress.report("reading", 0, 1);
        let (shape, compiler, guess) = match language {
            Language::Rust => crate::rust::shape_of(&subject, &sandbox, go_on)
                .map(|(shape, compiler)| (shape, compiler, Guess::default()))?,
            _ => discover(&subject, &sandbox, go_on)?,
        };
        Ok(Self { format: FORMAT, record: RecordFacts::new(&shape, &compiler), guess, shape, subject })
    }

    /// What the user must do before the struct file is run.
    pub fn next_step(&self) -> &'static str {
        match self.guess.functions.first() {
            _ if self.subject.language == Language::Rust => "Fill in its `setup` and `code`",
            Some(fit) if fit.is_chosen => "Check its `function` and `array`",
            _ => "Fill in its `function` and `array`",
        }
    }

    pub fn document(&self) -> Document {
        let (shape, RecordFacts { record_bytes, padding_bytes, reordered_bytes, .. }) = (&self.shape, &self.record);
        let (holes, name, align) = (shape.holes(), &self.subject.record_type.text, shape.align);
        let padding =
            if *padding_bytes > 0 { format!("{padding_bytes} of them padding") } else { "with no padding".into() };
        let mut blocks =
            vec![Block::Finding(format!("`{name}` has {record_bytes} bytes, {padding}, and is aligned to {align}."))];
        let kinds = [ByteKind::Field, ByteKind::NextField].into_iter().cycle();
        let spans = shape.members.iter().zip(kinds).map(|(it, kind)| ByteSpan {
            label: it.name.clone(),
            bytes: it.span(),
            kind,
        });
        blocks.push(Block::Bytes(ByteMap::new(shape.bytes, spans.collect(), &holes)));
        let rows = shape.members.iter().map(|it| {
            let hole = holes.iter().find(|hole| hole.start == it.span().end).map(|hole| hole.len().to_string());
            vec![
                it.name.clone(),
                format!("{:.40}", it.type_name),
                it.offset.to_string(),
                it.bytes.to_string(),
                hole.unwrap_or_default(),
            ]
        });
        blocks.push(Block::Table(Table::new(2, &["field", "type", "offset", "bytes", "padding"], rows)));
        if reordered_bytes < record_bytes {
            let mut order = Vec::from_iter(&shape.members);
            order.sort_by_key(|member| Reverse(member.align));
            blocks.push(Block::Text(format!(
                "In this order it has {reordered_bytes} bytes: {}.",
                names(order.iter().map(|it| &it.name))
            )));
        }
        if !self.guess.functions.is_empty() {
            let rows = self.guess.functions.iter().map(|it| {
                let chosen = if it.is_chosen { "yes" } else { "" };
                vec![it.function.clone(), it.array.clone(), it.length.clone().unwrap_or_default(), chosen.into()]
            });
            blocks.push(Block::Table(Table::new(4, &["function", "array", "length", "chosen"], rows)));
        }
        blocks.extend(self.guess.doubt.clone().map(Block::Warning));
        Document { title: format!("stridelab advise: {name}"), blocks }
    }

    /// The name of the struct file, without its extension.
    pub fn file_stem(&self) -> String {
        let name = self.subject.record_type.text.split('<').next().unwrap_or_default();
        let mut words = name.rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_');
        words.find(|word| !word.is_empty()).unwrap_or("struct").to_lowercase()
    }

    /// A struct file for the current directory. JSON's strings and lists are TOML's too.
    pub fn struct_file(&self) -> String {
        use serde_json::json;
        let Subject { sources, record_type, flags, language, .. } = &self.subject;
        let sources = Vec::from_iter(sources.iter().map(|it| it.to_string_lossy()));
        let mut text = format!(
            "# `stridelab advise` compiles and runs the code that this file names.\nformat = 1\nsource = {}\ntype = {}\nflags = {}\n",
            if let [only] = &sources[..] { json!(only) } else { json!(sources) },
            json!(record_type.text),
            json!(flags)
        );
        if *language == Language::Rust {
            return text + PASSES;
        }
        let keys = |fits: &[&Fit], start: &str| {
            let line = |key: &str, value: fn(&Fit) -> &str| match &Vec::from_iter(fits.iter().map(|fit| value(fit)))[..]
            {
                values if values.iter().all(|it| it.is_empty()) => String::new(),
                values if values.iter().all(|it| *it == values[0]) => format!("{start}{key} = {}\n", json!(values[0])),
                values => format!("{start}{key} = {}\n", json!(values)),
            };
            line("function", |it| &it.function)
                + &line("array", |it| &it.array)
                + &line("length", |it| it.length.as_deref().unwrap_or_default())
        };
        let (chosen, others): (Vec<_>, Vec<_>) = self.guess.functions.iter().partition(|it| it.is_chosen);
        text += "arguments = []    # for the program's own main\n\n";
        text.extend(self.guess.doubt.iter().map(|doubt| format!("# {}\n", doubt.replace(char::is_control, " "))));
        text += &keys(&chosen, "");
        text.extend(self.guess.functions.is_empty().then_some("# function = \"step\"\n# array = \"records\"\n"));
        text.extend(others.into_iter().map(|fit| format!("\n{}", keys(&[fit], "# "))));
        text
    }
}

const PASSES: &str = r#"count = 1_000_000

# An expression that makes record i of n, such as "spawn(i, n)". at(j) is the address of record j.
setup = ""

# One [[pass]] for each loop of a frame. Its code runs for record i of n, and p is a `&mut` to it.
# get(j) copies another record out, and set(j, copy) puts it back.
# To visit all records: each(|other, j| { … });
[[pass]]
name = "update"
code = ""    # such as "integrate(p, 0.016);"
"#;
