//! The scenes that are embedded in the binary.

pub struct BuiltIn {
    pub name: &'static str,
    pub text: &'static str,
}

macro_rules! built_in {
    ($($name:literal),+) => {
        [$(BuiltIn { name: $name, text: include_str!(concat!("../../assets/scenes/", $name, ".toml")) }),+]
    };
}

/// The default comes first.
pub const BUILT_IN: &[BuiltIn] = &built_in!("fountain", "drift", "orbits", "growth");

impl BuiltIn {
    /// The comment on the file's first line.
    pub fn about(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches("# ")
    }
}
