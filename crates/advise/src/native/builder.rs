//! Compiles and links the rewritten program.

use std::collections::BTreeSet;
use std::fs;

use stridelab_input::toml_file::suggestion;
use stridelab_report::units::names;

use super::analysis::Analysis;
use super::constants::Constants;
use super::flatten::{line_directive, line_of_message};
use super::modes::Mode;
use super::project::Project;
use super::rewrite::entrance;
use super::sites::{Function, Site};
use super::syntax::ends_like;
use crate::arrangement::{Arrangement, Candidate};
use crate::backend::{Executable, SourceLine};
use crate::error::{Advised, refusal};
use crate::process::{GoOn, Printed, printable};
use crate::runner::Runner;
use crate::subject::{Language, Program, Subject, TimedFunction, Work};

/// How often the probe is compiled again without the sites that the compiler refused.
const MAX_RETRIES: usize = 4;
/// What x86-64's default code model can address.
const MAX_STATIC_BYTES: usize = 1800 << 20;
const HARNESS: [&str; 4] = [
    include_str!("harness/guard.c"),
    include_str!("harness/blocks.c"),
    include_str!("harness/digests.c"),
    include_str!("harness/timing.c"),
];

/// A stage's function in one unit. One in a header is in several.
#[derive(Clone)]
pub struct Definition {
    pub unit: usize,
    pub function: Function,
}

pub struct Builder<'a> {
    pub runner: &'a Runner,
    pub project: Project,
    pub analysis: Analysis,
    pub program: Program,
    /// For each stage.
    pub definitions: Vec<Vec<Definition>>,
    pub subject: &'a Subject,
}

pub fn definitions_of(wanted: &TimedFunction, analysis: &Analysis) -> Advised<Vec<Definition>> {
    let units = analysis.findings.iter().enumerate();
    let all = units.flat_map(|(unit, found)| found.functions.iter().map(move |function| (unit, function)));
    let named = all.clone().filter(|(_, it)| ends_like(&it.name, &wanted.name));
    let mut named = Vec::from_iter(named.map(|(unit, function)| Definition { unit, function: function.clone() }));
    // Of several with that name, the one that has no further scope, and then the one that mentions the array.
    let array = wanted.array.text.split(|it: char| !it.is_alphanumeric() && it != '_').find(|it| !it.is_empty());
    let mentions =
        |it: &Definition| analysis.flats[it.unit].text[it.function.body.clone()].contains(array.unwrap_or(""));
    let fit = |it: &Definition| (it.function.name == wanted.name.trim_start_matches("::"), mentions(it));
    let best = named.iter().map(fit).max();
    named.retain(|it| Some(fit(it)) == best);
    let (lines, name) = (BTreeSet::from_iter(named.iter().map(|it| &it.function.lines.start)), &wanted.name);
    match lines.len() {
        1 => Ok(named),
        0 => {
            let hint = suggestion(name, &Vec::from_iter(all.map(|(_, it)| &*it.name)));
            refusal(format!("the source defines no function `{name}`; {hint:.300}"))
        }
        _ => refusal(format!("`{name}` is defined at {}; name one with its class, or rename it", names(lines))),
    }
}

impl Builder<'_> {
    pub fn sites(&self) -> impl Iterator<Item = &Site> + Clone {
        self.analysis.findings.iter().flat_map(|found| &found.sites)
    }

    /// The lines that the compilers' chosen messages are about.
    pub fn lines_of(&self, printed: &[Printed], is_chosen: impl Fn(&&str) -> bool) -> BTreeSet<SourceLine> {
        let messages = printed.iter().flat_map(|it| it.text.lines()).filter(is_chosen);
        messages.filter_map(|message| line_of_message(message, &self.project.directory)).collect()
    }

    fn entrances(&self, unit: usize) -> Vec<(usize, String)> {
        let mut entrances = Vec::new();
        for (stage, (timed, definitions)) in self.program.functions.iter().zip(&self.definitions).enumerate() {
            let code = entrance(stage, timed, self.project.units[unit].language);
            let text = self.analysis.flats[unit]
                .with_macros(&(line_directive(timed.array.line, &self.subject.file_name()) + &code));
            let here = definitions.iter().filter(|it| it.unit == unit);
            entrances.extend(here.map(|it| (it.function.body.start + 1, text.clone())));
        }
        entrances
    }

    /// Compiles every build at once with `flags`, and returns for each what the compilers printed.
    pub fn compile(&self, builds: &[Constants], flags: &[&str], go_on: GoOn) -> Advised<Vec<Vec<Printed>>> {
        let (Analysis { flats, findings, .. }, mut commands) = (&self.analysis, Vec::new());
        for build in builds {
            let (first, name, prelude) = (commands.len(), &build.name, build.prelude(self.definitions.len()));
            for (number, unit) in self.project.units.iter().enumerate() {
                let (source, is_c) = (self.runner.path(format!("{name}-{number}.flat")), unit.language == Language::C);
                let text = build.rewritten(&flats[number], is_c, &findings[number], &self.entrances(number));
                fs::write(&source, prelude.clone() + &text)?;
                commands.push_mut(Project::compile(unit, &source)).args(flags);
            }
            let source = self.runner.path(format!("{name}-timing.c"));
            fs::write(&source, prelude + &HARNESS.concat())?;
            commands.push(self.project.compile_harness(&source));
            if build.array_bytes().sum::<usize>() > MAX_STATIC_BYTES && cfg!(target_arch = "x86_64") {
                commands[first..].iter_mut().for_each(|command| _ = command.arg("-mcmodel=medium"));
            }
        }
        let mut printed = self.project.attempt(commands, go_on)?.into_iter();
        Ok(builds.iter().map(|_| printed.by_ref().take(flats.len() + 1).collect()).collect())
    }

    /// Also returns what the linker printed.
    pub fn link(&self, name: &str, go_on: GoOn) -> Advised<(Executable, Vec<Printed>)> {
        let objects = (0..self.project.units.len()).map(|number| format!("{name}-{number}.o"));
        let objects =
            objects.chain([format!("{name}-timing.o"), "determinism.o".into()]).map(|it| self.runner.path(it));
        let (path, Program { arguments, input, .. }) = (self.runner.path(name), self.program.clone());
        let printed = self.project.attempt([self.project.link(&Vec::from_iter(objects), &path)], go_on)?;
        self.project.check(&printed)?;
        let stage_lines = self.definitions.iter().map(|it| it[0].function.lines.start.clone()).collect();
        Ok((Executable { path, arguments, input, stage_lines, is_vectorised: Vec::new() }, printed))
    }

    /// Refuses an `array` or a `length` that does not compile, and spares the user the errors inside our macros.
    fn check_entrances(&self, printed: &[Printed]) -> Advised<()> {
        let messages = Vec::from_iter(printed.iter().flat_map(|it| it.text.lines()));
        for (timed, definitions) in self
            .program
            .functions
            .iter()
            .zip(&self.definitions)
            .filter(|_| matches!(self.subject.work, Work::Program(_)))
        {
            let blames_it = |it: &&str| it.starts_with(&format!("{}:{}:", self.subject.file_name(), timed.array.line));
            let Some(error) =
                messages.iter().copied().filter(|it| blames_it(it)).find_map(|it| it.split_once("error: "))
            else {
                continue;
            };
            let place = if self.definitions.len() > 1 {
                "each timed function".into()
            } else {
                format!("`{}`, at {}", timed.name, definitions[0].function.lines.start)
            };
            return refusal(printable(&format!(
                "{}:{}: `array` and `length` must give the records at the top of {place}: {:.200}. A local variable does \
                 not exist there yet, so move the loop into a function that is given it",
                self.subject.file_name(),
                timed.array.line,
                error.1
            )));
        }
        Ok(())
    }

    /// Returns the probe, and the sites that it has. What the compiler refuses is left as the user wrote it.
    pub fn build_probe(&self, go_on: GoOn) -> Advised<(Executable, Vec<Mode>)> {
        let (determinism, record) = (self.runner.path("determinism.c"), &self.analysis.record);
        fs::write(&determinism, include_str!("harness/determinism.c"))?;
        self.project.check(&self.project.attempt([self.project.compile_harness(&determinism)], go_on)?)?;
        let (arrangement, follower) = (&Arrangement::new(Candidate::Aos, &record.shape, &[]), self.analysis.site_count);
        let mut modes = vec![Mode::Probe; follower + 1];
        for attempt in 0.. {
            let probe =
                Constants { name: "probe".into(), record, arrangement, modes: &modes, used: &[], capacity: None };
            let printed = self.compile(&[probe], &[], go_on)?.remove(0);
            let Err(error) = self.project.check(&printed) else { break };
            if attempt == 0 {
                self.project.check_syntax(go_on)?;
                self.check_entrances(&printed)?;
            }
            let blamed = self.lines_of(&printed, |it| !it.contains("optimized: ") && !it.contains("remark: "));
            let refused = self.sites().filter(|it| modes[it.number] == Mode::Probe && blamed.contains(&it.line));
            // Hints go first, since the program is right without them.
            let has_hint = refused.clone().any(|site| site.form.is_hint());
            let mut refused = Vec::from_iter(refused.filter(|it| it.form.is_hint() == has_hint).map(|it| it.number));
            let blames_follower = refused.is_empty() || printed.iter().any(|it| it.text.contains("ollower"));
            if modes[follower] == Mode::Probe && blames_follower {
                refused = vec![follower];
            }
            if attempt == MAX_RETRIES || refused.is_empty() {
                return Err(error);
            }
            refused.into_iter().for_each(|site| modes[site] = Mode::Plain);
        }
        Ok((self.link("probe", go_on)?.0, modes))
    }
}
