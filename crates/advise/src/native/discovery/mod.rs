//! Guesses what to time: the functions that run once a frame and loop over the records, and their arrays.

mod routines;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use serde::Serialize;
use stridelab_sandbox::Sandbox;

use self::routines::{Call, Routine, Routines};
use super::analysis::Analysis;
use super::project::Project;
use crate::error::Advised;
use crate::process::GoOn;
use crate::shape::RecordShape;
use crate::subject::Subject;

/// A function with a word in its name that starts like one of these sets up or puts out, and is not guessed.
const NOT_OF_A_FRAME: [&str; 15] = [
    "print", "write", "dump", "save", "draw", "render", "output", "report", "init", "load", "read", "parse", "free",
    "delete", "spawn",
];

/// A function that could be timed.
#[derive(Clone, Serialize)]
pub struct Fit {
    pub function: String,
    pub array: String,
    pub length: Option<String>,
    /// Whether the struct file names it.
    pub is_chosen: bool,
}

#[derive(Default, Serialize)]
pub struct Guess {
    /// The chosen ones first.
    pub functions: Vec<Fit>,
    /// Why none is chosen, or what the choice takes for granted.
    pub doubt: Option<String>,
}

/// The record, the compiler, and the guess.
pub fn discover(subject: &Subject, sandbox: &Arc<Sandbox>, go_on: GoOn) -> Advised<(RecordShape, String, Guess)> {
    let (mut project, mut routines) = (Project::new(subject, None, sandbox, go_on)?, Routines::default());
    let analysis = Analysis::new(&mut project, &subject.record_type.text, &mut |file| routines.add(file), go_on)?;
    project.check_syntax(go_on)?;
    let mut guess = routines.guess();
    if let Some(error) = analysis.unread.first().filter(|_| guess.functions.is_empty()) {
        guess.doubt = Some(format!("Nothing to time was found. At {}, {}.", error.line, error.text));
    }
    Ok((analysis.record.shape, project.describe(), guess))
}

fn is_of_a_frame(name: &str) -> bool {
    let own = name.rsplit("::").next().unwrap_or_default();
    let starts =
        own.char_indices().filter(|&(at, letter)| at == 0 || letter.is_uppercase() || own[..at].ends_with('_'));
    !starts.map(|(at, _)| own[at..].to_lowercase()).any(|rest| NOT_OF_A_FRAME.iter().any(|word| rest.starts_with(word)))
}

impl Routines {
    /// Whether `test` holds for this routine, or for one that it leads to.
    fn reaches(&self, routine: &Routine, test: impl Fn(&Routine) -> bool) -> bool {
        let (mut seen, mut waiting) = (HashSet::new(), vec![routine]);
        while let Some(routine) = waiting.pop() {
            if test(routine) {
                return true;
            }
            waiting
                .extend(routine.calls.iter().flat_map(|call| self.called_by(call)).filter(|it| seen.insert(&it.name)));
        }
        false
    }

    /// Whether it uses fields in a loop of its own, if only through a call.
    fn has_sweep(&self, routine: &Routine) -> bool {
        let uses_fields = |call: &Call| self.called_by(call).any(|it| self.reaches(it, |it| it.field_depth.is_some()));
        routine.field_depth > Some(0) || routine.calls.iter().any(|call| call.depth > 0 && uses_fields(call))
    }

    /// The outermost functions under `caller` that sweep an array: those that are called in a loop, or with `once`,
    /// those that are not. `depth` counts the loops around `caller`.
    fn stages<'a>(
        &'a self,
        caller: &'a Routine,
        depth: usize,
        once: bool,
        seen: &mut HashSet<(&'a str, bool)>,
    ) -> Vec<&'a Routine> {
        let mut stages = Vec::new();
        for (call, callee) in caller.calls.iter().flat_map(|call| self.called_by(call).map(move |it| (call, it))) {
            let depth = depth + call.depth;
            let is_for_one_record = call.is_for_one_record || depth > 1 && call.passes_counter;
            // A function that only writes records makes them.
            if is_for_one_record
                || !is_of_a_frame(&callee.name)
                || !seen.insert((&callee.name, depth > 0))
                || !self.reaches(callee, |it| it.reads_numbers)
            {
                continue;
            }
            let fits = (depth == 0) == once
                && self.array_of(callee).is_some()
                && self.reaches(callee, |it| self.has_sweep(it));
            let only_drives = callee.field_depth.is_none() && !self.has_sweep(callee);
            let below = if fits && !only_drives { Vec::new() } else { self.stages(callee, depth, once, seen) };
            // A solver that does its sweeps in its own outer loop is timed whole, and not by its helpers.
            let is_solver = depth == 0
                && callee.field_depth > Some(1)
                && callee.calls.iter().any(|it| it.is_for_one_record && it.depth > 1);
            let is_stage = if below.is_empty() { fits } else { is_solver && self.array_of(callee).is_some() };
            stages.extend(if is_stage { vec![callee] } else { below });
        }
        stages
    }

    fn guess(&self) -> Guess {
        let search =
            |once| self.roots().flat_map(|root| self.stages(root, 0, once, &mut HashSet::new())).collect::<Vec<_>>();
        let sweeps = Vec::from_iter(self.all().filter(|it| it.name != "main" && self.has_sweep(it)));
        let mut without_array = sweeps.iter().filter(|it| self.array_of(it).is_none() && is_of_a_frame(&it.name));
        let main = self.all().find(|it| it.name == "main");
        let (chosen, doubt) = match (search(false), &search(true)[..], main) {
            (stages, ..) if !stages.is_empty() => (stages, None),
            (.., None) => (Vec::new(), Some("These sources have no `main`. Give all the program's sources, or spell its loops out in `[[pass]]` tables".into())),
            (.., Some(main)) if main.field_depth > Some(1) => {
                (Vec::new(), Some(format!("The loop over the records is in `main`, at {}. Only a function's calls can be timed, so move the loop into a function", main.line)))
            }
            (_, &[only], _) => (vec![only], None),
            (_, [_, ..], _) => (Vec::new(), Some("Several functions loop over the records, but none is called in a loop. Choose the one that does the work".into())),
            _ => (Vec::new(), Some(match without_array.next() {
                Some(it) => format!("`{}`, at {}, loops over records, but no array of them is in reach at its top. Pass it the array", it.name, it.line),
                None if sweeps.is_empty() => "No function but `main` loops over the records. Give all the program's sources, or move the loop into a function".into(),
                None => "The functions that loop over the records seem to set up or put out, or `main` does not call them. Choose one".into(),
            })),
        };
        let assumed = chosen.iter().filter_map(|it| self.array_of(it)).find(|it| it.is_through_pointers);
        let assumed = assumed
            .map(|it| format!("`{}` is the array only if those pointers lead into one array, in order", it.expression));
        let mut listed = BTreeSet::new();
        let fits = chosen.iter().chain(&sweeps).enumerate().filter(|(_, it)| listed.insert(&it.name)).filter_map(
            |(rank, routine)| {
                let array = self.array_of(routine)?;
                Some(Fit {
                    function: routine.name.clone(),
                    array: array.expression.clone(),
                    length: array.length.clone(),
                    is_chosen: rank < chosen.len(),
                })
            },
        );
        Guess { functions: fits.collect(), doubt: doubt.or(assumed).map(|it| it + ".") }
    }
}
