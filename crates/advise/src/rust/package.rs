//! Compiles the user's crate with our code at the end of its root, without writing to the user's folders.
//!
//! It is built in a *shadow*: a temporary tree of links to the user's files, in which only the way to the root is real.
//! So its modules, edition, dependencies and patches are found as they always are.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use stridelab_sandbox::{Rights, Sandbox};

use super::program::Appendix;
use crate::compilers::Compiler;
use crate::error::{AdviseError, Advised};
use crate::process::{GoOn, printable, run_all};
use crate::subject::{Snippet, Subject};

const NAME: &str = "advise_timed";
/// In a program, a pass's function has one caller and is inlined whatever its size. Here it has one in every layout.
const FLAGS: [&str; 3] = ["-Copt-level=3", "-Ctarget-cpu=native", "-Cllvm-args=-inline-threshold=3000"];
const MAX_MESSAGE_LINES: usize = 30;

pub struct Built {
    pub executable: PathBuf,
    pub ir: String,
}

#[derive(Clone)]
pub struct Package {
    subject: Subject,
    compiler: Compiler,
    sandbox: Arc<Sandbox>,
    rights: Rights,
    /// The user's own.
    root: PathBuf,
    manifest: Option<PathBuf>,
    /// The name by which the passes may call the crate, if it is a library.
    library: Option<String>,
}

impl Package {
    /// The crates that may hold the type: a package's library, and then its programs.
    pub fn candidates(subject: &Subject, sandbox: &Arc<Sandbox>, go_on: GoOn) -> Advised<Vec<Self>> {
        let source = subject.directory.join(&subject.sources[0]).canonicalize()?;
        let is_package = source.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"));
        let compiler = Compiler::named(if is_package { "CARGO" } else { "RUSTC" });
        let compiler = compiler.with_version(sandbox, &subject.directory, go_on)?;
        let cargo_home =
            std::env::var_os("CARGO_HOME").map(PathBuf::from).or(std::env::home_dir().map(|it| it.join(".cargo")));
        let caches = cargo_home.iter().flat_map(|home| ["registry", "git"].map(|cache| home.join(cache)));
        let alone = Self {
            subject: subject.clone(),
            compiler,
            sandbox: sandbox.clone(),
            rights: if is_package { Rights::of_package_manager(caches) } else { Rights::default() },
            root: source.clone(),
            manifest: None,
            library: None,
        };
        if !is_package {
            return Ok(vec![alone]);
        }
        let mut command = alone.compiler.command(&subject.directory);
        command.args(["metadata", "--no-deps", "--format-version=1", "--manifest-path"]).arg(&source);
        let printed = run_all(sandbox, &alone.rights, [command], go_on)?.remove(0).text;
        let metadata = printed.lines().find_map(|line| serde_json::from_str::<Value>(line).ok());
        let metadata = metadata.ok_or_else(|| AdviseError::Compile(printable(&printed)))?;
        let list = |value: &Value| value.as_array().cloned().unwrap_or_default().into_iter();
        let packages =
            list(&metadata["packages"]).filter(|it| it["manifest_path"].as_str().map(Path::new) == Some(&source));
        let targets = packages.flat_map(|package| list(&package["targets"])).filter_map(|target| {
            let is_library = list(&target["kind"]).any(|kind| kind == "lib" || kind == "rlib");
            let library = target["name"].as_str().filter(|_| is_library).map(|name| name.replace('-', "_"));
            let root = target["src_path"].as_str().filter(|_| is_library || target["kind"][0] == "bin")?.into();
            Some(Self { root, manifest: Some(source.clone()), library, ..alone.clone() })
        });
        Ok(targets.collect())
    }

    pub fn record_type(&self) -> &Snippet {
        &self.subject.record_type
    }

    pub fn describe(&self) -> String {
        format!(
            "{}\n{} {}",
            self.compiler.version.as_deref().unwrap_or_default(),
            FLAGS[..2].join(" "),
            self.subject.flags.join(" ")
        )
    }

    /// Where `path` lies in the shadow. Each folder on the way is made, with a link for all else in it.
    fn shadow(&self, path: &Path) -> Advised<PathBuf> {
        let twin = |path: &Path| self.sandbox.path("shadow").join(path.strip_prefix("/").unwrap_or(path));
        for folder in Vec::from_iter(path.ancestors().skip(1))
            .into_iter()
            .rev()
            .filter(|it| !twin(it).symlink_metadata().is_ok_and(|it| it.is_dir()))
        {
            _ = fs::remove_file(twin(folder));
            fs::create_dir_all(twin(folder))?;
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                match entry.file_name() == "Cargo.lock" {
                    true => fs::write(twin(&entry.path()), fs::read(entry.path())?)?,
                    #[cfg(unix)]
                    false => std::os::unix::fs::symlink(entry.path(), twin(&entry.path()))?,
                    #[cfg(not(unix))]
                    false => {}
                }
            }
        }
        _ = fs::remove_file(twin(path));
        Ok(twin(path))
    }

    /// With `describes_types`, the result has debug information.
    pub fn build(&self, appendix: &Appendix, describes_types: bool, go_on: GoOn) -> Advised<Built> {
        let (root, own) =
            (self.shadow(&self.root.with_file_name(format!("{NAME}.rs")))?, fs::read_to_string(&self.root)?);
        let alias = self.library.iter().map(|name| format!("\nextern crate self as {name};"));
        let before = format!("#![no_main] {}{}\n", own.trim_start_matches('\u{feff}'), String::from_iter(alias));
        fs::write(&root, before.clone() + &appendix.text)?;
        let (ir, mut executable) = (self.sandbox.path("timed.ll"), self.sandbox.path(NAME));
        let emit = format!("--emit=link,llvm-ir={}", ir.display());
        let last_flags = [&*emit, "-Ccodegen-units=1", if describes_types { "-Cdebuginfo=2" } else { "-Cdebuginfo=0" }];
        let flags = FLAGS.into_iter().chain(["--cap-lints=allow"]).chain(self.subject.flags.iter().map(String::as_str));
        // Cargo and rustup find their settings from the current folder.
        let mut command =
            self.compiler.command(self.manifest.as_ref().unwrap_or(&self.root).parent().unwrap_or(&self.root));
        if let Some(manifest) = &self.manifest {
            let twin = self.shadow(manifest)?;
            fs::write(
                &twin,
                format!("{}\n[[bin]]\nname = '{NAME}'\npath = {}\n", fs::read_to_string(manifest)?, json!(root)),
            )?;
            command
                .args([
                    "rustc",
                    "--release",
                    "--quiet",
                    "--message-format=json-diagnostic-short",
                    "--bin",
                    NAME,
                    "--manifest-path",
                ])
                .arg(twin);
            command.arg("--target-dir").arg(self.sandbox.path("target")).arg("--").args(flags).args(last_flags);
        } else {
            let names_edition = self.subject.flags.iter().any(|it| it.starts_with("--edition"));
            command.arg(&root).args(["--error-format=short"]).args((!names_edition).then_some("--edition=2024"));
            command.args(flags).args(last_flags).arg("-o").arg(&executable);
        }
        let printed = run_all(&self.sandbox, &self.rights, [command], go_on)?.remove(0);
        let mut messages = Vec::new();
        for line in printed.text.lines() {
            let Ok(event) = serde_json::from_str::<Value>(line) else {
                messages.push(line.to_owned());
                continue;
            };
            messages.extend(event["message"]["rendered"].as_str().map(|it| it.trim_end().to_owned()));
            executable = event["executable"].as_str().map_or(executable, PathBuf::from);
        }
        match printed.succeeded {
            true => Ok(Built { executable, ir: fs::read_to_string(ir)? }),
            false => {
                Err(AdviseError::Compile(self.in_the_users_terms(&messages, before.matches('\n').count(), appendix)))
            }
        }
    }

    fn in_the_users_terms(&self, messages: &[String], own_lines: usize, appendix: &Appendix) -> String {
        let is_summary = |line: &&String| {
            ["error: aborting", "error: could not compile", "warning"].iter().any(|it| line.starts_with(it))
        };
        let mut lines = Vec::from_iter(messages.iter().filter(|it| !is_summary(it)).map(|message| {
            let place = message.split_once(&format!("{NAME}.rs:")).and_then(|(_, rest)| rest.split_once(':'));
            let Some((number, rest)) = place.and_then(|(number, rest)| Some((number.parse::<usize>().ok()?, rest)))
            else {
                return message.clone();
            };
            match number.checked_sub(own_lines + 1).and_then(|line| appendix.source_line(line)) {
                Some(line) => format!(
                    "{}:{line}:{}",
                    self.subject.file_name(),
                    rest.trim_start_matches(|it: char| it.is_ascii_digit() || it == ':')
                ),
                None => format!("{}:{number}:{rest}", self.root.file_name().unwrap_or_default().display()),
            }
        }));
        let mut seen = std::collections::HashSet::new();
        lines.retain(|line| seen.insert(line.clone()));
        printable(&lines[..lines.len().min(MAX_MESSAGE_LINES)].join("\n"))
    }
}
