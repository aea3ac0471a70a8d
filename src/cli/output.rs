//! Printing results and messages. A closed pipe is an error like any other.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::Failure;
use crate::report::{Document, OutputFile};

/// Prints `result` as JSON, or else `document` as text, after saving `document` as a page if one is wanted.
pub fn publish(
    result: &impl serde::Serialize,
    document: &Document,
    json: bool,
    page: Option<OutputFile>,
) -> Result<(), Failure> {
    let saved = page.map_or(Ok(()), |page| save(page, |out| out.write_all(document.to_html().as_bytes())));
    let json = json.then(|| serde_json::to_string(result).expect("results have only text keys") + "\n");
    print(&json.unwrap_or_else(|| document.to_text())).and(saved)
}

pub fn print(text: &str) -> Result<(), Failure> {
    let mut out = std::io::stdout();
    out.write_all(text.as_bytes())
        .and_then(|()| out.flush())
        .map_err(|error| Failure::Other(format!("cannot print the result: {error}")))
}

pub fn note(message: impl std::fmt::Display) {
    _ = writeln!(std::io::stderr(), "{message}");
}

pub fn save(file: OutputFile, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<(), Failure> {
    note(format_args!("wrote {}", file.save(write)?.display()));
    Ok(())
}

/// Refuses a path that leads to one of the command's own inputs.
pub fn prepare<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<OutputFile, Failure> {
    let target = path.canonicalize().ok();
    if target.is_some() && inputs.into_iter().any(|input| input.canonicalize().ok() == target) {
        return Err(Failure::Input(format!("the output would overwrite its own input, {}", path.display())));
    }
    Ok(OutputFile::prepare(path)?)
}
