//! Makes a small whole program of a struct file that has `[[pass]]` or `fields`. It then goes the way of any other.

mod model;
mod passes;

use std::path::PathBuf;

use crate::error::Advised;
use crate::runner::Runner;
use crate::subject::{Language, PassLoop, Program, Snippet, Subject, TimedFunction, Work};

pub struct Generated {
    pub path: PathBuf,
    pub count: usize,
    pub flags: &'static [&'static str],
}

/// What to time, and the file that holds it unless the program is the user's own.
pub fn program(subject: &Subject, runner: &Runner) -> Advised<(Program, Option<Generated>)> {
    let path = runner.path(if subject.language == Language::C { "generated.c" } else { "generated.cpp" });
    let (text, count, flags): (_, _, &[&str]) = match &subject.work {
        Work::Program(program) => return Ok((program.clone(), None)),
        Work::Passes(passes) => (passes::text(subject, passes, &path)?, passes.count, &[]),
        Work::Model(model) if runner.threads.is_some() => {
            (model::text(model), model.count, &["-ffp-contract=off", "-fopenmp"])
        }
        Work::Model(model) => (model::text(model), model.count, &["-ffp-contract=off"]),
    };
    let names = (0..subject.stage_names().len()).map(|stage| format!("advise_stage{stage}"));
    let calls = String::from_iter(names.clone().map(|name| format!("{name}(advise_records, {count}); ")));
    let frames = format!("for (int frame = 0; frame < {}; frame++) {{ {calls}}}", PassLoop::FRAMES);
    std::fs::write(&path, format!("{text}\nint main(void) {{ advise_set_up({count}); {frames} return 0; }}\n"))?;
    let snippet = |text: &str| Snippet { text: text.into(), line: subject.record_type.line.max(1) };
    let functions = names.map(|name| TimedFunction { name, array: snippet("records"), length: Some(snippet("n")) });
    Ok((Program { functions: functions.collect(), ..Program::default() }, Some(Generated { path, count, flags })))
}
