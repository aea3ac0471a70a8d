//! What a language's backend learns about the user's code, and what it builds.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use crate::arrangement::{Arrangement, Candidate, Usage};
use crate::error::Advised;
use crate::process::GoOn;
use crate::shape::RecordShape;
use crate::stretch::Stretch;

/// A line of the user's code.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceLine {
    /// From the struct file's folder, if it lies below that.
    pub file: std::sync::Arc<str>,
    pub number: usize,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.number)
    }
}

/// A line, and what there is to say of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    pub line: SourceLine,
    pub text: String,
}

#[derive(Clone)]
pub struct Survey {
    pub shape: RecordShape,
    /// With its flags.
    pub compiler: String,
    pub candidates: Vec<Candidate>,
    /// For each stage, the members that it uses.
    pub uses: Vec<Vec<usize>>,
    /// For each member.
    pub usages: Vec<Usage>,
    pub stretch: Stretch,
    /// The most records that the array held.
    pub records: usize,
    pub remarks: Remarks,
}

/// What there is to tell the user about their code.
#[derive(Clone, Default)]
pub struct Remarks {
    /// Whether the timed code was seen to use no field. Either it does so unseen, or it is the wrong code.
    pub names_no_field: bool,
    /// The errors of libclang, which may have hidden accesses.
    pub unread: Vec<Remark>,
    /// Where the code may reach the records in a way that no rewrite follows.
    pub suspects: BTreeSet<Remark>,
    /// Where the timed code differs from what a rewrite by hand would be.
    pub caveats: BTreeSet<Remark>,
    /// What must change for the user to adopt a container.
    pub changes: BTreeSet<Remark>,
    /// Why no container can be handed over.
    pub obstacle: Option<&'static str>,
}

impl Survey {
    /// The members that some stage uses, ascending. A run reports a digest of each.
    pub fn used(&self) -> Vec<usize> {
        (0..self.shape.members.len()).filter(|member| self.uses.iter().any(|uses| uses.contains(member))).collect()
    }
}

/// A program that runs the user's code in one layout, and writes a [log](crate::log).
#[derive(Clone)]
pub struct Executable {
    pub path: PathBuf,
    pub arguments: Vec<String>,
    pub input: Option<PathBuf>,
    /// Where each stage's function starts, if the user wrote it.
    pub stage_lines: Vec<SourceLine>,
    /// For each stage, whether the compiler vectorised a loop in it.
    pub is_vectorised: Vec<bool>,
}

pub trait Backend {
    fn survey(&self) -> Advised<Survey>;

    fn build(&mut self, survey: &Survey, arrangements: &[Arrangement], go_on: GoOn) -> Advised<Vec<Executable>>;

    /// The unchanged program, with other bytes in all that it leaves uninitialised. `None` if there can be none.
    fn build_scrambled(&self, _survey: &Survey, _go_on: GoOn) -> Option<Executable> {
        None
    }
}
