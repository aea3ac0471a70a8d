//! The user's source files with their flags, and the commands that compile them.

use std::path::{Path, PathBuf};
use std::process::Command;

use std::sync::Arc;

use serde::Deserialize;
use stridelab_sandbox::{Rights, Sandbox};

use super::flatten::Flat;
use super::generate::Generated;
use crate::compilers::Compiler;
use crate::error::{AdviseError, Advised, refusal};
use crate::process::{GoOn, Printed, printable, run_all};
use crate::subject::{Language, Subject};

const MAX_MESSAGE_LINES: usize = 30;
/// These take the next word as their value.
const WITH_VALUE: [&str; 16] = [
    "-o",
    "-MF",
    "-MT",
    "-MQ",
    "-I",
    "-D",
    "-U",
    "-L",
    "-l",
    "-x",
    "-include",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-Xlinker",
    "-framework",
];

#[derive(Clone)]
pub struct Unit {
    pub path: PathBuf,
    pub directory: PathBuf,
    pub language: Language,
    /// A flag and its value are one item.
    flags: Vec<Vec<String>>,
}

pub struct Project {
    pub units: Vec<Unit>,
    /// For the link, after the objects.
    flags: Vec<Vec<String>>,
    pub directory: PathBuf,
    sandbox: Arc<Sandbox>,
    /// The compiler of C, and that of C++, where they are needed.
    compilers: [Option<Compiler>; 2],
}

#[derive(Deserialize)]
struct CompileCommand {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// Without the flags that only say what to write, or that the harness cannot work under.
fn paired(words: &[String]) -> Vec<Vec<String>> {
    let mut words = words.iter().cloned();
    let pairs = std::iter::from_fn(|| {
        let first = words.next()?;
        let value = WITH_VALUE.contains(&&*first).then(|| words.next()).flatten();
        Some(Vec::from_iter([first].into_iter().chain(value)))
    });
    let is_dropped = |flag: &str| {
        ["-o", "-c", "-x", "-s", "-static"].contains(&flag) || flag.starts_with("-M") || flag.starts_with("-Werror")
    };
    pairs.filter(|pair| !is_dropped(&pair[0])).collect()
}

fn is_for_the_link(flag: &str) -> bool {
    !flag.starts_with('-')
        || ["-l", "-L", "-Wl,", "-Xlinker", "-framework", "-fuse-ld"].iter().any(|it| flag.starts_with(it))
}

impl Unit {
    fn compile_flags(&self) -> impl Iterator<Item = &Vec<String>> {
        self.flags.iter().filter(|flag| !is_for_the_link(&flag[0]))
    }

    /// Apple's clang would take C++98.
    fn standard(&self) -> &'static str {
        if self.language == Language::C { "-std=gnu17" } else { "-std=gnu++17" }
    }

    fn language_name(&self) -> &'static str {
        if self.language == Language::C { "c" } else { "c++" }
    }

    /// Without OpenMP, whose loops libclang would hide. Folders become absolute, since its `-working-directory`
    /// would change that of our whole process.
    pub fn parser_flags(&self, header_folders: &[String]) -> Vec<String> {
        let ours =
            ["-x", self.language_name(), self.standard(), NATIVE, "-w", "-ferror-limit=0", "-fno-access-control"];
        let (mut flags, kept) =
            (ours.map(String::from).to_vec(), ["-D", "-U", "-std", "-fpack", "-fshort", "-fms-", "--sysroot"]);
        let absolute = |kind: &str, folder: &str| format!("{kind}{}", self.directory.join(folder).display());
        for flag in self.compile_flags().map(|flag| flag.concat()) {
            let folder = ["-I", "-isystem"].into_iter().find_map(|kind| Some(absolute(kind, flag.strip_prefix(kind)?)));
            flags.extend(folder.or(kept.iter().any(|it| flag.starts_with(it)).then_some(flag)));
        }
        flags.extend(header_folders.iter().filter(|it| !it.is_empty()).map(|it| absolute("-idirafter", it)));
        flags
    }
}

const NATIVE: &str = if cfg!(target_arch = "aarch64") { "-mcpu=native" } else { "-march=native" };

impl Project {
    /// A `generated` file includes the first source, and takes its place.
    pub fn new(subject: &Subject, generated: Option<&Generated>, sandbox: &Arc<Sandbox>, go_on: GoOn) -> Advised<Self> {
        let directory = subject.directory.canonicalize()?;
        let more_flags = generated.map_or(&[][..], |it| it.flags);
        let words = Vec::from_iter(more_flags.iter().map(ToString::to_string).chain(subject.flags.iter().cloned()));
        let is_source = |flag: &Vec<String>| !flag[0].starts_with('-') && Language::of(flag[0].as_ref()).is_some();
        let (more_sources, flags): (Vec<_>, Vec<_>) = paired(&words).into_iter().partition(is_source);
        let mut sources = subject.sources.clone();
        if let Some(generated) = generated {
            sources.splice(..sources.len().min(1), [generated.path.clone()]);
        }
        sources.extend(more_sources.iter().map(|flag| PathBuf::from(&flag[0])));
        let mut units = Vec::new();
        for (number, source) in sources.iter().map(|source| directory.join(source)).enumerate() {
            if source.extension().is_some_and(|it| it.eq_ignore_ascii_case("json")) {
                units.extend(Self::listed_in(&source, &flags)?);
                continue;
            }
            let is_named = sources.len() == 1 || number == 0 && source.extension().is_some_and(|it| it != "c");
            let language = Language::of(&source).filter(|_| !is_named).unwrap_or(subject.language);
            units.push(Unit { path: source, directory: directory.clone(), language, flags: flags.clone() });
        }
        let mut compilers = [None, None];
        for (language, variable) in [(Language::C, "CC"), (Language::Cpp, "CXX")] {
            if units.iter().any(|unit| unit.language == language) {
                compilers[language as usize] =
                    Some(Compiler::named(variable).with_version(sandbox, &directory, go_on)?);
            }
        }
        Ok(Self { units, flags, directory, sandbox: sandbox.clone(), compilers })
    }

    fn listed_in(path: &Path, flags: &[Vec<String>]) -> Advised<Vec<Unit>> {
        let list = serde_json::from_slice::<Vec<CompileCommand>>(&std::fs::read(path)?);
        let list =
            list.or_else(|error| refusal(format!("{} is no list of compile commands: {error}", path.display())))?;
        let units = list.into_iter().filter_map(|entry| {
            let words = entry.arguments.or_else(|| shlex::split(&entry.command?))?;
            let mut own = paired(&words);
            own.retain(|flag| flag[0].starts_with('-'));
            let directory = path.with_file_name(entry.directory);
            let language = Language::of(&entry.file).filter(|&it| it != Language::Rust)?;
            Some(Unit { path: directory.join(entry.file), directory, language, flags: [&own, flags].concat() })
        });
        let mut units = Vec::from_iter(units);
        units.sort_by(|a, b| a.path.cmp(&b.path));
        units.dedup_by(|a, b| a.path == b.path);
        if units.is_empty() { refusal(format!("{} compiles no C or C++ file", path.display())) } else { Ok(units) }
    }

    /// The one that links.
    pub fn compiler(&self) -> &Compiler {
        self.compilers.iter().flatten().last().expect("there is a unit")
    }

    /// The compiler and its flags, for the report.
    pub fn describe(&self) -> String {
        let unit = &self.units[0];
        let flags = [NATIVE, unit.standard()].into_iter().chain(unit.compile_flags().flatten().map(String::as_str));
        format!("{}\n-O3 {}", self.compiler().version.as_deref().unwrap_or_default(), Vec::from_iter(flags).join(" "))
    }

    /// A flat file already holds what `-include` names.
    fn command(&self, unit: &Unit, is_flat: bool) -> Command {
        let compiler = self.compilers[unit.language as usize].as_ref().expect("each language has its compiler");
        let mut command = compiler.command(&unit.directory);
        let flags = unit.compile_flags().filter(|flag| !(is_flat && flag[0] == "-include"));
        let flags = flags
            .filter(|flag| !flag[0].starts_with("-std=") || flag[0].contains("++") == (unit.language == Language::Cpp));
        command.args(["-O3", NATIVE, unit.standard(), "-pthread"]).args(flags.flatten()).args([
            "-w",
            "-x",
            unit.language_name(),
        ]);
        command
    }

    pub fn flatten(&self, go_on: GoOn) -> Advised<Vec<Flat>> {
        let output = |number: usize| self.sandbox.path(format!("preprocessed-{number}"));
        let commands = self.units.iter().enumerate().map(|(number, unit)| {
            let mut command = self.command(unit, false);
            command.args(["-E", "-dD", "-dI", "-v"]).arg(&unit.path).arg("-o").arg(output(number));
            command
        });
        let printed = self.attempt(commands, go_on)?;
        let flats = printed.iter().zip(&self.units).enumerate().map(|(number, (printed, unit))| {
            let (search, messages) = printed.text.split_once("End of search list.").unwrap_or(("", &printed.text));
            if !printed.succeeded {
                return Err(self.complaint(messages));
            }
            let folders =
                search.rsplit("search starts here:").next().unwrap_or_default().lines().map(|it| it.trim().to_owned());
            let text = std::fs::read(output(number))?;
            Ok(Flat::new(&String::from_utf8_lossy(&text), &unit.directory, &self.directory, folders.collect()))
        });
        flats.collect()
    }

    /// Fails with the compiler's own words if the user's files do not compile as they are.
    pub fn check_syntax(&self, go_on: GoOn) -> Advised<()> {
        let commands = self.units.iter().map(|unit| {
            let mut command = self.command(unit, false);
            command.arg("-fsyntax-only").arg(&unit.path);
            command
        });
        self.run(commands, go_on)
    }

    pub fn attempt(&self, commands: impl IntoIterator<Item = Command>, go_on: GoOn) -> Advised<Vec<Printed>> {
        run_all(&self.sandbox, &Rights::default(), commands, go_on)
    }

    pub fn run(&self, commands: impl IntoIterator<Item = Command>, go_on: GoOn) -> Advised<()> {
        self.check(&self.attempt(commands, go_on)?)
    }

    /// Compiles a flat file, and prints the lines of the loops that it vectorises.
    pub fn compile(&self, unit: &Unit, source: &Path) -> Command {
        let mut command = self.command(unit, true);
        command.args(["-g1", "-gdwarf-4", "-g1", "-ffunction-sections", "-fdata-sections", "-c"]);
        command.arg(if self.compiler().is_clang() { "-Rpass=loop-vectorize" } else { "-fopt-info-vec-optimized" });
        command.arg(source).arg("-o").arg(source.with_extension("o"));
        command
    }

    /// Compiles a C file of ours.
    pub fn compile_harness(&self, source: &Path) -> Command {
        let mut command = self.compiler().command(&self.directory);
        command.args(["-x", "c", "-O2", "-w", "-fno-strict-aliasing", "-D_GNU_SOURCE", "-U_FORTIFY_SOURCE", "-c"]);
        command.arg(source).arg("-o").arg(source.with_extension("o"));
        command
    }

    /// Code that nothing calls, such as a `main` that was set aside, need not link.
    pub fn link(&self, objects: &[PathBuf], executable: &Path) -> Command {
        let mut command = self.compiler().command(&self.directory);
        let needs_at_link = |flag: &&Vec<String>| {
            ["-fopenmp", "-flto", "-stdlib", "-fsanitize"].iter().any(|it| flag[0].starts_with(it))
        };
        command.args(["-O3", NATIVE]).args(objects).args(self.units[0].flags.iter().filter(needs_at_link).flatten());
        command.args(self.flags.iter().flatten()).args(["-w", "-pthread", "-lm", "-ldl"]);
        let folders = self.flags.iter().filter_map(|flag| Some(flag.concat().strip_prefix("-L")?.to_owned()));
        let shared =
            self.flags.iter().filter(|flag| flag[0].ends_with(".so")).filter_map(|flag| Path::new(&flag[0]).parent());
        for folder in folders.map(PathBuf::from).chain(shared.map(PathBuf::from)) {
            command.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(self.directory.join(folder));
        }
        command
            .arg(if cfg!(target_os = "macos") { "-Wl,-dead_strip" } else { "-Wl,--gc-sections" })
            .arg("-o")
            .arg(executable);
        command
    }

    pub fn check(&self, printed: &[Printed]) -> Advised<()> {
        printed.iter().find(|it| !it.succeeded).map_or(Ok(()), |failed| Err(self.complaint(&failed.text)))
    }

    fn complaint(&self, messages: &str) -> AdviseError {
        let folder = format!("{}/", self.directory.display());
        let is_noise =
            |line: &&str| line.trim().is_empty() || line.starts_with("COLLECT_") || line.contains("optimized: ");
        let mut lines = Vec::from_iter(
            messages
                .lines()
                .filter(|it| !is_noise(it))
                .take(MAX_MESSAGE_LINES)
                .map(|it| format!("{:.400}", it.replace(&folder, ""))),
        );
        if messages.contains("`main'") && messages.contains("multiple definition") {
            lines.push("List only one program's files in `source`.".into());
        } else if messages.contains("undefined reference") || messages.contains("ndefined symbol") {
            lines.push("Name the file that defines it in `source`, or the library in `flags`.".into());
        }
        AdviseError::Compile(printable(&lines.join("\n")))
    }
}
