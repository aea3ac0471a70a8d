//! How much room a text takes, by the built-in font that the window and a PNG set it in.

use std::collections::HashMap;
use std::sync::LazyLock;

use skrifa::MetadataProvider;
use skrifa::instance::{LocationRef, Size};

pub(super) const FONT: &[u8] = epaint_default_fonts::UBUNTU_LIGHT;
pub(super) const CODE_FONT: &[u8] = epaint_default_fonts::HACK_REGULAR;
/// In ems, of every letter of [`CODE_FONT`].
const CODE_ADVANCE: f32 = 0.602;

/// In ems.
static ADVANCES: LazyLock<HashMap<char, f32>> = LazyLock::new(|| {
    let font = skrifa::FontRef::new(FONT).expect("the built-in font is valid");
    let metrics = font.glyph_metrics(Size::new(1000.0), LocationRef::default());
    let advance = |(code, glyph)| Some((char::from_u32(code)?, metrics.advance_width(glyph)? / 1000.0));
    font.charmap().mappings().filter_map(advance).collect()
});

pub(super) fn is_built_in(letter: char) -> bool {
    ADVANCES.contains_key(&letter)
}

/// A letter that comes from another font is allowed a whole em, which is what a Chinese one takes.
fn advance(letter: char) -> f32 {
    ADVANCES.get(&letter).copied().unwrap_or(1.0)
}

pub fn text_width(text: &str, size: f32) -> f32 {
    text.chars().map(advance).sum::<f32>() * size
}

pub fn code_width(text: &str, size: f32) -> f32 {
    text.chars().count() as f32 * CODE_ADVANCE * size
}

/// How many bytes of `text` fit.
fn fitting(text: &str, width: f32, size: f32) -> usize {
    let mut room = width + 0.01;
    let mut overflows = |letter| {
        room -= advance(letter) * size;
        room < 0.0
    };
    text.char_indices().find(|&(_, letter)| overflows(letter)).map_or(text.len(), |(at, _)| at)
}

pub(super) fn shortened(text: &str, width: f32, size: f32) -> String {
    if fitting(text, width, size) == text.len() {
        return text.into();
    }
    format!("{}…", &text[..fitting(text, width - text_width("…", size), size)])
}

/// Breaks at a space or after an equals sign where it can. The last of `max_lines` ends in an ellipsis if more would follow.
pub(super) fn wrapped(text: &str, width: f32, size: f32, max_lines: usize) -> Vec<String> {
    let (mut lines, mut rest) = (Vec::new(), text.trim());
    while !rest.is_empty() {
        let end = fitting(rest, width, size);
        if end == rest.len() || end == 0 || lines.len() + 1 >= max_lines {
            lines.push(shortened(rest, width, size));
            break;
        }
        // A number stays with its unit.
        let is_break = |&at: &usize| {
            let (before, after) = rest.split_at(at);
            before.ends_with('=') || after.starts_with(' ') && !before.ends_with(|it: char| it.is_ascii_digit())
        };
        let end = (1..=end).rev().filter(|&at| rest.is_char_boundary(at)).find(is_break).unwrap_or(end);
        lines.push(rest[..end].to_owned());
        rest = rest[end..].trim_start();
    }
    lines
}
