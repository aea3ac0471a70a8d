//! The compilers that the environment names.

use std::path::Path;
use std::process::Command;

use serde::Serialize;

use crate::error::{AdviseError, Advised};
use crate::process::{GoOn, Printed, printable, run_all};

#[derive(Clone, Serialize)]
pub struct Compiler {
    /// The environment variable that names it.
    pub variable: &'static str,
    /// The first line of `--version`, if it runs.
    pub version: Option<String>,
    /// The program and its first arguments.
    #[serde(skip)]
    words: Vec<String>,
}

impl Compiler {
    fn named(variable: &'static str) -> Self {
        let default = if variable == "CXX" { "c++".to_owned() } else { variable.to_lowercase() };
        let name = std::env::var(variable).ok().filter(|name| !name.trim().is_empty()).unwrap_or(default);
        // Make splits $CC and $CXX into words, as in `ccache g++`. Cargo takes its variables whole.
        let words = shlex::split(&name).filter(|words| ["CC", "CXX"].contains(&variable) && !words.is_empty());
        Self { variable, version: None, words: words.unwrap_or(vec![name]) }
    }

    /// `variable` is `CC`, `CXX`, `RUSTC` or `CARGO`.
    pub(crate) fn find(variable: &'static str, go_on: GoOn) -> Advised<Self> {
        if cfg!(windows) {
            return Err(AdviseError::Unsupported);
        }
        let compiler = Self::named(variable);
        let mut command = compiler.command(Path::new("."));
        command.arg("--version");
        let version = compiler.run([command], go_on)?[0].text.lines().next().map(printable);
        Ok(Self { version, ..compiler })
    }

    /// For C, C++ and Rust.
    pub fn probe_all(go_on: GoOn) -> [Self; 3] {
        ["CC", "CXX", "RUSTC"].map(|variable| Self::find(variable, go_on).unwrap_or_else(|_| Self::named(variable)))
    }

    pub(crate) fn is_clang(&self) -> bool {
        self.version.as_ref().is_some_and(|version| version.contains("clang"))
    }

    pub(crate) fn command(&self, directory: &Path) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).current_dir(directory);
        command
    }

    pub(crate) fn run(&self, commands: impl IntoIterator<Item = Command>, go_on: GoOn) -> Advised<Vec<Printed>> {
        let (program, variable) = (&self.words[0], self.variable);
        run_all(commands, |error| AdviseError::NoCompiler { program: program.clone(), variable, error }, go_on)
    }
}
