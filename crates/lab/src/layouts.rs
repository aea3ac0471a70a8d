//! The layouts by their proper names.

use stridelab_sim::settings::Setting;
use stridelab_store::Layout;

/// As textbooks write it.
pub fn name(layout: Layout) -> &'static str {
    names(layout)[0]
}

/// The short name, and what it stands for.
pub fn names(layout: Layout) -> [&'static str; 2] {
    match layout {
        Layout::Aos => ["AoS", "array of structures"],
        Layout::Soa => ["SoA", "structure of arrays"],
        Layout::Aosoa8 => ["AoSoA8", "array of small SoAs"],
        Layout::Aosoa16 => ["AoSoA16", "array of small SoAs"],
        Layout::AosScratch => ["AoS + scratch", "AoS, transposed for each pass"],
        Layout::SoaField => ["SoA by field", "an array for each field"],
        Layout::SoaBlock => ["SoA by block", "SoA inside each block"],
        Layout::HotCold => ["Hot and cold", "two arrays of structures"],
        _ => unreachable!("the app is released together with the store"),
    }
}

/// Some settings in a few words.
pub fn label(settings: impl IntoIterator<Item = Setting>) -> String {
    let word =
        |setting| if let Setting::Layout(layout) = setting { name(layout).into() } else { Setting::label([setting]) };
    Vec::from_iter(settings.into_iter().map(word)).join(", ")
}
