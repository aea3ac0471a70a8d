//! Builds a Rust struct's passes in the layouts of our store.
//!
//! Rust has no rewriter. A pass copies each record out of the layout and back, as `Store::for_each` does, and the
//! optimiser drops the columns that it does not use. The user's crate is compiled three times with our code at its
//! end: to read the type, to see which fields each pass keeps, and to be timed.

mod ir;
mod package;
mod program;

use std::sync::Arc;

use stridelab_measure::Progress;
use stridelab_sandbox::Sandbox;

use self::package::Package;
use crate::arrangement::{Arrangement, Candidate, Usage};
use crate::backend::{Backend, Executable, Remarks, Survey};
use crate::error::{Advised, refusal};
use crate::process::GoOn;
use crate::shape::RecordShape;
use crate::stretch::Stretch;
use crate::subject::{PassLoop, Subject, Work};

const CANDIDATES: [Candidate; 6] =
    [Candidate::Aos, Candidate::Soa, Candidate::SoaField, Candidate::HotCold, Candidate::Aosoa8, Candidate::Aosoa16];

pub struct PassBuilder<'a> {
    passes: &'a PassLoop,
    package: Package,
    survey: Survey,
    /// One program holds every layout, so it is built once.
    timed: Option<package::Built>,
}

/// Also returns the compiler's name, and why the store cannot take the type.
fn inspect(
    subject: &Subject,
    sandbox: &Arc<Sandbox>,
    go_on: GoOn,
) -> Advised<(Package, RecordShape, Option<&'static str>)> {
    let mut first_error = None;
    for package in Package::candidates(subject, sandbox, go_on)? {
        let ir = match package.build(&program::for_shape(&subject.record_type), true, go_on) {
            Ok(built) => built.ir,
            Err(error) => {
                first_error.get_or_insert(error);
                continue;
            }
        };
        let name = subject.record_type.text.trim();
        let Some(shape) = ir::shape(&ir, name) else { return refusal(format!("`{name}` is no struct with fields")) };
        if ir::is_set(&ir, "ADVISE_NEEDS_DROP") {
            return refusal(format!(
                "`{name}` owns memory, so our store cannot hold it; keep an index or a handle in it instead"
            ));
        }
        let obstacle = (!ir::is_set(&ir, "ADVISE_IS_SEND"))
            .then_some("our store needs records that are `Send`, so replace each pointer by an index or a handle");
        return Ok((package, shape, obstacle));
    }
    first_error.map_or_else(|| refusal("the package has no library and no program"), Err)
}

pub fn shape_of(subject: &Subject, sandbox: &Arc<Sandbox>, go_on: GoOn) -> Advised<(RecordShape, String)> {
    inspect(subject, sandbox, go_on).map(|(package, shape, _)| (shape, package.describe()))
}

impl<'a> PassBuilder<'a> {
    pub fn new(subject: &'a Subject, sandbox: &Arc<Sandbox>, progress: &mut dyn Progress) -> Advised<Self> {
        let Work::Passes(passes) = &subject.work else { unreachable!("a Rust struct file has passes") };
        let go_on = &mut || progress.report("compiling", 0, 3);
        let (package, shape, obstacle) = inspect(subject, sandbox, go_on)?;
        let by_field = Arrangement::new(Candidate::SoaField, &shape, &vec![Usage::default(); shape.members.len()]);
        let ir = package
            .build(
                &program::for_timing(&subject.record_type, passes, &shape, &[], std::slice::from_ref(&by_field)),
                false,
                go_on,
            )?
            .ir;
        let uses = (0..passes.list.len()).map(|pass| {
            let mut members = Vec::from_iter(
                ir::used_parameters(&ir, &program::sweep_name(0, pass)).map(|it| by_field.arrays[it].pieces[0].member),
            );
            members.sort();
            members
        });
        let uses = Vec::from_iter(uses);
        let usages = (0..shape.members.len())
            .map(|it| Usage { group: usize::from(!uses.iter().any(|uses| uses.contains(&it))), stays_whole: false });
        let survey = Survey {
            compiler: package.describe(),
            candidates: CANDIDATES.into(),
            usages: usages.collect(),
            stretch: Stretch::whole(PassLoop::FRAMES, passes.count),
            records: passes.count,
            remarks: Remarks { obstacle, ..Remarks::default() },
            shape,
            uses,
        };
        Ok(Self { passes, package, survey, timed: None })
    }
}

impl Backend for PassBuilder<'_> {
    fn survey(&self) -> Advised<Survey> {
        Ok(self.survey.clone())
    }

    fn build(&mut self, survey: &Survey, arrangements: &[Arrangement], go_on: GoOn) -> Advised<Vec<Executable>> {
        let Survey { shape, usages, .. } = survey;
        let all = CANDIDATES.map(|candidate| Arrangement::new(candidate, shape, usages));
        let built = match self.timed.take() {
            Some(built) => built,
            None => self.package.build(
                &program::for_timing(self.package.record_type(), self.passes, shape, &survey.used(), &all),
                false,
                go_on,
            )?,
        };
        let executables = arrangements.iter().map(|arrangement| {
            let layout = CANDIDATES.iter().position(|&it| it == arrangement.candidate).expect("it is one of ours");
            let is_vectorised = (0..self.passes.list.len())
                .map(|pass| ir::has_vector_loop(&built.ir, &program::sweep_name(layout, pass)));
            Executable {
                path: built.executable.clone(),
                arguments: vec![layout.to_string()],
                input: None,
                stage_lines: Vec::new(),
                is_vectorised: is_vectorised.collect(),
            }
        });
        let executables = executables.collect();
        self.timed = Some(built);
        Ok(executables)
    }
}
