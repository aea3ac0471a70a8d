//! Settings as text.

use std::collections::BTreeMap;

use stridelab_measure::CaseSettings;
use stridelab_sim::settings::{Key, Settings};

/// Settings as they were written, since a recording may hold values that this version does not know.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
#[serde(into = "CaseSettings")]
pub struct SettingTexts(pub BTreeMap<Key, String>);

impl From<&Settings> for SettingTexts {
    fn from(settings: &Settings) -> Self {
        Self(settings.iter().map(|setting| (setting.key(), setting.to_string())).collect())
    }
}

impl SettingTexts {
    pub fn changes_from<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = (Key, &'a str)> {
        self.0.iter().filter(|&(key, text)| earlier.0.get(key) != Some(text)).map(|(&key, text)| (key, text.as_str()))
    }
}

impl From<SettingTexts> for CaseSettings {
    fn from(settings: SettingTexts) -> Self {
        Self(settings.0.into_iter().map(|(key, text)| (key.into(), text)).collect())
    }
}
