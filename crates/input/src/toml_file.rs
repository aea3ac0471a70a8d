//! Takes checked values out of a TOML file, so that every error names its key and its line.

use std::fmt;
use std::io::Read;
use std::ops::{Range, RangeInclusive};

use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// The newest version of scene, struct and experiment files.
const FORMAT: u64 = 1;
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_UNCHECKED_KEYS: usize = 64;

/// A file that is embedded in the binary.
pub struct BuiltIn {
    pub name: &'static str,
    pub text: &'static str,
}

impl BuiltIn {
    /// The comment on the file's first line.
    pub fn about(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches("# ")
    }
}

pub fn has_extension(path: impl AsRef<std::path::Path>, extension: &str) -> bool {
    path.as_ref().extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// Hands `parse` the name and text of a built-in or of a `.toml` file. `kind` says what is being opened.
pub fn open<T>(
    name: &str,
    kind: &str,
    built_in: &[BuiltIn],
    parse: impl FnOnce(&str, &str) -> Result<T, FileError>,
) -> Result<T, FileError> {
    if let Some(found) = built_in.iter().find(|file| file.name.eq_ignore_ascii_case(name)) {
        return parse(found.name, found.text);
    }
    if !has_extension(name, "toml") {
        let hint = suggestion(name, &built_in.iter().map(|file| file.name).collect::<Vec<_>>());
        return Err(FileError::new(name, format!("this is no built-in {kind} and no .toml file; {hint}")));
    }
    let mut bytes = Vec::new();
    let read = stridelab_platform::open_file(name.as_ref())
        .and_then(|file| file.reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| FileError::new(name, error.to_string()))? as u64 > MAX_FILE_BYTES {
        return Err(FileError::new(name, "the file may have at most 1 MiB".into()));
    }
    parse(name, &encoding_rs::UTF_8.decode(&bytes).0)
}

/// Whether `name` is a readable `.toml` file with one of these keys at its top.
pub fn has_any_key(name: &str, keys: &[&str]) -> bool {
    let has_one = |table: Spanned<DeTable>| table.get_ref().keys().any(|key| keys.contains(&key.get_ref().as_ref()));
    open(name, "file", &[], |_, text| Ok(DeTable::parse(text).is_ok_and(has_one))).unwrap_or(false)
}

/// Parses `text`, checks its `format` and that it has no other keys but these, and hands it to `read`.
pub fn parse<T>(
    name: &str,
    text: &str,
    keys: &[&str],
    read: impl FnOnce(Entry) -> Result<T, FileError>,
) -> Result<T, FileError> {
    let source = Source { name, text };
    let table = DeTable::parse(text).map_err(|error| {
        let cause = error.span().and_then(|span| source.lookalike_near(span.start));
        source.error(error.span(), cause.unwrap_or_else(|| error.message().to_owned()))
    })?;
    let root =
        Entry { source, key: "the file", value: &Spanned::new(table.span(), DeValue::Table(table.into_inner())) };
    // Before the keys, since a newer format may have others.
    if let Some(format) = root.get("format")
        && format.whole(FORMAT..=FORMAT).is_err()
    {
        return Err(format.must_be(format!("{FORMAT}, the newest that this version of stridelab reads")));
    }
    read(root.table(&[&["format"], keys].concat())?)
}

pub type Parsed<T> = Result<T, FileError>;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub struct FileError {
    file: String,
    line: Option<usize>,
    message: String,
}

impl FileError {
    pub fn new(file: &str, message: String) -> Self {
        Self { file: file.to_owned(), line: None, message }
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let line = self.line.map(|line| format!(", line {line}")).unwrap_or_default();
        write!(formatter, "{}{line}: {}", self.file, self.message)
    }
}

/// The likely spelling of `word`, or else all that it could have been.
pub fn suggestion(word: &str, known: &[&str]) -> String {
    let likeness = |other: &str| strsim::jaro_winkler(&word.to_lowercase(), other);
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(nearest) > 0.85 => format!("did you mean `{nearest}`?"),
        _ => format!("expected one of {}", known.join(", ")),
    }
}

#[derive(Clone, Copy)]
struct Source<'a> {
    name: &'a str,
    text: &'a str,
}

impl Source<'_> {
    /// Names a character on the line of `offset` that a web page or a word processor puts in place of a plain one.
    fn lookalike_near(self, offset: usize) -> Option<String> {
        let line = self.text.get(self.text.get(..offset)?.rfind('\n').map_or(0, |end| end + 1)..)?.lines().next()?;
        let code = line.split_once(" # ").map_or(line, |(code, _comment)| code);
        code.chars().find_map(|letter| {
            let (name, plain) = match letter {
                '\u{a0}' | '\u{202f}' | '\u{2007}' => ("a non-breaking space", "type a plain space"),
                '\u{feff}' => ("a byte-order mark", "delete it"),
                '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{ad}' => ("an invisible character", "delete it"),
                '“' | '”' | '„' | '‘' | '’' => ("a curly quotation mark", "type a straight one"),
                '−' | '–' | '—' => ("a typographic dash", "type a plain minus"),
                _ if letter.is_whitespace() && !letter.is_ascii() => ("an unusual space", "type a plain space"),
                _ => return None,
            };
            Some(format!("the line has {name}, U+{:04X}; {plain}", u32::from(letter)))
        })
    }

    fn error(self, span: Option<Range<usize>>, message: String) -> FileError {
        let line = span.map(|span| 1 + self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count());
        FileError { file: self.name.to_owned(), line, message }
    }
}

/// A key and its value as they were typed, for a reader that knows what they mean.
#[derive(Clone, Debug, PartialEq)]
pub struct Unchecked {
    pub key: String,
    pub value: String,
    place: FileError,
}

impl Unchecked {
    pub fn error(&self, message: impl ToString) -> FileError {
        FileError { message: message.to_string(), ..self.place.clone() }
    }
}

/// A value, and the key under which it was found.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    source: Source<'a>,
    key: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Entry<'a> {
    pub fn error(self, message: impl Into<String>) -> FileError {
        self.source.error(Some(self.value.span()), message.into())
    }

    pub fn must_be(self, what: impl fmt::Display) -> FileError {
        let written = self.source.text.get(self.value.span()).and_then(|text| text.lines().next()).unwrap_or_default();
        self.error(format!("`{}` must be {what}, not {written:.60}", self.key))
    }

    pub fn get(self, key: &'a str) -> Option<Self> {
        Some(Self { key, value: self.value.get_ref().get(key)?, ..self })
    }

    pub fn required(self, key: &'a str) -> Result<Self, FileError> {
        self.get(key).ok_or_else(|| self.error(format!("{} needs `{key}`", self.key)))
    }

    /// The value of `key` as `read` checks it, or `default` if the key is left out.
    pub fn or<T>(
        self,
        key: &'a str,
        default: T,
        read: impl FnOnce(Self) -> Result<T, FileError>,
    ) -> Result<T, FileError> {
        self.get(key).map_or(Ok(default), read)
    }

    /// Checks that this is a table with no key but these.
    pub fn table(self, keys: &[&str]) -> Result<Self, FileError> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.must_be("a table"))?;
        let unknown =
            table.keys().filter(|key| !keys.contains(&key.get_ref().as_ref())).min_by_key(|key| key.span().start);
        let Some(key) = unknown else { return Ok(self) };
        let message = format!("unknown key `{}` in {}; {}", key.get_ref(), self.key, suggestion(key.get_ref(), keys));
        Err(self.source.error(Some(key.span()), message))
    }

    /// What this table holds.
    pub fn unchecked(self) -> Result<Vec<Unchecked>, FileError> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.must_be("a table"))?;
        if table.len() > MAX_UNCHECKED_KEYS {
            return Err(self.error(format!("`{}` may have at most {MAX_UNCHECKED_KEYS} keys", self.key)));
        }
        let entries = table.iter().map(|(key, value)| {
            let entry = Self { value, ..self };
            Unchecked { key: key.get_ref().to_string(), value: entry.as_typed().to_owned(), place: entry.error("") }
        });
        Ok(entries.collect())
    }

    pub fn items(self) -> Option<Vec<Self>> {
        Some(self.value.get_ref().as_array()?.iter().map(|value| Self { value, ..self }).collect())
    }

    /// Reads each `[[key]]` table.
    pub fn each<T>(
        self,
        key: &'a str,
        most: usize,
        read: impl FnMut(Self) -> Result<T, FileError>,
    ) -> Result<Vec<T>, FileError> {
        let Some(list) = self.get(key) else { return Ok(Vec::new()) };
        let tables = list.items().ok_or_else(|| list.error(format!("write `[[{key}]]`, with two brackets")))?;
        match tables.get(most) {
            Some(surplus) => Err(surplus.error(format!("a file may have at most {most} of `[[{key}]]`"))),
            None => tables.into_iter().map(read).collect(),
        }
    }

    fn as_integer(self) -> Option<i128> {
        let integer = self.value.get_ref().as_integer()?;
        i128::from_str_radix(integer.as_str(), integer.radix()).ok()
    }

    fn as_number(self) -> Option<f64> {
        let float = || self.value.get_ref().as_float()?.as_str().parse().ok();
        self.as_integer().map(|integer| integer as f64).or_else(float)
    }

    pub fn number(self, range: RangeInclusive<f64>) -> Result<f64, FileError> {
        let number = self.as_number().filter(|number| range.contains(number));
        number.ok_or_else(|| self.must_be(format!("a number from {} to {}", range.start(), range.end())))
    }

    pub fn share(self) -> Result<f64, FileError> {
        self.number(0.0..=1.0)
    }

    pub fn whole(self, range: RangeInclusive<u64>) -> Result<u64, FileError> {
        let whole = self
            .as_integer()
            .or_else(|| self.as_number().filter(|number| number.fract() == 0.0).map(|number| number as i128));
        let whole = whole.and_then(|whole| u64::try_from(whole).ok()).filter(|whole| range.contains(whole));
        whole.ok_or_else(|| self.must_be(format!("a whole number from {} to {}", range.start(), range.end())))
    }

    pub fn flag(self) -> Result<bool, FileError> {
        self.value.get_ref().as_bool().ok_or_else(|| self.must_be("true or false"))
    }

    pub fn text(self) -> Option<&'a str> {
        self.value.get_ref().as_str()
    }

    pub fn quoted(self) -> Result<&'a str, FileError> {
        self.text().ok_or_else(|| self.must_be("text in quotes"))
    }

    /// The line on which this text starts, from 1.
    pub fn first_line_of_text(self) -> usize {
        let (before, value) = self.source.text.split_at(self.value.span().start);
        // A line break right after three quotes is not part of the text.
        let inside = value.strip_prefix("\"\"\"").or(value.strip_prefix("'''"));
        1 + before.matches('\n').count() + usize::from(inside.is_some_and(|it| it.starts_with(['\r', '\n'])))
    }

    /// Text without its quotes, and anything else as it was written.
    pub fn as_typed(self) -> &'a str {
        self.text().or(self.source.text.get(self.value.span())).unwrap_or_default()
    }

    /// The items of a list, or else the value alone.
    pub fn one_or_many(self) -> Vec<Self> {
        self.items().unwrap_or_else(|| vec![self])
    }

    /// The place of this text among `names`, which are names of a `noun`. Letter case counts only to tell two apart.
    pub fn place_among(self, noun: &str, names: &[&str]) -> Result<usize, FileError> {
        let text = self.quoted()?.trim();
        let loosely = || names.iter().position(|name| name.eq_ignore_ascii_case(text));
        let place = names.iter().position(|&name| name == text).or_else(loosely);
        place.ok_or_else(|| self.error(format!("unknown {noun} `{text}`; {}", suggestion(text, names))))
    }

    /// One of `words`, in any letter case.
    pub fn word(self, words: &[&'static str]) -> Result<&'static str, FileError> {
        Ok(words[self.place_among(self.key, words)?])
    }
}
