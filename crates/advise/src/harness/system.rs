//! What measuring a user's code needs from each operating system.

use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum System {
    /// And other systems whose libraries are ELF files.
    Linux,
    MacOs,
    Windows,
}

impl System {
    pub const THIS: Self = match (cfg!(windows), cfg!(target_os = "macos")) {
        (true, _) => Self::Windows,
        (_, true) => Self::MacOs,
        _ => Self::Linux,
    };

    /// MSVC writes no DWARF. MinGW does, but a DLL cannot keep the undefined symbols that show what a pass uses.
    pub fn can_measure(self) -> bool {
        self != Self::Windows
    }

    /// Which compiler to use.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Linux => "use gcc, clang or rustc",
            Self::MacOs => "use rustc or Apple's clang; both need `xcode-select --install`",
            Self::Windows => {
                "MSVC writes no DWARF, so run the Linux build under WSL, with gcc, clang or rustc; \
                a struct file with `fields` gives an estimate here"
            }
        }
    }

    /// Where the DWARF of a library lies. On macOS the compiler has `dsymutil` put it into a bundle beside the file
    /// that it linked, and cargo links in `deps`.
    pub(crate) fn debug_file(self, library: &Path, is_from_cargo: bool) -> PathBuf {
        let (Self::MacOs, Some(name)) = (self, library.file_name()) else { return library.to_owned() };
        let linked = library.with_file_name(if is_from_cargo { "deps" } else { "" }).join(name);
        linked.with_added_extension("dSYM").join("Contents/Resources/DWARF").join(name)
    }

    /// What rustc needs, beyond its defaults, to write that file and to leave symbols undefined.
    pub(crate) fn rust_flags(self) -> &'static [&'static str] {
        match self {
            Self::MacOs => &["-Csplit-debuginfo=packed", "-Clink-arg=-Wl,-undefined,dynamic_lookup"],
            _ => &[],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_a_mac_the_debug_information_is_in_a_bundle() {
        let file = |system: System, is_from_cargo| system.debug_file(Path::new("out/liba.dylib"), is_from_cargo);
        assert_eq!(file(System::Linux, true), Path::new("out/liba.dylib"));
        assert_eq!(file(System::MacOs, false), Path::new("out/liba.dylib.dSYM/Contents/Resources/DWARF/liba.dylib"));
        assert!(file(System::MacOs, true).starts_with("out/deps/liba.dylib.dSYM"));
    }
}
