//! Printing results and messages. A reader may stop reading, as `head` does, and that is no error.

use std::io::{ErrorKind, Write};

use stridelab_input::toml_file::has_extension;
use stridelab_report::Document;
use stridelab_report::output::{Ending, OutputFile, Spared};

use super::Failure;
use crate::pictures::write_slide;

/// Prints `result` as JSON, or else `document` as text, after saving `document` if a file is wanted.
pub fn publish(
    result: &impl serde::Serialize,
    document: &Document,
    json: bool,
    page: Option<OutputFile>,
) -> Result<(), Failure> {
    let saved = page.map_or(Ok(()), |page| save_document(page, document));
    let json = json.then(|| serde_json::to_string(result).expect("results have only text keys") + "\n");
    print(&json.unwrap_or_else(|| document.to_text())).and(saved)
}

/// As a page, or its main chart as a slide, by the file's extension.
fn save_document(file: OutputFile, document: &Document) -> Result<(), Failure> {
    if has_extension(file.path(), "html") {
        return save(file, |out| out.write_all(document.to_html(stridelab_lab::timers::about).as_bytes()));
    }
    let slide =
        document.on_a_slide().ok_or_else(|| Failure::Input("this result has no chart; write it as .html".into()))?;
    let is_svg = has_extension(file.path(), "svg");
    save(file, |out| if is_svg { out.write_all(slide.to_svg().as_bytes()) } else { write_slide(&slide, out) })
}

pub fn print(text: &str) -> Result<(), Failure> {
    let mut out = std::io::stdout();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::Other(format!("cannot print the result: {error}")))
        }
        _ => Ok(()),
    }
}

pub fn note(message: impl std::fmt::Display) {
    _ = writeln!(std::io::stderr(), "{message}");
}

pub fn save(file: OutputFile, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<(), Failure> {
    note(format_args!("wrote {}", file.save(write)?.display()));
    Ok(())
}

/// As [`save`], but what was cut short goes beside an older file and not in its place.
pub fn save_after(
    ending: Ending,
    file: OutputFile,
    write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
) -> Result<(), Failure> {
    if ending == Ending::Complete || !file.has_older_contents() {
        return save(file, write);
    }
    note(Spared { older: file.path().to_owned(), partial: file.own_partial()?.save(write)? });
    Ok(())
}

/// Names the streams that have not taken an older file's place.
pub fn note_spared(streams: impl IntoIterator<Item = Spared>) {
    streams.into_iter().filter(|spared| spared.partial.exists()).for_each(note);
}

/// How a run of `wanted` frames ended, that took `frames`.
pub fn ending(frames: usize, wanted: u64) -> Ending {
    if frames as u64 == wanted { Ending::Complete } else { Ending::CutShort }
}
