//! Names recordings by what differs between them.

use std::fmt::Display;

use stridelab_input::{parse_count, short_count};
use stridelab_sim::settings::Key;

use super::document::Named;

/// As in `layout=soa sort=radix`.
pub(super) fn words(settings: impl Iterator<Item = (Key, impl Display)>) -> String {
    Vec::from_iter(settings.map(|(key, text)| format!("{key}={text}"))).join(" ")
}

impl Named {
    /// The values that a setting had in the measured frames, as in `aos then soa`. `None` if the file does not tell.
    pub fn values_of(&self, key: Key) -> Option<String> {
        let mut values = Vec::from_iter(self.recording.measured().filter_map(|it| it.settings.0.get(&key).cloned()));
        values.dedup();
        (!values.is_empty()).then(|| values.join(" then "))
    }
}

/// Each one's scene, settings and machine, as far as they differ from another's. Files' names tell apart the rest.
pub(super) fn names(all: &[Named]) -> Vec<String> {
    // What only some of them tell is no difference.
    let differing = |value: &dyn Fn(&Named) -> Option<String>| {
        let values: Vec<String> = all.iter().map(value).collect::<Option<_>>()?;
        values.iter().any(|value| *value != values[0]).then_some(values)
    };
    let setting = |key: Key| {
        let brief = |text: String| parse_count(&text).filter(|_| key != Key::Seed).map_or(text, short_count);
        differing(&|named| Some(format!("{key}={}", brief(named.values_of(key)?))))
    };
    let scenes = differing(&|named| Some(named.summary.scene.as_ref()?.trim_start_matches("./").to_owned()));
    // An automatic capacity follows the scene and the count.
    let keys = Key::all().filter(|&key| key != Key::Capacity || scenes.is_none() && setting(Key::Particles).is_none());
    let mut parts = Vec::from_iter(scenes.clone().into_iter().chain(keys.filter_map(setting)));
    parts.extend(differing(&|named| Some(format!("on {}", named.summary.machine.name.as_ref()?.split(" / ").next()?))));

    let own = |number: usize| Vec::from_iter(parts.iter().map(|part| &*part[number])).join(" ");
    let names = Vec::from_iter((0..all.len()).map(own));
    let distinct = |(name, named): (&String, &Named)| match names.iter().filter(|other| *other == name).count() {
        _ if name.is_empty() => named.name.clone(),
        1 => name.clone(),
        _ => format!("{name} ({})", named.name),
    };
    names.iter().zip(all).map(distinct).collect()
}
