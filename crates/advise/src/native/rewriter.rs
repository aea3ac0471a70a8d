//! Builds the probe and runs it, and then builds the program in any layout.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use stridelab_measure::Progress;
use stridelab_memory::TooMany;

use super::analysis::Analysis;
use super::constants::{Constants, MAX_MOVES};
use super::flatten::line_of_message;
use super::generate;
use super::modes::{Mode, Sightings};
use super::parse::ends_like;
use super::project::Project;
use super::rewrite::Rewrite;
use super::sites::{Form, Site};
use crate::arrangement::{Arrangement, Candidate, Usage};
use crate::engine::{Engine, Executable, Remark, SourceLine, Survey};
use crate::error::{Advised, refusal};
use crate::process::{GoOn, Printed};
use crate::runner::{Orders, Runner};
use crate::subject::{Program, Subject, Work};

const MAX_FRAMES: usize = 2000;
/// How often the probe is compiled again without the sites that the compiler refused.
const MAX_RETRIES: usize = 4;
/// What x86-64's default code model can address.
const MAX_STATIC_BYTES: usize = 1800 << 20;

/// What is the same in every build.
struct Builder<'a> {
    runner: &'a Runner,
    project: Project,
    analysis: Analysis,
    program: Program,
    /// For each unit, each stage's number and its function's.
    timed: Vec<Vec<(usize, usize)>>,
    home: PathBuf,
    struct_file: String,
}

/// What differs between builds.
#[derive(Clone, Copy)]
struct Variant<'a> {
    name: &'a str,
    arrangement: &'a Arrangement,
    modes: &'a [Mode],
    used: &'a [usize],
    capacity: usize,
}

pub struct Rewriter<'a> {
    builder: Builder<'a>,
    survey: Survey,
    modes: Vec<Mode>,
    /// For each stage, the lines of the functions that work on the records in it.
    stage_lines: Vec<Vec<std::ops::Range<SourceLine>>>,
}

impl Builder<'_> {
    fn sites(&self) -> impl Iterator<Item = &Site> + Clone {
        self.analysis.findings.iter().flat_map(|found| &found.sites)
    }

    fn constants<'a>(&'a self, variant: Variant<'a>) -> Constants<'a> {
        let (Variant { arrangement, used, capacity, modes, .. }, record) = (variant, &self.analysis.record);
        Constants {
            shape: &record.shape,
            arrangement,
            used,
            capacity,
            sites: modes.len(),
            stages: self.program.functions.len(),
            is_probe: variant.name == "probe",
            is_plain: record.is_plain,
            has_follower: modes.last() != Some(&Mode::Plain),
        }
    }

    /// Compiles every variant at once, and returns for each what the compilers printed.
    fn compile(&self, variants: &[Variant], go_on: GoOn) -> Advised<Vec<Vec<Printed>>> {
        let (Analysis { flats, findings, record, .. }, mut commands) = (&self.analysis, Vec::new());
        for &variant in variants {
            let (functions, struct_file) = (&self.program.functions[..], self.struct_file.clone());
            let rewrite =
                Rewrite { constants: self.constants(variant), record, modes: variant.modes, functions, struct_file };
            let first = commands.len();
            for (number, unit) in self.project.units.iter().enumerate() {
                let source = self.runner.path(format!("{}-{number}.flat", variant.name));
                fs::write(
                    &source,
                    rewrite.file(&flats[number], unit.language, &findings[number], &self.timed[number]),
                )?;
                commands.push(self.project.compile(unit, &source));
            }
            let source = self.runner.path(format!("{}-timing.c", variant.name));
            fs::write(
                &source,
                rewrite.constants.prelude()
                    + include_str!("harness/guard.c")
                    + include_str!("harness/blocks.c")
                    + include_str!("harness/timing.c"),
            )?;
            commands.push(self.project.compile_harness(&source));
            if rewrite.constants.static_bytes() > MAX_STATIC_BYTES && cfg!(target_arch = "x86_64") {
                commands[first..].iter_mut().for_each(|command| _ = command.arg("-mcmodel=medium"));
            }
        }
        let mut printed = self.project.compiler().run(commands, go_on)?.into_iter();
        Ok(variants.iter().map(|_| printed.by_ref().take(flats.len() + 1).collect()).collect())
    }

    fn link(&self, names: &[&str], go_on: GoOn) -> Advised<Vec<Executable>> {
        let commands = names.iter().map(|name| {
            let objects = (0..self.project.units.len()).map(|number| format!("{name}-{number}.o"));
            let objects =
                objects.chain([format!("{name}-timing.o"), "isolation.o".into()]).map(|it| self.runner.path(it));
            self.project.link(&Vec::from_iter(objects), &self.runner.path(name))
        });
        self.project.check(&self.project.compiler().run(commands, go_on)?)?;
        let timed = self.timed.iter().zip(&self.analysis.findings);
        let starts =
            timed.flat_map(|(timed, found)| timed.iter().map(|it| (it.0, found.functions[it.1].lines.start.clone())));
        let starts = BTreeMap::from_iter(starts);
        let executable = |name| Executable {
            path: self.runner.path(name),
            arguments: self.program.arguments.clone(),
            input: self.program.input.clone(),
            stage_lines: starts.values().cloned().collect(),
            is_vectorised: Vec::new(),
        };
        Ok(names.iter().map(executable).collect())
    }

    /// Returns the probe, and the sites that it has. What the compiler refuses is left as the user wrote it.
    fn build_probe(&self, go_on: GoOn) -> Advised<(Executable, Vec<Mode>)> {
        let isolation = self.runner.path("isolation.c");
        fs::write(&isolation, include_str!("harness/isolation.c"))?;
        self.project.check(&self.project.compiler().run([self.project.compile_harness(&isolation)], go_on)?)?;
        let arrangement = &Arrangement::new(Candidate::Aos, &self.analysis.record.shape, &[]);
        let mut modes = vec![Mode::Probe; self.analysis.site_count + 1];
        for attempt in 0.. {
            let printed = self
                .compile(&[Variant { name: "probe", arrangement, modes: &modes, used: &[], capacity: 0 }], go_on)?
                .remove(0);
            let Err(error) = self.project.check(&printed) else { break };
            if attempt == 0 {
                self.project.check_syntax(go_on)?;
            }
            let messages = printed
                .iter()
                .flat_map(|it| it.text.lines())
                .filter(|it| !it.contains("optimized: ") && !it.contains("remark: "));
            let blamed = BTreeSet::from_iter(messages.filter_map(|message| line_of_message(message, &self.home)));
            let refused =
                Vec::from_iter(self.sites().filter(|it| modes[it.number] == Mode::Probe && blamed.contains(&it.line)));
            let (hints, accesses): (Vec<&Site>, Vec<&Site>) = refused.into_iter().partition(|site| site.form.is_hint());
            let (follower, blames_follower) = (modes.len() - 1, printed.iter().any(|it| it.text.contains("ollower")));
            if attempt == MAX_RETRIES {
                return Err(error);
            } else if modes[follower] == Mode::Probe && (blames_follower || hints.len() + accesses.len() == 0) {
                modes[follower] = Mode::Plain;
            } else if hints.len() + accesses.len() == 0 {
                return Err(error);
            } else {
                if hints.is_empty() { accesses } else { hints }
                    .iter()
                    .for_each(|site| modes[site.number] = Mode::Plain);
            }
        }
        Ok((self.link(&["probe"], go_on)?.remove(0), modes))
    }
}

/// For each unit, the stages' functions that it defines.
fn timed_functions(analysis: &Analysis, program: &Program) -> Advised<Vec<Vec<(usize, usize)>>> {
    let mut timed = vec![Vec::new(); analysis.findings.len()];
    for (stage, wanted) in program.functions.iter().enumerate() {
        let all = analysis
            .findings
            .iter()
            .enumerate()
            .flat_map(|(unit, found)| found.functions.iter().enumerate().map(move |it| (unit, it)));
        let mut named = Vec::from_iter(all.clone().filter(|(_, (_, it))| ends_like(&it.name, &wanted.name)));
        let lines = |named: &[(usize, (usize, &super::sites::Function))]| {
            BTreeSet::from_iter(named.iter().map(|(_, (_, it))| it.lines.start.clone()))
        };
        // Of several with that name, the one whose text mentions the array.
        let array = wanted
            .array
            .text
            .split(|it: char| !it.is_alphanumeric() && it != '_')
            .find(|it| !it.is_empty())
            .unwrap_or_default();
        let is_exact = |it: &super::sites::Function| it.name == wanted.name.trim_start_matches("::");
        if named.iter().any(|(_, (_, it))| is_exact(it)) {
            named.retain(|(_, (_, it))| is_exact(it));
        }
        if lines(&named).len() > 1
            && named.iter().any(|&(unit, (_, it))| analysis.flats[unit].text[it.body.clone()].contains(array))
        {
            named.retain(|&(unit, (_, it))| analysis.flats[unit].text[it.body.clone()].contains(array));
        }
        match &Vec::from_iter(lines(&named))[..] {
            [_] => named.into_iter().for_each(|(unit, (function, _))| timed[unit].push((stage, function))),
            [] => {
                let names = Vec::from_iter(all.map(|(_, (_, it))| &*it.name));
                let hint =
                    Some(stridelab_input::toml_file::suggestion(&wanted.name, &names)).filter(|it| it.len() < 300);
                return refusal(format!(
                    "the source defines no function `{}`{}",
                    wanted.name,
                    hint.map(|it| format!("; {it}")).unwrap_or_default()
                ));
            }
            several => {
                return refusal(format!(
                    "`{}` is defined at {}; name one with its class, or rename it",
                    wanted.name,
                    stridelab_report::units::names(several)
                ));
            }
        }
    }
    Ok(timed)
}

impl<'a> Rewriter<'a> {
    /// `admit` refuses a count of records of some size. The probe runs for about `patience`.
    pub fn new(
        subject: &Subject,
        runner: &'a Runner,
        uses_threads: bool,
        admit: &dyn Fn(u64, usize) -> Result<(), TooMany>,
        patience: Duration,
        progress: &mut dyn Progress,
    ) -> Advised<Self> {
        let go_on = &mut || progress.report("reading", 0, 1);
        let generated = generate::program(subject, uses_threads, runner)?;
        let (program, count) = match (&subject.work, &generated) {
            (Work::Program(program), _) => (program.clone(), 0),
            (_, generated) => generated.as_ref().map(|it| (it.program.clone(), it.count)).unwrap_or_default(),
        };
        let more_flags = match subject.work {
            Work::Model(_) => &["-ffp-contract=off", "-fopenmp"][..1 + usize::from(uses_threads)],
            _ => &[],
        };
        let project = Project::new(subject, generated.map(|it| it.path), more_flags, go_on)?;
        let analysis = Analysis::new(&project, &subject.record_type.text, false, runner, go_on)?;
        admit(count as u64, analysis.record.shape.bytes)?;
        let timed =
            timed_functions(&analysis, &program).or_else(|error| project.check_syntax(go_on).and(Err(error)))?;
        let (home, struct_file) = (subject.directory.canonicalize()?, subject.file_name());
        let builder = Builder { runner, project, analysis, program, timed, home, struct_file };

        let (probe, probed) = builder.build_probe(&mut || progress.report("compiling", 0, 3))?;
        let (extents_bytes, stages) = (MAX_MOVES * size_of::<u64>(), builder.program.functions.len());
        fs::File::create(runner.path("probe-file"))?.set_len((extents_bytes + (stages + 1) * probed.len()) as u64)?;
        let unlimited = Orders::frames(MAX_FRAMES);
        let orders = Orders {
            patience: if count > 0 { unlimited.patience } else { patience },
            cut_off: 2 * patience,
            ..unlimited
        };
        let log = runner.run(&probe, orders, &mut || progress.report("probing", 0, 1))?.log;
        let file = fs::read(runner.path("probe-file"))?;
        let (extents, rows) = file.split_at(extents_bytes);
        let is_complete = log.last_word.is_some() || log.unfinished.is_none() && log.span < 2 * patience;
        let sightings = Sightings { rows: rows.chunks(probed.len()).map(<[u8]>::to_vec).collect(), is_complete };
        let mut modes = sightings.modes(&builder.analysis.findings);
        modes[probed.len() - 1] =
            if sightings.reached_the_array(probed.len() - 1) { Mode::Checked } else { Mode::Plain };
        modes
            .iter_mut()
            .zip(&probed)
            .filter(|(_, probed)| **probed == Mode::Plain)
            .for_each(|(mode, _)| *mode = Mode::Plain);

        let records = extents.as_chunks().0.iter().map(|&bytes| u64::from_ne_bytes(bytes) as usize).max().unwrap_or(0);
        let frames = if count > 0 { crate::subject::Passes::FRAMES } else { log.frames().count().max(1) };
        let survey = Self::survey_of(&builder, subject, &sightings, &modes, frames, records)?;
        let stage_lines = (0..stages).map(|stage| {
            let units = builder.analysis.findings.iter().zip(&builder.timed).flat_map(|(found, timed)| {
                let working = found
                    .sites
                    .iter()
                    .filter(|it| sightings.reached_the_array_in(stage, it.number))
                    .map(|it| it.function);
                working
                    .chain(timed.iter().filter(move |it| it.0 == stage).map(|it| it.1))
                    .map(|it| found.functions[it].lines.clone())
            });
            units.collect()
        });
        let stage_lines = stage_lines.collect();
        Ok(Self { builder, survey, modes, stage_lines })
    }

    fn survey_of(
        builder: &Builder,
        subject: &Subject,
        sightings: &Sightings,
        modes: &[Mode],
        frames: usize,
        records: usize,
    ) -> Advised<Survey> {
        let (shape, findings) = (builder.analysis.record.shape.clone(), &builder.analysis.findings);
        let uses_of = |stage| {
            BTreeSet::from_iter(
                builder
                    .sites()
                    .filter(|it| sightings.reached_the_array_in(stage, it.number))
                    .filter_map(|it| it.form.member()),
            )
        };
        let mut uses = Vec::from_iter((0..builder.program.functions.len()).map(|stage| Vec::from_iter(uses_of(stage))));
        let inside = builder.sites().filter(|site| sightings.reached_the_array(site.number));
        let is_hot =
            Vec::from_iter((0..shape.members.len()).map(|member| uses.iter().any(|uses| uses.contains(&member))));
        if !is_hot.contains(&true) && !matches!(subject.work, Work::Passes(_)) && records == 0 {
            return refusal(format!(
                "the array had no records in the first {frames} frames; check `array` and `length`"
            ));
        }
        if !is_hot.contains(&true)
            && !inside.clone().any(|site| !site.form.is_hint())
            && modes.last() == Some(&Mode::Plain)
        {
            return refusal(
                "the timed code names no field of the array's records, so no layout can change its time; check `function` and `array`",
            );
        }
        // A copy that is only read from uses some fields, but which is not known. So all count.
        if !is_hot.contains(&true) {
            uses.iter_mut().for_each(|uses| uses.extend(0..shape.members.len()));
        }
        let usages = (0..shape.members.len()).map(|number| {
            let is_whole = |form: &Form| matches!(*form, Form::Field { member, part, is_pointed_at } if member == number && (part.is_none() || is_pointed_at));
            let group = if let Work::Model(model) = &subject.work { model.fields[number].group } else { usize::from(!is_hot[number]) };
            Usage { group, stays_whole: inside.clone().any(|site| is_whole(&site.form)) }
        });
        let gathered = |list: fn(&super::sites::Findings) -> &Vec<Remark>, more: Vec<Remark>| {
            Vec::from_iter(BTreeSet::from_iter(findings.iter().flat_map(list).cloned().chain(more)))
        };
        let remarks = |text, test: &dyn Fn(&Site) -> bool| {
            Vec::from_iter(inside.clone().filter(|it| test(it)).map(|it| Remark { line: it.line.clone(), text }))
        };
        let pointers =
            remarks("it takes a field's address, from which other fields or records may be reached", &|it| {
                matches!(it.form, Form::Field { is_pointed_at: true, .. })
            });
        let checked = remarks("it also reaches records outside the array, so each address is tested", &|it| {
            modes[it.number] == Mode::Checked
        });
        let is_users = matches!(subject.work, Work::Program(_));
        Ok(Survey {
            compiler: builder.project.describe(),
            candidates: Candidate::BY_PROMISE.into(),
            usages: usages.collect(),
            suspects: gathered(|it| &it.suspects, pointers),
            caveats: gathered(|it| &it.caveats, checked),
            changes: if is_users { gathered(|it| &it.changes, Vec::new()) } else { Vec::new() },
            obstacle: None,
            shape,
            uses,
            frames,
            records,
        })
    }
}

impl Engine for Rewriter<'_> {
    fn survey(&self) -> &Survey {
        &self.survey
    }

    fn build(&mut self, arrangements: &[Arrangement], go_on: GoOn) -> Advised<Vec<Executable>> {
        let (names, unchanged) = (
            Vec::from_iter(arrangements.iter().map(|it| it.candidate.to_string())),
            vec![Mode::Plain; self.modes.len()],
        );
        // A run that the probe did not see to its end may need more.
        let (used, capacity) = (&self.survey.used(), self.survey.records + self.survey.records / 4 + 4096);
        let variants = arrangements.iter().zip(&names).map(|(arrangement, name)| Variant {
            name,
            arrangement,
            modes: if arrangement.arrays.is_empty() { &unchanged } else { &self.modes },
            used,
            capacity,
        });
        let printed = self.builder.compile(&Vec::from_iter(variants), go_on)?;
        printed.iter().try_for_each(|it| self.builder.project.check(it))?;
        let mut executables = self.builder.link(&Vec::from_iter(names.iter().map(String::as_str)), go_on)?;
        for (executable, printed) in executables.iter_mut().zip(printed) {
            let messages = printed
                .iter()
                .flat_map(|it| it.text.lines())
                .filter(|it| it.contains("loop vectorized") || it.contains("vectorized loop"));
            let loops = Vec::from_iter(messages.filter_map(|message| line_of_message(message, &self.builder.home)));
            let has_loop = |lines: &std::ops::Range<SourceLine>| {
                loops.iter().any(|it| lines.start.file == lines.end.file && (&lines.start..=&lines.end).contains(&it))
            };
            executable.is_vectorised =
                self.stage_lines.iter().map(|functions| functions.iter().any(has_loop)).collect();
        }
        Ok(executables)
    }
}
