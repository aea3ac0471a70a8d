//! The clock, the threads and the files that are read. `native.rs` and `browser.rs` each give the same items, so no
//! other crate asks where it runs.

#[cfg_attr(target_family = "wasm", path = "browser.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "native.rs")]
mod system;

use std::sync::OnceLock;

#[cfg(target_family = "wasm")]
pub use system::hold_file;
pub use system::{HAS_THREADS, Instant, Pool, absolute_path, available_threads, clock_tick, open_file, whole_ticks};

/// A file that is open for reading.
pub struct OpenFile {
    pub reader: Box<dyn std::io::Read>,
    /// Zero for a pipe.
    pub bytes: u64,
}

static SYSTEM_NAME: OnceLock<String> = OnceLock::new();

/// The operating system, or what [`name_system`] was told.
pub fn system_name() -> &'static str {
    SYSTEM_NAME.get().map_or(std::env::consts::OS, String::as_str)
}

/// For a page, which alone knows its browser. The first name stays.
pub fn name_system(name: String) {
    _ = SYSTEM_NAME.set(name);
}
