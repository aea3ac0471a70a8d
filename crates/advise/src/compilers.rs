//! The compilers that the environment names.

use std::path::Path;
use std::process::Command;

use serde::Serialize;
use stridelab_sandbox::{Rights, Sandbox};

use crate::error::Advised;
use crate::process::{GoOn, open_sandbox, printable, run_all};

#[derive(Clone, Serialize)]
pub struct Compiler {
    /// The environment variable that names it. Empty if a compile command does.
    pub variable: &'static str,
    /// The first line of `--version`, if it runs.
    pub version: Option<String>,
    /// The program and its first arguments.
    #[serde(skip)]
    pub(crate) words: Vec<String>,
}

impl Compiler {
    /// `variable` is `CC`, `CXX`, `RUSTC` or `CARGO`.
    pub(crate) fn named(variable: &'static str) -> Self {
        let default = if variable == "CXX" { "c++".to_owned() } else { variable.to_lowercase() };
        let name = std::env::var(variable).ok().filter(|name| !name.trim().is_empty()).unwrap_or(default);
        // Make splits $CC and $CXX into words, as in `ccache g++`. Cargo takes its variables whole.
        let words = shlex::split(&name).filter(|words| ["CC", "CXX"].contains(&variable) && !words.is_empty());
        Self { variable, version: None, words: words.unwrap_or(vec![name]) }
    }

    pub(crate) fn with_version(self, sandbox: &Sandbox, directory: &Path, go_on: GoOn) -> Advised<Self> {
        let mut command = self.command(directory);
        command.arg("--version");
        let printed = run_all(sandbox, &Rights::default(), [command], go_on)?;
        Ok(Self { version: printed[0].text.lines().next().map(printable), ..self })
    }

    /// For C, C++ and Rust.
    pub fn probe_all(go_on: GoOn) -> [Self; 3] {
        let sandbox = open_sandbox(false).ok();
        ["CC", "CXX", "RUSTC"].map(Self::named).map(|named| {
            sandbox.as_ref().and_then(|it| named.clone().with_version(it, ".".as_ref(), go_on).ok()).unwrap_or(named)
        })
    }

    pub(crate) fn is_clang(&self) -> bool {
        self.version.as_ref().is_some_and(|version| version.contains("clang"))
    }

    pub(crate) fn command(&self, directory: &Path) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).current_dir(directory);
        command
    }
}
