//! Runs the probe, and from what it saw builds the program in any layout.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Range;
use std::time::Duration;

use stridelab_measure::Progress;
use stridelab_memory::TooMany;

use super::adoption;
use super::analysis::Analysis;
use super::builder::{Builder, definitions_of};
use super::constants::{Constants, MAX_MOVES};
use super::generate;
use super::modes::{Mode, Sightings};
use super::project::Project;
use super::sites::{Form, Site};
use super::syntax::Parsed;
use crate::arrangement::{Arrangement, Candidate, Usage};
use crate::backend::{Backend, Executable, Remark, Remarks, SourceLine, Survey};
use crate::error::{Advised, refusal};
use crate::process::GoOn;
use crate::runner::{Orders, Runner};
use crate::stretch::Stretch;
use crate::subject::{PassLoop, Subject, Work};

/// Fill the stack with a pattern. Before version 12, gcc can only be made to leave other bytes there.
const SCRAMBLING: [&[&str]; 3] =
    [&["-ftrivial-auto-var-init=pattern", "-fno-lifetime-dse"], &["-ftrivial-auto-var-init=pattern"], &["-O1"]];
const POINTED_AT: &str = "it takes a field's address, from which other fields or records may be reached";
const CHECKED: &str = "it also reaches records outside the array, so each address is tested";

pub struct Rewriter<'a> {
    builder: Builder<'a>,
    sightings: Sightings,
    modes: Vec<Mode>,
    stretch: Stretch,
    records: usize,
    changes: BTreeSet<Remark>,
}

impl<'a> Rewriter<'a> {
    /// `admit` refuses a count of records of some size. The probe runs for about `patience`.
    pub fn new(
        subject: &'a Subject,
        runner: &'a Runner,
        admit: &dyn Fn(u64, usize) -> Result<(), TooMany>,
        patience: Duration,
        progress: &mut dyn Progress,
    ) -> Advised<Self> {
        let go_on = &mut || progress.report("reading", 0, 1);
        let (program, generated) = generate::program(subject, runner)?;
        let mut project = Project::new(subject, generated.as_ref(), &runner.sandbox, go_on)?;
        let mut changes = BTreeSet::new();
        let list_changes = &mut |file: &Parsed| {
            changes.extend(generated.is_none().then(|| adoption::changes(file)).into_iter().flatten())
        };
        let analysis = Analysis::new(&mut project, &subject.record_type.text, list_changes, go_on)?;
        admit(generated.as_ref().map_or(0, |it| it.count as u64), analysis.record.shape.bytes)?;
        let definitions = Result::from_iter(program.functions.iter().map(|it| definitions_of(it, &analysis)));
        let definitions =
            definitions.or_else(|error| project.check_syntax(go_on).and(Err(error.with_causes(&analysis.unread))))?;
        let builder = Builder { runner, project, analysis, program, definitions, subject };

        let (probe, probed) = builder.build_probe(&mut || progress.report("compiling", 0, 3))?;
        let (extents_bytes, rows) = (MAX_MOVES * size_of::<u64>(), builder.definitions.len() + 1);
        fs::File::create(runner.path("probe-file"))?.set_len((extents_bytes + rows * probed.len()) as u64)?;
        let skip = builder.program.skip;
        let cut_off = if skip.unwrap_or(0) > 0 { Duration::MAX } else { patience.mul_f64(1.25) };
        let orders = Orders { cut_off, ..Orders::new(skip.unwrap_or(0), MAX_MOVES) };
        let orders = if generated.is_some() { orders } else { Orders { patience, ..orders } };
        let log = runner.run(&probe, orders, &mut || progress.report("probing", 0, 1))?.log;
        let file = fs::read(runner.path("probe-file"))?;
        let (extents, rows) = file.split_at(extents_bytes);
        let is_complete = log.last_word.is_some() || log.unfinished.is_none() && log.span < cut_off;
        let sightings = Sightings { rows: rows.chunks(probed.len()).map(<[u8]>::to_vec).collect(), is_complete };
        let modes = sightings.modes(&builder.analysis.findings).into_iter().zip(probed);
        let modes = modes.map(|(mode, probed)| if probed == Mode::Plain { probed } else { mode }).collect();
        let records = extents.as_chunks().0.iter().map(|&bytes| u64::from_ne_bytes(bytes) as usize).max().unwrap_or(0);
        let stretch = generated.map_or(Stretch::new(&log, skip), |it| Stretch::whole(PassLoop::FRAMES, it.count));
        Ok(Self { builder, sightings, modes, stretch, records, changes })
    }

    /// The lines of the functions that work on the records in this stage.
    fn lines_of(&self, stage: usize) -> impl Iterator<Item = &Range<SourceLine>> {
        let working = self.builder.analysis.findings.iter().flat_map(move |found| {
            let sites = found.sites.iter().filter(move |it| self.sightings.reached_the_array_in(stage, it.number));
            sites.map(|site| &found.functions[site.function])
        });
        working.chain(self.builder.definitions[stage].iter().map(|it| &it.function)).map(|it| &it.lines)
    }

    fn constants<'c>(&'c self, arrangement: &'c Arrangement, modes: &'c [Mode], used: &'c [usize]) -> Constants<'c> {
        // A run that the probe did not see to its end may need more.
        let (record, capacity) = (&self.builder.analysis.record, Some(self.records + self.records / 4 + 4096));
        Constants { name: arrangement.candidate.to_string(), record, arrangement, modes, used, capacity }
    }

    /// Whether this site keeps a short vector from being split into scalars.
    fn needs_whole(&self, site: &Site) -> bool {
        let is_direct = self.modes[site.number] != Mode::Checked && self.builder.analysis.record.has_direct_fields();
        match site.form {
            Form::Field { part, is_pointed_at, .. } => part.is_none() || is_pointed_at,
            _ => !is_direct,
        }
    }
}

impl Backend for Rewriter<'_> {
    fn survey(&self) -> Advised<Survey> {
        let (Self { builder, sightings, .. }, &Self { stretch, records, .. }) = (self, self);
        let (shape, findings) = (builder.analysis.record.shape.clone(), &builder.analysis.findings);
        let inside = builder.sites().filter(|site| sightings.reached_the_array(site.number));
        let naming = |member| inside.clone().filter(move |site| site.form.member() == Some(member));
        if records == 0 {
            return refusal(format!(
                "the array had no records in the first {} frames; check `array` and `length`, or set `skip`",
                stretch.probed_frames
            ));
        }
        let names_no_field = inside.clone().all(|site| site.form.is_hint()) && self.modes.last() == Some(&Mode::Plain);
        // Code that only copies records uses some fields, but which is not known. So all count.
        let (members, only_copies) = (0..shape.members.len(), inside.clone().all(|it| it.form.member().is_none()));
        let is_used =
            |stage, member| only_copies || naming(member).any(|it| sightings.reached_the_array_in(stage, it.number));
        let uses =
            (0..builder.definitions.len()).map(|stage| members.clone().filter(|&it| is_used(stage, it)).collect());
        let usages = members.clone().map(|member| {
            let is_cold = !only_copies && naming(member).next().is_none();
            let group = if let Work::Model(model) = &builder.subject.work {
                model.fields[member].group
            } else {
                is_cold.into()
            };
            Usage { group, stays_whole: naming(member).any(|site| self.needs_whole(site)) }
        });
        let (unread, obstacle) = (builder.analysis.unread.clone(), builder.analysis.record.obstacle);
        let mut suspects = BTreeSet::from_iter(findings.iter().flat_map(|it| it.suspects.clone()));
        let mut caveats = BTreeSet::from_iter(findings.iter().flat_map(|it| it.caveats.clone()));
        for site in inside.clone() {
            let remark = |text: &str| Remark { line: site.line.clone(), text: text.into() };
            suspects.extend(matches!(site.form, Form::Field { is_pointed_at: true, .. }).then(|| remark(POINTED_AT)));
            caveats.extend((self.modes[site.number] == Mode::Checked).then(|| remark(CHECKED)));
        }
        let remarks = Remarks { names_no_field, unread, suspects, caveats, changes: self.changes.clone(), obstacle };
        let (uses, usages) = (uses.collect(), usages.collect());
        let (compiler, candidates) = (builder.project.describe(), Candidate::BY_PROMISE.into());
        Ok(Survey { shape, compiler, candidates, uses, usages, stretch, records, remarks })
    }

    fn build(&mut self, survey: &Survey, arrangements: &[Arrangement], go_on: GoOn) -> Advised<Vec<Executable>> {
        let (builder, used, unchanged) = (&self.builder, &survey.used(), &vec![Mode::Plain; self.modes.len()]);
        let builds = arrangements
            .iter()
            .map(|it| self.constants(it, if it.arrays.is_empty() { unchanged } else { &self.modes }, used));
        let builds = Vec::from_iter(builds);
        let compiled = builder.compile(&builds, &[], go_on)?.into_iter().zip(&builds).map(|(mut printed, build)| {
            builder.project.check(&printed)?;
            let (executable, linked) = builder.link(&build.name, go_on)?;
            printed.extend(linked);
            let loops =
                builder.lines_of(&printed, |it| it.contains("loop vectorized") || it.contains("vectorized loop"));
            let has_loop = |lines: &Range<SourceLine>| {
                lines.start.file == lines.end.file && loops.iter().any(|it| (&lines.start..=&lines.end).contains(&it))
            };
            let is_vectorised = (0..builder.definitions.len()).map(|stage| self.lines_of(stage).any(has_loop));
            Ok(Executable { is_vectorised: is_vectorised.collect(), ..executable })
        });
        compiled.collect()
    }

    fn build_scrambled(&self, survey: &Survey, go_on: GoOn) -> Option<Executable> {
        let (aos, modes) = (Arrangement::new(Candidate::Aos, &survey.shape, &[]), vec![Mode::Plain; self.modes.len()]);
        let used = survey.used();
        let build = [Constants { name: "scrambled".into(), ..self.constants(&aos, &modes, &used) }];
        let compiles = |flags: &&&[&str]| {
            self.builder.compile(&build, flags, go_on).is_ok_and(|it| it[0].iter().all(|it| it.succeeded))
        };
        SCRAMBLING.iter().find(compiles)?;
        self.builder.link(&build[0].name, go_on).ok().map(|(executable, _)| executable)
    }
}
