//! The lines with which a Rust program adopts our store in one layout.

use std::fmt::Write;

use crate::arrangement::Candidate;
use crate::backend::Survey;
use crate::subject::{Subject, Work};

pub fn text(subject: &Subject, survey: &Survey, layout: Candidate) -> String {
    let Work::Passes(passes) = &subject.work else { unreachable!("a Rust struct file has passes") };
    let cold = survey
        .shape
        .members
        .iter()
        .zip(&survey.usages)
        .filter(|(_, usage)| usage.group > 0)
        .map(|(member, _)| &*member.name);
    let steps = [
        Some("Depend on `stridelab` with `default-features = false`.".to_owned()),
        Some("Put `#[derive(Clone, Copy, stridelab::Record)]` on the record's struct.".to_owned()),
        (layout == Candidate::HotCold)
            .then(|| format!("Put `#[record(cold)]` on these fields: {}.", Vec::from_iter(cold).join(", "))),
        Some("Put the lines below beside it.".to_owned()),
    ];
    let mut text =
        String::from_iter(steps.into_iter().flatten().zip(1..).map(|(step, number)| format!("// {number}. {step}\n")));
    _ = writeln!(text, "\npub type Records = stridelab::Store<{}, stridelab::{layout:?}>;", survey.shape.name);
    let mut taken = Vec::new();
    for pass in &passes.list {
        let mut name = pass.name.to_ascii_lowercase().replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        while taken.contains(&name) || name.starts_with(|first: char| first.is_ascii_digit()) {
            name.insert(0, '_');
        }
        taken.push(name.clone());
        let code = pass.code.text.trim();
        if pass.reaches_others() {
            let call = if pass.code.mentions("set") {
                "`get` and `update`, in a loop over the handles"
            } else {
                "`for_each_with_others`"
            };
            _ = writeln!(
                text,
                "\n// `{name}` reaches other records. Keep a `stridelab::Handle` to each, and use {call}:"
            );
            code.split(['\n', '\r']).for_each(|line| _ = writeln!(text, "//     {line}"));
            continue;
        }
        let count = if pass.code.mentions("n") { "    let n = records.len();\n" } else { "" };
        let [counter, index] = match pass.code.mentions("i") {
            true => ["    let mut next = 0usize;\n", "        let i = next;\n        next += 1;\n"],
            false => ["", ""],
        };
        _ = writeln!(
            text,
            "\npub fn {name}_all(records: &mut Records) {{\n{count}{counter}    records.for_each(|p| {{\n{index}        {code}\n        ;\n    }});\n}}"
        );
    }
    text.replace(";\n        ;\n", ";\n").replace("}\n        ;\n", "}\n")
}
