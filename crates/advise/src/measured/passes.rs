//! Why a pass costs what it does: the bytes that it uses, and what the compiler made of it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use stridelab_report::units::names;
use stridelab_report::{Block, ByteKind, ByteMap, ByteSpan};

use crate::harness::{Access, Build, Call, HarnessError, Language, Layout, MachineCode, PassUse, Shape};

#[derive(Serialize)]
pub struct PassFacts {
    pub name: String,
    /// Columns of its own record. One that is written may be read too.
    reads: Vec<String>,
    writes: Vec<String>,
    /// Columns of other records.
    gets: Vec<String>,
    sets: Vec<String>,
    pub compiled: BTreeMap<Layout, MachineCode>,
    #[serde(skip)]
    usage: PassUse,
    #[serde(skip)]
    counts_through_all: bool,
}

/// Whether the code seems to call `get` in a loop up to `n`.
fn counts_through_all(code: &str) -> bool {
    let code: String = code.split_whitespace().collect();
    code.contains("get(") && ["<n;", "!=n;", "..n{", "..n)"].iter().any(|bound| code.contains(bound))
}

/// A loop over all records, within a pass.
pub fn each_example(language: Language) -> &'static str {
    match language {
        Language::C => "each(other, j, ...);",
        Language::Cpp => "each([&](const auto& other, size_t j) { ... });",
        Language::Rust => "each(|other, j| { ... });",
    }
}

fn used_bytes(shape: &Shape, accesses: &[Access]) -> usize {
    let used = shape.columns.iter().zip(accesses).filter(|(_, access)| **access != Access::None);
    used.map(|(column, _)| column.bytes()).sum()
}

/// A field is one span if all its columns are used alike.
fn byte_map(shape: &Shape, accesses: &[Access]) -> Block {
    let span = |label: &str, bytes, access| {
        let kind = match access {
            Access::None => ByteKind::Unused,
            Access::Read => ByteKind::Read,
            Access::Written => ByteKind::Written,
        };
        ByteSpan { label: label.to_owned(), bytes, kind }
    };
    let spans = shape.fields.iter().flat_map(|field| {
        let (columns, accesses) = (&shape.columns[field.columns.clone()], &accesses[field.columns.clone()]);
        match accesses.iter().all(|&access| access == accesses[0]) {
            true => vec![span(&field.name, columns[0].offset..columns[columns.len() - 1].range().end, accesses[0])],
            false => columns.iter().zip(accesses).map(|(it, &access)| span(&it.name, it.range(), access)).collect(),
        }
    });
    Block::Bytes(ByteMap::new(shape.bytes, spans.collect(), &shape.holes()))
}

impl PassFacts {
    pub fn of_all(build: &Build) -> Result<Vec<Self>, HarnessError> {
        let (shape, machine_code) = (&build.harness.shape, build.machine_code()?);
        let columns = |accesses: &[Access], wanted| {
            let chosen = shape.columns.iter().zip(accesses).filter(|(_, access)| **access == wanted);
            chosen.map(|(column, _)| column.name.clone()).collect()
        };
        let passes = build.harness.program.passes.iter().zip(&build.uses).enumerate();
        let facts = passes.map(|(index, (pass, usage))| Self {
            name: pass.name.clone(),
            reads: columns(&usage.own, Access::Read),
            writes: columns(&usage.own, Access::Written),
            gets: columns(&usage.others, Access::Read),
            sets: columns(&usage.others, Access::Written),
            compiled: build
                .storages
                .iter()
                .zip(&machine_code)
                .map(|(it, code)| (it.layout, code[index].clone()))
                .collect(),
            usage: usage.clone(),
            counts_through_all: counts_through_all(&pass.code.text),
        });
        Ok(facts.collect())
    }

    /// As in "uses 24 of each record's 208 bytes".
    pub fn summary(&self, shape: &Shape) -> String {
        let own = format!("uses {} of each record's {} bytes", used_bytes(shape, &self.usage.own), shape.bytes);
        match used_bytes(shape, &self.usage.others) {
            0 => own,
            others => format!("{own}, and {others} of each other record that it reaches"),
        }
    }

    pub fn byte_maps(&self, shape: &Shape) -> Vec<Block> {
        let mut blocks = vec![Block::Text(format!("It {}.", self.summary(shape))), byte_map(shape, &self.usage.own)];
        if self.usage.reaches_others() {
            blocks.extend([Block::Text("Through `get` and `set`:".into()), byte_map(shape, &self.usage.others)]);
        }
        blocks
    }

    /// What keeps the pass from showing the layouts at their best, with the cure.
    pub fn warnings(&self, shape: &Shape, language: Language) -> Vec<String> {
        let calls = BTreeSet::from_iter(self.compiled.values().flat_map(|code| &code.calls));
        let (name, mut warnings) = (&self.name, Vec::new());
        let (mut functions, mut imports) = (Vec::new(), Vec::new());
        for call in &calls {
            match call {
                Call::Function(function) => functions.push(function),
                Call::Library(function) => imports.push(function),
                Call::Indirect => {}
            }
        }
        let cost = match self.usage.own.contains(&Access::None) {
            true => "",
            false => {
                " The compiler must assume that it uses the whole record, which every layout but `aos` then copies."
            }
        };
        if !functions.is_empty() {
            let cure = match language {
                Language::Rust => "Mark it `#[inline(always)]`.",
                _ => {
                    "Define it in the source or in a header, without `noinline`. If it must stay in another file, add `-flto` to `flags`."
                }
            };
            warnings
                .push(format!("`{name}` calls {}, which the compiler did not inline.{cost} {cure}", names(functions)));
        }
        if calls.contains(&Call::Indirect) {
            warnings.push(format!(
                "`{name}` calls a virtual function or a function pointer, which the compiler cannot inline.{cost} \
                Name the function itself, as in `p.Unit::update()`, or switch on a tag."
            ));
        }
        if !imports.is_empty() {
            let cure = match imports.iter().any(|function| function.starts_with("sqrt")) {
                true => " For a square root, that call only sets `errno`: add `-fno-math-errno` to `flags`.",
                false => "",
            };
            warnings.push(format!(
                "`{name}` calls {} in a library, which hinders vectorising.{cost}{cure}",
                names(imports)
            ));
        }
        if self.counts_through_all {
            warnings.push(format!(
                "`{name}` seems to `get` every record by its index, which makes tiles look slower than they need be. \
                This goes tile by tile: `{}`",
                each_example(language)
            ));
        }
        if used_bytes(shape, &self.usage.own) + used_bytes(shape, &self.usage.others) == 0 {
            warnings.push(format!(
                "`{name}` uses no byte of the records. If it computes a result, keep that in a record or in a global \
                that other code reads; otherwise the compiler removes the loop."
            ));
        }
        warnings
    }
}
