//! Command lines to show to users, quoted so that a shell takes every name as text.

use stridelab_sim::settings::{Key, Settings};

use crate::SettingTexts;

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

    /// For the shells of this system.
    pub fn finish(self) -> String {
        if cfg!(windows) { self.for_windows() } else { self.for_posix() }
    }

    fn join(&self, quote: impl Fn(&str) -> String) -> String {
        let words = self.0.iter().map(|word| quote(&word.replace('\0', "")));
        Vec::from_iter(["stridelab".to_owned()].into_iter().chain(words)).join(" ")
    }

    fn for_posix(&self) -> String {
        // shlex would also quote `=` and `,`, which need none after the first word.
        self.join(|word| match shlex::try_quote(word) {
            Ok(quoted) if word.starts_with('=') || !is_plain(word, "=,%:-_./") => quoted.into_owned(),
            _ => word.to_owned(),
        })
    }

    /// For cmd and PowerShell alike, if double quotes protect every word in both. Otherwise for PowerShell, with a
    /// leading `&` that makes cmd refuse the line.
    fn for_windows(&self) -> String {
        let is_special = |letter: char| letter.is_control() || "$`%!\"“”„".contains(letter);
        let is_percentage = |word: &str| word.strip_suffix('%').is_some_and(|number| is_plain(number, "."));
        let suits_both = self.0.iter().all(|it| is_percentage(it) || !it.contains(is_special) && !it.ends_with('\\'));
        let line = self.join(|word| match word {
            _ if is_plain(word, "=:-_./\\") || is_percentage(word) => word.to_owned(),
            _ if suits_both => format!("\"{word}\""),
            _ => {
                let doubled =
                    word.chars().flat_map(|it| std::iter::repeat_n(it, 1 + usize::from("'‘’‚‛".contains(it))));
                // A line break would start a new command in cmd.
                format!("'{}'", String::from_iter(doubled.filter(|letter| !letter.is_control())))
            }
        });
        if suits_both { line } else { format!("& {line}") }
    }
}

fn is_plain(word: &str, signs: &str) -> bool {
    !word.is_empty() && word.chars().all(|letter| letter.is_ascii_alphanumeric() || signs.contains(letter))
}

/// What to say to someone who opens this file as a scene, if it is a struct file.
pub fn struct_file_hint(name: &str) -> Option<String> {
    let is_struct_file = stridelab_input::toml_file::has_any_key(name, &["source", "fields", "pass", "function"]);
    let command = CommandLine::new(["advise"]).scene(name).finish();
    is_struct_file.then(|| {
        format!("{name} is a struct file, which compiles and runs code. To time it, run this in a terminal: {command}")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_one_word_and_never_a_flag() {
        let line = CommandLine::new(["run"]).scene("-a $(b); c.toml").flag("vary", "layout=aos,soa");
        assert_eq!(line.for_posix(), "stridelab run './-a $(b); c.toml' --vary layout=aos,soa");
    }

    #[test]
    fn on_windows_a_name_stays_text_in_cmd_and_in_powershell() {
        let line = |name| CommandLine::new(["run"]).scene(name).flag("occupancy", "10%").for_windows();
        assert_eq!(line(r"C:\scenes\a.toml"), r"stridelab run C:\scenes\a.toml --occupancy 10%");
        assert_eq!(line(r"C:\Rock & Roll\it's.toml"), r#"stridelab run "C:\Rock & Roll\it's.toml" --occupancy 10%"#);
        assert_eq!(line("$(a) it's ’.toml"), "& stridelab run '$(a) it''s ’’.toml' --occupancy 10%");
        assert_eq!(line("%PATH%.toml"), "& stridelab run '%PATH%.toml' --occupancy 10%");
    }
}
