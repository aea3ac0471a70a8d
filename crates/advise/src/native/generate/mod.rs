//! Makes a small whole program of a struct file that has `[[pass]]` or `fields`. It then goes the way of any other.

mod model;
mod passes;

use std::path::PathBuf;

use crate::error::Advised;
use crate::runner::Runner;
use crate::subject::{Language, Passes, Program, Snippet, Subject, TimedFunction, Work};

pub struct Generated {
    pub path: PathBuf,
    pub program: Program,
    pub count: usize,
}

/// `None` for a program of the user's own.
pub fn program(subject: &Subject, uses_threads: bool, runner: &Runner) -> Advised<Option<Generated>> {
    let path = runner.path(if subject.language == Language::C { "generated.c" } else { "generated.cpp" });
    let (text, count) = match &subject.work {
        Work::Program(_) => return Ok(None),
        Work::Passes(passes) => (passes::text(subject, passes, &path)?, passes.count),
        Work::Model(model) => (model::text(model, uses_threads), model.count),
    };
    let stages = subject.stage_names().len();
    let calls = String::from_iter((0..stages).map(|stage| format!(" advise_stage{stage}(advise_records, {count});")));
    let frames = Passes::FRAMES;
    std::fs::write(
        &path,
        format!(
            "{text}\nint main(void) {{\n advise_set_up({count});\n for (int frame = 0; frame < {frames}; frame++) {{{calls} }}\n return 0;\n}}\n"
        ),
    )?;
    let snippet = |text: &str| Snippet { text: text.into(), line: subject.record_type.line.max(1) };
    let functions = (0..stages).map(|stage| TimedFunction {
        name: format!("advise_stage{stage}"),
        array: snippet("records"),
        length: Some(snippet("n")),
    });
    Ok(Some(Generated { path, program: Program { functions: functions.collect(), ..Program::default() }, count }))
}
