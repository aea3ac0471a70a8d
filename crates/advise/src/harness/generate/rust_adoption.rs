//! The lines with which a Rust program adopts stridelab's store in one layout.

use std::fmt::Write;

use super::{Container, identifiers};
use crate::harness::program::Program;
use crate::harness::storage::Layout;
use crate::harness::uses::Access;

pub fn text(program: &Program, container: &Container) -> String {
    let Container { shape, storage, uses, .. } = container;
    let record = program.record_type.text.trim();
    let mut steps = vec![
        "Depend on `stridelab` with `default-features = false`.".to_owned(),
        "Put `#[derive(Clone, Copy, stridelab::Record)]` on the record's struct.".to_owned(),
    ];
    let cold = shape.fields.iter().filter(|field| !field.is_hot(uses)).map(|field| &*field.name);
    let order = shape.reordered(uses).into_iter().map(|field| &*field.name);
    let store_layout = match storage.layout {
        Layout::AosReordered => {
            steps.push(format!("Make it `#[repr(C)]`, in this order: {}.", order.collect::<Vec<_>>().join(", ")));
            "Aos".to_owned()
        }
        Layout::HotCold => {
            steps.push(format!("Put `#[record(cold)]` on these fields: {}.", cold.collect::<Vec<_>>().join(", ")));
            "HotCold".to_owned()
        }
        layout => format!("{layout:?}"),
    };
    steps.push("Put the lines below beside it.".into());
    let mut text = format!("// To keep the records in the layout `{}`: {}.\n", storage.layout, storage.layout.about());
    for (step, number) in steps.iter().zip(1..) {
        _ = writeln!(text, "// {number}. {step}");
    }
    _ = writeln!(text, "\npub type Records = stridelab::Store<{record}, stridelab::{store_layout}>;");
    let names = identifiers(program.passes.iter().map(|pass| &*pass.name));
    for ((pass, usage), name) in program.passes.iter().zip(*uses).zip(names) {
        let code = pass.code.text.trim();
        let mentions = |word| code.split(|it: char| !it.is_alphanumeric() && it != '_').any(|found| found == word);
        if usage.reaches_others() || mentions("at") || mentions("each") {
            let call = match usage.others.contains(&Access::Written) {
                true => "`get` and `update`, in a loop over the handles",
                false => "`for_each_with_others`",
            };
            _ = writeln!(
                text,
                "\n// `{name}` reaches other records. Keep a `stridelab::Handle` to each, and use {call}:"
            );
            code.split(['\n', '\r']).for_each(|line| _ = writeln!(text, "//     {line}"));
            continue;
        }
        let count = if mentions("n") { "    let n = records.len();\n" } else { "" };
        let [counter, index] = match mentions("i") {
            true => ["    let mut next = 0usize;\n", "        let i = next;\n        next += 1;\n"],
            false => ["", ""],
        };
        _ = writeln!(
            text,
            "\npub fn {}_all(records: &mut Records) {{\n{count}{counter}    records.for_each(|p| {{\n{index}        {code}\n    }});\n}}",
            name.to_lowercase()
        );
    }
    text
}
