//! Pictures outside the window's own: choosing a renderer, checking it, and saving what it drew.

mod check;
mod screens;

use std::io::{self, Write};

pub use check::check_picture;
pub use screens::{ScreenError, open_screen, screen_if_named};
use stridelab_report::figure::{Figure, Fonts};

/// As a PNG.
pub fn write_slide(slide: &Figure, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(&slide.to_png(Fonts::WithSystem))
}
