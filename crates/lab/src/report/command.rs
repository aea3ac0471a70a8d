//! Command lines to show to users, quoted so that a shell takes every name as text.

use stridelab_sim::settings::{Key, Settings};

use crate::measure::SettingTexts;

pub struct CommandLine(Vec<String>);

impl CommandLine {
    pub fn new(words: impl IntoIterator<Item = impl ToString>) -> Self {
        Self(words.into_iter().map(|word| word.to_string()).collect())
    }

    pub fn scene(mut self, name: &str) -> Self {
        self.0.push(if name.starts_with('-') { format!("./{name}") } else { name.to_owned() });
        self
    }

    pub fn flag(mut self, name: impl std::fmt::Display, value: impl ToString) -> Self {
        self.0.extend([format!("--{name}"), value.to_string()]);
        self
    }

    pub fn flags(self, name: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        values.into_iter().fold(self, |line, value| line.flag(name, value))
    }

    /// A flag for each setting that is not at its default, or that the scene names.
    pub fn settings(self, settings: &SettingTexts, named_by_scene: &[Key]) -> Self {
        let is_default =
            |key: Key, text: &str| Settings::default().get(key).to_string() == text && !named_by_scene.contains(&key);
        let changed = settings.0.iter().filter(|&(&key, text)| !is_default(key, text));
        changed.fold(self, |line, (key, text)| line.flag(key, text))
    }

    pub fn finish(self) -> String {
        // shlex would also quote `=` and `,`, which need none after the first word.
        let is_plain =
            |word: &str| word.chars().all(|letter| letter.is_ascii_alphanumeric() || "=,%:-_./".contains(letter));
        let quote = |word: &String| match shlex::try_quote(&word.replace('\0', "")) {
            Ok(quoted) if word.starts_with('=') || word.is_empty() || !is_plain(word) => quoted.into_owned(),
            _ => word.replace('\0', ""),
        };
        ["stridelab".to_owned()].into_iter().chain(self.0.iter().map(quote)).collect::<Vec<_>>().join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_one_word_and_never_a_flag() {
        let line = CommandLine::new(["run"]).scene("-a $(b); c.toml").flag("vary", "layout=aos,soa").finish();
        assert_eq!(line, "stridelab run './-a $(b); c.toml' --vary layout=aos,soa");
    }
}
