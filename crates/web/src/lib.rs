//! The window in a browser. `web/page/` has the page that loads it, and every call to the browser's own interfaces.

pub mod address;
#[cfg(target_family = "wasm")]
mod page;
