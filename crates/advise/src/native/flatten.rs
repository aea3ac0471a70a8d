//! A source file with its macros expanded and its own headers pasted in, but with the system's headers still included.
//!
//! Those are written for one compiler, so libclang and the user's compiler must each read them for themselves.

use std::fmt::Write;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::backend::SourceLine;

#[derive(Default)]
pub struct Flat {
    pub text: String,
    /// Where each line of code starts in the text, and where the user wrote it.
    lines: Vec<(usize, SourceLine)>,
    /// Where the user's compiler looks for headers.
    pub header_folders: Vec<String>,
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

impl Flat {
    /// The compiler ran in `directory`. Lines are named from `home`.
    pub fn new(preprocessed: &str, directory: &Path, home: &Path, header_folders: Vec<String>) -> Self {
        let mut flat = Self { header_folders, home: home.into(), ..Self::default() };
        // How many headers deep we are below the outermost system header.
        let (mut system_depth, mut include) = (0usize, None);
        let (mut here, mut quoted_path, mut marked_file) = (SourceLine::default(), String::new(), "");
        for line in preprocessed.lines() {
            if let Some(marker) = Marker::parse(line) {
                if marker.enters && (system_depth > 0 || marker.is_system && !marker.file.starts_with('<')) {
                    // A header that `-include` names has no line of its own.
                    let by_flag = marked_file.starts_with('<').then(|| format!("#include \"{}\"", marker.file));
                    let line = include.take().map(String::from).or(by_flag).filter(|_| system_depth == 0);
                    flat.text.extend(line.map(|it| format!("\n{it}")));
                    system_depth += 1;
                } else if marker.returns {
                    system_depth = system_depth.saturating_sub(1);
                }
                if system_depth == 0 && std::mem::replace(&mut marked_file, marker.file) != marker.file {
                    let path = normal(&directory.join(marker.file));
                    quoted_path = path.display().to_string();
                    here.file = Arc::from(
                        path.strip_prefix(home)
                            .unwrap_or(&path)
                            .to_string_lossy()
                            .replace("\\\"", "\"")
                            .replace("\\\\", "\\"),
                    );
                }
                here.number = marker.number;
                include.take_if(|_| marker.enters);
                continue;
            }
            if line.starts_with("#include") {
                include = (system_depth == 0 && !marked_file.starts_with('<')).then_some(line);
            } else if system_depth == 0 && !marked_file.starts_with('<') && !line.trim().is_empty() {
                flat.push(line, &here, &quoted_path);
            }
            here.number += 1;
        }
        flat.text.push('\n');
        flat
    }

    fn push(&mut self, line: &str, here: &SourceLine, quoted_path: &str) {
        let (last, last_text) = (self.lines.last(), self.text.rsplit('\n').next().unwrap_or_default());
        let is_after_include = last_text.starts_with("#include");
        // gcc breaks a line around each macro from a system header.
        if last.is_some_and(|(_, last)| last == here)
            && !last_text.trim_start().starts_with('#')
            && !line.trim_start().starts_with('#')
        {
            return self.text.extend([" ", line.trim_start()]);
        }
        match last
            .filter(|(_, last)| last.file == here.file && !is_after_include)
            .and_then(|(_, last)| here.number.checked_sub(last.number))
        {
            Some(step @ 1..100) => self.text += &"\n".repeat(step),
            _ => _ = write!(self.text, "\n#line {} \"{quoted_path}\"\n", here.number),
        }
        self.lines.push((self.text.len(), here.clone()));
        // The rewritten code in a parallel region names our variables too.
        self.text += &if line.trim_start().starts_with("#pragma omp") {
            line.replace("default(none)", "default(shared)")
        } else {
            line.into()
        };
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
    let (place, _) = message.split_once(": ")?;
    let mut parts = place.rsplitn(3, ':');
    let (number, file) = (parts.nth(1)?.parse().ok()?, Path::new(parts.next()?));
    Some(SourceLine { file: file.strip_prefix(home).unwrap_or(file).to_string_lossy().into(), number })
}

/// A directive after which the compiler blames this line of this file.
pub fn line_directive(number: usize, file: &str) -> String {
    format!("\n#line {number} \"{}\"\n", file.replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, " "))
}
