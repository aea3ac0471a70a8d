//! What a result says, apart from how it is shown.

use super::{ByteMap, Chart};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    pub title: String,
    pub blocks: Vec<Block>,
}

/// In prose, names stand between backticks.
#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    /// The result in a sentence.
    Finding(String),
    /// Who won and by how much, in large, and what there is to say of that.
    Verdict {
        headline: String,
        text: String,
    },
    Heading(String),
    Text(String),
    Warning(String),
    Facts(Vec<(&'static str, String)>),
    Table(Table),
    /// The terminal leaves these out, so a table must carry their figures.
    Chart(Chart),
    Bytes(ByteMap),
    Code(String),
    /// For a program to read back from the HTML page. Nothing shows it.
    Json {
        id: &'static str,
        text: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// How many columns, from the left, hold words and not figures.
    pub labels: usize,
    /// The header comes first.
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(labels: usize, header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        let header = header.iter().map(|&title| title.to_owned()).collect();
        Self { labels, rows: [header].into_iter().chain(rows).collect() }
    }
}

impl Block {
    /// Leaves out the facts that are not known.
    pub fn facts(facts: impl IntoIterator<Item = (&'static str, Option<String>)>) -> Self {
        Self::Facts(facts.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
    }

    pub fn warnings(warnings: &[String]) -> impl Iterator<Item = Self> {
        warnings.iter().cloned().map(Self::Warning)
    }

    pub fn how_to_repeat(command: String) -> [Self; 2] {
        [Self::Heading("To repeat it".into()), Self::Code(command)]
    }
}
