//! Runs the user's compiler on generated code, in a temporary folder that goes when the toolchain does.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::compilers::Variable;
use super::error::{HarnessError, Result};
use super::generate::Generated;
use super::process::{GoOn, ProcessGroup, printable};
use super::program::{Language, Program, is_manifest};
use super::system::System;

/// In a program, a pass's function has one caller and is inlined whatever its size. Here it has a caller in every
/// layout. gcc's `flatten` makes up for that; LLVM needs a higher threshold.
const INLINE_THRESHOLD: &str = "-inline-threshold=3000";
const MAX_MESSAGE_LINES: usize = 40;
const CRATE_NAME: &str = "stridelab_measured";

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// To read the debug information.
    Shape,
    /// To see which undefined symbols are left.
    Uses,
    Timing,
}

#[derive(Clone, Copy, PartialEq)]
enum Driver {
    Gcc,
    Clang,
    Rustc,
    Cargo,
}

pub struct Toolchain {
    driver: Driver,
    /// The environment variable that names the compiler, and the words in it.
    variable: &'static str,
    words: Vec<String>,
    directory: PathBuf,
    folder: TempDir,
    /// The first line of `--version`.
    pub version: String,
    /// The crate that holds the user's code, if that is a cargo package.
    pub crate_name: Option<String>,
}

impl Toolchain {
    pub fn new(program: &Program, go_on: GoOn) -> Result<Self> {
        if !System::THIS.can_measure() {
            return Err(HarnessError::Unsupported);
        }
        let (driver, variable) = match program.language {
            Language::C => (Driver::Gcc, Variable::CC),
            Language::Cpp => (Driver::Gcc, Variable::CXX),
            Language::Rust if is_manifest(&program.source) => (Driver::Cargo, Variable::CARGO),
            Language::Rust => (Driver::Rustc, Variable::RUSTC),
        };
        let mut tools = Self {
            driver,
            variable: variable.name,
            words: variable.words(),
            directory: program.directory.clone(),
            folder: tempfile::Builder::new().prefix("stridelab-").tempdir().map_err(HarnessError::NoTemporaryFolder)?,
            version: String::new(),
            crate_name: None,
        };
        let mut command = tools.command();
        command.arg("--version");
        tools.version = printable(tools.run(command, Stdio::null(), go_on)?.1.lines().next().unwrap_or_default());
        match driver {
            Driver::Gcc if tools.version.contains("clang") => tools.driver = Driver::Clang,
            Driver::Cargo => tools.crate_name = Some(tools.make_package(program, go_on)?),
            _ => {}
        }
        Ok(tools)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn debug_file(&self, library: &Path) -> PathBuf {
        System::THIS.debug_file(library, self.driver == Driver::Cargo)
    }

    /// Those that every build has, before the user's.
    pub fn default_flags(&self) -> [&'static str; 2] {
        match self.driver {
            Driver::Gcc | Driver::Clang if cfg!(target_arch = "aarch64") => ["-O3", "-mcpu=native"],
            Driver::Gcc | Driver::Clang => ["-O3", "-march=native"],
            Driver::Rustc | Driver::Cargo => ["-Copt-level=3", "-Ctarget-cpu=native"],
        }
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        // A compiler that is stopped leaves its own temporary files where they are removed with ours.
        command.args(&self.words[1..]).current_dir(&self.directory).env("TMPDIR", self.folder());
        command
    }

    fn run(&self, command: Command, stdin: Stdio, go_on: GoOn) -> Result<(bool, String)> {
        let missing =
            |error| HarnessError::NoCompiler { program: self.words[0].clone(), variable: self.variable, error };
        let (process, output) = ProcessGroup::spawn(command, stdin).map_err(missing)?;
        process.finish(output, go_on)
    }

    /// Writes a package that depends on the user's library. Returns the name of that library's crate.
    fn make_package(&self, program: &Program, go_on: GoOn) -> Result<String> {
        let manifest = program.source_path().canonicalize()?;
        let mut command = self.command();
        command.args(["metadata", "--no-deps", "--format-version=1", "--manifest-path"]).arg(&manifest);
        let (_, output) = self.run(command, Stdio::null(), go_on)?;
        let metadata = output.lines().find_map(|line| serde_json::from_str::<Value>(line).ok());
        let metadata = metadata.ok_or_else(|| HarnessError::Compile(printable(&output)))?;
        let list = |value: &Value| value.as_array().cloned().unwrap_or_default().into_iter();
        let path = |value: &Value| Path::new(value.as_str()?).canonicalize().ok();
        let package = list(&metadata["packages"]).find(|it| path(&it["manifest_path"]).as_ref() == Some(&manifest));
        let package = package.unwrap_or_default();
        let library =
            list(&package["targets"]).find(|it| list(&it["kind"]).any(|kind| kind == "lib" || kind == "rlib"));
        let Some(name) = library.as_ref().and_then(|library| library["name"].as_str()) else {
            let problem = "has no library; name a library's Cargo.toml, or the .rs file that holds the type";
            return Err(HarnessError::Compile(format!("{} {problem}", program.source.display())));
        };
        // A JSON string is a TOML string too.
        let (package, folder) = (&package["name"], json!(manifest.parent()));
        let text = format!(
            "[package]\nname = '{CRATE_NAME}'\nedition = '2024'\n[workspace]\n\
            [lib]\npath = 'generated.rs'\ncrate-type = ['cdylib']\n[dependencies]\n{package} = {{ path = {folder} }}\n\
            [profile.release]\nlto = true\ncodegen-units = 1\npanic = 'abort'\nstrip = false\n"
        );
        std::fs::write(self.folder().join("Cargo.toml"), text)?;
        if let Some(lock) =
            path(&metadata["workspace_root"]).map(|root| root.join("Cargo.lock")).filter(|it| it.exists())
        {
            std::fs::write(self.folder().join("Cargo.lock"), std::fs::read(lock)?)?;
        }
        Ok(name.replace('-', "_"))
    }

    /// Builds a shared library, in place of the one before.
    pub fn build(&self, program: &Program, code: &Generated, purpose: Purpose, go_on: GoOn) -> Result<PathBuf> {
        let extension = match program.language {
            Language::C => "c",
            Language::Cpp => "cpp",
            Language::Rust => "rs",
        };
        let source = self.folder().join("generated").with_extension(extension);
        std::fs::write(&source, &code.main)?;
        for file in &code.snippets {
            std::fs::write(self.folder().join(&file.name), &file.text)?;
        }
        let library = self.folder().join("release").join(format!("{DLL_PREFIX}{CRATE_NAME}{DLL_SUFFIX}"));
        std::fs::create_dir_all(self.folder().join("release"))?;
        let (mut command, mut stdin) = (self.command(), Stdio::null());
        match self.driver {
            Driver::Gcc | Driver::Clang => {
                command.args(self.default_flags()).arg(&source).args(&program.flags);
                command.args(self.c_flags(purpose)).arg("-o").arg(&library);
            }
            Driver::Rustc => {
                // The user's file, with our modules after it, is the crate's root, so that private items are in reach.
                // For a root on standard input, rustc looks for other modules in the current directory.
                let user_file = program.source_path();
                std::fs::write(&source, [&std::fs::read(&user_file)?, &b"\n"[..], code.main.as_bytes()].concat())?;
                stdin = std::fs::File::open(&source)?.into();
                command.current_dir(user_file.parent().unwrap_or(&self.directory));
                command.args(["-", "--crate-type=cdylib", "--crate-name", CRATE_NAME, "--error-format=short"]);
                command
                    .args(["-Cpanic=abort", "-Ccodegen-units=1", "--cap-lints=allow"])
                    .args(self.rust_flags(program));
                command.args((!program.flags.iter().any(|it| it.starts_with("--edition"))).then_some("--edition=2024"));
                command.args(Self::last_rust_flags(purpose)).arg("-o").arg(&library);
            }
            Driver::Cargo => {
                command.args(["rustc", "--release", "--quiet", "--message-format=short", "--manifest-path"]);
                command.arg(self.folder().join("Cargo.toml")).arg("--target-dir").arg(self.folder());
                command.arg("--").args(Self::last_rust_flags(purpose));
                let flags = self.rust_flags(program).chain(["--cap-lints=allow".into()]);
                command.env("CARGO_ENCODED_RUSTFLAGS", flags.collect::<Vec<_>>().join("\x1f"));
            }
        }
        command.env("STRIDELAB_SNIPPETS", self.folder());
        match self.run(command, stdin, go_on)? {
            (true, _) => Ok(library),
            (false, output) => Err(HarnessError::Compile(self.tidy(program, code, &output))),
        }
    }

    fn c_flags(&self, purpose: Purpose) -> Vec<&'static str> {
        // A library's code is then as direct as a program's. Unreachable code, such as `main`, need not link.
        let mut flags = vec!["-shared", "-fPIC", "-fvisibility=hidden", "-fno-semantic-interposition", "-fno-plt"];
        flags.extend(["-ftls-model=initial-exec", "-ffunction-sections", "-fdata-sections", "-w", "-lm"]);
        flags.extend(match self.driver {
            Driver::Clang => ["-ferror-limit=3", "-fstandalone-debug", "-mllvm", INLINE_THRESHOLD].as_slice(),
            _ => &["-fmax-errors=3", "-femit-class-debug-always"],
        });
        flags.extend(match purpose {
            Purpose::Shape => ["-O0", "-g", "-gno-split-dwarf", "-gz=none", "-fno-lto"].as_slice(),
            _ => &["-g0"],
        });
        flags.extend(match (cfg!(target_os = "macos"), purpose) {
            (true, Purpose::Timing) => ["-Wl,-dead_strip"].as_slice(),
            (true, _) => &["-Wl,-dead_strip,-undefined,dynamic_lookup"],
            (false, Purpose::Timing) => &["-Wl,--gc-sections,--no-undefined"],
            (false, _) => &["-Wl,--gc-sections"],
        });
        flags
    }

    fn rust_flags(&self, program: &Program) -> impl Iterator<Item = String> {
        let ours = self.default_flags().map(String::from).into_iter();
        ours.chain([format!("-Cllvm-args={INLINE_THRESHOLD}")]).chain(program.flags.clone())
    }

    fn last_rust_flags(purpose: Purpose) -> Vec<&'static str> {
        match purpose {
            Purpose::Shape => [&["-Cdebuginfo=2", "-Copt-level=0"], System::THIS.rust_flags()].concat(),
            Purpose::Uses => System::THIS.rust_flags().into(),
            Purpose::Timing => Vec::new(),
        }
    }

    /// The compiler's messages, with the user's names for the files and without what is only about generated code.
    fn tidy(&self, program: &Program, code: &Generated, output: &str) -> String {
        let (folder, mut lines) = (self.folder().to_string_lossy(), Vec::new());
        for line in output.lines() {
            let from_snippet = code.snippets.iter().find_map(|file| {
                let (number, message) = line.split_once(&format!("{}:", file.name))?.1.split_once(':')?;
                let written = file.as_written.lines().nth(number.parse::<usize>().ok()?.checked_sub(1)?);
                let message = message.trim_start_matches(|letter: char| letter.is_ascii_digit());
                Some(format!("{}:{number}{message}\n    {}", program.file_name, written.unwrap_or_default().trim()))
            });
            let is_ours = [&*folder, "stridelab_", "Stridelab"].iter().any(|name| line.contains(name));
            let is_summary = line.starts_with("error: aborting") || line.starts_with("error: could not compile");
            match from_snippet {
                Some(line) => lines.push(line),
                None if is_summary || is_ours && !line.contains("error") && !line.contains("undefined") => {}
                None => lines.push(line.replace("<anon>", &program.source.to_string_lossy()).replace(&*folder, "…")),
            }
        }
        lines.truncate(MAX_MESSAGE_LINES);
        if output.contains("undefined reference") || output.contains("undefined symbol") {
            lines.push("Name the file or the library that defines it in `flags`.".into());
        }
        printable(&lines.join("\n"))
    }
}
