//! The files of this folder, embedded in the program.

use stridelab_input::toml_file::BuiltIn;

macro_rules! built_in {
    ($folder:literal: $($name:literal),+) => {
        &[$(BuiltIn {
            name: $name,
            text: include_str!(concat!($folder, "/", $name, ".toml")),
        }),+]
    };
}

/// The default comes first.
pub const SCENES: &[BuiltIn] = built_in!("scenes": "fountain", "drift", "orbits", "growth", "galaxy", "smoke", "fireworks", "tornado", "snow", "flock", "splash");
pub const STRUCTS: &[BuiltIn] = built_in!("structs": "particle", "rigid-body", "entity", "voice");
pub const EXPERIMENTS: &[BuiltIn] = built_in!("experiments":
    "one-field", "tiles", "lanes", "growing", "deletion", "handles", "scratch", "cache-sets", "sorts", "expiry", "order", "indices");
/// The experiments that end the lessons.
pub const LESSONS: &[BuiltIn] = built_in!("lessons": "layouts", "deletion", "handles", "growth", "radix");
