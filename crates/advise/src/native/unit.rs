//! One source file and the command that compiles it, from a struct file or from a `compile_commands.json`.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::compilers::Compiler;
use crate::error::{Advised, refusal};
use crate::subject::Language;

const NATIVE: &str = if cfg!(target_arch = "aarch64") { "-mcpu=native" } else { "-march=native" };
/// Response files may name each other.
const MAX_RESPONSE_FILES: usize = 1000;
/// Every flag is passed on, but for those that choose the output or the form of messages, or that the harness cannot
/// work under. These are whole flags, flags with a value, and starts of flags.
const DROPPED: [&str; 9] =
    ["-c", "-S", "-E", "-s", "-static", "--", "-pedantic-errors", "-fno-show-column", "-fcolor-diagnostics"];
const DROPPED_WITH_VALUE: [&str; 6] = ["-o", "-MF", "-MT", "-MQ", "-MJ", "--serialize-diagnostics"];
const DROPPED_STARTS: [&str; 10] = [
    "-o",
    "-M",
    "-Wp,-M",
    "-Werror",
    "-save-temps",
    "-fpch-",
    "-fdiagnostics-",
    "-fmessage-length",
    "-fopt-info",
    "-Rpass",
];
/// These choose the system that is built for. A name that ends in a space takes a value.
pub const PLATFORM: [&str; 9] =
    ["-target ", "--target ", "-arch ", "-isysroot ", "--sysroot ", "--gcc-toolchain", "-m32", "-m64", "-mmacos"];

/// The words of a command after the compiler, by the step that needs them.
#[derive(Clone, Default)]
pub struct Flags {
    pub compile: Vec<String>,
    /// The same, with objects and libraries in their places.
    pub link: Vec<String>,
    /// Each `-include`. Only the preprocessor gets them.
    pub headers: Vec<String>,
    pub sources: Vec<PathBuf>,
    /// The value of `-x`.
    language: Option<String>,
}

impl Flags {
    pub fn parse(words: &[String], directory: &Path) -> Advised<Self> {
        let (mut flags, mut precompiled) = (Self::default(), Vec::new());
        let mut words = with_response_files(words, directory)?.into_iter().peekable();
        while let Some(mut word) = words.next() {
            // CMake hands these to clang's front end directly.
            let is_ours = |it: &String| it.starts_with("-include") || it == "-emit-pch" || DROPPED.contains(&&**it);
            word = words.next_if(|next| word == "-Xclang" && is_ours(next)).unwrap_or(word);
            let mut value = || words.find(|it| it != "-Xclang").unwrap_or_default();
            match &*word {
                // Given to the driver, this would make clang read a precompiled header that was built with other flags.
                "-include" => flags.headers.extend(["-Xpreprocessor".into(), word, "-Xpreprocessor".into(), value()]),
                "-include-pch" => precompiled = vec![word, value()],
                "-emit-pch" => flags.language = Some("header".into()),
                "-x" => _ = flags.language.get_or_insert(value()),
                _ if word.starts_with("-x") => _ = flags.language.get_or_insert(word[2..].into()),
                _ if word.starts_with("-include") || word.starts_with("--include=") => flags.headers.push(word),
                _ if DROPPED_WITH_VALUE.contains(&&*word) => _ = value(),
                _ if DROPPED.contains(&&*word) || DROPPED_STARTS.iter().any(|it| word.starts_with(it)) => {}
                // The value of these may look like a flag or an input.
                "-Xclang" | "-Xlinker" | "-Xpreprocessor" | "-Xassembler" | "-mllvm" | "-imacros" => {
                    let pair = [word, value()];
                    flags.compile.extend(pair.clone());
                    flags.link.extend(pair);
                }
                _ if word.starts_with('-') || !directory.join(&word).is_file() => {
                    flags.compile.push(word.clone());
                    flags.link.push(word);
                }
                _ if Language::of(word.as_ref()).is_some() => flags.sources.push(word.into()),
                _ => flags.link.push(word),
            }
        }
        // A precompiled header may not have been built yet, so its source is read if the command names that too.
        if flags.headers.is_empty() {
            flags.headers = precompiled;
        }
        Ok(flags)
    }
}

/// Replaces each `@file` by the words in it.
fn with_response_files(words: &[String], directory: &Path) -> Advised<Vec<String>> {
    let mut words = words.to_vec();
    for _ in 0..MAX_RESPONSE_FILES {
        let is_file = |at: &usize| words[*at].starts_with('@') && words[..*at].last().is_none_or(|it| it != "-Xlinker");
        let Some(at) = (0..words.len()).find(is_file) else { return Ok(words) };
        let path = directory.join(&words[at][1..]);
        let inside = match std::fs::read_to_string(&path).map(|text| shlex::split(&text.replace('\r', ""))) {
            Ok(Some(inside)) => inside,
            Ok(None) => return refusal(format!("a quote is not closed in the response file {}", path.display())),
            Err(error) => return refusal(format!("cannot read the response file {}: {error}", path.display())),
        };
        words.splice(at..=at, inside);
    }
    refusal(format!("a command has more than {MAX_RESPONSE_FILES} response files; does one name itself?"))
}

#[derive(Clone)]
pub struct Unit {
    /// As the user's command has it, since `__FILE__` shows it.
    pub path: PathBuf,
    pub directory: PathBuf,
    pub language: Language,
    pub compiler: Compiler,
    pub flags: Flags,
}

#[derive(Deserialize)]
struct CompileCommand {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

impl Unit {
    /// For a file that the struct file names.
    pub fn new(path: PathBuf, directory: &Path, language: Language, more: &Flags) -> Self {
        // Apple's clang would take C++98.
        let (variable, standard) = if language == Language::C { ("CC", "-std=gnu17") } else { ("CXX", "-std=gnu++17") };
        let compile = [NATIVE, standard].map(String::from).to_vec();
        let flags = Flags { link: compile.clone(), compile, ..Flags::default() };
        Self { path, directory: directory.into(), language, compiler: Compiler::named(variable), flags }.with(more)
    }

    /// Adds the struct file's flags, but no `-std` of the other language. A command without `-O` gets `-O3`.
    fn with(mut self, more: &Flags) -> Self {
        let fits = |it: &String| !it.starts_with("-std=") || it.contains("++") == (self.language == Language::Cpp);
        for (own, more) in [(&mut self.flags.compile, &more.compile), (&mut self.flags.link, &more.link)] {
            *own = [&["-O3".to_owned()], &own[..], more].concat().into_iter().filter(fits).collect();
        }
        self.flags.headers.extend(more.headers.clone());
        self
    }

    /// Leaves out the commands that compile another language, or precompile a header.
    pub fn listed_in(path: &Path, more: &Flags) -> Advised<Vec<Self>> {
        let list = serde_json::from_slice::<Vec<CompileCommand>>(&std::fs::read(path)?);
        let list =
            list.or_else(|error| refusal(format!("{} is no list of compile commands: {error}", path.display())))?;
        let mut units = Vec::new();
        for CompileCommand { directory, file, arguments, command } in list {
            let Some(by_name) = Language::of(&file).filter(|&it| it != Language::Rust) else { continue };
            let directory = path.with_file_name(directory);
            let (Some(mut words), Ok(directory)) =
                (arguments.or_else(|| shlex::split(&command?)), directory.canonicalize())
            else {
                return refusal(format!(
                    "{} has no whole command for {}, or its folder {} is gone",
                    path.display(),
                    file.display(),
                    directory.display()
                ));
            };
            // A launcher such as `ccache` comes before the compiler.
            let is_argument = |word: &String| word.starts_with(['-', '@']) || Language::of(word.as_ref()).is_some();
            let flags =
                Flags::parse(&words.split_off(words.iter().position(is_argument).unwrap_or(words.len())), &directory)?;
            let Some(program) = words.first_mut() else {
                return refusal(format!("the command for {} names no compiler", file.display()));
            };
            if program.contains('/') {
                *program = directory.join(&program).to_string_lossy().into();
            }
            let language = match flags.language.as_deref() {
                Some("c") => Language::C,
                Some("c++") => Language::Cpp,
                Some(_) => continue,
                None if file.extension().is_some_and(|it| it.as_encoded_bytes().starts_with(b"h")) => continue,
                None if words.iter().any(|it| it.rsplit('/').next().is_some_and(|name| name.contains("++"))) => {
                    Language::Cpp
                }
                None => by_name,
            };
            let is_the_file =
                |it: &&PathBuf| directory.join(it).canonicalize().ok() == directory.join(&file).canonicalize().ok();
            let path = flags.sources.iter().find(is_the_file).unwrap_or(&file).clone();
            units.push(
                Self { path, directory, language, compiler: Compiler { variable: "", version: None, words }, flags }
                    .with(more),
            );
        }
        if units.is_empty() { refusal(format!("{} compiles no C or C++ file", path.display())) } else { Ok(units) }
    }

    pub fn language_name(&self) -> &'static str {
        if self.language == Language::C { "c" } else { "c++" }
    }

    /// The flags that start with one of `names`. If the name ends in a space, the next word may be the flag's value.
    pub fn flags_like(&self, names: &[&str]) -> Vec<String> {
        let (mut words, mut found) = (self.flags.compile.iter(), Vec::new());
        while let Some(word) = words.next() {
            if let Some(name) = names.iter().find(|name| word.starts_with(name.trim_end())) {
                found.push(word.clone());
                found.extend((name.strip_suffix(' ') == Some(word)).then(|| words.next().cloned()).flatten());
            } else if word.starts_with("-X") || word == "-mllvm" {
                words.next();
            }
        }
        found
    }

    /// The folders that `flag` names, as absolute paths.
    pub fn folders(&self, flag: &str) -> Vec<PathBuf> {
        let words = self.flags_like(&[&format!("{flag} ")]);
        words
            .iter()
            .filter(|it| *it != flag)
            .map(|it| self.directory.join(it.strip_prefix(flag).unwrap_or(it)))
            .collect()
    }
}
