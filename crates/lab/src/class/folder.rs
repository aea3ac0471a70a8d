//! Reads a folder of pages that strangers have handed in. One that cannot be trusted is skipped, and never stops the rest.

use std::collections::HashSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::Serialize;
use stridelab_input::toml_file::has_extension;

use super::hand_in::{ELEMENT, FORMAT, HandIn, SpeedUp};

/// A page with every lesson has under a fiftieth of this.
const MAX_PAGE_BYTES: u64 = 16 << 20;
const MAX_FILES: usize = 5000;
/// Course sites give each student a folder, and an archive often adds one around them all.
const MAX_DEPTH: usize = 3;
/// Of a page's lessons, and of a lesson's predictions and measurements.
const MAX_ITEMS: usize = 64;
const MAX_LETTERS: usize = 200;

#[derive(Debug, Serialize)]
pub struct Class {
    format: u32,
    pub pages: Vec<Page>,
    pub skipped: Vec<Skipped>,
}

#[derive(Debug, Serialize)]
pub struct Page {
    #[serde(skip)]
    pub path: PathBuf,
    /// From the folder.
    pub file: String,
    #[serde(flatten)]
    pub work: HandIn,
}

#[derive(Debug, Serialize)]
pub struct Skipped {
    pub file: String,
    pub reason: String,
}

/// Shortened, and without what a terminal would obey, what turns text around, and what our prose takes for code.
fn plain(text: &str) -> String {
    let is_plain = |letter: char| {
        !letter.is_control() && !matches!(letter, '`' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.chars().take(MAX_LETTERS).map(|letter| if is_plain(letter) { letter } else { ' ' }).collect()
}

/// Adds all that is not a folder to `files`, and a folder that cannot be entered too. It follows no link.
fn list(folder: &Path, depth: usize, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in folder.read_dir()? {
        let entry = entry?;
        let is_hidden = entry.file_name().to_string_lossy().starts_with('.');
        let is_folder = depth < MAX_DEPTH && entry.file_type()?.is_dir();
        if !(is_hidden || is_folder && list(&entry.path(), depth + 1, files).is_ok()) {
            files.push(entry.path());
        }
        if files.len() > MAX_FILES {
            return Err(io::Error::other(format!("it has more than {MAX_FILES} files")));
        }
    }
    Ok(())
}

impl Class {
    pub fn read(folder: &Path) -> io::Result<Self> {
        let (mut class, mut paths) =
            (Self { format: stridelab_measure::FORMAT, pages: Vec::new(), skipped: Vec::new() }, Vec::new());
        list(folder, 1, &mut paths)?;
        paths.sort();
        for path in paths {
            let file = plain(&path.strip_prefix(folder).unwrap_or(&path).to_string_lossy());
            let repeats = |work: &HandIn| class.pages.iter().find(|page| page.work == *work && work.has_measurements());
            let work = read_page(&path).and_then(|work| match repeats(&work) {
                Some(first) => Err(format!("it is a copy of {}", first.file)),
                None => Ok(work),
            });
            match work {
                Ok(work) => class.pages.push(Page { path, file, work }),
                Err(reason) => class.skipped.push(Skipped { file, reason: plain(&reason) }),
            }
        }
        Ok(class)
    }
}

fn read_page(path: &Path) -> Result<HandIn, String> {
    let facts = path.symlink_metadata().map_err(|error| error.to_string())?;
    if !facts.is_file() {
        return Err("it is not a plain file, or a folder that could be read".into());
    } else if !has_extension(path, "html") && !has_extension(path, "htm") {
        return Err("it is not an .html page".into());
    } else if facts.len() > MAX_PAGE_BYTES {
        return Err(format!("it has more than {} MiB", MAX_PAGE_BYTES >> 20));
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_PAGE_BYTES).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    HandIn::parse(&encoding_rs::UTF_8.decode(&bytes).0)
}

impl HandIn {
    /// From the text of its page.
    pub fn parse(page: &str) -> Result<Self, String> {
        // No text of the page has a `<` of its own, and neither has the JSON.
        let mut elements = page.split('<').filter_map(|element| element.split_once('>'));
        let (_, json) = elements
            .find(|(tag, _)| tag.contains(ELEMENT))
            .ok_or("it is not a page that “Hand in” saved, or its end is missing")?;

        #[derive(serde::Deserialize)]
        struct Version {
            format: u32,
        }
        let damaged = |error: serde_json::Error| format!("its figures are damaged: {error}");
        match serde_json::from_str::<Version>(json).map_err(damaged)?.format {
            FORMAT => serde_json::from_str::<Self>(json).map_err(damaged)?.checked(),
            other => Err(format!("it has format {other}, and this version reads only format {FORMAT}")),
        }
    }

    fn has_measurements(&self) -> bool {
        self.lessons.iter().any(|lesson| !lesson.measurements.is_empty())
    }

    fn checked(mut self) -> Result<Self, String> {
        let lens = self.lessons.iter().flat_map(|lesson| [lesson.predictions.len(), lesson.measurements.len()]);
        if lens.chain([self.lessons.len()]).any(|len| len > MAX_ITEMS) {
            return Err(format!("it has more than {MAX_ITEMS} lessons, or predictions or measurements in one"));
        }
        let mut texts = vec![&mut self.student];
        for lesson in &mut self.lessons {
            texts.extend([&mut lesson.title, &mut lesson.machine]);
            texts.extend(
                lesson.predictions.iter_mut().flat_map(|it| [&mut it.question, &mut it.predicted, &mut it.happened]),
            );
            texts.extend(lesson.measurements.iter_mut().flat_map(|it| [&mut it.title, &mut it.case, &mut it.against]));
        }
        texts.into_iter().for_each(|text| *text = plain(text));
        let mut seen = HashSet::new();
        for lesson in &self.lessons {
            let mut names =
                lesson.measurements.iter().map(|it| &it.title).chain(lesson.predictions.iter().map(|it| &it.question));
            if !names.all(|name| seen.insert([&lesson.title, name])) {
                return Err(format!("it has a part of the lesson {} twice", lesson.title));
            } else if !lesson.measurements.iter().all(SpeedUp::is_possible) {
                return Err(format!("its figures for the lesson {} contradict each other", lesson.title));
            }
        }
        Ok(self)
    }
}

impl SpeedUp {
    fn is_possible(&self) -> bool {
        let Self { case_ms, against_ms, speedup, low, high, .. } = *self;
        [case_ms, against_ms, low, high].iter().all(|figure| (1e-9..1e9).contains(figure))
            && (low * 0.999..=high * 1.001).contains(&speedup)
            && (against_ms / case_ms / speedup - 1.0).abs() < 0.01
    }
}
