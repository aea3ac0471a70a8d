//! A source file with its macros expanded and its own headers pasted in, but with the system's headers still included.
//!
//! Those are written for one compiler, so libclang and the user's compiler must each read them for themselves.
//! The file is thus preprocessed again. So that no macro is expanded twice, each one whose name is left in the expanded
//! code is hidden, and only shown to the system's headers and to the struct file's expressions.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::unit::Unit;
use crate::backend::SourceLine;

#[derive(Default)]
pub struct Flat {
    pub text: String,
    /// Where each line of code starts in the text, and where the user wrote it.
    lines: Vec<(usize, SourceLine)>,
    /// Where the user's compiler looks for headers.
    pub header_folders: Vec<PathBuf>,
    /// The value of `__cplusplus` or `__STDC_VERSION__`.
    pub standard: u32,
    hidden_macros: BTreeSet<String>,
    home: PathBuf,
}

/// A preprocessor's line such as `# 12 "a.h" 1 3`.
struct Marker<'a> {
    number: usize,
    file: &'a str,
    enters: bool,
    returns: bool,
    is_system: bool,
}

impl<'a> Marker<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (number, rest) = line.strip_prefix("# ")?.split_once(" \"")?;
        let (file, flags) = rest.rsplit_once('"')?;
        Some(Self {
            number: number.parse().ok()?,
            file,
            enters: flags.contains('1'),
            returns: flags.contains('2'),
            is_system: flags.contains('3'),
        })
    }
}

/// Without `.` and `..`, so that a header has one name however it is reached.
fn normal(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut path, part| {
        if part != Component::ParentDir || !path.pop() {
            path.push(part);
        }
        path
    })
}

/// A line of the preprocessor's output that goes into the flat file.
enum Line<'a> {
    /// With where the user wrote it, and that file's path as `#line` takes it.
    Own(&'a str, SourceLine, Arc<str>),
    SystemInclude(String),
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|letter: char| !letter.is_alphanumeric() && !"_$".contains(letter)).filter(|word| !word.is_empty())
}

/// The macro that a line defines or undefines.
fn macro_of(line: &str) -> Option<&str> {
    words(line.strip_prefix("#define ").or(line.strip_prefix("#undef "))?).next()
}

/// The user's lines, and the outermost system headers between them. Lines are named from `home`.
fn own_lines<'a>(preprocessed: &'a str, unit: &Unit, home: &Path, header_folders: &[PathBuf]) -> Vec<Line<'a>> {
    let own_folders = Vec::from_iter(unit.folders("-I").iter().filter_map(|it| it.canonicalize().ok()));
    let is_in_system_folder = |file: &str| {
        let path = unit.directory.join(file).canonicalize().unwrap_or_default();
        header_folders.iter().any(|folder| path.starts_with(folder) && !own_folders.contains(folder))
    };
    // How many headers deep we are below the outermost system header.
    let (mut lines, mut system_depth, mut include) = (Vec::new(), 0usize, None);
    let (mut here, mut quoted_path, mut marked_file, mut is_marked_system) =
        (SourceLine::default(), Arc::<str>::from(""), "", false);
    for line in preprocessed.lines() {
        let is_own = system_depth == 0 && !marked_file.starts_with('<');
        let Some(marker) = Marker::parse(line) else {
            if line.starts_with("#include") {
                include = is_own.then_some(line);
            } else if is_own && !line.trim().is_empty() {
                lines.push(Line::Own(line, here.clone(), quoted_path.clone()));
            }
            here.number += 1;
            continue;
        };
        // CMake's precompiled header calls itself a system header, and all that it includes inherits the mark.
        let is_system = || {
            marker.is_system && !marker.file.starts_with('<') && (!is_marked_system || is_in_system_folder(marker.file))
        };
        if marker.enters && (system_depth > 0 || is_system()) {
            // A header that `-include` names has no line of its own.
            let line = include.take().map_or_else(|| format!("#include \"{}\"", marker.file), String::from);
            lines.extend((system_depth == 0).then_some(Line::SystemInclude(line)));
            system_depth += 1;
        } else if marker.returns {
            system_depth = system_depth.saturating_sub(1);
        }
        if system_depth == 0 && std::mem::replace(&mut marked_file, marker.file) != marker.file {
            let path = normal(&unit.directory.join(marker.file));
            quoted_path = path.to_string_lossy().into();
            here.file = path
                .strip_prefix(home)
                .unwrap_or(&path)
                .to_string_lossy()
                .replace("\\\"", "\"")
                .replace("\\\\", "\\")
                .into();
        }
        (here.number, is_marked_system) = (marker.number, marker.is_system);
        include.take_if(|_| marker.enters);
    }
    lines
}

impl Flat {
    pub fn new(preprocessed: &str, unit: &Unit, home: &Path, header_folders: Vec<PathBuf>) -> Self {
        let lines = own_lines(preprocessed, unit, home, &header_folders);
        let macros = HashSet::<_>::from_iter(preprocessed.lines().filter_map(macro_of));
        let code = lines.iter().filter_map(|line| match line {
            Line::Own(code, ..) if !code.trim_start().starts_with('#') => Some(*code),
            _ => None,
        });
        let hidden_macros = code.flat_map(words).filter(|word| macros.contains(word)).map(String::from).collect();
        let version = |line: &str| {
            line.strip_prefix("#define __cplusplus ")
                .or(line.strip_prefix("#define __STDC_VERSION__ "))?
                .trim_end_matches('L')
                .parse()
                .ok()
        };
        let standard = preprocessed.lines().find_map(version).unwrap_or(0);
        let mut flat = Self { header_folders, standard, hidden_macros, home: home.into(), ..Self::default() };
        flat.text = flat.hiding();
        let mut is_in_step = false;
        for line in lines {
            let directive = match line {
                Line::SystemInclude(include) => include,
                Line::Own(line, ..) if macro_of(line).is_some_and(|it| flat.hidden_macros.contains(it)) => line.into(),
                Line::Own(line, here, quoted_path) => {
                    flat.push(line, here, &quoted_path, std::mem::replace(&mut is_in_step, true));
                    continue;
                }
            };
            flat.text += &flat.with_macros(&directive);
            is_in_step = false;
        }
        flat.text.push('\n');
        flat
    }

    fn hiding(&self) -> String {
        self.hidden_macros.iter().map(|name| format!("\n#pragma push_macro(\"{name}\")\n#undef {name}")).collect()
    }

    /// Lines in which `code` sees every macro.
    pub fn with_macros(&self, code: &str) -> String {
        let showing =
            String::from_iter(self.hidden_macros.iter().map(|name| format!("\n#pragma pop_macro(\"{name}\")")));
        format!("{showing}\n{code}{}", self.hiding())
    }

    /// `is_in_step` says that the text ends with the last of `self.lines`.
    fn push(&mut self, line: &str, here: SourceLine, quoted_path: &str, is_in_step: bool) {
        let last = self.lines.last().filter(|(_, last)| is_in_step && last.file == here.file);
        let is_directive = |text: &str| text.trim_start().starts_with('#');
        match last.and_then(|(start, last)| Some((here.number.checked_sub(last.number)?, &self.text[*start..]))) {
            // gcc breaks a line around each macro from a system header.
            Some((0, last_text)) if !is_directive(last_text) && !is_directive(line) => {
                return self.text.extend([" ", line.trim_start()]);
            }
            Some((step @ 1..100, _)) => self.text += &"\n".repeat(step),
            _ => _ = write!(self.text, "\n#line {} \"{quoted_path}\"\n", here.number),
        }
        self.lines.push((self.text.len(), here));
        // The rewritten code in a parallel region names our variables too.
        self.text += &if is_directive(line) { line.replace("default(none)", "default(shared)") } else { line.into() };
    }

    /// A directive that goes back to the line of `offset`.
    pub fn directive_at(&self, offset: usize) -> String {
        let line = self.line_at(offset);
        line_directive(line.number, &self.home.join(&*line.file).to_string_lossy())
    }

    pub fn line_at(&self, offset: usize) -> SourceLine {
        let index = self.lines.partition_point(|&(start, _)| start <= offset);
        self.lines.get(index.saturating_sub(1)).map(|(_, line)| line.clone()).unwrap_or_default()
    }
}

/// The line that a compiler's message is about.
pub fn line_of_message(message: &str, home: &Path) -> Option<SourceLine> {
    // A linker puts its own name first.
    let (number, file) = message.splitn(3, ": ").take(2).find_map(|place| {
        let mut parts = place.rsplitn(3, ':');
        Some((parts.nth(1)?.parse().ok()?, Path::new(parts.next()?)))
    })?;
    Some(SourceLine { file: file.strip_prefix(home).unwrap_or(file).to_string_lossy().into(), number })
}

/// A directive after which the compiler blames this line of this file.
pub fn line_directive(number: usize, file: &str) -> String {
    format!("\n#line {number} \"{}\"\n", file.replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, " "))
}
