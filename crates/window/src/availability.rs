//! The settings that a browser cannot run, and why.

use stridelab_memory::{Allocation, HAS_VIRTUAL_MEMORY};
use stridelab_platform::HAS_THREADS;
use stridelab_sim::settings::Setting;

/// `None` if this system can run the setting.
pub fn obstacle(setting: Setting) -> Option<&'static str> {
    match setting {
        Setting::Allocation(Allocation::Reserve) if !HAS_VIRTUAL_MEMORY => {
            Some("WebAssembly cannot reserve addresses without taking the memory; the desktop app can")
        }
        Setting::Threads(threads) if !HAS_THREADS && threads.count() > 1 => {
            Some("the page runs on one thread; the desktop app uses every core")
        }
        _ => None,
    }
}

/// Refuses the first of these that has an obstacle.
pub fn check(settings: impl IntoIterator<Item = Setting>) -> Result<(), String> {
    let refusal = |it: Setting| Some(format!("`{}={it}` is unavailable here: {}.", it.key(), obstacle(it)?));
    settings.into_iter().find_map(refusal).map_or(Ok(()), Err)
}
