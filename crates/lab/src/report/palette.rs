//! One colour for each timer, in the window and in reports.
//!
//! The hues are Okabe and Ito's, which readers with the common kinds of colour blindness can tell apart. They go
//! to the stages that take most of a frame; the small ones differ in lightness.

use stridelab_sim::cost::{Stage, Timer};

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

pub fn of(timer: Timer) -> Color {
    match timer {
        Timer::Stage(Stage::Grid) => [0x7a, 0x5c, 0xc8],
        Timer::Stage(Stage::Reorder) => [0xf0, 0xd0, 0xb0],
        Timer::Stage(Stage::Interact) => [0xc8, 0x4a, 0x6c],
        Timer::Stage(Stage::Spawn) => YELLOW,
        Timer::Stage(Stage::Expire) => PURPLE,
        Timer::Stage(Stage::Age) => ORANGE,
        Timer::Stage(Stage::Move) => SKY,
        Timer::Stage(Stage::Extract) => GREEN,
        Timer::Stage(Stage::Remove) => VERMILION,
        Timer::Stage(Stage::Lookup) => [0x99, 0xdd, 0xbb],
        Timer::Stage(Stage::Sort) => BLUE,
        Timer::Stage(Stage::Upload) => [0xe0, 0xd4, 0xf8],
        Timer::Stage(Stage::Draw) => [0x9a, 0x86, 0xd8],
        Timer::Stage(Stage::Migrate) => [0xb4, 0xb4, 0xb4],
        Timer::Total => GREY,
        Timer::GpuDraw => [0xa8, 0x7c, 0x50],
    }
}

/// For cases and recordings, which have no colour of their own.
pub fn nth(index: usize) -> Color {
    [BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION, YELLOW, GREY][index % 8]
}
