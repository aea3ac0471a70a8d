//! The commands that preprocess, compile and link the user's files.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use stridelab_sandbox::{Rights, Sandbox};

use super::flatten::Flat;
use super::generate::Generated;
use super::unit::{Flags, PLATFORM, Unit};
use crate::error::{AdviseError, Advised};
use crate::process::{GoOn, Printed, printable, run_all};
use crate::subject::{Language, Subject};

const MAX_MESSAGE_LINES: usize = 30;
/// After the user's flags, so that messages can be read and name their lines.
const LAST_FLAGS: [&str; 3] = ["-pthread", "-w", "-fdiagnostics-color=never"];

/// A name that starts with `-` or `@` would not be taken for a file's.
fn as_argument(source: &Path) -> PathBuf {
    Path::new(if source.to_string_lossy().starts_with(['-', '@']) { "." } else { "" }).join(source)
}

pub struct Project {
    pub units: Vec<Unit>,
    pub directory: PathBuf,
    sandbox: Arc<Sandbox>,
}

impl Project {
    /// A `generated` file includes the first source, and takes its place.
    pub fn new(subject: &Subject, generated: Option<&Generated>, sandbox: &Arc<Sandbox>, go_on: GoOn) -> Advised<Self> {
        let directory = subject.directory.canonicalize()?;
        let more_flags = generated.map_or(&[][..], |it| it.flags);
        let words = Vec::from_iter(more_flags.iter().map(ToString::to_string).chain(subject.flags.iter().cloned()));
        let (flags, mut sources) = (Flags::parse(&words, &directory)?, subject.sources.clone());
        if let Some(generated) = generated {
            sources.splice(..sources.len().min(1), [generated.path.clone()]);
        }
        sources.extend(flags.sources.clone());
        let mut units = Vec::new();
        for (number, source) in sources.iter().enumerate() {
            if source.extension().is_some_and(|it| it.eq_ignore_ascii_case("json")) {
                units.extend(Unit::listed_in(&directory.join(source), &flags)?);
                continue;
            }
            let is_named = sources.len() == 1 || number == 0 && source.extension().is_some_and(|it| it != "c");
            let language = Language::of(source).filter(|_| !is_named).unwrap_or(subject.language);
            units.push(Unit::new(as_argument(source), &directory, language, &flags));
        }
        for number in 0..units.len() {
            let Unit { compiler, directory, .. } = &units[number];
            let known =
                units[..number].iter().find(|it| it.compiler.words == compiler.words).map(|it| it.compiler.clone());
            units[number].compiler =
                known.map_or_else(|| compiler.clone().with_version(sandbox, directory, go_on), Ok)?;
        }
        Ok(Self { units, directory, sandbox: sandbox.clone() })
    }

    /// The unit whose compiler and flags link the program.
    fn linker(&self) -> &Unit {
        self.units.iter().find(|it| it.language == Language::Cpp).unwrap_or(&self.units[0])
    }

    /// The compiler and its flags, for the report.
    pub fn describe(&self) -> String {
        let Unit { compiler, flags, .. } = self.linker();
        format!("{}\n{}", compiler.version.as_deref().unwrap_or_default(), printable(&flags.compile.join(" ")))
    }

    fn command(unit: &Unit, more: &[String], source: &Path) -> Command {
        let mut command = unit.compiler.command(&unit.directory);
        command.args(&unit.flags.compile).args(more).args(LAST_FLAGS).args(["-x", unit.language_name()]).arg(source);
        command
    }

    /// Drops each unit that comes out as an earlier one did, as when a file is built into two libraries.
    pub fn flatten(&mut self, go_on: GoOn) -> Advised<Vec<Flat>> {
        let output = |number: usize| self.sandbox.path(format!("preprocessed-{number}"));
        let commands = self.units.iter().enumerate().map(|(number, unit)| {
            let mut command = Self::command(unit, &unit.flags.headers, &unit.path);
            command.args(["-E", "-dD", "-dI", "-v", "-o"]).arg(output(number));
            command
        });
        let (mut units, mut flats) = (Vec::new(), Vec::<Flat>::new());
        for (number, (printed, unit)) in self.attempt(commands, go_on)?.iter().zip(&self.units).enumerate() {
            let (search, messages) = printed.text.split_once("End of search list.").unwrap_or(("", &printed.text));
            if !printed.succeeded {
                return Err(self.complaint(messages));
            }
            let folders = search.rsplit("search starts here:").next().unwrap_or_default().lines().map(str::trim);
            let folders =
                folders.filter(|it| !it.is_empty()).filter_map(|it| unit.directory.join(it).canonicalize().ok());
            let text = std::fs::read(output(number))?;
            let flat = Flat::new(&String::from_utf8_lossy(&text), unit, &self.directory, folders.collect());
            if flats.iter().all(|other| other.text != flat.text) {
                units.push(unit.clone());
                flats.push(flat);
            }
        }
        self.units = units;
        Ok(flats)
    }

    /// Fails with the compiler's own words if the user's files do not compile as they are.
    pub fn check_syntax(&self, go_on: GoOn) -> Advised<()> {
        let flags = |unit: &Unit| [&unit.flags.headers[..], &["-fsyntax-only".into()]].concat();
        self.check(&self.attempt(self.units.iter().map(|unit| Self::command(unit, &flags(unit), &unit.path)), go_on)?)
    }

    pub fn attempt(&self, commands: impl IntoIterator<Item = Command>, go_on: GoOn) -> Advised<Vec<Printed>> {
        run_all(&self.sandbox, &Rights::default(), commands, go_on)
    }

    /// The flags that give code its lines, and print those of the loops that are vectorised.
    fn reporting(unit: &Unit) -> Vec<&'static str> {
        // At the link, clang would name files from the folder in which it compiled them.
        let remarks: &[_] = if unit.compiler.is_clang() {
            &["-Rpass=loop-vectorize", "-fdebug-compilation-dir=/"]
        } else {
            &["-fopt-info-vec-optimized"]
        };
        [&["-g1", "-gdwarf-4", "-g1", "-ffunction-sections", "-fdata-sections"], remarks].concat()
    }

    /// Compiles a flat file.
    pub fn compile(unit: &Unit, source: &Path) -> Command {
        let mut command = Self::command(unit, &[], source);
        command.args(Self::reporting(unit)).args(["-c", "-o"]).arg(source.with_extension("o"));
        command
    }

    /// Compiles a C file of ours.
    pub fn compile_harness(&self, source: &Path) -> Command {
        let mut command = self.linker().compiler.command(&self.linker().directory);
        command.args(self.linker().flags_like(&PLATFORM));
        command.args(["-x", "c", "-O2", "-w", "-fno-strict-aliasing", "-D_GNU_SOURCE", "-U_FORTIFY_SOURCE", "-c"]);
        command.arg(source).arg("-o").arg(source.with_extension("o"));
        command
    }

    /// Code that nothing calls, such as a `main` that was set aside, need not link.
    pub fn link(&self, objects: &[PathBuf], executable: &Path) -> Command {
        let (linker, is_apple) = (self.linker(), cfg!(target_os = "macos"));
        let of_all =
            Vec::from_iter(self.units.iter().flat_map(|it| it.flags_like(&["-fopenmp", "-flto", "-fsanitize"])));
        let mut command = linker.compiler.command(&self.directory);
        command.args(objects).args(&of_all).args(&linker.flags.link).args(LAST_FLAGS).args(["-lm", "-ldl"]);
        // With link-time optimisation, loops are only vectorised now.
        command.args(Self::reporting(linker));
        if linker.compiler.is_clang() && of_all.iter().any(|it| it.starts_with("-flto")) {
            command.arg(if is_apple {
                "-Wl,-mllvm,-pass-remarks=loop-vectorize"
            } else {
                "-Wl,-plugin-opt=-pass-remarks=loop-vectorize"
            });
        }
        let shared = linker.flags.link.iter().filter(|it| it.ends_with(".so")).filter_map(|it| Path::new(it).parent());
        for folder in (Unit { directory: self.directory.clone(), ..linker.clone() })
            .folders("-L")
            .iter()
            .map(PathBuf::as_path)
            .chain(shared)
        {
            command.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(self.directory.join(folder));
        }
        command.args([if is_apple { "-Wl,-dead_strip" } else { "-Wl,--gc-sections" }, "-o"]).arg(executable);
        command
    }

    pub fn check(&self, printed: &[Printed]) -> Advised<()> {
        printed.iter().find(|it| !it.succeeded).map_or(Ok(()), |failed| Err(self.complaint(&failed.text)))
    }

    fn complaint(&self, messages: &str) -> AdviseError {
        let folder = format!("{}/", self.directory.display());
        let is_noise =
            |line: &&str| line.trim().is_empty() || line.starts_with("COLLECT_") || line.contains("optimized: ");
        let lines = messages.lines().filter(|it| !is_noise(it)).take(MAX_MESSAGE_LINES);
        let mut lines = Vec::from_iter(lines.map(|it| format!("{:.400}", it.replace(&folder, ""))));
        if messages.contains("multiple definition") || messages.contains("duplicate symbol") {
            lines.push("`source` must hold the files of only one program, in only one configuration.".into());
        } else if messages.contains("undefined reference") || messages.contains("ndefined symbol") {
            lines.push("Name the file that defines it in `source`, or the library in `flags`.".into());
        }
        AdviseError::Compile(printable(&lines.join("\n")))
    }
}
