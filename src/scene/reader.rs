//! Takes checked values out of a TOML document, so that every error names its key and its line.

use std::fmt;
use std::ops::{Range, RangeInclusive};

use toml::Spanned;
use toml::de::{DeTable, DeValue};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub struct SceneError {
    file: String,
    line: Option<usize>,
    message: String,
}

impl SceneError {
    pub(super) fn new(file: &str, message: String) -> Self {
        Self { file: file.to_owned(), line: None, message }
    }
}

impl fmt::Display for SceneError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let line = self.line.map(|line| format!(", line {line}")).unwrap_or_default();
        write!(formatter, "{}{line}: {}", self.file, self.message)
    }
}

/// The likely spelling of `word`, or else all that it could have been.
pub(super) fn suggestion(word: &str, known: &[&str]) -> String {
    let likeness = |other: &str| strsim::jaro_winkler(&word.to_lowercase(), other);
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(nearest) > 0.85 => format!("did you mean `{nearest}`?"),
        _ => format!("expected one of {}", known.join(", ")),
    }
}

#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

impl<'a> Source<'a> {
    pub fn parse(self) -> Result<Spanned<DeValue<'a>>, SceneError> {
        let table = DeTable::parse(self.text).map_err(|error| self.error(error.span(), error.message().to_owned()))?;
        Ok(Spanned::new(table.span(), DeValue::Table(table.into_inner())))
    }

    fn error(self, span: Option<Range<usize>>, message: String) -> SceneError {
        let line = span.map(|span| 1 + self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count());
        SceneError { file: self.name.to_owned(), line, message }
    }
}

/// A value, and the key under which it was found.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    source: Source<'a>,
    key: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Entry<'a> {
    pub fn root(source: Source<'a>, value: &'a Spanned<DeValue<'a>>) -> Self {
        Self { source, key: "the scene", value }
    }

    pub fn error(self, message: impl Into<String>) -> SceneError {
        self.source.error(Some(self.value.span()), message.into())
    }

    pub fn must_be(self, what: impl fmt::Display) -> SceneError {
        let written = self.source.text.get(self.value.span()).and_then(|text| text.lines().next()).unwrap_or_default();
        self.error(format!("`{}` must be {what}, not {written:.60}", self.key))
    }

    pub fn get(self, key: &'a str) -> Option<Self> {
        Some(Self { key, value: self.value.get_ref().get(key)?, ..self })
    }

    /// The value of `key` as `read` checks it, or `default` if the key is left out.
    pub fn or<T>(
        self,
        key: &'a str,
        default: T,
        read: impl FnOnce(Self) -> Result<T, SceneError>,
    ) -> Result<T, SceneError> {
        self.get(key).map_or(Ok(default), read)
    }

    /// Checks that this is a table with no key but these.
    pub fn table(self, keys: &[&str]) -> Result<Self, SceneError> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.must_be("a table"))?;
        let unknown =
            table.keys().filter(|key| !keys.contains(&key.get_ref().as_ref())).min_by_key(|key| key.span().start);
        let Some(key) = unknown else { return Ok(self) };
        let message = format!("unknown key `{}` in {}; {}", key.get_ref(), self.key, suggestion(key.get_ref(), keys));
        Err(self.source.error(Some(key.span()), message))
    }

    pub fn items(self) -> Option<Vec<Self>> {
        Some(self.value.get_ref().as_array()?.iter().map(|value| Self { value, ..self }).collect())
    }

    /// Reads each `[[key]]` table.
    pub fn each<T>(
        self,
        key: &'a str,
        most: usize,
        read: fn(Self) -> Result<T, SceneError>,
    ) -> Result<Vec<T>, SceneError> {
        let Some(list) = self.get(key) else { return Ok(Vec::new()) };
        let tables = list.items().ok_or_else(|| list.error(format!("write `[[{key}]]`, with two brackets")))?;
        match tables.get(most) {
            Some(surplus) => Err(surplus.error(format!("a scene may have at most {most} of `[[{key}]]`"))),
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

    pub fn number(self, range: RangeInclusive<f64>) -> Result<f64, SceneError> {
        let number = self.as_number().filter(|number| range.contains(number));
        number.ok_or_else(|| self.must_be(format!("a number from {} to {}", range.start(), range.end())))
    }

    pub fn whole(self, range: RangeInclusive<u64>) -> Result<u64, SceneError> {
        let whole = self
            .as_integer()
            .or_else(|| self.as_number().filter(|number| number.fract() == 0.0).map(|number| number as i128));
        let whole = whole.and_then(|whole| u64::try_from(whole).ok()).filter(|whole| range.contains(whole));
        whole.ok_or_else(|| self.must_be(format!("a whole number from {} to {}", range.start(), range.end())))
    }

    pub fn flag(self) -> Result<bool, SceneError> {
        self.value.get_ref().as_bool().ok_or_else(|| self.must_be("true or false"))
    }

    pub fn text(self) -> Option<&'a str> {
        self.value.get_ref().as_str()
    }

    /// One of `words`, in any letter case.
    pub fn word(self, words: &[&'static str]) -> Result<&'static str, SceneError> {
        let text = self.text().ok_or_else(|| self.must_be("text in quotes"))?;
        let word = words.iter().copied().find(|word| word.eq_ignore_ascii_case(text.trim()));
        word.ok_or_else(|| self.error(format!("unknown {} `{text}`; {}", self.key, suggestion(text, words))))
    }
}
