//! What differs between recordings, and the names that follow from that.

use std::fmt::Display;

use stridelab_input::{parse_count, short_count};
use stridelab_report::units::count;
use stridelab_sim::cost::Timer;
use stridelab_sim::settings::Key;

use super::document::Named;

/// As in `layout=soa sort=radix`.
pub(super) fn words(settings: impl Iterator<Item = (Key, impl Display)>) -> String {
    Vec::from_iter(settings.map(|(key, text)| format!("{key}={text}"))).join(" ")
}

impl Named {
    /// The values that a setting had in the measured frames, as in `aos then soa`. `None` if the file does not tell.
    fn values_of(&self, key: Key) -> Option<String> {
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
        let brief = |text: String| match parse_count(&text) {
            Some(number) if key != Key::Seed => short_count(number),
            // The chart names each switch.
            _ if text.matches(" then ").count() > 1 => "switched".into(),
            _ => text,
        };
        differing(&|named| Some(format!("{key}={}", brief(named.values_of(key)?))))
    };
    let scenes = differing(&|named| Some(named.summary.scene.as_ref()?.trim_start_matches("./").to_owned()));
    // An automatic capacity follows the scene and the count.
    let keys = Key::all().filter(|&key| key != Key::Capacity || scenes.is_none() && setting(Key::Particles).is_none());
    let mut parts = Vec::from_iter(scenes.clone().into_iter().chain(keys.filter_map(setting)));
    parts.extend(differing(&|named| Some(format!("on {}", named.summary.machine.name.as_ref()?.split(" / ").next()?))));

    let own = |number: usize| Vec::from_iter(parts.iter().map(|part| &*part[number])).join(", ");
    let names = Vec::from_iter((0..all.len()).map(own));
    let distinct = |(name, named): (&String, &Named)| match names.iter().filter(|other| *other == name).count() {
        _ if name.is_empty() => named.name.clone(),
        1 => name.clone(),
        _ => format!("{name} ({})", named.name),
    };
    names.iter().zip(all).map(distinct).collect()
}

/// How the work in a recording differs from the baseline's, so that their times say nothing of each other.
/// What only one of them tells cannot differ.
pub fn other_work(baseline: &Named, named: &Named, timer: Timer) -> Option<String> {
    let differ = |what: &str, [was, now]: [Option<String>; 2]| {
        let (was, now) = was.zip(now).filter(|(was, now)| !was.eq_ignore_ascii_case(now))?;
        Some(format!("its {what} is {now}, and the baseline's is {was}"))
    };
    let both = [baseline, named];
    let scenes = both.map(|it| it.summary.scene.as_ref().map(|name| format!("`{}`", name.trim_start_matches("./"))));
    let setting = |key: Key| differ(&format!("`{key}`"), both.map(|it| it.values_of(key)));
    // Lives are random, so runs of different lengths end with slightly different counts.
    let [was, now] = both.map(|it| it.summary.live);
    let is_far = was.zip(now).is_some_and(|(was, now)| was.abs_diff(now) > was.max(now) / 10);
    let live = both.map(|it| it.summary.live.filter(|_| is_far).map(count));
    let drawing = both.map(|it| {
        let is_drawn = it.recording.last_drawn().filter(|_| timer == Timer::Total)? > 0;
        Some(if is_drawn { "drawn" } else { "undrawn" }.to_owned())
    });
    differ("scene", scenes)
        .or_else(|| [Key::Particles, Key::Occupancy].into_iter().find_map(setting))
        .or_else(|| differ("last count of live particles", live))
        .or_else(|| differ("frame", drawing))
}
