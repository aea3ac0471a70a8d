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

pub const DEFAULT_SCENE: &str = "fountain";
/// The best to look at come first, and the loads for benchmarks last.
pub const SCENES: &[BuiltIn] = built_in!("scenes": "smoke", "galaxy", "flock", "fireworks", "tornado", "splash", "snow", "fountain", "orbits", "drift", "growth");
pub const STRUCTS: &[BuiltIn] = built_in!("structs": "particle", "rigid-body", "entity", "voice");
pub const EXPERIMENTS: &[BuiltIn] = built_in!("experiments":
    "one-field", "tiles", "lanes", "growing", "deletion", "handles", "scratch", "cache-sets", "sorts", "expiry", "order", "indices");
/// The experiments that end the lessons. The student predicts the first claim, and each `says` heads its slide.
pub const LESSONS: &[BuiltIn] = built_in!("lessons": "layouts", "lanes", "deletion", "handles", "growth", "radix");
