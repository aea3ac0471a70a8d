//! Which compilers the environment names.

use std::process::{Command, Stdio};

use serde::Serialize;

use super::process::{ProcessGroup, printable};

/// An environment variable that names a compiler, and the program to run without it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Variable {
    pub name: &'static str,
    default: &'static str,
}

impl Variable {
    pub const CC: Self = Self { name: "CC", default: "cc" };
    pub const CXX: Self = Self { name: "CXX", default: "c++" };
    pub const RUSTC: Self = Self { name: "RUSTC", default: "rustc" };
    pub const CARGO: Self = Self { name: "CARGO", default: "cargo" };

    /// The program and its first arguments.
    pub fn words(self) -> Vec<String> {
        let named = std::env::var(self.name).ok().filter(|name| !name.trim().is_empty());
        let name = named.unwrap_or(self.default.into());
        // Make splits $CC and $CXX into words, as in `ccache g++`. Cargo takes its variables whole.
        let splits = [Self::CC, Self::CXX].contains(&self);
        shlex::split(&name).filter(|words| splits && !words.is_empty()).unwrap_or(vec![name])
    }
}

#[derive(Serialize)]
pub struct Compiler {
    pub variable: &'static str,
    /// The first line of `--version`, if it runs.
    pub version: Option<String>,
}

impl Compiler {
    /// For C, C++ and Rust.
    pub fn probe_all(go_on: crate::harness::GoOn) -> [Self; 3] {
        [Variable::CC, Variable::CXX, Variable::RUSTC].map(|variable| {
            let words = variable.words();
            let mut command = Command::new(&words[0]);
            command.args(&words[1..]).arg("--version");
            let ran = ProcessGroup::spawn(command, Stdio::null()).ok().and_then(|(it, out)| it.finish(out, go_on).ok());
            let version = ran.and_then(|(succeeded, text)| text.lines().next().filter(|_| succeeded).map(printable));
            Self { variable: variable.name, version }
        })
    }
}
