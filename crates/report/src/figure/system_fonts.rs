//! The fonts that are installed, for letters that the built-in font lacks.

use std::sync::LazyLock;

use resvg::usvg::fontdb::{Database, FaceInfo, Style};
use skrifa::MetadataProvider;

pub(super) static INSTALLED: LazyLock<Database> = LazyLock::new(|| {
    let mut fonts = Database::new();
    fonts.load_system_fonts();
    fonts
});

pub struct SystemFont {
    pub name: String,
    pub file: Vec<u8>,
    /// Of the face, in a file that holds several.
    pub index: u32,
}

/// Of the faces in `fonts` that have this letter, the one most like plain sans-serif text.
pub(super) fn plainest_face(fonts: &Database, letter: char) -> Option<&FaceInfo> {
    let mut faces = Vec::from_iter(fonts.faces());
    faces.sort_by_key(|face| {
        let name = &face.post_script_name;
        // Apple's font of last resort claims every letter, and draws a box for it.
        let is_odd = name.contains("LastResort") || face.style != Style::Normal;
        (is_odd, face.weight.0.abs_diff(400), face.monospaced, !name.contains("Sans"), name.len())
    });
    let has_letter = |file: &[u8], index| skrifa::FontRef::from_index(file, index).ok()?.charmap().map(letter);
    faces.into_iter().find(|face| fonts.with_face_data(face.id, has_letter).flatten().is_some())
}

/// The first call looks through the system's font folders.
pub fn system_font_for(letter: char) -> Option<SystemFont> {
    let face = plainest_face(&INSTALLED, letter)?;
    let name = face.post_script_name.clone();
    INSTALLED.with_face_data(face.id, |file, index| SystemFont { name, file: file.to_vec(), index })
}
