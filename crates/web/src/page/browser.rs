//! The functions of `web/page/browser.js`.

use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen(raw_module = "./browser.js")]
extern "C" {
    /// Puts rows of RGBA on the canvas.
    #[wasm_bindgen(js_name = putPixels)]
    pub fn put_pixels(bytes: &[u8], left: usize, top: usize, width: usize);
    pub fn download(name: &str, bytes: &[u8]);
    /// Whether the browser asks before the page is left.
    #[wasm_bindgen(js_name = setUnsaved)]
    pub fn set_unsaved(is_unsaved: bool);
    #[wasm_bindgen(js_name = chooseFiles)]
    pub fn choose_files();
    #[wasm_bindgen(js_name = copyText)]
    pub fn copy_text(text: &str);
    /// Takes names and values in turn.
    #[wasm_bindgen(js_name = linkWith)]
    pub fn link_with(query: Vec<String>) -> String;
    #[wasm_bindgen(js_name = setCursor)]
    pub fn set_cursor(name: &str);
    #[wasm_bindgen(js_name = setFullscreen)]
    pub fn set_fullscreen(is_full: bool);
    /// To a screen reader, and to the console.
    pub fn announce(text: &str);
    /// Covers the page with a message.
    pub fn fail(text: &str);
}
