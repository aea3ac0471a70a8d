//! Okabe and Ito's hues, which readers with the common kinds of colour blindness can tell apart.

/// sRGB.
pub type Color = [u8; 3];

pub const ORANGE: Color = [0xe6, 0x9f, 0x00];
pub const SKY: Color = [0x56, 0xb4, 0xe9];
pub const GREEN: Color = [0x00, 0x9e, 0x73];
pub const YELLOW: Color = [0xd8, 0xcc, 0x3a];
pub const BLUE: Color = [0x2a, 0x7f, 0xc8];
pub const VERMILION: Color = [0xd5, 0x5e, 0x00];
pub const PURPLE: Color = [0xcc, 0x79, 0xa7];
pub const PALE: Color = [0xc4, 0xc9, 0xd1];
pub const GREY: Color = [0x8a, 0x91, 0x9c];

/// For series that have no colour of their own.
pub fn nth(index: usize) -> Color {
    [BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION, YELLOW, GREY][index % 8]
}
